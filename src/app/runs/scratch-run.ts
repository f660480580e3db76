import { rm } from 'node:fs/promises';
import type { RunBudget } from '../../core/project/config';
import { joinResourcePath, type Project } from '../../core/project/project';
import type { RawInputs } from '../../core/journal/entry';
import type { RunReport } from '../../core/journal/report';
import { RunStore } from '../../system/storage/run-store';
import { removeWorkspaces } from '../../system/workspaces/pool';
import { openWorkspaceStore } from './run-context';
import { startRun } from './start';
import { TracedRun } from './traced-run';
import { loadWorkflow, type ValidatedWorkflow } from '../workflows/load';

export interface ScratchRunRequest {
  inputs: RawInputs;
  /**
   * The commit to start from. If undefined, the run starts like any other: without isolation outside a git repository.
   */
  from?: string;
  /** Defaults to the configured `limits.budget`. */
  budget?: RunBudget;
  signal?: AbortSignal;
}

/** Compiles `workflow`, which exists only in memory. Its task and agent names resolve relative to `resourceRoot`. */
export function createScratchWorkflow(
  project: Project,
  workflow: object,
  resourceRoot = '.aios-core',
): ValidatedWorkflow {
  const file = `${joinResourcePath(resourceRoot, 'workflows')}/.trial.yaml`;
  return loadWorkflow(project.forkWithText(file, JSON.stringify({ workflow })), file);
}

/** Returns the definition of an agent stage that reads `inputs`, has no write access, and produces `outputName`. */
export function createReadOnlyStage(
  id: string,
  instructions: string,
  inputs: RawInputs,
  outputName: string,
  runnerSelection: { runner?: string; model?: string },
): object {
  return { id, instructions, ...runnerSelection, access: 'read', inputs: Object.keys(inputs), outputs: [outputName] };
}

/**
 * Executes a run that is excluded from run lists and history. Deletes its worktrees, refs and directory after
 * `readResult` returns.
 */
export async function executeScratchRun<T>(
  workflow: ValidatedWorkflow,
  { inputs, from, budget, signal }: ScratchRunRequest,
  readResult: (tracedRun: TracedRun, report: RunReport) => T | Promise<T>,
): Promise<T> {
  const { root, config } = workflow.project;
  const liveRun = await startRun(workflow, { inputs, snapshot: from, trialBudget: budget ?? config.limits.budget });
  const runDirectory = new RunStore(root, 'trials').find(liveRun.id);
  const cancelLiveRun = (): void => liveRun.cancel();
  if (signal?.aborted) cancelLiveRun();
  signal?.addEventListener('abort', cancelLiveRun);
  try {
    const report = await liveRun.done;
    return await readResult(new TracedRun(runDirectory), report);
  } finally {
    signal?.removeEventListener('abort', cancelLiveRun);
    const workspaceStore = openWorkspaceStore(root, liveRun.view.header);
    if (workspaceStore) await removeWorkspaces(workspaceStore).then(() => workspaceStore.deleteRefsAndBackups());
    await rm(runDirectory.path, { recursive: true, force: true });
  }
}
