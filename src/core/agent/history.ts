import type { ChatModel, ChatRound } from './chat';
import { summarizeToolInput } from './stream-parser';

/** The overhead of a message's framing, which a token count of its text excludes. */
const TOKENS_PER_MESSAGE = 8;
const OMITTED_NOTICE = '[Left out to save room. Call the tool again if you need it.]';
const TRUNCATED_NOTICE = '\n[Cut short to save room. Ask for less at a time, or read on from a later line.]';

/** The largest fraction of the token budget for which one round may evict earlier rounds, the model's only context. */
const MAX_ROUND_SHARE = 0.75;

/** The rounds of a conversation, trimmed to `tokenBudget`. */
export class ChatHistory {
  private readonly entries: { round: ChatRound; tokens: number }[] = [];

  constructor(
    private readonly model: Pick<ChatModel, 'count'>,
    private readonly tokenBudget: number,
  ) {}

  get rounds(): ChatRound[] {
    return this.entries.map(({ round }) => round);
  }

  get tokens(): number {
    return this.entries.reduce((sum, { tokens }) => sum + tokens, 0);
  }

  /**
   * Adds `round`. To fit the budget, omits old results first, then truncates an oversized `round`, then drops old
   * rounds.
   */
  async add(round: ChatRound): Promise<void> {
    const { entries, tokenBudget } = this;
    let latest = await this.measureRound(round);
    const exceedsBudget = (): boolean => this.tokens + latest.tokens > tokenBudget;
    for (const [i, entry] of entries.entries()) {
      if (exceedsBudget() && getMaxResultLength(entry.round) > OMITTED_NOTICE.length)
        entries[i] = await this.measureRound(
          mapResults(entry.round, (result) => (result.length > OMITTED_NOTICE.length ? OMITTED_NOTICE : result)),
        );
    }
    const maxTokens = Math.max(tokenBudget - this.tokens, tokenBudget * MAX_ROUND_SHARE);
    if (latest.tokens > maxTokens) latest = await this.truncateRound(round, maxTokens);
    while (exceedsBudget() && entries.length > 0) entries.shift();
    if (!exceedsBudget()) entries.push(latest);
  }

  /**
   * Halves the length limit of the results of `round` until it fits `maxTokens`, or else replaces the round with a
   * summary. A tool call is never kept without a result.
   */
  private async truncateRound(round: ChatRound, maxTokens: number): Promise<{ round: ChatRound; tokens: number }> {
    for (let length = getMaxResultLength(round) >> 1; length > 0; length >>= 1) {
      const truncatedEntry = await this.measureRound(
        mapResults(round, (result) => (result.length > length ? result.slice(0, length) + TRUNCATED_NOTICE : result)),
      );
      if (truncatedEntry.tokens <= maxTokens) return truncatedEntry;
    }
    const callSummaries = round.calls.map(
      ({ name, input, result }) => `${name} ${summarizeToolInput(input)}: ${result.slice(0, 80)}`,
    );
    return this.measureRound({
      text: '[Too long to keep.]',
      calls: [],
      reminder: ['Go on.', ...callSummaries].join('\n'),
    });
  }

  private async measureRound(round: ChatRound): Promise<{ round: ChatRound; tokens: number }> {
    const { text, calls, reminder = '' } = round;
    const parts = calls.flatMap(({ id, name, input, result }) => [id, name, JSON.stringify(input), id, result]);
    const tokens = await this.model.count([text, reminder, ...parts].join('\n'));
    return { round, tokens: tokens + TOKENS_PER_MESSAGE * (2 + calls.length) };
  }
}

function getMaxResultLength({ calls }: ChatRound): number {
  return Math.max(0, ...calls.map(({ result }) => result.length));
}

function mapResults(round: ChatRound, transform: (result: string) => string): ChatRound {
  return { ...round, calls: round.calls.map((call) => ({ ...call, result: transform(call.result) })) };
}
