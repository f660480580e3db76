import { formatDuration } from '../base/duration';
import { formatTruncatedList } from '../base/truncate';
import { formatEnglish, type Translate } from '../base/translate';
import type { RunReport, StageReport } from './report';
import { formatCost, formatTokens } from './usage';

type RunMetrics = Pick<StageReport, 'status' | 'startedAt' | 'endedAt' | 'usage'> & Pick<RunReport, 'dueAt'>;

/** Formats the duration, remaining time, token count and cost, omitting those that are unknown. */
export function formatRunMetrics(
  { status, startedAt, endedAt, dueAt, usage }: Partial<RunMetrics>,
  now: number,
  t: Translate = formatEnglish,
): string[] {
  return [
    // An interrupted run has no duration, because the time of a crash is not journaled.
    ...(startedAt === undefined || status === 'interrupted' ? [] : [formatDuration((endedAt ?? now) - startedAt)]),
    ...(dueAt === undefined ? [] : [describeTimeLeft(dueAt - now, t)]),
    ...(usage ? [formatTokens(usage) ?? [], formatCost(usage, t)].flat() : []),
  ];
}

/**
 * Rounds `remainingMs` to whole seconds, at least one. From one second overdue, reports that the run is slower than
 * usual.
 */
export function describeTimeLeft(remainingMs: number, t: Translate = formatEnglish): string {
  return remainingMs > -1000
    ? t('about {0} left', formatDuration(Math.max(1, Math.round(remainingMs / 1000)) * 1000))
    : t('slower than usual');
}

/** Formats the details of `stage`, other than its status, as one line. */
export function describeStage(stage: StageReport, now: number, t: Translate = formatEnglish): string {
  const { items, turn, attempt, decision, waitingFor, activity, kept, rollback } = stage;
  const rollbackLabels = { running: t('rolling back'), succeeded: t('rolled back'), failed: t('rollback failed') };
  return [
    ...formatRunMetrics(stage, now, t),
    items && `${items.done}/${items.total}`,
    items?.failed && t('{0} failed', items.failed),
    turn && t('iteration {0}', turn),
    attempt && t('attempt {0}', attempt),
    decision !== undefined && String(decision),
    waitingFor?.length && t('waits for {0}', formatTruncatedList(waitingFor, 3, t)),
    kept && t('cached'),
    rollback && rollbackLabels[rollback],
    activity,
  ]
    .filter(Boolean)
    .join(' · ');
}

export function describeProgress({ stages }: RunReport): string {
  const finishedStages = stages.filter(({ status }) =>
    ['succeeded', 'failed', 'skipped', 'cancelled'].includes(status),
  );
  return `${finishedStages.length}/${stages.length}`;
}

export function describeUnsafeReruns(keys: string[], t: Translate = formatEnglish): string {
  return t('Part of the work of {0} may be applied already.', formatTruncatedList(keys, 10, t));
}

export function describeIgnoredFiles({ paths, directory }: { paths: string[]; directory: string }): string {
  return `Not in the change, because git ignores it: ${formatTruncatedList(paths, 8)}. A copy is in ${directory}`;
}
