import { formatTruncatedList } from '../base/truncate';
import type { Result } from '../plan/value';

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: object;
}

export interface ToolCall {
  id: string;
  name: string;
  input: object;
}

/** One model response, with the results of its tool calls. */
export interface ChatRound {
  text: string;
  calls: (ToolCall & { result: string })[];
  /** The follow-up message, if the model called no tool. */
  reminder?: string;
}

export interface ChatRequest {
  prompt: string;
  rounds: ChatRound[];
  tools: ToolSpec[];
}

export interface ChatFailure {
  error: string;
  /** Set if the user can fix the failure by raising a `quota` or enabling a `model`. `error` then explains how. */
  cause?: 'quota' | 'model';
}

export type ChatResponse = { text: string; calls: ToolCall[] } | ChatFailure;

/** One of the editor's language models. */
export interface ChatModel {
  name: string;
  /** The names by which a config may select the model. The first is its id. */
  aliases: string[];
  maxInputTokens: number;
  /** Counts the tokens in `text`. */
  count(text: string): Promise<number>;
  /** `onChunk` is called as each part of the response arrives. */
  send(request: ChatRequest, signal: AbortSignal, onChunk: () => void): Promise<ChatResponse>;
}

/** Returns the model with the alias `requestedName`, or the first model if that is undefined. */
export function selectChatModel(models: ChatModel[], requestedName: string | undefined): Result<ChatModel> {
  const matchesRequest = (alias: string): boolean =>
    requestedName === undefined || alias.toLowerCase() === requestedName.toLowerCase();
  const model = models.find(({ aliases }) => aliases.some(matchesRequest));
  if (model) return { value: model };
  if (models.length === 0)
    return { error: 'The editor has no language model. Sign in to GitHub Copilot, or add another provider.' };
  const ids = models.flatMap(({ aliases }) => aliases.slice(0, 1));
  return {
    error: `The editor has no model named "${requestedName ?? ''}". Set "model" to one of: ${formatTruncatedList(ids, 20)}.`,
  };
}

/** Returns the models that are currently available in the editor. */
export type ChatModelProvider = () => Promise<ChatModel[]>;
