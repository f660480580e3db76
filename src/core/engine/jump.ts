import { evaluateCondition } from '../plan/expression';
import { type StageJump, walkStages } from '../plan/plan';
import { getOwnValue } from '../plan/value';
import { computeDigest } from '../base/digest';
import { type Job, toJobStage } from './job';
import { createScopeLookup } from './scope';
import { waitForInput } from './slots';
import type { ExecutionState, StageOutcome, RunState } from './state';

/**
 * Whether the frame's pending jump skips this stage. If the jump targets this stage or a nested one, moves it to
 * `execution.incomingJump` and returns false.
 */
export function isSkippedByJump(execution: ExecutionState): boolean {
  const { frame, stage } = execution;
  const { pendingJump } = frame;
  if (!pendingJump) return false;
  if (pendingJump.loop || ![...walkStages([stage])].some(({ id }) => id === pendingJump.to)) return true;
  execution.incomingJump = pendingJump;
  frame.pendingJump = undefined;
  return false;
}

/**
 * Takes the first jump of the stage that matches `outcome`. Returns `outcome`, or a failure if the jump fails the
 * stage.
 */
export function applyJumps(state: RunState, execution: ExecutionState, outcome: StageOutcome): StageOutcome {
  const { stage, frame, key, stopReason } = execution;
  // A dry run ignores the jumps of simulated stages, so that it reaches every stage.
  if (!stage.jumps || stopReason !== undefined || (state.options.dryRun && !outcome.isCached)) return outcome;
  const createFailure = (reason: string): StageOutcome => ({
    ...outcome,
    status: 'failed',
    reason,
    outputs: undefined,
    isCached: false,
  });
  const outerLookup = createScopeLookup(execution);
  for (const jump of stage.jumps.filter(({ on }) => on === outcome.status)) {
    const conditionResult = jump.when
      ? evaluateCondition(jump.when, (name) => getOwnValue(outcome.outputs ?? {}, name) ?? outerLookup(name))
      : { value: true };
    if ('error' in conditionResult) return createFailure(conditionResult.error);
    if (!conditionResult.value) continue;
    if (!jump.to) return createFailure(jump.fail ?? '');
    const { name: to } = jump.to;
    if (jump.loop && incrementJumpCount(execution, jump) > jump.maxCount)
      return createFailure(
        `${outcome.reason ?? ''} It has gone back to "${to}" as often as it may, which is ${jump.maxCount}.`.trim(),
      );
    execution.isFailureHandled = outcome.status === 'failed';
    frame.pendingJump = {
      to,
      loop: jump.loop,
      failure: execution.isFailureHandled ? `"${key}" failed. ${outcome.reason ?? ''}` : undefined,
    };
    break;
  }
  return outcome;
}

/** Counts one more use of the backward `jump` in its loop, and returns the new count. */
function incrementJumpCount(execution: ExecutionState, jump: StageJump): number {
  let loop = execution;
  while (loop.stage !== jump.loop && loop.frame.owner) loop = loop.frame.owner;
  const count = (loop.backwardJumpCounts?.get(jump) ?? 0) + 1;
  (loop.backwardJumpCounts ??= new Map()).set(jump, count);
  return count;
}

/**
 * Returns the user's answer to the stage's `ask` condition. If there is none yet, requests it and returns undefined.
 */
export function requestConfirmation(state: RunState, execution: ExecutionState, message: string): boolean | undefined {
  const { key, stage } = execution;
  const fingerprint = computeDigest(message);
  const answer = state.resumeCache.conditionAnswers.get(`${key} ${fingerprint}`);
  if (answer !== undefined || state.options.dryRun) return answer ?? true;
  const work = { ...state.plan.conflictResolver, action: { kind: 'approval', message } as const };
  const job: Job = {
    key,
    stage: toJobStage(stage),
    work,
    inputs: {},
    outputs: [],
    fingerprint,
    attempt: 1,
    retryCount: 0,
    isCondition: true,
  };
  waitForInput(state, execution, job, { kind: 'condition', message });
  return undefined;
}

/** Returns the failure whose jump targeted this stage, or the group in which this stage is first. */
export function getTriggeringFailure({ incomingJump, stage, frame: { owner } }: ExecutionState): string | undefined {
  return (
    incomingJump?.failure ??
    (owner && stage.index === 0 && owner.incomingJump?.to === owner.stage.id ? owner.incomingJump.failure : undefined)
  );
}
