import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { hasErrorCode } from '../../core/base/errors/operation-error';
import { isBuildOutput } from '../../core/project/build-output';
import { readOrDefault } from '../fs/text';
import { resolveCommit } from '../git/branches';
import { Git } from '../git/git';
import { findRepository } from '../git/repository';
import {
  addRepositoryAsFiles,
  addUntrackedFiles,
  GITLINK_MODE,
  type IndexEntry,
  listIndexEntries,
  removeIndexEntries,
} from '../git/trees';
import { formatIgnorePatterns } from './provided-files';
import { readSourceRepository, writeStageRepository } from './stage-repository';

// A commit records only which commit of a submodule is checked out. So a change of that commit can be merged if the
// submodule's remote has it, and an edit inside the submodule cannot.

/** The commit of each submodule, by its path. */
export type Gitlinks = Map<string, string>;

export function toGitlinks(entries: IndexEntry[]): Gitlinks {
  return new Map(entries.filter(({ mode }) => mode === GITLINK_MODE).map(({ path, objectId }) => [path, objectId]));
}

const openSubmodule = (directory: string): Git => new Git(directory, { GIT_CEILING_DIRECTORIES: dirname(directory) });

const isRepository = (directory: string): boolean => existsSync(join(directory, '.git'));

/** Returns the submodule's commit, or undefined if it has none or is not a readable repository. */
async function readHead(directory: string): Promise<string | undefined> {
  return isRepository(directory) ? resolveCommit(openSubmodule(directory), 'HEAD').catch(() => undefined) : undefined;
}

/**
 * Checks out each submodule of the workspace `directory` from the user's copy under `sourceTop`. One that the user has
 * not checked out stays empty, unless its commit differs from the user's. Returns whether any was replaced.
 */
export async function checkOutSubmodules(sourceTop: string, directory: string, gitlinks: Gitlinks): Promise<boolean> {
  let isAnyReplaced = false;
  for (const [path, commit] of gitlinks) {
    const [sourceDirectory, target] = [join(sourceTop, path), join(directory, path)];
    if ((await readHead(target)) === commit) continue;
    rmSync(target, { recursive: true, force: true });
    mkdirSync(target, { recursive: true });
    const repository = isRepository(sourceDirectory) ? findRepository(sourceDirectory) : undefined;
    const sourceGit = openSubmodule(sourceDirectory);
    if (repository && (await resolveCommit(sourceGit, commit))) {
      await writeStageRepository(await readSourceRepository(sourceGit, repository), target, commit);
      const git = sourceGit.withDirectory(target, {
        GIT_DIR: repository.gitDir,
        GIT_WORK_TREE: target,
        GIT_INDEX_FILE: join(target, '.git', 'index'),
      });
      await git.run(['read-tree', '--reset', '-u', commit]);
      await checkOutSubmodules(sourceDirectory, target, toGitlinks(await listIndexEntries(git)));
    } else if (repository || commit !== (await readUserGitlink(sourceTop, path))) {
      const args = ['--literal-pathspecs', 'submodule', 'update', '--init', '--force', '--checkout', '--recursive'];
      await openSubmodule(directory)
        .run([...args, '--', path])
        .catch((error: unknown) => {
          // The user's own checkout works without this submodule, so the stage may too.
          if (repository || !hasErrorCode(error, 'git-command-failed')) throw error;
        });
    } else continue;
    isAnyReplaced = true;
  }
  return isAnyReplaced;
}

function readUserGitlink(sourceTop: string, path: string): Promise<string> {
  return new Git(sourceTop).readText(['rev-parse', '--quiet', '--verify', `HEAD:${path}`], { allowsExitCodeOne: true });
}

/** Runs the `ls-files` command `args` in each submodule, nested ones included. The paths are relative to `directory`. */
export async function listSubmoduleFiles(directory: string, gitlinks: Gitlinks, args: string[]): Promise<string[]> {
  const listings: string[][] = [];
  for (const path of gitlinks.keys()) {
    if (!(await readHead(join(directory, path)))) continue;
    const git = openSubmodule(join(directory, path));
    const [files, entries] = await Promise.all([git.readFields(args), listIndexEntries(git)]);
    const nestedFiles = await listSubmoduleFiles(git.directory, toGitlinks(entries), args);
    listings.push([...files, ...nestedFiles].map((file) => `${path}/${file}`));
  }
  return listings.flat();
}

