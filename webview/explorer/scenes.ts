import type { ExplanationStep } from '../../src/core/graph/explain';
import { getNodeId, toNodeKey, getNodeKind, type NodeKind } from '../../src/core/graph/kinds';
import type { ExplorerGraph } from '../../src/protocol/explorer';
import { getEdgeId, type LinkEndpoints } from '../shared/drawing/elements';
import { NODE_KIND_DISPLAY } from './kinds';

// A scene is a small subgraph. The side pane lists the omitted nodes.
const MAX_SHAPE_COUNT = 48;
const MAX_NEIGHBORS_PER_KIND = 6;

export interface SceneShape {
  key: string;
  kind: NodeKind;
  label: string;
  /** The number of nodes, if the shape represents a whole kind. */
  count?: number;
}

export interface GraphScene {
  shapes: SceneShape[];
  links: LinkEndpoints[];
  /** The number of nodes omitted because of the size limits. */
  omitted: number;
  /** Whether the layout runs top to bottom instead of left to right. */
  runsDown?: boolean;
}

const createShape = (key: string): SceneShape => ({ key, kind: getNodeKind(key), label: getNodeId(key) });

function createScene(shapes: SceneShape[], links: LinkEndpoints[], omitted = 0): GraphScene {
  const visibleShapes = shapes.slice(0, MAX_SHAPE_COUNT);
  const keys = new Set(visibleShapes.map(({ key }) => key));
  const visibleLinks = links.filter(({ from, to }) => from !== to && keys.has(from) && keys.has(to));
  return {
    shapes: visibleShapes,
    links: [...new Map(visibleLinks.map((link) => [getEdgeId(link), link])).values()],
    omitted: omitted + shapes.length - visibleShapes.length,
  };
}

/** Creates a scene with one shape per node kind. Each shape's key has an empty id. */
export function createOverviewScene({ nodes, edges }: ExplorerGraph): GraphScene {
  const getKindKey = (key: string): string => toNodeKey(getNodeKind(key), '');
  const shapes = [...Map.groupBy(nodes, ({ key }) => getKindKey(key))].map(([key, members]) => ({
    key,
    kind: getNodeKind(key),
    label: NODE_KIND_DISPLAY[getNodeKind(key)].plural,
    count: members.length,
  }));
  const links = edges.map(({ from, to, type }) => ({
    from: getKindKey(from),
    to: type === 'consults_domain_agent' && getNodeKind(from) === 'rule' ? toNodeKey('domain', '') : getKindKey(to),
  }));
  return { ...createScene(shapes, links), runsDown: true };
}

/** Maps a domain's key to its agent's key, because a domain has no edges. Returns other keys unchanged. */
export const resolveNodeKey = (key: string): string =>
  getNodeKind(key) === 'domain' ? toNodeKey('agent', getNodeId(key)) : key;

/** Creates a scene with the `expanded` nodes and a limited number of their neighbors of each visible kind. */
export function createNeighborhoodScene(
  { edges }: ExplorerGraph,
  expanded: string[],
  hiddenKinds: NodeKind[],
): GraphScene {
  const [visibleKeys, allKeys] = [new Set(expanded), new Set(expanded)];
  // Newest first, so that the size limit omits the neighbors of the oldest nodes.
  for (const key of expanded.toReversed()) {
    const neighborKeys = new Set(edges.flatMap(({ from, to }) => (from === key ? to : to === key ? from : [])));
    for (const [kind, keys] of Map.groupBy(neighborKeys, getNodeKind)) {
      if (hiddenKinds.includes(kind)) continue;
      for (const neighborKey of keys) allKeys.add(neighborKey);
      for (const neighborKey of keys.slice(0, MAX_NEIGHBORS_PER_KIND)) visibleKeys.add(neighborKey);
    }
  }
  const links = edges.filter(({ from, to }) => expanded.includes(from) || expanded.includes(to));
  return createScene([...visibleKeys].map(createShape), links, allKeys.size - visibleKeys.size);
}

export const getStepKey = ({ kind, id }: ExplanationStep): string => resolveNodeKey(toNodeKey(kind, id));

/** Creates a scene of the chain from a change's globs to its gates. Idle steps, which trigger nothing, are omitted. */
export function createChainScene(
  { edges }: ExplorerGraph,
  steps: ExplanationStep[],
  hiddenKinds: NodeKind[],
): GraphScene {
  const shapes = new Map<string, SceneShape>();
  const links: LinkEndpoints[] = edges.filter(({ type }) => type === 'requires_human_review');
  // Breadth first, so that the size limit omits the deepest steps.
  const queue = steps.filter(({ isIdle }) => !isIdle);
  for (const step of queue) {
    const key = getStepKey(step);
    if (!hiddenKinds.includes(step.kind)) shapes.set(key, { key, kind: step.kind, label: step.id });
    links.push(...step.then.map((next) => ({ from: key, to: getStepKey(next) })));
    queue.push(...step.then);
  }
  return createScene([...shapes.values()], links);
}
