import { isOperationError } from '../../core/base/errors/operation-error';
import type { DurationLookup } from '../../core/learning/fork-suggestions';
import { estimateDurations, MAX_SAMPLED_RUN_COUNT } from '../../core/learning/durations';
import {
  computeVariantHistory,
  type PastRun,
  summarizePastRun,
  type WorkflowStatistics,
  computeWorkflowStatistics,
} from '../../core/learning/history';
import { readLightningConfig } from '../../core/learning/lightning';
import type { Project } from '../../core/project/project';
import type { RunOptions } from '../../core/engine/state';
import { type Plan, walkStages, walkWorkDefinitions } from '../../core/plan/plan';
import type { RunDirectory } from '../../system/storage/run-directory';
import { RunStore } from '../../system/storage/run-store';
import { TracedRun } from './traced-run';
import type { ValidatedWorkflow } from '../workflows/load';

const VARIANT_HISTORY_RUN_COUNT = 100;
/** Limits how much of a workflow's journals is read, so that loading history never delays a run's start for long. */
const MAX_HISTORY_BYTES = 2 ** 20;

/**
 * By run directory, because an editor reads the same runs repeatedly. `bytes` detects a journal that a resume extended.
 */
const pastRunCache = new Map<string, { bytes: number; run: PastRun }>();

function loadPastRun(runDirectory: RunDirectory, bytes: number): PastRun {
  const cachedRun = pastRunCache.get(runDirectory.path);
  const run = cachedRun?.bytes === bytes ? cachedRun.run : summarizePastRun(new TracedRun(runDirectory).getTrace());
  pastRunCache.set(runDirectory.path, { bytes, run });
  return run;
}

/** Lists up to `maxRunCount` ended runs of the workflow, newest first. */
function listPastRuns(root: string, workflowId: string, maxRunCount: number): PastRun[] {
  const store = RunStore.getInstance(root);
  const runs: PastRun[] = [];
  let bytesRead = 0;
  for (const { directory, bytes } of store.iterateFinishedRuns(workflowId)) {
    // Skip an unreadable run, such as one from a newer Batuta version, so that it cannot block a new run.
    try {
      runs.push(loadPastRun(directory, bytes));
    } catch (error) {
      if (!isOperationError(error)) throw error;
    }
    bytesRead += bytes;
    if (runs.length === maxRunCount || bytesRead > MAX_HISTORY_BYTES) break;
  }
  return runs;
}

function hasVariants({ body }: Plan): boolean {
  return [...walkStages(body)].some(
    (stage) => stage.kind === 'choice' || (stage.kind === 'workflow' && hasVariants(stage.plan)),
  );
}

/** Derives duration estimates and variant history from the workflow's earlier runs. */
export function loadSchedulingHints({
  project,
  plan,
}: ValidatedWorkflow): Pick<RunOptions, 'expected' | 'variantHistory'> {
  const usesVariants = hasVariants(plan);
  if (!usesVariants && [...walkWorkDefinitions(plan)].every(({ work }) => work.action.kind === 'set')) return {};
  const runs = listPastRuns(project.root, plan.id, usesVariants ? VARIANT_HISTORY_RUN_COUNT : MAX_SAMPLED_RUN_COUNT);
  return {
    expected: estimateDurations(runs),
    variantHistory: usesVariants ? computeVariantHistory(runs, readLightningConfig(project).targets) : undefined,
  };
}

export function loadWorkflowStatistics(root: string, workflowId: string): WorkflowStatistics {
  return computeWorkflowStatistics(listPastRuns(root, workflowId, MAX_SAMPLED_RUN_COUNT));
}

export function createDurationLookup({ root }: Project): DurationLookup {
  return (workflowId) => estimateDurations(listPastRuns(root, workflowId, MAX_SAMPLED_RUN_COUNT));
}
