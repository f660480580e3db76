import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { Sandbox } from '../../test/support/sandbox';
import { createRange } from '../measure/stats';

export const FILE_COUNT = 5000;
export const BRANCHES = createRange(8).map((i) => `part${i}`);
const [DIRECTORY_COUNT, LINES_PER_FILE] = [100, 50];
const CHANGED_FILES = ['0.js', '1.js', '2.js'];
const ADDED_FILE = 'new.js';

/** The shell command that each branch runs, for every subject. */
export const EDIT_COMMAND = `for file in ${[...CHANGED_FILES, ADDED_FILE].join(' ')}; do echo "// $BATUTA_STAGE" >> "$BATUTA_STAGE/$file"; done`;

/** A repository of about 10 MB, with a workflow that forks into the branches. */
export function generateProject(): Sandbox {
  const files = createRange(FILE_COUNT).map((i) => [
    `part${i % DIRECTORY_COUNT}/${Math.floor(i / DIRECTORY_COUNT)}.js`,
    createRange(LINES_PER_FILE)
      .map((line) => `export const value${line} = compute(${i}, ${line});\n`)
      .join(''),
  ]);
  const parallel_tasks = BRANCHES.map((id) => ({ id, task: 'edit' }));
  return new Sandbox({ ...Object.fromEntries(files), '.aios-core/tasks/edit.md': 'Edit your part.' })
    .writeConfig({ runners: { default: { type: 'command', command: EDIT_COMMAND } } })
    .writeWorkflow([{ type: 'fork', parallel_tasks }, { type: 'join' }])
    .commit();
}

export function cloneProject(origin: Sandbox): Sandbox {
  const project = new Sandbox();
  project.runGit('clone', '--no-local', origin.root, '.');
  // Flush the clone, or its writes would be charged to the first subject that syncs.
  execFileSync('sync');
  return project;
}

/** Throws unless `resultRef` has every branch's edits and no others, and no workspace remains. */
export function verifyMerged(project: Sandbox, resultRef: string): void {
  const editedFiles = BRANCHES.flatMap((branch) =>
    [...CHANGED_FILES, ADDED_FILE].map((file) => [branch, `${branch}/${file}`]),
  );
  const expectedNumstat = editedFiles.map(([, file]) => `1\t0\t${file}`);
  assert.deepEqual(project.runGit('diff', '--numstat', 'origin/main', resultRef).split('\n'), expectedNumstat);
  for (const [branch, file] of editedFiles)
    assert(project.runGit('show', `${resultRef}:${file}`).endsWith(`// ${branch}`), file);
  assert.deepEqual(project.listWorkspaces(), []);
}
