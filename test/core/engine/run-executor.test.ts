import assert from 'node:assert/strict';
import { resumeRun } from '../../../src/app/runs/resume';
import { openProject } from '../../../src/app/project/open';
import { startRun } from '../../../src/app/runs/start';
import { loadWorkflow } from '../../../src/app/workflows/load';
import { OperationError } from '../../../src/core/base/errors/operation-error';
import { createFakePorts, FakeJobExecutor, flushEventLoop, startExecutor } from '../../support/fake-ports';
import {
  createCommandStage,
  compileStages,
  createForkStage,
  createJoinStage,
  MAIN_WORKFLOW_PATH,
} from '../../support/in-memory';
import { Sandbox, getStageStatuses } from '../../support/sandbox';

const KILLED = { status: 'failed', reason: 'Killed.' };
const APPROVAL_STAGES = [{ id: 'gate', type: 'approval' }, createCommandStage('deploy')];

async function startOnFakePorts(stages, options = {}, entries = []) {
  const ports = createFakePorts(entries);
  return { ...ports, run: await startExecutor(compileStages(stages), ports, options) };
}

function createAnswer(run, key, choice) {
  return { type: 'answer', key, fingerprint: run.view.pendingRequests.get(key).fingerprint, answer: { choice } };
}

describe('RunExecutor', () => {
  describe('durability', () => {
    it('starts a job only after its start is synced', async () => {
      const { journal, jobExecutor } = await startOnFakePorts([createCommandStage('a'), createCommandStage('b')]);
      const sync = Promise.withResolvers<void>();
      journal.syncBarrier = sync.promise;
      await jobExecutor.finishJob('a');
      assert.deepEqual(jobExecutor.startedKeys, ['a']);
      sync.resolve();
      await flushEventLoop();
      assert.deepEqual(jobExecutor.startedKeys, ['a', 'b']);
      assert.deepEqual(journal.listValues('started', 'key'), ['a', 'b']);
    });

    it("journals the job executor's events before a job starts and before its result", async () => {
      const ports = createFakePorts();
      Object.assign(ports.jobExecutor, {
        onJobScheduled: () => ({ type: 'exposureStarted' }),
        onJobFinished: () => ({ type: 'exposureEnded' }),
      });
      const listTypes = () => ports.journal.durableEntries.map(({ type }) => type);
      await startExecutor(compileStages([createCommandStage('a')]), ports);
      assert.deepEqual(listTypes(), ['session', 'started', 'exposureStarted']);
      await ports.jobExecutor.finishJob('a');
      assert.deepEqual(listTypes().slice(3), ['exposureEnded', 'finished', 'settled', 'ended']);
    });

    it('saves the result before the end is durable, and cleans up after it', async () => {
      const ports = createFakePorts();
      const calls = [];
      const recordCall = (name) => async (commit?) =>
        void calls.push({ name, commit, isEndDurable: ports.journal.listValues('ended', 'status').length > 0 });
      Object.assign(ports.jobExecutor, { saveResult: recordCall('save'), cleanUpWorkspaces: recordCall('cleanUp') });
      const run = await startExecutor(compileStages([createCommandStage('a')]), ports, {
        snapshot: 'base',
        onEnded: recordCall('onEnded'),
      });
      await ports.jobExecutor.finishJob('a', { status: 'succeeded', outputs: {}, commit: 'result' });
      await run.done;
      assert.deepEqual(calls, [
        { name: 'save', commit: 'result', isEndDurable: false },
        { name: 'cleanUp', commit: 'result', isEndDurable: true },
        { name: 'onEnded', commit: undefined, isEndDurable: true },
      ]);
    });

    it("releases a branch's workspace when the branch ends", async () => {
      const ports = createFakePorts();
      const releasedKeys = [];
      Object.assign(ports.jobExecutor, { releaseWorkspace: (key) => releasedKeys.push(key) });
      await startExecutor(
        compileStages([createForkStage(createCommandStage('a'), createCommandStage('b')), createJoinStage()]),
        ports,
        { snapshot: 'base' },
      );
      await ports.jobExecutor.finishJob('b');
      assert.deepEqual(releasedKeys, ['b']);
    });

    it('rejects when a sync fails, starts no further job and closes its ports', async () => {
      const { run, journal, jobExecutor, requestInbox, clock } = await startOnFakePorts([
        createCommandStage('a'),
        createCommandStage('b'),
      ]);
      const sync = Promise.withResolvers<void>();
      journal.syncBarrier = sync.promise;
      await jobExecutor.finishJob('a');
      sync.reject(new Error('disk full'));
      await assert.rejects(run.done, { message: 'disk full' });
      assert.deepEqual(jobExecutor.startedKeys, ['a']);
      assert.equal(clock.timers.size, 0);
      for (const port of [journal, jobExecutor, requestInbox]) assert.ok(port.isClosed, port.constructor.name);
    });
  });

  describe('cancellation', () => {
    it('aborts running jobs, and ends only once they have stopped', async () => {
      const { run, journal, jobExecutor, requestInbox } = await startOnFakePorts([
        createCommandStage('a'),
        createCommandStage('b'),
      ]);
      await requestInbox.sendRequest({ type: 'cancel' });
      assert.equal(jobExecutor.runningJobs.get('a').signal.aborted, true);
      assert.deepEqual(journal.listValues('ended', 'status'), []);
      await jobExecutor.finishJob('a', KILLED);
      assert.equal((await run.done).status, 'cancelled');
      assert.deepEqual(jobExecutor.startedKeys, ['a']);
    });

    it('passes an aborted signal to a job that was cancelled during its sync', async () => {
      const { run, journal, jobExecutor } = await startOnFakePorts([createCommandStage('a'), createCommandStage('b')]);
      const sync = Promise.withResolvers<void>();
      journal.syncBarrier = sync.promise;
      await jobExecutor.finishJob('a');
      run.cancel();
      sync.resolve();
      await flushEventLoop();
      assert.equal(jobExecutor.runningJobs.get('b').signal.aborted, true);
    });
  });

  describe('timeouts', () => {
    it('abort a job at its deadline, and give its retry a new signal', async () => {
      const { journal, jobExecutor, clock } = await startOnFakePorts([
        createCommandStage('a', { timeout: '10s', retries: 1 }),
      ]);
      const { signal } = jobExecutor.runningJobs.get('a');
      await clock.advanceTime(9_999);
      assert.equal(signal.aborted, false);
      await clock.advanceTime(1);
      assert.equal(signal.aborted, true);
      await jobExecutor.finishJob('a', KILLED);
      assert.match(journal.listValues('retrying', 'reason')[0], /^Timed out after 10/);
      assert.equal(jobExecutor.runningJobs.get('a').signal.aborted, false);
    });

    it('are suspended while a permission request is pending', async () => {
      const { run, jobExecutor, clock, requestInbox } = await startOnFakePorts([
        createCommandStage('a', { timeout: '10s' }),
      ]);
      const { signal, requestPermission } = jobExecutor.runningJobs.get('a');
      await clock.advanceTime(4_000);
      const decision = requestPermission('npm install', signal);
      await clock.advanceTime(30_000);
      await requestInbox.sendRequest(createAnswer(run, 'a', 'yes'));
      assert.equal(await decision, 'granted');
      await clock.advanceTime(5_999);
      assert.equal(signal.aborted, false);
      await clock.advanceTime(1);
      assert.equal(signal.aborted, true);
    });

    it('expire an unanswered permission request', async () => {
      const { journal, jobExecutor, clock } = await startOnFakePorts([createCommandStage('a')], {
        permissionTimeoutMs: 500,
      });
      const { signal, requestPermission } = jobExecutor.runningJobs.get('a');
      const decision = requestPermission('npm install', signal);
      await clock.advanceTime(500);
      assert.equal(await decision, 'lapsed');
      assert.deepEqual(journal.listValues('decided', 'decision'), ['lapsed']);
    });
  });

  describe('answers', () => {
    it('are not awaited by an unattended run, which pauses and is released', async () => {
      const { run, journal, requestInbox } = await startOnFakePorts(APPROVAL_STAGES, { onEnded: assert.fail });
      assert.equal((await run.done).status, 'waiting');
      assert.equal(journal.durableEntries.at(-1).type, 'paused');
      assert.equal(requestInbox.isClosed, true);
    });

    it('are awaited by an attended run until the user leaves', async () => {
      const { run, requestInbox } = await startOnFakePorts(APPROVAL_STAGES, { isAttended: true });
      assert.equal(requestInbox.isClosed, false);
      run.stopWaitingForAnswers();
      assert.equal((await run.done).status, 'waiting');
    });

    it('from the inbox apply only if their fingerprint matches', async () => {
      const { run, jobExecutor, requestInbox } = await startOnFakePorts(APPROVAL_STAGES, { isAttended: true });
      await requestInbox.sendRequest({ ...createAnswer(run, 'gate', 'yes'), fingerprint: 'stale' });
      assert.deepEqual(jobExecutor.startedKeys, []);
      await requestInbox.sendRequest(createAnswer(run, 'gate', 'yes'));
      assert.deepEqual(jobExecutor.startedKeys, ['deploy']);
    });

    it('from a prompt can reject an approval', async () => {
      const { run } = await startOnFakePorts(APPROVAL_STAGES, { isAttended: true });
      const request = { ...run.view.pendingRequests.get('gate'), key: 'gate' };
      assert.equal(await run.promptForAnswer({ decide: async () => undefined }, request), false);
      assert.equal(await run.promptForAnswer({ decide: async () => ({ choice: 'no' }) }, request), true);
      assert.deepEqual(getStageStatuses(await run.done), { gate: 'failed', deploy: 'skipped' });
    });
  });

  describe('storage loss', () => {
    it('stops every job, reports the failure without journaling it, and rejects', async () => {
      let storageLossCount = 0;
      const options = { onEnded: assert.fail, onStorageLost: async () => void storageLossCount++ };
      const { run, journal, jobExecutor } = await startOnFakePorts(
        [createCommandStage('a'), createCommandStage('b')],
        options,
      );
      const error = new OperationError('run-storage-lost', { runId: run.id, cause: 'the journal was deleted' });
      const rejection = assert.rejects(run.done, (thrown) => thrown === error);
      await journal.simulateStorageLoss(error);
      assert.equal(jobExecutor.runningJobs.get('a').signal.aborted, true);
      assert.equal(storageLossCount, 0);
      await jobExecutor.finishJob('a');
      await rejection;
      assert.equal(storageLossCount, 1);
      assert.equal(run.view.ended.status, 'failed');
      assert.deepEqual(journal.listValues('ended', 'status'), []);
      assert.deepEqual(jobExecutor.startedKeys, ['a']);
    });
  });

  describe('resume', () => {
    it('reuses finished stages of an abandoned run, and repeats the interrupted one', async () => {
      const stages = [createCommandStage('a', { outputs: ['text'] }), createCommandStage('b', { inputs: ['text'] })];
      const original = await startOnFakePorts(stages);
      await original.jobExecutor.finishJob('a', { status: 'succeeded', outputs: { text: 'cached' } });
      original.run.abandon();
      assert.equal((await original.run.done).status, 'interrupted');
      assert.equal(original.jobExecutor.runningJobs.get('b').signal.aborted, true);

      const { run, journal, jobExecutor } = await startOnFakePorts(stages, {}, original.journal.durableEntries);
      assert.deepEqual(journal.listValues('kept', 'key'), ['a']);
      assert.deepEqual(jobExecutor.runningJobs.get('b').job.inputs, { text: 'cached' });
      await jobExecutor.finishJob('b');
      assert.equal((await run.done).status, 'succeeded');
    });
  });
});

