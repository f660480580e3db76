import assert from 'node:assert/strict';
import { BoardFixture } from '../support/board';
import { useEditorModel } from '../support/editor-model';
import { useEditor } from '../support/editor-suite';
import { Sandbox } from '../support/sandbox';
import { createBroadWorkReply, createDirectAnswerReply, createPlannedCard, TWO_CARD_REPLY } from '../support/triage';

describe('the gateway in the editor', () => {
  const sandbox = new Sandbox({ 'src/a.js': '' }).writeWorkflow([{ run: 'true' }]).commit();
  const model = useEditorModel(sandbox);
  const ui = useEditor(sandbox, model.options);
  const listCardStatuses = () => new BoardFixture(sandbox).board.store.listCards().map(({ status }) => status);

  async function sendChatMessage(text: string, expectedText: string) {
    await model.chat(ui.editor, `@batuta ${text}`);
    const response = ui.editor.page.locator('.interactive-response.chat-most-recent-response', {
      hasText: expectedText,
    });
    await response.waitFor();
    return response;
  }

  it('runs its operations with no model call', async () => {
    await sendChatMessage('/help', 'opens the board');
    await sendChatMessage('/status', 'Board health: good');
    await sendChatMessage('/trace', 'no runs yet');
    const run = await sandbox.runCliJson('run', 'main');
    await sendChatMessage('/trace', `${run.id} is open`);
    await sendChatMessage('/kanban', 'The board is open');
    await model.chat(ui.editor, '@batuta /start copilot');
    await ui.editor.selectQuickPickItem('None for now');
    await ui.editor.page.getByText('No card was started').last().waitFor();
    assert.ok(sandbox.exists('.github/agents/batuta-dev.agent.md'));
    assert.deepEqual([model.requests, listCardStatuses()], [[], []]);
    await ui.screenshot('gateway operations');
  });

  it("answers a question with no card, and shows the model's links as text", async () => {
    const answer = 'See `src/a.js`. [Go](command:batuta.startCards) ![x](media/x.png)\n```js\nrun();\n```\nThe end.';
    model.script({ text: createDirectAnswerReply(answer) });
    const response = await sendChatMessage('Where is the code?', 'The end.');
    assert.match(await response.locator('.rendered-markdown').first().innerText(), /^\[Level: L0.*no card\]/);
    assert.match(await response.innerText(), /\[Go\]\(command:batuta.startCards\)/);
    assert.equal(await response.locator('.rendered-markdown :is(a[data-href], img)').count(), 0);
    assert.deepEqual(listCardStatuses(), []);
    await ui.screenshot('gateway answer');
  });

  it('turns work into cards that wait behind Start, after one repair', async () => {
    model.script({ text: 'Gladly!' }, { text: TWO_CARD_REPLY });
    const response = await sendChatMessage('/auto Export as CSV', 'split into 2 cards');
    await response.getByRole('button', { name: 'Start' }).waitFor();
    assert.match(model.requests[1].prompt, /src\/: a\.js[^]*Where is the code\?[^]*not JSON/);
    assert.deepEqual(listCardStatuses(), ['todo', 'todo']);
    await ui.screenshot('gateway cards');
  });

  it('goes straight to a card, and says when there is none', async () => {
    await sendChatMessage('Go on with T0002', 'Offer an Export button');
    await sendChatMessage('Go on with T0009', 'No card has the id');
    assert.deepEqual([model.requests, listCardStatuses().length], [[], 2]);
  });

  it('has the same flow in the palette', async () => {
    model.script({ text: createBroadWorkReply(createPlannedCard({ title: 'Read a spreadsheet' })) });
    await ui.editor.runPaletteCommand('Batuta: New Request…');
    await ui.type('Work to do', 'Import a spreadsheet');
    await ui.findToast('one card').getByRole('button', { name: 'Start' }).waitFor();
    assert.deepEqual(listCardStatuses(), ['todo', 'todo', 'todo']);
    await ui.screenshot('gateway palette');
  });

  it('reports a model that fails', async () => {
    model.script({ error: 'Out of quota' });
    await sendChatMessage('Import too', 'failed: Out of quota');
  });
});
