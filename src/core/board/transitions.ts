import { OperationError } from '../base/errors/operation-error';
import { type Card, getAssignee, getCardTier } from './card';
import type { CardChange } from './event';
import type { AgentMove, BoardSettings } from '../project/board-settings';
import { isFinalStatus, USER_ROLE, type CardStatus, getStatusLabel, CARD_STATUSES } from '../project/card-enums';

/** For each status, the statuses to which the user can always move a card. */
const USER_TRANSITIONS: Record<CardStatus, CardStatus[]> = {
  todo: ['doing', 'cancelled'],
  doing: ['review', 'done', 'blocked', 'cancelled'],
  review: ['test', 'done', 'returned', 'blocked', 'cancelled'],
  test: ['done', 'returned', 'blocked', 'cancelled'],
  done: ['accepted', 'returned', 'cancelled'],
  returned: ['doing', 'cancelled'],
  blocked: ['doing', 'returned', 'cancelled'],
  accepted: ['doing'],
  cancelled: ['doing'],
};

export function listUserTargets({ status, block, type, integrityError }: Card): CardStatus[] {
  if (integrityError) return [];
  const unblockTargets = block && !block.isReturnLimitReached ? [block.from] : [];
  // A type E card is the user's own work, so it can be accepted without a review.
  const directTargets: CardStatus[] = type === 'E' && (status === 'todo' || status === 'doing') ? ['accepted'] : [];
  return [...new Set([...unblockTargets, ...directTargets, ...USER_TRANSITIONS[status]])];
}

/** Returns the statuses to which `role` may move `card`. `validateSubmission` may still reject the move. */
export function listRoleTargets(card: Card, role: string, settings: BoardSettings): CardStatus[] {
  if (role === USER_ROLE) return listUserTargets(card);
  const { status, block, type } = card;
  if (card.integrityError || role !== getAssignee(card)) return [];
  if (block)
    return block.isReturnLimitReached
      ? ['returned']
      : [block.from].filter((state) => ['doing', 'review', 'test'].includes(state));
  const moves = settings.roles.get(role)?.moves ?? [];
  const grantedTargets = CARD_STATUSES.filter((to) => moves.includes(`${status}>${to}` as AgentMove));
  // Only a card that is not code (type A) can skip review, and only a tier 3 card can skip QA.
  const isSkippingReview = (to: CardStatus): boolean =>
    to === 'done' && ((status === 'doing' && type === 'A') || (status === 'review' && getCardTier(card) !== 3));
  return status === 'returned' ? ['doing'] : [...grantedTargets.filter((to) => !isSkippingReview(to)), 'blocked'];
}

/** Returns the kind of text that a move to `to` requires, if any. */
export function getRequiredMoveText({ status }: Card, to: CardStatus): 'summary' | 'reason' | undefined {
  if (['returned', 'blocked', 'cancelled'].includes(to) || isFinalStatus(status)) return 'reason';
  return status === 'doing' && to === 'review' ? 'summary' : undefined;
}

export interface MoveRequest {
  to: CardStatus;
  role: string;
  text?: string;
}

const LOG_ERROR_CODES = {
  rival: 'card-log-conflict',
  damaged: 'card-log-corrupted',
  newer: 'card-log-unsupported',
} as const;

export function assertCardIntegrity({ id, integrityError }: Card): void {
  if (!integrityError) return;
  const isNewer = integrityError.kind === 'newer';
  throw new OperationError(
    LOG_ERROR_CODES[integrityError.kind],
    { cardId: id, details: integrityError.message },
    { who: isNewer ? [] : [USER_ROLE] },
  );
}

/**
 * Returns the `moved` change for the request, or throws if `role` may not make it. `listOtherCards` is called only for
 * a move to `doing`.
 */
export function validateTransition(
  card: Card,
  { to, role, text }: MoveRequest,
  settings: BoardSettings,
  listOtherCards: () => Card[],
): CardChange & { type: 'moved' } {
  const { id, status: from } = card;
  assertCardIntegrity(card);
  if (!listRoleTargets(card, role, settings).includes(to)) {
    const allowedRoles = [...settings.roles.keys()].filter((other) =>
      listRoleTargets(card, other, settings).includes(to),
    );
    const allowedStates = listRoleTargets(card, role, settings).map(getStatusLabel);
    const move = { role, cardId: id, fromState: getStatusLabel(from), toState: getStatusLabel(to) };
    throw allowedStates.length > 0
      ? new OperationError('move-not-allowed', { ...move, allowedStates }, { who: allowedRoles })
      : new OperationError('no-move-allowed', move, { who: allowedRoles });
  }
  const requiredText = getRequiredMoveText(card, to);
  if (requiredText && !text?.trim())
    throw new OperationError(`move-${requiredText}-required`, { cardId: id, toState: getStatusLabel(to) });
  if (to === 'doing') assertCanStart(card, settings, listOtherCards());
  // Unblocking a card that reached the return limit adds no defect.
  const isReturn = to === 'returned' && from !== 'blocked';
  const isReturnLimitReached = isReturn && role !== USER_ROLE && card.defects.length + 1 >= settings.maxReturnCount;
  return {
    type: 'moved',
    from,
    to: isReturnLimitReached ? 'blocked' : to,
    text: text?.trim() || undefined,
    isReturn: isReturn || undefined,
  };
}

/** Returns the ids of the card's dependencies that are not accepted yet. */
export function listUnmetDependencies(
  { needs }: Pick<Card, 'needs'>,
  getStatus: (id: string) => CardStatus | undefined,
): string[] {
  return needs.filter((id) => getStatus(id) !== 'accepted');
}

/** Throws if a dependency is not accepted, or if the owner is at its work-in-progress (WIP) limit. */
function assertCanStart(card: Card, { roles }: BoardSettings, cards: Card[]): void {
  const unmetIds = listUnmetDependencies(
    card,
    (id) => cards.find((other) => other.id === id && !other.integrityError)?.status,
  );
  if (unmetIds.length > 0) throw new OperationError('dependencies-unmet', { cardId: card.id, dependencyIds: unmetIds });
  const limit = roles.get(card.owner)?.wip ?? Infinity;
  const activeCardIds = cards
    .filter(({ owner, status }) => owner === card.owner && status === 'doing')
    .map(({ id }) => id);
  if (activeCardIds.length >= limit)
    throw new OperationError('wip-limit-reached', { role: card.owner, limit, cardIds: activeCardIds });
}

/** Returns a dependency cycle that starts and ends with `id`, or `undefined` if there is none. */
export function findDependencyCycle(id: string, getDependencies: (id: string) => string[]): string[] | undefined {
  const predecessors = new Map(getDependencies(id).map((dependencyId) => [dependencyId, id]));
  for (const [cardId] of predecessors)
    for (const dependencyId of getDependencies(cardId))
      if (!predecessors.has(dependencyId)) predecessors.set(dependencyId, cardId);
  if (!predecessors.has(id)) return undefined;
  const cyclePath = [id];
  for (let cardId = predecessors.get(id); cardId !== undefined && cardId !== id; cardId = predecessors.get(cardId))
    cyclePath.unshift(cardId);
  return [id, ...cyclePath];
}