describe('startRun and resumeRun', () => {
  const originalHome = process.env.BATUTA_HOME;
  afterEach(() => {
    if (originalHome === undefined) delete process.env.BATUTA_HOME;
    else process.env.BATUTA_HOME = originalHome;
  });

  it('run in process with another job executor, on the local journal', async () => {
    const sandbox = new Sandbox({ '.aios-core/tasks/work.md': 'Work.' }).writeWorkflow([
      createCommandStage('a'),
      { id: 'b', task: 'work' },
    ]);
    process.env.BATUTA_HOME = sandbox.env.BATUTA_HOME;
    const executedKeys = [];
    const createRequest = (failingKey?) => ({
      inputs: {},
      createJobExecutor: () =>
        Object.assign(new FakeJobExecutor(), {
          async executeJob({ key }) {
            executedKeys.push(key);
            return key === failingKey ? KILLED : { status: 'succeeded', outputs: {} };
          },
        }),
    });
    const project = openProject(sandbox.root);
    const run = await startRun(loadWorkflow(project, MAIN_WORKFLOW_PATH), createRequest('b'));
    assert.deepEqual(getStageStatuses(await run.done), { a: 'succeeded', b: 'failed' });

    const resumedRun = await resumeRun(project, run.id, { ...createRequest(), rerun: [], confirm: async () => true });
    assert.equal((await resumedRun.done).status, 'succeeded');
    assert.deepEqual(executedKeys, ['a', 'b', 'b']);
    assert.equal(sandbox.readJournal(run.id).at(-1).status, 'succeeded');
  });
});
