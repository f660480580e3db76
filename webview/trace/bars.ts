import { getDurationMs } from '../../src/core/trace/trace';
import type { PlacedSpan } from './layout';
import type { TimeRange } from './range';

const MIN_BAR_WIDTH_PX = 3;
/** Spans narrower than this, and closer together than this, are drawn as one bar. */
const CLUSTER_THRESHOLD_PX = 10;
/** The minimum width of a bar with a label. A narrower bar would show only one letter. */
export const MIN_LABEL_WIDTH_PX = 40;
/**
 * Above this count, all bars of a row that are too narrow for a label are clustered, because each bar slows zooming.
 */
const MAX_BAR_COUNT = 40;

/** A drawn bar: one span, or a cluster of `count` spans represented by `lead`, which has the highest priority. */
export interface TimelineBar {
  lead: PlacedSpan;
  count: number;
  left: number;
  right: number;
}

export interface TimeScale {
  range: TimeRange;
  /** In pixels. */
  width: number;
}

export function toPixelX(time: number, { range, width }: TimeScale): number {
  return ((time - range.start) / getDurationMs(range)) * width;
}

/** Creates the bar for `lead`, clipped to the visible range so that its label stays in view. */
export function createBar(lead: PlacedSpan, scale: TimeScale): TimelineBar {
  const left = Math.max(-MIN_BAR_WIDTH_PX, toPixelX(lead.span.start, scale));
  const right = Math.min(scale.width + MIN_BAR_WIDTH_PX, toPixelX(lead.span.end, scale));
  return { lead, count: 1, left, right: Math.max(right, left + MIN_BAR_WIDTH_PX) };
}

export function createBars(spans: PlacedSpan[], scale: TimeScale, matches?: ReadonlySet<number>): TimelineBar[] {
  const bars = groupSpans(spans, scale, CLUSTER_THRESHOLD_PX, matches);
  return bars.length > MAX_BAR_COUNT ? groupSpans(spans, scale, MIN_LABEL_WIDTH_PX, matches) : bars;
}

function groupSpans(
  spans: PlacedSpan[],
  scale: TimeScale,
  thresholdPx: number,
  matches?: ReadonlySet<number>,
): TimelineBar[] {
  // A search match outranks a failed span, which outranks a span on the critical path.
  const getPriority = ({ span, index }: PlacedSpan): number =>
    (matches?.has(index) ? 4 : 0) + (span.status === 'failed' ? 2 : 0) + (span.critical ? 1 : 0);
  const bars: TimelineBar[] = [];
  let cluster: TimelineBar | undefined;
  for (const placed of spans) {
    if (placed.span.end < scale.range.start) continue;
    if (placed.span.start > scale.range.end) break;
    const bar = createBar(placed, scale);
    const isThin = bar.right - bar.left < thresholdPx;
    if (isThin && cluster && bar.left - cluster.right < thresholdPx) {
      cluster.right = bar.right;
      cluster.count++;
      if (getPriority(placed) > getPriority(cluster.lead)) cluster.lead = placed;
    } else {
      bars.push(bar);
      cluster = isThin ? bar : undefined;
    }
  }
  return bars;
}
