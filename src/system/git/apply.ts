import { hasErrorCode, OperationError, toErrorCause } from '../../core/base/errors/operation-error';
import { withFileWriter } from './checkout-update';
import type { Git } from './git';
import { listObstructedPaths } from './local-changes';
import {
  type PathChange,
  commitTree,
  captureWorkingTree,
  GITLINK_MODE,
  listModeChanges,
  mergeTrees,
  removeFromTree,
} from './trees';

export interface ApplyOutcome {
  /** The conflicted paths. If there are any, no file was written. */
  conflicts: string[];
  changes: PathChange[];
  /** New files that were not written, because a file that git ignores is at their path. */
  obstructed: string[];
}

/**
 * Writes the difference from `snapshot` to `result` into the user's files as uncommitted edits, merged with whatever they
 * have changed since. Their index and branch are not touched.
 */
export function applyResult(git: Git, snapshot: string, result: string): Promise<ApplyOutcome> {
  return withFileWriter(git, async (writeFiles) => {
    const userTree = await captureWorkingTree(git);
    const userCommit = await commitTree(git, userTree, [snapshot], 'Since the snapshot', Date.now());
    const { tree, conflicts } = await mergeTrees(git, userCommit, result);
    if (conflicts)
      return { conflicts: conflicts.length > 0 ? conflicts : ['a directory'], changes: [], obstructed: [] };
    const changes = await listModeChanges(git, userTree, tree);
    const submodules = changes.filter((change) => [change.oldMode, change.newMode].includes(GITLINK_MODE));
    if (submodules.length > 0)
      throw new OperationError('apply-submodule-change', {
        paths: submodules.map(({ path }) => path),
        baseCommit: snapshot,
        resultCommit: result,
      });
    const obstructed = await listObstructedPaths(git, userTree, changes);
    try {
      await writeFiles(userTree, await removeFromTree(git, tree, obstructed));
    } catch (error) {
      if (hasErrorCode(error, 'local-changes'))
        return { conflicts: error.parameters.paths, changes: [], obstructed: [] };
      throw new OperationError('apply-failed', { cause: toErrorCause(error) });
    }
    const writtenChanges = changes.filter(({ path }) => !obstructed.includes(path));
    return { conflicts: [], changes: writtenChanges.map(({ path, status }) => ({ path, status })), obstructed };
  });
}
