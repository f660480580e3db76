import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { openRun } from '../../../src/app/runs/stored-run';
import {
  LOG_STAGE_COMMAND,
  buildReplyCommand,
  Sandbox,
  getStageStatuses,
  buildWaitCommand,
} from '../../support/sandbox';
import { spawnInTerminal } from '../../support/terminal';
import { waitUntil } from '../../support/wait-until';

const APPROVAL_STAGE = { id: 'gate', type: 'approval', message: 'Ship it?' };
const createFork = (...branches) => ({ type: 'fork', parallel_tasks: branches });

describe('what needs the user', () => {
  let sandbox: Sandbox;
  beforeEach(() => (sandbox = new Sandbox()));

  async function answerPrompt(id: string, promptPattern: RegExp, input: string) {
    const terminal = spawnInTerminal(sandbox, 'answer', id);
    await terminal.answer(promptPattern, input);
    return terminal.done;
  }
  const listAttentionItems = async () =>
    (await sandbox.runCliJson('runs'))[0]?.needs.map(({ key, kind }) => `${key} ${kind}`) ?? [];
  const waitForAttentionItem = (expectedItem: string) =>
    waitUntil(expectedItem, async () => (await listAttentionItems()).includes(expectedItem));

  describe('an approval', () => {
    beforeEach(() =>
      sandbox.writeWorkflow([
        { id: 'build', run: LOG_STAGE_COMMAND },
        APPROVAL_STAGE,
        { id: 'ship', run: LOG_STAGE_COMMAND },
      ]),
    );

    it('exits 3 with no terminal, and passes only on a typed y', async () => {
      const run = await sandbox.runCliJson('run', 'main');
      assert.deepEqual(
        [run.code, run.status, getStageStatuses(run)],
        [3, 'waiting', { build: 'succeeded', gate: 'waiting', ship: 'pending' }],
      );
      assert.equal((await sandbox.runCli('resume', run.id)).code, 3);
      const pipedProcess = sandbox.start('answer', run.id);
      pipedProcess.child.stdin.end('y\n');
      assert.match(
        (await pipedProcess.done).stderr,
        /Only the user can answer, and this is not an interactive terminal/,
      );
      assert.equal(await answerPrompt(run.id, /Ship it\?[^]*Approve\?/, ''), 3);
      assert.deepEqual([await listAttentionItems(), sandbox.readMarkerLines()], [['gate approval'], ['build']]);
      assert.equal(await answerPrompt(run.id, /Approve\?/, 'y'), 0);
      assert.deepEqual(sandbox.readMarkerLines(), ['build', 'ship']);
    });

    for (const variable of ['CLAUDECODE', 'CODEX_SANDBOX', 'GEMINI_CLI', 'BATUTA_STAGE']) {
      it(`is not put to a terminal where ${variable} is set`, async () => {
        sandbox.env[variable] = '1';
        assert.equal(await spawnInTerminal(sandbox, 'run', 'main').done, 3);
        const terminal = spawnInTerminal(sandbox, 'answer', (await sandbox.runCliJson('runs'))[0].id);
        await terminal.waitForOutput(new RegExp(`${variable} is set`));
        assert.deepEqual([await terminal.done, sandbox.readMarkerLines()], [1, ['build']]);
      });
    }

    it('is asked at the terminal that runs it, where it can be rejected or left for later', async () => {
      for (const [input, expectedCode, expectedStatus] of [
        ['n', 1, 'failed'],
        ['', 3, 'waiting'],
      ] as const) {
        const terminal = spawnInTerminal(sandbox, 'run', 'main');
        await terminal.answer(/Approve\?/, input);
        assert.deepEqual(
          [await terminal.done, (await sandbox.runCliJson('runs'))[0].status],
          [expectedCode, expectedStatus],
        );
      }
      const [{ id }] = await sandbox.runCliJson('runs');
      assert.equal((await sandbox.runCliJson('cancel', id))[0].status, 'cancelled');
      const { stages } = openRun(sandbox.root, id).getReport();
      assert.deepEqual(
        stages.filter(({ startedAt, endedAt }) => startedAt && !endedAt),
        [],
      );
      assert.deepEqual(await listAttentionItems(), []);
    });

    it('is not passed by a y typed before it was shown', async () => {
      sandbox.writeWorkflow([{ run: `${LOG_STAGE_COMMAND}; ${buildWaitCommand('go')}` }, APPROVAL_STAGE]);
      const terminal = spawnInTerminal(sandbox, 'run', 'main');
      await sandbox.waitForMarker('log');
      terminal.type('y\r');
      await terminal.waitForOutput(/y\r\n/);
      sandbox.appendMarker('go');
      await terminal.answer(/Approve\?/, '');
      assert.equal(await terminal.done, 3);
    });

    it("can be answered from elsewhere, which withdraws the owner's prompt", async () => {
      const ownerTerminal = spawnInTerminal(sandbox, 'run', 'main');
      await ownerTerminal.waitForOutput(/Approve\?/);
      assert.equal(await answerPrompt((await sandbox.runCliJson('runs'))[0].id, /Approve\?/, 'y'), 0);
      assert.deepEqual([await ownerTerminal.done, sandbox.readMarkerLines()], [0, ['build', 'ship']]);
    });

    it('can be answered inside one branch while a sibling runs, and outlasts a kill', async () => {
      const siblingStage = { id: 'sibling', run: buildWaitCommand('go'), idempotent: true };
      sandbox.writeWorkflow([
        createFork({ stages: [APPROVAL_STAGE, { id: 'ship', run: LOG_STAGE_COMMAND }] }, siblingStage),
        { ...APPROVAL_STAGE, id: 'last' },
      ]);
      const runProcess = sandbox.start('run', 'main');
      const id = await runProcess.id();
      await waitForAttentionItem('gate approval');
      assert.equal(await answerPrompt(id, /Approve\?/, 'y'), 0);
      await waitUntil('ship to finish', () =>
        sandbox.readJournal(id).some(({ type, key }) => type === 'finished' && key === 'ship'),
      );
      runProcess.child.kill('SIGKILL');
      await runProcess.done;
      sandbox.appendMarker('go');
      assert.deepEqual(
        [(await sandbox.runCliJson('resume', id)).code, await listAttentionItems(), sandbox.readMarkerLines()],
        [3, ['last approval'], ['ship']],
      );
    });
  });

  it("brings the user's answer to the agent's next attempt", async () => {
    const questionScript = `touch half; ${buildReplyCommand({ status: 'question', summary: 'Which colour?' })}`;
    sandbox
      .writeScriptedAgents({
        t: `test ! -e half; if echo "$PROMPT" | grep -qx teal; then ${LOG_STAGE_COMMAND}; else ${questionScript}; fi`,
      })
      .writeWorkflow([{ task: 't' }])
      .commit();
    const { id, code } = await sandbox.runCliJson('run', 'main');
    assert.deepEqual([code, await listAttentionItems()], [3, ['t question']]);
    assert.equal(await answerPrompt(id, /Which colour\?[^]*Your answer/, 'teal'), 0);
    assert.deepEqual([sandbox.readMarkerLines(), sandbox.listSavedContents(id, 'half')], [['t'], ['']]);
  });

  describe('a conflict', () => {
    let id: string;
    let conflictedFile: string;
    const runUntilConflict = async (tasks = {}) => {
      sandbox.write({ 'a.txt': 'base\n' }).writeScriptedAgents({
        left: `${LOG_STAGE_COMMAND}; echo left > a.txt`,
        right: `${LOG_STAGE_COMMAND}; echo right > a.txt`,
        third: 'touch third',
        ...tasks,
      });
      sandbox.writeWorkflow([
        createFork({ task: 'left' }, { task: 'right' }, { task: 'third' }),
        { id: 'after', run: 'cp a.txt "$MARKS/merged"; test -f third' },
      ]);
      const run = await sandbox.commit().runCliJson('run', 'main');
      assert.equal(run.code, 3);
      assert.match(run.needs[0].message, /^left and right both changed a\.txt\. \w/);
      [id, conflictedFile] = [run.id, path.join(run.needs[0].conflict.folder, 'a.txt')];
    };

    it('pauses with both sides kept, until the user resolves it and resumes', async () => {
      await runUntilConflict();
      assert.match(fs.readFileSync(conflictedFile, 'utf8'), /^<{7} .*\nleft\n={7}\nright\n>{7} /);
      assert.equal((await sandbox.runCli('resume', id)).code, 3);
      fs.writeFileSync(conflictedFile, 'both\n');
      assert.equal((await sandbox.runCli('resume', id)).code, 0);
      assert.deepEqual(
        [sandbox.readMarkerLines('merged'), sandbox.readMarkerLines().sort(), sandbox.read('a.txt')],
        [['both'], ['left', 'right'], 'base\n'],
      );
    });

    it('can be delegated to an agent, whose failure leaves it as it was', async () => {
      await runUntilConflict();
      const setRunnerCommand = (command) => sandbox.writeConfig({ runners: { default: { type: 'command', command } } });
      setRunnerCommand('echo wrong > a.txt; exit 1');
      const terminal = spawnInTerminal(sandbox, 'answer', id);
      await terminal.answer(/resolve with agent/, 'a');
      await terminal.answer(/The agent did not resolve it[^]*resolve with agent/, '');
      assert.equal(await terminal.done, 3);
      assert.match(fs.readFileSync(conflictedFile, 'utf8'), /^<{7}/);
      setRunnerCommand('grep -q a.txt "$BATUTA_INPUTS/files" && echo by agent > a.txt');
      assert.equal(await answerPrompt(id, /resolve with agent/, 'a'), 0);
      assert.deepEqual(sandbox.readMarkerLines('merged'), ['by agent']);
    });

    const stageConflictedFile = () => execFileSync('git', ['add', 'a.txt'], { cwd: path.dirname(conflictedFile) });
    const droppedMessage = /left at the base text in a\.txt:1, which drops both sides' edits/;

    it('left at the base text waits, with the reason, until the user stages the file', async () => {
      await runUntilConflict();
      fs.writeFileSync(conflictedFile, 'base\n');
      const run = await sandbox.runCliJson('resume', id);
      assert.equal(run.status, 'waiting');
      assert.match(run.needs[0].message, droppedMessage);
      stageConflictedFile();
      assert.deepEqual([(await sandbox.runCli('resume', id)).code, sandbox.readMarkerLines('merged')], [0, ['base']]);
    });

    it('left at the base text by an agent waits, even if the agent commits it', async () => {
      await runUntilConflict();
      const command = 'echo base > a.txt; git add -A; git -c user.name=A -c user.email=a@example.invalid commit -m x';
      sandbox.writeConfig({ runners: { default: { type: 'command', command } } });
      const terminal = spawnInTerminal(sandbox, 'answer', id);
      await terminal.answer(/resolve with agent/, 'a');
      await terminal.answer(/The agent did not resolve it. A conflict is left[^]*resolve with agent/, '');
      assert.equal(await terminal.done, 3);
      assert.match((await sandbox.runCliJson('resume', id)).needs[0].message, droppedMessage);
    });

    it('is started again after "git merge --abort"', async () => {
      await runUntilConflict();
      execFileSync('git', ['merge', '--abort'], { cwd: path.dirname(conflictedFile) });
      assert.match((await sandbox.runCliJson('resume', id)).needs[0].message, /was aborted.*markers remain in a\.txt/);
      assert.match(fs.readFileSync(conflictedFile, 'utf8'), /^<{7}/);
    });

    it('with no markers to remove is not taken for resolved', async () => {
      await runUntilConflict({ left: 'rm a.txt' });
      assert.equal((await sandbox.runCli('resume', id)).code, 3);
      stageConflictedFile();
      assert.deepEqual([(await sandbox.runCli('resume', id)).code, sandbox.readMarkerLines('merged')], [0, ['right']]);
    });

    it('fails the run when it is aborted', async () => {
      await runUntilConflict();
      assert.equal(await answerPrompt(id, /n = abort/, 'n'), 1);
      const savedVersions = sandbox.listSavedContents(id, 'a.txt').filter((content) => !content.startsWith('<<<<<<<'));
      assert.deepEqual(savedVersions, ['base', 'left', 'right']);
    });
  });

  describe('limits', () => {
    it('flag an idle agent until it writes output', async () => {
      sandbox.writeScriptedAgents(
        { t: `${buildWaitCommand('speak')}; until [ -e "$MARKS/go" ]; do echo working; sleep 0.05; done` },
        { limits: { silence: '500ms' } },
      );
      const { done } = sandbox.writeWorkflow([{ task: 't' }]).start('run', 'main');
      await waitForAttentionItem('t silence');
      sandbox.appendMarker('speak');
      await waitUntil('the flag to go', async () => (await listAttentionItems()).length === 0);
      sandbox.appendMarker('go');
      assert.match((await done).stderr, /^idle +t +no output for 500ms/m);
    });

    it('pause on a usage-limit notice, with no retry, until a resume', async () => {
      sandbox
        .writeScriptedAgents({
          t: `${LOG_STAGE_COMMAND}; test -e "$MARKS/reset" || echo "You've hit your limit · resets 3pm"`,
        })
        .writeWorkflow([{ task: 't', retries: 3 }]);
      const { id, code } = await sandbox.runCliJson('run', 'main');
      assert.deepEqual([code, await listAttentionItems(), sandbox.readMarkerLines()], [3, ['t quota'], ['t']]);
      sandbox.appendMarker('reset');
      assert.equal((await sandbox.runCli('resume', id)).code, 0);
    });

    it('pause at $20 by default, across a resume, until the user renews the budget', async () => {
      sandbox
        .writeScriptedAgents({
          t: `${LOG_STAGE_COMMAND}; ${buildReplyCommand({ status: 'done', usage: { costUsd: 12 } })}`,
        })
        .writeWorkflow([{ task: 't' }, { task: 't' }, { task: 't' }]);
      const { id, usage } = await sandbox.runCliJson('run', 'main');
      assert.deepEqual(
        [usage.costUsd, (await sandbox.runCli('resume', id)).code, sandbox.readMarkerLines().length],
        [24, 3, 2],
      );
      assert.deepEqual(
        [await answerPrompt(id, /\$24\.00 of its \$20 budget[^]*again\?/, 'y'), sandbox.readMarkerLines().length],
        [0, 3],
      );
    });
  });

  it('is never shown a secret, which stages still pass on whole', async () => {
    sandbox.env.DEPLOY_TOKEN = 'tok-0123456789';
    sandbox.write({ '.gitignore': '.env\n', 'api/.env': 'DB_PASSWORD="hunter2-hunter2"\n' });
    const producerScript = `printf tok-01234; sleep 0.1; echo 56789; cat api/.env >&2; echo "$DEPLOY_TOKEN" > "$BATUTA_OUTPUTS/key"`;
    const consumerScript = `test "$(cat "$BATUTA_INPUTS/key")" = "$DEPLOY_TOKEN"; ${LOG_STAGE_COMMAND}; echo "{\\"status\\":\\"failed\\",\\"summary\\":\\"bad $DEPLOY_TOKEN\\"}" > "$BATUTA_RESULT"`;
    sandbox
      .writeScriptedAgents({ leak: producerScript, use: consumerScript }, { carry: ['**/.env'] })
      .writeWorkflow([
        { task: 'leak', outputs: ['key'] },
        { task: 'use', inputs: ['key'] },
      ])
      .commit();
    const run = await sandbox.runCliJson('run', 'main');
    const resumedRun = await sandbox.runCliJson('resume', run.id);
    assert.deepEqual(
      [sandbox.readMarkerLines(), resumedRun.outputs, resumedRun.error],
      [['use', 'use'], { key: '***' }, 'use: The agent failed: bad ***'],
    );
    const logDirectory = path.join(sandbox.findRunDirectory(run.id), 'logs');
    const visibleOutput = [
      JSON.stringify(run),
      run.stderr,
      ...fs.readdirSync(logDirectory).map((name) => fs.readFileSync(path.join(logDirectory, name), 'utf8')),
    ].join();
    assert.match(visibleOutput, /DB_PASSWORD="\*\*\*"/);
    assert.doesNotMatch(visibleOutput, /tok-0123456789|hunter2/);
  });

  it("has the organizer split the work, and merges its workers' edits", async () => {
    const workers = ['api', 'web'].map((instructions) => ({ task: 'write', instructions }));
    const command = `if [ "$BATUTA_STAGE" = split ]; then ${buildReplyCommand({ status: 'done', outputs: { workers } })}; else touch "$(cat "$BATUTA_INPUTS/assignment")"; fi`;
    sandbox.writeScriptedAgents({ write: '' }, { runners: { default: { type: 'command', command } } });
    sandbox.writeWorkflow(
      [{ id: 'split', type: 'fork', organizer_decision: 'One for each package.' }, { run: 'test -f api -a -f web' }],
      { organizer: 'chief' },
    );
    assert.equal((await sandbox.commit().runCliJson('run', 'main', '--dry-run')).status, 'succeeded');
    const run = await sandbox.runCliJson('run', 'main');
    assert.deepEqual([run.status, run.stages[1].items], ['succeeded', { done: 2, total: 2 }]);
  });
});
