import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { IconButton } from '../shared/controls';
import { t } from '../shared/l10n';
import { Details } from './details';
import type { MenuTarget } from './menu';
import { FlowChart } from './flow';
import { CardForm } from './form';
import './pane.css';
import type { BoardState } from './state';

/** What the side pane shows. A `form` with no `card` creates a card. */
export interface PaneTarget {
  kind: 'details' | 'form' | 'flow';
  card?: string;
}

interface PaneProps {
  paneTarget: PaneTarget;
  state: BoardState;
  onShow: (paneTarget: PaneTarget | undefined) => void;
  onMenu: (menu: MenuTarget) => void;
}

/** The side pane. In a narrow view it replaces the cards. */
export function Pane({ paneTarget: { kind, card }, state, onShow, onMenu }: PaneProps): VNode {
  const pane = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (!pane.current?.contains(document.activeElement)) pane.current?.focus();
  }, []);
  const summary = state.cards.get(card ?? '');
  const details = state.details?.card.id === card ? state.details : undefined;
  const title = { details: card, form: card ? t('Edit {0}', card) : t('New card'), flow: t('Flow') }[kind];
  const goBack = (): void => onShow(kind === 'form' && card ? { kind: 'details', card } : undefined);
  const leaveOnEscape = ({ key, target }: KeyboardEvent): void => {
    // Escape must not discard unsaved input.
    if (key === 'Escape' && kind !== 'form' && !(target instanceof HTMLTextAreaElement && target.value)) goBack();
  };
  return (
    <aside ref={pane} class="pane" tabIndex={-1} aria-label={title} onKeyDown={leaveOnEscape}>
      <header>
        <IconButton icon="arrow-left" label={t('Back')} onClick={goBack} />
        <h2 class="truncate">{title}</h2>
      </header>
      <div class="pane-body">
        {kind === 'flow' && state.flow && <FlowChart flow={state.flow} />}
        {kind === 'form' && (!card || details) && (
          <CardForm card={details?.card} roles={state.roles} onCancel={goBack} />
        )}
        {kind === 'details' && !summary && <p class="muted">{t('This card is no longer on the board.')}</p>}
        {kind === 'details' && details && summary && (
          <Details
            details={details}
            summary={summary}
            onEdit={() => onShow({ kind: 'form', card })}
            onMenu={(anchorRect) => onMenu({ card: summary, anchorRect })}
          />
        )}
      </div>
    </aside>
  );
}
