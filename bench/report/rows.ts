import { PROCESS_TIMEOUT_MS } from '../measure/process';
import type { SubjectResult, ComparisonResult, RunSample } from '../measure/comparison';
import { computeMedian } from '../measure/stats';
import { formatMs, formatSyncCount, formatRatio, formatInteger } from './format';

/** A row of the main table. */
export interface ReportRow {
  /** The benchmark's label. */
  label: string;
  /** Batuta's formatted result. */
  ours: string;
  /** The baseline's name and formatted result. */
  against?: string;
  ratio?: string;
  syncs?: string;
  /** A row without a target is informational, and cannot fail. */
  target?: { text: string; met: boolean };
}

/** The result of a suite's `runBenchmarks`. `comparisons` are listed in full below the main table. */
export interface SuiteResult {
  rows: ReportRow[];
  comparisons?: ComparisonResult[];
}

/**
 * `faster` is the minimum speedup over the fastest baseline, and `within` the maximum slowdown. `cost` reports the
 * slowdown with no threshold.
 */
export type PerformanceTarget = { faster: number } | { within: number } | 'cost';

/** The target of every row that is compared with a peer product. */
export const PEER_TARGET: PerformanceTarget = { faster: 2 };

export const TIMEOUT_LABEL = `cut off at ${PROCESS_TIMEOUT_MS / 1000} s`;
const METRIC_LABELS = { wallMs: 'whole process', runMs: 'run only' };

export function getMedianMetric({ samples }: SubjectResult, metric: keyof RunSample): number {
  return computeMedian(samples.map((sample) => sample[metric]));
}

export function formatSyncCounts(...results: SubjectResult[]): string {
  return results.map(({ syncs }) => formatSyncCount(syncs)).join(' / ');
}

/** Compares the median `metric` of `ours` with that of the fastest of `baselines`. */
export function createTimeRow(
  label: string,
  metric: keyof typeof METRIC_LABELS,
  ours: SubjectResult,
  baselines: SubjectResult[],
  target?: PerformanceTarget,
): ReportRow {
  const getMedianMs = (result: SubjectResult): number =>
    result.samples.length > 0 ? getMedianMetric(result, metric) : Infinity;
  const baseline = baselines.reduce((fastest, candidate) =>
    getMedianMs(candidate) < getMedianMs(fastest) ? candidate : fastest,
  );
  const isComparable = !ours.hasTimedOut && baseline.samples.length > 0;
  const isCost = target === 'cost' || (target !== undefined && 'within' in target);
  const ratio = isCost ? getMedianMs(ours) / getMedianMs(baseline) : getMedianMs(baseline) / getMedianMs(ours);
  return {
    label: `${label}, ${METRIC_LABELS[metric]}`,
    ours: ours.hasTimedOut ? TIMEOUT_LABEL : formatMs(getMedianMs(ours)),
    against: baseline.samples.length > 0 ? `${baseline.name} ${formatMs(getMedianMs(baseline))}` : TIMEOUT_LABEL,
    ratio: isComparable ? `${formatRatio(ratio)} ${isCost ? 'the time' : 'as fast'}` : undefined,
    syncs: formatSyncCounts(ours, baseline),
    target:
      typeof target !== 'object'
        ? undefined
        : 'within' in target
          ? { text: `within ${target.within}x`, met: isComparable && ratio <= target.within }
          : { text: `at least ${target.faster}x`, met: isComparable && ratio >= target.faster },
  };
}

export function createTimeRows(
  label: string,
  ours: SubjectResult,
  baselines: SubjectResult[],
  target?: PerformanceTarget,
): ReportRow[] {
  return [
    createTimeRow(label, 'wallMs', ours, baselines, target),
    createTimeRow(label, 'runMs', ours, baselines, target),
  ];
}

/** Compares the maximum peak RSS of `ours` with the lowest such maximum among `baselines`. */
export function createMemoryRow(label: string, ours: SubjectResult, baselines: SubjectResult[]): ReportRow {
  const getPeakMB = ({ samples }: SubjectResult): number => Math.max(...samples.map(({ peakMB }) => peakMB));
  const [smallestBaseline] = baselines
    .filter(({ samples }) => samples.length > 0)
    .sort((a, b) => getPeakMB(a) - getPeakMB(b));
  return {
    label: `${label}, peak RSS`,
    ours: ours.hasTimedOut ? TIMEOUT_LABEL : `${formatInteger(getPeakMB(ours))} MB`,
    against: smallestBaseline && `${smallestBaseline.name} ${formatInteger(getPeakMB(smallestBaseline))} MB`,
  };
}
