import assert from 'node:assert/strict';
import { LOG_STAGE_COMMAND, getStageStatuses } from '../support/sandbox';
import { spawnInTerminal } from '../support/terminal';
import { defineAgentTest } from './support/agent-sandbox';
import { CLIS } from './support/clis';

for (const cli of CLIS) {
  describe(`${cli.type}: an agent gets another turn`, () => {
    defineAgentTest(cli, "with a failed check's output, and its edits so far", async (sandbox) => {
      // Only the check's output names the missing file.
      sandbox.write({
        'check.sh': 'test -f first.txt || exit 2\ntest -f second.txt || { echo lacks second.txt; exit 1; }',
      });
      const script = sandbox.defineTask(
        'fix',
        ({ prompt }) => cli.write(/^lacks (\S+)$/m.exec(prompt)?.[1] ?? 'first.txt', 'made\n'),
        sandbox.createDoneResponse(),
      );
      const run = await sandbox.run([{ agent: 'dev', task: 'fix', checks: ['sh check.sh'] }]);
      await sandbox.apply(run);
      assert.deepEqual([sandbox.read('first.txt'), sandbox.read('second.txt')], ['made\n', 'made\n']);
      const turns = script.requests.map(({ turn }) => turn);
      assert.deepEqual(turns, [0, 1, 0, 1]);
    });

    defineAgentTest(cli, 'with the answer to its question, for which the run waits', async (sandbox) => {
      const question = cli.reply({ status: 'question', summary: 'Which colour?', outputs: { colour: null } });
      const script = sandbox.defineTask('paint', ({ prompt }) => {
        const colour = /A person answered:\W+(\w+)/.exec(prompt)?.[1];
        return colour ? sandbox.createDoneResponse({ colour }) : question;
      });
      const run = await sandbox.run([
        { agent: 'dev', task: 'paint', outputs: ['colour'], retries: 2 },
        { id: 'next', run: LOG_STAGE_COMMAND },
      ]);
      assert.deepEqual(
        [run.code, run.status, getStageStatuses(run)],
        [3, 'waiting', { paint: 'waiting', next: 'pending' }],
      );
      const [{ kind, message }] = run.needs;
      assert.deepEqual([kind, message, script.requests.length], ['question', 'Which colour?', 1]);

      const terminal = spawnInTerminal(sandbox, 'answer', run.id);
      await terminal.answer(/Your answer/, 'teal');
      assert.equal(await terminal.done, 0);
      assert.deepEqual(
        [sandbox.listEntries(run, 'settled')[0].outputs, sandbox.readMarkerLines()],
        [{ colour: 'teal' }, ['next']],
      );
    });
  });
}
