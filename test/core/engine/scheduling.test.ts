import assert from 'node:assert/strict';
import {
  createCommandStage,
  compileStages,
  createForkStage,
  EngineHarness,
  startEngine,
  formatWorkflowYaml,
} from '../../support/in-memory';

describe('the engine', () => {
  describe('failure', () => {
    it('starts nothing downstream of a failure, and finishes what does not depend on it', () => {
      const run = startEngine([
        createCommandStage('a'),
        createCommandStage('b'),
        createCommandStage('c'),
        createCommandStage('apart', { needs: [] }),
      ])
        .fail('a')
        .finish();
      assert.equal(run.formatStatuses('a', 'b', 'c', 'apart'), 'failed skipped skipped succeeded');
      assert.deepEqual([run.ended, run.report.error], ['failed', 'a: It broke.']);
    });

    it('goes on under continue_on_error', () => {
      const run = startEngine([createCommandStage('a', { continue_on_error: true }), createCommandStage('b')])
        .fail('a')
        .finish();
      assert.deepEqual([run.ended, run.formatStatuses('a', 'b')], ['succeeded', 'failed succeeded']);
    });

    it('retries as often as asked, after a timeout too', () => {
      const run = startEngine([createCommandStage('a', { retries: 2, timeout: '5s' })])
        .expireTimer('a')
        .fail('a')
        .fail('a')
        .expireTimer('a')
        .fail('a');
      assert.deepEqual([run.requestedJobKeys.length, run.report.error], [3, 'a: Timed out after 5s.']);
    });

    it('times a group out as a whole', () => {
      const run = startEngine([{ id: 'g', timeout: '1h', stages: [createCommandStage('a'), createCommandStage('b')] }])
        .expireTimer('g')
        .finish();
      assert.deepEqual(
        [run.formatStatuses('g', 'a', 'b'), run.report.error],
        ['failed cancelled cancelled', 'g: Timed out after 1h.'],
      );
    });

    it('rolls finished stages back in reverse, one at a time, past a rollback that fails', () => {
      const createRollbackStage = (id) => createCommandStage(id, { rollback: 'undo' });
      const run = startEngine([
        createForkStage(createRollbackStage('a'), createRollbackStage('b')),
        createRollbackStage('c'),
      ])
        .completeJob('b')
        .completeJob('a')
        .fail('c');
      assert.deepEqual(run.keys, ['a']);
      assert.deepEqual(run.fail('a').finish().requestedJobKeys.slice(3), ['undo a', 'undo b']);
      assert.match(run.report.error!, /rollback of a failed too/);
    });

    it('neither retries nor rolls back on a cancel', () => {
      const run = startEngine([
        createCommandStage('a', { rollback: 'undo' }),
        createCommandStage('b', { retries: 3 }),
        createCommandStage('c'),
      ]).completeJob('a');
      assert.equal(run.send({ type: 'cancel' }).ended, undefined);
      assert.deepEqual([run.finish().ended, run.requestedJobKeys], ['cancelled', ['a', 'b']]);
    });
  });

  describe('slots', () => {
    it('gives a scarce slot to the longest remaining path', () => {
      const longBranch = {
        stages: [createCommandStage('long1'), createCommandStage('long2'), createCommandStage('long3')],
      };
      const run = startEngine(
        [createForkStage(createCommandStage('short1'), createCommandStage('short2'), longBranch)],
        { parallel: 2 },
      );
      assert.deepEqual(run.keys, ['long1', 'short1']);
    });

    it('has agents that write take turns, beside readers and commands', () => {
      const createAgentStage = (id, access) => ({ id, task: 'work', access });
      const run = startEngine([
        createForkStage(
          createAgentStage('w1', 'write'),
          createAgentStage('w2', 'write'),
          createAgentStage('r1', 'read'),
          createAgentStage('r2', 'read'),
          createCommandStage('c'),
        ),
      ]);
      assert.deepEqual(run.keys, ['w1', 'r1', 'r2', 'c']);
      assert.ok(run.fail('w1').running.has('w2'));
    });
  });

  describe('conditions', () => {
    const conditionalStage = {
      id: 'if',
      type: 'conditional',
      condition: 'n == 3',
      if_true: [createCommandStage('yes')],
      if_false: [{ stages: [createCommandStage('no')] }],
    };

    it('takes one way, and skips the other at once', () => {
      const run = startEngine([conditionalStage], { inputs: { n: 3 } });
      assert.deepEqual([run.stage('if').decision, run.formatStatuses('yes', 'no')], [true, 'running skipped']);
    });

    it('reads a text output as the number or truth that it is compared with', () => {
      const run = startEngine([
        createCommandStage('a', { outputs: ['n', 'ok'] }),
        conditionalStage,
        createCommandStage('b', { condition: '!ok' }),
      ]);
      assert.deepEqual(run.completeJob('a', { n: '3', ok: 'False' }).finish().requestedJobKeys, ['a', 'yes', 'b']);
    });

    it('fails, and takes no way, when a name is neither true nor false or was never produced', () => {
      const stages = [
        createCommandStage('a', { outputs: ['ok'], continue_on_error: true }),
        createCommandStage('b', { condition: 'ok' }),
      ];
      assert.match(
        startEngine(stages).completeJob('a', { ok: 'maybe' }).report.error!,
        /"ok" must be true or false, but is "maybe"/,
      );
      assert.match(startEngine(stages).fail('a').report.error!, /"ok" was never produced/);
    });

    it('orders texts that are numbers as numbers, and compares a text with a number by value', () => {
      const set = {
        less: 'ten < nine',
        same: 'nine == n',
        words: 'a < b',
        converted: "ten == '10' && double(ten) > 1",
      };
      const inputs = { ten: '10', nine: '9', n: 9, a: 'a', b: 'b' };
      assert.deepEqual(startEngine([{ set }], { inputs }).report.outputs, {
        less: false,
        same: true,
        words: true,
        converted: true,
      });
    });

    it('computes with numbers, lists and earlier values of the same set', () => {
      const set = { a: 'n + 1', b: 'a * 2', c: '[a, b].map(x, x / 4)', constructor: { any: ['yaml'] } };
      assert.deepEqual(startEngine([{ set }], { inputs: { n: 2 } }).report.outputs, {
        a: 3,
        b: 6,
        c: [0.75, 1.5],
        constructor: { any: ['yaml'] },
      });
    });
  });

  describe('repetition', () => {
    const review = createCommandStage('review', { outputs: ['verdict'] });
    const fix = createCommandStage('fix', { inputs: { verdict: { optional: true } } });
    const loop = { id: 'loop', type: 'loop', until: "verdict == 'ok'", max_turns: 2, stages: [fix, review] };

    it("loops until its condition holds, with each turn seeing the last one's values", () => {
      const run = startEngine([loop]).completeJob('fix#1').completeJob('review#1', { verdict: 'no' });
      assert.deepEqual(run.running.get('fix#2').inputs, { verdict: 'no' });
      assert.deepEqual([run.stage('loop').turn, run.formatStatuses('fix', 'review')], [2, 'running pending']);
      assert.deepEqual(run.completeJob('fix#2').completeJob('review#2', { verdict: 'ok' }).report.outputs, {
        verdict: 'ok',
      });
    });

    it('journals a failure at the loop limit with a code, also from inside a fork', () => {
      const getLoopLimit = (run) => run.journalEvents.find(({ type }) => type === 'ended').loopLimit;
      for (const stages of [[loop], [createForkStage(loop, createCommandStage('other'))]]) {
        const run = startEngine(stages);
        for (const iteration of [1, 2])
          run.completeJob(`fix#${iteration}`).completeJob(`review#${iteration}`, { verdict: 'no' });
        assert.deepEqual(getLoopLimit(run.finish()), { code: 'loop-limit', condition: "verdict == 'ok'" });
      }
      assert.equal(getLoopLimit(startEngine([loop]).fail('fix#1')), undefined);
    });

    it("does not let the last turn's value stand in for one that this turn failed to give", () => {
      const stages = [
        { stages: [{ ...review, continue_on_error: true }] },
        createCommandStage('after', { inputs: { verdict: { optional: true } } }),
      ];
      const run = startEngine([
        { type: 'loop', until: 'done', stages: [...stages, createCommandStage('last', { outputs: ['done'] })] },
      ]);
      run
        .completeJob('review#1', { verdict: 'ok' })
        .completeJob('after#1')
        .completeJob('last#1', { done: 'false' })
        .fail('review#2');
      assert.deepEqual(run.running.get('after#2').inputs, {});
      assert.deepEqual(run.completeJob('after#2').completeJob('last#2', { done: 'true' }).report.outputs, {
        done: 'true',
      });
    });

    it('fails a loop at its cap, which is five turns unless it says otherwise', () => {
      const run = startEngine([{ type: 'loop', until: 'false', stages: [createCommandStage('a')] }]).finish();
      assert.equal(run.requestedJobKeys.length, 5);
      assert.match(run.report.error!, /still false after 5 iterations/);
    });

    it('runs for_each in parallel, and lists outputs in the order of the items', () => {
      const forEachStage = createCommandStage('e', {
        for_each: 'names',
        as: 'who',
        condition: "who != 'b'",
        outputs: ['out'],
      });
      const run = startEngine([forEachStage], { inputs: { names: ['a', 'b', 'c'] } });
      assert.deepEqual([run.running.get('e[2]').inputs, run.stage('e').items], [{ who: 'c' }, { done: 1, total: 3 }]);
      run.completeJob('e[2]', { out: 'C' }).completeJob('e[0]', { out: 'A' });
      assert.deepEqual(run.report.outputs, { out: ['A', null, 'C'] });
    });

    it('gives empty lists for no items, and fails on what is not a list', () => {
      const stages = [createCommandStage('e', { for_each: 'names', outputs: ['out'] })];
      assert.deepEqual(startEngine(stages, { inputs: { names: [] } }).report.outputs, { out: [] });
      assert.match(startEngine(stages, { inputs: { names: 'a,b' } }).report.error!, /must be a JSON list/);
    });

    it('calls another workflow with only the values that are passed, in and out', () => {
      const inputs = { n: 'number', step: { default: 10 } };
      const files = {
        '.aios-core/workflows/add.yaml': formatWorkflowYaml([{ id: 'sum', set: { total: 'n + step', own: 1 } }], {
          inputs,
        }),
      };
      const stages = [
        { set: { n: "'5'", step: 1 } },
        { id: 'call', workflow: 'add', inputs: ['n'], outputs: ['total'] },
      ];
      const run = new EngineHarness(compileStages(stages, {}, files));
      assert.deepEqual(
        [run.report.outputs, run.formatStatuses('call/sum')],
        [{ n: '5', step: 1, total: 15 }, 'succeeded'],
      );
    });

    it('skips a chain of thousands without running out of stack', () => {
      const run = startEngine(Array.from({ length: 5000 }, (_, i) => createCommandStage(`s${i}`))).fail('s0');
      assert.equal(run.formatStatuses('s4999'), 'skipped');
    });
  });

  describe('resume', () => {
    const resumeAndFinish = (previousRun, stages) =>
      startEngine(stages, { journal: previousRun.journalEvents }).finish();

    it('keeps what is unchanged, and reruns what changed or reads a changed value', () => {
      const createStages = (value) => [
        createCommandStage('a'),
        { id: 'b', set: { v: value } },
        createCommandStage('c', { inputs: ['v'] }),
        createCommandStage('d'),
        createCommandStage('e'),
      ];
      const firstRun = startEngine(createStages(1)).completeJob('a').completeJob('c').completeJob('d').fail('e');
      assert.deepEqual(resumeAndFinish(firstRun, createStages(1)).requestedJobKeys, ['e']);
      assert.deepEqual(resumeAndFinish(firstRun, createStages(2)).requestedJobKeys, ['b', 'c', 'e']);
    });

    it('reruns a stage whose task text changed', () => {
      const stages = [{ id: 'a', task: 'work' }];
      const journal = startEngine(stages).finish().journalEvents;
      const resumeWithTask = (text) =>
        new EngineHarness(compileStages(stages, {}, { '.aios-core/tasks/work.md': text }), { journal });
      assert.deepEqual(
        [resumeWithTask('Work.\r\n').requestedJobKeys, resumeWithTask('Work more.').requestedJobKeys],
        [[], ['a']],
      );
    });

    it('reruns what was rolled back, and keeps a failure that was absorbed', () => {
      const stages = [
        createCommandStage('a', { rollback: 'undo' }),
        createCommandStage('b', { continue_on_error: true }),
        createCommandStage('c'),
      ];
      const firstRun = startEngine(stages).completeJob('a').fail('b').fail('c').finish();
      assert.deepEqual(resumeAndFinish(firstRun, stages).requestedJobKeys, ['a', 'c']);
    });

    it('tries an absorbed failure again when the run failed for want of its output', () => {
      const stages = [
        createCommandStage('a', { continue_on_error: true, outputs: ['v'] }),
        createCommandStage('b', { inputs: ['v'] }),
      ];
      assert.deepEqual(startEngine(stages, { journal: startEngine(stages).fail('a').journalEvents }).keys, ['a']);
    });

    it('does not wait again for a branch that a join gave up on, unless the join failed', () => {
      const createStages = (merge_strategy) => [
        createForkStage(createCommandStage('a'), createCommandStage('slow')),
        { id: 'j', type: 'join', merge_strategy, timeout: '1s' },
        createCommandStage('b'),
      ];
      const runUntilJoinTimeout = (strategy) =>
        startEngine(createStages(strategy)).completeJob('a').expireTimer('j').fail('slow');
      assert.deepEqual(
        resumeAndFinish(runUntilJoinTimeout('any_success').fail('b'), createStages('any_success')).requestedJobKeys,
        ['b'],
      );
      assert.deepEqual(
        resumeAndFinish(runUntilJoinTimeout('all_success'), createStages('all_success')).requestedJobKeys,
        ['slow', 'b'],
      );
    });
  });
});
