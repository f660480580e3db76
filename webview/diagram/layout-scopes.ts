import type { PlanOutline, OutlineEdge, OutlineStage } from '../../src/core/plan/outline';

/**
 * One drawn arrow, which represents all edges between two stages of a scope, including those of their nested stages.
 */
export interface StageLink {
  from: string;
  to: string;
  edges: OutlineEdge[];
}

/** The stages and links directly inside one box, or at the top level. */
export interface LayoutScope {
  stages: OutlineStage[];
  links: StageLink[];
  /** The back edges of a loop. */
  back: OutlineEdge[];
}

/** Whether the stage is drawn as a box around its nested stages. */
export function isBox({ kind }: OutlineStage): boolean {
  return kind === 'group' || kind === 'loop' || kind === 'workflow';
}

/**
 * Splits `outline` by box id; `undefined` is the top level. A link ends at a box's border, so it never crosses the
 * heading.
 */
export function groupByScope(outline: PlanOutline): Map<string | undefined, LayoutScope> {
  const scopes = new Map<string | undefined, LayoutScope>([[undefined, { stages: [], links: [], back: [] }]]);
  /** The ids of each stage's enclosing boxes, outermost first, followed by its own id. */
  const paths = new Map<string | undefined, string[]>();

  for (const stage of outline.stages) {
    if (paths.has(stage.id)) continue; // An id can be there twice while it is being typed.
    const parentPath = paths.get(stage.parent) ?? [];
    const boxes = scopes.has(stage.parent) ? parentPath : parentPath.slice(0, -1);
    paths.set(stage.id, [...boxes, stage.id]);
    scopes.get(boxes.at(-1))?.stages.push(stage);
    if (isBox(stage)) scopes.set(stage.id, { stages: [], links: [], back: [] });
  }

  const links = new Map<string, StageLink>();
  for (const edge of outline.edges) {
    if (edge.back) {
      scopes.get(edge.back.loop)?.back.push(edge);
      continue;
    }
    const fromPath = paths.get(edge.from) ?? [];
    const toPath = paths.get(edge.to) ?? [];
    const depth = fromPath.findIndex((id, index) => id !== toPath[index]);
    const from = fromPath[depth];
    const to = toPath[depth];
    if (from === undefined || to === undefined) continue;

    const key = `${from}\n${to}`;
    const link = links.get(key) ?? { from, to, edges: [] };
    if (link.edges.length === 0) scopes.get(fromPath[depth - 1])?.links.push(link);
    link.edges.push(edge);
    links.set(key, link);
  }
  return scopes;
}

/** Formats the conditional guards of a link's edges, and the artifacts that they pass. */
export function formatLinkLabel({ from, edges }: StageLink): string {
  const guards = edges.filter((edge) => edge.from === from && edge.guard !== undefined).map(({ guard }) => guard);
  const artifacts = edges.flatMap((edge) => edge.artifacts ?? []);
  return [[...new Set(guards)].join(' or '), [...new Set(artifacts)].join(', ')].filter(Boolean).join(': ');
}
