import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import type { Frame } from 'playwright-core';
import { type Editor, startEditor } from '../../test/support/editor';
import { Sandbox } from '../../test/support/sandbox';
import { claudeRecords, toJsonLines } from '../../test/support/transcripts';
import { computeMedian, computePercentile, createRange } from '../measure/stats';
import { formatMs } from '../report/format';
import type { SuiteResult, ReportRow } from '../report/rows';
import { CLI_PATH } from '../subjects/build';
import { buildBatutaVsix } from '../subjects/vsix';

const ROUND_COUNT = 5;
const FRAME_COUNT = 120;

/** Labels by workflow id. The `wide` run has several spans in each lane. */
const CASES = {
  wide: '10,000 lanes',
  long: '10,000 spans in one lane',
  noisy: '100 MB of logs',
};

function runCli(sandbox: Sandbox, ...args: string[]): string {
  const options = { cwd: sandbox.root, env: sandbox.env, encoding: 'utf8', maxBuffer: 2 ** 28, stdio: 'pipe' } as const;
  return execFileSync(process.execPath, [CLI_PATH, ...args], options);
}

/** Runs each case's workflow, and returns the run ids by workflow id. */
function runCases(sandbox: Sandbox): Record<string, string> {
  const createItemsInput = (count: number) => ({ items: { type: 'json', default: createRange(count) } });
  const chain = createRange(5000).map((i) => ({ id: `step-${i}`, set: { [`v${i}`]: '1' } }));
  sandbox
    .writeWorkflow([{ id: 'each', for_each: 'items', set: { one: '1' } }], {
      id: 'wide',
      inputs: createItemsInput(10_000),
    })
    .writeWorkflow(chain, { id: 'long' })
    .writeWorkflow([{ id: 'loud', for_each: 'items', run: 'yes a line of the log | head -c 1000000' }], {
      id: 'noisy',
      inputs: createItemsInput(100),
    })
    .commit();
  return Object.fromEntries(
    Object.keys(CASES).map((name) => [name, JSON.parse(runCli(sandbox, 'run', name, '--json')).id]),
  );
}

function measureExportDurations(sandbox: Sandbox, target: string): number[] {
  return createRange(ROUND_COUNT).map(() => {
    const start = performance.now();
    runCli(sandbox, 'trace', target, '--output', 'trace.html');
    return Math.round(performance.now() - start);
  });
}

/** Opens the trace of `workflow`. `took` is the ms from selecting the run, which the driver polls every 50 ms. */
async function openTrace(editor: Editor, workflow: string): Promise<{ view: Frame; took: number }> {
  await editor.runPaletteCommand('View: Close All Editors');
  await editor.runPaletteCommand('Batuta: Show Trace');
  await editor.page.locator('.quick-input-list').getByText(workflow, { exact: true }).waitFor();
  const start = performance.now();
  await editor.selectQuickPickItem(workflow);
  const view = await editor.waitForWebview('.scroller .bar');
  const took = Math.round(performance.now() - start);
  assert(workflow === 'noisy' || Number(await view.locator('.scroller').getAttribute('data-spans')) >= 10_000);
  return { view, took };
}

/** Evaluates `action` once per animation frame, and returns the intervals between frames in ms. */
function measureFrameIntervals(view: Frame, action: string): Promise<number[]> {
  return view.evaluate(`(async () => {
    const [timeline, times] = [document.querySelector('.scroller'), []];
    for (let i = 0, last = await new Promise(requestAnimationFrame); i < ${FRAME_COUNT}; i++) {
      ${action};
      const now = await new Promise(requestAnimationFrame);
      times.push(now - last);
      last = now;
    }
    return times;
  })()`);
}

function createRow(label: string, durationsMs: number[]): ReportRow {
  return { label: `Trace: ${label}`, ours: `${formatMs(computeMedian(durationsMs))} (${durationsMs.join(', ')})` };
}

function createFrameRow(label: string, intervalsMs: number[]): ReportRow {
  return createRow(`a frame of ${label}, at p95`, [Math.round(computePercentile(intervalsMs, 0.95))]);
}

function writeTranscript(file: string): void {
  const output = 'x'.repeat(10_000);
  const turns = createRange(10_000).flatMap((i) => [
    ...(i % 50 === 0 ? [claudeRecords.user(i, 'Go on')] : []),
    claudeRecords.assistant(i, `m${i}`, claudeRecords.use(`c${i}`, 'npm test')),
    claudeRecords.user(i + 0.5, claudeRecords.result(`c${i}`), { toolUseResult: output }),
  ]);
  fs.writeFileSync(file, toJsonLines(turns));
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const sandbox = new Sandbox();
  const runIds = runCases(sandbox);
  const rows = Object.entries(CASES).map(([name, label]) =>
    createRow(`export ${label}`, measureExportDurations(sandbox, runIds[name]!)),
  );
  const transcript = sandbox.resolvePath('../large.jsonl');
  writeTranscript(transcript);
  rows.push(createRow('export a transcript of 100 MB with 10,000 calls', measureExportDurations(sandbox, transcript)));

  const editor = await startEditor({ workspace: sandbox.root, vsix: await buildBatutaVsix() });
  try {
    // Exclude the window's startup from the measurement.
    await editor.page.waitForTimeout(12_000);
    for (const [name, label] of Object.entries(CASES)) {
      const openings = [];
      for (let i = 0; i < ROUND_COUNT; i++) openings.push(await openTrace(editor, name));
      rows.push(
        createRow(
          `open ${label}`,
          openings.map(({ took }) => took),
        ),
      );
      const { view } = openings.at(-1)!;
      const zoom = `timeline.dispatchEvent(new WheelEvent('wheel', { bubbles: true, ctrlKey: true, clientX: 600, deltaY: i < ${FRAME_COUNT / 2} ? -25 : 25 }))`;
      if (name === 'wide')
        rows.push(createFrameRow(`scrolling ${label}`, await measureFrameIntervals(view, 'timeline.scrollTop += 200')));
      if (name !== 'noisy') rows.push(createFrameRow(`zooming ${label}`, await measureFrameIntervals(view, zoom)));
    }
  } finally {
    await editor.stop();
  }
  return { rows };
}
