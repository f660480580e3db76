import { lstatSync, realpathSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { isInside, iterateAncestors } from './paths';

/** Matches `.git`, including the spellings that macOS and Windows treat as the same name. */
const GIT_DIRECTORY_SEGMENT = /(^|[\\/])(\.git[. ]*|git~1)($|[\\/:])/i;
const PARENT_SEGMENT = /(^|[\\/])\.\.($|[\\/])/;

/**
 * Returns the real path of `rawPath`, or undefined if it is outside `directory` or inside a `.git` directory. The path
 * need not exist.
 */
export function resolveContainedPath(directory: string, rawPath: string): string | undefined {
  // Programs resolve `..` after a symbolic link differently.
  if (PARENT_SEGMENT.test(rawPath)) return undefined;
  try {
    const [realDirectory, path] = [realpathSync.native(directory), resolve(directory, rawPath)];
    const existingAncestor =
      [...iterateAncestors(path)].find((ancestor) => lstatSync(ancestor, { throwIfNoEntry: false })) ?? path;
    const realPath = join(realpathSync.native(existingAncestor), relative(existingAncestor, path));
    return isInside(realDirectory, realPath) && !GIT_DIRECTORY_SEGMENT.test(relative(realDirectory, realPath))
      ? realPath
      : undefined;
  } catch {
    // A symbolic link is dangling or cyclic.
    return undefined;
  }
}
