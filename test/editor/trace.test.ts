import assert from 'node:assert/strict';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium, type Frame, type Page } from 'playwright-core';
import { useEditor } from '../support/editor-suite';
import { WINDOW_SIZE } from '../support/editor/backend';
import { ensureChromium } from '../support/editor/install';
import { REPOSITORY_ROOT, Sandbox, buildWaitCommand } from '../support/sandbox';
import { claudeRecords, createClaudeSession, toJsonLines } from '../support/transcripts';
import { waitUntil } from '../support/wait-until';

const MARKUP = '</script><img src=x onerror=alert(1)>';

/**
 * Locates a timeline bar by `label`: a prefix of the span's name, then any attributes that follow its duration,
 * separated by " · ".
 */
function locateBar(view: Frame | Page, label: string) {
  const [name, ...attributes] = label.split(' · ');
  return view.locator(`.bar[aria-label^="${name}"][aria-label*=" · ${attributes.join(' · ')}"]`);
}
const readMetric = (view: Frame | Page, name: string) => view.locator(`[data-figure="${name}"] .value`).innerText();

describe('the trace in the editor', () => {
  const sandbox = new Sandbox();
  sandbox
    .writeScriptedAgents(
      { review: `echo '${MARKUP}'; sleep 1; ${buildWaitCommand('go')}; echo approve > "$BATUTA_OUTPUTS/verdict"` },
      { limits: { parallel: 2 } },
    )
    .writeWorkflow(
      [
        { id: 'build', run: 'sleep 0.5' },
        {
          type: 'fork',
          parallel_tasks: [
            { task: 'review', outputs: ['verdict'] },
            { id: 'lint', run: 'sleep 0.5; exit 1', retries: 1, continue_on_error: true },
            { id: 'docs', run: 'sleep 0.6' },
          ],
        },
        { id: 'sign-off', type: 'approval', message: 'Ship it?' },
      ],
      { id: 'ship' },
    )
    .commit();
  const agentHomeVariables = {
    CLAUDE_CONFIG_DIR: path.join(sandbox.env.HOME, 'claude'),
    CODEX_HOME: path.join(sandbox.env.HOME, 'codex'),
  };
  const transcriptFile = path.join(
    agentHomeVariables.CLAUDE_CONFIG_DIR,
    'projects',
    sandbox.root.replace(/[^a-zA-Z0-9]/g, '-'),
    'one.jsonl',
  );
  sandbox.write({
    [transcriptFile]: toJsonLines([...createClaudeSession(sandbox.root), claudeRecords.cost(0.42), { type: MARKUP }]),
  });
  const ui = useEditor(sandbox, { env: agentHomeVariables, settings: { 'files.simpleDialog.enable': true } });
  let view: Frame;

  it('opens from the diagram, and follows the run', async () => {
    const { editor } = ui;
    await ui.run('ship');
    await (await editor.waitForWebview('[data-run-status]')).getByRole('button', { name: 'Show trace' }).click();
    view = await editor.waitForWebview('[data-trace-status="running"]');
    await locateBar(view, 'review · stage · running').waitFor();
    await locateBar(view, 'docs · stage · succeeded').waitFor();
    await locateBar(view, 'queued').first().waitFor();
    sandbox.appendMarker('go');
    await locateBar(view, 'waiting: approval').waitFor();
    assert.match(await view.locator('.verdict').innerText(), /Most time: .*\d+%/);
    assert.equal(await readMetric(view, 'Cost'), 'unknown');
    await editor.runPaletteCommand('Notifications: Clear All Notifications');
  });

  it('shows details on a click, with what the agent printed as text', async () => {
    await locateBar(view, 'review · stage').click();
    for (const text of [MARKUP, 'approve']) await view.locator('.details pre', { hasText: text }).waitFor();
    assert.equal(await view.locator('img').count(), 0);
    await ui.screenshot('trace', 'dark', 'contrast', 'light');
    await ui.editor.page.setViewportSize({ ...WINDOW_SIZE, width: 760 });
    await waitUntil('the narrow layout', () => view.evaluate('innerWidth < 760'));
    await ui.screenshot('trace narrow');
    await ui.editor.page.setViewportSize(WINDOW_SIZE);
  });

  it('searches, moves and zooms by keyboard', async () => {
    const [timeline, searchBox] = [view.getByRole('listbox'), view.getByRole('searchbox')];
    const waitForSelection = (label: string) =>
      locateBar(view, label).and(view.locator('[aria-selected="true"]')).waitFor();
    await timeline.press('Escape');
    await timeline.press('Home');
    await waitForSelection('build · stage');
    await timeline.press('ArrowDown');
    await waitForSelection('attempt 1 · attempt in build');
    const getBarWidth = async () => (await locateBar(view, 'build · stage').boundingBox())!.width;
    const initialWidth = await getBarWidth();
    await timeline.press('f');
    await waitUntil('the zoom', async () => (await getBarWidth()) > 2 * initialWidth);
    await timeline.press('/');
    await ui.editor.page.keyboard.type('sleep 0.6\n');
    await view.getByText('1 of 1').waitFor();
    await waitForSelection('docs · stage');
    await searchBox.fill('');
  });

  it('comes back after a reload, and opens a log', async () => {
    await ui.editor.reload();
    view = await ui.editor.waitForWebview('[data-trace-status="waiting"]');
    await locateBar(view, 'review · stage').click();
    await view.getByRole('button', { name: 'Open Log' }).click();
    await ui.editor.page.locator('.monaco-editor[data-uri$="review.log"]').waitFor();
  });

  it('opens a transcript of this project, and exports it', async () => {
    const { editor } = ui;
    await ui.reset();
    await editor.runPaletteCommand('Batuta: Open Agent Transcript…');
    await editor.selectQuickPickItem('claude: Fix the tests');
    view = await editor.waitForWebview('[aria-label="Lane subagent 1"]');
    assert.equal(await readMetric(view, 'Cost'), '$0.42');
    await view.locator('.notice', { hasText: '<img' }).waitFor();
    await locateBar(view, 'Bash npm test').click();
    await ui.screenshot('trace transcript');
    await editor.page.locator('.editor-actions [aria-label^="Export Trace"]').click();
    await editor.selectQuickPickItem('html');
    await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await ui.findToast('The trace is saved').waitFor();
    assert.match(sandbox.read('trace-one.html'), /Fix the tests/);
  });

  it('exports a page that works with no network, in light and dark', async function () {
    const executablePath = await ensureChromium().catch(() => this.skip());
    const [{ id }] = await sandbox.runCliJson('runs');
    await sandbox.runCli('trace', id, '--output', 'run.html');
    const browser = await chromium.launch({ executablePath });
    try {
      const page = await browser.newPage({ offline: true, viewport: { width: 1200, height: 600 } });
      const unexpectedEvents: string[] = [];
      page.on('console', (message) => unexpectedEvents.push(message.text()));
      page.on('pageerror', ({ message }) => unexpectedEvents.push(message));
      page.on('request', (request) => /^(file|data):/.test(request.url()) || unexpectedEvents.push(request.url()));
      await page.goto(pathToFileURL(sandbox.resolvePath('run.html')).href);
      await locateBar(page, 'review · stage').click();
      await page.locator('.details pre', { hasText: MARKUP }).waitFor();
      const backgrounds = new Set();
      for (const colorScheme of ['light', 'dark'] as const) {
        await page.emulateMedia({ colorScheme });
        backgrounds.add(await page.evaluate('getComputedStyle(document.body).backgroundColor'));
        await page.screenshot({ path: path.join(REPOSITORY_ROOT, 'screenshots', `trace-export-${colorScheme}.png`) });
      }
      assert.deepEqual([unexpectedEvents, backgrounds.size, await page.locator('img').count()], [[], 2, 0]);
    } finally {
      await browser.close();
    }
  });
});
