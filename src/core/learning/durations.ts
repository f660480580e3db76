import { computeMean, computeMedian, computeSum } from '../base/lists';
import { type DurationEstimates, RESULT_KEY } from '../journal/entry';
import { computeOverlap } from '../trace/metrics';
import { isStageSpan, getDurationMs, type Trace } from '../trace/trace';

/** Small enough to adapt to a change, and large enough to absorb one outlier. */
export const MAX_SAMPLED_RUN_COUNT = 20;

/**
 * The durations in ms of each stage's successful executions, by stage id, and that of the run under `RESULT_KEY`. Time
 * spent queued or waiting is excluded.
 */
export type StageTimings = Map<string, number[]>;

export function computeStageTimings({ spans, status }: Trace): StageTimings {
  const attemptsByStage = Map.groupBy(
    spans.filter(({ kind, name }) => kind === 'attempt' && name !== 'rollback'),
    ({ parent = -1 }) => spans[parent],
  );
  const samples = [...attemptsByStage].flatMap(([span, stageAttempts]) =>
    span && isStageSpan(span) && span.status === 'succeeded' && span.stage.kind !== 'set'
      ? [{ id: span.stage.id, ms: computeSum(stageAttempts.map(getDurationMs)) }]
      : [],
  );
  if (status === 'succeeded')
    samples.push({ id: RESULT_KEY, ms: computeOverlap([...attemptsByStage.values()].flat()).busy });
  return new Map(
    [...Map.groupBy(samples, ({ id }) => id)].map(([id, stageSamples]) => [id, stageSamples.map(({ ms }) => ms)]),
  );
}

/** Estimates each stage's duration and execution count from a workflow's `runs`, which must be ordered newest first. */
export function estimateDurations(runs: { timings: StageTimings }[]): DurationEstimates {
  // Count executions in complete runs only, since a run that stopped early omits the later stages.
  const completeRuns = runs.filter(({ timings }) => timings.has(RESULT_KEY)).slice(0, MAX_SAMPLED_RUN_COUNT);
  const timingsByStage = Map.groupBy(
    runs.flatMap(({ timings }) => [...timings]),
    ([id]) => id,
  );
  return Object.fromEntries(
    [...timingsByStage].map(([id, stageSamples]) => {
      // Durations vary multiplicatively, so use the geometric mean. It ranks stages better than the median does.
      const ms = Math.expm1(
        computeMean(
          stageSamples.slice(0, MAX_SAMPLED_RUN_COUNT).flatMap(([, durations]) => durations.map(Math.log1p)),
        ) ?? 0,
      );
      const times = computeMedian(completeRuns.map(({ timings }) => timings.get(id)?.length ?? 0)) ?? 1;
      return [id, { ms: Math.round(ms), times: Math.round(times) }];
    }),
  );
}
