import { describeAcceptance } from '../../core/board/acceptance';
import type { Card } from '../../core/board/card';
import { getCardContent } from '../../core/board/event';
import { listUnresolvedCorruptions } from '../../core/board/fold';
import { describeReadiness } from '../../core/board/readiness';
import { validateTransition, assertCardIntegrity } from '../../core/board/transitions';
import { isFinalStatus, USER_ROLE, type CardStatus, getStatusLabel } from '../../core/project/card-enums';
import { OperationError } from '../../core/base/errors/operation-error';
import { type PreparedMerge, prepareMerge, applyMerges } from './accept';
import { isRunOwned, getCardRunState, getCardBranch } from '../board/card-run-store';
import { overrideCardStatus } from './override';
import { isAutomatedCard, prepareAutomatedStart } from './start';
import type { ConfirmationPrompter } from '../project/user-prompts';
import type { Board } from '../board/board';
import { createDeclinedError, computeCardDigest, reloadUnchangedCard } from '../board/cards';
import { createWorkRecord } from '../board/checkouts';
import { refreshManualChecks } from '../board/checks';
import { getCardReadiness } from '../board/dispatch';
import { listEditsSinceSubmission } from '../board/edits';
import { computeCardDiff } from '../board/card-diff';
import { submitWork, type MoveInput } from '../board/move';

// Operations that only the user may perform. Each is validated before the confirmation prompt, and applies only if the
// cards have not changed since.

/** Validates `move` for each of `cards` as if applied in sequence, so that together they stay within the WIP limits. */
function validateMoves(board: Board, cards: Card[], move: MoveInput): ReturnType<typeof validateTransition>[] {
  const movedCards = new Map<string, Card>();
  let allCards: Card[] | undefined;
  const listProjectedCards = (): Card[] =>
    (allCards ??= board.store.listCards()).map((card) => movedCards.get(card.id) ?? card);
  return cards.map((card) => {
    const change = validateTransition(card, { ...move, role: USER_ROLE }, board.settings, listProjectedCards);
    movedCards.set(card.id, { ...card, status: change.to });
    return change;
  });
}

function resolveCards(board: Board, rawIds: string[]): Card[] {
  return [...new Set(rawIds.map((rawId) => board.resolveCardId(rawId)))].map((id) => board.store.getCard(id));
}

const formatCardSelection = (cards: Card[]): string =>
  cards.length === 1 ? (cards[0]?.id ?? '') : `these ${cards.length} cards`;

/**
 * Authorizes the start of the cards `rawIds`. Automated cards are queued, and start on the next scan of a
 * `CardScheduler`.
 */
export async function startCards(
  board: Board,
  rawIds: string[],
  prompter: ConfirmationPrompter,
  { manual = false } = {},
): Promise<Card[]> {
  const cardSnapshots = resolveCards(board, rawIds);
  const automatedCards = manual ? [] : cardSnapshots.filter((card) => isAutomatedCard(board, card));
  const manualCards = cardSnapshots.filter((card) => !automatedCards.includes(card));
  const manualStartLines = validateManualStart(board, manualCards);
  const automatedStart = automatedCards.length > 0 ? await prepareAutomatedStart(board, automatedCards) : undefined;
  if (
    !(await prompter.confirm(`Start ${formatCardSelection(cardSnapshots)}?`, [
      ...(automatedStart?.confirmationLines ?? []),
      ...manualStartLines,
    ]))
  )
    throw createDeclinedError();
  const authorize = await prepareAuthorizations(board, manualCards);
  return board.write(() => {
    for (const card of cardSnapshots) reloadUnchangedCard(board, card);
    const cardsToMove = manualCards.filter((card) => needsMoveToDoing(board, card));
    const changes = validateMoves(board, cardsToMove, { to: 'doing' });
    authorize();
    automatedStart?.authorize();
    return cardSnapshots.map((card) => {
      const change = changes[cardsToMove.indexOf(card)];
      return change ? board.append(board.store.readCardLog(card.id), USER_ROLE, change) : card;
    });
  });
}

