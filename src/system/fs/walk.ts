import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isInside } from './paths';
import { getStats } from './text';

const NAME_WITH_EXTENSION = /[^/]\.[a-z]+$/i;
const NON_SOURCE_NAME = /^(\..*|node_modules|vendor|venv|__pycache__|dist|build|target)$/;

/**
 * Lists every path under `directory`. Follows symbolic links, but unlike Node's recursive `readdir` it visits no
 * directory twice, and no ancestor of `directory`. A dangling link whose name has no extension may have been a
 * directory, and is listed with a trailing slash. If `directory` itself is a dangling link, returns `['']`.
 */
export function listPathsRecursively(directory: string): string[] {
  if (!existsSync(directory)) return getStats(directory) ? [''] : [];
  const realRoot = realpathSync(directory);
  const [paths, links, visitedDirectories]: [string[], string[], Set<string>] = [[], [], new Set()];
  const visitDirectory = (prefix: string, realPath: string): void => {
    if (visitedDirectories.has(realPath)) return;
    visitedDirectories.add(realPath);
    for (const entry of readdirSync(realPath, { withFileTypes: true })) {
      (entry.isSymbolicLink() ? links : paths).push(prefix + entry.name);
      if (entry.isDirectory()) visitDirectory(`${prefix}${entry.name}/`, join(realPath, entry.name));
    }
  };
  visitDirectory('', realRoot);
  // Links are visited last, so that a directory is listed under its real name.
  for (const link of links) {
    const target = existsSync(join(realRoot, link)) ? realpathSync(join(realRoot, link)) : undefined;
    paths.push(target !== undefined || NAME_WITH_EXTENSION.test(link) ? link : `${link}/`);
    if (target && statSync(target).isDirectory() && !isInside(target, realRoot)) visitDirectory(`${link}/`, target);
  }
  return paths;
}

/**
 * Lists the entries of `directory`, except hidden files, dependencies and build output. Returns none if it is
 * unreadable.
 */
export function listSourceEntries(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true }).filter(({ name }) => !NON_SOURCE_NAME.test(name));
  } catch {
    return [];
  }
}

/**
 * Lists a project's files without git, breadth first. Reads no further directory once it has `fileCountLimit` files.
 */
export function listSourceFiles(root: string, fileCountLimit: number): string[] {
  const [directories, files]: [string[], string[]] = [[''], []];
  for (const directory of directories) {
    if (files.length >= fileCountLimit) break;
    for (const entry of listSourceEntries(join(root, directory))) {
      if (entry.isDirectory()) directories.push(`${directory}${entry.name}/`);
      else files.push(directory + entry.name);
    }
  }
  return files;
}
