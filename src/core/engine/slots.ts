import type { InputRequest } from '../journal/input-request';
import type { Job } from './job';
import { comparePriority, type ExecutionState, recordEvent, type RunState, setTimer } from './state';

/** A slot is one of the `RunOptions.parallel` jobs that may run concurrently. */
const needsSlot = ({ work }: Job): boolean => work.action.kind !== 'set';

/**
 * Whether the job is an agent with write access and no worktree. Such jobs share one directory, so only one runs at a
 * time.
 */
export function isInPlaceWriter({ work: { action }, checkout }: Job): boolean {
  return !checkout && action.kind === 'agent' && action.access === 'write';
}

export function enqueueJob(state: RunState, execution: ExecutionState, job: Job): void {
  execution.job = job;
  execution.phase = 'queued';
  if (!needsSlot(job)) return startAttempt(state, execution, job);
  const priority = (state.ranks.get(execution.stage)?.fromStart ?? 0) + execution.frame.remainingWorkMs;
  // A later attempt precedes other jobs of equal priority.
  const order = job.attempt > 1 ? -1 : state.nextQueueOrder++;
  state.queues[isInPlaceWriter(job) ? 'writers' : 'others'].push({ execution, priority, order });
  state.newlyQueued.push(execution);
}

/** Starts queued jobs while slots are free, the longest remaining path first. */
export function fillSlots(state: RunState): void {
  const { writers, others } = state.queues;
  while (state.busySlotCount < state.options.parallel) {
    const [nextWriter, nextOther] = [state.isWriterRunning ? undefined : writers.peek(), others.peek()];
    const nextExecution = (
      nextWriter && (!nextOther || comparePriority(nextWriter, nextOther) < 0) ? writers : others
    ).pop()?.execution;
    if (!nextExecution) break;
    const { phase, job } = nextExecution;
    // Discard a job whose stage was stopped while it was queued.
    if (phase !== 'queued' || !job) continue;
    const budgetRequest = job.work.action.kind === 'agent' && createBudgetRequest(state);
    if (budgetRequest) {
      waitForInput(state, nextExecution, job, budgetRequest);
      continue;
    }
    state.busySlotCount++;
    state.isWriterRunning ||= isInPlaceWriter(job);
    startAttempt(state, nextExecution, job);
  }
  for (const { phase, key } of state.newlyQueued.splice(0))
    if (phase === 'queued') recordEvent(state, { type: 'queued', key });
}

export function releaseSlot(state: RunState, job: Job): void {
  if (needsSlot(job)) state.busySlotCount--;
  if (isInPlaceWriter(job)) state.isWriterRunning = false;
}

/**
 * Returns the request that the user must answer before another agent starts, or undefined if the budget is not
 * exhausted.
 */
export function createBudgetRequest({
  resumeCache: { spent, budgetOwner },
  options: { budget },
}: RunState): InputRequest | undefined {
  if (!budget || (spent.usd < budget.usd && spent.tokens < budget.tokens)) return undefined;
  const usageText =
    spent.usd >= budget.usd
      ? `spent $${spent.usd.toFixed(2)} of its $${budget.usd} budget`
      : `used ${spent.tokens} of its budget of ${budget.tokens} tokens`;
  return { kind: 'budget', message: `The ${budgetOwner} has ${usageText}.` };
}

function startAttempt(state: RunState, execution: ExecutionState, job: Job): void {
  const startCommit = job.work.action.kind === 'agent' ? job.checkout?.commit : undefined;
  recordEvent(state, { type: 'started', key: job.key, attempt: job.attempt, from: startCommit });
  dispatchJob(state, execution, job, needsSlot(job));
}

/** Emits the effect that executes `job`, and starts its timer if `hasTimeout` is true. */
export function dispatchJob(state: RunState, execution: ExecutionState, job: Job, hasTimeout: boolean): void {
  const { budget } = state.options;
  if (budget && job.work.action.kind === 'agent') job.remainingBudgetUsd = budget.usd - state.resumeCache.spent.usd;
  execution.phase = 'running';
  execution.job = job;
  state.active.set(execution.key, execution);
  state.runningJobCount++;
  state.effects.push({ type: 'perform', job });
  if (!hasTimeout) return;
  execution.hasTimedOut = false;
  setTimer(state, execution, job.work.timeoutMs);
}

/**
 * Suspends the stage until the user answers `request`. The stage holds no slot, and no attempt's timeout runs
 * meanwhile.
 */
export function waitForInput(
  state: RunState,
  execution: ExecutionState,
  job: Job,
  request: InputRequest,
  backupRef?: string,
): void {
  execution.phase = 'waiting';
  execution.job = job;
  state.waiting.set(execution.key, execution);
  recordEvent(state, { type: 'asked', key: job.key, fingerprint: job.fingerprint, ask: request, saved: backupRef });
}
