import { readdirSync, rmdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { DEPENDENCY_DIRECTORIES } from '../../core/project/build-output';
import { readOrDefault } from '../fs/text';
import { getSignature } from '../git/checkout-transaction';
import type { Git } from '../git/git';
import type { IndexEntry } from '../git/trees';
import type { ProvidedFiles } from './provided-files';
import { listSubmoduleFiles, toGitlinks } from './submodules';

// Each function expects the private index to have every file that git does not ignore, so the rest are ignored files.

export interface WorkspaceFiles {
  files: Git;
  provided: ProvidedFiles;
  /** The entries of the tree that was checked out. */
  entries: IndexEntry[];
}

/** Lists the untracked paths of a workspace and of its submodules, but for what was provided. `flags` go to `ls-files`. */
export async function listUntrackedFiles(
  { files, provided, entries }: WorkspaceFiles,
  flags: string[] = [],
): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', ...flags];
  const [paths, submodulePaths] = await Promise.all([
    files.readFields([...args, ...provided.excludeArgs]),
    listSubmoduleFiles(files.directory, toGitlinks(entries), args),
  ]);
  return [...paths, ...provided.excludeProvidedPaths(submodulePaths)];
}

/** Returns the signature of each ignored file, but for build output and for provided files that are unchanged. */
export async function listIgnoredFiles(
  workspace: WorkspaceFiles,
  isBuildOutput: (path: string) => boolean,
): Promise<Record<string, string | undefined>> {
  const { files, provided } = workspace;
  const ignoredPaths = await listUntrackedFiles(
    workspace,
    DEPENDENCY_DIRECTORIES.map((name) => `--exclude=${name}/`),
  );
  const paths = [...ignoredPaths.filter((path) => !isBuildOutput(path)), ...provided.listModified(isBuildOutput)];
  return Object.fromEntries(paths.map((path) => [path, getSignature(join(files.directory, path))]));
}

/** Deletes the ignored files and the empty directories, but for what was provided. */
export async function deleteIgnoredFiles(workspace: WorkspaceFiles): Promise<void> {
  const { files: git, provided } = workspace;
  await deletePaths(git.directory, await listUntrackedFiles(workspace));
  const providedPaths = new Set(provided.list());
  const deleteIfEmpty = (path: string): void => {
    if (providedPaths.has(path)) return;
    const directory = join(git.directory, path);
    for (const entry of readOrDefault(() => readdirSync(directory, { withFileTypes: true }), []))
      if (entry.isDirectory()) deleteIfEmpty(`${path}${entry.name}/`);
    if (readOrDefault(() => readdirSync(directory).length, 1) === 0) rmdirSync(directory);
  };
  for (const path of await listUntrackedFiles(workspace, ['--directory'])) if (path.endsWith('/')) deleteIfEmpty(path);
}

/** `rm` removes a link, never what it points to, provided that the path has no trailing slash. */
export async function deletePaths(directory: string, paths: string[]): Promise<void> {
  for (const path of paths) await rm(join(directory, path.replace(/\/$/, '')), { recursive: true, force: true });
}
