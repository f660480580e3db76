import type { ElementDefinition } from 'cytoscape';
import { getCenter, type Point, type Rect } from './geometry';

export interface LinkEndpoints {
  from: string;
  to: string;
}

/** Returns an edge's id. Node and edge ids share one namespace, and no node id contains a line break. */
export function getEdgeId({ from, to }: LinkEndpoints): string {
  return `${from}\n${to}`;
}

export function createElements(
  shapes: { id: string; rect: Rect; classes: string[] }[],
  routes: { link: LinkEndpoints; path: Point[] }[],
): ElementDefinition[] {
  const centers = new Map(shapes.map(({ id, rect }) => [id, getCenter(rect)]));
  const nodes = shapes.map(({ id, rect, classes }, order): ElementDefinition => ({
    data: { id, width: rect.width, height: rect.height, order },
    position: getCenter(rect),
    classes,
    pannable: true,
  }));
  const edges = routes.flatMap(({ link, path }): ElementDefinition[] => {
    const [start, ...bends] = path;
    const end = bends.pop();
    const source = centers.get(link.from);
    const target = centers.get(link.to);
    if (!start || !end || !source || !target) return [];
    const data = {
      id: getEdgeId(link),
      source: link.from,
      target: link.to,
      start: [start.x - source.x, start.y - source.y],
      end: [end.x - target.x, end.y - target.y],
      ...computeSegments(start, bends, end),
    };
    return [{ data, classes: bends.length > 0 ? ['bent'] : [] }];
  });
  return [...nodes, ...edges];
}

/**
 * Converts `bends` to cytoscape's format: a fraction along the line from `start` to `end`, and a perpendicular
 * distance.
 */
function computeSegments(start: Point, bends: Point[], end: Point): { weights: number[]; distances: number[] } {
  const dx = end.x - start.x;
  const dy = end.y - start.y;
  const length = Math.hypot(dx, dy);
  return {
    weights: bends.map(({ x, y }) => ((x - start.x) * dx + (y - start.y) * dy) / length ** 2),
    distances: bends.map(({ x, y }) => ((y - start.y) * dx - (x - start.x) * dy) / length),
  };
}
