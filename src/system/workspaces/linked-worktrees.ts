import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readOrDefault } from '../fs/text';
import { copyIndex } from '../git/trees';
import type { RunWorkspaceStore } from './workspace-store';
import { writeStageRepository } from './stage-repository';

// Format version 1 stored each workspace as a linked worktree of the user's repository.

/**
 * Converts the linked worktree in `directory` to a workspace with a repository of its own, keeping its files, its index
 * and any merge in progress. Writes Batuta's index to `indexPath`, and returns the commit of its HEAD.
 */
export async function migrateLinkedWorktree(
  store: RunWorkspaceStore,
  directory: string,
  indexPath: string,
): Promise<string> {
  // Found by name, because the repository may have been moved since.
  const name = basename(readFileSync(join(directory, '.git'), 'utf8').trim());
  const oldGitDir = join(store.repository.commonDir, 'worktrees', name);
  const head = await store.git.readText(['rev-parse', '--verify', `worktrees/${name}/HEAD`]);
  // An agent's own commits may be reachable only from this HEAD.
  if (!(await store.git.readText(['for-each-ref', '--count=1', '--contains', head])))
    await store.retainCommit(head, 'head');
  await copyIndex(join(oldGitDir, 'index'), indexPath);
  await writeStageRepository(await store.readSource(), directory, head);
  for (const file of ['index', 'MERGE_HEAD', 'MERGE_MSG', 'MERGE_MODE'])
    if (existsSync(join(oldGitDir, file))) await copyIndex(join(oldGitDir, file), join(directory, '.git', file));
  rmSync(oldGitDir, { recursive: true, force: true });
  return head;
}

/** Unregisters the run's linked worktrees. `git worktree prune` would also drop the user's own on an unmounted disk. */
export function unregisterLinkedWorktrees(store: RunWorkspaceStore): void {
  const registryDirectory = join(store.repository.commonDir, 'worktrees');
  for (const name of readOrDefault(() => readdirSync(registryDirectory), [])) {
    const gitFile = readOrDefault(() => readFileSync(join(registryDirectory, name, 'gitdir'), 'utf8'), '');
    if (basename(dirname(dirname(gitFile))) === basename(store.path))
      rmSync(join(registryDirectory, name), { recursive: true, force: true });
  }
}
