import { type ChatModel, selectChatModel } from '../../../core/agent/chat';
import { extractTrailingJson, formatReplyReminder } from '../../../core/agent/trailing-json';
import { ChatHistory } from '../../../core/agent/history';
import { isUsageLimit } from '../../../core/agent/usage-limit';
import { parseReply } from '../../../core/agent/reply';
import type { TokenUsage } from '../../../core/journal/usage';
import { createTurnFailure, createQuotaPause } from '../common/runner';
import type { TurnContext, TurnResult } from '../common/session';
import { callTool, listToolSpecs } from './tools';

const MAX_REQUEST_COUNT = 200;
/** Leaves a margin, because a provider adds its own text and may count tokens differently from its model. */
const USABLE_CONTEXT_RATIO = 0.9;
const MIN_HISTORY_TOKENS = 200;

/** Runs a turn with the model that `turn.config` names, or else the first of `models`. */
export async function runModelTurn(turn: TurnContext, models: ChatModel[]): Promise<TurnResult> {
  const selection = selectChatModel(models, turn.config.model);
  if ('error' in selection) return { pause: { kind: 'model', message: `${selection.error} Then try again.` } };
  const model = selection.value;
  turn.log.writeLine(`Model: ${model.name}`);
  const usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
  try {
    return await runToolLoop(turn, model, usage);
  } finally {
    turn.listener.onActivity({ type: 'usage', usage });
  }
}

/**
 * Alternates model requests and tool calls until the model replies. Adds token counts to `usage`, since VS Code reports
 * none.
 */
async function runToolLoop(turn: TurnContext, model: ChatModel, usage: TokenUsage): Promise<TurnResult> {
  const { signal, listener } = turn;
  const [prompt, tools] = [turn.prompt, listToolSpecs(turn)];
  const promptTokenCount = await model.count(prompt + JSON.stringify(tools));
  const historyTokenLimit = Math.floor(model.maxInputTokens * USABLE_CONTEXT_RATIO) - promptTokenCount;
  if (historyTokenLimit < MIN_HISTORY_TOKENS) {
    const sizeMessage = `The prompt takes ${promptTokenCount} tokens, and ${model.name} reads ${model.maxInputTokens} at most.`;
    return { error: `${sizeMessage} Shorten the task or its inputs, or choose a larger model.` };
  }
  const history = new ChatHistory(model, historyTokenLimit);
  let isReminded = false;
  for (let requestCount = 0; requestCount < MAX_REQUEST_COUNT; requestCount++) {
    const response = await model.send({ prompt, rounds: history.rounds, tools }, signal, turn.emitHeartbeat);
    if (signal.aborted) return { error: 'Stopped.' };
    if ('error' in response) {
      const { error, cause } = response;
      if (cause === 'model') return { pause: { kind: cause, message: error } };
      return cause === 'quota' || isUsageLimit(error) ? createQuotaPause(error) : createTurnFailure(turn, error);
    }
    const { text } = response;
    usage.inputTokens += promptTokenCount + history.tokens;
    usage.outputTokens += await model.count(text + response.calls.map(({ input }) => JSON.stringify(input)).join(''));
    if (text.trim()) listener.logText(text);
    if (response.calls.length > 0) {
      const calls = [];
      for (const call of response.calls) calls.push({ ...call, result: await callTool(turn, call) });
      await history.add({ text, calls });
      continue;
    }
    const reply = parseReply(extractTrailingJson(text));
    if ('value' in reply || isReminded) return reply;
    isReminded = true;
    await history.add({ text, calls: [], reminder: formatReplyReminder(reply.error) });
  }
  return createTurnFailure(turn, `The agent had not finished after ${MAX_REQUEST_COUNT} requests. Split the task.`);
}
