import assert from 'node:assert/strict';
import fs from 'node:fs';
import { connectMcpClient } from '../../test/support/mcp';
import { runProcess } from '../measure/process';
import { computeMedian, createRange } from '../measure/stats';
import { formatMs, formatRatio } from '../report/format';
import type { SuiteResult, ReportRow } from '../report/rows';
import { CLI_PATH } from '../subjects/build';
import { createScaledProject } from '../subjects/scaled-project';

const ROUND_COUNT = 3;
const SCALE = 10;

/**
 * `RUN` is replaced by a past run's id. The suites `card-run` and `board` cover the commands that need confirmation.
 */
const COMMANDS = [
  ...['init', 'doctor', 'lint', 'lint .aios-core/tasks/task-1.md', 'doc flow-1', 'convert flow-11', 'test'],
  ...['plan flow-11', 'run flow-11 --dry-run', 'run flow-1', 'runs', 'trace RUN --format html', 'clean --all'],
  ...[
    'card list',
    'card show 5',
    'card note 5 Seen',
    'card create --title New',
    'card edit 1 --hours 2',
    'status',
    'board sync',
  ],
  ...['graph export', 'graph validate', 'graph explain src/part1/index.js', 'graph coverage'],
];
const TOOLS: [string, object][] = [
  ['agents_for_path', { path: 'src/part1/index.js' }],
  ['explain_path', { path: 'src/part1/index.js' }],
  ['skills_for_agent', { agent: 'agent-1' }],
  ['workflows_for_task', { task: 'task-130' }],
  ['card_list', {}],
  ['card_show', { id: '5' }],
];

async function measureCommands(scale: number): Promise<Map<string, number>> {
  const { sandbox, run } = await createScaledProject(scale);
  sandbox.runGit('init', '--bare', '../origin');
  sandbox.runGit('remote', 'add', 'origin', '../origin');
  const medianDurations = new Map<string, number>();
  for (const command of COMMANDS) {
    console.error(`At ${scale}x: ${command}`);
    const args = [CLI_PATH, ...command.replace('RUN', run).split(' ')];
    const durationsMs = createRange(ROUND_COUNT).map(() => {
      fs.rmSync(sandbox.resolvePath('.aios-core/workflows/flow-11-batuta.yaml'), { force: true });
      return runProcess({ args, cwd: sandbox.root, env: sandbox.env })?.wallMs ?? Infinity;
    });
    medianDurations.set(`batuta ${command}`, computeMedian(durationsMs));
  }
  const { client, call } = await connectMcpClient(sandbox, '--board');
  try {
    for (const [tool, args] of TOOLS) {
      const durationsMs: number[] = [];
      while (durationsMs.length < ROUND_COUNT) {
        const start = performance.now();
        assert.equal((await call(tool, args)).error, undefined);
        durationsMs.push(performance.now() - start);
      }
      medianDurations.set(`MCP ${tool}`, computeMedian(durationsMs));
    }
  } finally {
    await client.close();
  }
  return medianDurations;
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const [baseDurations, scaledDurations] = [await measureCommands(1), await measureCommands(SCALE)];
  const rows = [...scaledDurations].map(([label, durationMs]): ReportRow => {
    const ratio = durationMs / baseDurations.get(label)!;
    return {
      label: `${label}, at ${SCALE}x the usual size`,
      ours: formatMs(durationMs),
      against: `${formatMs(baseDurations.get(label)!)} at the usual size`,
      ratio: `${formatRatio(ratio)} the time`,
    };
  });
  return { rows };
}
