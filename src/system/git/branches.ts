import { existsSync } from 'node:fs';
import type { Git } from './git';
import { getRepository } from './repository';

export const toBranchRef = (branch: string): string => `refs/heads/${branch}`;

/** Returns the name of the checked-out branch, or undefined if HEAD is detached. */
export async function getCurrentBranch(git: Git): Promise<string | undefined> {
  return (
    (await git.readText(['symbolic-ref', '--quiet', 'HEAD'], { allowsExitCodeOne: true })).replace(
      /^refs\/heads\//,
      '',
    ) || undefined
  );
}

/** Returns the commit id of `revision`, or undefined if this clone has no such commit. */
export async function resolveCommit(git: Git, revision: string): Promise<string | undefined> {
  return (
    (await git.readText(['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`], {
      allowsExitCodeOne: true,
    })) || undefined
  );
}

export const resolveBranchHead = (git: Git, branch: string): Promise<string | undefined> =>
  resolveCommit(git, toBranchRef(branch));

/** Whether `commit` equals `ancestor` or descends from it. */
export async function containsCommit(git: Git, commit: string, ancestor: string): Promise<boolean> {
  if (commit === ancestor) return true;
  return (
    (await resolveCommit(git, ancestor)) !== undefined &&
    (await git.readText(['merge-base', commit, ancestor], { allowsExitCodeOne: true })) === ancestor
  );
}

/** Lists the working trees that have `branch` checked out. One whose directory is gone is left out. */
export async function listCheckouts(git: Git, branch: string): Promise<string[]> {
  const fields = await git.readFields(['worktree', 'list', '--porcelain', '-z']);
  const { top, gitDir, commonDir } = getRepository(git.directory);
  // Each record starts with "worktree", "HEAD" and "branch". For a main working tree whose git directory is elsewhere,
  // as a submodule's is, git prints that directory instead.
  const getDirectory = (index: number): string =>
    index === 0 && gitDir === commonDir ? top : (fields[index] ?? '').slice('worktree '.length);
  return fields
    .flatMap((field, index) => (field === `branch ${toBranchRef(branch)}` ? getDirectory(index - 2) : []))
    .filter((directory) => existsSync(directory));
}

/**
 * Moves a Batuta-owned branch from `expectedCommit` to `commit`. Does nothing if it is checked out or its name collides
 * with another ref.
 */
export async function updateBranch(git: Git, branch: string, commit: string, expectedCommit = ''): Promise<void> {
  const [checkouts, collidingRef] = await Promise.all([
    listCheckouts(git, branch),
    findCollidingRef(git, toBranchRef(branch)),
  ]);
  if (checkouts.length === 0 && collidingRef === undefined)
    await git.run(['update-ref', '--create-reflog', toBranchRef(branch), commit, expectedCommit]);
}

/** Deletes `branch` only if it is still at `commit` and is not checked out. */
export async function deleteBranch(git: Git, branch: string, commit: string): Promise<void> {
  if ((await resolveBranchHead(git, branch)) === commit && (await listCheckouts(git, branch)).length === 0)
    await git.run(['update-ref', '-d', toBranchRef(branch), commit]);
}

/** Finds an existing ref that prevents creating `ref`, because one name is a directory of the other. */
export async function findCollidingRef(git: Git, ref: string): Promise<string | undefined> {
  const segments = ref.split('/');
  const ancestors = segments.slice(3).map((_, index) => segments.slice(0, index + 3).join('/'));
  const existingRefs = await git.readText(['for-each-ref', '--format=%(refname)', ancestors[0] ?? ref]);
  return existingRefs.split('\n').find((existing) => ancestors.includes(existing) || existing.startsWith(`${ref}/`));
}
