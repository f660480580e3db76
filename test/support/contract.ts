import assert from 'node:assert/strict';
import type { TokenUsage } from '../../src/core/journal/usage';
import { LOG_STAGE_COMMAND, type Sandbox } from './sandbox';
import { waitUntil } from './wait-until';

interface AgentReply {
  status: string;
  summary: string;
  outputs: object;
}

/** A scripted agent action that every runner supports. `error` is an error from the model or the agent program. */
export type AgentAction = { write: string } | { reply: AgentReply } | { error: string } | 'hang';

/** A project that is configured with the runner under test. */
interface RunnerFixture {
  sandbox: Sandbox;
  /** Scripts the task "work". */
  script(...actions: AgentAction[]): void;
  /** Starts the workflow "main", and returns the run id. */
  start(): Promise<string>;
  /** Whether the agent has reached its `hang` action and is still running. */
  isHanging(): boolean;
  /** Asserts the `usage` that is reported for a turn of one edit and one reply. */
  checkUsage(usage: TokenUsage): void;
}

/** Declares one test. */
export type TestDeclarer = (title: string, test: (fixture: RunnerFixture) => Promise<void>) => void;

const createReply = (status: string, total: number | null): AgentAction => ({
  reply: { status, summary: 'Which ledger?', outputs: { total } },
});

async function startRun(fixture: RunnerFixture, actions: AgentAction[], stage: object = {}) {
  const { sandbox } = fixture;
  const initialMarkerCount = sandbox.readMarkerLines().length;
  fixture.script(...actions);
  sandbox.writeWorkflow([
    { agent: 'dev', task: 'work', outputs: { total: 'number' }, ...stage },
    { id: 'next', run: LOG_STAGE_COMMAND },
  ]);
  const id = await fixture.start();
  const listEntries = (type: string) => sandbox.readJournal(id).filter((entry) => entry.type === type);
  const end = async () => {
    const { status = 'waiting' } = await waitUntil(
      'the run to stop',
      () => listEntries('ended')[0] ?? listEntries('paused')[0],
      50_000,
    );
    const work = listEntries('finished').find(({ key }) => key === 'work');
    assert.equal(
      sandbox.readMarkerLines().length - initialMarkerCount,
      status === 'succeeded' ? 1 : 0,
      'Only success lets the next stage run.',
    );
    return { ...work, status };
  };
  return { id, entries: listEntries, end };
}

/** Declares the tests that every runner must pass. */
export function defineRunnerContractTests(it: TestDeclarer): void {
  it('succeeds with its edit and its output, and counts its usage once', async (fixture) => {
    const run = await startRun(fixture, [{ write: 'made.txt' }, createReply('done', 3)]);
    const { status, reason, outputs, commit } = await run.end();
    assert.deepEqual([status, outputs], ['succeeded', { total: 3 }], reason);
    assert.deepEqual(
      [fixture.sandbox.runGit('show', `${commit}:made.txt`), fixture.sandbox.exists('made.txt')],
      ['made', false],
    );
    const [{ usage }, ...otherEntries] = run.entries('usage');
    assert.deepEqual([otherEntries, run.entries('requested')], [[], []]);
    fixture.checkUsage(usage);
  });

  it("fails on an error, in the error's own words", async (fixture) => {
    const { status, reason } = await (await startRun(fixture, [{ error: 'The ledger is gone.' }])).end();
    assert.equal(status, 'failed');
    assert.match(reason, /failed: .*The ledger is gone\./);
  });

  it('fails when an output is missing', async (fixture) => {
    const { status, reason } = await (await startRun(fixture, [createReply('done', null)])).end();
    assert.equal(status, 'failed');
    assert.match(reason, /^The output "total" is missing/);
  });

  it('waits with a question', async (fixture) => {
    const run = await startRun(fixture, [createReply('question', null)]);
    assert.equal((await run.end()).status, 'waiting');
    assert.deepEqual(run.entries('asked')[0].ask, { kind: 'question', message: 'Which ledger?' });
  });

  it('is denied a write with read access, and shows it', async (fixture) => {
    const run = await startRun(fixture, [{ write: 'made.txt' }, createReply('done', 3)], { access: 'read' });
    const { status, reason } = await run.end();
    assert.equal(status, 'succeeded', reason);
    assert.equal(run.entries('denied').length, 1);
    assert.equal(fixture.sandbox.runGit('ls-tree', `refs/batuta/${run.id}/result`, 'made.txt'), '');
  });

  it('stops when the run is cancelled', async (fixture) => {
    const run = await startRun(fixture, ['hang']);
    await waitUntil('the agent to hang', () => fixture.isHanging());
    await fixture.sandbox.runCli('cancel', run.id);
    assert.equal((await run.end()).status, 'cancelled');
    await waitUntil('the agent to end', () => !fixture.isHanging(), 3000);
  });

  it('stops at its timeout', async (fixture) => {
    const { status, reason } = await (await startRun(fixture, ['hang'], { timeout: '2s' })).end();
    assert.equal(status, 'failed');
    assert.match(reason, /^Timed out after 2/);
    await waitUntil('the agent to end', () => !fixture.isHanging(), 3000);
  });
}
