import { formatEnglish, type Translate } from '../base/translate';

export interface TokenUsage {
  /** Input tokens that were not read from a cache. */
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  /** Absent if the runner reports no cost, which does not imply a cost of zero. */
  costUsd?: number;
  /** Set on a total whose `costUsd` omits usage of unknown cost. */
  partial?: boolean;
}

export function addUsage(total: TokenUsage | undefined, usage: TokenUsage): TokenUsage {
  if (!total) return usage;
  const costs = [total.costUsd, usage.costUsd].filter((cost) => cost !== undefined);
  return {
    inputTokens: total.inputTokens + usage.inputTokens,
    cachedTokens: total.cachedTokens + usage.cachedTokens,
    outputTokens: total.outputTokens + usage.outputTokens,
    ...(costs.length > 0 && { costUsd: costs.reduce((costSum, cost) => costSum + cost) }),
    ...((costs.length === 1 || total.partial || usage.partial) && { partial: true }),
  };
}

export function formatCost(
  { costUsd, partial }: Pick<TokenUsage, 'costUsd' | 'partial'>,
  t: Translate = formatEnglish,
): string {
  if (costUsd === undefined) return t('cost unknown');
  const cost = `$${costUsd.toFixed(costUsd > 0 && costUsd < 0.01 ? 4 : 2)}`;
  return partial ? t('at least {0}', cost) : cost;
}

export function formatTokens({ inputTokens, outputTokens }: TokenUsage): string | undefined {
  const tokenCount = inputTokens + outputTokens;
  // A turn always uses tokens, so 0 means that the runner reported no count.
  if (tokenCount === 0) return undefined;
  return `${formatCount(tokenCount)} tokens`;
}

/** Formats `count` as `950`, `1.2k` or `3.4M`. From 999,950, the `k` form would round to `1000.0k`. */
export function formatCount(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_950 ? `${(count / 1e3).toFixed(1)}k` : `${(count / 1e6).toFixed(1)}M`;
}
