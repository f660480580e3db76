import type { Card } from '../../core/board/card';
import {
  type CardRunEvent,
  type CardRunState,
  deserializeCardRunState,
  serializeCardRunState,
  transitionCardRun,
} from '../../core/board/card-run-state';
import { SYSTEM_ACTOR } from '../../core/board/event';
import { isFinalStatus, USER_ROLE, type CardStatus } from '../../core/project/card-enums';
import { isOperationError } from '../../core/base/errors/operation-error';
import type { JournalEntry } from '../../core/journal/entry';
import { deleteBranch, containsCommit, listCheckouts, resolveBranchHead } from '../../system/git/branches';
import { recoverCheckout } from '../../system/git/checkout-update';
import { Git } from '../../system/git/git';
import { RunStore } from '../../system/storage/run-store';
import type { Board } from './board';
import { StoredRun } from '../runs/stored-run';

// Stores this clone's run state of automated cards, and keeps each card consistent with its run.

export const ACTIVE_STATUSES: CardStatus[] = ['doing', 'review', 'test'];

export const getCardBranch = (id: string): string => `batuta/${id}`;

/** Returns the run state of card `id`, or `undefined` if the card is manual or was never started in this clone. */
export function getCardRunState({ store }: Board, id: string): CardRunState | undefined {
  const storedState = store.readStartAuthorization(id)?.engine;
  return storedState && deserializeCardRunState(storedState);
}

/** Returns a git client at the repository root, to which a card's paths are relative. */
export function createBoardGit({ store, project }: Board): Git {
  return new Git(store.repository?.top ?? project.root);
}

/** Applies `event` to the card's stored run state, if it has one. Call it only within `board.write`. */
export function applyCardRunEvent({ store }: Board, id: string, event: CardRunEvent): void {
  const authorization = store.readStartAuthorization(id);
  if (!authorization?.engine) return;
  const nextState = transitionCardRun(deserializeCardRunState(authorization.engine), event);
  store.writeStartAuthorization(id, { ...authorization, engine: serializeCardRunState(nextState) });
}

/** Whether a live process holds the lock of run `runId`. */
export function isRunOwned({ project }: Board, runId: string | undefined): boolean {
  return runId !== undefined && RunStore.getInstance(project.root).getRunDirectory(runId).getOwnerId() !== undefined;
}

/** Opens run `runId`. Returns `undefined` if the run was deleted, or died before its first journal entry. */
export function openStoredRun(
  { project }: Board,
  runId: string | undefined,
  onEntry?: (entry: JournalEntry) => void,
): StoredRun | undefined {
  try {
    return runId === undefined
      ? undefined
      : new StoredRun(RunStore.getInstance(project.root).getRunDirectory(runId), onEntry);
  } catch (error) {
    if (isOperationError(error)) return undefined;
    throw error;
  }
}

/**
 * Blocks an active card whose run has stopped, with `text` as the reason, so that it does not appear to be in progress.
 * Call it only within `board.write`.
 */
export function blockStoppedCard(
  board: Board,
  { id, status: from, integrityError }: Card,
  runId: string,
  text: string,
): void {
  if (integrityError || !ACTIVE_STATUSES.includes(from)) return;
  board.append(board.store.readCardLog(id), SYSTEM_ACTOR, {
    type: 'moved',
    from,
    to: 'blocked',
    text: board.mask(text),
    stage: runId,
  });
}

/** Makes each card consistent with its run and its target branch, in case a process died between two writes. */
export async function reconcileCards(board: Board): Promise<void> {
  for (const id of board.store.listAutomatedCardIds()) {
    const [card, runState] = [board.store.getCard(id), getCardRunState(board, id)];
    if (!runState || isFinalStatus(card.status)) board.store.deleteAutomatedCardId(id);
    else if (card.integrityError) continue;
    else if (card.status === 'done' && runState.pendingMergeCommit)
      await finishAccept(board, card, runState.targetBranch, runState.pendingMergeCommit);
    else if (getStopReason(board, id))
      await board.write(() => {
        const stopReason = getStopReason(board, id);
        if (stopReason)
          blockStoppedCard(board, board.store.getCard(id), getCardRunState(board, id)?.runId ?? '', stopReason);
      });
  }
}

/** Returns the reason to block card `id` if it is active but its run has stopped, and otherwise `undefined`. */
function getStopReason(board: Board, id: string): string | undefined {
  const runState = getCardRunState(board, id);
  const runId = runState?.phase === 'queued' ? undefined : runState?.runId;
  // A card with no run was advanced manually by the user, and is not blocked.
  if (runId === undefined || !ACTIVE_STATUSES.includes(board.store.getCard(id).status) || isRunOwned(board, runId))
    return undefined;
  const status = openStoredRun(board, runId)?.status ?? 'interrupted';
  if (status === 'waiting' || status === 'running') return undefined;
  return status === 'interrupted'
    ? 'The run was interrupted.'
    : status === 'cancelled'
      ? 'The run was stopped.'
      : `The run ${status}.`;
}

/** Recovers from an interrupted accept: records the card as accepted if `targetBranch` contains `mergeCommit`. */
async function finishAccept(board: Board, { id }: Card, targetBranch: string, mergeCommit: string): Promise<void> {
  const git = createBoardGit(board);
  for (const directory of await listCheckouts(git, targetBranch)) await recoverCheckout(directory);
  const tip = await resolveBranchHead(git, targetBranch);
  if (tip !== undefined && (await containsCommit(git, tip, mergeCommit))) await recordAccepted(board, id, mergeCommit);
}

/** Moves card `id` to `accepted` and deletes its branch, after the user confirmed `mergeCommit` and it was applied. */
export async function recordAccepted(board: Board, id: string, mergeCommit: string): Promise<Card> {
  const recordedCard = await board.write(() => {
    const card = board.store.getCard(id);
    const runState = getCardRunState(board, id);
    if (card.status === 'accepted' || !runState) return card;
    const text = `Merged into ${runState.targetBranch} as ${mergeCommit.slice(0, 10)}.`;
    const acceptedCard = board.append(board.store.readCardLog(id), USER_ROLE, {
      type: 'moved',
      from: card.status,
      to: 'accepted',
      text,
    });
    applyCardRunEvent(board, id, { type: 'merge-completed', commit: mergeCommit });
    return acceptedCard;
  });
  await deleteBranch(createBoardGit(board), getCardBranch(id), recordedCard.submission?.run?.commit ?? '');
  return recordedCard;
}
