import cytoscape, { type Core, type ElementDefinition, type EventObjectNode } from 'cytoscape';
import { onThemeChange } from '../theme';
import { Camera } from './camera';
import type { Rect } from './geometry';
import { createStylesheet } from './stylesheet';

export interface Viewport {
  /** The visible rectangle, in drawing coordinates. */
  extent: Rect;
  zoom: number;
}

export interface CanvasEvents {
  onView: (view: Viewport) => void;
  onSelect: (node: string | undefined) => void;
  onHover: (node: string | undefined) => void;
}

/** Wraps the cytoscape instance, which draws nodes and edges and handles pointer input. */
export class Canvas {
  readonly camera: Camera;
  private readonly cy: Core;
  private readonly stopWatchingTheme: () => void;
  private readonly resizeObserver: ResizeObserver;
  /** The definition that each element was drawn from, by id. */
  private drawnDefinitions = new Map<string, string>();
  private selectedRect: Rect | undefined;

  constructor(container: HTMLElement, { onView, onSelect, onHover }: CanvasEvents) {
    const cy = cytoscape({
      container,
      style: createStylesheet(),
      minZoom: 0.001,
      autoungrabify: true,
      autounselectify: true,
      boxSelectionEnabled: false,
    });
    this.cy = cy;
    this.camera = new Camera(cy);

    cy.on('viewport resize', () => {
      const { x1, y1, w, h } = cy.extent();
      onView({ extent: { x: x1, y: y1, width: w, height: h }, zoom: cy.zoom() });
    });
    cy.on('tap', ({ target }) => onSelect(target === cy ? undefined : (target as EventObjectNode['target']).id()));
    cy.on('mouseover', 'node', ({ target }: EventObjectNode) => onHover(target.id()));
    cy.on('mouseout', 'node', () => onHover(undefined));

    this.stopWatchingTheme = onThemeChange(() => cy.style(createStylesheet()));
    this.resizeObserver = new ResizeObserver(() => {
      this.camera.resize();
      if (this.selectedRect) this.camera.reveal(this.selectedRect);
    });
    this.resizeObserver.observe(container);
  }

  /** Draws `elements`, replacing only those that changed, since most edits move nothing. */
  draw(elements: ElementDefinition[], bounds: Rect): void {
    const { cy } = this;
    const definitions = new Map(elements.map((element) => [element.data.id ?? '', JSON.stringify(element)]));
    cy.batch(() => {
      cy.remove(
        cy.elements().filter((element) => definitions.get(element.id()) !== this.drawnDefinitions.get(element.id())),
      );
      cy.add(elements.filter(({ data }) => cy.getElementById(data.id ?? '').empty()));
    });
    this.drawnDefinitions = definitions;
    this.camera.setBounds(bounds);
  }

  /** Sets each element's `state` data, by which the stylesheet colors it. */
  showStates(states: [id: string, state: string][]): void {
    this.cy.batch(() => {
      for (const [id, state] of states) {
        const element = this.cy.getElementById(id);
        if (element.data('state') !== state) element.data('state', state);
      }
    });
  }

  showSelection(id: string | undefined, rect: Rect | undefined): void {
    this.cy.nodes('.chosen').removeClass('chosen');
    if (id !== undefined) this.cy.getElementById(id).addClass('chosen');
    this.selectedRect = rect;
  }

  destroy(): void {
    this.stopWatchingTheme();
    this.resizeObserver.disconnect();
    this.cy.destroy();
  }
}
