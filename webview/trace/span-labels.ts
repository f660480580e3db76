import { formatDuration } from '../../src/core/base/duration';
import { truncateText } from '../../src/core/base/truncate';
import { getDurationMs, type TraceSpan, type Trace } from '../../src/core/trace/trace';
import { getAttentionLabel, getRunStatusLabel } from '../../src/protocol/labels';
import { joinLabels, describeUsage } from '../diagram/captions';
import { t } from '../shared/l10n';
import { formatOffset } from './range';

export const MAX_LABEL_LENGTH = 120;

export const SPAN_KIND_LABELS: Record<TraceSpan['kind'], string> = {
  stage: t('stage'),
  queued: t('queueing for a slot'),
  attempt: t('attempt'),
  waiting: t('waiting for user input'),
  tool: t('tool call'),
  merge: t('merge'),
};

/** Returns the index of the stage span that span `index` is, or belongs to. */
export function findStageIndex({ spans }: Trace, index: number | undefined): number | undefined {
  while (index !== undefined && !spans[index]?.stage) index = spans[index]?.parent;
  return index;
}

export function formatSpanLabel({ kind, name, detail }: TraceSpan): string {
  if (kind === 'waiting') return t('waiting: {0}', getAttentionLabel(name, t));
  if (name === 'queued' && kind === 'queued') return t('queued');
  const attempt = kind === 'attempt' && /^attempt (\d+)$/.exec(name)?.[1];
  if (attempt) return t('attempt {0}', attempt);
  return kind === 'tool' && detail ? `${name} ${detail}` : name;
}

/** Returns the accessible label and tooltip of `span`. */
export function describeSpan(trace: Trace, span: TraceSpan): string {
  const stageSpan = span.stage ? undefined : trace.spans[findStageIndex(trace, span.parent) ?? -1];
  return joinLabels(
    // Starts with the bar's visible text, for voice control.
    `${truncateText(formatSpanLabel(span), MAX_LABEL_LENGTH)} ${formatDuration(getDurationMs(span))}`,
    stageSpan ? t('{0} in {1}', SPAN_KIND_LABELS[span.kind], stageSpan.name) : SPAN_KIND_LABELS[span.kind],
    getRunStatusLabel(span.status, t),
    t('from {0}', formatOffset(span.start - trace.start)),
    span.critical && t('on the critical path'),
    describeUsage(span.usage),
  );
}

export function listSearchFields({ name, lane, status, detail, model, stage }: TraceSpan): (string | undefined)[] {
  return [name, status, detail, model, stage && lane, stage?.agent, stage?.task, stage?.command, stage?.summary];
}
