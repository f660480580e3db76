import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { CardSummary } from '../../src/core/board/overview';
import type { BoardLayout } from '../../src/protocol/board';
import { Icon } from '../shared/controls';
import { t } from '../shared/l10n';
import { CardBody, describeCard } from './card';
import './cards.css';
import { DragLayer, getDropClass, useDrag } from './drag';
import type { CardGroup, GroupId } from './groups';
import { performRunAction } from './run';
import { moveCard, usePersistedState } from './host';
import { type BoardRow, buildLanes, findNextRow } from './lanes';
import { VirtualList } from './virtual-list';

interface CardsProps {
  groups: CardGroup[];
  layout: BoardLayout;
  now: number;
  /** Whether a search is active, which expands the collapsed groups. */
  isSearching: boolean;
  selectedIds: string[];
  /** Each new object moves the focus to that card. */
  focus?: { card: string };
  onToggleSelection: (id: string) => void;
  onOpen: (id: string) => void;
  onMenu: (card: CardSummary, anchorRect: DOMRect) => void;
}

/** Renders the card groups, stacked or in columns, as one ARIA tree with keyboard navigation. */
export function Cards(props: CardsProps): VNode {
  const { groups, layout, now, isSearching, selectedIds, focus, onToggleSelection, onOpen, onMenu } = props;
  const tree = useRef<HTMLDivElement>(null);
  const [collapsed, setCollapsed] = usePersistedState<GroupId[]>('collapsed', ['accepted', 'cancelled']);
  // The key of the row that has the keyboard focus: a card id, or a group id for a heading.
  const [cursor, setCursor] = useState<string>();
  const isFocusPending = useRef(false);
  const [drag, beginDrag] = useDrag(moveCard);
  const lanes = useMemo(
    () => buildLanes(groups, layout, isSearching ? [] : collapsed),
    [groups, layout, collapsed, isSearching],
  );
  // If the cursor's card has moved into a collapsed group, that group's heading is the active row.
  const activeRow = useMemo(() => {
    const rows = lanes.flat();
    const isHeadingOfCursor = ({ card, group }: BoardRow): boolean =>
      !card && group.cards.some(({ id }) => id === cursor);
    return rows.find(({ key }) => key === cursor) ?? rows.find(isHeadingOfCursor) ?? rows[0];
  }, [lanes, cursor]);

  const getActiveElement = (): HTMLElement | null | undefined =>
    tree.current?.querySelector<HTMLElement>('[tabindex="0"]');
  const revealColumn = (): void =>
    getActiveElement()?.closest('.column')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  const focusActive = (): void => {
    getActiveElement()?.focus();
    revealColumn();
  };
  // Opening the details pane narrows the columns, so scroll the active card's column back into view.
  useLayoutEffect(() => {
    const observer = new ResizeObserver(revealColumn);
    if (tree.current) observer.observe(tree.current);
    return () => observer.disconnect();
  }, []);
  const moveCursor = (key: string): void => {
    isFocusPending.current = key !== cursor;
    if (key === cursor) focusActive();
    else setCursor(key);
  };
  // A moved card gets a new element, so the focus must be restored.
  const hadFocus = document.hasFocus() && tree.current?.contains(document.activeElement);
  useLayoutEffect(() => {
    if (isFocusPending.current || (hadFocus && !tree.current?.contains(document.activeElement))) focusActive();
    isFocusPending.current = false;
  });
  useLayoutEffect(() => focus && moveCursor(focus.card), [focus]);

  /**
   * Toggles a heading's group. On a card, `choose` toggles its selection, `menu` opens its menu, and others open it.
   */
  const performAction = ({ card, group: { id } }: BoardRow, action: string | undefined, element: Element): void => {
    if (!card)
      setCollapsed(collapsed.includes(id) ? collapsed.filter((groupId) => groupId !== id) : [...collapsed, id]);
    else if (action === 'choose') onToggleSelection(card.id);
    else if (action === 'menu') onMenu(card, element.getBoundingClientRect());
    else onOpen(card.id);
  };

  const handleKeyDown = (event: KeyboardEvent, row: BoardRow, element: Element): void => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const shouldToggleGroup = layout === 'stacked' && !row.card && key === (row.isOpen ? 'ArrowLeft' : 'ArrowRight');
    const nextRow = findNextRow(lanes, row, key);
    if (nextRow) moveCursor(nextRow.key);
    else if (key === 'Enter' || key === ' ' || shouldToggleGroup)
      performAction(row, key === ' ' ? 'choose' : undefined, element);
    else if (row.card && key.toLowerCase() === 'm') performAction(row, 'menu', element);
    else if (row.card && key === 'ArrowLeft') moveCursor(row.group.id);
    else return;
    event.preventDefault();
  };

  const renderRow = (row: BoardRow, bounds?: { top: number; height: number }): VNode => {
    const { key, card, group, isOpen } = row;
    const isDragged = card !== undefined && card.id === drag?.card.id;
    return (
      <div
        key={key}
        role="treeitem"
        class={`${card ? 'card' : 'heading'} ${isDragged ? 'dragged' : ''} ${card ? '' : getDropClass(drag, group.id)}`}
        style={bounds && { top: `${bounds.top}px`, height: `${bounds.height}px` }}
        tabIndex={row === activeRow ? 0 : -1}
        aria-level={card ? 2 : 1}
        aria-label={card ? describeCard(card, now) : `${group.name}, ${group.cards.length}`}
        aria-expanded={card ? undefined : isOpen}
        aria-selected={card && selectedIds.includes(key)}
        aria-posinset={card && row.position}
        aria-setsize={card && group.cards.length}
        data-card={card?.id}
        data-status={card?.status}
        data-drop={group.id}
        onKeyDown={(event) => handleKeyDown(event, row, event.currentTarget)}
        onPointerDown={(event) => {
          setCursor(key);
          if (card) beginDrag(event, card);
        }}
        onClick={({ target, currentTarget, ctrlKey, metaKey }) => {
          const action = (target as Element).closest<HTMLElement>('[data-action]')?.dataset.action;
          if (card && performRunAction(card, action)) return;
          performAction(row, ctrlKey || metaKey ? 'choose' : action, currentTarget);
        }}
        onContextMenu={(event) => {
          event.preventDefault();
          if (card) performAction(row, 'menu', event.currentTarget);
        }}
      >
        {card ? (
          <CardBody card={card} now={now} isSelected={selectedIds.includes(key)} />
        ) : (
          <Heading {...{ group, isOpen }} />
        )}
      </div>
    );
  };

  const renderColumn = ([heading, ...rows]: BoardRow[]): VNode | undefined =>
    heading && (
      <div
        key={heading.key}
        role="none"
        class={`column ${heading.isOpen ? '' : 'narrow'} ${getDropClass(drag, heading.group.id)}`}
        data-drop={heading.key}
      >
        {renderRow(heading)}
        {heading.isOpen && <VirtualList rows={rows} pinnedKey={activeRow?.key} renderRow={renderRow} />}
      </div>
    );

  return (
    <>
      <div ref={tree} class={`cards ${layout}`} role="tree" aria-label={t('Cards. M moves one.')} aria-multiselectable>
        {layout === 'columns' ? (
          lanes.map(renderColumn)
        ) : (
          <VirtualList rows={lanes[0] ?? []} pinnedKey={activeRow?.key} renderRow={renderRow} />
        )}
      </div>
      {drag && <DragLayer drag={drag} />}
    </>
  );
}

function Heading({ group, isOpen }: Pick<BoardRow, 'group' | 'isOpen'>): VNode {
  return (
    <>
      <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
      <span class="name truncate">{group.name} </span>
      <span class={group.cards.length > 0 ? 'count' : 'count none'}>{group.cards.length}</span>
    </>
  );
}
