import type { RefObject, VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Trace } from '../../src/core/trace/trace';
import { t } from '../shared/l10n';
import { toPixelX } from './bars';
import { KEYS_HELP, findSpanForKey } from './keys';
import type { TraceLayout, PlacedSpan } from './layout';
import { formatOffset, type TimeRange, computeTicks } from './range';
import { ROW_HEIGHT_PX, TimelineRow } from './row';
import './timeline.css';

const OVERSCAN_ROW_COUNT = 8;
const TICK_SPACING_PX = 90;
/** A tick closer than this to the right edge has no label, because it would be clipped. */
const TICK_LABEL_PX = 40;
const DRAG_THRESHOLD_PX = 4;
/** A factor of 0 shows the whole trace. */
const ZOOM_FACTOR_BY_KEY: Record<string, number> = { '+': 2, '=': 2, '-': 0.5, '0': 0 };
const PAN_FRACTION_BY_KEY: Record<string, number> = { ArrowLeft: -0.25, ArrowRight: 0.25 };

interface TimelineProps {
  scroller: RefObject<HTMLDivElement | null>;
  trace: Trace;
  layout: TraceLayout;
  range: TimeRange;
  matches?: ReadonlySet<number>;
  selected?: PlacedSpan;
  onSelect: (index: number) => void;
  onOpen: () => void;
  onZoom: (factor: number, anchor?: number) => void;
  onZoomTo: (span: TimeRange) => void;
  onPan: (fraction: number) => void;
}

/** The time axis, and the rows that are in view. */
export function Timeline(props: TimelineProps): VNode {
  const { scroller, trace, layout, range, matches, selected, onSelect, onOpen, onZoom, onZoomTo, onPan } = props;
  const ruler = useRef<HTMLDivElement>(null);
  const { width, height } = useViewportSize(ruler, scroller);
  const [topRow, setTopRow] = useState(0);
  const scale = useMemo(() => ({ range, width }), [range, width]);
  const drag = useRef({ x: 0, moved: false, pressed: false });

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!selected || !element) return;
    const y = selected.row * ROW_HEIGHT_PX;
    element.scrollTop = Math.min(y, Math.max(element.scrollTop, y + 2 * ROW_HEIGHT_PX - element.clientHeight));
  }, [selected?.index, height]);

  const onWheel = (event: WheelEvent): void => {
    const { deltaX, deltaY, shiftKey, ctrlKey, metaKey, clientX } = event;
    const isOverAxis = event.target instanceof Element && event.target.closest('.axis');
    if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) onPan((deltaX || deltaY) / width);
    // A pinch arrives as the wheel with Ctrl.
    else if (ctrlKey || metaKey || isOverAxis)
      onZoom(2 ** (-deltaY / 200), Math.max(0, clientX - (ruler.current?.getBoundingClientRect().left ?? 0)) / width);
    else return;
    event.preventDefault();
  };

  const onPointerMove = ({ buttons, clientX }: PointerEvent): void => {
    const { x, moved, pressed } = drag.current;
    if (!pressed || buttons !== 1 || (!moved && Math.abs(x - clientX) < DRAG_THRESHOLD_PX)) return;
    drag.current = { x: clientX, moved: true, pressed };
    onPan((x - clientX) / width);
  };

  const onKeyDown = (event: KeyboardEvent): void => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [zoom, pan] = [ZOOM_FACTOR_BY_KEY[key], event.shiftKey ? PAN_FRACTION_BY_KEY[key] : undefined];
    const nextIndex = findSpanForKey(key, layout, selected, Math.floor(height / ROW_HEIGHT_PX));
    if (zoom !== undefined) onZoom(zoom);
    else if (pan !== undefined) onPan(pan);
    else if (nextIndex !== undefined) onSelect(nextIndex);
    else if (selected && (key === 'Enter' || key === ' ')) onOpen();
    else if (selected && key === 'f') onZoomTo(selected.span);
    else return;
    event.preventDefault();
  };

  const findEventSpan = ({ target }: MouseEvent): PlacedSpan | undefined =>
    layout.placed[Number((target as Element).closest<HTMLElement>('[data-span]')?.dataset.span)];

  const firstRow = Math.max(0, topRow - OVERSCAN_ROW_COUNT);
  const positions = Array.from(
    { length: Math.ceil(height / ROW_HEIGHT_PX) + 2 * OVERSCAN_ROW_COUNT },
    (_, i) => firstRow + i,
  );
  // The selected span's row is always rendered, because `aria-activedescendant` refers to its element.
  if (selected && !positions.includes(selected.row)) positions.push(selected.row);
  return (
    <div
      class="timeline"
      onWheel={onWheel}
      onPointerDown={({ clientX, target }) =>
        (drag.current = { x: clientX, moved: false, pressed: target !== scroller.current })
      }
      onPointerMove={onPointerMove}
    >
      <div class="axis" aria-hidden="true">
        <div class="lane" />
        <div class="ruler" ref={ruler}>
          {computeTicks(range, trace.start, width / TICK_SPACING_PX).map((tick) => (
            <span key={tick} class="tick" style={{ left: `${toPixelX(trace.start + tick, scale)}px` }}>
              {toPixelX(trace.start + tick, scale) < width - TICK_LABEL_PX && formatOffset(tick)}
            </span>
          ))}
        </div>
      </div>
      <p id="keys-help" hidden>
        {KEYS_HELP}
      </p>
      <div
        class="scroller"
        ref={scroller}
        role="listbox"
        tabIndex={0}
        aria-label={t('Timeline')}
        aria-describedby="keys-help"
        aria-activedescendant={selected ? `span-${selected.index}` : ''}
        data-spans={trace.spans.length}
        onScroll={(event) => setTopRow(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT_PX))}
        onKeyDown={onKeyDown}
        onClick={(event) => {
          const clickedSpan = findEventSpan(event);
          if (!clickedSpan || drag.current.moved) return;
          onSelect(clickedSpan.index);
          onOpen();
        }}
      >
        <div class="rows" style={{ height: `${layout.rows.length * ROW_HEIGHT_PX}px`, '--row': `${ROW_HEIGHT_PX}px` }}>
          {positions.map((position) => {
            const row = layout.rows[position];
            const selectedInRow = selected?.row === position ? selected : undefined;
            return (
              row && (
                <TimelineRow key={position} {...{ trace, row, position, scale, matches }} selected={selectedInRow} />
              )
            );
          })}
        </div>
        {layout.rows.length === 0 && <p class="empty muted">{t('No stage has started.')}</p>}
      </div>
    </div>
  );
}

/** Returns the client width of `widthElement` and the client height of `heightElement`, updated on resize. */
function useViewportSize(
  widthElement: RefObject<Element | null>,
  heightElement: RefObject<Element | null>,
): { width: number; height: number } {
  const [size, setSize] = useState({ width: 1, height: 0 });
  useLayoutEffect(() => {
    const updateSize = (): void =>
      setSize({ width: widthElement.current?.clientWidth || 1, height: heightElement.current?.clientHeight ?? 0 });
    const observer = new ResizeObserver(updateSize);
    for (const { current } of [widthElement, heightElement]) if (current) observer.observe(current);
    updateSize();
    return () => observer.disconnect();
  }, []);
  return size;
}
