import * as vscode from 'vscode';
import type { ChatResponse, ChatFailure, ChatModel, ChatRequest, ChatRound, ToolCall } from '../../core/agent/chat';

const { t } = vscode.l10n;

/** Lists VS Code's language models, adapted to the `vscode-lm` runner's interface. */
export async function listChatModels(): Promise<ChatModel[]> {
  return (await vscode.lm.selectChatModels()).map((model) => ({
    name: model.name,
    aliases: [model.id, `${model.vendor}/${model.id}`, model.family, model.name],
    maxInputTokens: model.maxInputTokens,
    // If the provider cannot count tokens, the count is estimated. The request itself then reports the provider's
    // error.
    count: (text) => Promise.resolve(model.countTokens(text)).catch(() => Math.ceil(text.length / 3)),
    send: (request, signal, onOutput) =>
      raceWithAbortSignal(signal, (token) => sendChatRequest(model, request, token, onOutput)),
  }));
}

/**
 * Calls `sendRequest` with a token that `signal` cancels. Resolves on abort without waiting for a provider that ignores
 * cancellation, or for a consent dialog.
 */
function raceWithAbortSignal(
  signal: AbortSignal,
  sendRequest: (token: vscode.CancellationToken) => Promise<ChatResponse>,
): Promise<ChatResponse> {
  return new Promise((resolve) => {
    const tokenSource = new vscode.CancellationTokenSource();
    const onAbort = (): void => {
      tokenSource.cancel();
      resolve({ error: t('Stopped.') });
    };
    if (signal.aborted) return onAbort();
    signal.addEventListener('abort', onAbort);
    void sendRequest(tokenSource.token).then((response) => {
      signal.removeEventListener('abort', onAbort);
      tokenSource.dispose();
      resolve(response);
    });
  });
}

async function sendChatRequest(
  model: vscode.LanguageModelChat,
  { prompt, rounds, tools }: ChatRequest,
  token: vscode.CancellationToken,
  onOutput: () => void,
): Promise<ChatResponse> {
  const calls: ToolCall[] = [];
  let text = '';
  try {
    const messages = [vscode.LanguageModelChatMessage.User(prompt), ...rounds.flatMap(toChatMessages)];
    const justification = t("Batuta runs your workflow's agents with this model.");
    for await (const part of (await model.sendRequest(messages, { justification, tools }, token)).stream) {
      onOutput();
      if (part instanceof vscode.LanguageModelTextPart) text += part.value;
      if (part instanceof vscode.LanguageModelToolCallPart)
        calls.push({ id: part.callId, name: part.name, input: part.input });
    }
    return { text, calls };
  } catch (error) {
    return toChatFailure(model, error instanceof Error ? error : new Error(String(error)));
  }
}

function toChatMessages({ text, calls, reminder }: ChatRound): vscode.LanguageModelChatMessage[] {
  const toTextParts = (value: string): vscode.LanguageModelTextPart[] => [new vscode.LanguageModelTextPart(value)];
  return [
    vscode.LanguageModelChatMessage.Assistant([
      // Some APIs reject an empty text part, and all reject an empty message.
      ...(text || calls.length === 0 ? toTextParts(text || '…') : []),
      ...calls.map(({ id, name, input }) => new vscode.LanguageModelToolCallPart(id, name, input)),
    ]),
    vscode.LanguageModelChatMessage.User(
      reminder ?? calls.map(({ id, result }) => new vscode.LanguageModelToolResultPart(id, toTextParts(result))),
    ),
  ];
}

/**
 * Classifies a provider's error. `cause` is `model` if access is denied or the model is gone, and `quota` at a limit.
 */
export function toChatFailure(
  model: vscode.LanguageModelChat,
  { code, name, message }: Error & { code?: unknown },
): ChatFailure {
  if (code === 'NoPermissions') {
    const error = t(
      'Batuta may not use {0}. Allow it under Accounts, Manage Language Model Access, then try again.',
      model.name,
    );
    return { cause: 'model', error };
  }
  if (code === 'NotFound')
    return {
      cause: 'model',
      error: t('{0} is no longer available. Sign in again or set another "model", then try again.', model.name),
    };
  const isQuota = code === 'Blocked' || /quota|rate.?limit/i.test(`${name} ${message}`);
  return { error: message, cause: isQuota ? 'quota' : undefined };
}