/**
 * Whether a manual start moves the card to `doing`. A run's submission is not in the user's checkout, so a card that
 * the user takes over must be submitted again.
 */
const needsMoveToDoing = (board: Board, { id, status }: Card): boolean =>
  status === 'todo' || (status !== 'doing' && getCardRunState(board, id) !== undefined);

/**
 * Validates a manual start and returns the confirmation lines. An active card only gets a new authorization, for this
 * clone or for a changed config.
 */
function validateManualStart(board: Board, cardSnapshots: Card[]): string[] {
  for (const card of cardSnapshots) {
    assertCardIntegrity(card);
    const authorization = card.status === 'todo' ? undefined : board.store.readStartAuthorization(card.id);
    const isAuthorized =
      authorization?.content === computeCardDigest(card) && authorization.config === board.configText;
    if (authorization?.engine ? isRunOwned(board, getCardRunState(board, card.id)?.runId) : isAuthorized)
      throw new OperationError('card-already-started', { cardId: card.id, cardState: getStatusLabel(card.status) });
    if (isFinalStatus(card.status) || card.status === 'done')
      throw new OperationError('card-already-started', { cardId: card.id, cardState: getStatusLabel(card.status) });
  }
  const cardsToMove = cardSnapshots.filter((card) => needsMoveToDoing(board, card));
  validateMoves(board, cardsToMove, { to: 'doing' });
  return cardSnapshots.flatMap((card) => [
    `${card.id} ${card.title} (${card.owner})`,
    ...(card.type === 'E' ? [] : describeReadiness(getCardReadiness(board, card))),
    ...(getCardRunState(board, card.id)?.workCommit
      ? [`The card's work so far stays on ${getCardBranch(card.id)}. To continue from there, merge that branch next.`]
      : []),
  ]);
}

/** Records the checkout's baseline, and returns a callback that writes the start authorizations of `cards`. */
async function prepareAuthorizations(board: Board, cards: Card[]): Promise<() => void> {
  const newWork = cards[0] && (await createWorkRecord(board, cards[0].id));
  return () => {
    for (const card of cards) {
      // An active card keeps its baseline.
      const existingWork =
        card.status === 'todo' || isFinalStatus(card.status)
          ? undefined
          : board.store.readStartAuthorization(card.id)?.work;
      board.store.writeStartAuthorization(card.id, {
        content: computeCardDigest(card),
        config: board.configText,
        work: existingWork ?? newWork,
      });
    }
  };
}

/**
 * Accepts the cards `rawIds` after confirmation, and merges the automated ones in that order. `commitSubjects` has, by
 * card id, a subject line that replaces the card's title in its commit message.
 */
export async function acceptCards(
  board: Board,
  rawIds: string[],
  prompter: ConfirmationPrompter,
  commitSubjects: ReadonlyMap<string, string> = new Map(),
): Promise<Card[]> {
  const cardSnapshots = resolveCards(board, rawIds);
  validateMoves(board, cardSnapshots, { to: 'accepted' });
  const confirmationLines: string[] = [];
  const merges: PreparedMerge[] = [];
  for (const card of cardSnapshots) {
    const merge = await prepareMerge(board, card, merges, commitSubjects.get(card.id));
    if (merge) merges.push(merge);
    confirmationLines.push(
      ...(merge ? [...describeAcceptance(card), ...merge.confirmationLines] : await describeManualCard(board, card)),
    );
  }
  const patch = merges
    .map((merge) => merge.patch)
    .join('\n')
    .trim();
  if (!(await prompter.confirm(`Accept ${formatCardSelection(cardSnapshots)}?`, confirmationLines, patch || undefined)))
    throw createDeclinedError();
  await board.write(() => {
    const unmergedCards = cardSnapshots
      .map((card) => reloadUnchangedCard(board, card))
      .filter(({ id }) => !merges.some(({ card }) => card.id === id));
    for (const [i, change] of validateMoves(board, unmergedCards, { to: 'accepted' }).entries())
      board.append(board.store.readCardLog(unmergedCards[i]?.id ?? ''), USER_ROLE, change);
  });
  await applyMerges(board, merges);
  return cardSnapshots.map(({ id }) => board.store.getCard(id));
}

