import * as z from 'zod/mini';
import { addUsage, type TokenUsage } from '../journal/usage';
import { isRecord } from '../base/fields';
import type { ToolCallRequest } from './tool-call';
import { summarizeToolInput, type AgentStreamListener } from './stream-parser';

const optionalText = z.nullish(z.string());
const toolCallSchema = z.object({
  toolCallId: z.string(),
  title: optionalText,
  kind: optionalText,
  status: optionalText,
  rawInput: z.optional(z.unknown()),
  locations: z.nullish(z.array(z.object({ path: z.string() }))),
  content: z.nullish(z.array(z.object({ path: optionalText }))),
});
type ToolCall = z.infer<typeof toolCallSchema>;

const updateSchema = z.discriminatedUnion('sessionUpdate', [
  z.object({ sessionUpdate: z.literal('agent_message_chunk'), content: z.object({ text: z.string() }) }),
  z.extend(toolCallSchema, { sessionUpdate: z.enum(['tool_call', 'tool_call_update']) }),
  z.object({
    sessionUpdate: z.literal('usage_update'),
    cost: z.object({ amount: z.number(), currency: z.literal('USD') }),
  }),
]);

const tokenCountSchema = z.nullish(z.number());
const promptReplySchema = z.object({
  usage: z.object({
    inputTokens: z.number(),
    outputTokens: z.number(),
    totalTokens: z.number(),
    cachedReadTokens: tokenCountSchema,
    cachedWriteTokens: tokenCountSchema,
  }),
});

/** The display name of each ACP tool kind. */
const TOOL_NAMES: Record<string, string> = {
  read: 'Read',
  search: 'Search',
  edit: 'Edit',
  delete: 'Delete',
  move: 'Move',
  execute: 'Shell',
  fetch: 'Fetch',
};

/**
 * Matches the names of tool arguments that hold a file path, such as `path`, `file_path`, `oldPath` and `destination`.
 */
const PATH_ARGUMENT_PATTERN = /^((file|old|new|source|destination|target)_?)?path$|^(source|destination|target)$/i;
/** Matches the names of tool arguments that hold a working directory, such as `cwd`, `workdir` and `dir_path`. */
const DIRECTORY_ARGUMENT_PATTERN = /^(cwd|(work(ing)?_?)?dir(ectory|_?path)?)$/i;

/** An agent's deviations from the Agent Client Protocol. */
export interface AcpCompatibilityOptions {
  /** True if the `usage` of a prompt includes that of earlier prompts. */
  runningTotal?: boolean;
  /** True if a command line is reported only as the tool call's title. */
  titleIsCommand?: boolean;
}

/** Parses the updates of one Agent Client Protocol session. */
export class AcpStreamParser {
  /** The agent's message text since its last tool call. */
  private pendingText = '';
  private readonly calls = new Map<string, ToolCall & { isReported?: boolean }>();
  private totalUsage?: TokenUsage;
  private costUsd?: number;

  constructor(
    private readonly listener: AgentStreamListener,
    private readonly compatibility: AcpCompatibilityOptions,
  ) {}

  read(raw: unknown): void {
    const { data } = updateSchema.safeParse(raw);
    if (data?.sessionUpdate === 'agent_message_chunk') this.pendingText += data.content.text;
    else if (data?.sessionUpdate === 'usage_update') this.costUsd = data.cost.amount;
    else if (data) this.trackToolCall(data);
  }

  /** Returns the tool call in the permission request `raw`, merged with earlier updates, whose fields it may omit. */
  parsePermissionRequest(raw: unknown): ToolCallRequest {
    const { data } = toolCallSchema.safeParse(raw);
    return data
      ? this.toToolCallRequest(this.trackToolCall(data, true))
      : { kind: 'other', name: 'Tool', detail: summarizeToolInput(raw) };
  }

  /** Records the usage in a prompt's `reply`, and returns the agent's final message. */
  endPrompt(reply: unknown): string {
    const { data } = promptReplySchema.safeParse(reply);
    if (data)
      this.totalUsage = addUsage(this.compatibility.runningTotal ? undefined : this.totalUsage, toUsage(data.usage));
    return this.flush();
  }

