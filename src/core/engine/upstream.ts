import type { MergeSide } from '../journal/input-request';
import { type Job, type JobResult, toJobStage } from './job';
import { computeDigest } from '../base/digest';
import { dispatchJob, waitForInput, isInPlaceWriter } from './slots';
import {
  type ExecutionState,
  getWorkspaceKey,
  type StageOutcome,
  recordEvent,
  type RunState,
  type UpstreamState,
} from './state';

// Files propagate along a plan's edges as commits. A stage starts from the merge of its predecessors' commits, and a
// failed stage passes on the commit that it started from.

/**
 * Returns the state that a finished stage passes to its successors. A result's `serial` is its position in the run's
 * order of arrival.
 */
export function getDownstreamState(
  state: RunState,
  execution: ExecutionState,
  { status, commit, fingerprint }: StageOutcome,
): UpstreamState {
  const { inputState, mergedState, job, key } = execution;
  const hasSucceeded = status === 'succeeded';
  if (mergedState) return hasSucceeded ? mergedState : { ...mergedState, commit: inputState.commit };
  const serial = fingerprint === undefined ? undefined : state.resumeCache.results.get(key)?.serial;
  if (!job || serial === undefined) return inputState;
  return {
    commit: (hasSucceeded ? commit : undefined) ?? inputState.commit,
    lastResultSerial: Math.max(inputState.lastResultSerial, serial),
    lastEditSerial: Math.max(inputState.lastEditSerial, isInPlaceWriter(job) ? serial : 0),
  };
}

/**
 * Merges the output states of `predecessors`, which all descend from `origin`. Returns undefined while the merge is
 * running or has a conflict, and a failed outcome if the user aborted it.
 */
export function mergeUpstreamState(
  state: RunState,
  execution: ExecutionState,
  origin: UpstreamState,
  predecessors: ExecutionState[],
): UpstreamState | StageOutcome | undefined {
  if (predecessors.length <= 1) return predecessors[0]?.outputState ?? origin;
  const sides = listMergeSides(origin, predecessors);
  const mergedState: UpstreamState = {
    commit: sides[0]?.commit ?? origin.commit,
    lastResultSerial: origin.lastResultSerial,
    lastEditSerial: origin.lastEditSerial,
  };
  for (const { outputState = origin } of predecessors) {
    mergedState.lastResultSerial = Math.max(mergedState.lastResultSerial, outputState.lastResultSerial);
    mergedState.lastEditSerial = Math.max(mergedState.lastEditSerial, outputState.lastEditSerial);
  }
  if (sides.length <= 1) return mergedState;

  const fingerprint = computeDigest(sides.map(({ commit }) => commit).join());
  const commit = state.resumeCache.mergeCommits.get(fingerprint);
  if (commit !== undefined) return { ...mergedState, commit };
  const { key, stage } = execution;
  const choice = state.resumeCache.findInputRequest(key, fingerprint)?.answer?.choice;
  if (choice === 'no') return { status: 'failed', reason: 'The user aborted the merge conflict resolution.' };
  const checkout: Job['checkout'] = { commit: origin.commit ?? '', workspaceKey: getWorkspaceKey(execution) };
  const merge = { sides, byAgent: choice === 'agent' };
  const job: Job = {
    key,
    stage: toJobStage(stage),
    work: state.plan.conflictResolver,
    inputs: {},
    outputs: [],
    fingerprint,
    attempt: 1,
    retryCount: 0,
    checkout,
    merge,
  };
  dispatchJob(state, execution, job, merge.byAgent);
  return undefined;
}

/** Lists the commits to merge in declaration order, without those that another of them is based on. */
function listMergeSides(origin: UpstreamState, predecessors: ExecutionState[]): MergeSide[] {
  if (origin.commit === undefined) return [];
  const includedCommits = new Set([origin.commit]);
  for (const { inputState, outputState } of predecessors)
    if (inputState.commit && outputState?.commit !== inputState.commit) includedCommits.add(inputState.commit);
  const sides: MergeSide[] = [];
  for (const { key, outputState } of predecessors) {
    if (outputState?.commit === undefined || includedCommits.has(outputState.commit)) continue;
    includedCommits.add(outputState.commit);
    sides.push({ commit: outputState.commit, name: key });
  }
  return sides;
}

/**
 * Returns true if the merge succeeded, false if it waits for user input, or an outcome if it failed or was cancelled.
 */
export function finishMerge(
  state: RunState,
  execution: ExecutionState,
  job: Job,
  result: JobResult,
): StageOutcome | boolean {
  const { key, fingerprint } = job;
  if (result.status === 'succeeded')
    recordEvent(state, { type: 'merged', key, fingerprint, commit: result.commit ?? '' });
  if (execution.stopReason !== undefined) return { status: 'cancelled', reason: execution.stopReason };
  if (result.status === 'failed') return { status: 'failed', reason: `The merge failed. ${result.reason}` };
  if (result.status === 'waiting') waitForInput(state, execution, job, result.ask);
  return result.status === 'succeeded';
}
