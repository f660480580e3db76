import assert from 'node:assert/strict';
import { LOG_STAGE_COMMAND } from '../support/sandbox';
import { defineAgentTest } from './support/agent-sandbox';
import { CLIS } from './support/clis';
import type { ModelTurn } from './support/model';

for (const cli of CLIS) {
  describe(`${cli.type}: a stage fails, and nothing follows it,`, () => {
    const defineFailureTest = (title: string, turns: ModelTurn[], expectedReason: RegExp) =>
      defineAgentTest(cli, title, async (sandbox) => {
        sandbox.defineTask('count', ...turns);
        const run = await sandbox.run([
          { agent: 'dev', task: 'count', outputs: { total: 'json' } },
          { id: 'next', run: LOG_STAGE_COMMAND },
        ]);
        assert.deepEqual([run.code, run.status, run.stages[0].status], [1, 'failed', 'failed']);
        assert.match(run.stages[0].reason, expectedReason);
        assert.deepEqual(sandbox.readMarkerLines(), []);
      });
    const createReply = (status: string, total: string | null) =>
      cli.reply({ status, summary: 'The ledger is gone.', outputs: { total } });

    defineFailureTest(
      'on exit 0 with a reply that is not JSON',
      // Claude retries once before it fails.
      [{ text: 'Looks fine to me.' }, { text: 'Looks fine to me.' }],
      /^The agent did not end with a JSON reply\. It said: "Looks fine to me\."$/,
    );
    defineFailureTest(
      'when the agent says that it failed',
      [createReply('failed', '1')],
      /^The agent failed: The ledger is gone\.$/,
    );
    defineFailureTest('when an output is malformed', [createReply('done', '[1,')], /^The output "total" must be JSON/);
  });
}