/** Returns the confirmation lines for a manual card. Its checks run again if its files changed after the submission. */
async function describeManualCard(board: Board, card: Card): Promise<string[]> {
  const { work, config = '' } = board.store.readStartAuthorization(card.id) ?? {};
  const currentWork = work && card.submission && (await refreshManualChecks(board.withConfig(config), card, work));
  const editedFields = listEditsSinceSubmission(board, card.id);
  return [
    ...describeAcceptance(card, currentWork),
    ...(editedFields.length > 0
      ? [`Edited since it was submitted, and so not reviewed: ${editedFields.join(', ')}`]
      : []),
  ];
}

/**
 * Moves card `rawId` after confirmation. A move to `accepted` is an accept, a move from `todo` to `doing` is a manual
 * start, and any other move of an automated card overrides its run.
 */
export async function moveCardAsUser(
  board: Board,
  rawId: string,
  { to, text }: MoveInput,
  prompter: ConfirmationPrompter,
): Promise<Card> {
  const cardSnapshot = board.getCard(rawId);
  const move = { to, text: board.mask(text) };
  validateMoves(board, [cardSnapshot], move);
  if (to === 'accepted') return (await acceptCards(board, [cardSnapshot.id], prompter))[0] ?? cardSnapshot;
  if (to === 'doing' && cardSnapshot.status === 'todo')
    return (await startCards(board, [cardSnapshot.id], prompter, { manual: true }))[0] ?? cardSnapshot;
  if (getCardRunState(board, cardSnapshot.id)) return overrideCardStatus(board, cardSnapshot, move, prompter);
  if (!(await prompter.confirm(`Move ${cardSnapshot.id} to ${getStatusLabel(to)}?`, [cardSnapshot.title])))
    throw createDeclinedError();
  const authorize = to === 'doing' ? await prepareAuthorizations(board, [cardSnapshot]) : undefined;
  const work = board.store.readStartAuthorization(cardSnapshot.id)?.work;
  const isSubmitting = cardSnapshot.status === 'doing' && (to === 'review' || to === 'done');
  const submission = isSubmitting
    ? await submitWork(board, cardSnapshot, work, await computeCardDiff(board, cardSnapshot, work))
    : undefined;
  return board.write(() => {
    const changes = validateMoves(board, [reloadUnchangedCard(board, cardSnapshot)], move).map((change) => ({
      ...change,
      submission,
    }));
    authorize?.();
    return board.append(board.store.readCardLog(cardSnapshot.id), USER_ROLE, ...changes);
  });
}

/** Resolves a conflicting or corrupted log at `requestedStatus`, which defaults to the last consistent status. */
export async function resolveCard(
  board: Board,
  rawId: string,
  requestedStatus: CardStatus | undefined,
  prompter: ConfirmationPrompter,
): Promise<Card> {
  const cardSnapshot = board.getCard(rawId);
  const { id, integrityError } = cardSnapshot;
  if (!integrityError) throw new OperationError('card-log-valid', { cardId: id });
  if (integrityError.kind === 'newer') assertCardIntegrity(cardSnapshot);
  const to = requestedStatus ?? cardSnapshot.status;
  const dataLossWarnings = cardSnapshot.history.some(({ type }) => type === 'created')
    ? []
    : [
        "The card's criteria, scope and description cannot be verified, so it will have none. Corrupted lines stay in its file. If the board is shared, sync it first to restore the lost events.",
      ];
  if (
    !(await prompter.confirm(`Resolve ${id} as ${getStatusLabel(to)}?`, [
      cardSnapshot.title,
      integrityError.message,
      ...dataLossWarnings,
    ]))
  )
    throw createDeclinedError();
  return board.write(() => {
    reloadUnchangedCard(board, cardSnapshot);
    const log = board.store.readCardLog(id);
    return board.append(log, USER_ROLE, {
      type: 'resolved',
      to,
      ignores: listUnresolvedCorruptions(log),
      content: getCardContent(cardSnapshot),
    });
  });
}
