import fs from 'node:fs';
import path from 'node:path';
import { type Editor, startEditor } from '../../test/support/editor';
import { type Sandbox } from '../../test/support/sandbox';
import { waitUntil } from '../../test/support/wait-until';
import { createRange } from '../measure/stats';
import { formatMs, formatInteger } from '../report/format';
import type { SuiteResult, ReportRow } from '../report/rows';
import { buildBatutaVsix, buildVsix } from '../subjects/vsix';
import { createScaledProject } from '../subjects/scaled-project';

/** The approximate auto-repeat interval of a held key. */
const KEYSTROKE_INTERVAL_MS = 30;
const LONG_WORKFLOW_SIZES = [1000, 10_000];
/** How long the probe keeps measuring after an action, to include the background work that it triggers. */
const BACKGROUND_WORK_DELAY_MS = 2000;

type EditorAction = (editor: Editor) => Promise<unknown>;

const waitForElement = ({ page }: Editor, selector: string, hasText?: string | RegExp): Promise<void> =>
  page.locator(selector, { hasText }).first().waitFor();

/** The probe opens the file, since Quick Open's own search would count as a stall of the extension host. */
async function typeIntoFile(editor: Editor, sandbox: Sandbox, name: string, text: string): Promise<void> {
  fs.writeFileSync(path.join(sandbox.env.MARKS!, 'open'), sandbox.resolvePath(name));
  await editor.runPaletteCommand('Probe: Open');
  await waitForElement(editor, '.tab.active', path.basename(name));
  await editor.page.keyboard.press('Control+End');
  await editor.page.keyboard.type(text, { delay: KEYSTROKE_INTERVAL_MS });
  await waitForElement(editor, '.squiggly-error, .squiggly-warning');
}

function createRunAction(stageCount: number): EditorAction {
  return async (editor) => {
    await editor.runPaletteCommand('Batuta: Run Workflow');
    await editor.page.getByPlaceholder(/workflow/i).fill(`long-${stageCount}`);
    await editor.selectQuickPickItem(`long-${stageCount}`);
    await waitForElement(editor, `.sidebar .monaco-list-row[aria-label^="long-${stageCount}, succeeded"]`);
  };
}

function createActions(sandbox: Sandbox, cardCount: number): Record<string, EditorAction> {
  return {
    async 'Start, and check the whole project'(editor) {
      await editor.page.locator('.activitybar a[aria-label^="Batuta"]').click();
      await waitForElement(editor, '.sidebar .monaco-list-row', 'succeeded');
      await editor.waitForWebview(`[data-cards="${cardCount}"] .card`);
    },
    'Open a task, and type a fault': (editor) =>
      typeIntoFile(
        editor,
        sandbox,
        '.aios-core/tasks/task-11.md',
        '\nThis workflow has 3 steps.\n\n## Workflow\n\n1. One\n2. Two\n',
      ),
    'Open a workflow, and type a fault': (editor) =>
      typeIntoFile(editor, sandbox, '.aios-core/workflows/flow-12.yaml', 'oops: 1'),
    async 'Rename a task'(editor) {
      await editor.page.keyboard.press('Control+Home');
      await editor.page
        .locator('.view-line span', { hasText: /^task-144$/ })
        .last()
        .click();
      await editor.page.keyboard.press('F2');
      await editor.page.locator('.rename-input').fill('renamed');
      await editor.page.keyboard.press('Enter');
      await waitForElement(editor, '.view-line', 'task: renamed');
    },
    async 'Run a workflow, with its diagram'(editor) {
      await editor.runPaletteCommand('File: Save All Files');
      await editor.runPaletteCommand('Batuta: Run Workflow');
      await editor.selectQuickPickItem('flow-1');
      await editor.waitForWebview('[data-run-status="succeeded"]');
    },
    async 'Open a trace'(editor) {
      await editor.runPaletteCommand('Batuta: Show Trace');
      await waitForElement(editor, '.quick-input-list .monaco-list-row', 'flow-');
      await editor.page.keyboard.press('Enter');
      await editor.waitForWebview('.timeline');
    },
    async 'Open the board in a tab'(editor) {
      await editor.runPaletteCommand('Batuta: Open Board');
      await editor.waitForWebview('[data-layout="columns"] [data-card]');
    },
    async 'Move a card'(editor) {
      const page = await editor.waitForWebview('[data-status="review"]');
      const card = page.locator('[data-status="review"]').first();
      const id = await card.getAttribute('data-card');
      await card.press('m');
      await page.getByRole('menuitem', { name: 'Move to In test' }).click();
      await waitUntil(
        'the move',
        async () => (await page.locator(`[data-card="${id}"][data-status="review"]`).count()) === 0,
      );
    },
    async 'Start a card from the palette'(editor) {
      await editor.runPaletteCommand('Batuta: Start Cards…');
      await editor.selectQuickPickItem('Deliver part 0');
      await editor.page.keyboard.press('Enter');
      await editor.page.locator('.monaco-dialog-box').getByRole('button', { name: 'Start', exact: true }).click();
      await waitForElement(editor, '.notification-toast', 'T0001');
    },
    async "Draw the board's flow"(editor) {
      const page = await editor.waitForWebview('[data-layout="columns"]');
      await page.getByRole('button', { name: /flow/i }).press('Enter');
      await page
        .getByText(/Lead time/)
        .first()
        .waitFor();
    },
    async "Show the board's status"(editor) {
      await editor.runPaletteCommand('Batuta: Show Board Status');
      await waitForElement(editor, '.quick-input-widget', /Lead time/);
      await editor.page.keyboard.press('Escape');
    },
    async 'Open the agent graph'(editor) {
      await editor.runPaletteCommand('Batuta: Show Agent Graph');
      await editor.waitForWebview('.explorer-pane');
    },
    async 'Export the agent graph'(editor) {
      await editor.runPaletteCommand('Batuta: Export Agent Graph…');
      await editor.selectQuickPickItem('JSON and Mermaid');
      await waitForElement(editor, '.notification-toast', /\.json/);
    },
    async 'Check the set-up'(editor) {
      await editor.runPaletteCommand('Batuta: Run Diagnostics');
      await waitForElement(editor, '.output-view .view-line', /workflow/i);
    },
    async 'Open a workflow of 10,000 stages, and type a fault'(editor) {
      await typeIntoFile(editor, sandbox, 'elsewhere/.aios-core/workflows/huge.yaml', 'oops: 1');
    },
    ...Object.fromEntries(
      LONG_WORKFLOW_SIZES.map((stageCount) => [
        `Run a workflow of ${formatInteger(stageCount)} stages`,
        createRunAction(stageCount),
      ]),
    ),
  };
}

