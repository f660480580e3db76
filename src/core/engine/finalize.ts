import type { JobResult } from './job';
import { collectFrameOutputs } from './scope';
import { dispatchJob } from './slots';
import { type ExecutionState, type StageOutcome, allowsSuccessors, recordEvent, type RunState } from './state';

/**
 * Journals the run's outputs and unhandled failures once every stage is done. Starts the rollback if the run failed.
 */
export function finalizeRun(
  state: RunState,
  rootExecution: ExecutionState,
  { status, reason, causes, loopLimit }: StageOutcome,
): void {
  state.finalOutcome =
    status === 'failed'
      ? { status, reason, ...(loopLimit && { loopLimit }) }
      : { status: status === 'succeeded' ? status : 'cancelled' };
  // Collects the causes transitively: iterating a Set also visits the elements added meanwhile.
  const failureCauses = new Set(causes);
  for (const { outcome } of failureCauses) for (const cause of outcome?.causes ?? []) failureCauses.add(cause);
  const failedKeys = [...failureCauses]
    .filter(({ outcome, hasTimedOut }) => hasTimedOut || outcome?.status === 'failed')
    .map(({ key }) => key);
  const [bodyFrame] = rootExecution.frames;
  // If the run did not succeed, its result is the commit of the last stage that passed in the main workspace.
  const lastPassedExecution = bodyFrame?.executions.findLast(
    (execution) => !execution.stage.workspaceOwner && allowsSuccessors(execution),
  );
  const commit = (
    status === 'succeeded' ? rootExecution.outputState : (lastPassedExecution?.outputState ?? rootExecution.inputState)
  )?.commit;
  recordEvent(state, {
    type: 'settled',
    outputs: bodyFrame ? collectFrameOutputs(bodyFrame) : {},
    blamed: failedKeys,
    commit,
  });
  rollBackNextStage(state);
}

/**
 * In a failed run, starts the rollback of the latest stage in `rollbackStack`. Ends the run if there is none to start.
 */
function rollBackNextStage(state: RunState): void {
  const { finalOutcome = { status: 'failed' } } = state;
  const execution = finalOutcome.status === 'failed' && !state.isCancelled ? state.rollbackStack.pop() : undefined;
  const job = execution?.job;
  if (!execution || job?.work.rollback === undefined) {
    recordEvent(state, { type: 'ended', ...finalOutcome });
    state.effects.push({ type: 'end', status: finalOutcome.status });
    return;
  }
  const { key, work, inputs, checkout } = job;
  recordEvent(state, { type: 'rollback', key, status: 'running' });
  const rollbackFields = {
    work: { ...work, action: { kind: 'command', command: job.work.rollback } as const, checks: [] },
    inputs: { ...inputs, ...execution.outcome?.outputs },
    outputs: [],
    checkout: checkout && { ...checkout, commit: execution.outputState?.commit ?? checkout.commit },
  };
  dispatchJob(state, execution, { ...job, ...rollbackFields, repair: undefined, rollback: true }, true);
}

export function finishRollback(state: RunState, execution: ExecutionState, result: JobResult): void {
  const { key } = execution;
  execution.phase = 'done';
  state.active.delete(key);
  const reason = result.status === 'failed' ? result.reason : undefined;
  recordEvent(state, { type: 'rollback', key, status: reason === undefined ? 'succeeded' : 'failed', reason });
  if (reason && state.finalOutcome)
    state.finalOutcome.reason = `${state.finalOutcome.reason ?? ''} The rollback of ${key} failed too: ${reason}`;
  rollBackNextStage(state);
}
