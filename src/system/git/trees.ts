import { existsSync } from 'node:fs';
import { copyFile, mkdtemp, rm, stat, utimes } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Git, toNulTerminatedList, REPOSITORY_VARIABLES } from './git';

/**
 * Runs `action` with a temporary index, so that the user's is never written. It starts empty, unless `copiesUserIndex`.
 */
export async function withTemporaryIndex<T>(
  git: Git,
  copiesUserIndex: boolean,
  action: (git: Git) => Promise<T>,
): Promise<T> {
  const gitDir = await git.readText(['rev-parse', '--absolute-git-dir']);
  const tempDirectory = await mkdtemp(join(gitDir, 'batuta-index-'));
  const [userIndexPath, tempIndexPath] = [join(gitDir, 'index'), join(tempDirectory, 'index')];
  try {
    if (copiesUserIndex && existsSync(userIndexPath)) await copyIndex(userIndexPath, tempIndexPath);
    return await action(git.withDirectory(git.directory, { GIT_INDEX_FILE: tempIndexPath }));
  } finally {
    await rm(tempDirectory, { recursive: true, force: true });
  }
}

/**
 * Adds the untracked files that git does not ignore to the index, and returns the untracked nested repositories, which
 * are not added. `excludeArgs` are further `ls-files` options.
 */
export async function addUntrackedFiles(git: Git, excludeArgs: string[] = []): Promise<string[]> {
  const listing = await git.run(['ls-files', '-z', '--others', '--exclude-standard', ...excludeArgs]);
  // As latin1, a name that is not UTF-8 goes back to git unchanged. Git lists a repository as a directory.
  const untracked = listing.toString('latin1').split('\0').slice(0, -1);
  const files = untracked.filter((path) => !path.endsWith('/'));
  if (files.length > 0) await addFiles(git, Buffer.from(toNulTerminatedList(files), 'latin1'));
  return untracked
    .filter((path) => path.endsWith('/'))
    .map((path) => Buffer.from(path.slice(0, -1), 'latin1').toString());
}

/** Updates the index entries of a NUL-separated list of paths from the working tree, whether or not git ignores them. */
export async function addFiles(git: Git, pathList: string | Buffer): Promise<void> {
  await git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input: pathList });
}

export async function removeIndexEntries(git: Git, paths: string[]): Promise<void> {
  if (paths.length > 0)
    await git.run(['update-index', '--force-remove', '-z', '--stdin'], { input: toNulTerminatedList(paths) });
}

/** Records the repository at `path` in the index as plain files, so that its uncommitted edits are included. */
export async function addRepositoryAsFiles(git: Git, path: string): Promise<void> {
  const tree = await writeInnerTree(git, path);
  await removeIndexEntries(git, [path]);
  await git.run(['read-tree', `--prefix=${path}/`, tree]);
}

/** Adds all files of a checkout to the index, submodules and nested repositories as plain files, and returns its tree. */
async function writeTree(git: Git): Promise<string> {
  const submodules = await clearIndexFlagsAndListSubmodules(git);
  await git.run(['add', '--update']);
  for (const path of [...submodules, ...(await addUntrackedFiles(git))])
    if (existsSync(join(git.directory, path, '.git'))) await addRepositoryAsFiles(git, path);
  return git.readText(['write-tree']);
}

/** Returns `tree` without the files at `paths`. */
export async function removeFromTree(repository: Git, tree: string, paths: string[]): Promise<string> {
  if (paths.length === 0) return tree;
  return withTemporaryIndex(repository, false, async (git) => {
    await git.run(['read-tree', tree]);
    await removeIndexEntries(git, paths);
    return git.readText(['write-tree']);
  });
}

export const GITLINK_MODE = '160000';

export interface IndexEntry {
  mode: string;
  objectId: string;
  path: string;
}

export async function listIndexEntries(git: Git): Promise<IndexEntry[]> {
  return (await git.readFields(['ls-files', '-z', '--stage'])).map((line) => {
    const [mode = '', objectId = ''] = line.split(' ', 2);
    return { mode, objectId, path: line.slice(line.indexOf('\t') + 1) };
  });
}

/** Copies an index file. Git trusts an entry only if its file is older than the index, so the copy must not look newer. */
export async function copyIndex(source: string, destination: string): Promise<void> {
  const { mtime } = await stat(source);
  await copyFile(source, destination);
  await utimes(destination, mtime, Math.floor(mtime.getTime() / 1000));
}

/** Writes a tree of the checkout's current files, including untracked ones, and returns its id. */
export function captureWorkingTree(git: Git): Promise<string> {
  return withTemporaryIndex(git, true, writeTree);
}

/**
 * Clears the `assume-unchanged` and `skip-worktree` flags of existing files, which hide edits from git. Returns the
 * submodule paths.
 */
