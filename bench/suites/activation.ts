import fs from 'node:fs';
import path from 'node:path';
import { startEditor } from '../../test/support/editor';
import { REPOSITORY_ROOT, Sandbox } from '../../test/support/sandbox';
import { computeMedian, createRange } from '../measure/stats';
import { formatMs } from '../report/format';
import type { SuiteResult } from '../report/rows';
import { buildBatutaVsix } from '../subjects/vsix';

const START_COUNT = 5;

/** Starts the editor with a new profile, in a project whose .aios-core directory activates the extension. */
async function measureActivationMs(vsix: string): Promise<number> {
  const project = new Sandbox();
  fs.cpSync(path.join(REPOSITORY_ROOT, 'examples/slugify'), project.root, { recursive: true });
  const editor = await startEditor({ workspace: project.commit().root, vsix });
  try {
    return await editor.readActivationMs();
  } finally {
    await editor.stop();
  }
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const vsix = await buildBatutaVsix();
  const durationsMs: number[] = [];
  for (const startIndex of createRange(START_COUNT)) {
    console.error(`Activation: start ${startIndex + 1} of ${START_COUNT}`);
    durationsMs.push(await measureActivationMs(vsix));
  }
  const row = {
    label: "Activation, by VS Code's own figure",
    ours: `${formatMs(computeMedian(durationsMs))} (${durationsMs.join(', ')})`,
  };
  return { rows: [row] };
}
