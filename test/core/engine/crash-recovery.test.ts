import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { getStageId } from '../../../src/core/journal/entry';
import { compileStages, EngineHarness } from '../../support/in-memory';
import { generateRandomStages } from '../../support/random-plan';

/**
 * Returns the union of `commits`. A fake commit is the space-separated list of the stage keys whose edits it contains.
 */
const combineCommits = (...commits: string[]) =>
  [...new Set(commits.flatMap((commit) => commit.split(' ')))].sort().join(' ');
const getResultCommit = ({ journalEvents: facts }: EngineHarness) =>
  facts.findLast(({ type }) => type === 'settled').commit;

/**
 * Finishes the jobs of `run` in random order, and asserts that at most `maxParallel` run at once. Each output is
 * derived from the job's inputs, so a wrong value propagates to every downstream stage.
 */
function runToCompletion(run: EngineHarness, randomIntegers: Iterator<number>, maxParallel: number) {
  while (!run.ended) {
    assert.ok(
      run.keys.length > 0 && [...run.running.values()].filter(({ merge }) => !merge).length <= maxParallel,
      `${run.keys.length} jobs are running`,
    );
    const key = run.keys[randomIntegers.next().value % run.keys.length];
    const { work, inputs, outputs: declaredOutputs, checkout, merge } = run.running.get(key);
    if (merge) {
      const commit = combineCommits(...merge.sides.map((side) => side.commit));
      run.answer(key, { status: 'succeeded', outputs: {}, commit });
      continue;
    }
    const workspaceKeys = [...run.running.values()].flatMap((job) =>
      job.merge ? [] : (job.checkout?.workspaceKey ?? []),
    );
    assert.equal(new Set(workspaceKeys).size, workspaceKeys.length, `two jobs share a worktree: ${workspaceKeys}`);
    const commit = checkout && combineCommits(checkout.commit, key);
    const isKilled = run.stoppingKeys.has(key) && randomIntegers.next().value % 4 > 0;
    const outputs = { [declaredOutputs[0].name]: `${key}(${Object.values(inputs).join()})` };
    const shouldFail = isKilled || work.action.command === 'fail';
    run.answer(
      key,
      shouldFail ? { status: 'failed', reason: 'It broke.', commit } : { status: 'succeeded', outputs, commit },
    );
  }
  assert.deepEqual([run.keys, [...run.timers]], [[], []]);
  return run;
}

const getOutcome = ({ report }: EngineHarness) => [
  report.status,
  report.outputs,
  report.stages.map(({ id, status }) => `${id} ${status}`),
];
const listJournaledKeys = (events) =>
  events.filter((event) => event.type === 'finished' && event.fingerprint).map(({ key }) => key);
const randomIntegers = fc.iterator(fc.noBias(fc.nat(9999)), { minLength: Infinity });
const parallelLimits = fc.integer({ min: 1, max: 5 });

