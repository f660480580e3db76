import { computeSum } from '../base/lists';
import { addUsage, type TokenUsage } from '../journal/usage';
import { getDurationMs, type TraceSpan, type Trace } from './trace';

/** The time and cost breakdown of a trace. Durations are in milliseconds. */
export interface TraceMetrics {
  /** The elapsed time from the trace's start to its end. */
  wall: number;
  /** The critical path's duration, by activity. The rest of `wall` is Batuta's overhead, or the gap before a resume. */
  critical: { work: number; queued: number; waiting: number };
  /** The sum of all attempts' durations. */
  work: number;
  /** The time during which at least one attempt was running. */
  busy: number;
  /** The number of concurrent attempts: the mean over the `busy` time, and the maximum. */
  concurrency: { mean: number; peak: number };
  usage?: TokenUsage;
}

export function computeTraceMetrics(trace: Trace): TraceMetrics {
  const { spans } = trace;
  const attempts = spans.filter(({ kind }) => kind === 'attempt');
  const sumCriticalDurations = (...kinds: TraceSpan['kind'][]): number =>
    computeSum(spans.filter(({ kind, critical }) => critical && kinds.includes(kind)).map(getDurationMs));
  const work = computeSum(attempts.map(getDurationMs));
  const { busy, peak } = computeOverlap(attempts);
  return {
    wall: getDurationMs(trace),
    critical: {
      work: sumCriticalDurations('attempt', 'merge'),
      queued: sumCriticalDurations('queued'),
      waiting: sumCriticalDurations('waiting'),
    },
    work,
    busy,
    concurrency: { mean: busy > 0 ? work / busy : peak, peak },
    usage: sumUsage(attempts),
  };
}

export function sumUsage(spans: TraceSpan[]): TokenUsage | undefined {
  return spans.reduce<TokenUsage | undefined>(
    (total, { usage }) => (usage ? addUsage(total, usage) : total),
    undefined,
  );
}

/** Returns the length of the union of `spans` as `busy`, and the maximum number of concurrent spans as `peak`. */
export function computeOverlap(spans: TraceSpan[]): { busy: number; peak: number } {
  const nonEmptySpans = spans.filter((span) => getDurationMs(span) > 0);
  const starts = Float64Array.from(nonEmptySpans, ({ start }) => start).sort();
  const ends = Float64Array.from(nonEmptySpans, ({ end }) => end).sort();
  let [busy, peak, endedCount] = [0, Math.min(1, spans.length), 0];
  for (const [index, start] of starts.entries()) {
    while ((ends[endedCount] ?? Infinity) <= start) endedCount++;
    peak = Math.max(peak, index + 1 - endedCount);
    busy += (ends[index] ?? start) - Math.max(start, ends[index - 1] ?? start);
  }
  return { busy, peak };
}
