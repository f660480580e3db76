import assert from 'node:assert/strict';
import type { Frame } from 'playwright-core';
import { CHOREOGRAPHY_PATH, SHOP_PROJECT_FILES } from '../support/choreography';
import { clickStage, readNodeStates, useEditor } from '../support/editor-suite';
import { Sandbox } from '../support/sandbox';
import { waitUntil } from '../support/wait-until';

describe('the agent graph in the editor', () => {
  const skills = Array.from({ length: 60 }, (_, index) => `<b>skill</b> ${index}`);
  const sandbox = new Sandbox({
    ...SHOP_PROJECT_FILES,
    'root.sql': '',
    '.agents/qa.agent.yaml': JSON.stringify({ id: 'qa', skills }),
    ...Object.fromEntries(skills.map((id, index) => [`.skills/s${index}.skill.yaml`, JSON.stringify({ id })])),
  }).commit();
  const ui = useEditor(sandbox, { settings: { 'editor.autoIndent': 'none', 'editor.quickSuggestions': false } });
  let view: Frame;
  const locateProblems = () => ui.editor.page.locator('.markers-panel .monaco-list-row[aria-level="2"]');
  const locateStatusBarItem = (text: string) => ui.editor.page.locator('.statusbar-item', { hasText: text });
  const locateButton = (name: string) => view.getByRole('button', { name, exact: true });
  const waitForNodes = (description: string, predicate: (keys: string[]) => boolean) =>
    waitUntil(description, async () => predicate(Object.keys(await readNodeStates(view))));

  it("shows the active file's agents, and from there its chain, linked to the YAML", async () => {
    await ui.editor.openFile('src/billing/invoice.ts');
    await locateStatusBarItem('backend, finance').click();
    view = await ui.editor.waitForWebview('.explorer-pane');
    await view.getByRole('status').getByText('Rules: payments.').waitFor();
    await waitForNodes('the chain', (keys) =>
      [
        'path:src/billing/**',
        'rule:payments',
        'agent:finance',
        'skill:review-schema',
        'workflow:checks.yaml',
        'gate:human-review',
      ].every((key) => keys.includes(key)),
    );
    assert.deepEqual(new Set(Object.values(await readNodeStates(view))), new Set(['lit']));
    await ui.screenshot('graph chain');
    await locateButton('line 9').click();
    await locateStatusBarItem('Ln 9, Col 18').waitFor();
  });

  it("explains a file from the Explorer's menu", async () => {
    await ui.editor.page
      .locator('.explorer-folders-view .monaco-list-row', { hasText: 'root.sql' })
      .click({ button: 'right' });
    const menuItem = ui.editor.page.getByRole('menuitem', { name: 'Show Triggered Agents' });
    await menuItem.hover();
    await menuItem.press('Enter');
    await view.getByRole('heading', { name: 'root.sql' }).waitFor();
  });

  it('opens on an overview, then lists, searches, expands and filters, and never draws much', async () => {
    await locateButton('Overview').click();
    await waitForNodes('a shape for each kind', (keys) => keys.length === 11);
    await view.getByText('1 of 3 rules with a skill').waitFor();
    await ui.screenshot('graph overview');
    await clickStage(view, 'agent:');
    await locateButton('qa').click();
    await view.getByText('54 more are only in the list').waitFor();
    await locateButton('<b>skill</b> 59').waitFor();
    assert.equal(await view.locator('#root b').count(), 0);

    await view.getByLabel('Search the graph').fill('MIGRATIONS');
    await locateButton('review-schema').click();
    await waitForNodes("a skill's neighbours", (keys) => keys.length === 3);
    await clickStage(view, 'agent:backend');
    await locateButton('Expand').click();
    await waitForNodes("the agent's too", (keys) => keys.includes('guardrail:no-secrets'));
    await ui.screenshot('graph expanded');
    await locateButton('Guardrails').click();
    await waitForNodes('no guardrail', (keys) => !keys.includes('guardrail:no-secrets'));
    await locateButton('Open Source').click();
    await ui.editor.page.locator('.tab.active', { hasText: 'backend.agent.yaml' }).waitFor();
  });

  it('explains what is uncommitted', async () => {
    sandbox.write({ 'docs/specs/notes.md': '' });
    await ui.editor.runPaletteCommand('Batuta: Show Triggered Agents for Changes…');
    await ui.editor.page.getByText('Leave it empty').waitFor();
    await ui.editor.page.keyboard.press('Enter');
    await view.getByRole('status').getByText('Rules: specs.').waitFor();
  });

  it('lists problems as they are typed, and clears the one that an export fixes', async () => {
    await ui.editor.runPaletteCommand('View: Focus Problems');
    await locateProblems().filter({ hasText: 'is missing' }).waitFor();
    await ui.editor.runPaletteCommand('Batuta: Export Agent Graph…');
    await ui.editor.selectQuickPickItem('JSON and Mermaid');
    await waitUntil('no problems', async () => (await locateProblems().count()) === 0);
    assert.equal((await sandbox.runCliJson('graph', 'validate', '--strict')).ok, true);
    await ui.editor.openFile(CHOREOGRAPHY_PATH);
    await ui.editor.page.keyboard.press('Control+End');
    await ui.editor.page.keyboard.insertText('  - { id: more, paths: [root.sql], agents: [bakend] }');
    await locateProblems().filter({ hasText: 'Did you mean "backend"?' }).filter({ hasText: 'Ln 19' }).waitFor();
  });

  it('offers its MCP server to agent mode, and VS Code starts it', async () => {
    await ui.editor.runPaletteCommand('MCP: List Servers');
    await ui.editor.selectQuickPickItem('batuta');
    await ui.editor.selectQuickPickItem('Start Server');
    await ui.editor.runPaletteCommand('MCP: List Servers');
    await ui.editor.selectQuickPickItem('batuta');
    await ui.editor.selectQuickPickItem('Show Output');
    await ui.editor.page.locator('.view-line', { hasText: /Discovered.9.tools/ }).waitFor();
  });
});
