import * as vscode from 'vscode';
import { applyProposal, formatOptimizeResult, type OptimizeResult } from '../../../app/learning/optimize';
import type { ConfirmationPrompter } from '../../../app/project/user-prompts';
import { ORCHESTRATION_TARGET, readLightningConfig } from '../../../core/learning/lightning';
import { deduplicateStrings, listNames } from '../../../core/base/lists';
import type { Project } from '../../../core/project/project';
import {
  runWithErrorReporting,
  throwIfDismissed,
  escapeLinks,
  showNotification,
  requireTrust,
} from '../../common/messages';
import { pickProject } from '../../common/pickers';
import { saveProjectFiles } from '../../common/project-registry';
import { toProjectUri } from '../../common/reveal';
import type { FeatureServices } from '../../common/services';
import { projectWorker } from '../../common/worker-client';

const { t } = vscode.l10n;

function createModalConfirmation(action: string): ConfirmationPrompter['confirm'] {
  return async (question, details) =>
    (await vscode.window.showWarningMessage(
      escapeLinks(question),
      { modal: true, detail: details.join('\n\n') },
      action,
    )) === action;
}

export async function optimizePrompt(services: FeatureServices): Promise<void> {
  requireTrust();
  const project = await pickProject(services);
  await saveProjectFiles(project);
  const { targets } = readLightningConfig(project);
  const items = deduplicateStrings([
    ...listNames(targets),
    ...listNames(project.listResources('tasks')),
    ORCHESTRATION_TARGET,
  ]).map((label) => ({
    label,
    description: targets.find(({ name }) => name === label)?.algorithm,
  }));
  const { label } = throwIfDismissed(
    await vscode.window.showQuickPick(items, { placeHolder: t('Choose a prompt to improve') }),
  );
  await runWithErrorReporting(project.root, async () => {
    const content = await projectWorker.getService(project).exportTransitions(label);
    if (content !== undefined) {
      await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content, language: 'jsonl' }));
      return;
    }
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: t('Improving {0}', escapeLinks(label)),
      cancellable: true,
    };
    const result = await vscode.window.withProgress(options, (progress, token) => {
      const abortController = new AbortController();
      token.onCancellationRequested(() => abortController.abort());
      const onProgress = ({ doing }: { doing: string }): void => progress.report({ message: doing });
      return services.engine
        .getService(project)
        .optimizePrompt(label, abortController.signal, onProgress, createModalConfirmation(t('Search')));
    });
    return result && showOptimizationResult(project, result);
  });
}

async function showOptimizationResult(project: Project, result: OptimizeResult): Promise<void> {
  const { proposal } = result;
  const summary = formatOptimizeResult(result).join('. ').replaceAll('..', '.');
  if (!proposal) return showNotification('info', summary);
  const { file, path } = proposal;
  await vscode.commands.executeCommand(
    'vscode.diff',
    toProjectUri(project.root, file),
    vscode.Uri.file(path),
    t('{0}: proposed', file),
  );
  showNotification('info', summary, {
    [t('Apply')]: () => runWithErrorReporting(project.root, () => applyProposal(project, proposal)),
  });
}

export async function sendTraces(services: FeatureServices): Promise<void> {
  requireTrust();
  const project = await pickProject(services);
  await runWithErrorReporting(project.root, async () => {
    const options = { location: vscode.ProgressLocation.Window, title: t('Exporting traces') };
    const deliveries = await vscode.window.withProgress(options, () =>
      projectWorker.getService(project).sendTraces(createModalConfirmation(t('Send'))),
    );
    for (const { hasError, text } of deliveries) showNotification(hasError ? 'warning' : 'info', text);
  });
}
