import assert from 'node:assert/strict';
import { getStageStatuses } from '../support/sandbox';
import { defineAgentTest } from './support/agent-sandbox';
import { CLIS } from './support/clis';
import { listDescendants } from './support/processes';

for (const cli of CLIS) {
  describe(`${cli.type}: a stage's work`, () => {
    defineAgentTest(cli, 'sends the persona, the task and the inputs to the model, on stdin', async (sandbox) => {
      const topic = 'ação "$HOME"\n--second line';
      let commands: string[] = [];
      const script = sandbox.defineTask('write-up', () => {
        commands = listDescendants(process.pid).map(({ command }) => command);
        return sandbox.createDoneResponse();
      });
      sandbox.writeWorkflow([{ agent: 'dev', task: 'write-up', inputs: ['topic'] }], {
        inputs: { topic: { default: topic } },
      });
      const run = await sandbox.runCliJson('run', 'main');
      assert.equal(run.status, 'succeeded', run.stderr);

      const [{ prompt }] = script.requests;
      for (const part of ['You are a careful developer.', script.cue, topic]) assert.ok(prompt.includes(part), part);
      assert.ok(commands.some((command) => command.includes(cli.type) && command.includes('json')));
      assert.ok(!commands.some((command) => command.includes(script.cue)));
    });

    defineAgentTest(cli, 'asks for the model that the config names', async (sandbox) => {
      const script = sandbox.defineTask('greet', sandbox.createDoneResponse());
      sandbox.writeConfig({ runners: { default: { type: cli.type, model: 'house-model' } } });
      await sandbox.run([{ agent: 'dev', task: 'greet' }]);
      assert.equal(script.requests[0].model, 'house-model');
    });

    defineAgentTest(cli, 'edits a file, and journals each tool call', async (sandbox) => {
      const getFilePath = () => sandbox.resolveWorkspacePath('hello.txt');
      sandbox.defineTask(
        'greet',
        () => cli.write(getFilePath(), 'olá\n'),
        cli.shell('ls absent'),
        sandbox.createDoneResponse(),
      );
      const run = await sandbox.run([{ agent: 'dev', task: 'greet', checks: ['test -s hello.txt'] }]);
      assert.ok(!sandbox.exists('hello.txt'));
      await sandbox.apply(run);
      assert.equal(sandbox.read('hello.txt'), 'olá\n');

      const [write, shell, ...otherEntries] = sandbox.listEntries(run, 'tool');
      assert.deepEqual([write.key, write.name, write.detail], ['greet', cli.toolNames.write, getFilePath()]);
      assert.equal(shell.name, cli.toolNames.shell);
      assert.match(shell.detail, /ls absent/);
      assert.deepEqual(otherEntries, []);
      const ended = sandbox.listEntries(run, 'toolEnded').map(({ call, failed }) => [call, failed]);
      assert.deepEqual(Object.fromEntries(ended), { [write.call]: false, [shell.call]: true });
    });

    defineAgentTest(
      cli,
      'runs two read-only agents at once, and has the organizer merge what they found',
      async (sandbox) => {
        // Neither agent gets a reply until the other has sent its request, so sequential execution would fail.
        const replyAfter = (waitForOther: () => Promise<unknown>, outputs: object) => () =>
          waitForOther().then(() => sandbox.createDoneResponse(outputs));
        const scan = sandbox.defineTask(
          'scan',
          replyAfter(() => review.waitForRequest(), { risks: 'A key is in the log.' }),
        );
        const review = sandbox.defineTask(
          'review',
          replyAfter(() => scan.waitForRequest(), { defects: 'A loop is off by one.' }),
        );
        const merge = sandbox.model.addScript(
          'You keep the score.',
          sandbox.createDoneResponse({ report: 'One risk, one defect.' }),
        );
        const parallel_tasks = [
          { agent: 'dev', task: 'scan', access: 'read', outputs: ['risks'] },
          { agent: 'dev', task: 'review', access: 'read', outputs: ['defects'] },
        ];
        const join = { id: 'merge', type: 'join', organizer_merges: ['risks', 'defects'], outputs: ['report'] };
        sandbox.write({ '.aios-core/agents/lead.md': merge.cue });
        sandbox.writeWorkflow([{ type: 'fork', parallel_tasks }, join], { organizer: 'lead' });

        const run = await sandbox.runCliJson('run', 'main');
        const { scan: scanned, review: reviewed, merge: merged } = getStageStatuses(run);
        assert.deepEqual([scanned, reviewed, merged], ['succeeded', 'succeeded', 'succeeded'], run.stderr);
        assert.match(merge.requests[0].prompt, /A key is in the log\.[^]*A loop is off by one\./);
        assert.equal(run.outputs.report, 'One risk, one defect.');
      },
    );
  });
}
