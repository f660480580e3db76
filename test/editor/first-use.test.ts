import assert from 'node:assert/strict';
import path from 'node:path';
import { parse } from 'yaml';
import { BoardFixture } from '../support/board';
import { useEditor } from '../support/editor-suite';
import { LOG_STAGE_COMMAND, buildReplyCommand, REPOSITORY_ROOT, Sandbox } from '../support/sandbox';
import { TWO_CARD_REPLY } from '../support/triage';
import { waitUntil } from '../support/wait-until';

describe('an empty folder in the editor', () => {
  const sandbox = new Sandbox();
  const ui = useEditor(sandbox);
  const locateWelcomeButton = (name: string) => ui.editor.page.locator('.welcome-view').getByRole('button', { name });

  it('leads by its walkthrough to a finished run and a first card', async () => {
    const { editor } = ui;
    const command = `node "${path.join(REPOSITORY_ROOT, 'test/support/scripted-agent.mjs')}"`;
    await editor.page.locator('.activitybar a[aria-label^="Batuta"]').click();
    await locateWelcomeButton('Initialize Project').waitFor();
    await ui.screenshot('welcome');
    const firstStep = editor.page.locator('.getting-started-step').getByText('Initialize Project');
    // Without a network, VS Code takes several seconds to register an extension's walkthrough.
    await waitUntil('the walkthrough', async () => {
      await editor.page.getByText('walkthrough', { exact: true }).click();
      await editor.page.waitForTimeout(1000);
      return firstStep.isVisible();
    });
    await ui.screenshot('walkthrough');
    await firstStep.click();
    await editor.selectQuickPickItem('Another program');
    await editor.page.getByPlaceholder('node agent.mjs').fill(command);
    await editor.page.keyboard.press('Enter');
    const diagram = await editor.waitForWebview('#graph');
    assert.deepEqual(parse(sandbox.read('.batuta/config.yaml')).runners, { default: { type: 'command', command } });
    await editor.page.locator('.tab', { hasText: /Walkthrough|Welcome/ }).waitFor();
    await locateWelcomeButton('Run Workflow').waitFor();
    await diagram.getByRole('button', { name: 'Run', exact: true }).click();
    await diagram.locator('[data-run-status="succeeded"]').waitFor();
    await ui.findSidebarRow('play, succeeded').waitFor();
    await ui.screenshot('first run');

    await editor.runPaletteCommand('Batuta: Create Card…');
    for (const [prompt, text] of Object.entries({
      deliverable: 'Add a greeting',
      'be true': 'It greets',
      folders: 'src, docs',
    })) {
      await editor.page.locator('.quick-input-widget', { hasText: prompt }).locator('input[type=text]').fill(text);
      await editor.page.keyboard.press('Enter');
    }
    await ui.findToast('T0001').waitFor();
    const { criteria, inScope } = await sandbox.runCliJson('card', 'show', '1');
    assert.deepEqual([criteria, inScope], [['It greets'], ['src', 'docs']]);
    await editor.page.locator('.tab', { hasText: /Walkthrough|Welcome/ }).click();
    await waitUntil(
      'three ticked steps',
      async () => (await editor.page.locator('.getting-started-step .complete').count()) === 3,
    );
    await editor.waitForWebview('[data-card]');
    await ui.screenshot('walkthrough ticked');
  });

  it('runs the starter that has agents', async () => {
    await ui.run('review');
    await ui.findSidebarRow('merge, succeeded').waitFor();
  });

  it('has the batuta command in its stages and its terminals', async () => {
    sandbox.writeWorkflow([{ run: 'batuta card list >> "$MARKS/stage"' }]);
    await ui.editor.openFile('main.yaml');
    await ui.run('main');
    assert.match((await sandbox.waitForMarker('stage')).join(), /Add a greeting/);
    await ui.editor.runPaletteCommand('Terminal: Create New Terminal');
    await ui.editor.page
      .locator('.terminal-wrapper.active .xterm-rows', { hasText: 'projeção' })
      .click({ force: true });
    await ui.editor.page.keyboard.type('batuta plan hello > "$MARKS/terminal"\n');
    assert.match((await sandbox.waitForMarker('terminal', 3)).join(), /greet/);
  });

  it('keeps its card when the folder becomes a repository', async () => {
    sandbox.commit();
    await sandbox.runCli('card', 'create', '--title', 'Add a farewell');
    const view = await ui.editor.waitForWebview('[data-card^="T0002"]');
    await view.locator('[data-card^="T0001"]', { hasText: 'Add a greeting' }).waitFor();
    await ui.editor.runPaletteCommand('Batuta: Add Note to Card…');
    await ui.editor.selectQuickPickItem('Add a greeting');
    await ui.editor.page.locator('.quick-input-widget', { hasText: 'Note on' }).locator('input[type=text]').fill('Hi');
    await ui.editor.page.keyboard.press('Enter');
    await ui.findToast('Added a note to T0001').waitFor();
  });
});

