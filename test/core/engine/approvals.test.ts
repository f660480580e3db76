import assert from 'node:assert/strict';
import {
  createCommandStage,
  compileStages,
  createForkStage,
  createJoinStage,
  EngineHarness,
  startEngine,
} from '../../support/in-memory';

const approvalStage = { id: 'gate', type: 'approval', message: 'Ship it?' };
const createAgentStage = (id, fields = {}) => ({ id, task: 'work', access: 'read', ...fields });
const listPendingKinds = (run: EngineHarness) => run.report.needs.map(({ key, kind }) => `${key} ${kind}`);
const reportUsage = (run: EngineHarness, key, usage) =>
  run.send({
    type: 'activity',
    key,
    activity: { type: 'usage', usage: { inputTokens: 0, cachedTokens: 0, outputTokens: 0, ...usage } },
  });

describe('approvals', () => {
  const createStages = (buildCommand = 'build') => [
    createCommandStage('build', { run: buildCommand }),
    approvalStage,
    createCommandStage('ship'),
  ];

  it('hold one branch, and no slot, while its siblings go on', () => {
    const run = startEngine(
      [
        createForkStage(
          { stages: [approvalStage, createCommandStage('after')] },
          { stages: [createCommandStage('a'), createCommandStage('b')] },
        ),
      ],
      {
        parallel: 1,
      },
    );
    assert.deepEqual([run.report.status, listPendingKinds(run), run.keys], ['running', ['gate approval'], ['a']]);
    assert.equal(run.completeJob('a').completeJob('b').report.status, 'waiting');
    assert.deepEqual([[...run.timers], run.reply('gate', 'yes').finish().ended], [[], 'succeeded']);
  });

  it('fail on a rejection, and ask again on a resume', () => {
    const run = startEngine(createStages()).completeJob('build').reply('gate', 'no');
    assert.equal(run.report.error, 'gate: Rejected by the user.');
    const resumedRun = startEngine(createStages(), { journal: run.journalEvents });
    assert.deepEqual([resumedRun.requestedJobKeys, listPendingKinds(resumedRun)], [[], ['gate approval']]);
  });

  it('stand after a crash at any point once given, with the approved work kept', () => {
    const { journalEvents: facts } = startEngine(createStages()).completeJob('build').reply('gate', 'yes');
    for (
      let entryCount = facts.findIndex(({ type }) => type === 'answered') + 1;
      entryCount <= facts.length;
      entryCount++
    ) {
      assert.deepEqual(startEngine(createStages(), { journal: facts.slice(0, entryCount) }).requestedJobKeys, ['ship']);
    }
  });

  it('lapse when the work before them is done again', () => {
    const firstRun = startEngine(createStages()).completeJob('build');
    const { fingerprint } = firstRun.report.needs[0] as { fingerprint: string };
    const resumedRun = startEngine(createStages('another build'), {
      journal: firstRun.reply('gate', 'yes').journalEvents,
    }).completeJob('build');
    resumedRun.send({ type: 'answer', key: 'gate', fingerprint, answer: { choice: 'yes' } });
    assert.deepEqual([resumedRun.requestedJobKeys, listPendingKinds(resumedRun)], [['build'], ['gate approval']]);
  });

  it('are asked anew in each turn of a loop, and never pass on a timeout', () => {
    const loop = { id: 'loop', type: 'loop', until: 'false', timeout: '1h', stages: [approvalStage] };
    const run = startEngine([loop]).reply('gate#1', 'yes');
    assert.deepEqual(listPendingKinds(run), ['gate#2 approval']);
    assert.deepEqual([run.expireTimer('loop').ended, listPendingKinds(run)], ['failed', []]);
  });
});

