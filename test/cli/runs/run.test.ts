import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openRun } from '../../../src/app/runs/stored-run';
import { LOG_STAGE_COMMAND, REPOSITORY_ROOT, Sandbox, getStageStatuses, buildWaitCommand } from '../../support/sandbox';

const createOutputCommand = (name: string, text: string) => `printf '${text}' > "$BATUTA_OUTPUTS/${name}"`;

describe('batuta run', () => {
  let sandbox: Sandbox;
  beforeEach(() => (sandbox = new Sandbox()));

  it('runs the example, and fails it when a test breaks', async () => {
    fs.cpSync(path.join(REPOSITORY_ROOT, 'examples/slugify'), sandbox.root, { recursive: true });
    const { code, stdout, stderr } = await sandbox.runCli('run', 'validate');
    assert.equal(code, 0);
    assert.match(stdout, /report: \d+ tests passed/);
    assert.match(stderr, /^started +tests\n/m);
    assert.ok(!stderr.includes('\x1b'));

    sandbox.write({ 'test/broken.test.js': 'throw new Error("deliberate");' });
    const failedRun = await sandbox.runCliJson('run', 'validate');
    assert.deepEqual(
      [failedRun.code, getStageStatuses(failedRun).tests, getStageStatuses(failedRun).report],
      [1, 'failed', 'skipped'],
    );
    assert.match(failedRun.stderr, /^ {2}✖ .*broken\.test\.js/m);
  });

  it('runs branches at the same time, up to --max-parallel', async () => {
    const barrierStage = { run: `${LOG_STAGE_COMMAND}; ${buildWaitCommand('log', 3)}`, timeout: '1s' };
    sandbox.writeWorkflow([
      { type: 'fork', workers: [barrierStage, barrierStage, { ...barrierStage, timeout: '20s' }] },
    ]);
    assert.equal((await sandbox.runCliJson('run', 'main', '--max-parallel', '2')).status, 'failed');
    fs.rmSync(path.join(sandbox.env.MARKS, 'log'));
    sandbox.writeWorkflow([{ type: 'fork', workers: [1, 2, 3].map(() => ({ ...barrierStage, timeout: '20s' })) }]);
    assert.equal((await sandbox.runCliJson('run', 'main')).status, 'succeeded');
  });

  it('passes typed values through files, never through the shell', async () => {
    const shellMetacharacters = `$(touch pwned); \`touch pwned\` "it's" ção\n`;
    sandbox.write({ 'notes/a.md': '' }).writeWorkflow([
      {
        run: [
          createOutputCommand('n', ' 42\\r\\n'),
          createOutputCommand('ok', 'TRUE'),
          createOutputCommand('j', '{"a":[1]}'),
          createOutputCommand('f', './notes/a.md'),
          createOutputCommand('t', 'x\\n\\n'),
        ].join(';'),
        outputs: { n: 'number', ok: 'boolean', j: 'json', f: 'file', t: 'text' },
      },
      {
        run: 'cat "$BATUTA_INPUTS/given" "$BATUTA_INPUTS/j" > "$BATUTA_OUTPUTS/echo"',
        inputs: ['given', 'j'],
        outputs: ['echo'],
      },
    ]);
    const { outputs } = await sandbox.runCliJson('run', 'main', '--input', `given=${shellMetacharacters}`);
    assert.deepEqual(outputs, {
      n: 42,
      ok: true,
      j: { a: [1] },
      f: 'notes/a.md',
      t: 'x\n',
      echo: `${shellMetacharacters}{"a":[1]}`,
    });
    assert.ok(!sandbox.exists('pwned'));
  });

  const FAILURE_CASES: [string, object, RegExp][] = [
    ['a non-zero exit', { run: 'exit 7' }, /Exit code 7/],
    ['a program that is not there', { run: ['no-such-program'] }, /"no-such-program" was not found/],
    ['a missing output', { run: 'true', outputs: ['a'] }, /output "a" is missing/],
    [
      'an output of the wrong type',
      { run: createOutputCommand('a', '1,5'), outputs: { a: 'number' } },
      /must be a number, but is "1,5"/,
    ],
    [
      'a file outside the repository',
      { run: createOutputCommand('a', '../home'), outputs: { a: 'file' } },
      /outside the repository/,
    ],
    [
      'an output past the limit',
      { run: 'head -c 5000000 /dev/zero > "$BATUTA_OUTPUTS/a"', outputs: ['a'] },
      /limit of 4 MiB/,
    ],
    ['a failed check', { run: 'true', checks: ['true', ['sh', '-c', 'exit 3']] }, /check "sh -c "exit 3"" failed/],
    [
      'a timeout, even if it then exits 0',
      { run: 'trap "exit 0" TERM; sleep 60 & wait', timeout: '300ms' },
      /Timed out after 300ms/,
    ],
  ];
  for (const [name, stage, expectedReason] of FAILURE_CASES) {
    it(`fails a stage on ${name}`, async () => {
      const run = await sandbox.writeWorkflow([stage, { run: LOG_STAGE_COMMAND }]).runCliJson('run', 'main');
      assert.deepEqual([run.code, run.status, sandbox.readMarkerLines()], [1, 'failed', []]);
      assert.match(run.stages[0].reason, expectedReason);
    });
  }

  it("does not take a failed attempt's output for the next one's", async () => {
    const flakyScript = `${LOG_STAGE_COMMAND}; [ "$(wc -l < "$MARKS/log")" -eq 2 ] || { ${createOutputCommand('a', 'stale')}; exit 1; }`;
    const run = await sandbox
      .writeWorkflow([{ run: flakyScript, retries: 1, outputs: ['a'] }])
      .runCliJson('run', 'main');
    assert.deepEqual([run.status, run.stages[0].attempt], ['failed', 2]);
    assert.match(run.error, /"a" is missing/);
  });

  it("gives a rollback its stage's outputs", async () => {
    const deployStage = {
      run: createOutputCommand('release', 'r7\\n'),
      outputs: ['release'],
      rollback: 'echo "$(cat "$BATUTA_INPUTS/release")" >> "$MARKS/log"',
    };
    const run = await sandbox.writeWorkflow([deployStage, { run: 'false' }]).runCliJson('run', 'main');
    assert.deepEqual([sandbox.readMarkerLines(), run.stages[0].rollback], [['r7'], 'succeeded']);
  });

  it('refuses before anything starts, with the place and a suggestion', async () => {
    sandbox.write({
      '.aios-core/workflows/main.yaml': `workflow:\n  stages:\n    - run: ${LOG_STAGE_COMMAND}\n    - run: x\n      retrys: 1\n`,
    });
    const { code, stdout, stderr } = await sandbox.runCli('run', 'main');
    assert.deepEqual([code, stdout, sandbox.readMarkerLines(), await sandbox.runCliJson('runs')], [2, '', [], []]);
    assert.match(stderr, /^\.aios-core\/workflows\/main\.yaml:5:7: error: .*Did you mean "retries"/);
    const plan = await sandbox.runCliJson('plan', 'main');
    assert.deepEqual([plan.code, plan.stages.length, plan.diagnostics[0].line], [1, 2, 5]);
  });

  it('refuses a missing, unknown or mistyped input, and bad usage', async () => {
    sandbox.writeWorkflow([{ run: LOG_STAGE_COMMAND }, { run: 'true', condition: 'wanted' }]);
    const USAGE_ERROR_CASES: [string[], RegExp][] = [
      [['main'], /main\.yaml:6:18: error: .*--input wanted=<true\|false>/],
      [['main', '--input', 'wantd=true'], /Did you mean "wanted"/],
      [['main', '--input', 'wanted=yes'], /must be true or false/],
      [['main', '--max-parallel', '0'], /1 or more/],
      [['mian'], /Did you mean "main"/],
    ];
    for (const [args, expectedMessage] of USAGE_ERROR_CASES) {
      const { code, stderr } = await sandbox.runCli('run', ...args);
      assert.match(stderr, expectedMessage);
      assert.deepEqual([code, sandbox.readMarkerLines()], [2, []]);
    }
  });

  it('wants a file for an id that two workflows share', async () => {
    const createWorkflowYaml = (outputValue) => `workflow: { id: twin, stages: [set: { n: ${outputValue} }] }`;
    sandbox.write({
      '.aios-core/workflows/a.yaml': createWorkflowYaml(1),
      'squads/x/workflows/b.yml': createWorkflowYaml(2),
    });
    assert.match((await sandbox.runCli('run', 'twin')).stderr, /2 workflows are named "twin".*a\.yaml.*b\.yml/);
    assert.deepEqual((await sandbox.runCliJson('run', 'squads/x/workflows/b.yml')).outputs, { n: 2 });
  });

  it('reads a file with a BOM and CRLF, from a subfolder, and names one that is not UTF-8', async () => {
    const workflowYaml = `workflow:\n  stages:\n    - run: |\n        ${createOutputCommand('a', 'ção')}\n        test -d .aios-core\n      outputs: [a]\n`;
    sandbox.write({ '.aios-core/workflows/Main.YML': `\uFEFF${workflowYaml.replaceAll('\n', '\r\n')}`, 'src/x': '' });
    sandbox.write({ '.aios-core/workflows/old.yaml': Buffer.from(workflowYaml, 'latin1') });
    sandbox.root = sandbox.resolvePath('src');
    assert.deepEqual((await sandbox.runCliJson('run', 'main')).outputs, { a: 'ção' });
    assert.match((await sandbox.runCli('run', 'old')).stderr, /old\.yaml:1:1: error: This file is not UTF-8/);
  });

  it('reads a long plan back whole, also after a crash that tore it', async () => {
    const stages = Array.from({ length: 2500 }, (_, index) => ({ id: `s${index}`, set: { n: index } }));
    sandbox.writeWorkflow([{ id: 'gate', run: 'test -e open' }, ...stages]);
    const { id } = await sandbox.runCliJson('run', 'main');
    const sessionLine = JSON.stringify(sandbox.readJournal(id).find(({ type }) => type === 'session'));
    fs.appendFileSync(`${sandbox.findRunDirectory(id)}/journal.jsonl`, sessionLine.slice(0, sessionLine.length / 2));
    sandbox.writeWorkflow([{ id: 'gate', run: 'false' }, ...stages.slice(0, 1500)]);
    await sandbox.runCliJson('resume', id);
    const { outline } = openRun(sandbox.root, id).view;
    const expectedIds = ['gate', ...stages.slice(0, 1500).map((stage) => stage.id)];
    assert.deepEqual(
      outline.stages.map((stage) => stage.id),
      expectedIds,
    );
    assert.deepEqual(
      outline.edges.map(({ to }) => to),
      expectedIds.slice(1),
    );
  });

  it('walks the whole plan on --dry-run, and changes nothing', async () => {
    sandbox.write({ '.aios-core/tasks/t.md': 'Do.' }).writeWorkflow([
      { id: 'a', run: LOG_STAGE_COMMAND, outputs: { go: 'boolean', list: 'json' } },
      {
        type: 'conditional',
        condition: 'go && asked',
        if_true: [{ id: 'yes', task: 't' }],
        if_false: [{ id: 'no', run: LOG_STAGE_COMMAND }],
      },
      { type: 'loop', until: 'go', stages: [{ id: 'each', for_each: 'list', run: LOG_STAGE_COMMAND }] },
      { id: 'never', run: LOG_STAGE_COMMAND, condition: 'false' },
    ]);
    const initialFiles = fs.readdirSync(sandbox.temporaryDirectory, { recursive: true });
    const run = await sandbox.runCliJson('run', 'main', '--dry-run');
    const { a, yes, no, each, never } = getStageStatuses(run);
    assert.deepEqual(
      [run.code, run.dryRun, a, yes, no, each, never],
      [0, true, ...Array(4).fill('succeeded'), 'skipped'],
    );
    assert.match(run.stderr, /Dry run: stages are simulated/);
    assert.deepEqual(fs.readdirSync(sandbox.temporaryDirectory, { recursive: true }), initialFiles);
  });

  it("keeps runs out of git's reach, and finds those from before `git init`", async () => {
    const runBeforeInit = await sandbox.writeWorkflow([{ run: 'echo hello' }]).runCliJson('run', 'main');
    sandbox.commit();
    assert.equal(sandbox.runGit('ls-files'), '.aios-core/workflows/main.yaml');
    const runAfterInit = await sandbox.runCliJson('run', 'main');
    assert.deepEqual(
      (await sandbox.runCliJson('runs')).map(({ id }) => id),
      [runAfterInit.id, runBeforeInit.id],
    );
    sandbox.runGit('clean', '-fdx');
    sandbox.runGit('worktree', 'add', '../other');
    sandbox.root = sandbox.resolvePath('../other');
    assert.deepEqual(
      (await sandbox.runCliJson('runs')).map(({ id, workflow, status }) => [id, workflow, status]),
      [[runAfterInit.id, 'main', 'succeeded']],
    );
  });
});
