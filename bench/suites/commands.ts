import assert from 'node:assert/strict';
import path from 'node:path';
import { runComparison } from '../measure/comparison';
import { createTempDirectory } from '../measure/temp-directory';
import type { BenchmarkSubject } from '../measure/subject';
import { createRange } from '../measure/stats';
import { type SuiteResult, createTimeRows } from '../report/rows';
import { createBatutaSubject } from '../subjects/batuta';

const COMMAND_COUNT = 500;
const COMMAND_FORMS = { argv: ['true'], shell: 'true' };

function createSpawnLoopSubject(command: string | string[]): BenchmarkSubject {
  return {
    name: 'Spawn loop',
    prepare: () => ({
      args: [path.join(__dirname, '../subjects/spawn-loop.mjs'), String(COMMAND_COUNT), JSON.stringify(command)],
      cwd: createTempDirectory(),
      verify({ stdout }) {
        const { succeeded, runMs } = JSON.parse(stdout);
        assert.equal(succeeded, COMMAND_COUNT);
        return runMs;
      },
    }),
  };
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const comparisons = Object.entries(COMMAND_FORMS).map(([form, run]) => {
    const stages = createRange(COMMAND_COUNT).map((i) => ({ id: `s${i}`, run }));
    return runComparison(`${COMMAND_COUNT} commands, ${form} form`, 21, {
      ours: [createBatutaSubject(() => ({ workflow: { stages }, keys: stages.map(({ id }) => id) }))],
      baselines: [createSpawnLoopSubject(run)],
    });
  });
  return {
    rows: comparisons.flatMap(({ title, ours, baselines }) => createTimeRows(title, ours[0]!, baselines, 'cost')),
    comparisons,
  };
}
