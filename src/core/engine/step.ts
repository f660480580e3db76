import { formatDuration } from '../base/duration';
import { advanceRun, finishStage, continueAfterJob, stopStage, markTimedOut } from './flow';
import { createFailedResult, type Job, type JobResult } from './job';
import { finishRollback, finalizeRun } from './finalize';
import { createBudgetRequest, fillSlots } from './slots';
import {
  type EngineEffect,
  type ExecutionState,
  createRootExecution,
  type StageOutcome,
  recordEvent,
  type RunEvent,
  type RunState,
  setTimer,
} from './state';
import { finishMerge } from './upstream';
import { finishAttempt, scheduleWork } from './work';

const CANCELLATION_REASON = 'The run was cancelled.';

/** Applies `event` to `state`, and returns the effects to execute. Deterministic: uses no I/O and no clock. */
export function stepEngine(state: RunState, event: RunEvent): EngineEffect[] {
  state.effects = [];
  const rootExecution = (state.rootExecution ??= createRootExecution(state));
  const execution = 'key' in event ? state.active.get(event.key) : undefined;
  if (event.type === 'cancel') cancelRun(state, rootExecution);
  else if (event.type === 'answer') applyAnswer(state, event);
  else if (event.type === 'activity') recordEvent(state, { key: event.key, ...event.activity });
  else if (event.type === 'timeout' && execution?.hasTimer) handleTimeout(state, execution);
  else if (event.type === 'result' && execution?.job && execution.phase === 'running')
    handleJobResult(state, execution, execution.job, event.result);
  advanceRun(state);
  fillSlots(state);
  if (rootExecution.outcome && !state.finalOutcome) finalizeRun(state, rootExecution, rootExecution.outcome);
  else if (state.runningJobCount === 0 && state.waiting.size > 0 && state.effects.length > 0) {
    recordEvent(state, { type: 'paused' });
    state.effects.push({ type: 'pause' });
  }
  return state.effects;
}

function cancelRun(state: RunState, rootExecution: ExecutionState): void {
  state.isCancelled = true;
  // Once the run has a final outcome, only a rollback can be active.
  if (state.finalOutcome) for (const key of state.active.keys()) state.effects.push({ type: 'stop', key });
  else stopStage(state, rootExecution, CANCELLATION_REASON);
}

/** Applies an answer at most once, and only if `fingerprint` matches the pending request of stage `key`. */
function applyAnswer(state: RunState, { key, fingerprint, answer }: RunEvent & { type: 'answer' }): void {
  const answeredExecution = state.waiting.get(key);
  if (answeredExecution?.job?.fingerprint !== fingerprint) return;
  recordEvent(state, { type: 'answered', key, fingerprint, answer });
  // Renewing the budget also releases every other stage that waits for it.
  const isAffordable = ({ key, job }: ExecutionState): boolean =>
    state.resumeCache.findInputRequest(key, job?.fingerprint ?? '')?.ask.kind === 'budget' &&
    !createBudgetRequest(state);
  const isBudgetRenewed = isAffordable(answeredExecution);
  for (const execution of [...state.waiting.values()].filter(
    (candidate) => candidate === answeredExecution || (isBudgetRenewed && isAffordable(candidate)),
  )) {
    const { job } = execution;
    state.waiting.delete(execution.key);
    if (execution !== answeredExecution) recordEvent(state, { type: 'released', key: execution.key });
    if (job?.merge ?? job?.isCondition) continueAfterJob(state, execution);
    else if (job) finishIfComplete(state, execution, scheduleWork(state, execution, job));
  }
}

function handleTimeout(state: RunState, execution: ExecutionState): void {
  execution.hasTimer = false;
  if (execution.phase !== 'running') return markTimedOut(state, execution);
  execution.hasTimedOut = true;
  state.effects.push({ type: 'stop', key: execution.key });
}

function handleJobResult(state: RunState, execution: ExecutionState, job: Job, rawResult: JobResult): void {
  state.runningJobCount--;
  if (job.merge?.byAgent !== false) setTimer(state, execution, undefined);
  if (job.merge) {
    const mergeOutcome = finishMerge(state, execution, job, rawResult);
    return mergeOutcome === true
      ? continueAfterJob(state, execution)
      : finishIfComplete(state, execution, mergeOutcome || undefined);
  }
  // A job that was stopped by its timeout reports only that it was killed, so replace its failure reason.
  const isTimeoutFailure = execution.hasTimedOut && rawResult.status !== 'succeeded';
  const result = isTimeoutFailure
    ? { ...createFailedResult(`Timed out after ${formatDuration(job.work.timeoutMs)}.`), saved: rawResult.saved }
    : rawResult;
  if (job.rollback) finishRollback(state, execution, result);
  else finishIfComplete(state, execution, finishAttempt(state, execution, job, result));
}

function finishIfComplete(state: RunState, execution: ExecutionState, outcome: StageOutcome | undefined): void {
  if (outcome) finishStage(state, execution, outcome);
}
