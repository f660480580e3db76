/**
 * Matches the usage-limit messages of agent CLIs and their APIs. Deliberately narrow, because an agent may be working
 * on a rate limiter.
 */
const USAGE_LIMIT_PATTERN = new RegExp(
  [
    String.raw`\b(usage|session|weekly|monthly|\d+-hour) limit (has been |was |is )?(reached|exceeded)`,
    String.raw`\byou(['’]ve| have)? (hit|reached|exceeded) your ([\w'’-]+ ){0,3}(limit|quota|spend cap)`,
    String.raw`\b(you['’]re|your (org|workspace) is) out of (usage|credits)`,
    String.raw`\b(API Error:|last status:|unexpected status) (Request rejected \()?429\b`,
    String.raw`^Error: 429\b|\bRESOURCE_EXHAUSTED\b|\bexhausted your (daily )?(quota|capacity)`,
    'insufficient_quota|quota exceeded|credit balance is too low|out of extra usage',
  ].join('|'),
  'i',
);

/** Returns whether `text`, an agent's final message, is its provider's usage-limit notice. */
export function isUsageLimit(text: string): boolean {
  return USAGE_LIMIT_PATTERN.test(text);
}
