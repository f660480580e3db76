import * as vscode from 'vscode';
import type { TriageModel } from '../../../app/gateway/triage';
import { OperationError } from '../../../core/base/errors/operation-error';
import { wrapInCodeFence } from '../../../core/base/code-fence';
import { toChatFailure } from '../../common/chat-models';

const { t } = vscode.l10n;

export function createEditorModel(model: vscode.LanguageModelChat, token: vscode.CancellationToken): TriageModel {
  return async (instructions, inputs) => {
    const sections = Object.entries(inputs).map(([name, text]) => `## ${name}\n\n${wrapInCodeFence(text)}`);
    const prompt = vscode.LanguageModelChatMessage.User([instructions, '# Inputs', ...sections].join('\n\n'));
    let reply = '';
    try {
      const justification = t('Batuta classifies your request, and plans its cards.');
      for await (const part of (await model.sendRequest([prompt], { justification }, token)).text) reply += part;
    } catch (error) {
      const { cause, error: errorMessage } = toChatFailure(model, error as Error);
      if (!token.isCancellationRequested)
        throw cause === 'model'
          ? new OperationError('model-unavailable', { reason: errorMessage })
          : new OperationError('model-request-failed', { model: model.name, reason: errorMessage });
    }
    // Even a complete reply must not create cards after the user has pressed Stop.
    if (token.isCancellationRequested) throw new vscode.CancellationError();
    return reply;
  };
}
