import type { SubjectResult, ComparisonResult } from '../measure/comparison';
import { formatMarkdownTable, formatSyncCount, formatInteger } from './format';
import { getMedianMetric, TIMEOUT_LABEL, type ReportRow } from './rows';

export function formatTargetsTable(rows: ReportRow[]): string {
  return formatMarkdownTable(
    ['Benchmark', 'Target', 'Batuta', 'Against', 'Ratio', 'Syncs, ours / theirs', 'Result'],
    rows.map(({ label, target, ours, against = '', ratio = '', syncs = '' }) => {
      const result = target ? (target.met ? 'met' : 'MISSED') : '';
      return [label, target?.text ?? 'none', ours, against, ratio, syncs, result];
    }),
  );
}

export function formatSubjectsTable(comparisons: ComparisonResult[]): string {
  return formatMarkdownTable(
    ['Benchmark', 'Side', 'Runs', 'Whole process, ms', 'Run only, ms', 'Peak RSS, MB', 'Syncs'],
    comparisons.flatMap(({ title, ours, baselines }) =>
      [...ours, ...baselines].map((result) => [title, result.name, ...formatMetricCells(result)]),
    ),
  );
}

function formatMetricCells(result: SubjectResult): string[] {
  const { samples, hasTimedOut, syncs } = result;
  if (samples.length === 0) return [TIMEOUT_LABEL];
  const rangeCells = (['wallMs', 'runMs', 'peakMB'] as const).map((metric) => {
    const values = samples.map((sample) => sample[metric]);
    if (values.some(Number.isNaN)) return '';
    return `${formatInteger(getMedianMetric(result, metric))} (${formatInteger(Math.min(...values))}-${formatInteger(Math.max(...values))})`;
  });
  return [`${samples.length}${hasTimedOut ? `, then ${TIMEOUT_LABEL}` : ''}`, ...rangeCells, formatSyncCount(syncs)];
}
