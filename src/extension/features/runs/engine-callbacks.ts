import * as vscode from 'vscode';
import type { ChatModel } from '../../../core/agent/chat';
import { getCardNumber } from '../../../core/board/card';
import { listChatModels } from '../../common/chat-models';
import { runWithErrorReporting, showNotification, getOutputChannel } from '../../common/messages';
import type { ProjectRegistry } from '../../common/project-registry';
import type { RunMonitor } from '../../common/run-monitor';
import type { DiagramViewer } from '../../common/services';
import type { EngineHost } from '../../workers/engine-host';
import { notifyRunEnded } from './notifications';
import { promptForInputs, confirmPermissions, confirmResume } from './user-prompts';

export function createEngineHost(projects: ProjectRegistry, monitor: RunMonitor, diagrams: DiagramViewer): EngineHost {
  const modelsByAliases = new Map<string, ChatModel>();
  const getModel = (aliases: string[]): ChatModel => modelsByAliases.get(aliases.join()) as ChatModel;
  return {
    askInputs: promptForInputs,
    confirmPermissions,
    confirmResume,
    logWarning: (line) => getOutputChannel().warn(line),

    onRunStarted({ root, id }, file) {
      monitor.refreshNow();
      // Completes a step of the walkthrough.
      void vscode.commands.executeCommand('setContext', 'batuta.hasRun', true);
      if (file !== undefined) diagrams.show({ project: projects.getProject(root), file }, { run: id });
    },
    onRunEnded(run, event) {
      monitor.refreshNow();
      notifyRunEnded(run, event);
    },
    onRunError: ({ root }, error) => runWithErrorReporting(root, () => Promise.reject(error as Error)),
    onCardStartFailed: (card, errorMessage) =>
      showNotification('error', vscode.l10n.t('{0} was not started. {1}', getCardNumber(card), errorMessage)),

    async listModels() {
      const models = await listChatModels();
      for (const model of models) modelsByAliases.set(model.aliases.join(), model);
      return models.map(({ name, aliases, maxInputTokens }) => ({ name, aliases, maxInputTokens }));
    },
    countTokens: (aliases, text) => getModel(aliases).count(text),
    sendChatRequest: (aliases, request, signal, onOutput) => getModel(aliases).send(request, signal, onOutput),
  };
}