/** Makes what `setup` left in the submodules invisible to `recordSubmodules`, as it is in the rest of the workspace. */
export async function excludeSetupOutput(directory: string, gitlinks: Gitlinks): Promise<void> {
  for (const path of gitlinks.keys()) {
    if (!(await readHead(join(directory, path)))) continue;
    const git = openSubmodule(join(directory, path));
    await git.run(['reset', '--quiet', '--hard']);
    const untrackedPaths = await git.readFields(['ls-files', '-z', '--others', '--exclude-standard', '--directory']);
    const excludeFile = resolve(git.directory, await git.readText(['rev-parse', '--git-path', 'info/exclude']));
    mkdirSync(dirname(excludeFile), { recursive: true });
    appendFileSync(excludeFile, `\n${formatIgnorePatterns(untrackedPaths)}`);
    await excludeSetupOutput(git.directory, toGitlinks(await listIndexEntries(git)));
  }
}

export interface SubmoduleCandidates {
  /** The gitlinks of the tree that was checked out. */
  initialGitlinks: Gitlinks;
  /** The gitlinks in the stage's own index. */
  stagedGitlinks: Gitlinks;
  /** Untracked directories that are repositories. */
  nestedRepositories: string[];
}

/**
 * Records the state of each submodule and nested repository in the index of `git`. A repository that `.gitmodules` does
 * not list becomes plain files. Returns the submodules whose changes cannot be merged: their entries stay as they were.
 */
export async function recordSubmodules(
  git: Git,
  { initialGitlinks, stagedGitlinks, nestedRepositories }: SubmoduleCandidates,
  excludeArgs: string[],
): Promise<string[]> {
  const paths = new Set([...initialGitlinks.keys(), ...stagedGitlinks.keys(), ...nestedRepositories]);
  const declaredPaths = paths.size > 0 ? await listDeclaredPaths(git) : [];
  const unmergeablePaths: string[] = [];
  for (const path of paths) {
    const directory = join(git.directory, path);
    const names = readOrDefault(() => readdirSync(directory), undefined);
    if (!names) continue;
    const initialCommit = initialGitlinks.get(path);
    const head = await readHead(directory);
    const isClean = head ? await isWorkingTreeClean(directory) : names.length === 0;
    const isUnmoved = head === undefined || head === initialCommit;
    let commit = initialCommit;
    if (isClean && isUnmoved) commit = stagedGitlinks.get(path) ?? initialCommit;
    else if (!declaredPaths.includes(path)) {
      await removeIndexEntries(git, [path]);
      await (isRepository(directory) ? addRepositoryAsFiles(git, path) : addUntrackedFiles(git, excludeArgs));
      continue;
    } else if (isClean && (await isHeadPublished(directory))) commit = head;
    else unmergeablePaths.push(path);
    if (commit) await git.run(['update-index', '--add', '--replace', '--cacheinfo', GITLINK_MODE, commit, path]);
  }
  return unmergeablePaths;
}

async function listDeclaredPaths(git: Git): Promise<string[]> {
  const args = ['config', '-z', '--file', '.gitmodules', '--get-regexp', String.raw`^submodule\..*\.path$`];
  return (await git.readFields(args, { allowsExitCodeOne: true })).map((entry) => entry.slice(entry.indexOf('\n') + 1));
}

async function isWorkingTreeClean(directory: string): Promise<boolean> {
  const git = openSubmodule(directory);
  const args = ['status', '--porcelain', '-z', '--untracked-files=all', '--ignore-submodules=dirty', '--no-renames'];
  const [changes, entries] = await Promise.all([git.readFields(args), listIndexEntries(git)]);
  if (!changes.every((change) => change.startsWith('?? ') && isBuildOutput(change.slice(3)))) return false;
  // Git would report build output in a nested submodule as a change of that submodule.
  for (const path of toGitlinks(entries).keys())
    if (isRepository(join(directory, path)) && !(await isWorkingTreeClean(join(directory, path)))) return false;
  return true;
}

async function isHeadPublished(directory: string): Promise<boolean> {
  return (
    (await openSubmodule(directory).readText(['for-each-ref', '--count=1', '--contains', 'HEAD', 'refs/remotes'])) !==
    ''
  );
}
