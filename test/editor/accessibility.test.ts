import assert from 'node:assert/strict';
import type { Frame } from 'playwright-core';
import { findSeriousViolations, pressTabUntilFocused } from '../support/accessibility';
import { WINDOW_SIZE } from '../support/editor/backend';
import { useEditor } from '../support/editor-suite';
import { ShowcaseProject } from '../support/showcase';
import { waitUntil } from '../support/wait-until';

const THEMES = [
  ['dark', 'vscode-dark'],
  ['contrast', 'vscode-high-contrast'],
  ['light', 'vscode-light'],
] as const;

// The locale is Portuguese because its labels are longer than the English ones, which all other editor tests cover.
describe('the pages in Portuguese, by keyboard and in each theme', () => {
  const sandbox = new ShowcaseProject();
  before(() => sandbox.fill());
  const ui = useEditor(sandbox, { locale: 'pt-br' });
  let view: Frame;

  const pressKey = (key: string) => ui.editor.page.keyboard.press(key);
  const waitForText = (text: string) => view.getByText(text).first().waitFor();
  const resizeWindow = (width: number) => ui.editor.page.setViewportSize({ ...WINDOW_SIZE, width });
  const readViewportValue = (expression: string) =>
    view.evaluate<number>(`document.querySelector('#graph')._cyreg.cy.${expression}`);

  async function activateByKeyboard(selector: string, key?: string) {
    await pressTabUntilFocused(view, selector, key);
    await pressKey('Enter');
  }

  /**
   * Asserts that axe-core reports no serious violation in `views` under each of `THEMES`, and saves a screenshot per
   * theme.
   */
  async function assertAccessible(name: string, ...views: Frame[]) {
    const violations: string[] = [];
    for (const [theme, themeClass] of THEMES) {
      await ui.editor.setTheme(theme);
      for (const frame of views) {
        await frame.locator(`body.${themeClass}`).waitFor({ state: 'attached' });
        violations.push(...(await findSeriousViolations(frame)).map((violation) => `${theme}: ${violation}`));
      }
      await ui.screenshot(`look ${name} ${theme}`);
    }
    assert.deepEqual(violations, []);
  }

  before(async () => {
    await ui.editor.page.locator('.activitybar a[aria-label^="Batuta"]').click();
    ui.editor.page.setDefaultTimeout(15_000);
  });

  it('scrolls the diagram, and opens a stage from its list', async () => {
    await ui.findSidebarRow('aprovação, sign-off').waitFor();
    await ui.findSidebarRow('ship, em espera').waitFor();
    await ui.editor.runPaletteCommand('Batuta: Mostrar Diagrama');
    await ui.editor.selectQuickPickItem('ship');
    view = await ui.editor.waitForWebview('.banner.warning');
    await waitForText('todas devem ter sucesso');
    assert.equal(await view.locator('html').getAttribute('lang'), 'pt-br');
    await view.getByRole('button', { name: 'Cancelar' }).focus();
    await pressTabUntilFocused(view, '.graph-frame');
    const initialPanY = await readViewportValue('pan().y');
    await pressKey('ArrowDown');
    assert.ok((await readViewportValue('pan().y')) < initialPanY);
    await assertAccessible('diagram', view);

    await view.locator('.graph-frame').focus();
    await activateByKeyboard('[aria-label="Mostrar como lista"]', 'Shift+Tab');
    await pressTabUntilFocused(view, '[role="option"]');
    for (const key of ['ArrowDown', 'ArrowDown', 'ArrowDown', 'Enter']) await pressKey(key);
    await view.locator('.details pre', { hasText: 'no-unused-vars' }).first().waitFor();
    await pressTabUntilFocused(view, '[aria-label="Código-fonte"]');
    await assertAccessible('stages', view);
  });

  it('marks a short failure on the trace with an icon, and opens a span', async () => {
    await view.getByRole('button', { name: 'Mostrar trace' }).press('Enter');
    view = await ui.editor.waitForWebview('.timeline');
    await waitForText('Caminho crítico');
    await waitForText('1.0k de entrada');
    await view.locator('.bar[data-status="failed"] > .stage-icon .codicon-error').first().waitFor();
    await view.getByRole('searchbox').focus();
    await pressTabUntilFocused(view, '.scroller');
    for (const key of ['Home', 'Enter']) await pressKey(key);
    await pressTabUntilFocused(view, '[aria-label="Comando"]');
    await assertAccessible('trace', view);
  });

  it('browses the graph from its overview, and fits it to a narrower window', async () => {
    await ui.editor.runPaletteCommand('Batuta: Mostrar Grafo de Agentes');
    view = await ui.editor.waitForWebview('.explorer-pane');
    await waitForText('1 de 3 regras com skill');
    const initialZoom = await readViewportValue('zoom()');
    await resizeWindow(800);
    await waitUntil('the drawing to shrink', async () => (await readViewportValue('zoom()')) < initialZoom);
    await resizeWindow(WINDOW_SIZE.width);
    await view.getByLabel('Buscar no grafo').focus();
    await activateByKeyboard('.node:has(.codicon-hubot)');
    await activateByKeyboard('[title="Agente backend"]');
    await waitForText('pode invocar');
    await assertAccessible('explorer', view);
  });

  it('selects a card, reads it and edits it', async () => {
    const sidebar = await ui.editor.waitForWebview('[data-layout="stacked"] .card');
    await ui.editor.runPaletteCommand('Batuta: Abrir Quadro');
    view = await ui.editor.waitForWebview('[data-layout="columns"] .card');
    await waitForText('Pronto para aceitar');
    await view.getByRole('searchbox').focus();
    await pressTabUntilFocused(view, '[role="treeitem"]');
    for (const key of [...Array(6).fill('ArrowRight'), 'ArrowDown', 'Space', 'Enter']) await pressKey(key);
    await waitForText('Em teste → Concluído');
    await waitUntil('the card to be beside its pane', async () => {
      const [cardBounds, paneBounds] = await Promise.all(
        ['[data-status="done"]', '.pane'].map((selector) => view.locator(selector).boundingBox()),
      );
      return cardBounds!.x + cardBounds!.width <= paneBounds!.x;
    });
    await pressTabUntilFocused(view, 'textarea');
    await assertAccessible('board', view, sidebar);

    await view.getByRole('button', { name: 'Editar' }).press('Enter');
    await view.getByLabel('Título').waitFor();
    await activateByKeyboard('summary');
    await pressTabUntilFocused(view, '.form .primary');
    await sidebar.locator('[data-status="done"]').press('m');
    await sidebar.getByRole('menuitem', { name: 'Aceitar…' }).press('Enter');
    await sidebar.locator('.ask').waitFor();
    await assertAccessible('form', view, sidebar);

    await sidebar.getByRole('button', { name: 'Cancelar' }).press('Enter');
    await sidebar.locator('[data-status="done"]').press('m');
    await view.getByRole('button', { name: 'Gráfico de Fluxo' }).press('Enter');
    await waitForText('Tempo de entrega');
    await assertAccessible('flow', view, sidebar);
  });
});
