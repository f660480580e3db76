import fs from 'node:fs';
import path from 'node:path';
import type { Frame } from 'playwright-core';
import { type Editor, type EditorOptions, EDITOR_INSTALL_TIMEOUT_MS, ensureEditor, startEditor } from './editor';
import type { Theme } from './editor/workbench';
import { REPOSITORY_ROOT, type Sandbox } from './sandbox';
import { waitUntil } from './wait-until';

/** Opens `sandbox` in one editor for the enclosing `describe`, and returns helpers for its tests. */
export function useEditor(sandbox: Sandbox, options: Partial<EditorOptions> = {}) {
  let editor: Editor;
  const saveScreenshot = (name: string) => {
    fs.mkdirSync(path.join(REPOSITORY_ROOT, 'screenshots'), { recursive: true });
    return editor.saveScreenshot(path.join(REPOSITORY_ROOT, 'screenshots', `${name.replace(/\W+/g, '-')}.png`));
  };

  before(async function () {
    this.timeout(EDITOR_INSTALL_TIMEOUT_MS);
    await ensureEditor();
    const { MARKS, BATUTA_HOME } = sandbox.env;
    editor = await startEditor({ workspace: sandbox.root, ...options, env: { MARKS, BATUTA_HOME, ...options.env } });
  });
  afterEach(async function () {
    if (this.currentTest?.state === 'failed') await saveScreenshot(`failed ${this.currentTest.title}`);
  });
  after(() => editor?.stop());

  return {
    get editor() {
      return editor;
    },
    /** Saves a screenshot in each of `themes` for manual review. Slow, so it runs only if BATUTA_SCREENSHOTS is set. */
    async screenshot(name: string, ...themes: Theme[]) {
      if (!process.env.BATUTA_SCREENSHOTS) return;
      if (themes.length === 0) await saveScreenshot(name);
      for (const theme of themes) {
        await editor.setTheme(theme);
        await saveScreenshot(`${name} ${theme}`);
      }
    },
    findToast: (text: string | RegExp) => editor.page.locator('.notification-toast', { hasText: text }),
    findDialog: (text: string | RegExp) => editor.page.locator('.monaco-dialog-box', { hasText: text }),
    /** Locates the Batuta sidebar row whose accessible name ("<label>, <status>") starts with `label`. */
    findSidebarRow: (label: string) => editor.page.locator(`.sidebar .monaco-list-row[aria-label^="${label}"]`).first(),
    async run(workflow: string) {
      await editor.runPaletteCommand('Batuta: Run Workflow');
      await editor.selectQuickPickItem(workflow);
    },
    /** Submits `text` in the input box that shows `prompt`. */
    async type(prompt: string, text: string) {
      await editor.page.locator('.quick-input-widget', { hasText: prompt }).locator('input[type=text]').fill(text);
      await editor.page.keyboard.press('Enter');
    },
    async reset() {
      await editor.runPaletteCommand('View: Close All Editors');
      await editor.runPaletteCommand('Notifications: Clear All Notifications');
    },
  };
}

/** Returns the state of each node that Cytoscape has rendered, by node id. */
export function readNodeStates(diagram: Frame): Promise<Record<string, string>> {
  return diagram.evaluate(`Object.fromEntries(
    document.querySelector('#graph')._cyreg.cy.nodes().map((node) => [node.id(), node.data('state')]))`);
}

export function waitForNodeStates(diagram: Frame, expectedStates: Record<string, string>) {
  return waitUntil(`the diagram to show ${JSON.stringify(expectedStates)}`, async () => {
    const states = await readNodeStates(diagram);
    return Object.entries(expectedStates).every(([id, state]) => states[id] === state);
  });
}

export async function clickStage(diagram: Frame, id: string) {
  const position = await diagram.evaluate(`document.querySelector('#graph')._cyreg.cy.$id('${id}').renderedPosition()`);
  await diagram.locator('#graph').click({ position, force: true });
}
