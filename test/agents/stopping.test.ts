import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { isRunning, LOG_STAGE_COMMAND } from '../support/sandbox';
import { waitUntil } from '../support/wait-until';
import { type AgentSandbox, defineAgentTest } from './support/agent-sandbox';
import { claude, type AgentCli, CLIS } from './support/clis';
import { HANG } from './support/model';
import { listProcesses, listDescendants } from './support/processes';

/** Returns a `sleep` command with a unique command line, which identifies the process even after it is reparented. */
function createUniqueSleep() {
  const command = `sleep 300.${randomInt(1e9)}`;
  return { command, find: () => listProcesses().find((processInfo) => processInfo.command === command) };
}

/** Starts a run whose agent has a background shell command and is blocked on a model request. */
async function startHangingRun(cli: AgentCli, sandbox: AgentSandbox) {
  const sleep = createUniqueSleep();
  const script = sandbox.writeConfig({ allow: ['sh'] }).defineTask('serve', cli.background!(sleep.command), HANG);
  const owner = sandbox.launch([
    { agent: 'dev', task: 'serve' },
    { id: 'next', run: LOG_STAGE_COMMAND },
  ]);
  await script.waitForRequest(1);
  const processes = [await waitUntil("the agent's command", sleep.find), ...listDescendants(owner.child.pid!)];
  return { owner, id: await owner.id(), listSurvivors: () => processes.filter(({ pid }) => isRunning(pid)) };
}

for (const cli of CLIS) {
  describe(`${cli.type}: during a model call that hangs`, () => {
    defineAgentTest(cli, 'cancel ends the run, the agent and its shell', async (sandbox) => {
      const { owner, id, listSurvivors } = await startHangingRun(cli, sandbox);
      assert.equal((await sandbox.runCliJson('cancel', id))[0].status, 'cancelled');
      assert.equal((await owner.done).code, 1);
      // Only the watchdog outlives the owner, briefly.
      const agentProcesses = listSurvivors().filter(({ command }) => !command.includes('watchdog'));
      assert.deepEqual(agentProcesses, []);
      await waitUntil('the watchdog to exit', () => listSurvivors().length === 0, 5000);
      assert.equal(sandbox.listEntries({ id }, 'finished').find(({ key }) => key === 'serve').status, 'cancelled');
      assert.deepEqual(sandbox.readMarkerLines(), []);
    });

    defineAgentTest(cli, 'kill -9 of the owner ends the agent and its shell', async (sandbox) => {
      const { owner, listSurvivors } = await startHangingRun(cli, sandbox);
      owner.child.kill('SIGKILL');
      await waitUntil('every process to end', () => listSurvivors().length === 0, 5000);
      assert.equal((await sandbox.runCliJson('runs'))[0].status, 'interrupted');
    });
  });
}

describe('a server that the agent leaves running', () => {
  for (const cli of CLIS) {
    defineAgentTest(cli, `ends with ${cli.type}'s stage`, async (sandbox) => {
      const sleep = createUniqueSleep();
      const finish = () => waitUntil("the agent's command", sleep.find).then(() => sandbox.createDoneResponse());
      sandbox.writeConfig({ allow: ['sh'] }).defineTask('serve', cli.background!(sleep.command), finish);
      const run = await sandbox.run([{ agent: 'dev', task: 'serve' }]);
      assert.deepEqual([run.status, sleep.find()], ['succeeded', undefined], run.stderr);
    });
  }

  defineAgentTest(
    claude,
    "cannot be one of claude's own background tasks, which it would wait for",
    async (sandbox) => {
      const serve = { tool: 'Bash', input: { command: createUniqueSleep().command, run_in_background: true } };
      const script = sandbox.defineTask('serve', serve, sandbox.createDoneResponse());
      const run = await sandbox.run([{ agent: 'dev', task: 'serve', timeout: '15s' }]);
      assert.equal(run.status, 'succeeded', run.stderr);
      assert.match(script.results[0], /unexpected parameter `run_in_background`/);
    },
  );
});

describe('claude: a turn that never ends', () => {
  defineAgentTest(claude, 'shows a denial as it happens, and keeps the tokens spent so far', async (sandbox) => {
    sandbox.defineTask('publish', claude.shell('node publish.mjs'), HANG);
    const owner = sandbox.launch([{ agent: 'dev', task: 'publish' }]);
    const run = { id: await owner.id() };
    const denial = await waitUntil('the denial', () => sandbox.listEntries(run, 'denied')[0], 15_000);
    assert.equal(denial.detail, 'node publish.mjs');

    await sandbox.runCli('cancel', run.id);
    const [{ usage }] = sandbox.listEntries(run, 'usage');
    assert.ok(usage.inputTokens > 0 && usage.costUsd === undefined, JSON.stringify(usage));
  });
});
