import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { hasErrorCode } from '../../core/base/errors/operation-error';
import { getStats, readOrDefault } from '../fs/text';
import { containsCommit } from '../git/branches';
import type { Git } from '../git/git';
import type { RunWorkspaceStore } from './workspace-store';
import { deletePaths } from './ignored-files';
import { writeAlternates } from './stage-repository';

/**
 * Copies the commits that exist only in the repository of `stageGit` into the user's, each under a ref of the run.
 * Returns the refs of the stash entries and unmerged branches among them, which hold edits that the working tree lacks.
 * If the stage has left its repository unreadable, returns the directory of a backup of it instead.
 */
export async function saveStageCommits(store: RunWorkspaceStore, stageGit: Git): Promise<string[]> {
  if (!hasOwnObjects(join(stageGit.directory, '.git'))) return [];
  writeAlternates(store.repository, stageGit.directory);
  try {
    return await copyStageCommits(store, stageGit);
  } catch (error) {
    if (!hasErrorCode(error, 'git-command-failed')) throw error;
    const backup = await store.backUpFiles(stageGit.directory, ['.git'], 'repository');
    // The objects are in the backup, so deleting them stops the next capture from making another.
    await deletePaths(stageGit.directory, ['.git/objects']);
    return backup ? [backup.directory] : [];
  }
}

async function copyStageCommits(store: RunWorkspaceStore, stageGit: Git): Promise<string[]> {
  const [refLines, head, stashLines] = await Promise.all([
    stageGit.readText(['for-each-ref', '--format=%(objectname) %(refname:lstrip=1)', 'refs/heads', 'refs/tags']),
    stageGit.readText(['rev-parse', '--quiet', '--verify', 'HEAD'], { allowsExitCodeOne: true }),
    stageGit.readText(['stash', 'list', '--format=%H stash']),
  ]);
  const lines = [...refLines.split('\n'), head && `${head} head`, ...stashLines.split('\n')].filter(Boolean);
  const allHeads = lines.map((line) => line.split(' ') as [objectId: string, name: string]);
  const objectIds = allHeads.map(([objectId]) => objectId);
  const [missingIds, prunedIds] = await Promise.all([
    findMissingObjects(store.git, objectIds),
    findMissingObjects(stageGit, objectIds),
  ]);
  // The user may have deleted and pruned a branch that the stage has a copy of.
  const heads = allHeads.filter(([objectId]) => !prunedIds.has(objectId));
  const newHeads = heads.filter(([objectId]) => missingIds.has(objectId));
  if (newHeads.length === 0) return [];

  const revisions = heads.map(([objectId]) => `${missingIds.has(objectId) ? '' : '^'}${objectId}\n`);
  const pack = await stageGit.run(['pack-objects', '--quiet', '--revs', '--local', '--stdout'], {
    input: revisions.join(''),
  });
  await store.git.run(['unpack-objects', '-q'], { input: pack });
  const unmergedRefs: string[] = [];
  for (const [objectId, name] of newHeads) {
    const ref = await store.retainCommit(objectId, name.replace(/^heads\//, 'branch-'));
    if (name === 'stash' || !(await containsCommit(stageGit, head || objectId, objectId))) unmergedRefs.push(ref);
  }
  return unmergedRefs;
}

async function findMissingObjects(git: Git, objectIds: string[]): Promise<Set<string>> {
  // A partial clone would ask its remote for each missing object. Allowing no protocol stops that on every git version.
  const states = await git
    .withDirectory(git.directory, { GIT_ALLOW_PROTOCOL: 'none' })
    .readText(['cat-file', '--batch-check=%(objectname)'], {
      input: objectIds.map((objectId) => `${objectId}\n`).join(''),
    });
  return new Set(states.match(/^\w+(?= missing$)/gm));
}

/** Reads the directory rather than asking git, because most stages create no object. */
function hasOwnObjects(gitDir: string): boolean {
  const listNames = (path: string): string[] => readOrDefault(() => readdirSync(join(gitDir, path)), []);
  return (
    getStats(gitDir)?.isDirectory() === true &&
    (listNames('objects').some((name) => name.length === 2) || listNames('objects/pack').length > 0)
  );
}
