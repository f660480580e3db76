import * as vscode from 'vscode';
import type { TriageModel } from '../../../app/gateway/triage';
import type { Project } from '../../../core/project/project';
import {
  type NotificationActions,
  runWithErrorReporting,
  throwIfDismissed,
  showNotification,
  requireTrust,
} from '../../common/messages';
import { promptForText, pickBoard } from '../../common/pickers';
import { showReadOnly } from '../../common/read-only-documents';
import type { FeatureServices } from '../../common/services';
import { listCardActions } from './card-actions';
import { createEditorModel } from './editor-model';

const { t } = vscode.l10n;

/** Returns a model that uses VS Code's first language model, or the project's runner if there is none. */
function createTriageModel(
  { engine }: FeatureServices,
  project: Project,
  token: vscode.CancellationToken,
): TriageModel {
  const abortController = new AbortController();
  token.onCancellationRequested(() => abortController.abort());
  return async (instructions, inputs) => {
    const [model] = await vscode.lm.selectChatModels();
    try {
      return await (model
        ? createEditorModel(model, token)(instructions, inputs)
        : engine.getService(project).promptRunner(abortController.signal, instructions, inputs));
    } catch (error) {
      throw token.isCancellationRequested ? new vscode.CancellationError() : error;
    }
  };
}

export async function submitRequest(services: FeatureServices, target: unknown): Promise<void> {
  requireTrust();
  const project = await pickBoard(services, target);
  const text = throwIfDismissed(await promptForText(t('New Request'), t("Work to do, a question, or a card's id")));
  await runWithErrorReporting(project.root, async () => {
    const { labels, answer, cards, warnings } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: t('Classifying the request'), cancellable: true },
      (_progress, token) =>
        services.engine.getService(project).triageRequest(text, createTriageModel(services, project, token)),
    );
    if (answer !== undefined) return showReadOnly('Batuta.txt', `${labels ?? ''}\n\n${answer}`);
    await services.boards.showTab(project, cards[0]?.id);
    const actions: NotificationActions = {};
    for (const { title, command, arguments: args = [] } of listCardActions(project.root, cards))
      actions[title] = () => vscode.commands.executeCommand(command, ...(args as unknown[]));
    const lines = [labels, ...cards.map(({ id, title }) => `${id}: ${title}.`), ...warnings];
    showNotification(warnings.length > 0 ? 'warning' : 'info', lines.filter(Boolean).join(' '), actions);
  });
}
