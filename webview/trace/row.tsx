import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { formatDuration } from '../../src/core/base/duration';
import { truncateText } from '../../src/core/base/truncate';
import { getDurationMs, type Trace } from '../../src/core/trace/trace';
import { t } from '../shared/l10n';
import { StatusIcon } from '../shared/status-icon';
import { type TimelineBar, createBar, createBars, MIN_LABEL_WIDTH_PX, type TimeScale } from './bars';
import type { PlacedSpan, SpanRow } from './layout';
import { describeSpan, formatSpanLabel, MAX_LABEL_LENGTH } from './span-labels';

export const ROW_HEIGHT_PX = 24;

interface RowProps {
  trace: Trace;
  row: SpanRow;
  position: number;
  scale: TimeScale;
  matches?: ReadonlySet<number>;
  /** The selected span, if it is in this row. */
  selected?: PlacedSpan;
}

/** One row of the timeline. Memoized: scrolling changes no prop, so a row that stays in view is not rendered again. */
export function TimelineRow({ trace, row, position, scale, matches, selected }: RowProps): VNode {
  return useMemo(() => {
    const unselectedSpans = row.spans.filter((placed) => placed !== selected);
    const bars = [...createBars(unselectedSpans, scale, matches), ...(selected ? [createBar(selected, scale)] : [])];
    return (
      <div
        class={row.isFirstInLane ? 'row opens' : 'row'}
        role="group"
        aria-label={t('Lane {0}', row.lane)}
        style={{ top: `${position * ROW_HEIGHT_PX}px` }}
      >
        <div class="lane truncate" title={row.lane} aria-hidden="true">
          {row.isFirstInLane && row.lane}
        </div>
        <div class="track">
          {bars.map((bar) => (
            <SpanBar
              key={bar.lead.index}
              trace={trace}
              bar={bar}
              isMatch={matches?.has(bar.lead.index)}
              isSelected={bar.lead === selected}
            />
          ))}
        </div>
      </div>
    );
  }, [trace, row, position, scale, matches, selected]);
}

interface BarProps {
  trace: Trace;
  bar: TimelineBar;
  /** Undefined while the search is empty. */
  isMatch?: boolean;
  isSelected: boolean;
}

function SpanBar({ trace, bar: { lead, count, left, right }, isMatch, isSelected }: BarProps): VNode {
  const { span, index } = lead;
  const isCluster = count > 1;
  const description = describeSpan(trace, span);
  const accessibleLabel = isCluster ? t('{0} spans, among them {1}', count, description) : description;
  const modifierClasses = [
    span.critical && 'critical',
    isCluster && 'crowd',
    isMatch === false && 'unmatched',
    isMatch && 'match',
  ];
  const showsStatus = span.status !== 'succeeded' && span.kind !== 'queued' && span.kind !== 'waiting';
  return (
    <div
      id={`span-${index}`}
      class={['bar', span.kind, ...modifierClasses].filter(Boolean).join(' ')}
      role="option"
      aria-selected={isSelected}
      aria-label={accessibleLabel}
      aria-posinset={index + 1}
      aria-setsize={trace.spans.length}
      title={accessibleLabel}
      data-span={index}
      data-status={span.status}
      style={{ left: `${left}px`, width: `${right - left}px` }}
    >
      {right - left < MIN_LABEL_WIDTH_PX && span.status === 'failed' && <StatusIcon status="failed" />}
      {right - left >= MIN_LABEL_WIDTH_PX && (
        <span class="label">
          {showsStatus && <StatusIcon status={span.status} />}
          <span class="truncate">
            {isCluster ? t('{0} spans', count) : truncateText(formatSpanLabel(span), MAX_LABEL_LENGTH)}{' '}
            {!isCluster && <span class="length">{formatDuration(getDurationMs(span))}</span>}
          </span>
        </span>
      )}
    </div>
  );
}
