import { OperationError } from '../../core/base/errors/operation-error';
import type { UnresolvedFile } from '../../core/journal/unresolved';
import { Git } from '../../system/git/git';
import {
  checkOutSide,
  listUnresolvedFiles,
  type PendingMerge,
  readConflictVersion,
  stageConfirmedFiles,
} from '../../system/workspaces/conflicts';
import { toPendingMerge } from '../../system/workspaces/merge';
import { Workspace } from '../../system/workspaces/workspace';
import { requirePendingRequests } from './answer';
import { openWorkspaceStore } from './run-context';
import type { StoredRun } from './stored-run';

/** Identifies one version of the conflicted file `path` in the merge of the commits `ours` and `theirs`. */
export interface ConflictVersionRef {
  directory: string;
  ours: string;
  theirs: string;
  path: string;
  version: 'base' | 'ours' | 'theirs';
}

/** The user's decision, made in a modal dialog, about files whose content does not resolve their conflict. */
export interface FileDecision {
  files: UnresolvedFile[];
  /** The side whose version replaces each file. Without it, the files are kept as they are. */
  side?: 'ours' | 'theirs';
}

/** Lists the files that are unresolved now, in the conflict that the stage `key` waits on. */
export async function inspectConflict(root: string, run: StoredRun, key: string): Promise<UnresolvedFile[]> {
  const merge = findPendingMerge(root, run, key);
  return merge ? listUnresolvedFiles(merge) : [];
}

export async function applyFileDecision(
  root: string,
  run: StoredRun,
  key: string,
  { files, side }: FileDecision,
): Promise<void> {
  const merge = findPendingMerge(root, run, key);
  if (merge) await (side ? checkOutSide(merge, files, side) : stageConfirmedFiles(merge, files));
}

export function readConflictFileVersion({
  directory,
  ours,
  theirs,
  path,
  version,
}: ConflictVersionRef): Promise<Buffer> {
  if (![ours, theirs].every((commit) => /^[0-9a-f]+$/.test(commit)))
    throw new OperationError('conflict-commits-invalid', { ours, theirs });
  return readConflictVersion({ git: new Git(directory), ours, theirs }, path, version);
}

/** Returns undefined if the conflict directory was deleted. The run creates it again when it continues. */
function findPendingMerge(root: string, run: StoredRun, key: string): PendingMerge | undefined {
  const request = requirePendingRequests(run, key).find((candidate) => candidate.key === key);
  const workspaceStore = openWorkspaceStore(root, run.view.header);
  if (request?.kind !== 'conflict' || !workspaceStore)
    throw new OperationError('no-pending-conflict', { stageKey: key });
  const { folder, ours, theirs } = request.conflict;
  const workspace = new Workspace(workspaceStore, folder);
  return workspace.metadata && toPendingMerge(workspace, ours, theirs);
}
