import * as z from 'zod/mini';
import { contentBlockSchema, toUsage, claudeUsageSchema } from '../../agent/claude';
import { summarizeToolInput } from '../../agent/stream-parser';
import { computeSum } from '../../base/lists';
import type { TokenUsage } from '../../journal/usage';
import { MAIN_LANE } from '../trace';
import { type SessionReader, SessionTurn } from './turn';

const optionalString = z.nullish(z.string());
const optionalBoolean = z.nullish(z.boolean());
const recordIdentitySchema = z.object({
  uuid: optionalString,
  parentUuid: optionalString,
  isSidechain: optionalBoolean,
  agentId: optionalString,
});
const messageRecordSchema = z.object({
  type: z.enum(['user', 'assistant']),
  timestamp: z.string(),
  isMeta: optionalBoolean,
  isCompactSummary: optionalBoolean,
  isApiErrorMessage: optionalBoolean,
  message: z.object({
    id: optionalString,
    model: optionalString,
    content: z.union([z.string(), z.array(z.unknown())]),
    usage: z.nullish(claudeUsageSchema),
  }),
});
const costStateSchema = z.object({ totalCostUSD: z.number(), hasUnknownModelCost: optionalBoolean });

type ContentBlock = z.infer<typeof contentBlockSchema>;

/** Record types that contain no agent activity, and are ignored. */
const METADATA_TYPE_PATTERN =
  /^(api-request.*|file-history-.*|agent-.*|.*-title|.*mode|attachment|atis-latch|call-started|last-prompt|progress|queue-operation|summary|system|tools-used)$/;
const INTERRUPTION_PREFIX = '[Request interrupted by user';
const LOCAL_OUTPUT_PATTERN = /^<(local-command|bash)-(stdout|stderr)>/;

/** Parses a session transcript that Claude Code stores under `projects/`. */
export class ClaudeSessionReader implements SessionReader {
  readonly runner = 'claude';
  private readonly turns: SessionTurn[] = [];
  private readonly latestTurnByLane = new Map<string, SessionTurn>();
  /** Lanes by subagent id, or by record uuid where there is no subagent id. */
  private readonly laneById = new Map<string, string>();
  private subagentCount = 0;
  private readonly processedUuids = new Set<string>();
  /** Keyed by message, because the record of each content block repeats the message's usage. */
  private readonly usageByMessage = new Map<unknown, [SessionTurn, TokenUsage]>();
  /** The cumulative costs, in order. A cost record's `at` is the time of the latest message before it. */
  private readonly costTotals: (z.infer<typeof costStateSchema> & { at: number })[] = [];
  private latestTimestamp = 0;

  read(record: Record<string, unknown>): boolean {
    if (record.type === 'cost-state') {
      const { data } = costStateSchema.safeParse(record);
      if (data) this.costTotals.push({ ...data, at: this.latestTimestamp });
      return data !== undefined;
    }
    const identity = recordIdentitySchema.safeParse(record).data ?? {};
    const lane = this.resolveLane(identity);
    const { data } = messageRecordSchema.safeParse(record);
    const timestamp = Date.parse(data?.timestamp ?? '');
    if (!data || Number.isNaN(timestamp))
      return typeof record.type === 'string' && METADATA_TYPE_PATTERN.test(record.type);
    // A resumed session may write its history again.
    if (identity.uuid && this.processedUuids.has(identity.uuid)) return true;
    if (identity.uuid) this.processedUuids.add(identity.uuid);
    this.latestTimestamp = Math.max(this.latestTimestamp, timestamp);
    if (!data.isMeta && !data.isCompactSummary) this.applyMessage(data, lane, timestamp);
    return true;
  }

  finish(): { turns: SessionTurn[]; notices: string[] } {
    for (const [turn, usage] of this.usageByMessage.values()) turn.recordUsage(usage);
    const notices = this.allocateCost()
      ? ['Where Claude Code recorded one cost for several turns, it is shared among them by their tokens.']
      : [];
    return { turns: this.turns, notices };
  }

  /** Returns a record's lane. Older versions write no `agentId`, and link a subagent's records by `parentUuid` only. */
  private resolveLane({ uuid, parentUuid, isSidechain, agentId }: z.infer<typeof recordIdentitySchema>): string {
    if (!isSidechain) return MAIN_LANE;
    const lane = this.laneById.get(agentId ?? parentUuid ?? '') ?? `subagent ${++this.subagentCount}`;
    const laneKey = agentId ?? uuid;
    if (laneKey) this.laneById.set(laneKey, lane);
    return lane;
  }

  private applyMessage(
    { type, message, isApiErrorMessage }: z.infer<typeof messageRecordSchema>,
    lane: string,
    timestamp: number,
  ): void {
    const { content } = message;
    const blocks: ContentBlock[] =
      typeof content === 'string'
        ? [{ type: 'text', text: content }]
        : content.flatMap((part) => contentBlockSchema.safeParse(part).data ?? []);
    const text = blocks.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
    if (type === 'user' && LOCAL_OUTPUT_PATTERN.test(text)) return;
    const isInterruption = type === 'user' && text.startsWith(INTERRUPTION_PREFIX);
    const isPrompt = type === 'user' && !isInterruption && !blocks.some((part) => part.type === 'tool_result');
    let turn = this.latestTurnByLane.get(lane);
    if (isPrompt || !turn) {
      turn = new SessionTurn(lane, Math.max(timestamp, turn?.end ?? timestamp), isPrompt ? text : undefined);
      this.turns.push(turn);
      this.latestTurnByLane.set(lane, turn);
    }
    turn.advanceEnd(timestamp);
    if (isInterruption) turn.status = 'cancelled';
    for (const part of blocks) {
      if (part.type === 'tool_use') turn.startCall(part.id, part.name, summarizeToolInput(part.input));
      else if (part.type === 'tool_result') turn.endCall(part.tool_use_id, part.is_error ?? false);
    }
    if (type === 'user') return;
    if (isApiErrorMessage) return void Object.assign(turn, { status: 'failed', reason: text });
    Object.assign(turn, { status: undefined, reason: undefined, summary: text || turn.summary });
    turn.model = message.model ?? turn.model;
    if (message.usage) this.usageByMessage.set(message.id ?? message, [turn, toUsage(message.usage)]);
  }

  /**
   * Splits each increase of the cumulative cost among the turns that ended since the previous total, by token count.
   * Returns true if any increase was split among several turns.
   */
  private allocateCost(): boolean {
    const countTokens = ({ inputTokens, cachedTokens, outputTokens }: TokenUsage): number =>
      inputTokens + cachedTokens + outputTokens || 1;
    const unallocatedTurns = this.turns.toSorted((a, b) => b.end - a.end);
    let [allocatedTotal, isCostSplit] = [0, false];
    for (const { at, totalCostUSD: total, hasUnknownModelCost } of this.costTotals) {
      const usages: TokenUsage[] = [];
      while ((unallocatedTurns.at(-1)?.end ?? Infinity) <= at)
        usages.push(...[unallocatedTurns.pop()?.usage ?? []].flat());
      if (usages.length === 0) continue;
      // A decrease means that the cumulative total was reset.
      const cost = total >= allocatedTotal ? total - allocatedTotal : total;
      allocatedTotal = total;
      if (hasUnknownModelCost && cost === 0) continue;
      const tokenCount = computeSum(usages.map(countTokens));
      for (const usage of usages) {
        usage.costUsd = (cost * countTokens(usage)) / tokenCount;
        if (hasUnknownModelCost) usage.partial = true;
      }
      isCostSplit ||= usages.length > 1;
    }
    return isCostSplit;
  }
}
