import type { Board } from '../../app/board/board';
import { createCard, editCard, addCardNote } from '../../app/board/cards';
import { acceptCards, moveCardAsUser, resolveCard, startCards } from '../../app/card-runs/decisions';
import { dispatchCard } from '../../app/board/dispatch';
import { listBlockingEdits } from '../../app/board/edits';
import { getCardRunState } from '../../app/board/card-run-store';
import type { ConfirmationPrompter } from '../../app/project/user-prompts';
import { type Card, getCardNumber } from '../../core/board/card';
import { listUserTargets, getRequiredMoveText } from '../../core/board/transitions';
import type { CardStatus } from '../../core/project/card-enums';
import { formatError, hasErrorCode } from '../../core/base/errors/operation-error';
import { formatTruncatedList } from '../../core/base/truncate';
import type { BoardRequest, ConfirmationRequest } from '../../protocol/board';
import { getCardStatusLabel } from '../../protocol/labels';
import { t } from './worker-data';

type ConfirmAction = (action: string, ...args: Parameters<ConfirmationPrompter['confirm']>) => Promise<boolean>;

/** Prompts the user, either in the board page or through VS Code's dialogs. */
export interface CardPrompter {
  /** Confirms an action that the user requested directly. */
  confirmRequested: ConfirmAction;
  /** Confirms an action whose details the user must read first. */
  confirmAfterReview: ConfirmAction;
  promptForText(question: ConfirmationRequest): Promise<string>;
}

export type CardRequest = Exclude<BoardRequest, { type: 'openChanges' }>;

const createConfirmer = (confirm: ConfirmAction, action: string): ConfirmationPrompter => ({
  confirm: (...args) => confirm(action, ...args),
});

export interface CardRequestResult {
  cards: Card[];
  message?: string;
  warnings?: string[];
  /** A dispatch brief, which the caller copies to the clipboard. */
  brief?: string;
}

/** Executes the board operation for `request`. Calls `startQueuedCards` after one that can unblock other cards. */
export async function executeCardRequest(
  board: Board,
  request: CardRequest,
  prompter: CardPrompter,
  startQueuedCards: () => Promise<void>,
): Promise<CardRequestResult> {
  const { cards, ...result } = await executeOperation(board, request, prompter);
  if (!['move', 'start', 'accept'].includes(request.type)) return { cards, ...result };
  await startQueuedCards();
  return {
    ...result,
    ...summarizeMoves(
      board,
      cards.map(({ id }) => board.store.getCard(id)),
    ),
  };
}

async function executeOperation(
  board: Board,
  request: CardRequest,
  prompter: CardPrompter,
): Promise<CardRequestResult> {
  switch (request.type) {
    case 'save': {
      if (request.card !== undefined) {
        const card = await editCard(
          board,
          request.card,
          request.draft,
          createConfirmer(prompter.confirmRequested, t('Change')),
        );
        const warning = t(
          'The card now differs from what its agents were given, so their work cannot be accepted. Undo the edit, or request changes for a new attempt.',
        );
        const warnings = listBlockingEdits(board, card).length > 0 ? [warning] : [];
        return { cards: [card], message: t('Saved {0}.', getCardNumber(card.id)), warnings };
      }
      const { card, warnings } = await createCard(board, request.draft);
      return { cards: [card], message: t('Created {0}.', getCardNumber(card.id)), warnings };
    }
    case 'note': {
      const card = await addCardNote(board, request.card, request.text);
      return { cards: [card], message: t('Added a note to {0}.', getCardNumber(card.id)) };
    }
    case 'move':
      return { cards: [await moveCardWithPrompts(board, board.getCard(request.card), request.to, prompter)] };
    case 'start': {
      const hasNoRunner = !request.manual && board.project.config.runners.size === 0;
      const cards = await startCards(board, request.cards, createConfirmer(prompter.confirmRequested, t('Start')), {
        manual: request.manual === true || hasNoRunner,
      });
      const manualStartWarning = t(
        'No runner is set, so the card is started manually: assign it to your agent. "Initialize Project" sets a runner.',
      );
      return { cards, warnings: hasNoRunner && cards.some(({ type }) => type !== 'E') ? [manualStartWarning] : [] };
    }
    case 'accept':
      return { cards: await acceptWithPrompts(board, request.cards, prompter) };
    case 'resolve':
      return summarizeMoves(board, [
        await resolveCard(board, request.card, request.to, createConfirmer(prompter.confirmAfterReview, t('Resolve'))),
      ]);
    case 'dispatch': {
      const { card, role, prompt } = await dispatchCard(
        board,
        request.card,
        createConfirmer(prompter.confirmAfterReview, t('Reassign to Agent')),
      );
      return { cards: [card], brief: prompt, message: t('Copied the brief for {0}. Paste it into your agent.', role) };
    }
  }
}

/** Asks for another subject line for as long as the `commit-msg` hook rejects a card's commit message. */
async function acceptWithPrompts(board: Board, ids: string[], prompter: CardPrompter): Promise<Card[]> {
  const commitSubjects = new Map<string, string>();
  for (;;) {
    try {
      return await acceptCards(board, ids, createConfirmer(prompter.confirmAfterReview, t('Accept')), commitSubjects);
    } catch (error) {
      if (!hasErrorCode(error, 'commit-message-rejected')) throw error;
      const subject = await prompter.promptForText({
        question: t('Commit message for {0}', getCardNumber(error.parameters.cardId)),
        details: formatError(error, t).split('\n'),
        action: t('Continue'),
        field: t('A subject line that the commit-msg hook accepts'),
      });
      commitSubjects.set(error.parameters.cardId, subject);
    }
  }
}

async function moveCardWithPrompts(board: Board, card: Card, to: CardStatus, prompter: CardPrompter): Promise<Card> {
  if (to === 'accepted') return (await acceptWithPrompts(board, [card.id], prompter))[0] ?? card;
  // No text is requested for a transition that will be rejected.
  const requiredField = listUserTargets(card).includes(to) && getRequiredMoveText(card, to);
  const question = {
    question: t('Move {0} to {1}', getCardNumber(card.id), getCardStatusLabel(to, t)),
    details: [card.title],
    action: t('Move'),
    field: requiredField === 'summary' ? t('Summary') : t('Reason'),
  };
  const text = requiredField ? await prompter.promptForText(question) : undefined;
  const action = card.status === 'todo' && to === 'doing' ? t('Start') : t('Move');
  return moveCardAsUser(board, card.id, { to, text }, createConfirmer(prompter.confirmRequested, action));
}

function summarizeMoves(board: Board, cards: Card[]): CardRequestResult {
  const cardsByStatusLabel = Map.groupBy(cards, ({ id, status }) =>
    getCardRunState(board, id)?.phase === 'queued' ? t('waiting to start') : getCardStatusLabel(status, t),
  );
  const sentences = [...cardsByStatusLabel].map(([statusText, statusCards]) =>
    t(
      '{0}: now {1}.',
      formatTruncatedList(
        statusCards.map(({ id }) => getCardNumber(id)),
        3,
        t,
      ),
      statusText,
    ),
  );
  return { cards, message: sentences.join(' ') };
}
