import type { Point, Rect, Size } from '../shared/drawing/geometry';
import { arrangeRows, type RowSlot } from '../shared/drawing/rows';
import { formatLinkLabel, type StageLink } from './layout-scopes';

/** The length of the straight segment on either side of a bend. */
const BEND_MARGIN = 14;
const LABEL_HEIGHT = 22;
/** The height of the diagonal segment of a bend between two rows that both have several slots. */
const SLANT_HEIGHT = 22;

export interface LinkRoute {
  link: StageLink;
  path: Point[];
  /** The label's text and center. */
  label?: Point & { text: string };
}

export interface ScopeLayout {
  rects: Map<string, Rect>;
  routes: LinkRoute[];
  /** Starts at y = 0, with the first row centred on x = 0. */
  bounds: Rect;
}

/** The y coordinates of a row's top and bottom, and of the start and end of the edge bends below it. */
interface RowBand {
  top: number;
  bottom: number;
  bendStartY: number;
  bendEndY: number;
}

/** Positions the stages of one scope, and routes `links` through the gaps between them. */
export function arrangeScope(sizes: Map<string, Size>, links: StageLink[]): ScopeLayout {
  const { rows, slots, tracks } = arrangeRows(sizes, links);
  const labels = new Map<StageLink, LabelAnchor>();
  for (const [link, track] of tracks) {
    const anchor = findLabelAnchor(formatLinkLabel(link), track);
    if (anchor) labels.set(link, anchor);
  }
  const getBand = computeRowBands(rows, [...labels.values()]);

  const routes = [...tracks].map(([link, track]): LinkRoute => {
    const path: Point[] = [];
    for (const [index, slot] of track.entries()) {
      const next = track[index + 1];
      const { top, bendStartY, bendEndY } = getBand(slot);
      if (index === 0) path.push({ x: slot.x, y: top + slot.height });
      if (!next) path.push({ x: slot.x, y: top });
      else if (next.x !== slot.x) path.push({ x: slot.x, y: bendStartY }, { x: next.x, y: bendEndY });
    }
    const anchor = labels.get(link);
    return { link, path, label: anchor && { text: anchor.text, ...computeLabelPoint(anchor, getBand(anchor.upper)) } };
  });

  const rects = new Map<string, Rect>();
  for (const [id, slot] of slots) {
    rects.set(id, { x: slot.x - slot.width / 2, y: getBand(slot).top, width: slot.width, height: slot.height });
  }
  const allSlots = rows.flat();
  const left = allSlots.reduce((minX, { x, width }) => Math.min(minX, x - width / 2), 0);
  const right = allSlots.reduce((maxX, { x, width }) => Math.max(maxX, x + width / 2), 0);
  const last = allSlots.at(-1);
  return { rects, routes, bounds: { x: left, y: 0, width: right - left, height: last ? getBand(last).bottom : 0 } };
}

/** A label's position on the edge segment from `upper` to `lower`: before its bend, on it, or after it. */
interface LabelAnchor {
  text: string;
  side: 'leaving' | 'between' | 'arriving';
  upper: RowSlot;
  lower: RowSlot;
}

/** Chooses a segment of `track` for the label `text`, preferring one that no other edge shares. */
function findLabelAnchor(text: string, track: RowSlot[]): LabelAnchor | undefined {
  const [from, second] = track;
  const [beforeLast, to] = track.slice(-2);
  if (!text || !from || !second || !beforeLast || !to) return undefined;
  if (from.outgoing === 1) return { text, side: 'leaving', upper: from, lower: second };
  if (to.incoming === 1) return { text, side: 'arriving', upper: beforeLast, lower: to };
  return { text, side: second.above.size === 1 ? 'arriving' : 'between', upper: from, lower: second };
}

function computeLabelPoint({ side, upper, lower }: LabelAnchor, band: RowBand): Point {
  switch (side) {
    case 'leaving':
      return { x: upper.x, y: band.top + upper.height + (BEND_MARGIN + LABEL_HEIGHT) / 2 };
    case 'between':
      return { x: (upper.x + lower.x) / 2, y: (band.bendStartY + band.bendEndY) / 2 };
    case 'arriving':
      return { x: lower.x, y: band.bendEndY + (BEND_MARGIN + LABEL_HEIGHT) / 2 - 2 };
  }
}

function computeRowBands(rows: RowSlot[][], labels: LabelAnchor[]): (slot: RowSlot) => RowBand {
  const labeledSides = new Set(labels.map(({ side, upper }) => `${side} ${upper.row}`));
  let top = 0;
  const bands = rows.map((row, index): RowBand => {
    const getBendMargin = (side: LabelAnchor['side']): number =>
      BEND_MARGIN + (labeledSides.has(`${side} ${index}`) ? LABEL_HEIGHT : 0);
    // Square bends merge into one line, which is unambiguous only when all of them share a source or a target.
    const isSlanted = row.length > 1 && (rows[index + 1]?.length ?? 0) > 1;
    const bottom = top + row.reduce((maxHeight, { height }) => Math.max(maxHeight, height), 0);
    const bendStartY = bottom + getBendMargin('leaving');
    const band = { top, bottom, bendStartY, bendEndY: bendStartY + (isSlanted ? SLANT_HEIGHT : 0) };
    top = band.bendEndY + getBendMargin('arriving') + 2;
    return band;
  });
  return ({ row }) => bands[row] as RowBand;
}
