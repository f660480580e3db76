import type { ElementDefinition } from 'cytoscape';
import { getEdgeId, createElements } from '../shared/drawing/elements';
import type { DiagramLayout } from './layout';
import { isBox, type StageLink } from './layout-scopes';
import { type StageReports } from './state';
import type { OutlineEdge } from '../../src/core/plan/outline';

export function createLayoutElements({ stages, routes }: DiagramLayout): ElementDefinition[] {
  const shapes = stages.map(({ stage, ...rect }) => ({
    id: stage.id,
    rect,
    classes: [stage.kind, isBox(stage) ? 'box' : 'card'],
  }));
  return createElements(shapes, routes);
}

export function listElementStates(
  { stages, routes }: DiagramLayout,
  reports: StageReports,
): [id: string, state: string][] {
  return [
    ...stages.map(({ stage: { id } }): [string, string] => [id, reports.get(id)?.status ?? 'pending']),
    ...routes.map(({ link }): [string, string] => [getEdgeId(link), getLinkState(link, reports)]),
  ];
}

/** Whether the run has traversed an edge (`taken`), never will (`untaken`), or still may (`open`). */
export type EdgeState = 'taken' | 'untaken' | 'open';

export function getLinkState({ edges }: StageLink, reports: StageReports): EdgeState {
  const edgeStates = edges.map((edge) => getEdgeState(edge, reports));
  if (edgeStates.includes('taken')) return 'taken';
  return edgeStates.includes('open') ? 'open' : 'untaken';
}

/** A loop's back edge is taken from the second iteration. An edge with a `guard` is one branch of a conditional. */
function getEdgeState(edge: OutlineEdge, reports: StageReports): EdgeState {
  if (edge.back) return (reports.get(edge.back.loop)?.turn ?? 1) > 1 ? 'taken' : 'open';
  const from = reports.get(edge.from);
  const to = reports.get(edge.to);
  if (!from || !to) return 'open';
  if (edge.guard !== undefined && (from.decision ?? edge.guard) !== edge.guard) return 'untaken';
  if (from.status === 'skipped' || to.status === 'skipped') return 'untaken';
  const isTargetReached = to.status !== 'pending' && to.status !== 'cancelled';
  // A finished branch has reached its join even though the join has yet to start.
  const isSourceDelivered = from.status === 'succeeded' && (to.waitingFor !== undefined || to.startedAt !== undefined);
  return isSourceDelivered || (isTargetReached && from.status === 'succeeded') ? 'taken' : 'open';
}
