import { computeSum } from '../base/lists';
import type { OutlineStage } from '../plan/outline';
import { getOwnValue } from '../plan/value';
import { isFinished, type StageReport } from './report';
import type { RunView } from './view';

/** Estimates the run's end time from the greater of its remaining critical path and its remaining work per slot. */
export function estimateEndTime(view: RunView, reports: Map<string, StageReport>): number | undefined {
  const { expected, parallel = 1, outline, updatedAt } = view;
  if (!expected || Object.keys(expected).length === 0) return undefined;
  const incomingEdges = Map.groupBy(
    outline.edges.filter(({ back }) => !back),
    ({ to }) => to,
  );
  const endOffsets = new Map<string, number>();
  /** The ids of `for_each` stages and their nested stages, whose executions run concurrently. */
  const concurrentStageIds = new Set<string | undefined>();
  let [criticalPathMs, totalWorkMs] = [0, 0];
  for (const stage of outline.stages) {
    const { id, parent, forEach } = stage;
    if (forEach !== undefined || concurrentStageIds.has(parent)) concurrentStageIds.add(id);
    const remainingDurations = estimateRemainingDurations(view, stage, reports);
    const stageMs = concurrentStageIds.has(id)
      ? remainingDurations.reduce(
          (maxMs, durationMs) => Math.max(maxMs, durationMs),
          computeSum(remainingDurations) / parallel,
        )
      : computeSum(remainingDurations);
    const startOffset = (incomingEdges.get(id) ?? []).reduce(
      (latest, { from }) => Math.max(latest, endOffsets.get(from) ?? 0),
      0,
    );
    endOffsets.set(id, startOffset + stageMs);
    criticalPathMs = Math.max(criticalPathMs, startOffset + stageMs);
    totalWorkMs += computeSum(remainingDurations);
  }
  return updatedAt + Math.max(criticalPathMs, totalWorkMs / parallel);
}

/** Returns the estimated remaining milliseconds of each unfinished execution of a stage. */
function estimateRemainingDurations(
  view: RunView,
  { id, parent }: OutlineStage,
  reports: Map<string, StageReport>,
): number[] {
  const estimate = getOwnValue(view.expected ?? {}, id);
  const report = reports.get(id);
  // A stage in a loop may run again for as long as the loop is open.
  const parentReport = reports.get(parent ?? id);
  if (!estimate || !report || report.status === 'skipped' || (parentReport && isFinished(parentReport.status)))
    return [];
  const startedExecutions = (view.executionsByStage.get(id) ?? []).filter(({ items }) => items === undefined);
  const unfinishedExecutions = startedExecutions.filter(({ status }) => !isFinished(status));
  const unstartedCount = Math.max(0, (report.items?.total ?? estimate.times) - startedExecutions.length);
  return [
    ...unfinishedExecutions.map(({ startedAt = view.updatedAt }) =>
      Math.max(0, estimate.ms - (view.updatedAt - startedAt)),
    ),
    ...Array<number>(unstartedCount).fill(estimate.ms),
  ];
}