describe('an agent that waits', () => {
  const createWaitingResult = (kind, message) => ({ status: 'waiting', ask: { kind, message } });

  it('gets every answer in its next attempts, and is not run again to repeat a question', () => {
    const stages = [createAgentStage('a')];
    const firstRun = startEngine(stages)
      .answer('a', createWaitingResult('question', 'Which?'))
      .reply('a', 'yes', 'This.')
      .answer('a', createWaitingResult('question', 'When?'));
    const resumedRun = startEngine(stages, { journal: firstRun.journalEvents });
    assert.deepEqual(resumedRun.requestedJobKeys, []);
    assert.deepEqual(resumedRun.reply('a', 'yes', 'Now.').running.get('a').dialogue, [
      { question: 'Which?', answer: 'This.' },
      { question: 'When?', answer: 'Now.' },
    ]);
  });

  it('uses no retry on a usage limit, and tries again only when told to', () => {
    const run = startEngine([createAgentStage('a', { retries: 1 })]).answer(
      'a',
      createWaitingResult('quota', 'Limit.'),
    );
    assert.deepEqual([run.report.status, run.requestedJobKeys], ['waiting', ['a']]);
    assert.deepEqual(run.reply('a', 'yes').fail('a').keys, ['a']);
  });

  it('is sent back twice after a failed check, from its own work, and a retry starts over', () => {
    const run = startEngine([createAgentStage('a', { access: 'write', retries: 1 })], { snapshot: 'start' });
    const repairs = [];
    while (!run.ended) {
      repairs.push(run.running.get('a').repair?.commit ?? 'start');
      run.answer('a', { status: 'failed', reason: 'Check failed.', feedback: 'Output.', commit: `c${repairs.length}` });
    }
    assert.deepEqual(repairs, ['start', 'c1', 'c2', 'start', 'c4', 'c5']);
  });

  it('in place, is rerun after the agent that wrote before it', () => {
    const createStages = (fields) => [
      createAgentStage('write', { access: 'write', ...fields }),
      createCommandStage('test'),
      createCommandStage('ship'),
    ];
    const firstRun = startEngine(createStages({})).completeJob('write').completeJob('test').fail('ship');
    assert.deepEqual(
      startEngine(createStages({ checks: ['new'] }), { journal: firstRun.journalEvents }).finish().requestedJobKeys,
      ['write', 'test', 'ship'],
    );
  });
});

describe('the budget', () => {
  const budget = { usd: 10, tokens: 1000 };
  const stages = [createAgentStage('a', { retries: 5 }), createForkStage(createAgentStage('b'), createAgentStage('c'))];

  it('stops retries and further agents, carries over a resume, and is renewed for all by one answer', () => {
    const run = startEngine(stages, { budget });
    reportUsage(run, 'a', { costUsd: 6 }).fail('a');
    assert.equal(run.running.get('a').remainingBudgetUsd, 4);
    reportUsage(run, 'a', { costUsd: 6 }).fail('a');
    assert.deepEqual(
      [run.requestedJobKeys, run.report.needs[0].message],
      [['a', 'a'], 'The run has spent $12.00 of its $10 budget.'],
    );

    const resumedRun = startEngine(stages, { budget, journal: run.journalEvents });
    assert.deepEqual([resumedRun.requestedJobKeys, resumedRun.report.status], [[], 'waiting']);
    reportUsage(resumedRun.reply('a', 'yes'), 'a', { inputTokens: 600, outputTokens: 400 }).completeJob('a');
    assert.deepEqual(listPendingKinds(resumedRun), ['b budget', 'c budget']);
    assert.deepEqual([resumedRun.reply('c', 'yes').keys, listPendingKinds(resumedRun)], [['b', 'c'], []]);
  });

  it('does not count cached tokens, and gives way when it is raised', () => {
    const run = reportUsage(startEngine(stages, { budget }), 'a', { cachedTokens: 5000 });
    assert.deepEqual(reportUsage(run.fail('a'), 'a', { costUsd: 11 }).completeJob('a').keys, []);
    assert.deepEqual(startEngine(stages, { budget: { ...budget, usd: 12 }, journal: run.journalEvents }).keys, [
      'b',
      'c',
    ]);
  });
});

