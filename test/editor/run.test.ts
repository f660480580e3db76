import assert from 'node:assert/strict';
import fs from 'node:fs';
import { clickStage, readNodeStates, waitForNodeStates, useEditor } from '../support/editor-suite';
import {
  isRunning,
  LOG_STAGE_COMMAND,
  Sandbox,
  SPAWN_PROCESS_TREE_COMMAND,
  buildWaitCommand,
} from '../support/sandbox';
import { waitUntil } from '../support/wait-until';

const createOutputCommand = (name: string, text: string) => `echo '${text}' > "$BATUTA_OUTPUTS/${name}"`;

describe('running workflows in the editor', () => {
  const sandbox = new Sandbox({ '.aios-core/agents/qa.md': 'You doubt everything.' })
    .writeScriptedAgents({
      scan: `echo '<img src=x onerror=alert(1)> scanned'; ${createOutputCommand('risks', 'none found')}`,
      review: `${buildWaitCommand('go')}; ${createOutputCommand('verdict', 'approve')}`,
    })
    .writeWorkflow(
      [
        { id: 'build', run: createOutputCommand('artifact', 'app.zip'), outputs: ['artifact'] },
        {
          type: 'fork',
          parallel_tasks: [
            { agent: 'qa', task: 'scan', access: 'read', inputs: ['artifact'], outputs: ['risks'] },
            { agent: 'qa', task: 'review', access: 'read', outputs: ['verdict'] },
          ],
        },
        { id: 'both', type: 'join' },
        {
          type: 'conditional',
          condition: "environment == 'production'",
          if_true: [{ id: 'deploy', run: LOG_STAGE_COMMAND }],
          if_false: [{ id: 'preview', run: 'true' }],
        },
      ],
      { id: 'ship' },
    )
    .writeWorkflow(
      [
        { id: 'first', run: LOG_STAGE_COMMAND },
        { id: 'stuck', run: `${SPAWN_PROCESS_TREE_COMMAND}; ${buildWaitCommand('free')}` },
      ],
      { id: 'long' },
    )
    .writeWorkflow(
      [
        ...Array.from({ length: 1100 }, (_, index) => ({ id: `s${index}`, set: { n: index } })),
        { id: 'last', run: buildWaitCommand('end') },
      ],
      { id: 'many' },
    )
    .writeWorkflow([{ id: 'bad', run: 'echo the reason; exit 1' }], { id: 'failing' })
    .writeWorkflow(
      [
        { set: { parts: ['api', 'web'] } },
        { id: 'each', for_each: 'parts', run: 'echo "of $BATUTA_STAGE"; grep -q web "$BATUTA_INPUTS/item"' },
      ],
      { id: 'items' },
    )
    .write({ '.aios-core/workflows/typed.yaml': 'workflow:\n  stages:\n    - { id: one, run: "true" }\n' })
    .commit();
  const ui = useEditor(sandbox, { settings: { 'editor.autoClosingBrackets': 'never', 'editor.autoIndent': 'none' } });
  beforeEach(() => ui.reset());

  it('asks for inputs, and shows the run live on the diagram, in the tree and in the status bar', async () => {
    const { editor } = ui;
    await editor.page.locator('.activitybar a[aria-label^="Batuta"]').click();
    await editor.openFile('.aios-core/workflows/ship.yaml');
    await editor.page.locator('.codelens-decoration a', { hasText: 'Run' }).click();
    await editor.page.locator('.quick-input-title', { hasText: 'environment' }).waitFor();
    await editor.page.keyboard.type('production\n');

    const diagram = await editor.waitForWebview('[data-run-status="running"]');
    await waitForNodeStates(diagram, { build: 'succeeded', scan: 'succeeded', review: 'running' });
    await diagram.getByText(/wait.* review/).waitFor();
    await diagram.getByText('artifact', { exact: true }).waitFor();
    await ui.findSidebarRow('review, running').waitFor();
    await editor.page.locator('.statusbar-item', { hasText: /ship \d\/8/ }).waitFor();
    await ui.screenshot('running');
    const [left, right, width] = await diagram.evaluate<number[]>(`{
      const { cy } = document.querySelector('#graph')._cyreg;
      const { x1, x2 } = cy.nodes().renderedBoundingBox();
      [x1, x2, cy.width()];
    }`);
    assert.ok(left >= 0 && right <= width, `It is drawn from ${left} to ${right}, in ${width}.`);

    sandbox.appendMarker('go');
    await diagram.locator('[data-run-status="succeeded"]').waitFor();
    await waitForNodeStates(diagram, { deploy: 'succeeded', preview: 'skipped' });
    assert.deepEqual(sandbox.readMarkerLines(), ['deploy']);

    await clickStage(diagram, 'scan');
    for (const text of ['task: scan', 'You doubt everything.', 'none found', '<img src=x onerror=alert(1)> scanned']) {
      await waitUntil(`"${text}" in the details`, async () =>
        (await diagram.locator('.details').textContent())?.includes(text),
      );
    }
    assert.equal(await diagram.locator('.details img').count(), 0);
    await ui.screenshot('finished', 'dark', 'contrast', 'contrast-light', 'light');

    await ui.findSidebarRow('scan, succeeded').click();
    await editor.page.locator('.monaco-editor[data-uri$="scan.log"] .view-line', { hasText: 'scanned' }).waitFor();
  });

  it('follows unsaved YAML, and keeps the drawing while it is broken', async () => {
    const { editor } = ui;
    await editor.openFile('.aios-core/workflows/typed.yaml');
    await editor.page.locator('.codelens-decoration a', { hasText: 'Diagram' }).click();
    const diagram = await editor.waitForWebview('#graph');
    await waitUntil('the first stage', async () => 'one' in (await readNodeStates(diagram)));
    await editor.page.locator('.view-line', { hasText: 'stages' }).click();
    await editor.page.keyboard.press('ControlOrMeta+End');
    await editor.page.keyboard.type('    - { id: two, run: x');
    await diagram.locator('.finding', { hasText: 'Broken YAML' }).waitFor();
    assert.ok('one' in (await readNodeStates(diagram)));
    await editor.page.keyboard.type(' }');
    await waitUntil('the second stage', async () => 'two' in (await readNodeStates(diagram)));
    assert.doesNotMatch(sandbox.read('.aios-core/workflows/typed.yaml'), /two/);
    await editor.runPaletteCommand('File: Revert File');
    await waitUntil('the second stage to go', async () => !('two' in (await readNodeStates(diagram))));
  });

  it('draws every stage of a long plan, and keeps the earlier ones as it scrolls with the run', async () => {
    await ui.run('many');
    const diagram = await ui.editor.waitForWebview('[data-run-status="running"]');
    await waitForNodeStates(diagram, { s0: 'succeeded', last: 'running' });
    // Only the stage cards inside the viewport are in the DOM.
    await diagram.locator('.card').getByText('last', { exact: true }).waitFor();
    await ui.screenshot('followed run');
    sandbox.appendMarker('end');
    await waitForNodeStates(diagram, { s0: 'succeeded', s1099: 'succeeded', last: 'succeeded' });
    assert.equal(Object.keys(await readNodeStates(diagram)).length, 1101);
  });

  it('dry-runs with no question and no process', async () => {
    const initialRunCount = (await sandbox.runCliJson('runs')).length;
    await ui.editor.runPaletteCommand('Batuta: Dry-Run Workflow');
    await ui.editor.selectQuickPickItem('ship');
    const diagram = await ui.editor.waitForWebview('[data-run-status="succeeded"]');
    assert.match(await diagram.locator('[data-run-status]').innerText(), /dry run/i);
    await waitForNodeStates(diagram, { deploy: 'succeeded', preview: 'succeeded' });
    assert.equal((await sandbox.runCliJson('runs')).length, initialRunCount);
  });

  it('says why a run failed, and resumes it once the file is fixed', async () => {
    await ui.run('failing');
    await ui.findToast('bad: Exit code 1').waitFor();
    sandbox.writeWorkflow([{ id: 'bad', run: 'true' }], { id: 'failing' });
    await ui.findToast('bad: Exit code 1').getByRole('button', { name: 'Resume' }).click();
    await ui.editor.waitForWebview('[data-run-status="succeeded"]');
  });

  it('opens a for_each on its failed item, keeps that through a hidden tab, and leaves a deleted run', async () => {
    const { editor } = ui;
    await ui.run('items');
    await clickStage(await editor.waitForWebview('[data-run-status="failed"]'), 'each');
    await editor.waitForWebview('.details .reason.failure');
    await editor.openFile('.aios-core/workflows/items.yaml');
    await editor.page.locator('.tab', { hasText: 'items (diagram)' }).click();
    const diagram = await editor.waitForWebview('.details .reason.failure');
    assert.deepEqual(await diagram.locator('.details option').allInnerTexts(), [
      'each[0] · automatic',
      'each[0]',
      'each[1]',
    ]);
    await ui.screenshot('failed item');
    fs.rmSync(sandbox.findRunDirectory((await sandbox.runCliJson('runs'))[0].id), { recursive: true });
    await diagram.locator('[data-run-status="failed"]').waitFor({ state: 'detached' });
  });

  it('leads to the place of an error, and starts nothing', async () => {
    sandbox.write({ '.aios-core/workflows/failing.yaml': 'workflow:\n  stages:\n    - task: scna\n' });
    await ui.run('failing');
    await ui
      .findToast(/failing\.yaml:3:13.*Did you mean "scan"/)
      .getByRole('button', { name: 'Go to Error' })
      .click();
    await ui.editor.page.locator('.statusbar-item', { hasText: 'Ln 3, Col 13' }).waitFor();
  });

  it("shows and cancels a terminal's run", async () => {
    const { done } = sandbox.start('run', 'long');
    await ui.findSidebarRow('long, running').waitFor();
    await ui.editor.runPaletteCommand('Batuta: Cancel Run');
    await ui.editor.selectQuickPickItem('long');
    assert.equal((await done).code, 1);
    await ui.findSidebarRow('long, cancelled').waitFor();
  });

  it("ends a run's processes on a window reload, and offers to resume it", async () => {
    const initialCounts = { pids: sandbox.readMarkerLines('pids').length, marks: sandbox.readMarkerLines().length };
    await ui.run('long');
    const pids = (await sandbox.waitForMarker('pids', initialCounts.pids + 3)).slice(initialCounts.pids);
    await ui.editor.waitForWebview('[data-run-status="running"]');
    assert.ok(pids.every(isRunning));
    await ui.editor.reload();
    await waitUntil('the processes to end', () => !pids.some(isRunning), 10_000);
    assert.equal((await sandbox.runCliJson('runs'))[0].status, 'interrupted');

    const diagram = await ui.editor.waitForWebview('[data-run-status="interrupted"]');
    await ui.screenshot('interrupted');
    sandbox.appendMarker('free');
    await ui.findToast('was interrupted').getByRole('button', { name: 'Resume' }).click();
    await ui.findDialog('Part of the work of stuck').getByRole('button', { name: 'Resume' }).click();
    await diagram.locator('[data-run-status="succeeded"]').waitFor();
    assert.deepEqual(sandbox.readMarkerLines().slice(initialCounts.marks), ['first']);
  });
});
