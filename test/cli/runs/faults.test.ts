import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { generateRandomStages } from '../../support/random-plan';
import {
  isRunning,
  LOG_STAGE_COMMAND,
  Sandbox,
  SPAWN_PROCESS_TREE_COMMAND,
  getStageStatuses,
  buildWaitCommand,
} from '../../support/sandbox';
import { spawnInTerminal } from '../../support/terminal';
import { waitUntil } from '../../support/wait-until';

const waitForProcessesToExit = (pids: string[]) => waitUntil(`${pids} to end`, () => !pids.some(isRunning), 10_000);

describe('faults', () => {
  let sandbox: Sandbox;
  beforeEach(() => (sandbox = new Sandbox()));

  /**
   * Starts a run whose second stage spawns a process tree and blocks until the marker file "go" exists. `stageFields`
   * are added to that stage.
   */
  async function startBlockedRun(stageFields = {}) {
    sandbox.writeWorkflow([
      { id: 'first', run: LOG_STAGE_COMMAND },
      {
        id: 'stuck',
        run: `${LOG_STAGE_COMMAND}; ${SPAWN_PROCESS_TREE_COMMAND}; ${buildWaitCommand('go')}`,
        ...stageFields,
      },
      { id: 'last', run: LOG_STAGE_COMMAND },
    ]);
    const run = sandbox.start('run', 'main', '--json');
    const pids = await sandbox.waitForMarker('pids', 3);
    assert.ok(pids.every(isRunning));
    return { ...run, id: await run.id(), pids };
  }

  async function startAndKillBlockedRun(stageFields = {}) {
    const run = await startBlockedRun(stageFields);
    run.child.kill('SIGKILL');
    await run.done;
    await waitForProcessesToExit(run.pids);
    sandbox.appendMarker('go');
    return run.id;
  }

  describe('processes', () => {
    it('ends all that a stage left behind before the next one starts', async () => {
      const listSurvivorsScript =
        'for pid in $(cat "$MARKS/pids"); do ps -o stat= -p $pid | grep -v Z; done > "$BATUTA_OUTPUTS/alive"; true';
      const run = await sandbox
        .writeWorkflow([{ run: SPAWN_PROCESS_TREE_COMMAND }, { run: listSurvivorsScript, outputs: ['alive'] }])
        .runCliJson('run', 'main');
      assert.deepEqual([sandbox.readMarkerLines('pids').length, run.outputs], [3, { alive: '' }]);
    });

    const readStageLog = (run, stage) =>
      fs.readFileSync(path.join(sandbox.findRunDirectory(run.id), `logs/${stage}.log`), 'utf8');

    if (process.platform === 'linux') {
      it('logs stdout and stderr in the order written, also through /dev/stdout and /dev/stderr', async () => {
        const printScript = 'echo 1; echo 2 >&2; echo 3 > /dev/stdout; echo 4 > /dev/stderr; echo 5';
        const workers = Array.from({ length: 20 }, (_, index) => ({ id: `w${index}`, run: printScript }));
        const run = await sandbox
          .writeWorkflow([{ type: 'fork', workers }])
          .runCliJson('run', 'main', '--max-parallel', '12');
        for (const { id } of workers) assert.equal(readStageLog(run, id), '1\n2\n3\n4\n5\n');
      });

      it("keeps a process that got away out of later stages' logs", async () => {
        const lateWriteScript = `${buildWaitCommand('go')}; trap "" PIPE; echo late; echo done > "$MARKS/written"`;
        const detachScript = `setsid env -i PATH="$PATH" MARKS="$MARKS" sh -c 'echo up > "$MARKS/up"; ${lateWriteScript}' & ${buildWaitCommand('up')}`;
        const nextStageScript = `echo go > "$MARKS/go"; ${buildWaitCommand('written')}; echo mine`;
        const run = await sandbox
          .writeWorkflow([{ run: detachScript }, { id: 'next', run: nextStageScript }])
          .runCliJson('run', 'main');
        assert.equal(readStageLog(run, 'next'), 'mine\n');
      });
    }

    it('logs both streams where there is no folder for temporary files', async () => {
      Object.assign(sandbox.env, { TMPDIR: sandbox.resolvePath('missing') });
      const run = await sandbox.writeWorkflow([{ id: 'a', run: 'echo out; echo err >&2' }]).runCliJson('run', 'main');
      assert.deepEqual(readStageLog(run, 'a').split('\n').sort(), ['', 'err', 'out']);
    });

    it('lets a daemon of a stopped stage clean up', async () => {
      sandbox.write({
        'daemon.cjs': `process.on('SIGTERM', () => { console.log('tidied'); process.exit(); });
          require('fs').writeFileSync(process.env.MARKS + '/up', 'up\\n'); setInterval(() => {}, 1000);`,
      });
      const spawnDaemonScript = `require('child_process').spawn('node', ['daemon.cjs'], { detached: true, stdio: 'inherit' })`;
      const run = sandbox
        .writeWorkflow([{ id: 'a', run: ['node', '-e', spawnDaemonScript] }])
        .start('run', 'main', '--json');
      await sandbox.waitForMarker('up');
      const id = await run.id();
      await sandbox.runCli('cancel', id);
      await run.done;
      assert.equal(readStageLog({ id }, 'a'), 'tidied\n');
    });

    it('kills what ignores SIGTERM', async () => {
      const run = await sandbox
        .writeWorkflow([{ run: `trap "" TERM; ${SPAWN_PROCESS_TREE_COMMAND}; sleep 60`, timeout: '2s' }])
        .runCliJson('run', 'main');
      assert.deepEqual(
        [run.status, sandbox.readMarkerLines('pids').length, sandbox.readMarkerLines('pids').filter(isRunning)],
        ['failed', 3, []],
      );
    });

    it('cancels from another terminal, and resumes afterwards', async () => {
      const { id, pids, done } = await startBlockedRun();
      assert.equal((await sandbox.runCliJson('runs'))[0].status, 'running');
      assert.match((await sandbox.runCli('resume', id)).stderr, /running in another window or terminal/);
      assert.deepEqual(await sandbox.runCliJson('cancel', id.slice(-4)), [
        { id, workflow: 'main', status: 'cancelled' },
      ]);
      assert.deepEqual([pids.filter(isRunning), (await done).code], [[], 1]);
      sandbox.appendMarker('go');
      assert.equal((await sandbox.runCliJson('resume', id)).status, 'succeeded');
      assert.deepEqual(sandbox.readMarkerLines(), ['first', 'stuck', 'stuck', 'last']);
    });

    it('shows what is running on a terminal, and cancels on Ctrl-C', async () => {
      sandbox.writeWorkflow([
        {
          type: 'fork',
          workers: [
            { id: 'quick', run: 'true' },
            { id: 'slow', run: `${SPAWN_PROCESS_TREE_COMMAND}; sleep 60` },
          ],
        },
      ]);
      const terminal = spawnInTerminal(sandbox, 'run', 'main');
      await terminal.waitForOutput(/waits for slow/);
      const pids = await sandbox.waitForMarker('pids', 3);
      terminal.type('\x03');
      assert.equal(await terminal.done, 1);
      assert.deepEqual([(await sandbox.runCliJson('runs'))[0].status, pids.filter(isRunning)], ['cancelled', []]);
    });

    it('ends on resume what outlived both the owner and its watchdog', async () => {
      const { id, child, done, pids } = await startBlockedRun({ idempotent: true });
      const watchdogPid = execFileSync('pgrep', ['-P', String(child.pid), '-f', 'watchdog'], { encoding: 'utf8' });
      process.kill(Number(watchdogPid), 'SIGKILL');
      child.kill('SIGKILL');
      await done;
      assert.ok(pids.some(isRunning));
      const resumedRun = sandbox.start('resume', id);
      await sandbox.waitForMarker('pids', 6);
      assert.deepEqual(pids.filter(isRunning), []);
      sandbox.appendMarker('go');
      assert.equal((await resumedRun.done).code, 0);
    });
  });

  describe('kill -9', () => {
    it('shows as interrupted, and asks before repeating a command that was cut off', async () => {
      await sandbox.writeWorkflow([{ run: 'echo' }], { id: 'earlier' }).runCli('run', 'earlier');
      const id = await startAndKillBlockedRun();
      assert.match((await sandbox.runCli('runs')).stdout, /main +interrupted\n.*earlier +succeeded +\d/);
      const rejectedResume = await sandbox.runCli('resume', id);
      assert.match(rejectedResume.stderr, new RegExp(`batuta resume ${id} --rerun stuck`));
      assert.deepEqual([rejectedResume.code, (await sandbox.runCliJson('runs'))[0].status], [3, 'interrupted']);
      assert.equal((await sandbox.runCliJson('resume', id, '--rerun', 'stuck')).status, 'succeeded');
      assert.deepEqual(sandbox.readMarkerLines(), ['first', 'stuck', 'stuck', 'last']);
    });

    it('takes a typed yes for that', async () => {
      const terminal = spawnInTerminal(sandbox, 'resume', await startAndKillBlockedRun());
      await terminal.waitForOutput(/Cached: first[^]*Run it again\?/);
      assert.equal((await sandbox.runCliJson('runs'))[0].status, 'interrupted');
      terminal.type('y\r');
      assert.equal(await terminal.done, 0);
    });

    it('takes no yes once the run has been resumed elsewhere', async () => {
      const id = await startAndKillBlockedRun();
      const terminal = spawnInTerminal(sandbox, 'resume', id);
      await terminal.waitForOutput(/Run it again\?/);
      assert.equal((await sandbox.runCliJson('resume', id, '--rerun', 'stuck')).status, 'succeeded');
      terminal.type('y\r');
      await terminal.waitForOutput(/was modified by another process/);
      assert.notEqual(await terminal.done, 0);
      assert.deepEqual(sandbox.readMarkerLines(), ['first', 'stuck', 'stuck', 'last']);
    });

    it('survives a half-written line, and lets only one of several resumes through', async () => {
      const id = await startAndKillBlockedRun({ idempotent: true });
      fs.appendFileSync(path.join(sandbox.findRunDirectory(id), 'journal.jsonl'), '{"type":"finished","key":"stu');
      assert.equal((await sandbox.runCliJson('runs'))[0].status, 'interrupted');
      const exitCodes = await Promise.all([1, 2, 3, 4].map(async () => (await sandbox.runCli('resume', id)).code));
      assert.ok(exitCodes.includes(0));
      assert.deepEqual(sandbox.readMarkerLines(), ['first', 'stuck', 'stuck', 'last']);
      assert.equal(sandbox.readJournal(id).at(-1).status, 'succeeded');
    });

    it('names a corrupted line in the middle, and runs nothing', async () => {
      const id = await startAndKillBlockedRun({ idempotent: true });
      const journalFile = path.join(sandbox.findRunDirectory(id), 'journal.jsonl');
      fs.writeFileSync(journalFile, fs.readFileSync(journalFile, 'utf8').replace('{"type":"finished"', '{"type:'));
      assert.match((await sandbox.runCli('resume', id)).stderr, /Line 4 of .*journal\.jsonl is corrupted/);
      assert.deepEqual(sandbox.readMarkerLines(), ['first', 'stuck']);
    });

    it('can cancel an interrupted run', async () => {
      assert.equal((await sandbox.runCliJson('cancel', await startAndKillBlockedRun()))[0].status, 'cancelled');
    });

    it('repeats no journaled stage, over random plans and moments', async () => {
      const createCommandStage = (outcome, output) => ({
        run: `${LOG_STAGE_COMMAND}; sleep 0.02; echo "$BATUTA_STAGE" > "$BATUTA_OUTPUTS/${output}"; test ${outcome} = ok`,
        idempotent: true,
      });
      let interruptedCount = 0;
      const property = fc.asyncProperty(
        generateRandomStages({ command: createCommandStage }),
        fc.noBias(fc.nat(99)),
        async (stages, percent) => {
          const referenceSandbox = new Sandbox().writeWorkflow(stages);
          const expectedRun = await referenceSandbox.runCliJson('run', 'main');
          const sandbox = new Sandbox().writeWorkflow(stages);
          const run = sandbox.start('run', 'main');
          const id = await run.id();
          const markCountAtKill = Math.floor((referenceSandbox.readMarkerLines().length * percent) / 100);
          await waitUntil(
            'the moment',
            () =>
              sandbox.readMarkerLines().length >= markCountAtKill &&
              fs.statSync(path.join(sandbox.findRunDirectory(id), 'journal.jsonl')).size > 0,
          );
          run.child.kill('SIGKILL');
          await run.done;
          const entriesBeforeResume = sandbox.readJournal(id);
          if (entriesBeforeResume.some(({ type }) => type === 'settled')) return;
          interruptedCount++;
          assert.equal((await sandbox.runCliJson('runs'))[0].status, 'interrupted');
          const resumedRun = await sandbox.runCliJson('resume', id);
          assert.deepEqual(
            [resumedRun.status, resumedRun.outputs, getStageStatuses(resumedRun)],
            [expectedRun.status, expectedRun.outputs, getStageStatuses(expectedRun)],
          );
          const finishedKeys = entriesBeforeResume.filter(({ fingerprint }) => fingerprint).map(({ key }) => key);
          assert.deepEqual(
            sandbox
              .readJournal(id)
              .slice(entriesBeforeResume.length)
              .filter(({ type, key }) => type === 'started' && finishedKeys.includes(key)),
            [],
          );
        },
      );
      await fc.assert(property, { seed: 5, numRuns: 12, endOnFailure: true });
      assert.ok(interruptedCount >= 4, `only ${interruptedCount} runs were killed in time`);
    });
  });

  it('resumes a failed run after the file is fixed, and lists what runs again', async () => {
    const createStages = (secondCommand, thirdCommand) => [
      { id: 'a', run: LOG_STAGE_COMMAND },
      { id: 'b', run: `${LOG_STAGE_COMMAND}; ${secondCommand}` },
      { id: 'c', run: `${LOG_STAGE_COMMAND}; ${thirdCommand}` },
    ];
    const { id } = await sandbox.writeWorkflow(createStages('true', 'ture')).runCliJson('run', 'main');
    const resumedRun = await sandbox.writeWorkflow(createStages('true # edited', 'true')).runCliJson('resume', id);
    assert.deepEqual(
      [resumedRun.id, resumedRun.status, sandbox.readMarkerLines()],
      [id, 'succeeded', ['a', 'b', 'c', 'b', 'c']],
    );
    assert.match(
      resumedRun.stderr,
      /Cached: a\nRuns again \(its definition, inputs or files changed\): b\nRuns again \(failed\): c/,
    );
    await sandbox.runCliJson('run', 'main');
    assert.deepEqual(sandbox.readMarkerLines().slice(5), ['a', 'b', 'c']);
  });

  it('counts the items of a for_each that failed', async () => {
    const forEachStage = { for_each: 'list', as: 'n', run: 'test "$(cat "$BATUTA_INPUTS/n")" != 3' };
    const run = await sandbox
      .writeWorkflow([{ set: { list: [1, 2, 3] } }, forEachStage])
      .runCliJson('run', 'main', '--max-parallel', '1');
    assert.deepEqual(run.stages[1].items, { done: 3, total: 3, failed: 1 });
  });

  it('keeps the times of a finished for_each and loop through a resume, unless work in them runs again', async () => {
    const createStages = (lastCommand) => [
      { set: { list: [1, 2] } },
      { id: 'each', for_each: 'list', run: 'true' },
      { id: 'loop', type: 'loop', until: 'true', stages: [{ id: 'inner', run: 'true' }] },
      { id: 'last', run: lastCommand },
    ];
    const listCompositeStageTimes = (run) =>
      run.stages.flatMap(({ id, startedAt, endedAt }) => (/each|loop/.test(id) ? [[startedAt, endedAt]] : []));
    const failedRun = await sandbox.writeWorkflow(createStages('false')).runCliJson('run', 'main');
    const [forEachTimes, loopTimes] = listCompositeStageTimes(failedRun);
    assert.deepEqual(listCompositeStageTimes(await sandbox.runCliJson('resume', failedRun.id)), [
      forEachTimes,
      loopTimes,
    ]);
    const rerunTimes = listCompositeStageTimes(
      await sandbox.writeWorkflow(createStages('true')).runCliJson('resume', failedRun.id, '--rerun', 'inner'),
    );
    assert.deepEqual(rerunTimes[0], forEachTimes);
    assert.ok(rerunTimes[1][0] > loopTimes[1]);
  });
});
