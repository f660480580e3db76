import type { ComponentChildren, VNode } from 'preact';
import type { ExplanationStep } from '../../src/core/graph/explain';
import { getNodeId, getNodeKind } from '../../src/core/graph/kinds';
import type { TriggerChain, ExplorerGraph, ExplorerNode } from '../../src/protocol/explorer';
import { getEdgeLabel } from '../../src/protocol/labels';
import { Button, Icon, LinkButton } from '../shared/controls';
import { t } from '../shared/l10n';
import { host } from './host';
import { NODE_KIND_DISPLAY } from './kinds';
import { getStepKey, createOverviewScene } from './scenes';

const MAX_ROW_COUNT = 200;

interface VisitProps {
  onVisit: (key: string) => void;
}

function NodeRow({
  nodeKey,
  onVisit,
  children,
}: VisitProps & { nodeKey: string; children?: ComponentChildren }): VNode {
  const { icon, singular } = NODE_KIND_DISPLAY[getNodeKind(nodeKey)];
  return (
    <div class="row">
      <button type="button" class="node" title={`${singular} ${getNodeId(nodeKey)}`} onClick={() => onVisit(nodeKey)}>
        <Icon name={icon} />
        <span class="truncate">{getNodeId(nodeKey)}</span>
      </button>
      {children}
    </div>
  );
}

function Section({
  title,
  rows,
  onVisit,
}: VisitProps & { title: string; rows: { key: string; aside?: string }[] }): VNode {
  return (
    <section>
      <h3>
        {title} <span class="muted">{rows.length}</span>
      </h3>
      {rows.slice(0, MAX_ROW_COUNT).map(({ key, aside }) => (
        <NodeRow key={key} nodeKey={key} onVisit={onVisit}>
          {aside && (
            <span class="aside muted truncate" title={aside}>
              {aside}
            </span>
          )}
        </NodeRow>
      ))}
      {rows.length > MAX_ROW_COUNT && (
        <p class="muted">{t('Search to find the other {0}.', rows.length - MAX_ROW_COUNT)}</p>
      )}
    </section>
  );
}

export function NodeList({ nodes, onVisit }: VisitProps & { nodes: ExplorerNode[] }): VNode {
  return (
    <>
      {nodes.length === 0 && <p class="muted">{t('Nothing has that name.')}</p>}
      {[...Map.groupBy(nodes, ({ key }) => NODE_KIND_DISPLAY[getNodeKind(key)].plural)].map(([title, rows]) => (
        <Section key={title} {...{ title, rows, onVisit }} />
      ))}
    </>
  );
}

export function Summary({ graph, onSelectKind }: { graph: ExplorerGraph; onSelectKind: (key: string) => void }): VNode {
  const { nodes, edges, coverage } = graph;
  return (
    <>
      <h2>{t('{0} nodes, {1} edges', nodes.length, edges.length)}</h2>
      <p class="muted">{t('Choose a kind, search for a name, or type a path to see which agents it triggers.')}</p>
      {createOverviewScene(graph).shapes.map(({ key, kind, label, count }) => (
        <button key={key} type="button" class="node" onClick={() => onSelectKind(key)}>
          <Icon name={NODE_KIND_DISPLAY[kind].icon} />
          <span class="truncate">{label}</span> <span class="muted">{count}</span>
        </button>
      ))}
      {coverage.length > 0 && <h3>{t('Coverage')}</h3>}
      {coverage.map((line) => (
        <p key={line}>{line}</p>
      ))}
    </>
  );
}

interface NodeDetailsProps extends VisitProps {
  graph: ExplorerGraph;
  node: ExplorerNode;
  /** Absent if the node's neighbors are already drawn. */
  onExpand?: () => void;
}

export function NodeDetails({ graph, node: { key, facts, hasSource }, onExpand, onVisit }: NodeDetailsProps): VNode {
  const relations = graph.edges.flatMap(({ from, to, type, via }) =>
    from === key || to === key
      ? [{ label: getEdgeLabel(type, from === key, t), key: from === key ? to : from, via }]
      : [],
  );
  return (
    <>
      <h2>{getNodeId(key)}</h2>
      <p class="muted">{[NODE_KIND_DISPLAY[getNodeKind(key)].singular, ...facts].join(' · ')}</p>
      <div class="actions">
        {onExpand && <Button icon="expand-all" label={t('Expand')} primary onClick={onExpand} />}
        {hasSource && (
          <Button icon="go-to-file" label={t('Open Source')} onClick={() => host.post({ type: 'openNode', key })} />
        )}
      </div>
      {[...Map.groupBy(relations, ({ label }) => label)].map(([title, related]) => {
        const rows = [...Map.groupBy(related, (relation) => relation.key)].map(([otherKey, edges]) => ({
          key: otherKey,
          aside: edges.flatMap(({ via }) => (via && via !== 'manifest' ? via : [])).join(', '),
        }));
        return <Section key={title} {...{ title, rows, onVisit }} />;
      })}
    </>
  );
}

function Steps({ steps, onVisit }: VisitProps & { steps: ExplanationStep[] }): VNode {
  return (
    <ul class="steps">
      {steps.map((step, i) => {
        const { at, note, then } = step;
        return (
          <li key={i}>
            <NodeRow nodeKey={getStepKey(step)} onVisit={onVisit}>
              {at && (
                <span class="aside" title={`${at.file}:${at.line}`}>
                  <LinkButton label={t('line {0}', at.line)} onClick={() => host.post({ type: 'openSource', ...at })} />
                </span>
              )}
            </NodeRow>
            {note && <p class="note muted">{note}</p>}
            {then.length > 0 && <Steps steps={then} onVisit={onVisit} />}
          </li>
        );
      })}
    </ul>
  );
}

export function ChainDetails({
  chain: { subject, summary, steps },
  onVisit,
}: VisitProps & { chain: TriggerChain }): VNode {
  return (
    <>
      <h2>{subject}</h2>
      <p role="status">{summary}</p>
      <Steps steps={steps} onVisit={onVisit} />
    </>
  );
}
