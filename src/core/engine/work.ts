import { wrapInCodeFence } from '../base/code-fence';
import type { WorkDefinition } from '../plan/plan';
import { SIMULATED_VALUE } from '../plan/value';
import { computeFingerprint } from './fingerprint';
import { type Job, type JobResult, toJobStage } from './job';
import { getTriggeringFailure } from './jump';
import { describeWorkerCatalog, parseWorkers, createWorkersOutput } from './organizer';
import { resolveStageInputs } from './scope';
import { enqueueJob, releaseSlot, waitForInput } from './slots';
import { type ExecutionState, getWorkspaceKey, type StageOutcome, recordEvent, type RunState } from './state';

// Each exported function returns the stage's outcome, or undefined while the stage is in progress.

/** Creates the job for `work`, and schedules it unless the resume cache has a result with the same fingerprint. */
export function startWork(state: RunState, execution: ExecutionState, work: WorkDefinition): StageOutcome | undefined {
  const { key, stage, inputState } = execution;
  const inputs = resolveStageInputs(execution);
  if ('error' in inputs) return { status: 'failed', reason: inputs.error };
  const catalog = stage.kind === 'fork' ? stage.workerCatalog : undefined;
  const outputs = stage.kind === 'fork' ? [createWorkersOutput(stage)] : stage.outputs;
  const { kind } = work.action;
  // The files are identified by their commit, or without worktrees by the serial (arrival number) of the last agent
  // edit. A `set` stage reads no files. An approval or a card step applies to the upstream results, so rerunning any of
  // them invalidates it.
  const upstreamKey =
    kind === 'set'
      ? ''
      : `${inputState.commit ?? inputState.lastEditSerial} ${kind === 'approval' || kind === 'card' ? inputState.lastResultSerial : ''}`;
  const fingerprint = computeFingerprint(work, outputs, inputs.value, upstreamKey);
  const job: Job = {
    key,
    stage: toJobStage(stage),
    work,
    inputs: inputs.value,
    outputs,
    fingerprint,
    attempt: 1,
    retryCount: 0,
  };
  if (inputState.commit !== undefined)
    job.checkout = { commit: inputState.commit, workspaceKey: getWorkspaceKey(execution) };
  if (catalog) job.background = describeWorkerCatalog(catalog);
  const failure = getTriggeringFailure(execution);
  if (failure) job.background = `# Why this stage runs\n\n${wrapInCodeFence(failure)}`;
  execution.job = job;
  const cachedResult = state.resumeCache.results.get(key);
  if (cachedResult?.event.fingerprint !== fingerprint) return scheduleWork(state, execution, job);
  recordEvent(state, {
    type: 'kept',
    key,
    outdated: (kind !== 'set' && !job.checkout && cachedResult.serial < inputState.lastResultSerial) || undefined,
  });
  return { ...cachedResult.event, isCached: true };
}

/** Queues `job`, requests user input for it, or ends the stage, according to the answer in the resume cache. */
export function scheduleWork(state: RunState, execution: ExecutionState, job: Job): StageOutcome | undefined {
  const { key, fingerprint, inputs, work } = job;
  const { ask, answer } = state.resumeCache.findInputRequest(key, fingerprint) ?? {};
  if (answer?.choice === 'no') {
    const reasonPrefix = ask?.kind === 'approval' ? 'Rejected' : 'Aborted';
    return {
      status: 'failed',
      reason: answer.text ? `${reasonPrefix}: ${answer.text}` : `${reasonPrefix} by the user.`,
      fingerprint,
    };
  }
  if (work.action.kind === 'approval') {
    if (answer || state.options.dryRun) return { status: 'succeeded', summary: answer?.text, fingerprint };
    waitForInput(state, execution, job, {
      kind: 'approval',
      message: work.action.message,
      inputs,
      commit: job.checkout?.commit,
    });
  } else if (ask?.kind === 'question' && !answer) waitForInput(state, execution, job, ask);
  else {
    job.dialogue = state.resumeCache.getDialogue(key, fingerprint);
    enqueueJob(state, execution, job);
  }
  return undefined;
}

/** Handles the result of an attempt: ends the stage, waits for user input, or queues a repair or a retry. */
export function finishAttempt(
  state: RunState,
  execution: ExecutionState,
  job: Job,
  rawResult: JobResult,
): StageOutcome | undefined {
  const { key, work, fingerprint, repair, retryCount } = job;
  const result = validateWorkerSelection(state, execution, rawResult);
  const { summary, saved } = result;
  releaseSlot(state, job);
  // A success counts even if the job was requested to stop, because its effects have happened.
  if (result.status === 'succeeded') return { ...result, saved: undefined, fingerprint };
  if (execution.stopReason !== undefined)
    return { status: 'cancelled', reason: execution.stopReason, saved, attempted: true };

  // Only a repair continues from the attempt's commit. Any other attempt restarts from the stage's input commit.
  const nextJob = { ...job, attempt: job.attempt + 1, repair: undefined };
  if (result.status === 'waiting') waitForInput(state, execution, nextJob, result.ask, saved);
  else {
    const { reason, feedback, commit } = result;
    const repairCount = (repair?.count ?? 0) + 1;
    const shouldRepair = feedback !== undefined && repairCount <= work.repairs;
    if (!shouldRepair && retryCount >= work.retries) return { status: 'failed', reason, summary, saved, fingerprint };
    recordEvent(state, { type: 'retrying', key, reason, saved, repair: shouldRepair || undefined });
    enqueueJob(
      state,
      execution,
      shouldRepair
        ? { ...nextJob, repair: { count: repairCount, feedback, commit } }
        : { ...nextJob, retryCount: retryCount + 1 },
    );
  }
  return undefined;
}

/** Converts a fork organizer's successful `result` to a repairable failure if its `workers` output is invalid. */
function validateWorkerSelection(state: RunState, { stage }: ExecutionState, result: JobResult): JobResult {
  if (stage.kind !== 'fork' || !stage.workerCatalog || result.status !== 'succeeded') return result;
  const { workers } = result.outputs;
  const selection =
    state.options.dryRun && workers === SIMULATED_VALUE ? { value: [] } : parseWorkers(stage.workerCatalog, workers);
  if ('value' in selection) return result;
  const feedback = `Your choice of workers cannot be used. ${selection.error}\n\nIt was: ${JSON.stringify(workers)}`;
  return { ...result, status: 'failed', reason: `The organizer's choice cannot be used. ${selection.error}`, feedback };
}