  /** Reports the session's total usage. Call this once, when the session ends. */
  end(): void {
    const { totalUsage, costUsd } = this;
    this.flush();
    if (!totalUsage && costUsd === undefined) return;
    this.listener.onActivity({
      type: 'usage',
      usage: { inputTokens: 0, cachedTokens: 0, outputTokens: 0, ...totalUsage, costUsd },
    });
  }

  private flush(): string {
    const { pendingText } = this;
    this.pendingText = '';
    if (pendingText.trim()) this.listener.logText(pendingText);
    return pendingText;
  }

  /** Merges `callUpdate` into its call, reports the call's start and end, and returns the merged call. */
  private trackToolCall(callUpdate: ToolCall, isPermissionRequest = false): ToolCall {
    const { toolCallId: id, status } = callUpdate;
    const previousCall = this.calls.get(id);
    if (!previousCall) this.flush();
    const call = {
      ...previousCall,
      ...Object.fromEntries(Object.entries(callUpdate).filter(([, value]) => value != null)),
      toolCallId: id,
    };
    // A call can be announced before its arguments are known.
    if (!call.isReported && (isPermissionRequest || (status ?? 'pending') !== 'pending')) {
      call.isReported = true;
      const { name, detail } = this.toToolCallRequest(call);
      this.listener.onActivity({ type: 'tool', call: id, name, detail: summarizeToolInput(detail) });
    }
    this.calls.set(id, call);
    if (status === 'completed' || status === 'failed') {
      this.calls.delete(id);
      this.listener.onActivity({ type: 'toolEnded', call: id, failed: status === 'failed' });
    }
    return call;
  }

  private toToolCallRequest({ kind, title, rawInput, locations, content }: ToolCall): ToolCallRequest {
    const name = TOOL_NAMES[kind ?? ''] ?? 'Tool';
    const reportedPaths = [...(locations ?? []), ...(content ?? [])].flatMap(({ path }) => path ?? []);
    // Argument names are agent-specific, so paths in arguments only add to the reported paths, and never authorize a
    // call alone.
    const paths =
      reportedPaths.length > 0
        ? [...new Set([...reportedPaths, ...findArguments(PATH_ARGUMENT_PATTERN, rawInput)])]
        : [];
    if (kind === 'execute') {
      const line = isRecord(rawInput) ? rawInput.command : this.compatibility.titleIsCommand && title;
      if (typeof line === 'string') {
        const commandLine = [line, ...findArguments(/^(args|arguments)$/, rawInput)].join(' ');
        const [directory] = findArguments(DIRECTORY_ARGUMENT_PATTERN, rawInput);
        return { kind: 'command', name, detail: commandLine, line: commandLine, directory };
      }
    }
    const description = [title, summarizeToolInput(rawInput)].filter(Boolean).join(' ');
    const fileFields = { name, detail: paths.join(', ') || description, paths };
    if (kind === 'read' || kind === 'search') return { kind: 'read', ...fileFields };
    if (kind === 'edit' || kind === 'delete' || kind === 'move') return { kind: 'edit', ...fileFields };
    return { kind: 'other', name, detail: description };
  }
}

function findArguments(pattern: RegExp, input: unknown): string[] {
  return Object.entries(isRecord(input) ? input : {})
    .flatMap(([name, value]) => (pattern.test(name) ? value : []))
    .filter((value) => typeof value === 'string');
}

/** Some agents include cached tokens in `inputTokens`, and others do not. `totalTokens` distinguishes the two. */
function toUsage(counts: z.infer<typeof promptReplySchema>['usage']): TokenUsage {
  const { inputTokens, outputTokens, totalTokens } = counts;
  const [cachedTokens, cacheWriteTokens] = [counts.cachedReadTokens ?? 0, counts.cachedWriteTokens ?? 0];
  const isCacheCountedSeparately = totalTokens >= inputTokens + outputTokens + cachedTokens + cacheWriteTokens;
  return {
    inputTokens: isCacheCountedSeparately ? inputTokens + cacheWriteTokens : Math.max(0, inputTokens - cachedTokens),
    cachedTokens,
    outputTokens,
  };
}
