import assert from 'node:assert/strict';
import fs from 'node:fs';
import { parse } from 'yaml';
import { type AgentAction, defineRunnerContractTests } from '../support/contract';
import { type EditorModelTurn, useEditorModel } from '../support/editor-model';
import { useEditor } from '../support/editor-suite';
import { LOG_STAGE_COMMAND, Sandbox } from '../support/sandbox';
import { spawnInTerminal } from '../support/terminal';
import { waitUntil } from '../support/wait-until';

describe("the editor's models as a runner", () => {
  const sandbox = new Sandbox({
    '.aios-core/tasks/work.md': 'Do the work.',
    'src/a.txt': 'one\nneedle two\n',
    'long.txt': `${'word '.repeat(19)}word\n`.repeat(1000),
    'note.sh': 'echo "$*" >> "$MARKS/notes"; echo noted',
    '../home/private.txt': 'needle of the user',
  }).writeWorkflow([{ run: LOG_STAGE_COMMAND }]);
  fs.symlinkSync(sandbox.env.HOME!, sandbox.resolvePath('out'));
  fs.symlinkSync(`${sandbox.env.HOME}/private.txt`, sandbox.resolvePath('src/link.txt'));
  sandbox.commit();
  const model = useEditorModel(sandbox);
  const ui = useEditor(sandbox, model.options);
  const DONE_TURN = { text: 'All done.\n```json\n{ "status": "done" }\n```' };
  const createToolCall = (tool: string, input: object) => ({ tool, input });
  const listRunIds = () =>
    sandbox.exists('.git/batuta/runs') ? fs.readdirSync(sandbox.resolvePath('.git/batuta/runs')) : [];
  const listJournalEntries = (id: string, type: string) =>
    sandbox.readJournal(id).filter((entry) => entry.type === type);
  const clickDialogButton = (dialogText: string, name: string) =>
    ui.findDialog(dialogText).getByRole('button', { name }).click();

  async function startRun(): Promise<string> {
    const earlierRunIds = listRunIds();
    await ui.run('main');
    return waitUntil('the run', () =>
      listRunIds().find((id) => !earlierRunIds.includes(id) && sandbox.exists(`.git/batuta/runs/${id}/journal.jsonl`)),
    );
  }

  async function assertRunSucceeds(id: string): Promise<void> {
    const { status, reason } = await waitUntil('the end', () => listJournalEntries(id, 'ended')[0]);
    assert.equal(status, 'succeeded', reason);
  }

  before(() => ui.editor.page.locator('.activitybar a[aria-label^="Batuta"]').click());

  it('is offered first', async () => {
    await ui.editor.runPaletteCommand('Batuta: Initialize Project');
    const firstOption = ui.editor.page.locator('.quick-input-list .monaco-list-row[data-index="0"]');
    await firstOption.getByText('available, with no CLI or key').waitFor();
    await ui.screenshot('runner picker');
    await firstOption.click();
    await ui.findToast('Batuta wrote').waitFor();
    assert.deepEqual(parse(sandbox.read('.batuta/config.yaml')).runners, { default: { type: 'vscode-lm' } });
    await ui.reset();
  });

  it('reads, lists, searches and edits in its folder alone, and keeps within the input limit', async () => {
    const forbiddenPaths = ['out/private.txt', 'src/link.txt', '../x', '.git', sandbox.resolvePath('src/a.txt')];
    const readLongFileCall = createToolCall('read_file', { path: 'long.txt' });
    model.script(
      [createToolCall('list_folder', { path: 'src' }), createToolCall('search_text', { query: 'NEEDLE' })],
      [
        createToolCall('edit_file', { path: 'src/a.txt', old: 'two', new: '$& 2' }),
        createToolCall('read_file', { path: 'src/a.txt', line: 2 }),
      ],
      forbiddenPaths.flatMap((path) => [
        createToolCall('read_file', { path }),
        createToolCall('write_file', { path, content: '' }),
      ]),
      ...[readLongFileCall, readLongFileCall, readLongFileCall, { text: 'I am done.' }, DONE_TURN],
    );
    sandbox.writeWorkflow([{ task: 'work' }]);
    const id = await startRun();
    await assertRunSucceeds(id);
    const { results } = model.requests[3]!;
    assert.deepEqual(results.slice(0, 4), ['a.txt\nlink.txt', 'src/a.txt:2: needle two', 'Written.', 'needle $& 2\n']);
    assert.deepEqual(
      [listJournalEntries(id, 'denied').length, sandbox.read('out/private.txt')],
      [10, 'needle of the user'],
    );
    for (const { prompt, results } of model.requests) assert.ok((prompt + results.join('')).length / 4 < 20_000);
    assert.match(model.requests.at(-1)!.results.at(-1)!, /^word [^]*read from line 401/);
  });

  it('runs its checks, and asks for any other command', async () => {
    const commands = ['sh note.sh check more', 'sh note.sh deploy', 'sh note.sh check; sh note.sh sneak'];
    model.script(
      commands.map((command) => createToolCall('run_command', { command })),
      DONE_TURN,
    );
    sandbox.writeWorkflow([{ task: 'work', checks: ['sh note.sh check'] }]);
    const id = await startRun();
    await ui.findSidebarRow('permission, work').click();
    await ui.findDialog('note.sh deploy').waitFor();
    await ui.screenshot('permission');
    await clickDialogButton('note.sh deploy', 'Allow Once');
    await ui.findSidebarRow('permission, work: The agent requests permission: Shell sh note.sh check;').click();
    await clickDialogButton('sneak', 'Deny');
    await assertRunSucceeds(id);
    assert.deepEqual(sandbox.readMarkerLines('notes'), ['check more', 'deploy', 'check']);
    assert.match(model.requests[1]!.results.join(), /^noted,noted,Not permitted/);
  });

  it('waits with the next step after a missing model, a refused consent or a quota, and goes on', async () => {
    model.script({ error: 'No.', code: 'NoPermissions' }, { error: 'Out of requests.', code: 'Blocked' }, DONE_TURN);
    sandbox.writeWorkflow([{ task: 'work', model: 'absent' }]);
    const id = await startRun();
    await ui.findSidebarRow('model, work').waitFor();
    sandbox.writeWorkflow([{ task: 'work', model: 'scripted' }]);
    for (const [rowLabel, dialogText] of [
      ['model, work: The editor has no', 'Set "model" to one of: scripted'],
      ['model, work: Batuta may not', 'Manage Language Model Access'],
      ['quota, work', 'Out of requests.'],
    ] as const) {
      await ui.findSidebarRow(rowLabel).click();
      await clickDialogButton(dialogText, 'Try Again');
    }
    await assertRunSucceeds(id);
  });

  it('gives the same next step in chat after a refused consent', async () => {
    model.script({ error: 'No.', code: 'NoPermissions' });
    await model.chat(ui.editor, '@batuta what is this?');
    await ui.editor.page.locator('.interactive-response', { hasText: 'Manage Language Model Access' }).waitFor();
  });

  it('runs a card, which the CLI refuses to start', async () => {
    sandbox.commit();
    const flags = ['--title', 'Greet', '--description', 'Write it.', '--criteria', 'It greets', '--in-scope', 'src'];
    const { id } = await sandbox.runCliJson('card', 'create', ...flags);
    await spawnInTerminal(sandbox, 'card', 'start', id).waitForOutput(/Start it in VS Code/);
    const approvalTurn = {
      text: JSON.stringify({ status: 'done', summary: 'Fine.', outputs: { verdict: 'approve' } }),
    };
    model.script(
      createToolCall('write_file', { path: 'src/greet.js', content: 'hello\n' }),
      approvalTurn,
      approvalTurn,
      approvalTurn,
    );
    await ui.editor.runPaletteCommand('Batuta: Start Cards…');
    await ui.editor.page.locator('.quick-input-list .monaco-list-row', { hasText: 'Greet' }).click();
    await ui.editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await clickDialogButton('Greet', 'Start');
    await waitUntil(
      'the card to be done',
      async () => (await sandbox.runCliJson('card', 'show', id)).status === 'done',
      15_000,
    );
  });

  let latestRunId: string;
  const toModelTurn = (move: AgentAction): EditorModelTurn => {
    if (move === 'hang') return () => new Promise(() => undefined);
    if ('write' in move) return createToolCall('write_file', { path: move.write, content: 'made\n' });
    return 'reply' in move ? { text: JSON.stringify(move.reply) } : move;
  };
  defineRunnerContractTests((title, test) =>
    it(title, () =>
      test({
        sandbox,
        script: (...moves) => model.script(...moves.map(toModelTurn)),
        start: async () => (latestRunId = await startRun()),
        // VS Code ignores a cancellation once the provider has started, so the test can observe only the end of
        // Batuta's own wait.
        isHanging: () => model.requests.length > 0 && listJournalEntries(latestRunId, 'usage').length === 0,
        checkUsage({ inputTokens, outputTokens, costUsd }) {
          const promptTokenEstimate = model.requests.map(({ prompt }) => prompt).join('').length / 4;
          assert.ok(
            inputTokens > promptTokenEstimate &&
              inputTokens < promptTokenEstimate + 2000 &&
              outputTokens > 0 &&
              costUsd === undefined,
          );
        },
      }),
    ),
  );
});
