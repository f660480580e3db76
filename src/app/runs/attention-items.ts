import type { AttentionItem } from '../../core/journal/input-request';
import { isFinished } from '../../core/journal/report';
import { listAttentionItems } from '../../core/journal/summarize';
import type { RunSummary } from './cancel';
import type { StoredRun } from './stored-run';

const RECENT_RUN_COUNT = 10;

/**
 * Selects the runs that can have attention items: unfinished runs, and the latest run of each recent workflow, which
 * may have denied permissions.
 */
export function selectRunsToWatch<R extends RunSummary>(newestFirst: R[]): R[] {
  const isLatest = (run: R, index: number): boolean =>
    index < RECENT_RUN_COUNT && newestFirst.findIndex(({ file }) => file === run.file) === index;
  return newestFirst.filter((run, index) => !isFinished(run.status) || isLatest(run, index));
}

export function listRunAttentionItems(run: StoredRun): AttentionItem[] {
  return listAttentionItems(run.view, run.status);
}
