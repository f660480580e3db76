import * as vscode from 'vscode';
import { isPendingRequest } from '../../../core/journal/input-request';
import { isFinished } from '../../../core/journal/report';
import { getRunName } from '../../../protocol/labels';
import { escapeIcons } from '../../common/messages';
import type { RunMonitor } from '../../common/run-monitor';
import type { AttentionView } from './attention-view';

/**
 * Creates the status bar item for runs that await an answer, running runs, or an interrupted latest run. It is hidden
 * otherwise.
 */
export function createRunsStatusItem(monitor: RunMonitor, attentionView: AttentionView): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('batuta.runs', vscode.StatusBarAlignment.Left);
  item.name = vscode.l10n.t('Batuta Runs');

  const update = (): void => {
    const runningRuns = monitor.runs.filter(({ status }) => status === 'running');
    const [waitingRunId, ...otherWaitingRunIds] = new Set(
      attentionView.nodes.filter(({ need }) => isPendingRequest(need)).map(({ id }) => id),
    );
    const run = monitor.runs.find(({ id }) => id === waitingRunId) ?? runningRuns[0] ?? monitor.runs[0];
    if (!run || isFinished(run.status)) return item.hide();
    const name = escapeIcons(getRunName(run));
    if (waitingRunId) {
      item.text = `$(bell-dot) ${otherWaitingRunIds.length > 0 ? vscode.l10n.t('{0} runs need attention', otherWaitingRunIds.length + 1) : vscode.l10n.t('{0}: action required', name)}`;
      item.command = { command: 'batuta.answer', title: vscode.l10n.t('Answer') };
    } else if (runningRuns.length > 1) {
      item.text = `$(loading~spin) ${vscode.l10n.t('{0} runs', runningRuns.length)}`;
      item.command = { command: 'batuta.runs.focus', title: vscode.l10n.t('Show the runs') };
    } else if (run.status === 'running') {
      item.text = `$(loading~spin) ${name} ${monitor.getProgress(run)?.progress ?? ''}`;
      item.command = { command: 'batuta.showDiagram', title: vscode.l10n.t('Show the diagram'), arguments: [run] };
    } else {
      item.text = `$(debug-disconnect) ${vscode.l10n.t('{0} interrupted', name)}`;
      item.command = { command: 'batuta.resume', title: vscode.l10n.t('Resume the run'), arguments: [run] };
    }
    item.tooltip = `Batuta: ${item.command.title}`;
    item.show();
  };
  return vscode.Disposable.from(item, monitor.onDidChangeList(update), monitor.onDidChangeRun(update));
}
