import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { ExecutionStatus } from '../../src/core/journal/report';
import type { PlanOutline } from '../../src/core/plan/outline';
import type { Camera } from '../shared/drawing/camera';
import type { Canvas } from '../shared/drawing/canvas';
import { CanvasFrame } from '../shared/drawing/frame';
import { t } from '../shared/l10n';
import { describeStage, getStageTitle } from './captions';
import { type DiagramLayout, computeDiagramLayout, type PlacedStage } from './layout';
import type { StageReports } from './state';
import { Cards } from './cards';
import { createLayoutElements, listElementStates } from './graph-elements';

interface GraphProps {
  outline: PlanOutline;
  run?: string;
  reports: StageReports;
  now: number;
  selected?: string;
  /** Hides the graph behind the list view. It stays mounted, to preserve its viewport. */
  concealed: boolean;
  /** Both callbacks must keep their identity between renders. */
  onSelect: (stage: string | undefined) => void;
  onCamera: (camera: Camera) => void;
}

/**
 * Returns the stage to keep in view: a waiting, running or failed one. A box has its children's status and precedes
 * them, so the last match is used.
 */
function findStageToFollow({ stages }: DiagramLayout, reports: StageReports): PlacedStage | undefined {
  const findLastWithStatus = (status: ExecutionStatus): PlacedStage | undefined =>
    stages.findLast(({ stage }) => reports.get(stage.id)?.status === status && stage.kind !== 'join');
  return findLastWithStatus('waiting') ?? findLastWithStatus('running') ?? findLastWithStatus('failed');
}

export function Graph({ outline, run, reports, now, selected, concealed, onSelect, onCamera }: GraphProps): VNode {
  const [canvas, onCanvas] = useState<Canvas>();
  const [hoveredId, onHover] = useState<string>();
  const layout = useMemo(() => computeDiagramLayout(outline), [outline]);

  useLayoutEffect(() => canvas && onCamera(canvas.camera), [canvas, onCamera]);
  useLayoutEffect(() => canvas?.draw(createLayoutElements(layout), layout.bounds), [canvas, layout]);
  useLayoutEffect(() => canvas?.showStates(listElementStates(layout, reports)), [canvas, layout, reports]);
  useLayoutEffect(
    () =>
      canvas?.showSelection(
        selected,
        layout.stages.find(({ stage }) => stage.id === selected),
      ),
    [canvas, layout, selected],
  );
  useLayoutEffect(() => canvas?.camera.resumeFollowing(), [canvas, run]);
  useLayoutEffect(
    () => canvas?.camera.follow(selected === undefined ? findStageToFollow(layout, reports) : undefined),
    [canvas, layout, reports, selected],
  );

  const hovered = outline.stages.find(({ id }) => id === hoveredId);
  // The tooltip omits the elapsed time, because a browser hides a tooltip whose text changes.
  const tooltip = hovered && [getStageTitle(hovered), ...describeStage(hovered, reports.get(hovered.id), 0)].join('\n');
  return (
    <CanvasFrame
      {...{ tooltip, concealed, onCanvas, onSelect, onHover }}
      label={t('Workflow diagram. The list view gives the same stages as text.')}
      overlay={(extent) => <Cards layout={layout} extent={extent} reports={reports} now={now} />}
    />
  );
}
