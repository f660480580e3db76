import * as z from 'zod/mini';
import { addUsage, type TokenUsage } from '../journal/usage';
import type { Result } from '../plan/value';
import { summarizeToolInput, type AgentStreamListener, type AgentStreamParser } from './stream-parser';

const tokenCountSchema = z.nullish(z.number());
export const claudeUsageSchema = z.object({
  input_tokens: tokenCountSchema,
  output_tokens: tokenCountSchema,
  cache_read_input_tokens: tokenCountSchema,
  cache_creation_input_tokens: tokenCountSchema,
});
const modelUsageSchema = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadInputTokens: z.number(),
  cacheCreationInputTokens: z.number(),
});

export const contentBlockSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.unknown() }),
  z.object({ type: z.literal('tool_result'), tool_use_id: z.string(), is_error: z.nullish(z.boolean()) }),
]);

const resultSchema = z.object({
  type: z.literal('result'),
  subtype: z.optional(z.string()),
  is_error: z.optional(z.boolean()),
  result: z.nullish(z.string()),
  errors: z.catch(z.array(z.string()), []),
  structured_output: z.optional(z.unknown()),
  usage: z.optional(claudeUsageSchema),
  modelUsage: z.catch(z.record(z.string(), modelUsageSchema), {}),
  total_cost_usd: z.optional(z.number()),
  permission_denials: z.catch(
    z.array(z.object({ tool_name: z.string(), tool_use_id: z.string(), tool_input: z.unknown() })),
    [],
  ),
});

const eventSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.enum(['assistant', 'user']),
    message: z.object({
      id: z.optional(z.string()),
      content: z.array(z.unknown()),
      usage: z.optional(claudeUsageSchema),
    }),
  }),
  z.object({ type: z.literal('system'), subtype: z.literal('permission_denied'), tool_use_id: z.string() }),
  resultSchema,
]);

/** The tool that carries Claude's structured reply. It is not reported as a tool call. */
const REPLY_TOOL = 'StructuredOutput';

interface ToolCallSummary {
  name: string;
  detail: string;
}

/** Reads `claude -p --output-format stream-json`. */
export class ClaudeStreamParser implements AgentStreamParser {
  private result?: z.infer<typeof resultSchema>;
  /** Keyed by message id, because each block of a message repeats its usage. Used only if no result event arrives. */
  private readonly usageByMessageId = new Map<string | undefined, TokenUsage>();
  /** The calls that have not ended, by id. */
  private readonly pendingCalls = new Map<string, ToolCallSummary>();
  private readonly deniedCallIds = new Set<string>();

  constructor(private readonly listener: AgentStreamListener) {}

  get overBudget(): boolean {
    return this.result?.subtype === 'error_max_budget_usd';
  }

  read(raw: unknown): void {
    const { data } = eventSchema.safeParse(raw);
    if (data?.type === 'result') this.result = data;
    else if (data?.type === 'system') this.reportDenial(data.tool_use_id, this.pendingCalls.get(data.tool_use_id));
    else if (data) {
      if (data.message.usage) this.usageByMessageId.set(data.message.id, toUsage(data.message.usage));
      for (const part of data.message.content) this.readBlock(contentBlockSchema.safeParse(part).data);
    }
  }

  end(): Result<unknown> | undefined {
    const { result, listener } = this;
    const totalUsage = this.computeTotalUsage();
    if (totalUsage) listener.onActivity({ type: 'usage', usage: totalUsage });
    if (!result) return undefined;
    for (const { tool_name, tool_use_id, tool_input } of result.permission_denials) {
      this.reportDenial(tool_use_id, { name: tool_name, detail: summarizeToolInput(tool_input) });
    }
    // An API failure has the subtype "success".
    if (result.is_error)
      return { error: result.result || result.errors.join(' ') || (result.subtype ?? 'unknown error') };
    return { value: result.structured_output ?? result.result ?? '' };
  }

  private readBlock(part: z.infer<typeof contentBlockSchema> | undefined): void {
    if (part?.type === 'text') this.listener.logText(part.text);
    else if (part?.type === 'tool_use' && part.name !== REPLY_TOOL) {
      const call = { name: part.name, detail: summarizeToolInput(part.input) };
      this.pendingCalls.set(part.id, call);
      this.listener.onActivity({ type: 'tool', call: part.id, ...call });
    } else if (part?.type === 'tool_result' && this.pendingCalls.delete(part.tool_use_id)) {
      this.listener.onActivity({ type: 'toolEnded', call: part.tool_use_id, failed: part.is_error ?? false });
    }
  }

  /**
   * Reports a denial once. Most arrive as events; the result event lists them all, but a stopped turn has no result.
   */
  private reportDenial(id: string, call: ToolCallSummary | undefined): void {
    if (!call || this.deniedCallIds.has(id)) return;
    this.deniedCallIds.add(id);
    this.listener.onActivity({ type: 'denied', ...call });
  }

  /** Every attempt is a new conversation, so the result's cumulative totals cover only this attempt. */
  private computeTotalUsage(): TokenUsage | undefined {
    const { result } = this;
    // `modelUsage` also covers subagents, which `usage` leaves out.
    let usages = Object.values(result?.modelUsage ?? {}).map((model) => ({
      inputTokens: model.inputTokens + model.cacheCreationInputTokens,
      cachedTokens: model.cacheReadInputTokens,
      outputTokens: model.outputTokens,
    }));
    if (usages.length === 0) usages = result?.usage ? [toUsage(result.usage)] : [...this.usageByMessageId.values()];
    const total = usages.reduce<TokenUsage | undefined>(addUsage, undefined);
    return total && { ...total, costUsd: result?.total_cost_usd };
  }
}

export function toUsage(counts: z.infer<typeof claudeUsageSchema>): TokenUsage {
  return {
    inputTokens: (counts.input_tokens ?? 0) + (counts.cache_creation_input_tokens ?? 0),
    cachedTokens: counts.cache_read_input_tokens ?? 0,
    outputTokens: counts.output_tokens ?? 0,
  };
}
