import * as z from 'zod/mini';
import type { TokenUsage } from '../journal/usage';
import type { Result } from '../plan/value';
import { summarizeToolInput, type AgentStreamListener, type AgentStreamParser } from './stream-parser';

const optionalText = z.optional(z.string());
const itemSchema = z.object({
  id: z.string(),
  type: z.string(),
  status: optionalText,
  text: optionalText,
  message: optionalText,
  command: optionalText,
  aggregated_output: optionalText,
  server: optionalText,
  tool: optionalText,
  query: optionalText,
  arguments: z.optional(z.unknown()),
  changes: z.optional(z.array(z.object({ path: z.string() }))),
});
type CodexItem = z.infer<typeof itemSchema>;

export const codexUsageSchema = z.object({
  input_tokens: z.number(),
  cached_input_tokens: z.optional(z.number()),
  output_tokens: z.number(),
});

const eventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['item.started', 'item.completed']), item: itemSchema }),
  z.object({
    type: z.literal('turn.completed'),
    usage: codexUsageSchema,
  }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
  z.object({ type: z.literal('error'), message: z.string() }),
]);

const apiErrorSchema = z.object({ error: z.object({ message: z.string() }) });

const REJECTED_PATCH = /\berror=patch rejected: ([^;]+)/;

/** Reads `codex exec --json`. */
export class CodexStreamParser implements AgentStreamParser {
  private lastMessage = '';
  private finalResult?: Result<unknown>;
  private readonly reportedItemIds = new Set<string>();

  constructor(private readonly listener: AgentStreamListener) {}

  read(raw: unknown): void {
    const { data } = eventSchema.safeParse(raw);
    switch (data?.type) {
      case 'item.started':
      case 'item.completed':
        return this.readItem(data.item, data.type === 'item.completed');
      case 'turn.completed':
        this.listener.onActivity({ type: 'usage', usage: toUsage(data.usage) });
        this.finalResult = { value: this.lastMessage };
        return;
      case 'turn.failed':
        this.finalResult = { error: extractErrorMessage(data.error.message) };
        return;
      case 'error':
        return this.listener.logText(data.message);
      case undefined:
    }
  }

  /** Detects a patch that the sandbox rejected. Codex emits no event for it, and only logs the reason to stderr. */
  readStderr(line: string): void {
    const reason = REJECTED_PATCH.exec(line)?.[1];
    if (reason) this.listener.onActivity({ type: 'denied', name: 'Edit', detail: `(${summarizeToolInput(reason)})` });
  }

  end(): Result<unknown> | undefined {
    return this.finalResult;
  }

  private readItem(item: CodexItem, isCompleted: boolean): void {
    const { listener } = this;
    const call = parseToolCall(item);
    // Some tool calls are reported only on completion.
    if (call && !this.reportedItemIds.has(item.id)) listener.onActivity({ type: 'tool', call: item.id, ...call });
    this.reportedItemIds.add(item.id);
    if (!isCompleted) return;
    if (item.type === 'agent_message') this.lastMessage = item.text ?? '';
    // An item of type "error" may be only a warning, so it is logged and does not fail the turn.
    const text = item.text ?? item.message ?? item.aggregated_output;
    if (text) listener.logText(text);
    if (!call) return;
    listener.onActivity({
      type: 'toolEnded',
      call: item.id,
      failed: item.status !== undefined && item.status !== 'completed',
    });
    if (item.status === 'declined') listener.onActivity({ type: 'denied', ...call });
  }
}

/** Codex counts cached tokens within the input, and reports no cost. */
export function toUsage(counts: z.infer<typeof codexUsageSchema>): TokenUsage {
  const { input_tokens, cached_input_tokens: cachedTokens = 0, output_tokens: outputTokens } = counts;
  return { inputTokens: input_tokens - cachedTokens, cachedTokens, outputTokens };
}

/** Extracts the error text from `message`, which is the whole response body if the API rejected the request. */
function extractErrorMessage(message: string): string {
  try {
    return apiErrorSchema.parse(JSON.parse(message)).error.message;
  } catch {
    return message;
  }
}

function parseToolCall(item: CodexItem): { name: string; detail: string } | undefined {
  switch (item.type) {
    case 'command_execution':
      return { name: 'Shell', detail: summarizeToolInput(item.command) };
    case 'file_change':
      return { name: 'Edit', detail: summarizeToolInput(item.changes?.map(({ path }) => path).join(', ')) };
    case 'mcp_tool_call':
      return { name: `${item.server ?? ''}.${item.tool ?? ''}`, detail: summarizeToolInput(item.arguments) };
    case 'web_search':
      return { name: 'Search', detail: summarizeToolInput(item.query) };
    default:
      return undefined;
  }
}
