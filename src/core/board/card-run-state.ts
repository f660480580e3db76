/**
 * How to treat a check that also fails on the target branch. The user decides: starting the card again makes such
 * checks `waived`, and returning it makes them `required` of the next attempt.
 */
type TargetFailurePolicy = 'undecided' | 'waived' | 'required';

/** The fields that a card keeps in every phase. */
interface CardRunData {
  /** The branch that the card starts from, and is merged into. */
  targetBranch: string;
  /** The runs of all the card's attempts, oldest first. */
  runIds: string[];
  /** The commit that contains the card's work so far. */
  workCommit?: string;
  /** The merge that the user has confirmed, recorded before the target branch moves. */
  pendingMergeCommit?: string;
  /** The commit on the target branch that the card's last acceptance created. */
  lastMergeCommit?: string;
  targetFailurePolicy?: TargetFailurePolicy;
}

/** `runId` is the run of the current attempt. A `queued` card that has one resumes it. */
type CardRunPhase =
  /** There is no current attempt, and only the user can start one. */
  | { phase: 'idle'; runId?: undefined }
  /** The card starts as soon as the board's rules allow. */
  | { phase: 'queued'; runId?: string }
  /** The card could not start, and is not tried again until the user starts it. */
  | { phase: 'start-failed'; runId?: string; errorMessage: string }
  /** The attempt has a run. Its journal says whether that is running, waiting, stopped or finished. */
  | { phase: 'started'; runId: string };

/** This clone's state of a card that agents work on. */
export type CardRunState = CardRunData & CardRunPhase;

export type CardRunEvent =
  /** The user started the card. */
  | { type: 'start-authorized'; targetBranch: string }
  | { type: 'start-failed'; errorMessage: string }
  | { type: 'attempt-started'; runId: string }
  | { type: 'attempt-resumed'; runId: string }
  | { type: 'work-saved'; commit: string }
  | { type: 'target-check-failed' }
  /** The run ended, and resuming it would have the same result. */
  | { type: 'attempt-ended'; hasExhaustedRepairs: boolean }
  /** A reviewer or QA rejected the work. */
  | { type: 'work-returned'; isReturnLimitReached: boolean }
  /** The user moved the card. `suspend` keeps the attempt for a later resume, and `abandon` discards it. */
  | { type: 'user-moved'; action: 'resume' | 'restart' | 'suspend' | 'abandon' }
  | { type: 'merge-prepared'; commit: string }
  | { type: 'merge-failed'; commit: string }
  | { type: 'merge-completed'; commit: string };

/** The state before a card's first `start-authorized` event. */
export function createCardRunState(targetBranch: string): CardRunState {
  return { phase: 'idle', targetBranch, runIds: [] };
}

/** Returns the state after `event`. Every event is accepted in every phase, so the caller checks the preconditions. */
export function transitionCardRun(state: CardRunState, event: CardRunEvent): CardRunState {
  const { runId, targetFailurePolicy: policy } = state;
  const data = getCardRunData(state);
  switch (event.type) {
    case 'start-authorized': {
      const targetFailurePolicy = policy === 'undecided' ? 'waived' : policy;
      return { ...data, phase: 'queued', runId, targetBranch: event.targetBranch, targetFailurePolicy };
    }
    case 'start-failed':
      return { ...data, phase: 'start-failed', runId, errorMessage: event.errorMessage };
    case 'attempt-started':
      return { ...data, phase: 'started', runId: event.runId, runIds: [...data.runIds, event.runId] };
    case 'attempt-resumed':
      return { ...data, phase: 'started', runId: event.runId };
    case 'work-saved':
      return { ...state, workCommit: event.commit };
    case 'target-check-failed':
      return { ...state, targetFailurePolicy: 'undecided' };
    case 'attempt-ended': {
      const targetFailurePolicy = event.hasExhaustedRepairs && policy === 'required' ? undefined : policy;
      return state.phase === 'started'
        ? { ...data, phase: 'idle', targetFailurePolicy }
        : { ...state, runId: undefined, targetFailurePolicy };
    }
    case 'work-returned':
      return { ...data, phase: event.isReturnLimitReached ? 'idle' : 'queued' };
    case 'user-moved':
      if (event.action === 'resume') return { ...data, phase: 'queued', runId };
      if (event.action === 'restart')
        return { ...data, phase: 'queued', targetFailurePolicy: policy === 'undecided' ? 'required' : policy };
      return event.action === 'suspend' && runId !== undefined
        ? { ...data, phase: 'started', runId }
        : { ...data, phase: 'idle' };
    case 'merge-prepared':
      return { ...state, pendingMergeCommit: event.commit };
    case 'merge-failed':
      // A concurrent accept of the same card may have recorded its own merge.
      return state.pendingMergeCommit === event.commit ? { ...state, pendingMergeCommit: undefined } : state;
    case 'merge-completed':
      return { phase: 'idle', targetBranch: data.targetBranch, runIds: data.runIds, lastMergeCommit: event.commit };
  }
}

function getCardRunData(state: CardRunState): CardRunData {
  const { targetBranch, runIds, workCommit, pendingMergeCommit, lastMergeCommit, targetFailurePolicy } = state;
  return { targetBranch, runIds, workCommit, pendingMergeCommit, lastMergeCommit, targetFailurePolicy };
}

/** The stored format of `CardRunState`. Its keys must not change. */
export interface StoredCardRunState {
  target: string;
  due?: boolean;
  problem?: string;
  run?: string;
  runs: string[];
  tip?: string;
  landing?: string;
  merged?: string;
  targetFailures?: 'undecided' | 'waived' | 'required';
}

export function serializeCardRunState(state: CardRunState): StoredCardRunState {
  return {
    runs: state.runIds,
    target: state.targetBranch,
    due: state.phase === 'queued',
    problem: state.phase === 'start-failed' ? state.errorMessage : undefined,
    run: state.runId,
    tip: state.workCommit,
    landing: state.pendingMergeCommit,
    merged: state.lastMergeCommit,
    targetFailures: state.targetFailurePolicy,
  };
}

export function deserializeCardRunState(stored: StoredCardRunState): CardRunState {
  const data: CardRunData = {
    targetBranch: stored.target,
    runIds: stored.runs,
    workCommit: stored.tip,
    pendingMergeCommit: stored.landing,
    lastMergeCommit: stored.merged,
    targetFailurePolicy: stored.targetFailures,
  };
  const { run: runId, problem: errorMessage } = stored;
  if (stored.due) return { ...data, phase: 'queued', runId };
  if (errorMessage !== undefined) return { ...data, phase: 'start-failed', runId, errorMessage };
  return runId === undefined ? { ...data, phase: 'idle' } : { ...data, phase: 'started', runId };
}
