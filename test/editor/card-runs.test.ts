import assert from 'node:assert/strict';
import type { Frame } from 'playwright-core';
import { BoardFixture } from '../support/board';
import { BILLING_FILES, CardProject, formatStatusHistory } from '../support/card-project';
import { useEditorModel } from '../support/editor-model';
import { useEditor } from '../support/editor-suite';
import { createBroadWorkReply, createPlannedCard } from '../support/triage';

describe('from a request to an accepted merge, in the editor', () => {
  const sandbox = new CardProject(BILLING_FILES);
  sandbox.setAgentScript(
    'payments.review',
    'if once; then reject "It drops the cents."; else hold reviewed; approve; fi',
  );
  sandbox.setAgentScript('button.implement', 'test -e src/payments.js && once && hold never; write');
  const initialTip = sandbox.runGit('rev-parse', 'main');
  const { board } = new BoardFixture(sandbox);
  const model = useEditorModel(sandbox);
  const ui = useEditor(sandbox, model.options);
  let view: Frame;
  const locateCard = (cardNumber: string, status: string) =>
    view.locator(`[data-card^="${cardNumber}"][data-status="${status}"]`);
  const locateButton = (name: string) => view.getByRole('button', { name, exact: true });

  async function acceptCard(cardNumber: string, expectedDialogText: RegExp) {
    await locateCard(cardNumber, 'done').waitFor();
    await ui.editor.runPaletteCommand('Notifications: Clear All Notifications');
    await locateCard(cardNumber, 'done')
      .locator('.title')
      .click({ position: { x: 5, y: 5 } });
    await locateButton('Accept…').click();
    await view.locator('dialog', { hasText: expectedDialogText }).waitFor();
    await ui.screenshot(`accept ${cardNumber}`);
    await locateButton('Accept').click();
    await view.getByRole('status').getByText(`${cardNumber}: now Accepted`).waitFor();
    await locateButton('Back').click();
  }

  it('makes two dependent cards, and starts both on one yes', async () => {
    model.script({
      text: createBroadWorkReply(
        createPlannedCard({ title: 'payments', scope: ['src'] }),
        createPlannedCard({ title: 'button', scope: ['src'], needs: [1] }),
      ),
    });
    await model.chat(ui.editor, '@batuta Let people pay');
    await ui.editor.page.locator('.interactive-response').getByRole('button', { name: 'Start' }).click();
    assert.deepEqual(sandbox.readMarkerLines(), []);
    await ui
      .findDialog(/Start these 2 cards/)
      .getByRole('button', { name: 'Start' })
      .click();
    await ui.editor.runPaletteCommand('View: Toggle Secondary Side Bar Visibility');
    await ui.editor.runPaletteCommand('Batuta: Open Board');
    view = await ui.editor.waitForWebview('.board');
    await sandbox.waitForMarker('reviewed.held');
    await locateCard('T0001', 'review')
      .getByText(/review · .*\$0\.\d+/)
      .waitFor();
    await locateCard('T0002', 'todo').getByText('Starts after T0001').waitFor();
    await ui.editor.page.locator('.statusbar-item', { hasText: /T0001 \d/ }).waitFor();
    await locateCard('T0001', 'review').hover();
    await ui.screenshot('card running');
    sandbox.appendMarker('reviewed');
  });

  it('shows the change request and the required review at the accept, which starts the second card', async () => {
    await acceptCard(
      'T0001',
      /reviewer approves.*domain billing agrees.*rule money, as src\/pay\* matches.*2 attempts.*\+payments/s,
    );
    assert.equal(formatStatusHistory(board.getCard('1')), 'todo doing review returned doing review test done accepted');
    await sandbox.waitForMarker('never.held');
  });

  it('has Stop, Diagram and Trace on the card, and goes on after a stop', async () => {
    for (const [title, selector] of [
      ['Diagram', '#graph'],
      ['Trace', 'header.summary'],
    ]) {
      await locateCard('T0002', 'doing').hover();
      await locateCard('T0002', 'doing').getByTitle(title, { exact: true }).click();
      await ui.editor.waitForWebview(selector);
      await ui.editor.page.locator('.tab.active', { hasText: `T0002 (${title.toLowerCase()})` }).waitFor();
      await ui.screenshot(`card ${title}`);
      await ui.editor.runPaletteCommand('Batuta: Open Board');
      view = await ui.editor.waitForWebview('.board');
    }
    await locateCard('T0002', 'doing').hover();
    await locateCard('T0002', 'doing').getByTitle('Stop', { exact: true }).click();
    await locateCard('T0002', 'blocked').getByText('The run was stopped').click();
    await locateButton('Continue').click();
    await locateButton('Accept…').waitFor();
    await locateButton('Back').click();
  });

  it('finds a card from the palette by a typed word, and shows its diff read-only', async () => {
    const { page } = ui.editor;
    await ui.editor.runPaletteCommand('Batuta: Accept Cards…');
    await page.getByPlaceholder('Choose cards').waitFor();
    await page.keyboard.type('button\n');
    await page.locator('.monaco-editor[data-uri^="batuta-text:"] .view-line', { hasText: '+button' }).waitFor();
    await ui.screenshot('palette accept');
    await ui.findDialog('T0002').getByRole('button', { name: 'Cancel' }).click();
    await ui.editor.runPaletteCommand('View: Close Editor');
    view = await ui.editor.waitForWebview('.board');
    assert.equal(board.getCard('2').status, 'done');
  });

  it('leaves the branch with exactly the reviewed changes', async () => {
    await acceptCard('T0002', /\+button/);
    const reviewedBlobs = ['1', '2'].flatMap((id) =>
      board.getCard(id).submission!.files.map(({ blob, path }) => `${blob} ${path}`),
    );
    const mergedBlobs = sandbox
      .runGit('diff', '--raw', '--no-abbrev', initialTip, 'main')
      .replace(/^:\d+ (\d+) \w+ (\w+) \w\t/gm, '$1:$2 ');
    assert.deepEqual(
      [mergedBlobs.split('\n').sort(), sandbox.runGit('status', '--porcelain')],
      [reviewedBlobs.sort(), ''],
    );
  });
});
