import { basename } from 'node:path';
import { OperationError } from '../../core/base/errors/operation-error';
import { type ApplyOutcome, applyResult } from '../../system/git/apply';
import { Git } from '../../system/git/git';
import { type PathChange, listPathChanges } from '../../system/git/trees';
import type { RunWorkspaceStore } from '../../system/workspaces/workspace-store';
import { removeWorkspaces } from '../../system/workspaces/pool';
import { openWorkspaceStore } from './run-context';
import { assertOutsideStage } from '../project/user-prompts';
import type { StoredRun } from './stored-run';
import { isFinished } from '../../core/journal/report';

export interface RunChanges {
  /** The directory that the paths in `files` are relative to. */
  repositoryRoot: string;
  /** The commit of the run's snapshot. */
  from: string;
  /** The commit that is compared with `from`. */
  to: string;
  files: PathChange[];
}

function requireIsolation(
  root: string,
  { view: { header } }: StoredRun,
): { workspaceStore: RunWorkspaceStore; snapshot: string } {
  const workspaceStore = openWorkspaceStore(root, header);
  if (workspaceStore && header.isolation) return { workspaceStore, snapshot: header.isolation.snapshot };
  throw new OperationError('run-not-isolated', { runId: header.id });
}

/**
 * Lists the changes from the run's snapshot to `commit`, which defaults to the run's result, or else to the commit that
 * awaits approval.
 */
export async function computeRunChanges(root: string, run: StoredRun, commit?: string): Promise<RunChanges> {
  const { workspaceStore, snapshot: from } = requireIsolation(root, run);
  const { resultCommit, pendingRequests, header } = run.view;
  const to =
    commit ?? resultCommit ?? [...pendingRequests.values()].find((request) => request.kind === 'approval')?.commit;
  if (to === undefined) throw new OperationError('run-has-no-result', { runId: header.id, status: run.status });
  return {
    repositoryRoot: workspaceStore.git.directory,
    from,
    to,
    files: await listPathChanges(workspaceStore.git, from, to),
  };
}

export function createRunPatch({ repositoryRoot, from, to }: RunChanges, useColor: boolean): Promise<Buffer> {
  return new Git(repositoryRoot).run([
    'diff-tree',
    '--patch',
    '--find-renames',
    ...(useColor ? ['--color'] : ['--binary']),
    from,
    to,
  ]);
}

/** Reads `path` from the commit `revision`. The result is empty if that commit has no such file. */
export async function readFileAtRevision(directory: string, revision: string, path: string): Promise<Buffer> {
  const git = new Git(directory);
  const blobId = await git.readText(['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}:${path}`], {
    allowsExitCodeOne: true,
  });
  return blobId ? git.run(['cat-file', '--filters', `--path=${path}`, blobId]) : Buffer.alloc(0);
}

/**
 * Applies the run's result to the user's working tree. `allowPartial` accepts the partial result of a run that did not
 * succeed.
 */
export async function applyRun(root: string, run: StoredRun, allowPartial: boolean): Promise<ApplyOutcome> {
  assertOutsideStage('apply-inside-stage');
  const { workspaceStore, snapshot } = requireIsolation(root, run);
  const { view, status } = run;
  const { id, card } = view.header;
  if (card) throw new OperationError('run-belongs-to-card', { runId: id, cardId: card.id });
  if (!isFinished(status) || view.resultCommit === undefined)
    throw new OperationError('run-has-no-result', { runId: id, status });
  if (status !== 'succeeded' && !allowPartial) {
    throw new OperationError('run-not-succeeded', { runId: id });
  }
  const applyOutcome = await applyResult(workspaceStore.git, snapshot, view.resultCommit);
  if (applyOutcome.conflicts.length === 0) return applyOutcome;
  throw new OperationError('apply-conflict', { runId: id, paths: applyOutcome.conflicts });
}

export function hasWorktrees(root: string, run: StoredRun): boolean {
  return requireIsolation(root, run).workspaceStore.listWorkspaceDirectories().length > 0;
}

/**
 * Removes a run's worktrees. Its journal, logs and refs stay, so it can still be applied or resumed. Returns the number
 * removed, and the backup locations of their unsaved edits.
 */
export async function cleanRun(root: string, run: StoredRun): Promise<{ removed: number; saved: string[] }> {
  assertOutsideStage('clean-inside-stage');
  const { directory, view } = run;
  if (run.status === 'waiting') throw new OperationError('run-waiting', { runId: directory.id });
  const { ownerId, journal } = await run.acquireLock();
  try {
    const workspaceStore = openWorkspaceStore(root, view.header, ownerId);
    if (workspaceStore && basename(workspaceStore.path) !== directory.id)
      throw new OperationError('workspace-directory-mismatch', { directory: workspaceStore.path, runId: directory.id });
    return workspaceStore ? await removeWorkspaces(workspaceStore) : { removed: 0, saved: [] };
  } finally {
    journal.close();
    directory.releaseOwnership(ownerId);
  }
}
