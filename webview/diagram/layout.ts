import type { PlanOutline, OutlineStage } from '../../src/core/plan/outline';
import { describeStageRules, getStageSubtitle, getStageTitle } from './captions';
import { translateShape, type Point, type Rect, type Size } from '../shared/drawing/geometry';
import { arrangeScope, type ScopeLayout, type LinkRoute } from './layout-routes';
import { groupByScope, type LayoutScope } from './layout-scopes';

const CARD_WIDTH = 168;
const WIDE_CARD_WIDTH = 240;
const MAX_CARD_WIDTH = 280;
/** `TITLE_HEIGHT` and `LINE_HEIGHT` must match `.card` in cards.css. */
const TITLE_HEIGHT = 30;
const LINE_HEIGHT = 16;
const BOX_PADDING = 10;
/** The margin above, below and beside a loop's stages for its back edge. */
const LOOP_MARGIN = 18;

export interface PlacedStage extends Rect {
  stage: OutlineStage;
}

export interface DiagramLayout {
  /** A box precedes the stages inside it. */
  stages: PlacedStage[];
  routes: LinkRoute[];
  bounds: Rect;
}

/** A stage's size. For a box, `drawInside` positions its contents once its top left `corner` is known. */
interface SizedStage extends Size {
  drawInside?: (corner: Point) => void;
}

/** Lays out `outline` from top to bottom. The layout is independent of run state, so stages never move during a run. */
export function computeDiagramLayout(outline: PlanOutline): DiagramLayout {
  const scopes = groupByScope(outline);
  const stages: PlacedStage[] = [];
  const routes: LinkRoute[] = [];

  function measureScope(scope: LayoutScope | undefined): ScopeLayout & { draw: (origin: Point) => void } {
    const members = scope?.stages ?? [];
    const sizes = new Map(members.map((stage) => [stage.id, measureStage(stage)]));
    const arrangement = arrangeScope(sizes, scope?.links ?? []);
    const draw = (origin: Point): void => {
      for (const stage of members) {
        const rect = translateShape(arrangement.rects.get(stage.id) as Rect, origin);
        stages.push({ ...rect, stage });
        sizes.get(stage.id)?.drawInside?.(rect);
      }
      for (const { link, path, label } of arrangement.routes) {
        routes.push({
          link,
          path: path.map((point) => translateShape(point, origin)),
          label: label && translateShape(label, origin),
        });
      }
    };
    return { ...arrangement, draw };
  }

  function measureStage(stage: OutlineStage): SizedStage {
    const scope = scopes.get(stage.id);
    if (!scope) return computeCardSize(stage);
    const { bounds, draw } = measureScope(scope);
    const margin = scope.back.length > 0 ? LOOP_MARGIN : 0;
    const width = Math.max(bounds.width, computeCardSize(stage).width) + 2 * BOX_PADDING + margin;
    const top = computeCardSize(stage).height + margin;
    return {
      width,
      height: top + bounds.height + margin + BOX_PADDING,
      drawInside(corner) {
        const origin = translateShape(corner, { x: (width - margin - bounds.width) / 2 - bounds.x, y: top });
        draw(origin);
        const [first] = scope.back;
        const path = computeBackEdgePath(bounds).map((point) => translateShape(point, origin));
        if (first) routes.push({ link: { from: first.from, to: stage.id, edges: scope.back }, path });
      },
    };
  }

  const { bounds, draw } = measureScope(scopes.get(undefined));
  draw({ x: 0, y: 0 });
  return { stages, routes, bounds };
}

/** Whether a stage's card has a separate line for time and cost: commands, loops, and any stage that runs an agent. */
export function hasProgressLine({ kind, agent }: OutlineStage): boolean {
  return kind === 'agent' || kind === 'command' || kind === 'loop' || agent !== undefined;
}

function computeCardSize(stage: OutlineStage): Size {
  const lineCount =
    describeStageRules(stage).length + Number(getStageSubtitle(stage) !== '') + Number(hasProgressLine(stage));
  const isWide = stage.kind === 'conditional' || stage.kind === 'join';
  // Estimated from the average character width, because the layout cannot measure text. An error only truncates a word.
  const estimatedWidth = Math.max(
    44 + 7.5 * getStageTitle(stage).length,
    ...describeStageRules(stage).map(({ length }) => 20 + 6 * length),
  );
  const width = Math.min(
    MAX_CARD_WIDTH,
    Math.max(isWide ? WIDE_CARD_WIDTH : CARD_WIDTH, 2 * Math.ceil(estimatedWidth / 2)),
  );
  return { width, height: TITLE_HEIGHT + lineCount * LINE_HEIGHT };
}

/** Returns the path of a loop's back edge: from below its stages, around their right side, to above them. */
function computeBackEdgePath({ x, width, height }: Rect): Point[] {
  const side = x + width + LOOP_MARGIN - 2;
  const below = height + LOOP_MARGIN - 4;
  return [
    { x: 0, y: height },
    { x: 0, y: below },
    { x: side, y: below },
    { x: side, y: -LOOP_MARGIN },
    { x: 0, y: -LOOP_MARGIN },
    { x: 0, y: 0 },
  ];
}
