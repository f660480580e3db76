import type { VNode } from 'preact';
import { type CardSummary, describeCardProgress } from '../../src/core/board/overview';
import type { FromBoardMessage } from '../../src/protocol/board';
import { Button } from '../shared/controls';
import { t } from '../shared/l10n';
import { host } from './host';

interface RunAction {
  action: Extract<FromBoardMessage, { type: 'onRun' }>['action'];
  icon: string;
  label: string;
}

export function listRunActions({ progress }: CardSummary): RunAction[] {
  const { run, status } = progress ?? {};
  const actions: (RunAction | false)[] = [
    status === 'waiting' && { action: 'answer', icon: 'reply', label: t('Answer…') },
    (status === 'running' || status === 'waiting') && { action: 'cancel', icon: 'debug-stop', label: t('Stop') },
    { action: 'showDiagram', icon: 'type-hierarchy-sub', label: t('Diagram') },
    { action: 'showTrace', icon: 'pulse', label: t('Trace') },
  ];
  return run ? actions.filter((candidate) => candidate !== false) : [];
}

/** Sends the run action `name` to the host. Returns false if the card's run has no such action. */
export function performRunAction(card: CardSummary, name: string | undefined): boolean {
  const { action } = listRunActions(card).find((candidate) => candidate.action === name) ?? {};
  if (action) host.post({ type: 'onRun', run: card.progress?.run ?? '', action });
  return action !== undefined;
}

export function RunSection({ card }: { card: CardSummary }): VNode | null {
  const { progress } = card;
  return progress ? (
    <section>
      <h3>{t('Latest run')}</h3>
      <p class="prose">{progress.startError ?? describeCardProgress(progress, t)}</p>
      <div class="actions">
        {listRunActions(card).map(({ action, icon, label }) => (
          <Button key={action} icon={icon} label={label} onClick={() => performRunAction(card, action)} />
        ))}
      </div>
    </section>
  ) : null;
}
