import { NODE_KINDS } from '../../src/core/graph/kinds';
import type { LinkEndpoints } from '../shared/drawing/elements';
import type { Point, Rect, Size } from '../shared/drawing/geometry';
import { arrangeRows, type RowSlot } from '../shared/drawing/rows';
import type { GraphScene, SceneShape } from './scenes';

const NODE_HEIGHT = 28;
const ROW_GAP = 52;
const LANE_WIDTH = 8;
/** The width of a node's icon and padding, and of one character of its label. */
const [NODE_PADDING, CHARACTER_WIDTH] = [48, 7.4];
const [MIN_NODE_WIDTH, MAX_NODE_WIDTH] = [90, 200];

export interface SceneLayout {
  placed: { shape: SceneShape; rect: Rect }[];
  routes: { link: LinkEndpoints; path: Point[] }[];
  bounds: Rect;
}

/** Sorts the shapes by kind, and topologically within a kind. */
function sortShapes({ shapes, links }: GraphScene): SceneShape[] {
  const ordered = new Set<SceneShape>();
  const visited = new Set<SceneShape>();
  const visit = (shape: SceneShape): void => {
    if (visited.has(shape)) return;
    visited.add(shape);
    for (const { from } of links.filter(({ to }) => to === shape.key))
      shapes.filter(({ key, kind }) => key === from && kind === shape.kind).forEach(visit);
    ordered.add(shape);
  };
  const getRank = ({ kind }: SceneShape): number => NODE_KINDS.indexOf(kind === 'domain' ? 'agent' : kind);
  shapes.toSorted((a, b) => getRank(a) - getRank(b)).forEach(visit);
  return [...ordered];
}

/**
 * Lays out `scene` with `arrangeRows`. The result is transposed to run left to right unless `scene.runsDown`, because
 * labels are wide.
 */
export function computeSceneLayout(scene: GraphScene): SceneLayout {
  const shapes = sortShapes(scene);
  const getWidth = ({ label, count }: SceneShape): number =>
    Math.min(
      MAX_NODE_WIDTH,
      Math.max(MIN_NODE_WIDTH, NODE_PADDING + CHARACTER_WIDTH * `${label} ${count ?? ''}`.length),
    );
  const transposePoint = <T extends Point>(point: T): T =>
    scene.runsDown ? point : { ...point, x: point.y, y: point.x };
  const transposeSize = <T extends Size>(size: T): T =>
    scene.runsDown ? size : { ...size, width: size.height, height: size.width };
  const sizes = new Map(
    shapes.map((shape) => [shape.key, transposeSize({ width: getWidth(shape), height: NODE_HEIGHT })]),
  );
  const order = [...sizes.keys()];
  // `arrangeRows` ignores a link that points backward, so such a link is reversed, and its path is reversed back.
  const spans = scene.links.map((link) =>
    order.indexOf(link.from) < order.indexOf(link.to) ? { ...link, link } : { from: link.to, to: link.from, link },
  );
  const { rows, slots, tracks } = arrangeRows(sizes, spans, LANE_WIDTH);

  const heights = rows.map((row) => Math.max(...row.map(({ height }) => height)));
  const getSlotRect = ({ row, x, width }: RowSlot): Rect => ({
    x: x - width / 2,
    y: heights.slice(0, row).reduce((sum, rowHeight) => sum + rowHeight + ROW_GAP, 0),
    width,
    height: heights[row] ?? 0,
  });
  const routes = [...tracks].map(([{ from, link }, track]) => {
    const path = track
      .map(getSlotRect)
      .flatMap(({ x, y, width, height }) =>
        [y, y + height].map((side) => transposePoint({ x: x + width / 2, y: side })),
      )
      .slice(1, -1);
    return { link, path: from === link.from ? path : path.reverse() };
  });
  const placed = shapes.flatMap((shape) => {
    const slot = slots.get(shape.key);
    return slot ? [{ shape, rect: transposeSize(transposePoint(getSlotRect(slot))) }] : [];
  });
  const rects = rows.flat().map(getSlotRect);
  const left = Math.min(0, ...rects.map(({ x }) => x));
  const width = Math.max(1, ...rects.map((rect) => rect.x + rect.width - left));
  const height = Math.max(1, ...rects.map((rect) => rect.y + rect.height));
  return { placed, routes, bounds: transposeSize(transposePoint({ x: left, y: 0, width, height })) };
}
