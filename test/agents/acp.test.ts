import assert from 'node:assert/strict';
import { spawnInTerminal } from '../support/terminal';
import { waitUntil } from '../support/wait-until';
import { ACP_CLIS } from './support/acp-clis';
import { defineAgentTest } from './support/agent-sandbox';
import { listDescendants } from './support/processes';
import { isRunning } from '../support/sandbox';

describe('an ACP agent', () => {
  for (const cli of ACP_CLIS) {
    defineAgentTest(
      cli,
      `${cli.preset} has its model, runs what is allowed, asks for the rest, and ends`,
      async (sandbox) => {
        const commands = ['sh note.sh lint --fix', 'sh note.sh deploy', 'sh note.sh lint && sh note.sh sneak'];
        const script = sandbox.defineTask('fix', ...commands.map(cli.shell), sandbox.createDoneResponse());
        const model = cli.preset === 'opencode' ? 'scripted/house-model' : 'house-model';
        sandbox
          .write({ 'note.sh': 'echo "$*" >> "$MARKS/log"' })
          .writeConfig({ allow: ['sh note.sh lint'], agents: { dev: { model } } });
        const owner = sandbox.launch([{ agent: 'dev', task: 'fix' }]);
        const run = { id: await owner.id() };
        let pids: number[] = [];
        for (const [i, answer] of ['y', 'n'].entries()) {
          const { detail } = await waitUntil('a request', () => sandbox.listEntries(run, 'requested')[i]);
          assert.equal(detail, `Shell ${commands[i + 1]}`);
          pids = listDescendants(owner.child.pid!).map(({ pid }) => pid);
          const terminal = spawnInTerminal(sandbox, 'answer', run.id);
          await terminal.answer(/Allow it/, answer);
          await terminal.done;
        }
        const { code, stderr } = await owner.done;
        assert.equal(code, 0, stderr);
        assert.deepEqual(
          [sandbox.readMarkerLines(), sandbox.listDenials(run)],
          [['lint --fix', 'deploy'], [`Shell ${commands[2]}`]],
        );
        assert.equal(script.requests[0].model, 'house-model');
        await waitUntil('every process to end', () => !pids.some(isRunning), 3000);
      },
    );
  }
});
