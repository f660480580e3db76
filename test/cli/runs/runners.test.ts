import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'yaml';
import { LOG_STAGE_COMMAND, REPOSITORY_ROOT, Sandbox } from '../../support/sandbox';
import { spawnInTerminal } from '../../support/terminal';
import { waitUntil } from '../../support/wait-until';

const ACP_RUNNER = {
  type: 'acp',
  command: [process.execPath, path.join(REPOSITORY_ROOT, 'test/support/scripted-acp-agent.mjs')],
};
const DONE_STEP = { say: 'Info: a notice.{"status":"done"}' };
const createShellRequest = (command: string) => ({ ask: { kind: 'execute', rawInput: { command } } });
const createEditRequest = (file: string) => ({ ask: { kind: 'edit', locations: [{ path: file }] } });

function createProject(steps: object[], stage: object = {}, config: object = {}) {
  return new Sandbox({ '.aios-core/tasks/work.md': `\`\`\`steps\n${JSON.stringify(steps)}\n\`\`\`` })
    .writeConfig({ runners: { default: ACP_RUNNER }, ...config })
    .writeWorkflow([{ task: 'work', ...stage }]);
}

async function runUntilPermissionRequest(sandbox: Sandbox) {
  const ownerProcess = sandbox.start('run', 'main');
  const id = await ownerProcess.id();
  await waitUntil('the request', () => sandbox.readJournal(id).some(({ type }) => type === 'requested'));
  return { owner: ownerProcess, id };
}

describe("an agent's request for permission", () => {
  it('stops the clocks until another terminal answers, and the timeout then goes on', async () => {
    const sandbox = createProject(
      [createShellRequest('deploy'), { hang: true }],
      { timeout: '1500ms' },
      { limits: { silence: '1600ms' } },
    );
    const { owner: ownerProcess, id } = await runUntilPermissionRequest(sandbox);
    await sleep(1700);
    assert.match((await sandbox.runCli('runs')).stdout, /requests permission: Shell deploy/);
    assert.equal((await sandbox.runCli('answer', id)).code, 1);
    await spawnInTerminal(sandbox, 'answer', id).answer(/Allow it/, 'y');
    const { stderr } = await ownerProcess.done;
    assert.match(stderr, /Timed out/);
    assert.doesNotMatch(stderr, /^idle /m);
    assert.deepEqual(sandbox.readMarkerLines(), ['allow_once']);
  });

  it("is shown to the user at the run's own terminal", async () => {
    const sandbox = createProject([createShellRequest('one'), createShellRequest('two'), DONE_STEP]);
    const terminal = spawnInTerminal(sandbox, 'run', 'main');
    await terminal.answer(/Shell one\s+\S*Allow it/, 'n');
    await terminal.answer(/Shell two\s+\S*Allow it/, 'y');
    assert.deepEqual([await terminal.done, sandbox.readMarkerLines()], [0, ['reject_once', 'allow_once']]);
  });

  it('is shown to the user at the terminal that started a card', async () => {
    const sandbox = new Sandbox().writeConfig({ runners: { default: ACP_RUNNER } }).commit();
    const description = `Do this.\n\`\`\`steps\n${JSON.stringify([createShellRequest('deploy'), { exit: 1 }])}\n\`\`\``;
    const flags = ['--title', 'Greet', '--description', description, '--criteria', 'It greets', '--in-scope', 'src'];
    const terminal = spawnInTerminal(
      sandbox,
      'card',
      'start',
      (await sandbox.runCliJson('card', 'create', ...flags)).id,
    );
    await terminal.answer(/\?/, 'y');
    await terminal.answer(/Shell deploy\s+\S*Allow it/, 'y');
    assert.deepEqual([await terminal.done, sandbox.readMarkerLines()], [1, ['allow_once']]);
  });

  it('is denied when nobody answers, and so are the later ones at once', async () => {
    const sandbox = createProject(
      [createShellRequest('one'), createShellRequest('two'), DONE_STEP],
      {},
      { limits: { permission_wait: '200ms' } },
    );
    const run = await sandbox.runCliJson('run', 'main');
    assert.deepEqual([run.status, sandbox.readMarkerLines()], ['succeeded', ['reject_once', 'reject_once']]);
    assert.match(run.stderr, /permission denied: Shell one[^]*permission denied: Shell two/);
    assert.equal(sandbox.readJournal(run.id).filter(({ type }) => type === 'requested').length, 1);
  });

  it('ends with a cancel, and with its owner', async () => {
    const sandbox = createProject([createShellRequest('deploy'), DONE_STEP]);
    assert.equal(
      (await sandbox.runCliJson('cancel', (await runUntilPermissionRequest(sandbox)).id))[0].status,
      'cancelled',
    );
    const { owner: ownerProcess } = await runUntilPermissionRequest(sandbox);
    ownerProcess.child.kill('SIGKILL');
    await ownerProcess.done;
    assert.doesNotMatch((await sandbox.runCli('runs')).stdout, /permission/);
  });

  it('is decided by rule for an edit, wherever its path leads', async () => {
    const forbiddenPaths = ['../x', 'out/x', 'nowhere', '.git/config', 'a/.GIT/hooks/x'];
    const sandbox = createProject([...['new/a.txt', ...forbiddenPaths].map(createEditRequest), DONE_STEP]);
    fs.symlinkSync(sandbox.env.HOME!, sandbox.resolvePath('out'));
    fs.symlinkSync(path.join(sandbox.temporaryDirectory, 'absent'), sandbox.resolvePath('nowhere'));
    assert.equal((await sandbox.runCli('run', 'main')).code, 0);
    assert.deepEqual(sandbox.readMarkerLines(), ['allow_once', ...forbiddenPaths.map(() => 'reject_once')]);
  });
});

