import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MergeSide } from '../../core/journal/input-request';
import { formatTruncatedList } from '../../core/base/truncate';
import type { JobResult } from '../../core/engine/job';
import { describeUnresolvedFiles } from '../../core/journal/unresolved';
import { toNulTerminatedList } from '../git/git';
import { mergeTrees, removeIndexEntries } from '../git/trees';
import {
  beginAgentTurn,
  computeConflictDigests,
  isMergeAborted,
  listUnresolvedFiles,
  type PendingMerge,
} from './conflicts';
import type { RunWorkspaceStore } from './workspace-store';
import { Workspace } from './workspace';

/** Runs an agent on the conflicted `files`. Resolves to an error message if it did not finish. */
export type ConflictResolver = (workspace: Workspace, files: string[]) => Promise<string | undefined>;

/**
 * Merges the commits of `sides` in order. Returns a `waiting` result at the first unresolved conflict, and can be
 * called again to continue.
 */
export async function mergeSides(
  store: RunWorkspaceStore,
  name: string,
  sides: MergeSide[],
  resolver?: ConflictResolver,
): Promise<JobResult> {
  let [ours = { commit: '', name }] = sides;
  for (const [index, theirs] of [...sides.entries()].slice(1)) {
    const parents = [ours.commit, theirs.commit];
    const { tree, conflicts } = await mergeTrees(store.git, ours.commit, theirs.commit);
    const commitOrResult = conflicts
      ? await resolveConflict(store, ours, theirs, resolver)
      : await store.createCommit(tree, parents, `Merge ${theirs.name}`);
    if (typeof commitOrResult !== 'string') return commitOrResult;
    ours = { commit: commitOrResult, name: formatTruncatedList(sides.slice(0, index + 1).map((side) => side.name)) };
  }
  await store.retainCommit(ours.commit, name);
  return { status: 'succeeded', outputs: {}, commit: ours.commit };
}

/**
 * Returns the merge commit, or a `waiting` result. Each conflict has its own workspace with a real merge in progress,
 * so that any git tool can resolve it.
 */
async function resolveConflict(
  store: RunWorkspaceStore,
  ours: MergeSide,
  theirs: MergeSide,
  resolver?: ConflictResolver,
): Promise<string | JobResult> {
  const workspace = new Workspace(
    store,
    join(store.path, `conflict-${ours.commit.slice(0, 7)}-${theirs.commit.slice(0, 7)}`),
  );
  await (workspace.metadata?.conflicts ? workspace.open() : beginMerge(store, workspace, ours, theirs));
  const getMerge = (): PendingMerge => toPendingMerge(workspace, ours, theirs);
  let details = '';
  const restartMerge = async (): Promise<void> => {
    const backupLocation = await workspace.remove();
    if (backupLocation) details += ` The attempt is in ${backupLocation}.`;
    await beginMerge(store, workspace, ours, theirs);
  };
  if (await isMergeAborted(getMerge())) {
    details = ' The merge was aborted, and has been started again.';
    await restartMerge();
  }
  let unresolvedFiles = await listUnresolvedFiles(getMerge());
  const getPaths = (): string[] => unresolvedFiles.map(({ path }) => path);
  if (unresolvedFiles.length > 0 && resolver) {
    await beginAgentTurn(getMerge());
    const errorMessage =
      (await resolver(workspace, getPaths())) ??
      ((await isMergeAborted(getMerge())) ? 'The agent aborted the merge.' : undefined);
    details += ` The agent did not resolve it. ${errorMessage ?? ''}`.trimEnd();
    // A failed agent's partial edits must not be accepted as a resolution.
    if (errorMessage !== undefined) await restartMerge();
    unresolvedFiles = await listUnresolvedFiles(getMerge());
  }
  const files = getPaths();
  if (files.length === 0) {
    const { tree } = await workspace.capture();
    return (await workspace.commit(tree, [ours.commit, theirs.commit], `Merge ${theirs.name}`))?.commit ?? ours.commit;
  }
  const message = `${ours.name} and ${theirs.name} both changed ${formatTruncatedList(files)}.${details} ${describeUnresolvedFiles(unresolvedFiles)}`;
  return {
    status: 'waiting',
    ask: { kind: 'conflict', message, conflict: { folder: workspace.path, files, ours, theirs } },
  };
}

export function toPendingMerge({ git, metadata }: Workspace, ours: MergeSide, theirs: MergeSide): PendingMerge {
  return { git, ours: ours.commit, theirs: theirs.commit, digests: metadata?.conflicts ?? {} };
}

/** Sets up the state that `git merge` leaves, from a merge that none of the user's settings can alter. */
async function beginMerge(
  store: RunWorkspaceStore,
  workspace: Workspace,
  ours: MergeSide,
  theirs: MergeSide,
): Promise<void> {
  const { tree, conflicts: paths = [], unmergedEntries } = await mergeTrees(store.git, ours.commit, theirs.commit);
  // No commit has the files with conflict markers, so this ref keeps `git gc` from deleting them.
  await store.retainCommit(tree, 'conflict');
  await workspace.checkOut(ours.commit, tree);
  await removeIndexEntries(workspace.git, paths);
  await workspace.git.run(['update-index', '-z', '--index-info'], { input: toNulTerminatedList(unmergedEntries) });
  writeFileSync(join(workspace.path, '.git', 'MERGE_HEAD'), `${theirs.commit}\n`);
  writeFileSync(join(workspace.path, '.git', 'MERGE_MSG'), `Merge ${theirs.name}\n`);
  const conflicts = await computeConflictDigests(workspace.git);
  if (Object.keys(conflicts).length === 0)
    throw new Error(
      `${ours.name} and ${theirs.name} conflict in a way that names no file, such as a folder renamed two ways.`,
    );
  workspace.updateMetadata({ conflicts });
}
