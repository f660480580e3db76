import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { IconButton } from '../controls';
import { t } from '../l10n';
import type { Camera } from './camera';
import { Canvas, type CanvasEvents, type Viewport } from './canvas';
import './frame.css';
import type { Rect } from './geometry';

const ZOOM_STEP = 1.25;
const SCROLL_STEP = 60;
/** Below this zoom the overlay is not rendered: its text is unreadable, and too many elements are in view. */
const MIN_TEXT_ZOOM = 0.25;

/** The callbacks must keep their identity between renders. */
interface FrameProps extends Omit<CanvasEvents, 'onView'> {
  label: string;
  /** The tooltip of the node under the pointer. */
  tooltip?: string;
  concealed?: boolean;
  onCanvas: (canvas: Canvas) => void;
  /** Renders the text and icons within `extent` as HTML, because a canvas label has one font, one color and no icon. */
  overlay: (extent: Rect) => ComponentChildren;
}

/** A canvas that scrolls and zooms, with an HTML overlay. */
export function CanvasFrame({ label, tooltip, concealed, onCanvas, onSelect, onHover, overlay }: FrameProps): VNode {
  const container = useRef<HTMLDivElement>(null);
  const [camera, setCamera] = useState<Camera>();
  const [view, onView] = useState<Viewport>();
  useLayoutEffect(() => {
    if (!container.current) return;
    const canvas = new Canvas(container.current, { onView, onSelect, onHover });
    setCamera(canvas.camera);
    onCanvas(canvas);
    return () => canvas.destroy();
  }, [onCanvas, onSelect, onHover]);
  return (
    <div
      class={`graph-frame ${concealed ? 'concealed' : ''} ${tooltip ? 'pointing' : ''}`}
      role="img"
      aria-label={label}
      title={tooltip ?? ''}
      tabIndex={0}
      onKeyDown={(event) => camera && handleKeyDown(camera, event)}
      onWheelCapture={(event) => camera && handleWheel(camera, event)}
    >
      <div id="graph" ref={container} />
      {view && !concealed && view.zoom >= MIN_TEXT_ZOOM && (
        <div
          class="cards"
          style={{ transform: `scale(${view.zoom}) translate(${-view.extent.x}px, ${-view.extent.y}px)` }}
        >
          {overlay(view.extent)}
        </div>
      )}
    </div>
  );
}

export function ZoomButtons({ camera }: { camera: Camera }): VNode {
  return (
    <>
      <IconButton icon="zoom-out" label={t('Zoom out')} onClick={() => camera.zoomViewport(1 / ZOOM_STEP)} />
      <IconButton icon="zoom-in" label={t('Zoom in')} onClick={() => camera.zoomViewport(ZOOM_STEP)} />
      <IconButton icon="screen-full" label={t('Fit to view')} onClick={() => camera.fit()} />
    </>
  );
}

/** Returns the CSS that positions an overlay element at a rectangle in drawing coordinates. */
export function toPositionStyle({ x, y, width, height }: Rect): Record<string, string> {
  return { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
}

/**
 * Scrolls on a wheel event, as an editor does, where cytoscape would zoom. Zooms with Ctrl, which a pinch also sets.
 */
function handleWheel(camera: Camera, event: WheelEvent): void {
  event.preventDefault();
  event.stopPropagation();
  const { deltaX, deltaY } = event;
  if (event.ctrlKey || event.metaKey) {
    camera.zoomViewport(2 ** (-Math.max(-30, Math.min(30, deltaY)) / 100), { x: event.offsetX, y: event.offsetY });
  } else {
    camera.scrollViewport(event.shiftKey && deltaX === 0 ? { x: deltaY, y: 0 } : { x: deltaX, y: deltaY });
  }
}

function handleKeyDown(camera: Camera, event: KeyboardEvent): void {
  const createScrollAction = (x: number, y: number) => (): void =>
    camera.scrollViewport({ x: x * SCROLL_STEP, y: y * SCROLL_STEP });
  const createZoomAction = (factor: number) => (): void => camera.zoomViewport(factor);
  const action = {
    ArrowLeft: createScrollAction(-1, 0),
    ArrowRight: createScrollAction(1, 0),
    ArrowUp: createScrollAction(0, -1),
    ArrowDown: createScrollAction(0, 1),
    '+': createZoomAction(ZOOM_STEP),
    '=': createZoomAction(ZOOM_STEP),
    '-': createZoomAction(1 / ZOOM_STEP),
    '0': () => camera.fit(),
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}
