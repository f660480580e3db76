import { randomBytes } from 'node:crypto';
import { type Card, getAssignee } from '../../core/board/card';
import type { CardChange } from '../../core/board/event';
import {
  buildDispatchPrompt,
  checkReadiness,
  describeReadiness,
  listExitCommands,
  type CardReadiness,
} from '../../core/board/readiness';
import { hashText } from '../../core/board/log';
import { validateTransition, assertCardIntegrity, listRoleTargets } from '../../core/board/transitions';
import { USER_ROLE, type CardStatus, getStatusLabel } from '../../core/project/card-enums';
import { OperationError } from '../../core/base/errors/operation-error';
import type { StartAuthorization } from '../../system/storage/board-store';
import { type ConfirmationPrompter, assertOutsideStage } from '../project/user-prompts';
import type { Board } from './board';
import { createDeclinedError, computeCardDigest } from './cards';
import { snapshotCheckout, moveWorkToCurrentCheckout } from './checkouts';

/** The assignment of a manual card to an agent in `role`. `token` authorizes one move. */
export interface CardDispatch {
  card: Card;
  role: string;
  token: string;
  /** The agent's complete prompt, including the commands that end its turn. */
  prompt: string;
  /** The moves that the agent may make, each with its CLI command. The first is the default. */
  exits: { to: CardStatus; command: string }[];
}

export function getCardReadiness(board: Board, card: Card, assignedStatus = card.status): CardReadiness {
  return checkReadiness(card, assignedStatus, (id) => board.getStatus(id));
}

/**
 * Returns the card's start authorization. Throws unless the user started the card in this clone with its current
 * content.
 */
export function requireStartAuthorization(board: Board, card: Card): StartAuthorization {
  const authorization = card.status === 'todo' ? undefined : board.store.readStartAuthorization(card.id);
  if (authorization?.content === computeCardDigest(card)) return authorization;
  const code = authorization
    ? 'start-authorization-stale'
    : card.status === 'todo'
      ? 'card-not-started'
      : 'start-authorization-missing';
  throw new OperationError(code, { cardId: card.id }, { who: [USER_ROLE] });
}

/** Issues a single-use move token to the card's assignee. `replacementPrompter` confirms revoking an unused token. */
export async function dispatchCard(
  board: Board,
  rawId: string,
  replacementPrompter?: ConfirmationPrompter,
): Promise<CardDispatch> {
  assertOutsideStage('assign-inside-stage');
  const cardSnapshot = board.getCard(rawId);
  const replacedDispatch = replacementPrompter && cardSnapshot.dispatch;
  if (
    replacedDispatch &&
    !(await replacementPrompter.confirm(`Take ${cardSnapshot.id} away from the ${replacedDispatch.role} that has it?`, [
      cardSnapshot.title,
    ]))
  )
    throw createDeclinedError();
  const { work } = validateDispatch(board, cardSnapshot, replacedDispatch?.tokenHash);
  const currentWork =
    cardSnapshot.status === 'doing' && work && !work.dispatched && (await moveWorkToCurrentCheckout(board, work));
  const dispatchedWork = currentWork && {
    ...currentWork,
    dispatched: await snapshotCheckout(currentWork.folder, cardSnapshot.id),
  };
  const token = randomBytes(16).toString('hex');
  return board.write((): CardDispatch => {
    const currentCard = board.store.getCard(cardSnapshot.id);
    const authorization = validateDispatch(board, currentCard, replacedDispatch?.tokenHash);
    const role = getAssignee(currentCard);
    // A returned card moves to `doing` when it is dispatched to its owner.
    const resumeChanges: CardChange[] =
      currentCard.status === 'returned'
        ? [validateTransition(currentCard, { to: 'doing', role }, board.settings, () => board.store.listCards())]
        : [];
    if (dispatchedWork) board.store.writeStartAuthorization(currentCard.id, { ...authorization, work: dispatchedWork });
    const card = board.append(board.store.readCardLog(currentCard.id), role, ...resumeChanges, {
      type: 'dispatched',
      role,
      tokenHash: hashText(token),
    });
    const exits = listExitCommands(card, listRoleTargets(card, role, board.settings), token);
    return { card, role, token, prompt: buildDispatchPrompt(card, exits), exits };
  });
}

/** Throws unless `card` is a started manual card that an agent can move next. Returns its start authorization. */
function validateDispatch(board: Board, card: Card, replacedTokenHash: string | undefined): StartAuthorization {
  const { id, status, dispatch } = card;
  assertCardIntegrity(card);
  const authorization = requireStartAuthorization(board, card);
  if (authorization.engine) throw new OperationError('token-unavailable', { cardId: id });
  const role = getAssignee(card);
  if (role === USER_ROLE || card.type === 'E' || listRoleTargets(card, role, board.settings).length === 0) {
    throw new OperationError('no-agent-move', { cardId: id, cardState: getStatusLabel(status) }, { who: [USER_ROLE] });
  }
  if (dispatch && dispatch.tokenHash !== replacedTokenHash) {
    throw new OperationError('card-already-assigned', { cardId: id, role: dispatch.role }, { who: [USER_ROLE] });
  }
  // Other statuses are not checked, so that a card with no submission in this clone can still be returned.
  if (status === 'doing' || status === 'returned') assertCardReady(board, card);
  return authorization;
}

export function assertCardReady(board: Board, card: Card): void {
  const readiness = getCardReadiness(board, card);
  if (readiness.status === 'ready') return;
  throw new OperationError(
    `card-${readiness.status}`,
    { cardId: card.id, details: describeReadiness(readiness).join(' '), missingFieldNames: readiness.missing },
    { who: [USER_ROLE] },
  );
}
