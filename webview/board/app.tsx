import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { BoardLayout, BoardRequestOutcome, ConfirmationRequest } from '../../src/protocol/board';
import { Button, LinkButton } from '../shared/controls';
import './app.css';
import { t } from '../shared/l10n';
import { Cards } from './cards';
import { QuestionDialog } from './dialogs';
import { type CardFilter, groupCards, NO_FILTER } from './groups';
import { host, useMessages, usePersistedState } from './host';
import { type MenuTarget, MoveMenu } from './menu';
import { BrokenConfig, Notice } from './notice';
import { Pane, type PaneTarget } from './pane';
import { type BoardState, useBoardState, useNow } from './state';
import { SelectionBar, Toolbar } from './toolbar';

export function App(): VNode | null {
  const state = useBoardState();
  const { layout, root } = state;
  useLayoutEffect(() => {
    document.body.dataset.layout = layout;
  }, [layout]);
  if (!layout) return null;
  if (root === undefined) return <p class="empty">{t('Open a folder to use its board.')}</p>;
  return <Board key={root} state={state} layout={layout} />;
}

function Board({ state, layout }: { state: BoardState; layout: BoardLayout }): VNode {
  const { cards } = state;
  const now = useNow(state.clockOffset);
  const [filter, setFilter] = usePersistedState('filter', NO_FILTER);
  const [paneTarget, setPaneTarget] = usePersistedState<PaneTarget | undefined>('pane', undefined);
  const [selectedIds, setSelectedIds] = useState<string[]>([]);
  const [focus, setFocus] = useState<{ card: string }>();
  const [menu, setMenu] = useState<MenuTarget>();
  const [question, setQuestion] = useState<ConfirmationRequest>();
  const groups = useMemo(() => groupCards(cards.values(), filter, layout), [cards, filter, layout]);
  useLayoutEffect(
    () => host.post({ type: 'watch', card: paneTarget?.card, flow: paneTarget?.kind === 'flow' }),
    [paneTarget],
  );

  const showPane = (nextTarget: PaneTarget | undefined): void => {
    if (!nextTarget && paneTarget?.card) setFocus({ card: paneTarget.card });
    setPaneTarget(nextTarget);
  };
  const applyFilter = (nextFilter: CardFilter): void => {
    // Cards that reappear must not take the focus from the search box.
    setFocus(undefined);
    setFilter(nextFilter);
  };
  const handleOutcome = ({ request, status, card }: BoardRequestOutcome): void => {
    setQuestion(undefined);
    if (status !== 'done' || !card) return;
    if (request === 'start' || request === 'accept') setSelectedIds([]);
    if (request === 'save') setPaneTarget({ kind: 'details', card });
    // A slow move must not take the focus from an element that the user has focused since.
    else if (!paneTarget && document.hasFocus() && !document.activeElement?.closest('.toolbar')) setFocus({ card });
  };
  useMessages((message) => {
    if (message.type === 'ask') setQuestion(message.ask);
    if (message.type === 'reveal') setPaneTarget({ kind: 'details', card: message.card });
    if (message.type === 'outcome') handleOutcome(message.outcome);
  });

  const showCreateForm = (): void => showPane({ kind: 'form' });
  const selectedCards = selectedIds.flatMap((id) => cards.get(id) ?? []);
  return (
    <div class={`board ${paneTarget ? 'with-pane' : ''}`} data-layout={layout} data-cards={cards.size}>
      <div class="split">
        <main>
          <Toolbar
            state={state}
            filter={filter}
            onFilter={applyFilter}
            onCreate={showCreateForm}
            onFlow={() => showPane({ kind: 'flow' })}
          />
          {cards.size === 0 ? (
            <Welcome onCreate={showCreateForm} />
          ) : groups.every((group) => group.cards.length === 0) ? (
            <p class="empty">
              {t('No card matches.')} <LinkButton label={t('Clear Filters')} onClick={() => applyFilter(NO_FILTER)} />
            </p>
          ) : (
            <Cards
              {...{ groups, layout, now, selectedIds, focus }}
              isSearching={filter.text.trim() !== ''}
              onToggleSelection={(id) =>
                setSelectedIds(
                  selectedIds.includes(id)
                    ? selectedIds.filter((selectedId) => selectedId !== id)
                    : [...selectedIds, id],
                )
              }
              onOpen={(card) => showPane({ kind: 'details', card })}
              onMenu={(card, anchorRect) => setMenu({ card, anchorRect })}
            />
          )}
          {selectedCards.length > 0 && <SelectionBar cards={selectedCards} onClear={() => setSelectedIds([])} />}
        </main>
        {paneTarget && (
          <Pane
            key={`${paneTarget.kind} ${paneTarget.card ?? ''}`}
            {...{ paneTarget, state }}
            onShow={showPane}
            onMenu={setMenu}
          />
        )}
      </div>
      {state.isConfigBroken && <BrokenConfig />}
      <Notice />
      {menu && <MoveMenu {...menu} onClose={() => setMenu(undefined)} />}
      {question && <QuestionDialog key={question.question} ask={question} onClose={() => setQuestion(undefined)} />}
    </div>
  );
}

function Welcome({ onCreate }: { onCreate: () => void }): VNode {
  return (
    <div class="empty">
      <p>{t('No cards yet. Write one for each deliverable. Your agents take it up once you start it.')}</p>
      <Button icon="add" label={t('Create Card')} primary onClick={onCreate} />
      <LinkButton label={t('Import a FY-Flow board…')} onClick={() => host.post({ type: 'import' })} />
    </div>
  );
}
