import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import {
  type CardRunEvent,
  type CardRunState,
  createCardRunState,
  deserializeCardRunState,
  serializeCardRunState,
  transitionCardRun,
} from '../../../src/core/board/card-run-state';

const omitUndefined = <T>(value: T): T => JSON.parse(JSON.stringify(value));

const DATA = { targetBranch: 'main', runIds: ['r1'], workCommit: 'c1' };
const IDLE: CardRunState = { ...DATA, phase: 'idle' };
const QUEUED: CardRunState = { ...DATA, phase: 'queued' };
const QUEUED_TO_RESUME: CardRunState = { ...QUEUED, runId: 'r1' };
const STARTED: CardRunState = { ...DATA, phase: 'started', runId: 'r1' };
const START_FAILED: CardRunState = { ...DATA, phase: 'start-failed', runId: 'r1', errorMessage: 'No runner.' };
const MERGING: CardRunState = { ...STARTED, pendingMergeCommit: 'm1' };
const UNDECIDED = { targetFailurePolicy: 'undecided' } as const;
const REQUIRED = { targetFailurePolicy: 'required' } as const;
const AUTHORIZED: CardRunEvent = { type: 'start-authorized', targetBranch: 'main' };

const TRANSITIONS: [title: string, state: CardRunState, event: CardRunEvent, expectedState: CardRunState][] = [
  ['queues a new card', createCardRunState('main'), AUTHORIZED, { phase: 'queued', targetBranch: 'main', runIds: [] }],
  ['takes the new target branch', IDLE, { ...AUTHORIZED, targetBranch: 'dev' }, { ...QUEUED, targetBranch: 'dev' }],
  ['clears the error, and keeps the run', START_FAILED, AUTHORIZED, QUEUED_TO_RESUME],
  ['waives undecided checks', { ...IDLE, ...UNDECIDED }, AUTHORIZED, { ...QUEUED, targetFailurePolicy: 'waived' }],
  ['keeps required checks', { ...IDLE, ...REQUIRED }, AUTHORIZED, { ...QUEUED, ...REQUIRED }],
  ['dequeues the card', QUEUED_TO_RESUME, { type: 'start-failed', errorMessage: 'No runner.' }, START_FAILED],
  [
    'appends the run',
    QUEUED,
    { type: 'attempt-started', runId: 'r2' },
    { ...STARTED, runId: 'r2', runIds: ['r1', 'r2'] },
  ],
  ['dequeues the card', QUEUED_TO_RESUME, { type: 'attempt-resumed', runId: 'r1' }, STARTED],
  ['clears the error', START_FAILED, { type: 'attempt-resumed', runId: 'r1' }, STARTED],
  ['records the commit', STARTED, { type: 'work-saved', commit: 'c2' }, { ...STARTED, workCommit: 'c2' }],
  ['awaits a decision', STARTED, { type: 'target-check-failed' }, { ...STARTED, ...UNDECIDED }],
  [
    'discards the run',
    { ...STARTED, ...REQUIRED },
    { type: 'attempt-ended', hasExhaustedRepairs: false },
    { ...IDLE, ...REQUIRED },
  ],
  [
    'stops requiring checks after the last repair',
    { ...STARTED, ...REQUIRED },
    { type: 'attempt-ended', hasExhaustedRepairs: true },
    IDLE,
  ],
  ['leaves a card queued', QUEUED_TO_RESUME, { type: 'attempt-ended', hasExhaustedRepairs: false }, QUEUED],
  ['queues a new attempt', STARTED, { type: 'work-returned', isReturnLimitReached: false }, QUEUED],
  ['stops at the return limit', STARTED, { type: 'work-returned', isReturnLimitReached: true }, IDLE],
  ['queues a resume', START_FAILED, { type: 'user-moved', action: 'resume' }, QUEUED_TO_RESUME],
  ['queues a new attempt', STARTED, { type: 'user-moved', action: 'restart' }, QUEUED],
  [
    'requires undecided checks',
    { ...STARTED, ...UNDECIDED },
    { type: 'user-moved', action: 'restart' },
    { ...QUEUED, ...REQUIRED },
  ],
  ['keeps a suspended run', QUEUED_TO_RESUME, { type: 'user-moved', action: 'suspend' }, STARTED],
  ['dequeues a card with no run', QUEUED, { type: 'user-moved', action: 'suspend' }, IDLE],
  ['discards an abandoned run', STARTED, { type: 'user-moved', action: 'abandon' }, IDLE],
  ['records the commit', STARTED, { type: 'merge-prepared', commit: 'm1' }, MERGING],
  ['clears its own merge', MERGING, { type: 'merge-failed', commit: 'm1' }, STARTED],
  ['keeps another merge', MERGING, { type: 'merge-failed', commit: 'm2' }, MERGING],
  [
    'clears the attempt',
    { ...MERGING, ...REQUIRED },
    { type: 'merge-completed', commit: 'm1' },
    { phase: 'idle', targetBranch: 'main', runIds: ['r1'], lastMergeCommit: 'm1' },
  ],
];

describe('transitionCardRun', () => {
  for (const [title, state, event, expectedState] of TRANSITIONS)
    it(`on ${event.type} ${title}`, () =>
      assert.deepEqual(omitUndefined(transitionCardRun(Object.freeze(state), event)), expectedState));
});

describe("a card's stored run state", () => {
  it('keeps its keys', () => {
    const storedState = {
      target: 'main',
      due: false,
      problem: 'No runner.',
      run: 'r1',
      runs: ['r1'],
      tip: 'c1',
      landing: 'm2',
      merged: 'm1',
      targetFailures: 'required' as const,
    };
    const state = { ...START_FAILED, ...REQUIRED, pendingMergeCommit: 'm2', lastMergeCommit: 'm1' };
    assert.deepEqual(deserializeCardRunState(storedState), state);
    assert.deepEqual(serializeCardRunState(state), storedState);
  });

  it('round-trips after any sequence of events', () =>
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...TRANSITIONS.map(([, , event]) => event))), (events) => {
        const state = events.reduce(transitionCardRun, createCardRunState('main'));
        const storedState = omitUndefined(serializeCardRunState(state));
        assert.deepEqual(omitUndefined(deserializeCardRunState(storedState)), omitUndefined(state));
      }),
    ));
});