async function measureAction(
  editor: Editor,
  sandbox: Sandbox,
  action: EditorAction,
): Promise<{ tookMs: number; stallMs: number }> {
  const count = sandbox.readMarkerLines('probe').length + 1;
  await editor.runPaletteCommand('Probe: Start');
  await sandbox.waitForMarker('watching', count);
  const start = performance.now();
  await action(editor);
  const tookMs = performance.now() - start;
  await editor.page.waitForTimeout(BACKGROUND_WORK_DELAY_MS);
  await editor.runPaletteCommand('Probe: Stop');
  return { tookMs, ...JSON.parse((await sandbox.waitForMarker('probe', count)).at(-1)!) };
}

/** Defers Batuta's activation until its view opens, so that the editor's startup is not measured. */
function removeActivationEvents(dist: string): void {
  const file = path.join(dist, '../package.json');
  fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fs.readFileSync(file, 'utf8')), activationEvents: [] }));
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const vsix = [
    await buildBatutaVsix(removeActivationEvents),
    buildVsix(path.join(__dirname, '../measure/host-probe')),
  ];
  const rows: ReportRow[] = [];
  for (const scale of (process.env.BENCH_SCALES ?? '1,10').split(',').map(Number)) {
    const { sandbox, cards } = await createScaledProject(scale);
    const stages = Array.from({ length: 10_000 }, (_, i) => `    - { id: s${i}, run: echo ${i} }\n`);
    sandbox.write({ 'elsewhere/.aios-core/workflows/huge.yaml': `workflow:\n  stages:\n${stages.join('')}` });
    for (const stageCount of LONG_WORKFLOW_SIZES)
      sandbox.writeWorkflow(
        createRange(stageCount).map((i) => ({ id: `s${i}`, set: { [`v${i}`]: i } })),
        { id: `long-${stageCount}` },
      );
    const { BENCH_PROFILES = '' } = process.env;
    const editor = await startEditor({ workspace: sandbox.root, vsix, env: { ...sandbox.env, BENCH_PROFILES } });
    try {
      await editor.page.waitForTimeout(8000);
      // Activate the built-in language extensions now, outside any measurement.
      for (const file of ['dev.md', 'task-0.md', 'choreography.yaml', 'src/part1/index.js']) {
        await editor.openFile(file);
        await editor.page.waitForTimeout(3000);
      }
      await editor.runPaletteCommand('View: Close All Editors');
      await editor.page.waitForTimeout(4000);
      for (const [label, action] of Object.entries(createActions(sandbox, cards))) {
        const { tookMs, stallMs } = await measureAction(editor, sandbox, action);
        console.error(`At ${scale}x: ${label}: ${formatMs(tookMs)}, stall ${formatMs(stallMs)}`);
        rows.push({ label: `${label}, at ${scale}x`, ours: `${formatMs(tookMs)}, longest stall ${formatMs(stallMs)}` });
      }
    } catch (error) {
      await editor.saveScreenshot(path.join(__dirname, '../../screenshots/failed-bench.png'));
      throw error;
    } finally {
      await editor.stop();
    }
  }
  return { rows };
}
