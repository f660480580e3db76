import * as vscode from 'vscode';
import { type Card, getCardNumber } from '../../../core/board/card';
import { getRunName } from '../../../protocol/labels';
import { showNotification } from '../../common/messages';
import type { RunMonitor, RunRef } from '../../common/run-monitor';
import { openStageLog } from '../../common/stage-logs';
import type { RunEndEvent } from '../../workers/engine-host';

const { t } = vscode.l10n;

/** Shows a notification for a run that this window owned, if its result needs an action from the user. */
export function notifyRunEnded(run: RunRef, event: RunEndEvent): void {
  const { status, workflow, error = '', changed, failedStageKey, card } = event;
  if (card) return notifyCardRunEnded(run, card, status);
  if (status === 'succeeded' && changed) {
    showNotification('info', t('{0} succeeded. Its changes are not in your files yet.', workflow), {
      [t('Review Changes')]: () => vscode.commands.executeCommand('batuta.diff', run),
      [t('Apply')]: () => vscode.commands.executeCommand('batuta.apply', run),
    });
  }
  if (status !== 'failed') return;
  showNotification('error', t('{0} failed. {1}', workflow, error), {
    ...(failedStageKey !== undefined && { [t('Show Log')]: () => openStageLog(run, failedStageKey) }),
    [t('Resume')]: () => vscode.commands.executeCommand('batuta.resume', run),
  });
}

function notifyCardRunEnded(
  { root }: RunRef,
  { id, status: cardStatus, title, block }: Card,
  status: RunEndEvent['status'],
): void {
  const showAction = {
    [t('Show on Board')]: () => vscode.commands.executeCommand('batuta.openBoard', { root, cards: [id] }),
  };
  if (cardStatus === 'done' && status === 'succeeded')
    showNotification('info', t('{0} is ready to accept: {1}', getCardNumber(id), title), showAction);
  else if (block && status === 'failed')
    showNotification('warning', t('{0} is blocked. {1}', getCardNumber(id), block.reason), showAction);
}

const RESUME_OFFERED_UNTIL_KEY = 'resumeOfferedUntil';

/** Offers to resume an interrupted run, once for each interruption. */
export function registerResumePrompt(monitor: RunMonitor, workspaceState: vscode.Memento): vscode.Disposable {
  return monitor.onDidChangeList((changedRuns) => {
    const lastOfferedAt = workspaceState.get(RESUME_OFFERED_UNTIL_KEY, 0);
    const run = changedRuns.find(({ status, endedAt = 0 }) => status === 'interrupted' && endedAt > lastOfferedAt);
    if (!run || !vscode.workspace.isTrusted) return;
    void workspaceState.update(RESUME_OFFERED_UNTIL_KEY, run.endedAt);
    showNotification(
      'warning',
      vscode.l10n.t('The run of {0} was interrupted. Its finished stages are cached.', getRunName(run)),
      {
        [vscode.l10n.t('Resume')]: () => vscode.commands.executeCommand('batuta.resume', run),
        [vscode.l10n.t('Show Diagram')]: () => vscode.commands.executeCommand('batuta.showDiagram', run),
      },
    );
  });
}