describe('random plans', () => {
  it('end with the edits of exactly the stages that succeeded, in branches that did, across a crash', () => {
    let mergeCount = 0;
    const property = fc.property(
      generateRandomStages(),
      randomIntegers,
      parallelLimits,
      (stages, randomIntegers, parallel) => {
        const plan = compileStages(stages);
        const options = { parallel, snapshot: 'start' };
        const uninterruptedRun = runToCompletion(new EngineHarness(plan, options), randomIntegers, parallel);
        fc.pre(uninterruptedRun.ended === 'succeeded');
        const statusByKey = new Map(
          uninterruptedRun.journalEvents
            .filter(({ type }) => type === 'finished')
            .map(({ key, status }) => [key, status]),
        );
        const parentById = new Map(plan.outline.stages.map(({ id, parent }) => [id, parent]));
        const isDiscarded = (id, suffix) =>
          id !== undefined &&
          ([...statusByKey].some(
            ([key, status]) => status === 'failed' && getStageId(key) === id && suffix.startsWith(key.slice(id.length)),
          ) ||
            isDiscarded(parentById.get(id), suffix));
        const commandIds = plan.outline.stages.filter(({ kind }) => kind === 'command').map(({ id }) => id);
        const expectedKeys = uninterruptedRun.requestedJobKeys.filter(
          (key) =>
            commandIds.includes(getStageId(key)) && !isDiscarded(getStageId(key), key.slice(getStageId(key).length)),
        );
        assert.equal(getResultCommit(uninterruptedRun), combineCommits('start', ...expectedKeys));

        const journal = uninterruptedRun.journalEvents.slice(
          0,
          randomIntegers.next().value % uninterruptedRun.journalEvents.length,
        );
        const resumedRun = runToCompletion(new EngineHarness(plan, { ...options, journal }), randomIntegers, parallel);
        assert.equal(getResultCommit(resumedRun), getResultCommit(uninterruptedRun));
        assert.deepEqual(
          resumedRun.journalEvents
            .slice(journal.length)
            .filter(({ type, key }) => type === 'started' && listJournaledKeys(journal).includes(key)),
          [],
        );
        mergeCount += uninterruptedRun.journalEvents.filter(({ type }) => type === 'merged').length;
      },
    );
    fc.assert(property, { seed: 7, numRuns: 250 });
    assert.ok(mergeCount > 100, `only ${mergeCount} merges were tried`);
  });

  it('end the same in whatever order their stages finish', () => {
    const property = fc.property(
      generateRandomStages(),
      randomIntegers,
      parallelLimits,
      (stages, randomIntegers, parallel) => {
        const plan = compileStages(stages);
        const serialRun = runToCompletion(new EngineHarness(plan, { parallel: 1 }), randomIntegers, 1);
        assert.deepEqual(
          getOutcome(runToCompletion(new EngineHarness(plan, { parallel }), randomIntegers, parallel)),
          getOutcome(serialRun),
        );
      },
    );
    fc.assert(property, { seed: 2, numRuns: 200 });
  });

  for (const hasRaces of [false, true]) {
    it(`repeat no journaled stage after crashes at any line${hasRaces ? ', with early joins' : ', and end as they would have'}`, () => {
      let journaledCount = 0;
      const property = fc.property(
        generateRandomStages({ races: hasRaces }),
        randomIntegers,
        parallelLimits,
        (stages, randomIntegers, parallel) => {
          const plan = compileStages(stages);
          const uninterruptedRun = runToCompletion(new EngineHarness(plan, { parallel }), randomIntegers, parallel);
          let run = uninterruptedRun;
          for (let crashCount = 0; crashCount < 3; crashCount++) {
            // Truncate before the `settled` event, because a resume after it retries the failed stages.
            const settledIndex = run.journalEvents.findIndex(({ type }) => type === 'settled');
            const journal = run.journalEvents.slice(0, randomIntegers.next().value % (settledIndex + 1));
            run = runToCompletion(new EngineHarness(plan, { parallel, journal }), randomIntegers, parallel);
            assert.deepEqual(
              run.requestedJobKeys.filter((key) => listJournaledKeys(journal).includes(key)),
              [],
            );
            if (!hasRaces) assert.deepEqual(getOutcome(run), getOutcome(uninterruptedRun));
            journaledCount += listJournaledKeys(journal).length;
          }
        },
      );
      fc.assert(property, { seed: 3, numRuns: 250 });
      assert.ok(journaledCount > 1000, `only ${journaledCount} results were at stake`);
    });
  }

  it('can be cancelled at any point, and resumed to the same end', () => {
    const property = fc.property(generateRandomStages(), randomIntegers, (stages, randomIntegers) => {
      const plan = compileStages(stages);
      const uninterruptedRun = runToCompletion(new EngineHarness(plan), randomIntegers, 100);
      const journal = uninterruptedRun.journalEvents.slice(
        0,
        randomIntegers.next().value % (uninterruptedRun.journalEvents.length - 1),
      );
      const cancelledRun = new EngineHarness(plan, { journal });
      if (!cancelledRun.ended) cancelledRun.send({ type: 'cancel' });
      const startedCount = cancelledRun.requestedJobKeys.length;
      assert.equal(runToCompletion(cancelledRun, randomIntegers, 100).requestedJobKeys.length, startedCount);
      assert.deepEqual(
        getOutcome(
          runToCompletion(new EngineHarness(plan, { journal: cancelledRun.journalEvents }), randomIntegers, 100),
        ),
        getOutcome(uninterruptedRun),
      );
    });
    fc.assert(property, { seed: 4, numRuns: 150 });
  });
});
