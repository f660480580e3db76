import assert from 'node:assert/strict';
import { useEditor } from '../support/editor-suite';
import { Sandbox } from '../support/sandbox';
import { waitUntil } from '../support/wait-until';

describe('learning, in the editor', () => {
  const createIndependentStage = (id) => ({
    id,
    run: `sleep 0.2; touch "$BATUTA_OUTPUTS/${id}"`,
    inputs: [],
    outputs: [id],
  });
  const cases = ['a', 'b'].map((name) => ({ inputs: { name }, expect: "said == 'loud'" }));
  const sandbox = new Sandbox({
    '.batuta/cases/say.yaml': JSON.stringify({ outputs: ['said'], cases }),
    '.aios-core/tasks/say.md': 'Say it.\n',
    '../agent.sh': [
      'cd "$BATUTA_OUTPUTS"; case $BATUTA_STAGE in',
      'critiquing) echo Louder > critique;; rewriting) echo "Say it LOUD." > new_prompt;;',
      '*) if grep -q LOUD; then echo loud; else echo soft; fi > said;; esac',
    ].join('\n'),
  });
  sandbox.writeConfig({
    runners: { default: { type: 'command', command: ['sh', sandbox.resolvePath('../agent.sh')] } },
  });
  sandbox.writeWorkflow([createIndependentStage('first'), createIndependentStage('second')]).commit();
  const ui = useEditor(sandbox);

  it("shows a workflow's track record, and offers a fork with its saving", async () => {
    await sandbox.runCliJson('run', 'main');
    await ui.editor.runPaletteCommand('Batuta: Focus on Runs View');
    await ui.findSidebarRow('Workflow main, 100% of 1 succeeded · usually').waitFor();
    await ui.editor.openFile('main.yaml');
    await ui.editor.page.locator('.view-line', { hasText: 'id: first' }).click({ position: { x: 65, y: 5 } });
    await ui.editor.page.locator('.squiggly-hint').first().waitFor();
    await ui.editor.runPaletteCommand('Show or Focus Hover');
    await ui.editor.page.locator('.monaco-hover', { hasText: /would save about \d+ms/ }).waitFor();
    await ui.screenshot('advisor');
    await ui.editor.runPaletteCommand('Auto Fix...');
    await ui.editor.page.locator('.view-line', { hasText: 'parallel_tasks' }).waitFor();
    await ui.editor.runPaletteCommand('File: Revert File');
  });

  it('searches for a prompt once its budget is confirmed, and applies it only on a click', async () => {
    await ui.editor.runPaletteCommand('Batuta: Optimize a Prompt');
    await ui.editor.selectQuickPickItem('say');
    await ui
      .findDialog(/stops at \d+ runs/)
      .getByRole('button', { name: 'Search' })
      .click();
    const applyButton = ui.findToast(/0.00 before, 1.00 after/).getByRole('button', { name: 'Apply' });
    await applyButton.waitFor();
    await ui.screenshot('proposal');
    assert.equal(sandbox.read('.aios-core/tasks/say.md'), 'Say it.\n');
    await applyButton.click();
    await waitUntil('the edit', () => sandbox.read('.aios-core/tasks/say.md') === 'Say it LOUD.\n');
  });
});
