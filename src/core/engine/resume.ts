import { formatTruncatedList } from '../base/truncate';
import { type Plan, walkWorkDefinitions } from '../plan/plan';
import { getStageId } from '../journal/entry';
import type { InvalidationReason, ResumeCache } from './resume-cache';
import { simulateRun } from './simulate';
import type { RunOptions } from './state';

export interface ResumePreview {
  cachedKeys: string[];
  /** The subset of `cachedKeys` that follows a rerun stage in the same working directory. */
  outdatedKeys: string[];
  /**
   * Stages that ran before and will run again. A stage that reads a rerun's output stays cached if that output is
   * unchanged.
   */
  reruns: { key: string; why: InvalidationReason | 'its definition, inputs or files changed' }[];
  /**
   * Commands that were interrupted or partly rolled back, and are not `idempotent`. The user must confirm their rerun.
   */
  unsafeRerunKeys: string[];
}

const PARTIAL_EXECUTION_REASONS: InvalidationReason[] = ['interrupted', 'rollback unfinished'];

export interface ResumeOptions extends RunOptions {
  resumeCache: ResumeCache;
}

/** Simulates a resume, to report which stages would be reused and which would run again. */
export function previewResume(plan: Plan, options: ResumeOptions): ResumePreview {
  const { results, invalidations } = options.resumeCache;
  const events = simulateRun(plan, options);
  const hasRunBefore = (key: string): boolean => results.has(key) || invalidations.has(key);
  const nonIdempotentStageIds = new Set<string>();
  for (const { id, work } of walkWorkDefinitions(plan))
    if (work.action.kind === 'command' && !work.idempotent) nonIdempotentStageIds.add(id);
  return {
    cachedKeys: events.flatMap((event) => (event.type === 'kept' ? [event.key] : [])),
    outdatedKeys: events.flatMap((event) => (event.type === 'kept' && event.outdated ? [event.key] : [])),
    reruns: events
      .flatMap((event) =>
        event.type === 'started' && event.attempt === 1 && hasRunBefore(event.key) ? [event.key] : [],
      )
      .map((key) => ({ key, why: invalidations.get(key) ?? 'its definition, inputs or files changed' })),
    unsafeRerunKeys: [...invalidations]
      .filter(
        ([key, reason]) => PARTIAL_EXECUTION_REASONS.includes(reason) && nonIdempotentStageIds.has(getStageId(key)),
      )
      .map(([key]) => key),
  };
}

export function describeResume({ cachedKeys, outdatedKeys, reruns }: ResumePreview): string[] {
  return [
    cachedKeys.length > 0 ? `Cached: ${formatTruncatedList(cachedKeys, 10)}` : 'No finished stage is cached.',
    ...[...Map.groupBy(reruns, ({ why: reason }) => reason)].map(([reason, group]) => {
      const keys = group.map(({ key }) => key);
      return `Runs again (${reason}): ${formatTruncatedList(keys, 30)}`;
    }),
    ...(outdatedKeys.length > 0
      ? [`Cached, though an earlier stage runs again (--rerun repeats one): ${formatTruncatedList(outdatedKeys, 30)}`]
      : []),
  ];
}
