import { computeSum } from '../base/lists';
import { formatCost } from '../journal/usage';
import { formatDuration } from '../base/duration';
import { formatEnglish, type Translate } from '../base/translate';
import { getDurationMs, type TraceSpan, type Trace } from './trace';

const MAX_LISTED_COUNT = 3;
const MIN_LISTED_FRACTION = 0.05;

type Contribution = [name: string, amount: number];

/** Formats the largest contributors to the critical path. A stage's attempts, iterations and items are summed. */
export function describeSlowest(trace: Trace, t: Translate = formatEnglish): string | undefined {
  const criticalSpans = trace.spans.filter(({ critical, kind }) => critical && kind !== 'stage' && kind !== 'tool');
  const contributions = groupContributions(trace, criticalSpans, getDurationMs, t);
  const wallTimeMs = getDurationMs(trace);
  return formatContributions(
    [...contributions, [t('outside any stage'), wallTimeMs - sumContributions(contributions)]],
    wallTimeMs,
    formatDuration,
  );
}

/** Formats the most expensive stages. Returns undefined unless at least two have a known cost. */
export function describeCostliest(trace: Trace, t: Translate = formatEnglish): string | undefined {
  const attemptsWithCost = trace.spans.filter(({ kind, usage }) => kind === 'attempt' && usage?.costUsd);
  const contributions = groupContributions(trace, attemptsWithCost, ({ usage }) => usage?.costUsd ?? 0, t);
  return contributions.length > 1
    ? formatContributions(contributions, sumContributions(contributions), (costUsd) => formatCost({ costUsd }))
    : undefined;
}

function groupContributions(
  trace: Trace,
  spans: TraceSpan[],
  getAmount: (span: TraceSpan) => number,
  t: Translate,
): Contribution[] {
  const labelByKind: Partial<Record<TraceSpan['kind'], string>> = {
    queued: t('queueing for a slot'),
    waiting: t('waiting for user input'),
    merge: t('merging'),
  };
  const getLabel = ({ kind, name, parent = -1 }: TraceSpan): string =>
    labelByKind[kind] ?? trace.spans[parent]?.stage?.id ?? name;
  return [...Map.groupBy(spans, getLabel)].map(([name, groupSpans]) => [name, computeSum(groupSpans.map(getAmount))]);
}

const sumContributions = (contributions: Contribution[]): number =>
  computeSum(contributions.map(([, amount]) => amount));

function formatContributions(
  contributions: Contribution[],
  total: number,
  format: (amount: number) => string,
): string | undefined {
  if (total <= 0) return undefined;
  return contributions
    .sort((a, b) => b[1] - a[1])
    .filter(([, amount], rank) => rank === 0 || (rank < MAX_LISTED_COUNT && amount / total >= MIN_LISTED_FRACTION))
    .map(([name, amount]) => `${name} (${format(amount)}, ${Math.round((amount / total) * 100)}%)`)
    .join(', ');
}
