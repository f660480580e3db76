import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { OperationError } from '../../core/base/errors/operation-error';
import { iterateAncestors, normalizeDriveLetter } from '../fs/paths';
import { readOrDefault } from '../fs/text';

export interface Repository {
  /** The root of the working tree, with its drive letter normalized. */
  top: string;
  /** The git directory of this working tree, which has its HEAD and index. */
  gitDir: string;
  /** The git directory that all worktrees of the repository share. */
  commonDir: string;
}

/**
 * Finds the repository that contains `directory`. Reads the `.git` files instead of running git, because an untrusted
 * workspace lists its runs but must start no process.
 */
export function findRepository(directory: string): Repository | undefined {
  for (const top of iterateAncestors(normalizeDriveLetter(directory))) {
    const dotGitPath = join(top, '.git');
    const stats = statSync(dotGitPath, { throwIfNoEntry: false });
    if (!stats) continue;
    const gitDir = stats.isFile()
      ? resolve(top, readFileSync(dotGitPath, 'utf8').replace('gitdir:', '').trim())
      : dotGitPath;
    if (!existsSync(join(gitDir, 'HEAD'))) continue;
    const relativeCommonDir = readOrDefault(() => readFileSync(join(gitDir, 'commondir'), 'utf8').trim(), '.');
    return { top, gitDir, commonDir: resolve(gitDir, relativeCommonDir) };
  }
  return undefined;
}

export function getRepository(directory: string): Repository {
  const repository = findRepository(directory);
  if (!repository) throw new OperationError('repository-not-found', { directory });
  return repository;
}
