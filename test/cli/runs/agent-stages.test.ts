import assert from 'node:assert/strict';
import {
  LOG_STAGE_COMMAND,
  buildReplyCommand,
  Sandbox,
  getStageStatuses,
  buildWaitCommand,
} from '../../support/sandbox';

describe('agent stages', () => {
  let sandbox: Sandbox;
  beforeEach(() => (sandbox = new Sandbox()));

  it('sends the persona, the task and the inputs on stdin', async () => {
    sandbox.writeScriptedAgents({
      echo: 'printf %s "$PROMPT" > "$BATUTA_OUTPUTS/prompt"; test -d "$(cat "$BATUTA_INPUTS/codebase")/.aios-core"',
    });
    sandbox.write({ '.aios-core/agents/dev.md': 'You are careful.' });
    sandbox.writeWorkflow([{ agent: '@Dev', task: 'echo', inputs: ['story', 'codebase'], outputs: ['prompt'] }]);
    const { outputs } = await sandbox.runCliJson('run', 'main', '--input', 'story=a ``` fence');
    assert.match(outputs.prompt, /You are careful\.[^]*# echo[^]*## story\n\n````\na ``` fence\n````/);
  });

  it('takes outputs from the reply and from files', async () => {
    sandbox.writeScriptedAgents({
      t: `echo long > "$BATUTA_OUTPUTS/b"; ${buildReplyCommand({ status: 'done', summary: 'Fine.', outputs: { a: 2, b: null } })}`,
    });
    const run = await sandbox
      .writeWorkflow([{ task: 't', outputs: { a: 'number', b: 'text' } }])
      .runCliJson('run', 'main');
    assert.deepEqual(run.outputs, { a: 2, b: 'long' });
    assert.equal(run.usage.costUsd, undefined);
  });

  it("does not take one turn's reply for the next one's", async () => {
    sandbox.writeScriptedAgents({ first: buildReplyCommand({ status: 'done', summary: 'First.' }), second: 'true' });
    const run = await sandbox.writeWorkflow([{ task: 'first' }, { task: 'second' }]).runCliJson('run', 'main');
    const summaries = sandbox
      .readJournal(run.id)
      .flatMap((entry) => (entry.type === 'finished' ? [entry.summary] : []));
    assert.deepEqual(summaries, ['First.', undefined]);
  });

  it('lets a program open its prompt as /dev/stdin', async () => {
    const runner = { type: 'command', command: 'cat /dev/stdin > "$BATUTA_OUTPUTS/prompt"' };
    sandbox.writeScriptedAgents({ echo: 'Say it again.' }, { runners: { default: runner } });
    const { outputs } = await sandbox.writeWorkflow([{ task: 'echo', outputs: ['prompt'] }]).runCliJson('run', 'main');
    assert.match(outputs.prompt, /Say it again\./);
  });

  const FAILURE_CASES: [string, string, RegExp][] = [
    [
      'says that it failed',
      buildReplyCommand({ status: 'failed', summary: 'No database.' }),
      /agent failed: No database/,
    ],
    ['is blocked', buildReplyCommand({ status: 'blocked', summary: 'No access.' }), /blocked: No access/],
    ['replies with something else', 'echo all good > "$BATUTA_RESULT"', /did not end with a JSON reply/],
    ['makes up a status', buildReplyCommand({ status: 'ok' }), /status must be one of done/],
    ['leaves an output out', buildReplyCommand({ status: 'done' }), /output "a" is missing/],
    ['says done and exits 1', `${buildReplyCommand({ status: 'done', outputs: { a: 'x' } })}; exit 1`, /Exit code 1/],
  ];
  for (const [name, script, expectedReason] of FAILURE_CASES) {
    it(`fails when the agent ${name}`, async () => {
      const run = await sandbox
        .writeScriptedAgents({ t: script })
        .writeWorkflow([{ task: 't', outputs: ['a'] }])
        .runCliJson('run', 'main');
      assert.equal(run.status, 'failed');
      assert.match(run.error, expectedReason);
    });
  }

  it('outside git, has writers take turns while readers run together', async () => {
    const writerScript = 'echo in >> "$MARKS/turns"; sleep 0.2; echo out >> "$MARKS/turns"';
    sandbox.writeScriptedAgents({ write: writerScript, read: `${LOG_STAGE_COMMAND}; ${buildWaitCommand('log', 2)}` });
    const readerStage = { task: 'read', access: 'read', timeout: '20s' };
    const run = await sandbox
      .writeWorkflow([{ type: 'fork', workers: [{ task: 'write' }, { task: 'write' }, readerStage, readerStage] }])
      .runCliJson('run', 'main');
    assert.deepEqual([run.status, sandbox.readMarkerLines('turns')], ['succeeded', ['in', 'out', 'in', 'out']]);
  });

  it('runs each agent with its own runner, and only warns of one with no file', async () => {
    const createRunner = (name) => ({ type: 'command', command: `echo ${name} >> "$MARKS/log"` });
    sandbox.writeScriptedAgents(
      { t: '' },
      {
        runners: { default: createRunner('default'), other: createRunner('other') },
        agents: { qa: { runner: 'other' } },
      },
    );
    const run = await sandbox
      .writeWorkflow([
        { agent: 'dev', task: 't' },
        { agent: 'QA', task: 't' },
      ])
      .runCliJson('run', 'main');
    assert.deepEqual(
      [getStageStatuses(run), sandbox.readMarkerLines()],
      [{ t: 'succeeded', 't-2': 'succeeded' }, ['default', 'other']],
    );
    assert.match(run.stderr, /main\.yaml:4:14: warning: The agent "dev" has no definition file/);
  });

  it('starts nothing when no runner is chosen, or its program is missing', async () => {
    sandbox.write({ '.aios-core/tasks/t.md': 'Do.' }).writeWorkflow([{ run: LOG_STAGE_COMMAND }, { task: 't' }]);
    assert.match((await sandbox.runCli('run', 'main')).stderr, /No runner is set for "t"[^]*"batuta init"/);
    sandbox.writeConfig({ runners: { default: { type: 'claude', command: 'claude-not-here' } } });
    const { code, stderr } = await sandbox.runCli('run', 'main');
    assert.match(stderr, /"claude-not-here", which is not installed/);
    assert.deepEqual([code, sandbox.readMarkerLines(), (await sandbox.runCliJson('doctor')).code], [2, [], 1]);
  });
});
