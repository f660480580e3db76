import { formatDuration } from '../base/duration';
import { listStageReads } from '../plan/plan';
import { RESULT_KEY } from '../journal/entry';
import {
  listBranchExecutions,
  getJoinExecution,
  findJoinFailure,
  recordBranchOutcome,
  createJoinOutputs,
} from './join';
import { isSkippedByJump, requestConfirmation, applyJumps } from './jump';
import {
  enterCompositeStage,
  findUnhandledFailure,
  type CompositeStage,
  leaveCompositeStage,
  evaluateStageCondition,
} from './composite-stages';
import { findFailedProducers, createScopeLookup, publishOutputs } from './scope';
import {
  type ExecutionState,
  getExecution,
  getWorkspaceKey,
  type StageOutcome,
  allowsSuccessors,
  recordEvent,
  type RunState,
  setTimer,
} from './state';
import { mergeUpstreamState, getDownstreamState } from './upstream';
import { startWork } from './work';

/** Starts ready stages and applies pending cancellations, until every stage is done, queued, running or waiting. */
export function advanceRun(state: RunState): void {
  for (;;) {
    // `state.ready` grows during the iteration, which avoids recursion on a long chain of skipped stages.
    for (const execution of state.ready) if (execution.phase === 'pending') beginStage(state, execution);
    state.ready.length = 0;
    let innermost: ExecutionState | undefined;
    for (const candidate of state.pendingCancellations)
      if (!innermost || candidate.frame.depth > innermost.frame.depth) innermost = candidate;
    if (!innermost) return;
    state.pendingCancellations.delete(innermost);
    cancelUnfinishedStages(state, innermost);
  }
}

/** Merges the state of the stage's finished predecessors, then starts, skips or fails the stage. */
function beginStage(state: RunState, execution: ExecutionState): void {
  const { stage, frame } = execution;
  const predecessors = stage.after.map((predecessorStage) => getExecution(frame, predecessorStage));
  const blocker = predecessors.find(
    (predecessor) => predecessor.stage.join !== stage && !allowsSuccessors(predecessor),
  );
  if (blocker) {
    const reason = blocker.outcome?.status === 'skipped' ? blocker.outcome.reason : `"${blocker.key}" did not succeed.`;
    return finishStage(state, execution, { status: 'skipped', reason, causes: [blocker] }, false);
  }
  const forkOutcome = stage.fork && getExecution(frame, stage.fork).outcome;
  if (stage.kind === 'join') setTimer(state, execution, undefined);
  const joinFailure =
    stage.kind === 'join' && forkOutcome?.status !== 'skipped' ? findJoinFailure(execution, stage) : undefined;
  // A failed join merges no branch, and passes on the commit from before its fork.
  const inputState = mergeUpstreamState(
    state,
    execution,
    frame.inputState,
    joinFailure ? predecessors.filter((predecessor) => predecessor.stage.join !== stage) : predecessors,
  );
  if (!inputState) return;
  if ('status' in inputState) return finishStage(state, execution, inputState);
  execution.inputState = inputState;
  if (isSkippedByJump(execution))
    return finishStage(
      state,
      execution,
      { status: 'skipped', reason: `The run jumped to "${frame.pendingJump?.to ?? ''}".` },
      false,
    );
  const outcome =
    forkOutcome?.status === 'skipped'
      ? { status: forkOutcome.status, reason: forkOutcome.reason }
      : (joinFailure ?? startStage(state, execution));
  if (!outcome) return;
  // Attribute a missing value to the stage that failed to produce it, so that a resume reruns that stage.
  if (outcome.status === 'failed' && !outcome.isCached) {
    outcome.causes ??= listStageReads(stage).flatMap(({ name }) => findFailedProducers(execution, name));
  }
  finishStage(state, execution, outcome);
}

