import assert from 'node:assert/strict';
import { AIOS_WORKFLOWS, createAiosProject } from '../support/aios';
import { readNodeStates, useEditor } from '../support/editor-suite';
import { waitUntil } from '../support/wait-until';

describe("AIOS's own project, in the editor", () => {
  const sandbox = createAiosProject();
  const ui = useEditor(sandbox);

  for (const [name, stage] of Object.entries({
    'qa-loop': 'fix_issues',
    'spec-pipeline': 'critique',
    'greenfield-fullstack': 'pm-create-prd',
    'wf-audit-complete': 'phase_0',
  }))
    it(`draws ${name}, and finds no error in it`, async () => {
      await ui.reset();
      await ui.editor.openFile(`${name}.yaml`);
      await ui.editor.page.locator('.codelens-decoration a', { hasText: 'Diagram' }).click();
      const diagram = await ui.editor.waitForWebview('#graph');
      await waitUntil('the stages', async () =>
        Object.keys(await readNodeStates(diagram)).some((id) => id.includes(stage)),
      );
      assert.equal(await ui.editor.page.locator('.squiggly-error').count(), 0);
      await ui.screenshot(`aios ${name}`);
    });

  it('converts a workflow, and asks a question when the run comes to it', async () => {
    await ui.reset();
    await ui.editor.openFile('brownfield-discovery.yaml');
    await ui.editor.page.locator('.codelens-decoration a', { hasText: 'Convert' }).click();
    await waitUntil('the new file', () => sandbox.exists(`${AIOS_WORKFLOWS}/brownfield-discovery-batuta.yaml`));
    await ui.run('brownfield-discovery');
    await ui.findToast(/project has database/).waitFor();
    await ui.screenshot('aios question');
    assert.deepEqual(sandbox.readMarkerLines(), ['system_documentation']);
  });
});
