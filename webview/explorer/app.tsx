import type { VNode } from 'preact';
import { useCallback, useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { getNodeId, getNodeKind, NODE_KINDS, type NodeKind } from '../../src/core/graph/kinds';
import type { TriggerChain, ExplorerGraph } from '../../src/protocol/explorer';
import { Icon, IconButton, LinkButton } from '../shared/controls';
import { t } from '../shared/l10n';
import { createSearchMatcher } from '../shared/search';
import '../shared/search.css';
import './app.css';
import { Drawing } from './drawing';
import { host } from './host';
import { NODE_KIND_DISPLAY } from './kinds';
import { ChainDetails, NodeList, NodeDetails, Summary } from './pane';
import { createChainScene, createNeighborhoodScene, createOverviewScene, resolveNodeKey } from './scenes';

/** Selects what is drawn: `chain`, or else the `expanded` nodes with their neighbors, or else the overview. */
interface ViewState {
  /** The explanation of which agents a change triggers. */
  chain?: TriggerChain;
  expanded?: string[];
  selected?: string;
  search: string;
}

const OVERVIEW: ViewState = { search: '' };

export function App(): VNode | null {
  const [graph, setGraph] = useState<ExplorerGraph>();
  const [view, setView] = useState(OVERVIEW);
  useEffect(() => {
    const unsubscribe = host.listen((message) => {
      if (message.type === 'graph') {
        host.setState({ root: message.root });
        setGraph(message.graph);
      } else if (message.asked) setView({ ...OVERVIEW, chain: message.chain });
      else setView((current) => (current.chain ? { ...current, chain: message.chain } : current));
    });
    host.post({ type: 'ready' });
    return unsubscribe;
  }, []);
  return graph ? <Explorer {...{ graph, view, setView }} /> : null;
}

interface ExplorerProps {
  graph: ExplorerGraph;
  view: ViewState;
  setView: (change: ViewState | ((current: ViewState) => ViewState)) => void;
}

function Explorer({ graph, view, setView }: ExplorerProps): VNode {
  const { chain, expanded, selected, search } = view;
  const [hiddenKinds, setHiddenKinds] = useState<NodeKind[]>([]);
  const scene = useMemo(
    () =>
      chain
        ? createChainScene(graph, chain.steps, hiddenKinds)
        : expanded
          ? createNeighborhoodScene(graph, expanded, hiddenKinds)
          : createOverviewScene(graph),
    [graph, chain, expanded, hiddenKinds],
  );
  const onSelect = useCallback(
    (key?: string) => setView((current) => ({ ...current, selected: key, search: '' })),
    [setView],
  );
  const aside = useRef<HTMLElement>(null);
  const navigateTo = (next: Partial<ViewState>): void => {
    setView({ ...OVERVIEW, ...next });
    // The pressed button is removed with the pane's contents, so move the focus to the pane.
    aside.current?.focus();
    aside.current?.scrollTo(0, 0);
  };
  const onVisit = (key: string): void => navigateTo({ expanded: [resolveNodeKey(key)], selected: resolveNodeKey(key) });

  const renderPane = (): VNode => {
    const matchesSearch = createSearchMatcher(search);
    if (matchesSearch) {
      const matchingNodes = graph.nodes.filter(
        ({ key, facts }) => !hiddenKinds.includes(getNodeKind(key)) && matchesSearch([getNodeId(key), ...facts]),
      );
      return <NodeList nodes={matchingNodes} onVisit={onVisit} />;
    }
    // A key with an empty id selects a whole node kind.
    if (selected !== undefined && getNodeId(selected) === '')
      return <NodeList nodes={graph.nodes.filter(({ key }) => key.startsWith(selected))} onVisit={onVisit} />;
    const node = graph.nodes.find(({ key }) => key === (selected ?? expanded?.at(-1)));
    if (!node)
      return chain ? (
        <ChainDetails chain={chain} onVisit={onVisit} />
      ) : (
        <Summary graph={graph} onSelectKind={(key) => navigateTo({ selected: key })} />
      );
    const expandNode = (): void => navigateTo({ expanded: [...(expanded ?? []), node.key], selected: node.key });
    return (
      <NodeDetails {...{ graph, node, onVisit }} onExpand={expanded?.includes(node.key) ? undefined : expandNode} />
    );
  };

  const toggleKind = (kind: NodeKind): void =>
    setHiddenKinds(
      hiddenKinds.includes(kind) ? hiddenKinds.filter((hiddenKind) => hiddenKind !== kind) : [...hiddenKinds, kind],
    );
  return (
    <>
      <header>
        <IconButton icon="home" label={t('Overview')} onClick={() => setView(OVERVIEW)} />
        <input
          type="search"
          aria-label={t('Search the graph')}
          placeholder={t('Search')}
          value={search}
          onInput={({ currentTarget }) => setView({ ...view, search: currentTarget.value })}
        />
        <input
          aria-label={t('Explain a path')}
          placeholder={t('Explain a path, then Enter')}
          onKeyDown={({ key, currentTarget: { value } }) =>
            key === 'Enter' && value.trim() && host.post({ type: 'explain', path: value })
          }
        />
      </header>
      {(chain ?? expanded ?? search) && (
        <div class="kinds" role="group" aria-label={t('Kinds to show')}>
          {NODE_KINDS.filter((kind) => graph.nodes.some(({ key }) => getNodeKind(key) === kind)).map((kind) => (
            <button
              key={kind}
              type="button"
              aria-pressed={!hiddenKinds.includes(kind)}
              onClick={() => toggleKind(kind)}
            >
              <Icon name={NODE_KIND_DISPLAY[kind].icon} />
              {NODE_KIND_DISPLAY[kind].plural}
            </button>
          ))}
        </div>
      )}
      {graph.faults.slice(0, 3).map((diagnostic) => (
        <div key={`${diagnostic.file}:${diagnostic.line}`} class="fault" role="alert">
          <Icon name="error" />
          <LinkButton
            label={`${diagnostic.file}:${diagnostic.line}`}
            onClick={() => host.post({ type: 'openSource', ...diagnostic })}
          />
          <span class="truncate">{diagnostic.message}</span>
        </div>
      ))}
      <main>
        <Drawing {...{ scene, selected, onSelect }} isHighlighted={chain !== undefined} />
        <aside ref={aside} class="explorer-pane" tabIndex={0} aria-label={t('Details')}>
          {renderPane()}
        </aside>
      </main>
    </>
  );
}
