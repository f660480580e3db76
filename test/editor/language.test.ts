import assert from 'node:assert/strict';
import fs from 'node:fs';
import { useEditor } from '../support/editor-suite';
import { Sandbox } from '../support/sandbox';
import { waitUntil } from '../support/wait-until';

const TIDY_TASK_FILE = '.aios-core/tasks/tidy.md';
const MAIN_WORKFLOW_FILE = '.aios-core/workflows/main.yaml';
const STEPS_TEXT = '### Step 1: Read the code\n\n### Step 2: Write it down\n';

describe('writing tasks and workflows in the editor', () => {
  const sandbox = new Sandbox({
    [TIDY_TASK_FILE]: `# Tidy\n\nMakes things neat.\n\n## WORKFLOW\n\n${STEPS_TEXT}`,
    '.aios-core/tasks/scan.md': `# Scan\n\nLooks for secrets.\n\n## Steps\n\n${STEPS_TEXT}`,
    [MAIN_WORKFLOW_FILE]: 'workflow:\n  stages:\n    - task: scan\n    - task: publish\n',
    'notes.md': '# Notes\n\n## Workflow\n\nFollow this workflow.\n',
  });
  const ui = useEditor(sandbox, {
    settings: { 'editor.autoIndent': 'none', 'editor.quickSuggestions': false, 'editor.wordBasedSuggestions': 'off' },
  });
  const getKeyboard = () => ui.editor.page.keyboard;
  const locateProblems = () => ui.editor.page.locator('.markers-panel .monaco-list-row[aria-level="2"]');
  const locateProblem = (text: string) => locateProblems().filter({ hasText: text });
  const locateEditorLine = (text: string) => ui.editor.page.locator('.view-line', { hasText: text }).first();

  async function goToPosition(file: string, position: string) {
    await ui.editor.openFile(file);
    await getKeyboard().press('Control+G');
    await ui.editor.page.locator('.quick-input-box input').fill(`:${position}`);
    await getKeyboard().press('Enter');
  }

  async function applyQuickFix(title: string) {
    const row = ui.editor.page.locator('.action-widget .monaco-list-row', { hasText: title });
    await waitUntil(`the fix "${title}"`, async () => {
      await getKeyboard().press('ControlOrMeta+.');
      return row.waitFor({ timeout: 2000 }).then(
        () => true,
        () => false,
      );
    });
    await ui.screenshot(`fix ${title}`);
    await getKeyboard().press('Enter');
  }

  it("lists what the CLI finds, in files that are not open, each with a link to its rule's page", async () => {
    await ui.editor.runPaletteCommand('View: Focus Problems');
    const findings = await sandbox.runCliJson('lint');
    assert.equal(findings.length, 2);
    for (const { message, line, column } of findings)
      await locateProblem(message)
        .filter({ hasText: `Ln ${line}, Col ${column}` })
        .waitFor();
    await ui.editor.openFile('notes.md');
    assert.equal(await locateProblems().count(), 2);
    await locateProblem('publish').locator('a', { hasText: 'unknown-task' }).click();
    await locateEditorLine('# unknown-task').waitFor();
  });

  it('checks unsaved text, and fixes one finding or all, keeping their case', async () => {
    await goToPosition(TIDY_TASK_FILE, '3:99');
    await getKeyboard().type(' Follow this workflow. Never skip this Workflow.');
    await waitUntil('two more problems', async () => (await locateProblems().count()) === 4);
    await goToPosition(TIDY_TASK_FILE, '5:6');
    await applyQuickFix('TASK WORKFLOW');
    await locateEditorLine('## TASK WORKFLOW').waitFor();
    await ui.editor.runPaletteCommand('Batuta: Fix All Problems in This File');
    await waitUntil('only one problem', async () => (await locateProblems().count()) === 1);
    await ui.editor.runPaletteCommand('File: Save');
    await waitUntil('the save', () =>
      /Follow this task workflow\. Never skip this Task Workflow\./.test(sandbox.read(TIDY_TASK_FILE)),
    );
  });

  it("outlines a task's steps", async () => {
    await ui.editor.openFile(TIDY_TASK_FILE);
    await ui.editor.runPaletteCommand('Go to Symbol in Editor...');
    await ui.editor.page.locator('.quick-input-widget .label-name', { hasText: /^\s*2\. Write it down/ }).waitFor();
    await getKeyboard().press('Escape');
  });

  it('creates a missing task, and notices when its file goes', async () => {
    await goToPosition(MAIN_WORKFLOW_FILE, '4:15');
    await applyQuickFix('Create .aios-core/tasks/publish.md');
    await locateEditorLine('# publish').waitFor();
    await locateProblem('publish').waitFor({ state: 'detached' });
    fs.renameSync(
      sandbox.resolvePath('.aios-core/tasks/publish.md'),
      sandbox.resolvePath('.aios-core/tasks/published.md'),
    );
    await locateProblem('Did you mean "published"').waitFor();
  });

  it('follows the files of a folder that arrived with its subfolders', async () => {
    const createWorkflowYaml = (task: string) => `workflow:\n  stages:\n    - task: ${task}\n`;
    sandbox.write({ '../squads/web/workflows/site.yaml': createWorkflowYaml('paint') });
    fs.renameSync(sandbox.resolvePath('../squads'), sandbox.resolvePath('squads'));
    await locateProblem('paint').waitFor();
    sandbox.write({ 'squads/web/workflows/site.yaml': createWorkflowYaml('varnish') });
    await locateProblem('varnish').waitFor();
    fs.rmSync(sandbox.resolvePath('squads/web/workflows/site.yaml'));
    await locateProblem('varnish').waitFor({ state: 'detached' });
  });

  it('completes, explains and follows a name', async () => {
    await goToPosition(MAIN_WORKFLOW_FILE, '5:1');
    await getKeyboard().type('    - task: ti');
    await getKeyboard().press('Control+Space');
    await ui.editor.page.locator('.suggest-widget .monaco-list-row', { hasText: 'Makes things neat' }).waitFor();
    await getKeyboard().press('Enter');
    await locateEditorLine('- task: tidy').waitFor();
    await ui.editor.runPaletteCommand('Show or Focus Hover');
    await ui.editor.page.locator('.monaco-hover', { hasText: 'Write it down' }).waitFor();
    await ui.screenshot('hover');
    await getKeyboard().press('Escape');
    await getKeyboard().press('F12');
    await locateEditorLine('# Tidy').waitFor();
  });

  it('renames a task with its file', async () => {
    await goToPosition(MAIN_WORKFLOW_FILE, '3:14');
    await getKeyboard().press('F2');
    await ui.editor.page.locator('.rename-box input').fill('audit');
    await getKeyboard().press('Enter');
    await locateEditorLine('- task: audit').waitFor();
    await waitUntil(
      'the file to move',
      () => sandbox.exists('.aios-core/tasks/audit.md') && !sandbox.exists('.aios-core/tasks/scan.md'),
    );
  });

  it("generates a workflow's page", async () => {
    sandbox.writeWorkflow([{ task: 'tidy' }], { id: 'small' });
    await ui.editor.openFile('.aios-core/workflows/small.yaml');
    await ui.editor.page.locator('.codelens-decoration a', { hasText: 'Diagram' }).waitFor();
    await ui.editor.runPaletteCommand('Batuta: Generate Workflow Doc');
    await ui.editor.selectQuickPickItem('small');
    await locateEditorLine('flowchart TD').waitFor();
    assert.match(sandbox.read('docs/workflows/small.md'), /s0\["tidy"\]/);
  });
});
