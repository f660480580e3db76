import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { OperationError } from '../../core/base/errors/operation-error';
import { readOrDefault } from '../fs/text';
import { toBranchRef } from './branches';
import type { Git } from './git';
import type { Repository } from './repository';

// Aborting a git operation resets the branch and the files, which would discard whatever was written meanwhile.

/** The git command that is in progress, by the file that it keeps in the git directory. The first match applies. */
const OPERATIONS_BY_STATE_FILE = {
  'rebase-apply/applying': 'am',
  'rebase-apply': 'rebase',
  'rebase-merge': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  sequencer: 'cherry-pick or revert',
  BISECT_LOG: 'bisect',
};

/** Files that name the branches which an operation will reset, while HEAD is detached. */
const BRANCH_STATE_FILES = {
  'rebase-merge/head-name': 'rebase',
  'rebase-merge/update-refs': 'rebase',
  'rebase-apply/head-name': 'rebase',
  BISECT_START: 'bisect',
};

/** Throws if a git operation is in progress in the checkout, or if its index has unresolved conflicts. */
export async function assertCheckoutIdle(git: Git, { top, gitDir }: Repository): Promise<void> {
  const [, operation] = Object.entries(OPERATIONS_BY_STATE_FILE).find(([file]) => existsSync(join(gitDir, file))) ?? [];
  if (operation) throw new OperationError('git-operation-in-progress', { operation, directory: top });
  if (await git.readText(['ls-files', '--unmerged']))
    throw new OperationError('unresolved-conflicts', { directory: top });
}

/** Throws if any working tree of the repository is rebasing or bisecting `branch`. */
export function assertBranchIdle({ commonDir }: Repository, branch: string): void {
  const linkedDirectory = join(commonDir, 'worktrees');
  const linkedGitDirs = readOrDefault(() => readdirSync(linkedDirectory), []).map((id) => join(linkedDirectory, id));
  for (const gitDir of [commonDir, ...linkedGitDirs]) {
    for (const [file, operation] of Object.entries(BRANCH_STATE_FILES)) {
      const lines = readOrDefault(() => readFileSync(join(gitDir, file), 'utf8'), '').split('\n');
      if (lines.includes(toBranchRef(branch)) || lines.includes(branch))
        throw new OperationError('branch-operation-in-progress', { operation, branch });
    }
  }
}
