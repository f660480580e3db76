import * as vscode from 'vscode';
import { planTests } from '../../../app/project/tests';
import { describeMetrics } from '../../../core/board/health';
import type { Project } from '../../../core/project/project';
import { formatTruncatedList } from '../../../core/base/truncate';
import { getHealthLabel } from '../../../protocol/labels';
import { runWithErrorReporting, throwIfDismissed, showNotification, requireTrust } from '../../common/messages';
import { promptForText, pickBoard, pickProject } from '../../common/pickers';
import type { CommandHandler, FeatureServices } from '../../common/services';
import { projectWorker } from '../../common/worker-client';
import { parseTargetCardIds } from './card-pickers';

const { t } = vscode.l10n;
const ALERT_ICONS = { critical: 'error', warning: 'warning', info: 'info' };

function createBoardCommand(handler: (project: Project, services: FeatureServices) => Promise<void>): CommandHandler {
  return async (services, target) => {
    const project = await pickBoard(services, target);
    await runWithErrorReporting(project.root, () => handler(project, services));
  };
}

function withProgress<T>(title: string, task: () => Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, task);
}

async function showStatus(project: Project, { boards }: FeatureServices): Promise<void> {
  requireTrust();
  const status = await withProgress(t('Checking the board'), () =>
    projectWorker.getService(project).board.checkStatus(),
  );
  const items: (vscode.QuickPickItem & { card?: string })[] = [
    ...describeMetrics(status, t).map((label) => ({ label })),
    { label: t('Alerts'), kind: vscode.QuickPickItemKind.Separator },
    ...status.alerts.map(({ severity, card, code, message }) => ({
      label: `$(${ALERT_ICONS[severity]}) ${card ?? code}`,
      detail: message,
      card,
    })),
  ];
  const options = { title: t('Board health: {0}', getHealthLabel(status.health, t)), matchOnDetail: true };
  await boards.showTab(project, throwIfDismissed(await vscode.window.showQuickPick(items, options)).card);
}

async function syncBoard(project: Project, { engine }: FeatureServices): Promise<void> {
  requireTrust();
  const { remote, received, sent, invalidCardIds } = await withProgress(t('Syncing the board'), () =>
    engine.getService(project).syncBoard(),
  );
  const lines = [
    remote === undefined
      ? t('There is no remote, so only the local branch was written.')
      : t('Synced with {0}.', remote),
    t('Cards received: {0}. Sent: {1}.', received, sent),
    ...(invalidCardIds.length > 0 ? [t('For you to resolve: {0}.', formatTruncatedList(invalidCardIds, 3, t))] : []),
  ];
  showNotification(invalidCardIds.length > 0 ? 'warning' : 'info', lines.join(' '));
}

async function importFile(project: Project, { engine }: FeatureServices): Promise<void> {
  const selectedUris = await vscode.window.showOpenDialog({
    title: t("Choose FY-Flow's board.json"),
    defaultUri: vscode.Uri.file(project.root),
    filters: { JSON: ['json'] },
  });
  const { importedCount, skippedCount } = await engine
    .getService(project)
    .importBoard(throwIfDismissed(selectedUris?.[0]).fsPath);
  showNotification('info', t('Cards imported: {0}. Already here: {1}.', importedCount, skippedCount));
}

async function checkSprint(project: Project): Promise<void> {
  requireTrust();
  const gates = [
    { label: t('Can the sprint start?'), gate: 'start' as const },
    { label: t('Can the sprint close?'), gate: 'close' as const },
  ];
  const name = throwIfDismissed(await promptForText(t('Check Sprint Gate'), t("The sprint's name")));
  const { gate } = throwIfDismissed(await vscode.window.showQuickPick(gates, { title: name }));
  const checks = await projectWorker.getService(project).board.checkSprintGate(gate, name);
  await vscode.window.showQuickPick(
    checks.map(({ passed, code, detail }) => ({
      label: passed ? `$(pass) ${t('Passed')}` : `$(error) ${t('Failed')}`,
      description: code,
      detail,
    })),
    { title: checks.every(({ passed }) => passed) ? t('{0} passes the gate', name) : t('{0} fails the gate', name) },
  );
}

async function runTests(services: FeatureServices): Promise<void> {
  requireTrust();
  const project = await pickProject(services);
  const testCommands = await planTests(project, {});
  if (testCommands.length === 0) return showNotification('info', t('No change needs a test.'));
  const scope = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(project.root)) ?? vscode.TaskScope.Workspace;
  const options = { cwd: project.root };
  for (const [i, { command, reason }] of testCommands.entries()) {
    const isShellCommand = typeof command === 'string';
    const execution = isShellCommand
      ? new vscode.ShellExecution(command, options)
      : new vscode.ProcessExecution(command[0] ?? '', command.slice(1), options);
    const name = testCommands.length > 1 ? t('Related tests {0}', i + 1) : t('Related tests');
    const task = new vscode.Task({ type: isShellCommand ? 'shell' : 'process' }, scope, name, 'Batuta', execution);
    task.detail = reason;
    await vscode.tasks.executeTask(task);
  }
}

export const BOARD_COMMANDS: Record<string, CommandHandler> = {
  openBoard: async (services, target) =>
    services.boards.showTab(await pickBoard(services, target), parseTargetCardIds(target)?.[0]),
  boardStatus: createBoardCommand(showStatus),
  syncBoard: createBoardCommand(syncBoard),
  importBoard: createBoardCommand(importFile),
  sprintGate: createBoardCommand(checkSprint),
  runTests,
};