export async function clearIndexFlagsAndListSubmodules(git: Git): Promise<string[]> {
  const entries = await git.readFields(['ls-files', '-z', '-v', '--stage']);
  const listMatchingPaths = (pattern: RegExp): string[] =>
    entries.filter((entry) => pattern.test(entry)).map((entry) => entry.slice(entry.indexOf('\t') + 1));
  const flaggedPaths = listMatchingPaths(/^[a-zS]/).filter((path) => existsSync(join(git.directory, path)));
  for (const flag of flaggedPaths.length > 0 ? ['--no-assume-unchanged', '--no-skip-worktree'] : []) {
    await git.run(['update-index', flag, '-z', '--stdin'], { input: toNulTerminatedList(flaggedPaths) });
  }
  return listMatchingPaths(/^. 160000 /);
}

async function writeInnerTree(outerGit: Git, path: string): Promise<string> {
  const objectDirectory = resolve(outerGit.directory, await outerGit.readText(['rev-parse', '--git-path', 'objects']));
  const innerGit = outerGit.withDirectory(join(outerGit.directory, path), {
    ...REPOSITORY_VARIABLES,
    GIT_OBJECT_DIRECTORY: undefined,
  });
  const trackedPathList = await innerGit.run(['ls-files', '-z']);
  // The index starts empty, so that every file's content is written to the outer repository.
  return withTemporaryIndex(innerGit, false, async (tempIndexGit) => {
    const git = tempIndexGit.withDirectory(tempIndexGit.directory, { GIT_OBJECT_DIRECTORY: objectDirectory });
    await addFiles(git, trackedPathList);
    return writeTree(git);
  });
}

/** Creates a deterministic commit: equal arguments give the same id, so a rerun that changes nothing is detectable. */
export function commitTree(
  git: Git,
  tree: string,
  parents: string[],
  message: string,
  timeMs: number,
): Promise<string> {
  const date = `@${Math.floor(timeMs / 1000)} +0000`;
  const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), tree];
  return git
    .withDirectory(git.directory, { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date })
    .readText(args, { input: `${message}\n` });
}

/** Returns a commit of the user's current files, including uncommitted changes. If there are none, it is HEAD. */
export async function takeSnapshot(git: Git): Promise<string> {
  const [tree, head] = await Promise.all([
    captureWorkingTree(git),
    git.readText(['rev-parse', '--quiet', '--verify', 'HEAD'], { allowsExitCodeOne: true }),
  ]);
  if (head && tree === (await git.readText(['rev-parse', `${head}^{tree}`]))) return head;
  return commitTree(git, tree, head ? [head] : [], 'Uncommitted changes', Date.now());
}

export interface TreeMerge {
  /** The merged tree, in which conflicted files have conflict markers. */
  tree: string;
  /** The conflicted paths. Undefined for a clean merge; empty for a conflict that names no file. */
  conflicts?: string[];
  /** The index entries of the conflicted paths, in the format of `update-index --index-info`. */
  unmergedEntries: string[];
}

/** Git's defaults for the settings that change the result of a merge. */
const MERGE_SETTINGS = [
  'merge.default=text',
  'merge.renames=true',
  'merge.directoryRenames=conflict',
  'merge.renormalize=false',
];

/**
 * Merges two commits with no checkout. Custom merge drivers are replaced by a text merge, because one such as
 * `merge=ours` drops a side's change and reports success.
 */
export async function mergeTrees(git: Git, ours: string, theirs: string): Promise<TreeMerge> {
  const driverKeys = await git.readFields(['config', '-z', '--name-only', '--get-regexp', '^merge\\..*\\.driver$'], {
    allowsExitCodeOne: true,
  });
  const textMerge = `git merge-file --marker-size=%L -L ${ours} -L base -L ${theirs} %A %O %B || exit 1`;
  const settings = [...MERGE_SETTINGS, ...driverKeys.map((key) => `${key}=${textMerge}`)];
  const [tree = '', ...rest] = await git.readFields(
    [...settings.flatMap((setting) => ['-c', setting]), 'merge-tree', '--write-tree', '-z', ours, theirs],
    { allowsExitCodeOne: true },
  );
  // Only a merge that failed prints more: the unmerged entries, an empty field, then messages.
  const unmergedEntries = rest.slice(0, rest.indexOf(''));
  const paths = new Set(unmergedEntries.map((entry) => entry.slice(entry.indexOf('\t') + 1)));
  return { tree, conflicts: rest.length > 0 ? [...paths] : undefined, unmergedEntries };
}

export interface PathChange {
  path: string;
  status: 'added' | 'modified' | 'deleted';
}

/** A mode is `000000` on the side that lacks the path. */
export interface ModeChange extends PathChange {
  oldMode: string;
  newMode: string;
}

export async function listModeChanges(git: Git, from: string, to: string): Promise<ModeChange[]> {
  const fields = await git.readFields(['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to]);
  const statuses: Record<string, PathChange['status']> = { A: 'added', D: 'deleted' };
  return fields.flatMap((path, index) => {
    if (index % 2 === 0) return [];
    const [oldMode = '', newMode = '', , , status = ''] = fields[index - 1]?.slice(1).split(' ') ?? [];
    return { path, status: statuses[status] ?? 'modified', oldMode, newMode };
  });
}

export async function listPathChanges(git: Git, from: string, to: string): Promise<PathChange[]> {
  return (await listModeChanges(git, from, to)).map(({ path, status }) => ({ path, status }));
}
