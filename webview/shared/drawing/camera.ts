import type { Core } from 'cytoscape';
import type { Point, Rect } from './geometry';

const MARGIN = 16;
/** Below this zoom a card's small text is hard to read, so a large workflow scrolls instead. */
const READABLE_ZOOM = 0.82;
/** The minimum zoom that is used to fit the drawing's whole width. */
const MIN_FIT_WIDTH_ZOOM = 0.6;
const MAX_ZOOM = 2.5;
/** The length of the drawing that stays in view at any scroll position. */
const MIN_VISIBLE_PX = 96;

/** Controls the pan and zoom of a cytoscape viewport. */
export class Camera {
  private bounds: Rect | undefined;
  private width = 0;
  /** Whether the user has panned or zoomed. Until then, the viewport is reset whenever the panel's width changes. */
  private isUserControlled = false;
  /** Whether the last request was `fit`, which is then repeated on every resize. */
  private isFitted = false;
  private followedRect: Rect | undefined;
  private isFollowing = true;

  constructor(private readonly cy: Core) {
    cy.on('dragpan pinchzoom', () => {
      this.markUserControlled();
    });
  }

  /** Sets the drawing's bounds. After the first call, the viewport moves only if the drawing would be out of view. */
  setBounds(bounds: Rect): void {
    const isFirstBounds = !this.bounds?.height;
    this.bounds = bounds;
    if (isFirstBounds) this.resetViewport();
    else this.panViewport({ x: 0, y: 0 });
  }

  resize(): void {
    this.cy.resize();
    const widthDelta = this.cy.width() - this.width;
    this.width = this.cy.width();
    if (this.isFitted) return this.fit();
    if (this.isUserControlled) this.panViewport({ x: widthDelta / 2, y: 0 });
    else if (widthDelta !== 0) this.resetViewport();
    this.follow(this.followedRect);
  }

  fit(): void {
    if (!this.bounds) return;
    const { x, y, width, height } = this.bounds;
    const zoom = Math.min(1, (this.cy.width() - 2 * MARGIN) / width, (this.cy.height() - 2 * MARGIN) / height);
    this.width = this.cy.width();
    this.markUserControlled();
    this.isFitted = true;
    // A hidden panel has no size.
    if (zoom > 0)
      this.cy.viewport({ zoom, pan: { x: this.cy.width() / 2 - (x + width / 2) * zoom, y: MARGIN - y * zoom } });
  }

  zoomViewport(factor: number, anchor: Point = { x: this.cy.width() / 2, y: this.cy.height() / 2 }): void {
    this.markUserControlled();
    this.cy.zoom({ level: Math.min(MAX_ZOOM, this.cy.zoom() * factor), renderedPosition: anchor });
    this.panViewport({ x: 0, y: 0 });
  }

  scrollViewport(distance: Point): void {
    this.markUserControlled();
    this.panViewport({ x: -distance.x, y: -distance.y });
  }

  /** Scrolls the minimum distance that shows `rect`, or its top left corner if it is larger than the viewport. */
  reveal(rect: Rect): void {
    const { x, y, width, height } = this.toScreenRect(rect);
    const computeScrollDelta = (start: number, length: number, viewportLength: number): number =>
      Math.max(MARGIN - start, Math.min(0, viewportLength - MARGIN - start - length));
    this.panViewport({
      x: computeScrollDelta(x, width, this.cy.width()),
      y: computeScrollDelta(y, height, this.cy.height()),
    });
  }

  /** Keeps `rect` in view, until the user pans or zooms. */
  follow(rect: Rect | undefined): void {
    this.followedRect = rect;
    // A hidden panel has no size.
    if (rect && this.isFollowing && this.cy.height() > 0) this.reveal(rect);
  }

  resumeFollowing(): void {
    this.isFollowing = true;
  }

  private markUserControlled(): void {
    this.isFollowing = false;
    this.isUserControlled = true;
    this.isFitted = false;
  }

  /**
   * Shows the top of the drawing, fitted to its width if that is readable, or else centered on its first row at x = 0.
   */
  private resetViewport(): void {
    if (!this.bounds) return;
    const { x, width } = this.bounds;
    this.width = this.cy.width();
    const fitZoom = Math.min(1, (this.width - 2 * MARGIN) / width);
    const zoom = fitZoom >= MIN_FIT_WIDTH_ZOOM ? fitZoom : READABLE_ZOOM;
    const center = width * zoom <= this.width ? x + width / 2 : 0;
    this.cy.viewport({ zoom, pan: { x: Math.round(this.width / 2 - center * zoom), y: MARGIN } });
  }

  /**
   * Pans by `distance`, limited so that part of the drawing stays in view. A zero `distance` only applies that limit.
   */
  private panViewport(distance: Point): void {
    if (!this.bounds) return;
    const { x, y, width, height } = this.toScreenRect(this.bounds);
    const clampDelta = (requestedDelta: number, start: number, length: number, viewportLength: number): number => {
      const minVisibleLength = Math.min(MIN_VISIBLE_PX, length);
      return Math.max(
        minVisibleLength - start - length,
        Math.min(requestedDelta, viewportLength - minVisibleLength - start),
      );
    };
    this.cy.panBy({
      x: clampDelta(distance.x, x, width, this.cy.width()),
      y: clampDelta(distance.y, y, height, this.cy.height()),
    });
  }

  private toScreenRect({ x, y, width, height }: Rect): Rect {
    const zoom = this.cy.zoom();
    const pan = this.cy.pan();
    return { x: x * zoom + pan.x, y: y * zoom + pan.y, width: width * zoom, height: height * zoom };
  }
}
