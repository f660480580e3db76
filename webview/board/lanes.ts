import type { CardSummary } from '../../src/core/board/overview';
import type { BoardLayout } from '../../src/protocol/board';
import { listCardBadges } from './card';
import type { CardGroup, GroupId } from './groups';
import type { VirtualRow } from './virtual-list';

/** Must match the line heights in card.css. */
const ROW_HEIGHTS_PX = { stacked: { heading: 24, card: 44 }, columns: { heading: 32, card: 76 } };
const BADGES_HEIGHT_PX = 18;

/** A group's heading, or one of its cards. */
export interface BoardRow extends VirtualRow {
  group: CardGroup;
  /** Whether `group` is expanded. */
  isOpen: boolean;
  card?: CardSummary;
  /** The card's position in its group, starting at 1. It is 0 for a heading. */
  position: number;
}

/** Returns the rows of each independently scrolling list: one list in the stacked layout, or one per column. */
export function buildLanes(groups: CardGroup[], layout: BoardLayout, collapsed: GroupId[]): BoardRow[][] {
  const heights = ROW_HEIGHTS_PX[layout];
  const visibleGroups = groups.filter(({ id, cards }) => layout === 'columns' || id === 'needs' || cards.length > 0);
  const lanes = visibleGroups.map((group): BoardRow[] => {
    const isOpen = group.cards.length > 0 && !collapsed.includes(group.id);
    const cards = (isOpen ? group.cards : []).map((card, i) => {
      const height = heights.card + (card.diff || listCardBadges(card).length > 0 ? BADGES_HEIGHT_PX : 0);
      return { key: card.id, height, group, isOpen, card, position: i + 1 };
    });
    return [{ key: group.id, height: heights.heading, group, isOpen, position: 0 }, ...cards];
  });
  return layout === 'columns' ? lanes : [lanes.flat()];
}

/** Returns the row to which the navigation key `key` moves from row `from`, or `undefined` for other keys. */
export function findNextRow(lanes: BoardRow[][], from: BoardRow, key: string): BoardRow | undefined {
  const laneIndex = lanes.findIndex((rows) => rows.includes(from));
  const rowIndex = lanes[laneIndex]?.indexOf(from) ?? 0;
  const steps: Record<string, [across: number, down: number]> = {
    ArrowUp: [0, -1],
    ArrowDown: [0, 1],
    ArrowLeft: [-1, 0],
    ArrowRight: [1, 0],
    PageUp: [0, -10],
    PageDown: [0, 10],
    Home: [0, -Infinity],
    End: [0, Infinity],
  };
  const step = steps[key];
  const rows = step && lanes[laneIndex + step[0]];
  return step && rows?.[Math.max(0, Math.min(rows.length - 1, rowIndex + step[1]))];
}
