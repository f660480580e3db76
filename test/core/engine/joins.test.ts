import assert from 'node:assert/strict';
import {
  createCommandStage,
  compileStages,
  createForkStage,
  createJoinStage,
  EngineHarness,
  startEngine,
} from '../../support/in-memory';

describe('forks and joins', () => {
  // Each character is one branch: `+` succeeds, `-` fails, `~` fails under `continue_on_error`, and `0` is skipped.
  const CASES_BY_STRATEGY = {
    all_success: { succeeded: ['+++', '++0', '+~+', '000'], failed: ['++-', '-00'] },
    any_success: { succeeded: ['--+', '+00'], failed: ['---', '~-0', '000'] },
    majority: { succeeded: ['++-', '+00', '++-0'], failed: ['+--', '++--', '+-0', '+~~'] },
  };
  for (const [merge_strategy, casesByStatus] of Object.entries(CASES_BY_STRATEGY)) {
    for (const [status, cases] of Object.entries(casesByStatus)) {
      it(`${merge_strategy} has ${status} on ${cases.join(', ')}`, () => {
        for (const branchOutcomes of cases) {
          const branches = [...branchOutcomes].map((outcome, i) =>
            createCommandStage(`b${i}`, { condition: outcome !== '0', continue_on_error: outcome === '~' }),
          );
          const run = startEngine([
            createForkStage(...branches),
            createJoinStage({ merge_strategy }),
            createCommandStage('next'),
          ]);
          for (const key of run.keys.filter((key) => key !== 'next')) {
            assert.equal(run.stage('join').status, 'pending');
            run[branchOutcomes[key[1]] === '+' ? 'completeJob' : 'fail'](key);
          }
          assert.equal(run.finish().ended, status, branchOutcomes);
          assert.equal(run.requestedJobKeys.includes('next'), status === 'succeeded');
        }
      });
    }
  }

  it("lets no branch wait for another's stages, and says what the join waits for", () => {
    const run = startEngine([
      createForkStage(
        { id: 'g', stages: [createCommandStage('a1'), createCommandStage('a2')] },
        createCommandStage('b'),
      ),
      createJoinStage(),
    ]);
    assert.deepEqual(run.completeJob('a1').keys, ['b', 'a2']);
    assert.deepEqual(run.completeJob('a2').stage('join').waitingFor, ['b']);
  });

  it('passes on the values of successful branches only', () => {
    const run = startEngine([
      createForkStage({ stages: [{ set: { lost: 1 } }, createCommandStage('bad')] }, { id: 'good', set: { won: 2 } }),
      createJoinStage({ merge_strategy: 'any_success', outputs: ['summary'] }),
      createCommandStage('lenient', { inputs: ['won', { lost: { optional: true } }] }),
      createCommandStage('strict', { inputs: ['lost'] }),
    ]).fail('bad');
    assert.deepEqual(run.running.get('lenient').inputs, { won: 2 });
    assert.match(run.finish().stage('strict').reason!, /"lost" was never produced/);
    assert.deepEqual(run.report.outputs.summary, {
      strategy: 'any_success',
      branches: [
        { id: 'group-1', status: 'failed', outputs: {} },
        { id: 'good', status: 'succeeded', outputs: { won: 2 } },
      ],
    });
  });

  it('shows a branch the value from before the fork, whatever its sibling has written', () => {
    const run = startEngine([
      { set: { n: 1 } },
      createForkStage({ set: { n: 2 } }, { stages: [createCommandStage('slow'), { set: { seen: 'n' } }] }),
    ]);
    assert.deepEqual(run.finish().report.outputs, { n: 2, seen: 1 });
  });

  it('stops the other branches once an early result is certain, and goes on only when they are gone', () => {
    const run = startEngine([
      createForkStage(createCommandStage('a'), createCommandStage('b'), createCommandStage('c')),
      createJoinStage({ merge_strategy: 'majority', early: true }),
      createCommandStage('next'),
    ]);
    assert.deepEqual([...run.completeJob('a').stoppingKeys], []);
    assert.deepEqual([...run.completeJob('b').stoppingKeys], ['c']);
    assert.deepEqual(run.keys, ['c']);
    assert.equal(run.finish().formatStatuses('c', 'join', 'next'), 'cancelled succeeded succeeded');
  });

  it('fails early too', () => {
    const run = startEngine(
      [createForkStage(createCommandStage('a'), createCommandStage('b')), createJoinStage({ early: true })],
      { parallel: 1 },
    ).fail('a');
    assert.deepEqual([run.ended, run.requestedJobKeys], ['failed', ['a']]);
  });

  it('judges what has finished when a join times out', () => {
    for (const [merge_strategy, status] of [
      ['all_success', 'failed'],
      ['any_success', 'succeeded'],
    ]) {
      const run = startEngine([
        createForkStage(createCommandStage('a'), createCommandStage('b')),
        createJoinStage({ merge_strategy, timeout: '1m30s' }),
      ]);
      assert.equal(run.timers.get('join'), 90_000);
      assert.equal(
        run.completeJob('a').expireTimer('join').finish().formatStatuses('b', 'join'),
        `cancelled ${status}`,
      );
      if (status === 'failed') assert.match(run.report.error!, /Timed out after 1m 30s/);
    }
  });

  it('goes on past a partial join, and still answers for the branches left out', () => {
    const run = startEngine([
      createForkStage(createCommandStage('a'), createCommandStage('b')),
      createJoinStage({ wait_for: ['a'] }),
      createCommandStage('next'),
    ]).completeJob('a');
    assert.deepEqual(run.keys, ['b', 'next']);
    assert.equal(run.completeJob('next').fail('b').ended, 'failed');
  });

  it('skips the join of a skipped fork, and goes on', () => {
    const run = startEngine(
      [
        { ...createForkStage(createCommandStage('a')), condition: 'wanted' },
        createJoinStage({ merge_strategy: 'any_success' }),
        createCommandStage('next'),
      ],
      { inputs: { wanted: false } },
    );
    assert.equal(run.finish().formatStatuses('fork-1', 'a', 'join', 'next'), 'skipped skipped skipped succeeded');
  });

  it("has the organizer write a join's outputs, and only when the join holds", () => {
    const stages = [
      createForkStage(createCommandStage('a', { outputs: ['found'] })),
      createJoinStage({ organizer_merges: ['found'], outputs: ['report'] }),
    ];
    const plan = compileStages(stages, { organizer: 'chief' });
    const run = new EngineHarness(plan).completeJob('a', { found: 'x' });
    const { work, inputs } = run.running.get('join');
    assert.deepEqual([work.action.agent, work.action.access, inputs], ['chief', 'read', { found: 'x' }]);
    assert.equal(run.completeJob('join', { report: 'merged' }).report.outputs.report, 'merged');
    assert.deepEqual(new EngineHarness(plan).fail('a').requestedJobKeys, ['a']);
  });
});
