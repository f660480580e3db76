import { getDurationMs } from '../../src/core/trace/trace';

/** A time interval, in milliseconds since the epoch. */
export interface TimeRange {
  start: number;
  end: number;
}

const MIN_RANGE_MS = 5;
const TICK_INTERVALS_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500]
  .concat([1, 2, 5, 10, 15, 30].flatMap((n) => [n * 1000, n * 60_000]))
  .concat([1, 2, 3, 6, 12, 24].map((hours) => hours * 3_600_000))
  .sort((a, b) => a - b);

/** Returns the range of `trace`, padded at the end so that a final zero-length span is visible. */
export function getFullRange(trace: TimeRange): TimeRange {
  return { start: trace.start, end: trace.start + Math.max(getDurationMs(trace) * 1.01, MIN_RANGE_MS) };
}

/**
 * Shifts `range` into `fullRange`. Returns `undefined` if it is at least as long, so that the view keeps following a
 * live run.
 */
export function clampRange(fullRange: TimeRange, range: TimeRange): TimeRange | undefined {
  const length = getDurationMs(range);
  if (length >= getDurationMs(fullRange)) return undefined;
  const start = Math.min(Math.max(range.start, fullRange.start), fullRange.end - length);
  return { start, end: start + length };
}

/** Zooms `range` by `factor`. The time at `anchor`, from 0 at the left to 1 at the right, stays fixed. */
export function zoomRange(range: TimeRange, factor: number, anchor = 0.5): TimeRange {
  const length = Math.max(getDurationMs(range) / factor, MIN_RANGE_MS);
  const start = range.start + (getDurationMs(range) - length) * anchor;
  return { start, end: start + length };
}

/** Shifts `range` by `fraction` of its length. */
export function panRange(range: TimeRange, fraction: number): TimeRange {
  const offsetMs = getDurationMs(range) * fraction;
  return { start: range.start + offsetMs, end: range.end + offsetMs };
}

export function padRange(span: TimeRange): TimeRange {
  return zoomRange(span, 0.8);
}

/** Returns `range` if it overlaps `span`, or else a range of the same length centered on the span's start. */
export function revealSpan(range: TimeRange, span: TimeRange): TimeRange {
  if (span.end >= range.start && span.start < range.end) return range;
  return panRange(range, (span.start - range.start) / getDurationMs(range) - 0.5);
}

/** Returns at most `maxCount` tick offsets from `origin` within `range`, at a round interval. */
export function computeTicks(range: TimeRange, origin: number, maxCount: number): number[] {
  const minIntervalMs = getDurationMs(range) / Math.max(1, maxCount);
  const dayMs = TICK_INTERVALS_MS.at(-1) ?? 1;
  const intervalMs =
    TICK_INTERVALS_MS.find((candidateMs) => candidateMs >= minIntervalMs) ?? Math.ceil(minIntervalMs / dayMs) * dayMs;
  const ticks = [];
  for (
    let offsetMs = Math.ceil((range.start - origin) / intervalMs) * intervalMs;
    offsetMs < range.end - origin;
    offsetMs += intervalMs
  )
    ticks.push(offsetMs);
  return ticks;
}

/** Formats `ms` exactly, unlike `formatDuration`, so that adjacent ticks have different labels. */
export function formatOffset(ms: number): string {
  if (ms < 1000) return ms === 0 ? '0' : `${ms}ms`;
  const parts = { h: Math.floor(ms / 3_600_000), m: Math.floor(ms / 60_000) % 60, s: (ms % 60_000) / 1000 };
  return Object.entries(parts)
    .flatMap(([unit, amount]) => (amount > 0 ? `${amount}${unit}` : []))
    .join(' ');
}
