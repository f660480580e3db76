import type { CardSummary } from '../../src/core/board/overview';
import { getSprintKey } from '../../src/core/board/sprint';
import { isFinalStatus, type CardStatus } from '../../src/core/project/card-enums';
import type { BoardLayout } from '../../src/protocol/board';
import { getCardStatusLabel } from '../../src/protocol/labels';
import { t } from '../shared/l10n';
import { createSearchMatcher } from '../shared/search';

/** `needs` is the Needs Attention group, which only the stacked layout has. */
export type GroupId = CardStatus | 'needs';

export interface CardGroup {
  id: GroupId;
  name: string;
  cards: CardSummary[];
}

/** An empty field matches every card. */
export interface CardFilter {
  text: string;
  role: string;
  sprint: string;
}

export const NO_FILTER: CardFilter = { text: '', role: '', sprint: '' };

export const GROUP_ICONS: Record<GroupId, string> = {
  needs: 'bell',
  todo: 'circle-large',
  doing: 'play-circle',
  review: 'eye',
  test: 'beaker',
  done: 'pass',
  accepted: 'pass-filled',
  returned: 'reply',
  blocked: 'circle-slash',
  cancelled: 'close',
};

/** The column order, left to right. */
export const COLUMNS: CardStatus[] = [
  'todo',
  'doing',
  'returned',
  'blocked',
  'review',
  'test',
  'done',
  'accepted',
  'cancelled',
];
/** The group order in the stacked layout. Active cards precede the backlog, which may be long. */
const STACKED_GROUPS: GroupId[] = ['needs', 'doing', 'returned', 'review', 'test', 'todo', 'accepted', 'cancelled'];

function getGroupId({ attentionReason, status }: CardSummary, layout: BoardLayout): GroupId {
  return attentionReason && layout === 'stacked' ? 'needs' : status;
}

function createCardMatcher({ text, role, sprint }: CardFilter): (card: CardSummary) => boolean {
  const matchesText = createSearchMatcher(text);
  const key = getSprintKey(sprint);
  return (card) => {
    if (role && card.owner !== role && card.assignee !== role) return false;
    if (sprint && getSprintKey(card.sprint ?? '') !== key) return false;
    return matchesText?.([card.id, card.title, card.owner, card.sprint, card.blocked, card.attentionReason]) ?? true;
  };
}

/** Groups the cards that match `filter`. Accepted and cancelled cards are sorted latest first, and others by number. */
export function groupCards(cards: Iterable<CardSummary>, filter: CardFilter, layout: BoardLayout): CardGroup[] {
  const groups = new Map<GroupId, CardSummary[]>(
    (layout === 'stacked' ? STACKED_GROUPS : COLUMNS).map((id) => [id, []]),
  );
  const matches = createCardMatcher(filter);
  for (const card of cards) {
    if (!matches(card)) continue;
    const id = getGroupId(card, layout);
    if (!groups.get(id)?.push(card)) groups.set(id, [card]);
  }
  const compareByNumber = ({ id: a }: CardSummary, { id: b }: CardSummary): number =>
    a.length - b.length || (a < b ? -1 : 1);
  return [...groups].map(([id, members]) => ({
    id,
    name: id === 'needs' ? t('Needs Attention') : getCardStatusLabel(id, t),
    cards: members.sort(id !== 'needs' && isFinalStatus(id) ? (a, b) => b.since - a.since : compareByNumber),
  }));
}

/** Returns one name for each sprint, merging spellings that have the same sprint key. */
export function listSprintNames(cards: Iterable<CardSummary>): string[] {
  const rawNames = new Set([...cards].flatMap(({ sprint }) => sprint ?? []));
  const names = new Map([...rawNames].map((name) => [getSprintKey(name), name]));
  return [...names.values()].sort((a, b) => a.localeCompare(b, undefined, { numeric: true }));
}
