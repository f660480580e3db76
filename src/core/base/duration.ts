const MS_PER_UNIT = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const COMPONENT_PATTERN = /(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)(?:ec|in|r)?\s*/giy;

/** Node's timers overflow at a little over 24 days. */
const MAX_DURATION_MS = 24 * MS_PER_UNIT.d;

/**
 * Parses `90s` or `1h30m` to milliseconds, or returns undefined. A number without a unit is invalid, as it is
 * ambiguous.
 */
export function parseDuration(text: string): number | undefined {
  let matchedLength = 0;
  let totalMs = 0;
  for (const [component, amount, unit = ''] of text.matchAll(COMPONENT_PATTERN)) {
    matchedLength += component.length;
    totalMs += Number(amount) * MS_PER_UNIT[unit.toLowerCase() as keyof typeof MS_PER_UNIT];
  }
  return matchedLength === text.length && totalMs > 0 && totalMs <= MAX_DURATION_MS ? totalMs : undefined;
}

/** Formats `ms` as `250ms`, `1.5s`, `2m 5s` or `1h 30m`. The thresholds keep rounding from giving `1000ms` or `60s`. */
export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const joinUnits = (majorText: string, minorAmount: number, unit: string): string =>
    minorAmount ? `${majorText} ${minorAmount}${unit}` : majorText;
  return seconds < 3600
    ? joinUnits(`${Math.floor(seconds / 60)}m`, seconds % 60, 's')
    : joinUnits(`${Math.floor(seconds / 3600)}h`, Math.floor(seconds / 60) % 60, 'm');
}
