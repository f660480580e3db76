import type { VNode } from 'preact';
import type { StageReport } from '../../src/core/journal/report';
import { formatCost } from '../../src/core/journal/usage';
import { getRunStatusLabel } from '../../src/protocol/labels';
import { getEdgeId } from '../shared/drawing/elements';
import { toPositionStyle } from '../shared/drawing/frame';
import { t } from '../shared/l10n';
import {
  describeActivity,
  joinLabels,
  describeProgress,
  describeStageRules,
  getStageSubtitle,
  getStageTitle,
} from './captions';
import { isOverlapping, type Rect } from '../shared/drawing/geometry';
import { hasProgressLine, type DiagramLayout, type PlacedStage } from './layout';
import { isBox } from './layout-scopes';
import { StageIcon } from './stage-icon';
import type { StageReports } from './state';
import './cards.css';
import { getLinkState } from './graph-elements';

const LABEL_SIZE = { width: 160, height: 18 };

interface CardsProps {
  layout: DiagramLayout;
  extent: Rect;
  reports: StageReports;
  now: number;
}

/** The HTML overlay with the text and icons of the stages and edge labels within `extent`. */
export function Cards({ layout, extent, reports, now }: CardsProps): VNode {
  const maxTurns = new Map(layout.routes.map(({ link }) => [link.edges[0]?.back?.loop, link.edges[0]?.back?.maxTurns]));
  return (
    <>
      {layout.stages
        .filter((placed) => isOverlapping(placed, extent))
        .map((placed) => {
          const { id } = placed.stage;
          return <Card key={id} placed={placed} report={reports.get(id)} maxTurns={maxTurns.get(id)} now={now} />;
        })}
      {layout.routes.map(({ link, label }) => {
        if (!label) return null;
        const rect = { x: label.x - LABEL_SIZE.width / 2, y: label.y - LABEL_SIZE.height / 2, ...LABEL_SIZE };
        return (
          isOverlapping(rect, extent) && (
            <div
              key={getEdgeId(link)}
              class={`arrow-label ${getLinkState(link, reports)}`}
              style={toPositionStyle(rect)}
            >
              <span class="truncate">{label.text}</span>
            </div>
          )
        );
      })}
    </>
  );
}

interface CardProps {
  placed: PlacedStage;
  report?: StageReport;
  maxTurns?: number;
  now: number;
}

function Card({ placed, report, maxTurns, now }: CardProps): VNode {
  const { stage } = placed;
  const subtitle = getStageSubtitle(stage);
  const activity = describeActivity(report, 3);
  const progress = formatProgressLine(report, maxTurns, now);
  const hasSeparateLine = hasProgressLine(stage);
  return (
    <div class={`card ${isBox(stage) ? 'box' : stage.kind} ${report?.status ?? ''}`} style={toPositionStyle(placed)}>
      <div class="card-title">
        <StageIcon stage={stage} status={report?.status} />
        <span class="card-name truncate">{getStageTitle(stage)}</span>
        {!hasSeparateLine && isBox(stage) && <span class="card-aside truncate">{progress}</span>}
      </div>
      {subtitle && <div class={activity ? 'card-line activity' : 'card-line'}>{activity ?? subtitle}</div>}
      {describeStageRules(stage, report).map((rule) => (
        <div key={rule} class="card-line rule">
          {rule}
        </div>
      ))}
      {hasSeparateLine && progress && <div class="card-line">{progress}</div>}
    </div>
  );
}

function formatProgressLine(report: StageReport | undefined, maxTurns: number | undefined, now: number): string {
  const iterationLabel =
    maxTurns &&
    (report?.turn ? t('iteration {0} of {1}', report.turn, maxTurns) : t('at most {0} iterations', maxTurns));
  if (!report || report.status === 'pending') return iterationLabel || '';
  const { status, usage } = report;
  // `running` and `succeeded` are shown only by their icons, to leave space for time and cost.
  const statusText = status !== 'running' && status !== 'succeeded' && getRunStatusLabel(status, t);
  const progress = describeProgress(iterationLabel ? { ...report, turn: undefined } : report, now);
  return (
    joinLabels(statusText, iterationLabel || undefined, progress, usage && formatCost(usage, t)) ||
    getRunStatusLabel(status, t)
  );
}
