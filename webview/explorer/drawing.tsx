import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { getNodeKind } from '../../src/core/graph/kinds';
import { Icon } from '../shared/controls';
import type { Canvas } from '../shared/drawing/canvas';
import { getEdgeId, createElements } from '../shared/drawing/elements';
import { CanvasFrame, toPositionStyle, ZoomButtons } from '../shared/drawing/frame';
import { t } from '../shared/l10n';
import { NODE_KIND_DISPLAY } from './kinds';
import { computeSceneLayout } from './layout';
import type { GraphScene } from './scenes';

interface DrawingProps {
  scene: GraphScene;
  /** Highlights the whole scene, for a chain. Otherwise only the selected node's edges are highlighted. */
  isHighlighted: boolean;
  selected?: string;
  /** Must keep its identity between renders. */
  onSelect: (key: string | undefined) => void;
}

export function Drawing({ scene, isHighlighted, selected, onSelect }: DrawingProps): VNode {
  const [canvas, onCanvas] = useState<Canvas>();
  const [hoveredKey, onHover] = useState<string>();
  const { placed, routes, bounds } = useMemo(() => computeSceneLayout(scene), [scene]);
  const keys = scene.shapes.map(({ key }) => key).join('\n');

  useLayoutEffect(() => {
    canvas?.draw(
      createElements(
        placed.map(({ shape, rect }) => ({ id: shape.key, rect, classes: [] })),
        routes,
      ),
      bounds,
    );
  }, [canvas, placed, routes, bounds]);
  // Fit the viewport only when the set of nodes changes.
  useLayoutEffect(() => canvas?.camera.fit(), [canvas, keys]);
  useLayoutEffect(() => {
    // Edges to guardrails are not highlighted: most agents share them, so they would obscure the others.
    const isEdgeHighlighted = (from: string, to: string): boolean =>
      selected === undefined ? isHighlighted && getNodeKind(to) !== 'guardrail' : from === selected || to === selected;
    canvas?.showStates([
      ...placed.map(({ shape }): [string, string] => [shape.key, isHighlighted ? 'lit' : 'plain']),
      ...routes.map(({ link }): [string, string] => [
        getEdgeId(link),
        isEdgeHighlighted(link.from, link.to) ? 'taken' : 'open',
      ]),
    ]);
    canvas?.showSelection(selected, undefined);
  }, [canvas, placed, routes, isHighlighted, selected]);

  const hovered = scene.shapes.find(({ key }) => key === hoveredKey);
  const labels = placed.map(({ shape: { key, kind, label, count }, rect }) => (
    <div key={key} class="shape" data-key={key} style={toPositionStyle(rect)}>
      <Icon name={NODE_KIND_DISPLAY[kind].icon} />
      <span class="truncate">{label}</span>
      {count !== undefined && <span class="count muted">{count}</span>}
    </div>
  ));
  return (
    <div class="drawing">
      <CanvasFrame
        {...{ onCanvas, onSelect, onHover }}
        label={t('Part of the agent graph. The pane beside it gives the same as text.')}
        tooltip={
          hovered &&
          (hovered.count === undefined ? `${NODE_KIND_DISPLAY[hovered.kind].singular} ${hovered.label}` : hovered.label)
        }
        overlay={() => labels}
      />
      <div class="drawing-tools">
        {scene.omitted > 0 && <span class="muted">{t('{0} more are only in the list', scene.omitted)}</span>}
        {canvas && <ZoomButtons camera={canvas.camera} />}
      </div>
    </div>
  );
}
