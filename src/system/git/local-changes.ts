import { chmodSync, lstatSync, readFileSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { getStats } from '../fs/text';
import { type Git, toNulTerminatedList } from './git';
import { addFiles, GITLINK_MODE, type ModeChange, withTemporaryIndex } from './trees';

// Finds the content in a checkout that writing a set of changes would destroy.

/** Whether the old side of `change` is a file or a symbolic link. */
export const hasOldFile = ({ status, oldMode }: ModeChange): boolean => status !== 'added' && oldMode !== GITLINK_MODE;

/**
 * Lists the paths of `changes` whose file in the checkout has content that `tree` lacks. That includes edits hidden by an
 * index flag, and content that a clean filter strips, such as a notebook's outputs.
 */
export async function listModifiedFiles(checkout: Git, tree: string, changes: ModeChange[]): Promise<string[]> {
  const statsByPath = new Map(
    changes.filter(hasOldFile).map(({ path }) => [path, getStats(join(checkout.directory, path))]),
  );
  const existingPaths = [...statsByPath].flatMap(([path, stats]) => (stats && !stats.isDirectory() ? path : []));
  const modifiedPaths = [...statsByPath].flatMap(([path, stats]) => (stats?.isDirectory() ? path : []));
  if (existingPaths.length === 0) return modifiedPaths;
  const input = toNulTerminatedList(existingPaths);
  const [differingPaths, attributes] = await Promise.all([
    withTemporaryIndex(checkout, false, async (git) => {
      await git.run(['read-tree', tree]);
      await addFiles(git, input);
      return git.readFields(['diff-index', '--cached', '-z', '--name-only', '--no-renames', tree]);
    }),
    checkout.readFields(['check-attr', '-z', '--stdin', 'filter'], { input }),
  ]);
  const filteredPaths = existingPaths.filter(
    (_, index) => !/^(unspecified|unset)$/.test(attributes[3 * index + 2] ?? ''),
  );
  for (const path of new Set([...differingPaths, ...filteredPaths])) {
    const isUnchanged = statsByPath.get(path)?.isFile()
      ? await hasContentOfTree(checkout, tree, path, { ignoresLineEndings: !differingPaths.includes(path) })
      : !differingPaths.includes(path);
    if (!isUnchanged) modifiedPaths.push(path);
  }
  return modifiedPaths;
}

/**
 * Whether the file at `path` equals its blob in `tree`, either as stored or as git would check it out.
 * `ignoresLineEndings` is for a file whose line endings git normalizes.
 */
async function hasContentOfTree(
  git: Git,
  tree: string,
  path: string,
  { ignoresLineEndings }: { ignoresLineEndings: boolean },
): Promise<boolean> {
  const normalizeContent = (bytes: Buffer): Buffer =>
    ignoresLineEndings && bytes.includes('\r\n')
      ? Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1')
      : bytes;
  const content = normalizeContent(readFileSync(join(git.directory, path)));
  for (const format of ['blob', '--filters'])
    if (content.equals(normalizeContent(await git.run(['cat-file', format, `${tree}:${path}`])))) return true;
  return false;
}

/** Lists the new paths of `changes` at which the checkout has an untracked or ignored file, or a file for a parent. */
export async function listObstructedPaths(checkout: Git, tree: string, changes: ModeChange[]): Promise<string[]> {
  const getPathStats = (path: string): Stats | undefined => getStats(join(checkout.directory, path));
  const deletedPaths = new Set(changes.filter(({ status }) => status === 'deleted').map(({ path }) => path));
  const deletedPathsByLowerCase = new Map([...deletedPaths].map((path) => [path.toLowerCase(), path]));
  const hasUntrackedFiles = (directory: string): Promise<boolean> =>
    withTemporaryIndex(checkout, false, async (git) => {
      await git.run(['read-tree', tree]);
      return (await git.readFields(['ls-files', '-z', '--others', '--', `:(literal)${directory}`])).length > 0;
    });
  const isObstructed = async ({ path, newMode }: ModeChange): Promise<boolean> => {
    const segments = path.split('/');
    const ancestors = segments.slice(1).map((_, index) => segments.slice(0, index + 1).join('/'));
    // Nothing is looked up below the first one that is not a directory, which may be a link to other files.
    const fileAncestor = ancestors.find((ancestor) => getPathStats(ancestor)?.isDirectory() === false);
    if (fileAncestor !== undefined) return !deletedPaths.has(fileAncestor);
    const stats = getPathStats(path);
    if (stats?.isDirectory()) return newMode !== GITLINK_MODE && hasUntrackedFiles(path);
    // On a case-insensitive file system, a rename that changes only letter case finds the old file at the new path.
    const renamedPath = deletedPathsByLowerCase.get(path.toLowerCase());
    return stats !== undefined && (renamedPath === undefined || getPathStats(renamedPath)?.ino !== stats.ino);
  };
  const obstructedPaths: string[] = [];
  for (const change of changes)
    if (change.status !== 'deleted' && !hasOldFile(change) && (await isObstructed(change)))
      obstructedPaths.push(change.path);
  return obstructedPaths;
}

/** Gives the file at `path` the permissions of the one that it replaces. Git records only whether it is executable. */
export function copyPermissions(oldStats: Stats, path: string, { oldMode, newMode }: ModeChange): void {
  if (!oldStats.isFile() || !lstatSync(path).isFile()) return;
  const { mode } = oldStats;
  const executeBits = oldMode === newMode ? mode & 0o111 : newMode === '100755' ? (mode & 0o444) >> 2 : 0;
  chmodSync(path, (mode & 0o666) | executeBits);
}
