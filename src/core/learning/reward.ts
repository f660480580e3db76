import { computeMean } from '../base/lists';
import { convertValue, getOwnValue, type ValueMap } from '../plan/value';

/** The measurements of one stage or run. */
export interface PerformanceMetrics {
  /** From 0 to 1, since a trial can pass only some of its checks. */
  success: number;
  ms: number;
  /** The mean fraction of parallel slots in use while any attempt was running. */
  efficiency?: number;
  approved?: boolean;
  /** The numeric outputs, by name. */
  numbers: Record<string, number>;
}

export interface Reward {
  /** From 0 to 1. Null if no metric could be measured. */
  reward: number | null;
  metrics: Record<string, { value: number; score: number } | 'unknown'>;
}

const DEFAULT_METRICS = ['success_rate', 'execution_time'];

export function extractNumericOutputs(outputs: ValueMap = {}): Record<string, number> {
  return Object.fromEntries(
    Object.entries(outputs).flatMap(([name, value]) => {
      const parsed = convertValue(typeof value === 'string' ? value.replace(/%\s*$/, '') : value, 'number');
      return 'value' in parsed ? [[name, Number(parsed.value)]] : [];
    }),
  );
}

/**
 * Returns the mean score of the measurable `metricNames`, and of the user's approval if there is one. A duration equal
 * to `baselineMs` scores 0.5.
 */
export function computeReward(
  performance: PerformanceMetrics,
  metricNames: string[] = [],
  baselineMs = performance.ms,
): Reward {
  const names = [
    ...(metricNames.length > 0 ? metricNames : DEFAULT_METRICS),
    ...(performance.approved === undefined ? [] : ['approval']),
  ];
  const metrics = Object.fromEntries(
    names.map((name) => [name, scoreMetric(name, performance, baselineMs) ?? ('unknown' as const)]),
  );
  const scores = Object.values(metrics).flatMap((metric) => (metric === 'unknown' ? [] : metric.score));
  // A failure scores 0, so that failing quickly earns nothing from the time metric.
  return { reward: performance.success === 0 ? 0 : (computeMean(scores) ?? null), metrics };
}

/**
 * Scores the metric `name` from 0 to 1, or returns undefined if it was not measured. A name that is not built in refers
 * to a numeric output: `quality/10` is scored out of 10, and otherwise a value above 1 is a percentage.
 */
function scoreMetric(
  name: string,
  performance: PerformanceMetrics,
  baselineMs: number,
): { value: number; score: number } | undefined {
  const { success, ms, efficiency, approved, numbers } = performance;
  const scoreRatio = (value: number | undefined): ReturnType<typeof scoreMetric> =>
    value === undefined ? undefined : { value, score: Math.min(1, Math.max(0, value > 1 ? value / 100 : value)) };
  if (/^(execution_)?time$/.test(name))
    return { value: ms, score: baselineMs + ms > 0 ? baselineMs / (baselineMs + ms) : 0.5 };
  if (/^((workflow|task)_)?success_rate$/.test(name)) return scoreRatio(success);
  if (/^parallel(ization)?_efficiency$/.test(name)) return scoreRatio(efficiency);
  const [, outputName = '', maxPoints] = /^(.*?)\s*\/\s*([1-9]\d*)$/.exec(name) ?? [];
  const points = getOwnValue(numbers, outputName);
  if (points !== undefined) return { value: points, score: Math.min(1, Math.max(0, points / Number(maxPoints))) };
  return scoreRatio(name === 'approval' && approved !== undefined ? Number(approved) : getOwnValue(numbers, name));
}