/** Checks the stage's conditions and starts it. Returns its outcome, or undefined while it is in progress. */
function startStage(state: RunState, execution: ExecutionState): StageOutcome | undefined {
  const { stage, frame } = execution;
  if (stage.join) startStageTimer(state, getJoinExecution(execution, stage.join));
  // A jump to a nested stage bypasses this stage's `condition` and `ask`.
  const isNestedJumpTarget = (execution.incomingJump?.to ?? stage.id) !== stage.id;
  const conditionResult =
    stage.condition && !isNestedJumpTarget
      ? evaluateStageCondition(state, stage.condition, createScopeLookup(execution))
      : undefined;
  if (conditionResult && 'error' in conditionResult) return { status: 'failed', reason: conditionResult.error };
  if (conditionResult?.value === false)
    return { status: 'skipped', reason: `"${stage.condition?.source ?? ''}" is false.` };
  const isConfirmed = stage.ask === undefined || isNestedJumpTarget || requestConfirmation(state, execution, stage.ask);
  if (!isConfirmed)
    return isConfirmed === undefined
      ? undefined
      : { status: 'skipped', reason: `The user declined "${stage.ask ?? ''}"` };
  switch (stage.kind) {
    case 'work':
      return startWork(
        state,
        execution,
        frame.workerAction ? { ...stage.work, action: frame.workerAction } : stage.work,
      );
    case 'fork':
    case 'join':
      if (stage.work) return startWork(state, execution, stage.work);
      return { status: 'succeeded', outputs: stage.kind === 'join' ? createJoinOutputs(execution, stage) : {} };
    default:
      execution.phase = 'open';
      startStageTimer(state, execution);
      return enterCompositeStage(state, execution, stage);
  }
}

/** Continues a stage after its merge or its `ask` condition: begins it again, or closes it if it has frames. */
export function continueAfterJob(state: RunState, execution: ExecutionState): void {
  execution.job = undefined;
  execution.phase = execution.frames.length > 0 ? 'open' : 'pending';
  if (execution.phase === 'open') closeCompositeStage(state, execution);
  else state.ready.push(execution);
}

/**
 * Starts the timer of a composite stage, or of a join when its first branch starts. A timeout that expired before a
 * resume stays expired.
 */
function startStageTimer(state: RunState, execution: ExecutionState): void {
  const { key, stage, hasTimer, hasTimedOut, phase } = execution;
  if (stage.timeoutMs === undefined || hasTimer || hasTimedOut || phase === 'done') return;
  if (state.resumeCache.expiredTimeouts.get(key) === stage.timeoutMs) markTimedOut(state, execution);
  else setTimer(state, execution, stage.timeoutMs);
}

/** Journals the timeout of a join or a composite stage, and schedules the cancellation of its unfinished stages. */
export function markTimedOut(state: RunState, execution: ExecutionState): void {
  execution.hasTimedOut = true;
  recordEvent(state, { type: 'timedOut', key: execution.key, ms: execution.stage.timeoutMs ?? 0 });
  state.pendingCancellations.add(execution);
}

function cancelUnfinishedStages(state: RunState, execution: ExecutionState): void {
  const { stage, key, hasTimedOut } = execution;
  const reason = hasTimedOut ? `"${key}" timed out.` : `"${key}" no longer needs it.`;
  for (const target of stage.kind === 'join' ? listBranchExecutions(execution, stage) : [execution])
    stopStage(state, target, reason);
}

/**
 * Cancels `execution` and its nested stages. A running job is only signalled: its stage ends when its processes exit.
 */
export function stopStage(state: RunState, execution: ExecutionState, reason: string): void {
  const { phase, frame, frames, stage, key } = execution;
  if (phase === 'done' || execution.stopReason !== undefined) return;
  execution.stopReason = reason;
  if (phase === 'running') state.effects.push({ type: 'stop', key });
  else if (phase === 'open')
    for (const child of frames.flatMap(({ executions }) => executions)) stopStage(state, child, reason);
  else {
    const causes = stage.after
      .map((predecessor) => getExecution(frame, predecessor))
      .filter((predecessor) => !allowsSuccessors(predecessor));
    finishStage(state, execution, { status: 'cancelled', reason, causes });
  }
}