describe('an organizer that chooses the workers', () => {
  const organizerFork = {
    id: 'split',
    type: 'fork',
    organizer_decision: 'Split by package.',
    max_workers: 3,
    outputs: ['found'],
  };
  const compileOrganizerWorkflow = (fields = {}, files = {}) =>
    compileStages(
      [organizerFork, createJoinStage({ outputs: ['summary'], ...fields })],
      { organizer: 'chief' },
      { '.aios-core/agents/dev.md': 'Dev.', ...files },
    );
  const createWorkerSelection = (count) => ({
    workers: Array.from({ length: count }, (_, i) => ({ task: 'Work', agent: '@dev', instructions: `Part ${i}` })),
  });
  const options = { snapshot: 'start' };

  it('runs each with its task, persona and instructions, and lists their outputs', () => {
    const run = new EngineHarness(compileOrganizerWorkflow(), options);
    assert.match(run.running.get('split').background, /at most 3[^]*- work: Work\.[^]*- dev: Dev\./);
    const { work, inputs } = run.completeJob('split', createWorkerSelection(2)).running.get('workers-1[1]');
    assert.deepEqual(
      [work.action.instructions, work.action.persona, inputs],
      ['Work.', 'Dev.', { assignment: 'Part 1' }],
    );
    const { outputs } = run
      .completeJob('workers-1[1]', { found: 'b' })
      .completeJob('workers-1[0]', { found: 'a' }).report;
    assert.deepEqual(
      [Object.keys(outputs), outputs.found],
      [
        ['found', 'summary'],
        ['a', 'b'],
      ],
    );
  });

  it('has the join judge each worker, and merges only those that succeeded', () => {
    const finishWorker = (run, i) =>
      run.answer(`workers-1[${i}]`, { status: 'succeeded', outputs: {}, commit: `w${i}` });
    const run = new EngineHarness(
      compileOrganizerWorkflow({ merge_strategy: 'majority', early: true }),
      options,
    ).completeJob('split', createWorkerSelection(3));
    assert.deepEqual([...finishWorker(finishWorker(run, 2), 0).stoppingKeys], ['workers-1[1]']);
    assert.deepEqual(
      run
        .fail('workers-1[1]')
        .running.get('workers-1')
        .merge.sides.map(({ commit }) => commit),
      ['w0', 'w2'],
    );
    assert.equal(run.finish().ended, 'succeeded');
    assert.equal(
      new EngineHarness(compileOrganizerWorkflow(), options)
        .completeJob('split', createWorkerSelection(2))
        .fail('workers-1[0]')
        .finish().ended,
      'failed',
    );
  });

  const INVALID_SELECTIONS: [string, object, RegExp][] = [
    ['an unknown task', { workers: [{ task: 'wrok' }] }, /No task is named "wrok". Did you mean "work"/],
    ['an unknown agent', { workers: [{ task: 'work', agent: 'root' }] }, /No agent is named "root"/],
    ['too many workers', createWorkerSelection(4), /chose 4 workers, and must choose from 1 to 3/],
    ['another shape', { workers: 'all of them' }, /must be a list/],
  ];
  for (const [name, outputs, message] of INVALID_SELECTIONS) {
    it(`gets one chance to repair ${name}`, () => {
      const run = new EngineHarness(compileOrganizerWorkflow(), options).completeJob('split', outputs);
      assert.match(run.running.get('split').repair.feedback, message);
      assert.deepEqual([run.completeJob('split', outputs).ended, run.requestedJobKeys], ['failed', ['split', 'split']]);
    });
  }

  it('is not asked again on a resume, even when the project has gained a task', () => {
    const firstRun = new EngineHarness(compileOrganizerWorkflow(), options)
      .completeJob('split', createWorkerSelection(2))
      .completeJob('workers-1[0]')
      .fail('workers-1[1]');
    const resumedRun = new EngineHarness(compileOrganizerWorkflow({}, { '.aios-core/tasks/new.md': 'New.' }), {
      ...options,
      journal: firstRun.journalEvents,
    });
    assert.deepEqual(resumedRun.requestedJobKeys, ['workers-1[1]']);
  });
});
