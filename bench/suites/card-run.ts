import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { CardProject } from '../../test/support/card-project';
import { computeMedian, createRange, computeSum } from '../measure/stats';
import { formatMs } from '../report/format';
import type { SuiteResult } from '../report/rows';
import { FILE_COUNT, generateProject } from '../subjects/branching-project';

const ROUND_COUNT = 5;

async function measureCardCommandMs(sandbox: CardProject, command: string, id: string): Promise<number> {
  // Python provides the pseudo-terminal, so its startup time is measured and subtracted.
  const start = performance.now();
  execFileSync('python3', ['-c', 'import pty'], { env: sandbox.env });
  const pythonStartupMs = performance.now() - start;
  assert.equal(await sandbox.runConfirmedCardCommand(command, id), 0);
  return performance.now() - start - 2 * pythonStartupMs;
}

/** Returns the ms that git alone takes to add and remove a worktree. */
function measureCheckoutMs(sandbox: CardProject): number {
  const start = performance.now();
  sandbox.runGit('worktree', 'add', '--detach', '../bare');
  sandbox.runGit('worktree', 'remove', '--force', '../bare');
  return performance.now() - start;
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const sandbox = new CardProject();
  const { root } = generateProject();
  for (const directory of fs.readdirSync(root).filter((name) => name.startsWith('part')))
    fs.cpSync(`${root}/${directory}`, sandbox.resolvePath(directory), { recursive: true });
  sandbox.commit();
  const [totalDurations, checkoutDurations]: [number[], number[]] = [[], []];
  for (const round of createRange(ROUND_COUNT)) {
    const id = await sandbox.createCardWithCli(`file${round}`);
    execFileSync('sync');
    checkoutDurations.push(measureCheckoutMs(sandbox));
    totalDurations.push(
      computeSum([await measureCardCommandMs(sandbox, 'start', id), await measureCardCommandMs(sandbox, 'accept', id)]),
    );
    assert.equal(sandbox.read(`src/file${round}.js`), `file${round}\n`);
  }
  const overheadMs = computeMedian(totalDurations.map((total, i) => total - checkoutDurations[i]!));
  return {
    rows: [
      {
        label: `A card from start to merge, in ${FILE_COUNT} files, with agents that take no time`,
        ours: `${formatMs(overheadMs)} of ${formatMs(computeMedian(totalDurations))}`,
        against: `git's checkout ${formatMs(computeMedian(checkoutDurations))}`,
      },
    ],
  };
}