/**
 * Journals the stage's outcome, and marks its successors as ready. If `wasReached` is false, its jumps are not
 * evaluated.
 */
export function finishStage(
  state: RunState,
  execution: ExecutionState,
  rawOutcome: StageOutcome,
  wasReached = true,
): void {
  const outcome = wasReached ? applyJumps(state, execution, rawOutcome) : rawOutcome;
  const { stage, frame, job, key } = execution;
  const { status, reason, summary, outputs, fingerprint, attempted, commit, saved } = outcome;
  if (!outcome.isCached && key !== RESULT_KEY) {
    // A group's outputs are those of its nested stages, which are already journaled.
    const journaledOutputs = outputs && Object.keys(outputs).length > 0 && stage.kind !== 'group' ? outputs : undefined;
    recordEvent(state, {
      type: 'finished',
      key,
      status,
      reason,
      summary,
      outputs: journaledOutputs,
      fingerprint,
      attempted,
      commit,
      saved,
    });
  }
  execution.phase = 'done';
  execution.outcome = outcome;
  execution.outputState = getDownstreamState(state, execution, outcome);
  setTimer(state, execution, undefined);
  state.active.delete(key);
  state.waiting.delete(key);
  publishOutputs(execution, outcome);
  if (status === 'succeeded' && job?.work.rollback !== undefined) state.rollbackStack.push(execution);
  if (stage.join?.early) {
    const join = getJoinExecution(execution, stage.join);
    if (recordBranchOutcome(join, stage.join, execution)) state.pendingCancellations.add(join);
  }
  for (const successorStage of stage.next) {
    const successor = getExecution(frame, successorStage);
    if (--successor.pendingCount === 0) state.ready.push(successor);
  }
  const { owner } = frame;
  frame.unfinishedCount--;
  if (stage.isLastInWorkspace) releaseWorkspace(state, getWorkspaceKey(execution));
  if (frame.unfinishedCount === 0 && owner?.stage.kind === 'each') releaseWorkspace(state, frame.workspaceKey);
  if (frame.unfinishedCount === 0 && owner && --owner.pendingCount === 0) closeCompositeStage(state, owner);
}

function releaseWorkspace(state: RunState, workspaceKey: string): void {
  if (state.options.snapshot !== undefined) state.effects.push({ type: 'release', workspaceKey });
}

/** Merges the frames of `composite` once all have finished, and finishes it unless another iteration starts. */
function closeCompositeStage(state: RunState, composite: ExecutionState): void {
  const { stage, frames, stopReason, hasTimedOut } = composite;
  const failure = findUnhandledFailure(frames);
  const terminalExecutions = frames.flatMap(({ executions }) =>
    executions.filter((child) => child.stage.next.length === 0),
  );
  const mergedState =
    failure ?? mergeUpstreamState(state, composite, composite.mergedState ?? composite.inputState, terminalExecutions);
  if (!mergedState) return;
  if (!('status' in mergedState)) composite.mergedState = mergedState;
  const outcome =
    'status' in mergedState ? mergedState : leaveCompositeStage(state, composite, stage as CompositeStage);
  if (!outcome) return;
  // A jump with no target inside propagates to the enclosing frame, and overrides the jumps of `composite`.
  const pendingJump = outcome.status === 'succeeded' && stage.kind !== 'workflow' ? frames[0]?.pendingJump : undefined;
  if (pendingJump) {
    composite.frame.pendingJump = pendingJump;
    return finishStage(state, composite, outcome, false);
  }
  if (outcome.status === 'succeeded' || stopReason === undefined) return finishStage(state, composite, outcome);
  const timeoutReason = `Timed out after ${formatDuration(stage.timeoutMs ?? 0)}.`;
  finishStage(state, composite, {
    ...outcome,
    ...(hasTimedOut ? { reason: timeoutReason } : { status: 'cancelled', reason: stopReason }),
  });
}
