import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { PlanOutline, OutlineEdge } from '../../src/core/plan/outline';
import { t } from '../shared/l10n';
import { describeStage, joinLabels, KIND_NAMES, formatNames, getStageTitle } from './captions';
import { StageIcon } from './stage-icon';
import './stage-list.css';
import type { StageReports } from './state';

const INDENT_PX = 16;

interface StageListProps {
  outline: PlanOutline;
  reports: StageReports;
  now: number;
  selected?: string;
  onSelect: (stage: string) => void;
}

/** The diagram as an accessible list with one tab stop. Arrow keys move, and Enter opens a stage's details. */
export function StageList({ outline, reports, now, selected, onSelect }: StageListProps): VNode {
  const [focused, setFocused] = useState(selected);
  const descriptions = useMemo(() => describeStructure(outline), [outline]);
  const tabStop = focused !== undefined && descriptions.has(focused) ? focused : outline.stages[0]?.id;
  return (
    <ul class="stage-list" role="listbox" aria-label={t('Stages')} onKeyDown={handleKeyDown}>
      {outline.stages.map((stage, index) => {
        const report = reports.get(stage.id);
        const description = descriptions.get(stage.id);
        return (
          <li
            key={index}
            role="option"
            aria-selected={stage.id === selected}
            tabIndex={stage.id === tabStop ? 0 : -1}
            data-stage={stage.id}
            data-status={report?.status ?? 'pending'}
            style={{ paddingLeft: `${12 + (description?.depth ?? 0) * INDENT_PX}px` }}
            onFocus={() => setFocused(stage.id)}
            onClick={() => onSelect(stage.id)}
          >
            <StageIcon stage={stage} status={report?.status} />
            <div>
              <span class="stage-name">{getStageTitle(stage)}</span> {joinLabels(...describeStage(stage, report, now))}
              <div class="stage-place">{description?.text}</div>
            </div>
          </li>
        );
      })}
    </ul>
  );
}

function handleKeyDown(event: KeyboardEvent): void {
  const row = event.target as HTMLElement;
  const destinations: Record<string, Element | null | undefined> = {
    ArrowDown: row.nextElementSibling,
    ArrowUp: row.previousElementSibling,
    Home: row.parentElement?.firstElementChild,
    End: row.parentElement?.lastElementChild,
  };
  const destination = destinations[event.key];
  if (destination instanceof HTMLElement) destination.focus();
  else if (event.key === 'Enter' || event.key === ' ') row.click();
  else return;
  event.preventDefault();
}

/** Returns, by stage id, its nesting depth and a description of its kind, parent and incoming edges. */
function describeStructure({ stages, edges }: PlanOutline): Map<string | undefined, { depth: number; text: string }> {
  const incomingEdges = new Map(stages.map(({ id }) => [id, new Array<OutlineEdge>()]));
  for (const edge of edges) if (!edge.back) incomingEdges.get(edge.to)?.push(edge);
  const maxTurns = new Map(edges.map(({ back }) => [back?.loop, back?.maxTurns]));

  const descriptions = new Map<string | undefined, { depth: number; text: string }>();
  for (const { id, kind, parent } of stages) {
    const incoming = incomingEdges.get(id) ?? [];
    const sources = incoming.map(({ from, guard }) =>
      guard === undefined ? from : t('{0} if {1}', from, String(guard)),
    );
    const artifacts = [...new Set(incoming.flatMap((edge) => edge.artifacts ?? []))];
    const maxIterations = maxTurns.get(id);
    const text = joinLabels(
      parent === undefined ? KIND_NAMES[kind] : t('{0} in {1}', KIND_NAMES[kind], parent),
      maxIterations !== undefined && t('at most {0} iterations', maxIterations),
      sources.length > 0 && t('after {0}', formatNames(sources)),
      artifacts.length > 0 && t('receives {0}', formatNames(artifacts)),
    );
    descriptions.set(id, { depth: (descriptions.get(parent)?.depth ?? -1) + 1, text });
  }
  return descriptions;
}
