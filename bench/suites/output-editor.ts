import assert from 'node:assert/strict';
import path from 'node:path';
import { type Editor, startEditor } from '../../test/support/editor';
import { formatMs, formatInteger } from '../report/format';
import type { SuiteResult, ReportRow } from '../report/rows';
import {
  OutputVolumeProject,
  OUTPUT_MB,
  type RunnerType,
  RUNNER_TYPES,
  type OutputVolume,
} from '../subjects/output-volume-project';
import { buildBatutaVsix, buildVsix } from '../subjects/vsix';

interface HostMetrics {
  pid: number;
  stallMs: number;
  addedMB: number;
}

/** Runs the workflow `volume` with the diagram and the tree visible, and returns the probe's extension host metrics. */
async function measureRun(editor: Editor, project: OutputVolumeProject, volume: OutputVolume): Promise<HostMetrics> {
  const count = project.readMarkerLines('probe').length + 1;
  await editor.runPaletteCommand('Probe: Start');
  await project.waitForMarker('watching', count);
  await editor.runPaletteCommand('Batuta: Run Workflow');
  await editor.selectQuickPickItem(volume);
  await project.waitForMarker('bytes', count);
  await editor.waitForWebview('[data-run-status="succeeded"]');
  await editor.runPaletteCommand('Probe: Stop');
  const metrics: HostMetrics = JSON.parse((await project.waitForMarker('probe', count)).at(-1)!);
  await editor.runPaletteCommand('View: Close All Editors');

  project.verify((await project.runCliJson('runs'))[0].id, volume);
  assert.equal(
    Number(project.readMarkerLines('owners').at(-1)),
    metrics.pid,
    'The probe did not watch the owner of the run.',
  );
  return metrics;
}

async function measureRunner(runner: RunnerType, vsix: string[]): Promise<ReportRow[]> {
  const title = `${OUTPUT_MB} MB from a ${runner} runner, in the editor`;
  console.error(title);
  const project = new OutputVolumeProject(runner);
  const editor = await startEditor({ workspace: project.root, vsix, env: project.env });
  try {
    await editor.page.locator('.activitybar a[aria-label^="Batuta"]').click();
    // Discard the first run, which overlaps the activation of the built-in extensions.
    await measureRun(editor, project, 'quiet');
    const quiet = await measureRun(editor, project, 'quiet');
    const noisy = await measureRun(editor, project, 'noisy');
    return [
      {
        label: `${title}, longest stall`,
        ours: formatMs(noisy.stallMs),
        against: `${formatMs(quiet.stallMs)} with no output`,
      },
      {
        label: `${title}, added RSS`,
        ours: `${formatInteger(noisy.addedMB)} MB`,
        against: `${formatInteger(quiet.addedMB)} MB with no output`,
      },
    ];
  } finally {
    await editor.stop();
  }
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const vsix = [await buildBatutaVsix(), buildVsix(path.join(__dirname, '../measure/host-probe'))];
  const rows: ReportRow[] = [];
  for (const runner of RUNNER_TYPES) rows.push(...(await measureRunner(runner, vsix)));
  return { rows };
}
