import assert from 'node:assert/strict';
import type { Frame } from 'playwright-core';
import { BoardFixture } from '../support/board';
import { useEditor } from '../support/editor-suite';
import { Sandbox } from '../support/sandbox';
import { waitUntil } from '../support/wait-until';

describe('the board in the editor', () => {
  const sandbox = new Sandbox({ 'src/a.js': 'old\n' })
    .writeConfig({ board: { checks: ['node --version'] }, tests: { all: 'echo ran >> "$MARKS/tested"' } })
    .commit();
  const boardFixture = new BoardFixture(sandbox);
  const ui = useEditor(sandbox);
  let view: Frame;

  const locateCard = (id: string, status?: string) =>
    view.locator(`[data-card="${id}"]${status ? `[data-status="${status}"]` : ''}`);
  const locateButton = (name: string) => view.getByRole('button', { name, exact: true });
  const waitForNotice = (text: string) => view.getByRole('status').getByText(text).waitFor();
  const waitForStoredStatus = (id: string, status: string) =>
    waitUntil(`${id} to be ${status}`, () => boardFixture.board.getCard(id).status === status);
  const searchCards = (text: string) => view.getByLabel('Search cards').fill(text);

  async function startDrag(id: string) {
    const { x, y } = (await locateCard(id).boundingBox())!;
    await ui.editor.page.mouse.move(x + 80, y + 12);
    await ui.editor.page.mouse.down();
    await ui.editor.page.mouse.move(x + 100, y + 20, { steps: 3 });
    await view.locator('.tray').waitFor();
  }

  async function dropOnTarget(selector: string) {
    await view.locator(selector).hover();
    await ui.editor.page.mouse.up();
  }

  before(async () => {
    const { page } = ui.editor;
    await page.locator('.activitybar a[aria-label^="Batuta"]').click();
    for (const name of ['Needs Attention', 'Runs']) await page.locator(`.pane-header[aria-label^="${name}"]`).click();
    view = await ui.editor.waitForWebview('.board');
    page.setDefaultTimeout(10_000);
  });

  it('creates a card from the empty state, with its warning, and edits it', async () => {
    await ui.screenshot('board empty');
    await locateButton('Create Card').click();
    await view.getByLabel('Title').fill('Add a parser and write its docs');
    await view.getByLabel('Criteria').fill('It parses\nIt is fast');
    await view.getByLabel('Hours').fill('20');
    await locateButton('Create').click();
    await waitForNotice('exceeds the limit');
    await ui.screenshot('board form');
    await view.getByLabel('Hours').fill('2');
    await locateButton('Create').click();
    await waitForNotice('more than one piece of work');
    await locateButton('Edit').click();
    await view.getByLabel('Title').fill('Add a parser');
    await locateButton('Save').click();
    await view.getByLabel('Note').fill('Mind the quotes.');
    await locateButton('Add Note').click();
    await view.locator('.history').getByText('Mind the quotes.').waitFor();
    const { title, criteria, hours } = boardFixture.board.getCard('T1');
    assert.deepEqual([title, criteria, hours], ['Add a parser', ['It parses', 'It is fast'], 2]);
    await locateButton('Back').click();
  });

  it('lights the legal targets of a drag, and says why another is refused', async () => {
    const { id } = boardFixture.board.getCard('T1');
    await startDrag(id);
    assert.deepEqual(await view.locator('.target.legal').allInnerTexts(), ['In progress', 'Cancelled']);
    await dropOnTarget('.target[data-drop="done"]');
    await waitForNotice('cannot move');
    await startDrag(id);
    await dropOnTarget('.target[data-drop="doing"]');
    await locateCard(id, 'doing').waitFor();
    await waitForStoredStatus(id, 'doing');
  });

  it('moves by keyboard, asks for the reason, keeps the focus and announces the move', async () => {
    const { id } = boardFixture.board.getCard('T1');
    const { keyboard } = ui.editor.page;
    for (const key of ['Escape', 'Tab']) {
      await locateCard(id).press('m');
      await view.getByRole('menu').waitFor();
      await keyboard.press(key);
      await view.getByRole('menu').waitFor({ state: 'detached' });
      await locateCard(id).and(view.locator(':focus')).waitFor();
    }
    await locateCard(id).click({ button: 'right' });
    await view.getByRole('menu').waitFor();
    await ui.editor.page.locator('.part.editor').click();
    await view.getByRole('menu').waitFor({ state: 'detached' });
    await locateCard(id).press('m');
    await view.getByRole('menu').waitFor();
    for (const key of ['End', 'Home', 'ArrowDown', 'ArrowDown', 'Enter']) await keyboard.press(key);
    await view.getByLabel('Reason').waitFor();
    await keyboard.type('No sample files');
    await keyboard.press('Enter');
    await waitForNotice('T0001: now Blocked.');
    await locateCard(id, 'blocked').and(view.locator(':focus')).waitFor();
    assert.equal(boardFixture.board.getCard(id).block?.reason, 'No sample files');
  });

  it('shows a card from the CLI as it is made, with its HTML as text', async () => {
    const title = '<img src=x onerror=alert(1)> <b>bold</b>';
    const { id } = await sandbox.runCliJson(
      'card',
      'create',
      '--title',
      title,
      '--assignee',
      'docs',
      '--sprint',
      'Sprint 2',
    );
    assert.equal(await locateCard(id).locator('.title').innerText(), title);
    await locateCard(id).click();
    assert.equal(await view.locator('h1').innerText(), title);
    await sandbox.runCli('card', 'note', id, '<i>From a terminal</i>');
    await view.getByText('<i>From a terminal</i>').waitFor();
    assert.equal(await view.locator('#root :is(img, b, i)').count(), 0);
    await locateButton('Back').click();
  });

  it('says that the config is broken, for as long as it is', async () => {
    const [configFile, alert] = [
      '.batuta/config.yaml',
      view.getByRole('alert').getByText('Its errors are in Problems'),
    ];
    const validConfig = sandbox.read(configFile);
    sandbox.write({ [configFile]: `${validConfig}board: [` });
    await alert.waitFor();
    await ui.editor.page.locator('[id="status.problems"][aria-label*="Errors: 1"]').waitFor();
    await ui.screenshot('board broken config');
    sandbox.write({ [configFile]: validConfig });
    await alert.waitFor({ state: 'detached' });
  });

  it('searches, and filters by role and sprint', async () => {
    const waitForVisibleCards = (...cardNumbers: string[]) =>
      waitUntil(`only ${cardNumbers}`, async () => {
        const metadataTexts = await view.locator('.facts').allInnerTexts();
        return metadataTexts.map((text) => text.slice(0, 5)).join() === cardNumbers.join();
      });
    await searchCards('PARSER');
    await waitForVisibleCards('T0001');
    await searchCards('');
    await view.getByLabel('Sprint', { exact: true }).selectOption('Sprint 2');
    await waitForVisibleCards('T0002');
    await view.getByLabel('Role').selectOption('dev');
    await locateButton('Clear Filters').click();
    await waitForVisibleCards('T0001', 'T0002');
  });

  it('starts several cards, shows the submitted work, and accepts only after its details', async () => {
    const id = await boardFixture.create({ title: 'Export the monthly report as CSV, with a header row' });
    const otherId = await boardFixture.create({ title: 'Style the menu', owner: 'frontend', inScope: ['menu.css'] });
    await boardFixture.create({ title: 'Publish the export', needs: [otherId] });
    for (const cardId of [id, otherId]) await locateCard(cardId).locator('.lead').click();
    await locateButton('Start').click();
    await locateCard(otherId, 'doing').waitFor();
    const token = await boardFixture.dispatchCard(id);
    sandbox.write({ 'src/a.js': 'fresh\nlines\n' });
    await boardFixture.move(id, token, 'review');
    await boardFixture.advanceCard(id, 'test', 'done');
    await locateCard(id, 'done').getByText('+2').click();
    await locateButton('src/a.js').click();
    await ui.editor.page.locator('.multiDiffEditor .view-line', { hasText: 'fresh' }).waitFor();
    await locateButton('Accept…').click();
    await view.getByText("the reviewer's independence is unverified").waitFor();
    await ui.screenshot('board accept');
    await ui.editor.page.keyboard.press('Enter');
    await view.getByRole('dialog').waitFor({ state: 'detached' });
    assert.equal(boardFixture.board.getCard(id).status, 'done');
    await locateButton('Accept…').click();
    await locateButton('Accept').click();
    await waitForStoredStatus(id, 'accepted');
    await locateButton('Back').click();
  });

  it('marks a corrupted card, and resolves it', async () => {
    const id = await boardFixture.start({ title: 'Rotate the keys', owner: 'devops' });
    boardFixture.corruptLog(id, (text) => text.replace('"to":"doing"', '"to":"done"'));
    await locateCard(id).getByText('Corrupted').waitFor();
    await locateCard(id).click({ button: 'right' });
    await ui.screenshot('board menu');
    await view.getByRole('menuitem', { name: 'Resolve…' }).click();
    await locateButton('Resolve').click();
    await locateCard(id).getByText('Corrupted').waitFor({ state: 'detached' });
    assert.equal(boardFixture.board.getCard(id).integrityError, undefined);
  });

  it('asks in a modal from the palette, where Enter does not act', async () => {
    const { editor } = ui;
    const { id } = boardFixture.board.getCard('T2');
    const openStartDialog = async () => {
      await editor.runPaletteCommand('Batuta: Move Card…');
      await editor.selectQuickPickItem(boardFixture.board.getCard(id).title);
      await editor.selectQuickPickItem('In progress');
      await ui.findDialog(`Start ${id}?`).waitFor();
    };
    await openStartDialog();
    await editor.page.keyboard.press('Enter');
    await editor.waitForWebview('[data-layout="columns"] .details');
    assert.equal(boardFixture.board.getCard(id).status, 'todo');
    await openStartDialog();
    await ui.findDialog(id).getByRole('button', { name: 'Start' }).click();
    await waitForStoredStatus(id, 'doing');
  });

  it('dispatches, syncs, checks and tests from the palette', async () => {
    const { editor } = ui;
    await editor.runPaletteCommand('Batuta: Assign Card to Agent…');
    await editor.selectQuickPickItem('Style the menu');
    await ui.findToast('Copied the brief for frontend').waitFor();
    assert.equal(boardFixture.board.getCard('T4').dispatch?.role, 'frontend');
    await editor.runPaletteCommand('Batuta: Sync Board');
    await ui.findToast('only the local branch').waitFor();
    await editor.runPaletteCommand('Batuta: Show Board Status');
    await editor.page.locator('.quick-input-list').getByText('Blocked: No sample files').waitFor();
    await editor.page.keyboard.press('Escape');
    await editor.runPaletteCommand('Batuta: Run Related Tests');
    await sandbox.waitForMarker('tested');
    await editor.runPaletteCommand('View: Toggle Panel Visibility');
    await editor.runPaletteCommand('Notifications: Clear All Notifications');
  });

  it('restores its tab after a reload, drags between columns and draws the flow', async () => {
    const { editor } = ui;
    const { id } = boardFixture.board.getCard('T2');
    await editor.reload();
    view = await editor.waitForWebview('[data-layout="columns"] .details');
    await locateButton('Back').click();
    await startDrag(id);
    await ui.screenshot('board drag');
    await dropOnTarget('.column[data-drop="review"]');
    await view.getByLabel('Summary').fill('Written.');
    await locateButton('Move').click();
    await locateCard(id, 'review').waitFor();
    await locateButton('Flow Chart').click();
    await view.getByRole('row', { name: 'Accepted' }).waitFor();
    await ui.screenshot('board flow');
    await locateButton('Back').click();
    await boardFixture.advanceCard(boardFixture.board.getCard('T2').id, 'test', 'done');
    await locateCard(id, 'done').waitFor();
    await ui.screenshot('board', 'dark', 'contrast', 'contrast-light', 'light');
  });
});
