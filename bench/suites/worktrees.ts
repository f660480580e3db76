import assert from 'node:assert/strict';
import path from 'node:path';
import type { Sandbox } from '../../test/support/sandbox';
import { runComparison } from '../measure/comparison';
import { createTempDirectory } from '../measure/temp-directory';
import type { BenchmarkSubject } from '../measure/subject';
import { formatInteger } from '../report/format';
import { type SuiteResult, createTimeRow } from '../report/rows';
import {
  BRANCHES,
  cloneProject,
  EDIT_COMMAND,
  FILE_COUNT,
  generateProject,
  verifyMerged,
} from '../subjects/branching-project';
import { CLI_PATH } from '../subjects/build';

// Both subjects are timed from process start, because Batuta takes its snapshot before it creates the journal.

function createWorkspaceSubject(origin: Sandbox): BenchmarkSubject {
  return {
    name: 'Batuta',
    prepare() {
      const project = cloneProject(origin);
      return {
        args: [CLI_PATH, 'run', 'main', '--json', '--max-parallel', String(BRANCHES.length)],
        cwd: project.root,
        env: project.env,
        verify({ stdout, startedAt, syncedAt = 0 }) {
          const { id, endedAt } = JSON.parse(stdout);
          verifyMerged(project, `refs/batuta/${id}/result`);
          assert(syncedAt >= endedAt, 'The probe saw no sync after the end of the run.');
          return syncedAt - startedAt;
        },
      };
    },
  };
}

function createBareGitSubject(origin: Sandbox): BenchmarkSubject {
  return {
    name: 'Bare git',
    prepare() {
      const project = cloneProject(origin);
      return {
        args: [path.join(__dirname, '../subjects/bare-git.mjs'), createTempDirectory(), EDIT_COMMAND, ...BRANCHES],
        cwd: project.root,
        env: project.env,
        verify({ stdout, startedAt }) {
          verifyMerged(project, 'main');
          return JSON.parse(stdout).mergedAt - startedAt;
        },
      };
    },
  };
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const origin = generateProject();
  const title = `${BRANCHES.length} worktrees of ${formatInteger(FILE_COUNT)} files`;
  const comparison = runComparison(title, 5, {
    ours: [createWorkspaceSubject(origin)],
    baselines: [createBareGitSubject(origin)],
  });
  const [ours, { baselines }] = [comparison.ours[0]!, comparison];
  const rows = [
    createTimeRow(title, 'wallMs', ours, baselines, 'cost'),
    { ...createTimeRow(title, 'runMs', ours, baselines, 'cost'), label: `${title}, without their removal` },
  ];
  return { rows, comparisons: [comparison] };
}