describe('what the user is asked to permit', () => {
  it('is any call that reaches further than its command or its location says, in full', async () => {
    const createTestRequest = (extraInput: object) => ({
      ask: { kind: 'execute', rawInput: { command: 'npm test', ...extraInput } },
    });
    const promptCases: [object, string][] = [
      [createTestRequest({ workdir: '../home' }), 'Shell (in ../home) npm test'],
      [createTestRequest({ args: ['; echo x'] }), 'Shell npm test ; echo x'],
      [{ ask: { kind: 'delete', locations: [{ path: '.' }] } }, 'Delete .'],
      [createShellRequest('ls \x1b]0;; echo x\x07'), 'Shell ls \\u{1b}]0;; echo x\\u{7}'],
    ];
    const moveRequest = { ask: { kind: 'move', locations: [{ path: 'a' }], rawInput: { destination: '../a' } } };
    for (const [step, expectedDetail] of promptCases) {
      const config = { allow: ['npm test'], limits: { permission_wait: '1ms' } };
      const sandbox = createProject([createTestRequest({ cwd: 'src' }), moveRequest, step, DONE_STEP], {}, config);
      const { id } = await sandbox.runCliJson('run', 'main');
      assert.equal(sandbox.readJournal(id).find(({ type }) => type === 'requested')?.detail, expectedDetail);
      assert.deepEqual(sandbox.readMarkerLines(), ['allow_once', 'reject_once', 'reject_once']);
    }
  });
});

describe('an ACP turn', () => {
  it('goes on after a reminder, when the agent forgets its reply', async () => {
    assert.equal((await createProject([{ say: 'All done.' }]).runCliJson('run', 'main')).status, 'succeeded');
  });

  it('says so when the program does not speak the protocol', async () => {
    const runners = { default: { type: 'acp', command: ['sleep', '30'] } };
    const { stderr } = await createProject([], { timeout: '300ms' }, { runners }).runCli('run', 'main');
    assert.match(stderr, /never responded with the Agent Client Protocol/);
  });

  const TURN_END_CASES: [string, object[], string, RegExp][] = [
    [
      'an error told as text',
      [DONE_STEP, { say: '\nError: 400 too long' }],
      'failed',
      /^acp failed: Error: 400 too long$/,
    ],
    ['running out of tokens', [DONE_STEP, { stopReason: 'max_tokens' }], 'failed', /stopped early \(max_tokens\)/],
    ['a crash', [{ exit: 7 }], 'failed', /ended without a result. Exit code 7/],
    ['a rate limit', [{ error: { code: -32603, message: 'Rate limit exceeded' } }], 'waiting', /provider reported/],
    ['a quota', [{ error: { code: 429, message: 'Slow down.' } }], 'waiting', /provider reported: Slow down/],
    ['a missing sign-in', [{ error: { code: -32000, message: 'Who?' } }], 'waiting', /^Sign in/],
  ];
  for (const [description, steps, expectedStatus, expectedReason] of TURN_END_CASES) {
    it(`is ${expectedStatus} after ${description}`, async () => {
      const { stages } = await createProject(steps).runCliJson('run', 'main');
      assert.equal(stages[0].status, expectedStatus);
      assert.match(stages[0].reason, expectedReason);
    });
  }
});

describe('the choice of runner', () => {
  it("refuses the editor's models before anything runs, and doctor says why", async () => {
    const sandbox = createProject([], {}, { runners: { default: { type: 'vscode-lm' } } }).writeWorkflow([
      { run: LOG_STAGE_COMMAND },
      { task: 'work' },
    ]);
    const { code, stderr } = await sandbox.runCli('run', 'main');
    assert.deepEqual([code, sandbox.readMarkerLines(), await sandbox.runCliJson('runs')], [2, [], []]);
    assert.match(stderr, /Start it in VS Code/);
    assert.match((await sandbox.runCli('doctor')).stdout, /runner default: .*start in VS Code/);
  });

  it("mixes runners, and takes a stage's model before its agent's and its runner's", async () => {
    const modelLoggingRunner = { type: 'command', command: 'echo "$BATUTA_MODEL" >> "$MARKS/log"', model: 'usual' };
    const config = {
      runners: { default: modelLoggingRunner, other: modelLoggingRunner, acp: ACP_RUNNER },
      agents: { qa: { model: 'careful' } },
    };
    const stages = [
      {},
      { agent: 'qa' },
      { agent: 'qa', model: 'quick' },
      { agent: 'qa', runner: 'other' },
      { runner: 'acp' },
    ];
    const sandbox = createProject([DONE_STEP], {}, config).writeWorkflow(
      stages.map((stage, index) => ({ id: `s${index}`, task: 'work', ...stage })),
    );
    assert.equal((await sandbox.runCli('run', 'main')).code, 0);
    assert.deepEqual(sandbox.readMarkerLines(), ['usual', 'careful', 'quick', 'usual']);
  });

  it('is written by init for a preset, in place of another', async () => {
    const sandbox = new Sandbox();
    for (const preset of ['gemini', 'opencode']) await sandbox.runCli('init', '--runner', preset);
    assert.deepEqual(parse(sandbox.read('.batuta/config.yaml')).runners, {
      default: { type: 'acp', preset: 'opencode' },
    });
  });
});
