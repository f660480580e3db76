import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { CardSummary } from '../../src/core/board/overview';
import type { CardStatus } from '../../src/core/project/card-enums';
import { getCardStatusLabel } from '../../src/protocol/labels';
import { Icon } from '../shared/controls';
import { t } from '../shared/l10n';
import { COLUMNS, type GroupId, GROUP_ICONS } from './groups';

const DRAG_THRESHOLD_PX = 5;

export interface DragState {
  card: CardSummary;
  x: number;
  y: number;
  /** The status of the drop target under the pointer. */
  over?: CardStatus;
}

function findDropStatus(x: number, y: number): CardStatus | undefined {
  const id = document.elementFromPoint(x, y)?.closest('[data-drop]')?.getAttribute('data-drop');
  return COLUMNS.find((state) => state === id);
}

/** Implements dragging with pointer events, because a native drag ends when its virtualized row is unmounted. */
export function useDrag(
  onDrop: (card: CardSummary, to: CardStatus) => void,
): [DragState | undefined, (pointerDown: PointerEvent, card: CardSummary) => void] {
  const [drag, setDrag] = useState<DragState>();
  const beginDrag = (pointerDown: PointerEvent, card: CardSummary): void => {
    if (pointerDown.button !== 0 || pointerDown.pointerType === 'touch') return;
    const abortController = new AbortController();
    const { signal } = abortController;
    let isDragging = false;
    const endDrag = (): void => {
      abortController.abort();
      setDrag(undefined);
    };
    const onPointerMove = ({ clientX: x, clientY: y, buttons }: PointerEvent): void => {
      if (buttons === 0) return endDrag();
      if (!isDragging && Math.hypot(x - pointerDown.clientX, y - pointerDown.clientY) < DRAG_THRESHOLD_PX) return;
      // Pointer capture also prevents the release from firing a click on the card.
      if (!isDragging) document.body.setPointerCapture(pointerDown.pointerId);
      isDragging = true;
      setDrag({ card, x, y, over: findDropStatus(x, y) });
    };
    const onPointerUp = ({ clientX, clientY }: PointerEvent): void => {
      const to = isDragging && findDropStatus(clientX, clientY);
      endDrag();
      if (to && to !== card.status) onDrop(card, to);
    };
    window.addEventListener('pointermove', onPointerMove, { signal });
    window.addEventListener('pointerup', onPointerUp, { signal });
    window.addEventListener('pointercancel', endDrag, { signal });
    window.addEventListener('keydown', ({ key }) => key === 'Escape' && endDrag(), { signal });
  };
  return [drag, beginDrag];
}

/** Returns the CSS classes of group `id` as a drop target, or '' if it is not one. */
export function getDropClass(drag: DragState | undefined, id: GroupId): string {
  if (!drag || id === 'needs' || id === drag.card.status) return '';
  return `${drag.card.targets.includes(id) ? 'legal' : 'illegal'} ${drag.over === id ? 'over' : ''}`;
}

/** Renders a drop target for every status, so that none needs scrolling, and a preview of the dragged card. */
export function DragLayer({ drag }: { drag: DragState }): VNode {
  return (
    <>
      <div class="tray" aria-hidden="true">
        {COLUMNS.map((state) => (
          <div key={state} class={`target ${getDropClass(drag, state)}`} data-drop={state}>
            <Icon name={GROUP_ICONS[state]} />
            <span class="truncate">{getCardStatusLabel(state, t)}</span>
          </div>
        ))}
      </div>
      <div class="ghost truncate" style={{ left: `${drag.x + 10}px`, top: `${drag.y - 30}px` }}>
        {drag.card.title}
      </div>
    </>
  );
}
