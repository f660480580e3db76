import assert from 'node:assert/strict';
import fs from 'node:fs';
import { lintProject } from '../../src/app/lint/lint';
import { openProject } from '../../src/system/storage/project';
import { resolveCorpusPath } from '../../test/support/corpus';
import { Sandbox } from '../../test/support/sandbox';
import type { BenchmarkSubject } from '../measure/subject';
import { createRange } from '../measure/stats';
import { CLI_PATH } from './build';

export interface TaskFileSet {
  project: Sandbox;
  files: string[];
}

/** Copies the corpus's tasks into a sandbox, because the peers' config files must be beside them. */
export function copyCorpusTasks(): TaskFileSet {
  if (!process.env.BATUTA_CORPUS) throw new Error('The lint suite needs the corpus. Set BATUTA_CORPUS to its folder.');
  const project = new Sandbox();
  fs.cpSync(resolveCorpusPath('aios'), project.root, { recursive: true });
  const files = openProject(project.root)
    .listResources('tasks')
    .map(({ file }) => file);
  assert(files.length > 0, `${resolveCorpusPath('aios')} holds no task files.`);
  return { project, files };
}

/** Creates `count` copies of each file, with distinct text throughout so that no content cache can hit. */
export function replicateTasks({ project, files }: TaskFileSet, count: number): TaskFileSet {
  const copies = createRange(count).flatMap((copy) =>
    files.map((file): [string, string] => [
      file.replace('/tasks/', `/tasks/copy${copy}/`),
      `${project.read(file).replace(/ (the|and|for|with|to|of) /g, ` $1 v${copy} `)}\nCopy ${copy} of ${file}.\n`,
    ]),
  );
  assert.equal(new Set(copies.map(([, text]) => text)).size, count * files.length);
  return { project: new Sandbox(Object.fromEntries(copies)), files: copies.map(([file]) => file) };
}

/** Returns a subject that lints `files` with all rules. Its findings must equal those computed in this process. */
export function createLintSubject({ project, files }: TaskFileSet, name = 'Batuta'): BenchmarkSubject {
  const { findings } = lintProject(project.root, files, false);
  assert(files.length === 0 || findings.length > 0, 'With nothing to find, a run could not be verified.');
  return {
    name,
    prepare: () => ({
      args: [CLI_PATH, 'lint', ...files],
      cwd: project.root,
      env: project.env,
      exitCode: findings.some(({ severity }) => severity === 'error') ? 1 : 0,
      verify({ stdout, stderr }) {
        assert.match(stderr, new RegExp(`^${files.length} files:`, 'm'));
        assert.deepEqual(
          [...stdout.matchAll(/^(.+?:\d+:\d+): .* \[([\w-]+)\]$/gm)].map(([, location, rule]) => `${location} ${rule}`),
          findings.map(({ file, line, column, rule }) => `${file}:${line}:${column} ${rule}`),
        );
      },
    }),
  };
}
