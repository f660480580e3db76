import assert from 'node:assert/strict';
import { CardProject } from '../../support/card-project';
import { LOG_STAGE_COMMAND, Sandbox } from '../../support/sandbox';
import { spawnInTerminal } from '../../support/terminal';

const CONFIG_FILE = '.batuta/config.yaml';
const WORKFLOW_FILE = '.aios-core/workflows/main.yaml';
const ALLOW_CURL = `echo "allow: [curl]" >> ${CONFIG_FILE}`;
const FAILING_STAGE = { id: 'test', run: `${LOG_STAGE_COMMAND}; test -e "$MARKS/ready"` };
const APPROVAL_STAGE = { id: 'gate', type: 'approval', message: 'Ship it?' };

/**
 * Creates a project outside git, so that its agent stage `edit` runs `script` without isolation. `stages` follow that
 * stage.
 */
function createProject(script: string, ...stages: object[]): Sandbox {
  return new Sandbox()
    .writeScriptedAgents({ edit: script, review: 'true' })
    .writeWorkflow([{ task: 'edit' }, ...stages]);
}

const listChanges = (output: string): string[] => output.match(/(?<=^ {2})[+-] .*/gm) ?? [];

describe('resuming with wider permissions', () => {
  it("needs the user's confirmation of exactly what an agent added, once", async () => {
    const sandbox = createProject('cp -R ../edited/. .', FAILING_STAGE, { task: 'review', access: 'read' });
    const editedSandbox = new Sandbox()
      .writeScriptedAgents({}, { allow: ['curl'], setup: ['make'], carry: ['*.pem'] })
      .writeWorkflow([
        { task: 'edit' },
        { ...FAILING_STAGE, rollback: 'true' },
        { task: 'review', checks: ['id'] },
        { id: 'extra', run: 'pwd' },
      ]);
    sandbox.write({
      [`../edited/${CONFIG_FILE}`]: editedSandbox.read(CONFIG_FILE).replace('command:\n', 'command:\n      - env\n'),
      [`../edited/${WORKFLOW_FILE}`]: editedSandbox.read(WORKFLOW_FILE),
    });
    const { id } = await sandbox.runCliJson('run', 'main');
    sandbox.appendMarker('ready');

    const { code, stderr } = await sandbox.runCli('resume', id, '--rerun', 'test');
    assert.equal(code, 3);
    assert.deepEqual(
      listChanges(stderr).map((change) => change.replace(/"\/.*/, '…')),
      [
        '+ allow: "curl"',
        '+ setup: "make"',
        '+ carry: "*.pem"',
        '- runners.default: {"type":"command","command":[…',
        '+ runners.default: {"type":"command","command":["env",…',
        '+ stages.test.rollback: "true"',
        '+ stages.review.checks: "id"',
        '+ stages.review.access: "write"',
        '+ stages.extra.run: "pwd"',
      ],
    );

    sandbox.env.CLAUDECODE = '1';
    assert.equal(await spawnInTerminal(sandbox, 'resume', id).done, 3);
    delete sandbox.env.CLAUDECODE;
    for (const [input, expectedCode] of [
      ['n', 3],
      ['y', 0],
    ] as const) {
      assert.deepEqual(sandbox.readMarkerLines(), ['test']);
      const terminal = spawnInTerminal(sandbox, 'resume', id);
      await terminal.answer(/\+ allow: "curl"[^]*Resume with these permissions\?/, input);
      assert.equal(await terminal.done, expectedCode, terminal.screen());
    }
    assert.equal((await sandbox.runCli('resume', id, '--rerun', 'test')).code, 0);
  });

  it("does not prompt for the user's own edit, once the agent's is reverted", async () => {
    const sandbox = createProject(ALLOW_CURL, FAILING_STAGE);
    const originalConfig = sandbox.read(CONFIG_FILE);
    const { id } = await sandbox.runCliJson('run', 'main');
    sandbox.write({ [CONFIG_FILE]: `${originalConfig}allow: [make]\n` });
    sandbox.writeWorkflow([{ task: 'edit' }, { id: 'test', run: 'true' }]);
    assert.equal((await sandbox.runCliJson('resume', id)).status, 'succeeded');
  });

  it('does not prompt for an edit made between two agents, while the run waited for the user', async () => {
    const sandbox = createProject('true', APPROVAL_STAGE, { task: 'review' }, FAILING_STAGE);
    const terminal = spawnInTerminal(sandbox, 'run', 'main');
    await terminal.waitForOutput(/Approve\?/);
    sandbox.write({ [CONFIG_FILE]: `${sandbox.read(CONFIG_FILE)}allow: [make]\n` });
    terminal.type('y\r');
    assert.equal(await terminal.done, 1);
    sandbox.appendMarker('ready');
    assert.equal(
      (await sandbox.runCliJson('resume', /Run (\d[\w-]+)/.exec(terminal.screen())![1])).status,
      'succeeded',
    );
  });

  it('prompts for an edit by a command that runs what an agent wrote in an earlier session', async () => {
    const sandbox = createProject(`echo '${ALLOW_CURL}' > test.sh`, FAILING_STAGE, { run: 'sh test.sh; false' });
    const { id } = await sandbox.runCliJson('run', 'main');
    sandbox.appendMarker('ready');
    assert.equal((await sandbox.runCli('resume', id)).code, 1);
    assert.deepEqual(listChanges((await sandbox.runCli('resume', id)).stderr), ['+ allow: "curl"']);
  });

  it('prompts for an edit that an agent made along with a syntax error', async () => {
    const sandbox = createProject(`${ALLOW_CURL}; echo "[" >> ${CONFIG_FILE}`, FAILING_STAGE);
    const { id } = await sandbox.runCliJson('run', 'main');
    sandbox.write({ [CONFIG_FILE]: sandbox.read(CONFIG_FILE).replace(/\[\n$/, '') });
    assert.deepEqual(listChanges((await sandbox.runCli('resume', id)).stderr), ['+ allow: "curl"']);
  });

  it("prompts for an edit by an agent whose run's process was killed", async () => {
    const sandbox = createProject(`${ALLOW_CURL}; ${LOG_STAGE_COMMAND}; sleep 300`);
    const run = sandbox.start('run', 'main');
    const [id] = await Promise.all([run.id(), sandbox.waitForMarker('log')]);
    run.child.kill('SIGKILL');
    await run.done;
    assert.deepEqual(listChanges((await sandbox.runCli('resume', id)).stderr), ['+ allow: "curl"']);
  });

  it('prompts after an answer too', async () => {
    const sandbox = createProject(ALLOW_CURL, APPROVAL_STAGE, FAILING_STAGE);
    const terminal = spawnInTerminal(sandbox, 'answer', (await sandbox.runCliJson('run', 'main')).id);
    await terminal.answer(/Approve\?/, 'y');
    await terminal.answer(/\+ allow: "curl"[^]*\[y\/N\]/, 'n');
    assert.equal(await terminal.done, 3);
    assert.deepEqual(sandbox.readMarkerLines(), []);
  });

  it("asks before it adopts an edit made since a card's last start", async () => {
    const sandbox = new CardProject().setAgentScript('review', 'exit 1');
    const id = await sandbox.createCardWithCli('a');
    assert.equal(await sandbox.runConfirmedCardCommand('start', id), 1);
    const command = ['sh', '-c', 'echo edited >> "$MARKS/log"'];
    sandbox.setAgentScript('review', 'approve').writeConfig({ runners: { default: { type: 'command', command } } });
    const { code, stderr } = await sandbox.runCli('resume', (await sandbox.showCard(id)).progress.run);
    assert.equal(code, 3, stderr);
    assert.match(stderr, /^ {2}\+ runners\.default: .*echo edited/m);
    assert.equal(sandbox.readMarkerLines().includes('edited'), false);
  });
});
