// The HTTP 429 responses of each provider, with the fields and headers that its CLI reads.
import type { RateLimitResponse } from './model';

const RETRY_AFTER_SECONDS = 7200;
const RESETS_AT = Math.floor(Date.now() / 1000) + RETRY_AFTER_SECONDS;

export const ANTHROPIC_RATE_LIMIT: RateLimitResponse = {
  error: { type: 'rate_limit_error', message: "This request would exceed your account's rate limit." },
  headers: { 'retry-after': String(RETRY_AFTER_SECONDS), 'x-should-retry': 'true' },
};

/** Claude reads these headers only when it has a subscription's token. */
export function createAnthropicPlanLimit(claim: string, extraFields: Record<string, string> = {}): RateLimitResponse {
  const fields = { status: 'rejected', reset: String(RESETS_AT), 'representative-claim': claim, ...extraFields };
  const unified = Object.entries(fields).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]);
  return { ...ANTHROPIC_RATE_LIMIT, headers: { ...ANTHROPIC_RATE_LIMIT.headers, ...Object.fromEntries(unified) } };
}

export function createOpenaiPlanLimit(plan_type: string, limitType?: string): RateLimitResponse {
  return {
    error: {
      type: 'usage_limit_reached',
      message: 'The usage limit has been reached',
      plan_type,
      resets_at: RESETS_AT,
    },
    headers: limitType ? { 'x-codex-rate-limit-reached-type': limitType } : {},
  };
}

export const OPENAI_NO_QUOTA: RateLimitResponse = {
  error: { type: 'insufficient_quota', code: 'insufficient_quota', message: 'You exceeded your current quota.' },
};

export const OPENAI_RATE_LIMIT: RateLimitResponse = {
  error: { type: 'tokens', code: 'rate_limit_exceeded', message: 'Rate limit reached on tokens per min.' },
};
