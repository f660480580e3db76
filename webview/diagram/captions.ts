import type { StageReport } from '../../src/core/journal/report';
import { formatCost, formatTokens, type TokenUsage } from '../../src/core/journal/usage';
import type { MergeStrategy, OutlineStage } from '../../src/core/plan/outline';
import { getRunStatusLabel } from '../../src/protocol/labels';
import { t } from '../shared/l10n';
import { formatElapsed, isActive, type TimedStatus } from './clock';

const STRATEGY_LABELS: Record<MergeStrategy, string> = {
  all_success: t('all must succeed'),
  any_success: t('one must succeed'),
  majority: t('most must succeed'),
};
const ROLLBACK_LABELS = { running: t('rolling back'), succeeded: t('rolled back'), failed: t('rollback failed') };

export const KIND_NAMES: Record<OutlineStage['kind'], string> = {
  command: t('command'),
  agent: t('agent'),
  set: t('set'),
  approval: t('approval'),
  fork: t('fork'),
  join: t('join'),
  card: t('card'),
  conditional: t('conditional'),
  group: t('group'),
  loop: t('loop'),
  workflow: t('workflow'),
};

export function joinLabels(...labels: (string | false | undefined)[]): string {
  return labels.filter(Boolean).join(' · ');
}

/** Joins the first `limit` of `names`, followed by the count of the others. */
export function formatNames(names: string[], limit = 8): string {
  const omittedCount = names.length - limit;
  return omittedCount > 0 ? `${names.slice(0, limit).join(', ')} +${omittedCount}` : names.join(', ');
}

/** Returns the stage's display name. A called workflow's stages omit the caller's prefix, which their box shows. */
export function getStageTitle(stage: OutlineStage): string {
  return stage.name ?? (stage.implied ? t('join') : stage.id.slice(stage.id.lastIndexOf('/') + 1));
}

/** Returns a one-line summary of the stage's action. */
export function getStageSubtitle(stage: OutlineStage): string {
  switch (stage.kind) {
    case 'agent':
      return joinLabels(stage.agent, stage.task) || t('chosen by the organizer');
    case 'approval':
      return stage.note ?? '';
    case 'fork':
      return stage.agent ? t('split by {0}', stage.agent) : '';
    case 'command':
      return stage.command ?? '';
    case 'card':
      return t('card: {0}', stage.command ?? '');
    case 'set':
      return stage.outputs.length > 0 ? t('sets {0}', stage.outputs.join(', ')) : '';
    case 'join':
      return joinLabels(STRATEGY_LABELS[stage.strategy ?? 'all_success'], stage.agent);
    case 'workflow':
      return stage.workflow ? t('calls {0}', stage.workflow) : t('calls a workflow');
    case 'conditional':
    case 'group':
    case 'loop':
      return '';
  }
}

/**
 * Returns one line for each condition, repetition or jump of a stage. `report` changes the text but never the number of
 * lines, which the layout relies on.
 */
export function describeStageRules(
  { condition, forEach, until, variants, ask, jumps = [] }: OutlineStage,
  report?: StageReport,
): string[] {
  const items = report?.items && `${report.items.done}/${report.items.total}`;
  const failed = report?.items?.failed !== undefined && t('{0} failed', report.items.failed);
  return [
    condition && t('if {0}', condition),
    variants && t('one of {0} variants', variants.length),
    forEach && (items ? joinLabels(t('{0} of {1}', items, forEach), failed) : t('for each of {0}', forEach)),
    until && t('until {0}', until),
    ask && t('asks: {0}', ask),
    ...jumps,
  ].filter((rule): rule is string => Boolean(rule));
}

/** Returns the current activity of an unfinished stage, or at most `limit` of the stages that it waits for. */
export function describeActivity(report: StageReport | undefined, limit?: number): string | undefined {
  if (!report || !(report.status === 'pending' || isActive(report.status))) return undefined;
  return report.waitingFor?.length ? t('waits for {0}', formatNames(report.waitingFor, limit)) : report.activity;
}

type Progress = TimedStatus & Pick<StageReport, 'attempt' | 'turn' | 'decision' | 'kept' | 'rollback'>;

/** Formats a stage's progress with the most important part first, because a card truncates the end. */
export function describeProgress(report: Progress, now: number): string {
  const { rollback, decision, turn, attempt = 1, kept } = report;
  return joinLabels(
    rollback && ROLLBACK_LABELS[rollback],
    decision !== undefined &&
      (typeof decision === 'string' ? t('chose {0}', decision) : t('was {0}', String(decision))),
    turn !== undefined && t('iteration {0}', turn),
    attempt > 1 && t('attempt {0}', attempt),
    kept && t('cached'),
    formatElapsed(report, now),
  );
}

export function describeUsage(usage: TokenUsage | undefined): string | undefined {
  return usage && joinLabels(formatCost(usage, t), formatTokens(usage));
}

/** Returns all the lines of a stage's card, untruncated. */
export function describeStage(stage: OutlineStage, report: StageReport | undefined, now: number): string[] {
  const lines = [
    getStageSubtitle(stage),
    ...describeStageRules(stage, report),
    report &&
      joinLabels(getRunStatusLabel(report.status, t), describeProgress(report, now), describeUsage(report.usage)),
    describeActivity(report),
    report?.reason,
  ].filter((line): line is string => Boolean(line));
  // Deduplicate, because an approval's message is both its subtitle and its activity.
  return [...new Set(lines)];
}
