import * as vscode from 'vscode';
import { toProjectPath } from '../../../app/project/open';
import { isFinished } from '../../../core/journal/report';
import { formatTruncatedList } from '../../../core/base/truncate';
import { openChanges } from '../../common/diff-editor';
import { throwIfDismissed, showNotification, requireTrust } from '../../common/messages';
import { pickRun } from '../../common/pickers';
import type { ListedRun } from '../../common/run-monitor';
import type { FeatureServices } from '../../common/services';
import { projectWorker } from '../../common/worker-client';

const { t } = vscode.l10n;

const hasResult = ({ isolated, status }: ListedRun): boolean => isolated && isFinished(status);

export async function showRunChanges(services: FeatureServices, target: unknown): Promise<void> {
  requireTrust();
  const runRef = await pickRun(
    services,
    target,
    hasResult,
    t('Choose a run to review'),
    t('No run has changes to review.'),
  );
  const changes = await projectWorker.getService(services.projects.getProject(runRef.root)).runs.getChanges(runRef.id);
  if (changes.files.length === 0) return showNotification('info', t('The run changed no file.'));
  await openChanges(t('{0}: changes', changes.workflow), changes);
}

export async function applyRunChanges(services: FeatureServices, target: unknown): Promise<void> {
  requireTrust();
  const runRef = await pickRun(
    services,
    target,
    hasResult,
    t('Choose a run to apply'),
    t('No run has changes to apply.'),
  );
  const project = services.projects.getProject(runRef.root);
  const { repositoryRoot, files, status } = await projectWorker.getService(project).runs.getChanges(runRef.id);
  const isPartial = status !== 'succeeded';
  if (isPartial)
    throwIfDismissed(
      await vscode.window.showWarningMessage(
        t('This run did not succeed. Apply what it had finished?'),
        { modal: true },
        t('Apply'),
      ),
    );
  // Unsaved edits are saved first, because only files on disk take part in the merge.
  for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
    const file = toProjectPath(repositoryRoot, document.uri.fsPath);
    if (files.some(({ path }) => path === file) && !(await document.save()))
      throw new Error(t('{0} could not be saved, so nothing was applied.', file ?? ''));
  }
  const { changes, obstructed } = await services.engine.getService(project).applyRun(runRef.id, isPartial);
  const summary =
    changes.length > 0
      ? t(
          'Applied as uncommitted edits: {0}.',
          formatTruncatedList(
            changes.map(({ path }) => path),
            3,
            t,
          ),
        )
      : t('Nothing to change.');
  if (obstructed.length > 0)
    return showNotification(
      'warning',
      t(
        '{0} Not written, since files that git ignores are in their place: {1}.',
        summary,
        formatTruncatedList(obstructed, 3, t),
      ),
    );
  const cleanAction = { [t('Remove Workspaces')]: () => vscode.commands.executeCommand('batuta.clean', runRef) };
  showNotification(
    'info',
    summary,
    (await projectWorker.getService(project).runs.hasWorktrees(runRef.id)) ? cleanAction : {},
  );
}

export async function cleanRunWorkspaces(services: FeatureServices, target: unknown): Promise<void> {
  requireTrust();
  const isIdle = (run: ListedRun): boolean => hasResult(run) || (run.isolated && run.status === 'interrupted');
  const runRef = await pickRun(
    services,
    target,
    isIdle,
    t('Choose a run whose workspaces to remove'),
    t('No run has workspaces to remove.'),
  );
  const { removed, saved } = await vscode.window.withProgress({ location: { viewId: 'batuta.runs' } }, () =>
    services.engine.getService(services.projects.getProject(runRef.root)).cleanRun(runRef.id),
  );
  showNotification(
    'info',
    t('Workspaces removed: {0}.', removed) +
      (saved.length > 0 ? ` ${t('Unsaved edits are in {0}.', saved.join(', '))}` : ''),
  );
}
