// Each peer has one rule, which flags "workflow" and "workflows" in prose.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { getCacheDirectory } from '../../test/support/cache';
import { findProgramFromEnv } from '../../test/support/editor/programs';
import { type ProcessResult, type ProcessOptions, runProcess } from '../measure/process';
import type { BenchmarkSubject } from '../measure/subject';
import { dependencies } from '../peers/lint/package.json';
import { installFromCondaForge, installPackages } from './install';
import type { TaskFileSet } from './lint-project';

const VALE_VERSION = '3.13.1';

export async function createMarkdownlintSubject(tasks: TaskFileSet): Promise<BenchmarkSubject> {
  const modules = await installPackages('lint');
  const rule = {
    name: 'workflow',
    message: 'Avoid workflow',
    searchPattern: '/\\bworkflows?\\b/gi',
    searchScope: 'text',
  };
  tasks.project.write({
    '.markdownlint-cli2.jsonc': JSON.stringify({
      customRules: [path.join(modules, 'markdownlint-rule-search-replace/rule.js')],
      config: { default: false, 'search-replace': { rules: [rule] } },
    }),
  });
  const args = [path.join(modules, 'markdownlint-cli2/markdownlint-cli2-bin.mjs')];
  return createLinterSubject(
    `markdownlint-cli2 ${dependencies['markdownlint-cli2']}`,
    { args },
    tasks,
    ({ stdout, stderr }) => {
      assert.match(stdout, new RegExp(`^Linting: ${tasks.files.length} file`, 'm'));
      return stderr.match(/^.+?:\d+(?=.* search-replace )/gm) ?? [];
    },
  );
}

/** Vale aborts on a file that starts with `---` but has no front matter, so `accepted` excludes such files. */
export async function createValeSubject({
  project,
  files,
}: TaskFileSet): Promise<{ side: BenchmarkSubject; accepted: TaskFileSet }> {
  const program = await ensureVale();
  project.write({
    '.vale.ini': 'StylesPath = styles\n[*.md]\nBasedOnStyles = Terms\n',
    'styles/Terms/Workflow.yml':
      "extends: existence\nmessage: Avoid workflow\nlevel: error\nignorecase: true\ntokens: ['workflows?']\n",
  });
  const flags = ['--no-global', '--output=line'];
  const isRejected = (file: string): boolean => {
    const { stdout, stderr } = spawnSync(program, [...flags, file], { cwd: project.root, env: project.env });
    return `${stdout}${stderr}`.includes(':E201');
  };
  const accepted = { project, files: files.filter((file) => !/^\s*---/.test(project.read(file)) || !isRejected(file)) };
  const version = /[\d.]+/.exec(execFileSync(program, ['--version'], { encoding: 'utf8' }))?.[0];
  const parseLocations = ({ stdout }: ProcessResult): string[] =>
    stdout.match(/^.+?:\d+(?=:\d+:Terms\.Workflow:)/gm) ?? [];
  return {
    side: createLinterSubject(`Vale ${version}`, { native: true, args: [program, ...flags] }, accepted, parseLocations),
    accepted,
  };
}

async function ensureVale(): Promise<string> {
  const prefix = getCacheDirectory(`vale-${VALE_VERSION}`);
  const program = findProgramFromEnv('VALE') ?? path.join(prefix, 'bin/vale');
  if (!fs.existsSync(program)) await installFromCondaForge(`vale=${VALE_VERSION}`, prefix, 'VALE');
  return program;
}

/** Every run must report the same locations as an untimed reference run, which must flag each title with "workflow". */
function createLinterSubject(
  name: string,
  { native, args }: Pick<ProcessOptions, 'native' | 'args'>,
  { project, files }: TaskFileSet,
  parseLocations: (processResult: ProcessResult) => string[],
): BenchmarkSubject {
  const env = { ...project.env, DO_NOT_TRACK: '1' };
  const processOptions = { native, args: [...args, ...files], cwd: project.root, env, exitCode: 1 };
  const referenceResult = runProcess(processOptions);
  const expectedLocations = referenceResult ? parseLocations(referenceResult).sort() : [];
  assert(expectedLocations.length > 0, `${name} found nothing.`);
  for (const file of files.filter((taskFile) => /^# [\w ]*\bworkflows?\b/i.test(project.read(taskFile))))
    assert(expectedLocations.includes(`${file}:1`), `${name} missed the title of ${file}.`);
  return {
    name,
    prepare: () => ({
      ...processOptions,
      verify: (processResult) => assert.deepEqual(parseLocations(processResult).sort(), expectedLocations),
    }),
  };
}
