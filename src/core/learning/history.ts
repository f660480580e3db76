import { computeMedian } from '../base/lists';
import { RESULT_KEY } from '../journal/entry';
import type { ExecutionStatus } from '../journal/report';
import { formatCost, type TokenUsage } from '../journal/usage';
import { formatDuration } from '../base/duration';
import { formatEnglish, type Translate } from '../base/translate';
import { sumUsage } from '../trace/metrics';
import { isStageSpan, type Trace, type TracedStage } from '../trace/trace';
import type { VariantHistory } from '../engine/bandit';
import { type StageTimings, computeStageTimings } from './durations';
import { findTarget, type OptimizationTarget } from './lightning';
import { MetricsCalculator, hasFinalOutcome } from './metrics-calculator';
import { type PerformanceMetrics, computeReward } from './reward';

/** The data from one ended run that duration estimates and variant selection use. */
export interface PastRun {
  status: ExecutionStatus;
  usage?: TokenUsage;
  timings: StageTimings;
  /** The run's variant choices, newest first. A variant is one of a stage's alternative definitions. */
  choices: (Pick<TracedStage, 'id' | 'task' | 'context'> & { variant: string; performance: PerformanceMetrics })[];
}

export function summarizePastRun(trace: Trace): PastRun {
  const variantSpans = trace.spans
    .filter(isStageSpan)
    .filter((span) => span.stage.variant !== undefined && hasFinalOutcome(span));
  const calculator = new MetricsCalculator(trace);
  const choices = variantSpans.reverse().flatMap((span) => {
    const { id, task, context, variant = '' } = span.stage;
    // A resume re-enters a stage whose result is cached. That span has no attempt, and is not a new choice.
    const hasAttempt = calculator.listSubtree(span).some(({ kind }) => kind === 'attempt');
    return hasAttempt ? [{ id, task, context, variant, performance: calculator.measureStage(span) }] : [];
  });
  const usage = sumUsage(trace.spans.filter(({ kind }) => kind === 'attempt'));
  return { status: trace.status, usage, timings: computeStageTimings(trace), choices };
}

/** Computes the reward of every variant choice in `runs`, which must be ordered newest first. */
export function computeVariantHistory(runs: PastRun[], targets: OptimizationTarget[]): VariantHistory {
  const choicesByStage = Map.groupBy(
    runs.flatMap(({ choices }) => choices),
    ({ id }) => id,
  );
  return Object.fromEntries(
    [...choicesByStage].map(([stageId, choices]) => {
      const metrics = findTarget(targets, stageId, choices[0]?.task)?.metrics;
      const medianMs = computeMedian(choices.flatMap(({ performance: { success, ms } }) => (success ? ms : [])));
      const observations = choices.map(({ variant, context, performance }) => ({
        variant,
        context,
        reward: computeReward(performance, metrics, medianMs).reward ?? performance.success,
      }));
      return [stageId, observations];
    }),
  );
}

/**
 * A workflow's success rate, median duration and median cost. Cancelled runs are excluded, and the medians use
 * successful runs only.
 */
export interface WorkflowStatistics {
  runs: number;
  successes: number;
  ms?: number;
  cost?: Pick<TokenUsage, 'costUsd' | 'partial'>;
}

export function computeWorkflowStatistics(pastRuns: PastRun[]): WorkflowStatistics {
  const successes = pastRuns.filter(({ status }) => status === 'succeeded');
  const usages = successes.flatMap(({ usage }) => usage ?? []);
  const costUsd = computeMedian(usages.flatMap((usage) => usage.costUsd ?? []));
  return {
    runs: pastRuns.filter(hasFinalOutcome).length,
    successes: successes.length,
    ms: computeMedian(successes.flatMap(({ timings }) => timings.get(RESULT_KEY) ?? [])),
    cost: usages.length > 0 ? { costUsd, partial: usages.some(({ partial }) => partial) } : undefined,
  };
}

export function formatWorkflowStatistics(
  { runs, successes, ms, cost }: WorkflowStatistics,
  t: Translate = formatEnglish,
): string {
  return [
    runs > 0 && t('{0}% of {1} succeeded', Math.round((100 * successes) / runs), runs),
    ms !== undefined && t('usually {0}', formatDuration(ms)),
    cost && formatCost(cost, t),
  ]
    .filter(Boolean)
    .join(' · ');
}
