import { setTimeout as sleep } from 'node:timers/promises';
import { OperationError } from '../../core/base/errors/operation-error';
import type { RunReport } from '../../core/journal/report';
import { openRun, type StoredRun } from './stored-run';
import { enqueueTraceExport } from '../project/trace-outbox';
import { openProject } from '../project/open';

export { RunStore, type RunSummary } from '../../system/storage/run-store';

const CANCEL_TIMEOUT_MS = 15_000;

/**
 * Requests that the run's owner, in any process, cancels the run, and waits until it has. A cancelled run can be
 * resumed.
 */
export async function cancelRun(root: string, runId: string): Promise<RunReport> {
  const run = openRun(root, runId);
  const { directory, view } = run;
  if (view.ended) throw new OperationError('run-already-ended', { runId: directory.id, status: view.ended.status });
  const ownerId = directory.getOwnerId();
  if (ownerId !== undefined) directory.sendRequest(ownerId, { type: 'cancel' });
  for (
    const deadline = Date.now() + CANCEL_TIMEOUT_MS;
    ownerId !== undefined && directory.getOwnerId() === ownerId;
    await sleep(25)
  ) {
    if (Date.now() > deadline)
      throw new OperationError('cancel-timeout', { runId: directory.id, timeoutSeconds: CANCEL_TIMEOUT_MS / 1000 });
  }
  run.refresh();
  if (run.view.ended) return run.getReport();
  await cancelUnownedRun(run);
  enqueueTraceExport(openProject(root), run.view);
  return run.getReport();
}

/** Journals the cancellation of a run that no process owns, because it is paused or was interrupted. */
async function cancelUnownedRun(run: StoredRun): Promise<void> {
  const { ownerId, journal } = await run.acquireLock();
  try {
    if (!run.view.ended) journal.append({ type: 'ended', status: 'cancelled', at: Date.now() });
    await journal.sync();
  } finally {
    journal.close();
    run.directory.releaseOwnership(ownerId);
  }
  run.refresh();
}
