import assert from 'node:assert/strict';
import { BoardFixture } from '../support/board';
import { useEditor } from '../support/editor-suite';
import { Sandbox } from '../support/sandbox';
import { waitUntil } from '../support/wait-until';

const createArray = <T>(length: number, createElement: (ordinal: number) => T) =>
  Array.from({ length }, (_, index) => createElement(index + 1));

describe('a large project in the editor', () => {
  const cards = createArray(1010, (ordinal) => ({
    id: `T${String(ordinal).padStart(4, '0')}`,
    name: `Part ${ordinal} of the work`,
  }));
  const sandbox = new Sandbox({ 'board.json': JSON.stringify({ cards }) })
    .writeWorkflow(createArray(1200, (ordinal) => ({ id: `s${ordinal}`, set: { [`v${ordinal}`]: ordinal } })))
    .commit();
  before(async () => {
    assert.equal((await sandbox.runCli('board', 'import', 'board.json')).code, 0);
    assert.equal((await sandbox.runCli('run', 'main')).code, 0);
  });
  const ui = useEditor(sandbox);

  it('finds a card beyond those that a pick lists, and keeps what was ticked before the search', async () => {
    const { editor } = ui;
    await editor.runPaletteCommand('Batuta: Start Cards…');
    await editor.page.locator('.quick-input-title', { hasText: 'Type to search all 1010' }).waitFor();
    await editor.selectQuickPickItem('Part 2 of the work');
    await editor.page.locator('.quick-input-box input').fill('1009 work');
    await editor.selectQuickPickItem('Part 1009 of the work');
    await editor.page.locator('.quick-input-count', { hasText: '2 Selected' }).waitFor();
    await ui.screenshot('large pick');
    await editor.page.keyboard.press('Enter');
    await ui.findDialog(/T0002[^]*T1009/).waitFor();
    await editor.page.keyboard.press('Escape');

    await editor.runPaletteCommand('Batuta: Add Note to Card…');
    await editor.selectQuickPickItem('Part 1010 of the work');
    await editor.page.locator('.quick-input-message').waitFor();
    await editor.page.keyboard.type('Seen.\n');
    await waitUntil('the note', () =>
      JSON.stringify(new BoardFixture(sandbox).board.getCard('T1010').history).includes('Seen.'),
    );
  });

  it("lists a long run's first stages, and leads to the trace for the rest", async () => {
    const { editor } = ui;
    await editor.page.locator('.activitybar a[aria-label^="Batuta"]').click();
    await ui.findSidebarRow('s1, succeeded').click();
    await editor.page.keyboard.press('End');
    await ui.findSidebarRow('s500, succeeded').waitFor();
    await ui.screenshot('large run');
    await ui.findSidebarRow('700 more are in the trace').click();
    await editor.waitForWebview('.timeline');
  });
});
