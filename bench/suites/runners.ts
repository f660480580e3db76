import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { REPOSITORY_ROOT, Sandbox } from '../../test/support/sandbox';
import { computeMedian, createRange } from '../measure/stats';
import { formatMs } from '../report/format';
import type { SuiteResult, ReportRow } from '../report/rows';
import { CLI_PATH } from '../subjects/build';

const [ROUND_COUNT, STAGE_COUNT] = [7, 10];
// Long enough to overlap Batuta's concurrent setup, as a real agent's startup does.
const SLOW_START_MS = '150';
const AGENT_PATH = path.join(REPOSITORY_ROOT, 'test/support/scripted-acp-agent.mjs');
// The script must be in the build directory, where it resolves the watchdog.
const OWNER_SCRIPT_PATH = path.join(path.dirname(CLI_PATH), 'instant-model.js');

/** Returns the ms from spawning the agent to its first output. */
async function measureStartupMs([program = '', ...args]: string[]): Promise<number> {
  const start = performance.now();
  const agent = spawn(program, args, { env: {} });
  await once(agent.stdout, 'data');
  const durationMs = performance.now() - start;
  agent.kill();
  await once(agent, 'close');
  return durationMs;
}

/** Runs a chain of `STAGE_COUNT` stages in a new process, and returns each stage's duration in ms. */
function measureStageDurations(runner: object, isolation: string): number[] {
  const stages = createRange(STAGE_COUNT).map((i) => ({ id: `s${i}`, task: 'work' }));
  const sandbox = new Sandbox({ '.aios-core/tasks/work.md': 'Do nothing.' });
  sandbox
    .writeConfig({ runners: { default: runner }, isolation })
    .writeWorkflow(stages)
    .commit();
  const journal = sandbox.readJournal(
    execFileSync(process.execPath, [OWNER_SCRIPT_PATH], {
      cwd: sandbox.root,
      env: sandbox.env,
      encoding: 'utf8',
    }).trim(),
  );
  assert.equal(journal.at(-1).status, 'succeeded');
  const getEventTime = (id: string, type: string): number =>
    journal.find((entry) => entry.key === id && entry.type === type).at;
  return stages.map(({ id }) => getEventTime(id, 'finished') - getEventTime(id, 'started'));
}

async function measureOverheadRow(runner: { type: string; command?: string[] }, isolation: string): Promise<ReportRow> {
  const rounds: number[][] = [];
  const startupDurations: number[] = [];
  while (rounds.length < ROUND_COUNT) {
    startupDurations.push(runner.command ? await measureStartupMs(runner.command) : 0);
    rounds.push(measureStageDurations(runner, isolation));
  }
  const computeOverheadMs = (durations: number[]): number => computeMedian(durations) - computeMedian(startupDurations);
  const [firstStageMs, laterStageMs] = [
    computeOverheadMs(rounds.map((durations) => durations[0]!)),
    computeOverheadMs(rounds.flatMap((durations) => durations.slice(1))),
  ];
  return {
    label: `Added to a stage of ${runner.type}, with isolation: ${isolation}`,
    ours: `${formatMs(laterStageMs)}, and ${formatMs(firstStageMs)} to a process's first`,
    against: runner.command && `the agent's start-up ${formatMs(computeMedian(startupDurations))}`,
  };
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const entryPoints = [path.join(REPOSITORY_ROOT, 'bench/subjects/instant-model.ts')];
  buildSync({ entryPoints, outfile: OWNER_SCRIPT_PATH, bundle: true, minify: true, platform: 'node' });
  const rows: ReportRow[] = [];
  const agents = [[], [SLOW_START_MS]].map((delayArgs) => ({
    type: 'acp',
    command: [process.execPath, AGENT_PATH, ...delayArgs],
  }));
  for (const runner of [...agents, { type: 'vscode-lm' }])
    for (const isolation of ['none', 'worktree']) rows.push(await measureOverheadRow(runner, isolation));
  return { rows };
}