describe('several folders in one window', () => {
  const [firstProject, secondProject] = ['one', 'two'].map((id) =>
    new Sandbox().writeWorkflow([{ run: `echo ${id} > ran` }], { id }),
  );
  const triageReply = buildReplyCommand({ status: 'done', outputs: { triage: TWO_CARD_REPLY } });
  secondProject.writeConfig({ runners: { default: { type: 'command', command: triageReply } } }).commit();
  const sandbox = new Sandbox({
    'both.code-workspace': JSON.stringify({
      folders: [{ path: firstProject.root }, { path: secondProject.root, name: 'second' }],
    }),
  });
  const ui = useEditor(sandbox, { workspace: sandbox.resolvePath('both.code-workspace') });

  it("puts a request to the chosen folder's runner, in an editor with no model", async () => {
    await ui.editor.runPaletteCommand('Batuta: New Request…');
    await ui.editor.selectQuickPickItem('second');
    await ui.type('Work to do', 'Export as CSV');
    await ui.findToast('split into 2 cards').waitFor();
    assert.deepEqual(
      [firstProject, secondProject].map((project) => new BoardFixture(project).board.store.listCards().length),
      [0, 2],
    );
    await ui.reset();
  });

  it('runs each workflow in its own folder, and copes when the last is closed', async () => {
    await ui.editor.runPaletteCommand('Batuta: Run Workflow');
    await ui.editor.page.locator('.quick-input-list').getByText('second/.aios-core').waitFor();
    await ui.editor.selectQuickPickItem('two');
    await waitUntil('the run', () => secondProject.exists('ran'));
    assert.deepEqual([secondProject.read('ran'), firstProject.exists('ran')], ['two\n', false]);
    await ui.editor.runPaletteCommand('Batuta: Focus on Runs View');
    await ui.findSidebarRow('Workflow two, second').waitFor();
    await Promise.all([
      ui.editor.page.waitForEvent('domcontentloaded'),
      ui.editor.runPaletteCommand('Workspaces: Close Workspace'),
    ]);
    await ui.editor.waitUntilReady();
    await ui.editor.runPaletteCommand('Batuta: Run Workflow');
    await ui.findToast('Open a folder to use Batuta').waitFor();
    await ui.editor.page.locator('.activitybar a[aria-label^="Batuta"]').click();
    await ui.editor.waitForWebview('text=Open a folder to use its board');
    await ui.screenshot('no folder');
  });
});

describe('an untrusted workspace', () => {
  const sandbox = new Sandbox().writeWorkflow([{ run: LOG_STAGE_COMMAND }]).commit();
  const ui = useEditor(sandbox, { workspaceTrust: true });

  it('draws a workflow, and starts no process', async () => {
    await ui.editor.runPaletteCommand('Batuta: Show Diagram');
    await ui.editor.selectQuickPickItem('main');
    const diagram = await ui.editor.waitForWebview('#graph');
    await diagram.getByRole('button', { name: 'Run', exact: true }).click();
    await ui.findToast('starts no process').waitFor();
    assert.deepEqual([sandbox.readMarkerLines(), await sandbox.runCliJson('runs')], [[], []]);
  });

  it('creates a card, and does not start it', async () => {
    await ui.reset();
    await ui.editor.runPaletteCommand('Batuta: Open Board');
    const boardView = await ui.editor.waitForWebview('.board');
    await boardView.getByRole('button', { name: 'Create Card' }).click();
    await boardView.getByLabel('Title').fill('Add a parser');
    await boardView.getByLabel('Title').press('Enter');
    await boardView.getByRole('button', { name: 'Start', exact: true }).click();
    await ui.findToast('starts no process').waitFor();
    assert.equal(new BoardFixture(sandbox).board.getCard('T1').status, 'todo');
  });
});
