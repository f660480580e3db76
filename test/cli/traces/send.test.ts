import assert from 'node:assert/strict';
import net from 'node:net';
import {
  createLightningConfig,
  createLightningGateway,
  createLightningStore,
  startMockServer,
} from '../../support/collectors';
import { Sandbox } from '../../support/sandbox';
import { spawnInTerminal } from '../../support/terminal';
import { waitUntil } from '../../support/wait-until';

function createProject(config = {}) {
  const sandbox = new Sandbox().writeScriptedAgents(
    { develop: 'echo 80 > "$BATUTA_OUTPUTS/test_coverage"; test ! -e "$MARKS/fail"' },
    config,
  );
  Object.assign(sandbox.env, { AGL_KEY: 'test-key-1', MY_TOKEN: 'hunter2hunter2' });
  return sandbox.writeWorkflow([
    { task: 'develop', inputs: ['request'], outputs: ['test_coverage'] },
    { id: 'test', run: 'true' },
  ]);
}
const runWorkflow = (sandbox) => sandbox.runCliJson('run', 'main', '--input', 'request=use hunter2hunter2');
const servers = [];
const startServer = async (...args: Parameters<typeof startMockServer>) =>
  servers[servers.push(await startMockServer(...args)) - 1];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

for (const [release, createMock] of Object.entries({
  'v0.3 store': createLightningStore,
  'v1.0 gateway': createLightningGateway,
})) {
  describe(`Agent Lightning's ${release}`, () => {
    const summarizeRollouts = (mock) =>
      mock.rollouts.map((rollout) => [
        rollout.input.target,
        rollout.state,
        mock.listRewards(rollout),
        rollout.records.length,
      ]);
    const EXPECTED_ROLLOUTS = [
      ['develop', 'succeeded', [0.8], 4],
      ['workflow-orchestration', 'succeeded', [1], 6],
    ];

    it('gets a rollout for the task and one for the run, by itself, with the prompt and no secret', async () => {
      const mock = createMock();
      const server = await startServer(mock.handler);
      await runWorkflow(createProject().write(createLightningConfig(server.port)));
      await waitUntil('both rollouts', () => mock.rollouts[1]?.state === 'succeeded');
      assert.deepEqual(summarizeRollouts(mock), EXPECTED_ROLLOUTS);
      assert.match(JSON.stringify(mock.rollouts), /gen_ai.prompt.0.content":"# Your task: develop/);
      assert.doesNotMatch(JSON.stringify(mock.rollouts), /hunter2/);
    });

    it('gets each thing once, after being down and losing every third answer', async () => {
      const mock = createMock();
      const closedServer = await startMockServer(mock.handler);
      await closedServer.close();
      const sandbox = createProject().write(createLightningConfig(closedServer.port));
      assert.equal((await runWorkflow(sandbox)).status, 'succeeded');
      const failedSend = await sandbox.runCliJson('send');
      assert.deepEqual([failedSend.code, failedSend[0].kept], [1, 1]);
      const server = await startServer(mock.handler, closedServer.port);
      let mutationCount = 0;
      server.shouldDropResponse = ({ method, path }) =>
        method !== 'GET' && !path.endsWith('/next') && mutationCount++ % 3 === 0;
      await waitUntil('all to be sent', async () => (await sandbox.runCliJson('send')).code === 0);
      assert.deepEqual(summarizeRollouts(mock), EXPECTED_ROLLOUTS);
      assert.deepEqual((await sandbox.runCliJson('send'))[0].sent, 0);
    });
  });
}

describe('sending traces', () => {
  it('sends only what is new after a resume', async () => {
    const mock = createLightningGateway();
    const sandbox = createProject().write(createLightningConfig((await startServer(mock.handler)).port));
    sandbox.writeWorkflow([
      { task: 'develop', outputs: ['test_coverage'] },
      { id: 'test', run: 'test -e "$MARKS/fixed"' },
    ]);
    const { id } = await sandbox.runCliJson('run', 'main');
    sandbox.appendMarker('fixed');
    await sandbox.runCliJson('resume', id);
    await sandbox.runCliJson('send');
    assert.deepEqual(
      mock.rollouts.map(({ input, state }) => `${input.target} ${state}`),
      ['develop succeeded', 'workflow-orchestration failed', 'workflow-orchestration succeeded'],
    );
  });

  it('ends a run while a server that never answers is still being waited for', async () => {
    const sockets = [];
    const unresponsiveServer = net.createServer((socket) => sockets.push(socket));
    await new Promise((resolve) => unresponsiveServer.listen(0, '127.0.0.1', resolve));
    assert.equal(
      (await runWorkflow(createProject().write(createLightningConfig(unresponsiveServer.address().port)))).code,
      0,
    );
    await waitUntil('the sender', () => sockets.length > 0);
    assert.equal(sockets[0].destroyed, false);
    sockets.forEach((socket) => socket.destroy());
    unresponsiveServer.close();
  });

  it('posts OTLP to the configured endpoint, with no prompt or output in it', async () => {
    const server = await startServer(() => [200, {}]);
    const sandbox = createProject({ otlp_endpoint: `http://127.0.0.1:${server.port}` });
    sandbox.env.OTEL_EXPORTER_OTLP_HEADERS = 'x-team=a%20b';
    await runWorkflow(sandbox);
    const { path, headers, body } = await waitUntil('the export', () => server.requests[0]);
    assert.deepEqual([path, headers['x-team']], ['/v1/traces', 'a b']);
    const spanNames = body.resourceSpans[0].scopeSpans[0].spans.map(({ name }) => name);
    assert.deepEqual(spanNames, ['invoke_workflow main', 'develop', 'invoke_agent develop', 'test', 'attempt 1']);
    assert.doesNotMatch(JSON.stringify(body), /Your task|test_coverage/);
  });

  it('has nowhere to send by default, and waits for consent for a host that is not loopback', async () => {
    assert.equal((await createProject().runCli('send')).code, 2);
    // `0.0.0.0` is not on the list of loopback hosts, but it reaches only the test's own server.
    const mock = createLightningStore();
    const server = await startServer(mock.handler);
    const sandbox = createProject().write(createLightningConfig(server.port, '0.0.0.0'));
    assert.match((await runWorkflow(sandbox)).stderr, /core-config.yaml:3.*only once you agree/);
    assert.deepEqual([(await sandbox.runCliJson('send'))[0].kept, server.requests], [1, []]);
    const terminal = spawnInTerminal(sandbox, 'send');
    await terminal.answer(/Send traces to/, 'y');
    assert.equal(await terminal.done, 0);
    assert.equal(mock.rollouts.length, 2);
    assert.doesNotMatch((await runWorkflow(sandbox)).stderr, /agree/);
    await sandbox.runCliJson('send');
  });
});
