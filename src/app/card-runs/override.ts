import { listPendingReviews } from '../../core/board/acceptance';
import type { Card } from '../../core/board/card';
import { serializeCardRunState, transitionCardRun } from '../../core/board/card-run-state';
import { validateTransition } from '../../core/board/transitions';
import { USER_ROLE, getStatusLabel } from '../../core/project/card-enums';
import { OperationError } from '../../core/base/errors/operation-error';
import { isFinished } from '../../core/journal/report';
import type { Board } from '../board/board';
import { createDeclinedError, computeCardDigest, reloadUnchangedCard } from '../board/cards';
import type { MoveInput } from '../board/move';
import type { ConfirmationPrompter } from '../project/user-prompts';
import { cancelRun } from '../runs/cancel';
import { getCardRunState, openStoredRun } from '../board/card-run-store';

/** Applies the user's move of an automated card. Cancels the card's active run, and may queue the card again. */
export async function overrideCardStatus(
  board: Board,
  cardSnapshot: Card,
  { to, text }: MoveInput,
  prompter: ConfirmationPrompter,
): Promise<Card> {
  const { id, status, block } = cardSnapshot;
  if (status === 'doing' && (to === 'review' || to === 'done'))
    throw new OperationError('submit-requires-run', { cardId: id });
  const [pendingReview] =
    (to === 'test' || to === 'done') && to !== block?.from ? listPendingReviews(cardSnapshot) : [];
  if (pendingReview) throw new OperationError('move-review-pending', { cardId: id, reviewer: pendingReview.name });
  const run = openStoredRun(board, getCardRunState(board, id)?.runId);
  const isRunActive = run !== undefined && !isFinished(run.status);
  const [shouldResume, shouldRestart] = [to === block?.from && to !== 'doing', to === 'doing' || to === 'returned'];
  const requiresChecks = shouldRestart && getCardRunState(board, id)?.targetFailurePolicy === 'undecided';
  const details = [
    cardSnapshot.title,
    ...(isRunActive ? ['The run will be stopped.'] : []),
    ...(shouldResume || shouldRestart ? ['Agents then continue with the card.'] : []),
    ...(requiresChecks ? ['The author has to fix the checks that fail on the target too.'] : []),
    ...(to === 'test' && !shouldResume ? ['You then test the card, and move it to Done.'] : []),
  ];
  if (!(await prompter.confirm(`Move ${id} to ${getStatusLabel(to)}?`, details))) throw createDeclinedError();
  const movedCard = await board.write(() => {
    const card = reloadUnchangedCard(board, cardSnapshot);
    const change = validateTransition(card, { to, text, role: USER_ROLE }, board.settings, () =>
      board.store.listCards(),
    );
    const runState = getCardRunState(board, id);
    const action = shouldResume ? 'resume' : shouldRestart ? 'restart' : to === 'blocked' ? 'suspend' : 'abandon';
    const nextState = runState && serializeCardRunState(transitionCardRun(runState, { type: 'user-moved', action }));
    board.store.writeStartAuthorization(id, {
      content: computeCardDigest(card),
      config: board.configText,
      engine: nextState,
    });
    return board.append(board.store.readCardLog(id), USER_ROLE, change);
  });
  // Cancel after the move, so that the run's finalization sees the card's new status.
  if (isRunActive) await cancelRun(board.project.root, run.directory.id);
  return movedCard;
}
