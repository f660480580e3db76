import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { compileWorkflow } from '../../../src/core/compiler/compile';
import { buildOutline } from '../../../src/core/compiler/build-outline';
import { isPredecessor, walkWorkDefinitions } from '../../../src/core/plan/plan';
import { MAIN_WORKFLOW_PATH, createInMemoryProject, EngineHarness } from '../../support/in-memory';

const FILES = {
  '.aios-core/tasks/build.md': 'Build it.',
  '.aios-core/tasks/check.md': 'Check it.',
  '.aios-core/agents/dev.md': 'You develop.',
  '.aios-core/agents/qa.md': 'You test.',
};

function compileAiosWorkflow(definition, files = {}, file = MAIN_WORKFLOW_PATH) {
  const text = typeof definition === 'string' ? definition : stringify(definition, { aliasDuplicateObjects: false });
  const project = createInMemoryProject({ ...FILES, [file]: text, ...files });
  const { plan, diagnostics } = compileWorkflow(project, file);
  return {
    plan,
    found: diagnostics.map(
      (diagnostic) => `${diagnostic.severity} ${diagnostic.rule} ${text.slice(diagnostic.start, diagnostic.end)}`,
    ),
    agents: [...walkWorkDefinitions(plan ?? { body: [] })].flatMap(({ work: { action } }) =>
      action.kind === 'agent' ? action : [],
    ),
    run: (inputs = {}) => new EngineHarness({ plan, outline: buildOutline(project, plan!) }, { inputs }),
  };
}

const compileSequence = (steps, fields = {}) => compileAiosWorkflow({ workflow: { ...fields, sequence: steps } });
const createStep = (id, fields = {}) => ({ id, agent: 'dev', action: `Do ${id}`, ...fields });
const getPromptText = (run) => run.report.needs.map(({ message }) => message).join('\n');

describe('AIOS and BMAD workflows', () => {
  const [build, check] = [
    { agent: 'dev', task: 'build' },
    { agent: 'qa', task: 'check' },
  ];
  const forms = {
    'a sequence': { workflow: { sequence: [build, check] } },
    'no wrapper': { name: 'x', steps: [build, check] },
    'a list beside the wrapper': { workflow: { id: 'x' }, phases: [build, check] },
    'a map': { workflow: { phases: { one: build, two: check } } },
    'nested lists': { phases: [{ id: 'all', sub_phases: [{ tasks: [build] }, { steps: [check] }] }] },
    'a phase whose tasks are names': {
      phases: [
        { agent: 'dev', tasks: ['build.md'] },
        { agents: ['qa'], tasks: ['check'] },
      ],
    },
    'other keys': {
      steps: [
        { executor: '@dev', task_file: 'tasks/build.md' },
        { agents: ['@qa'], uses: 'check.md' },
      ],
    },
  };
  for (const [name, form] of Object.entries(forms))
    it(`give the same stages from ${name}`, () => {
      const { found: diagnosticSummaries, agents } = compileAiosWorkflow(form);
      assert.deepEqual(
        [diagnosticSummaries, agents.map(({ agent, task }) => `${agent} ${task}`)],
        [[], ['dev build', 'qa check']],
      );
      assert.equal(agents[0].persona, 'You develop.');
    });

  it("take a squad's own task first", () => {
    const squadFiles = { 'squads/s/tasks/build.md': "The squad's way." };
    assert.match(
      JSON.stringify(compileAiosWorkflow({ steps: [build] }, squadFiles, 'squads/s/workflows/w.yaml').agents),
      /The squad's way/,
    );
  });

  it('tell the agent what no key of ours stands for, with the config written in', () => {
    const { agents } = compileSequence([createStep('a', { tone: 'Be ${config.mood}', notes: 'Twice.' })], {
      config: { mood: 'calm' },
    });
    assert.match(agents[0].instructions!, /action: Do a\ntone: Be calm\nnotes: Twice\./);
  });

  it('pass on what a step creates, and take an unknown placeholder as a run input', () => {
    const steps = [
      createStep('a', { creates: 'prd.md' }),
      createStep('b', { requires: 'prd.md', inputs: { story: '{storyId}' } }),
    ];
    const run = compileSequence(steps).run({ storyId: '7' }).completeJob('a', { prd: 'docs/prd.md' });
    assert.deepEqual(run.running.get('b').inputs, { prd: 'docs/prd.md', storyId: '7' });
  });

  it('run in parallel what is written so, and wait for what is depended on', () => {
    const listConcurrentPairs = (steps) => {
      const stages = [...walkWorkDefinitions(compileSequence(steps).plan!)].map(({ stage }) => stage);
      return stages.flatMap((a, i) => stages.slice(i + 1).flatMap((b) => (isPredecessor(a, b) ? [] : a.id + b.id)));
    };
    assert.deepEqual(
      listConcurrentPairs([createStep('a', { parallel: true }), createStep('b', { parallel: true }), createStep('c')]),
      ['ab'],
    );
    assert.deepEqual(
      listConcurrentPairs([
        createStep('a'),
        createStep('b', { depends_on: ['a'] }),
        createStep('c', { depends_on: 'a' }),
      ]),
      ['bc'],
    );
    assert.deepEqual(listConcurrentPairs([{ parallel: [createStep('a'), createStep('b')] }]), ['ab']);
  });

  it('understand ===, AND and OR', () => {
    const steps = [
      createStep('a', { outputs: ['size', 'risk'] }),
      createStep('b', { condition: "size === 'L' AND (risk === 'x' OR risk === 'y')" }),
    ];
    const listRunningKeys = (size, risk) => compileSequence(steps).run().completeJob('a', { size, risk }).keys;
    assert.deepEqual(
      [listRunningKeys('L', 'y'), listRunningKeys('L', 'z'), listRunningKeys('S', 'x')],
      [['b'], [], []],
    );
  });

  it('ask about a condition in plain words, an optional step and a repeat, when they are reached', () => {
    const run = compileSequence([
      createStep('a'),
      createStep('b', { condition: 'user_wants_review' }),
      createStep('c', { optional: true }),
    ]).run();
    assert.equal(getPromptText(run), '');
    assert.match(getPromptText(run.completeJob('a')), /user wants review/);
    assert.match(getPromptText(run.reply('b', 'no')), /Run c\? It is optional/);
    const repeatingRun = compileSequence([createStep('a', { repeats: 'for_each_epic' })]).run();
    assert.match(getPromptText(repeatingRun.completeJob(repeatingRun.keys[0])), /repeats for each epic/);
  });

  it('turn a way back into a loop with a bound', () => {
    const run = compileSequence([createStep('a'), createStep('b', { on_failure: { next: 'a' } })]).run();
    while (!run.ended) run.completeJob(run.keys[0]).fail(run.keys[0]);
    assert.deepEqual([run.ended, run.requestedJobKeys.length], ['failed', 10]);
  });

  it('leave an agent free to give a value that no rule names', () => {
    const rules = [
      { condition: "v == 'OK'", next: 'end' },
      { condition: "v == 'STUCK'", action: 'halt' },
    ];
    const getFirstOutput = (condition_check) =>
      compileSequence([createStep('a', { outputs: ['v'], condition_check }), createStep('b')])
        .run()
        .running.get('a').outputs[0];
    assert.equal(getFirstOutput(rules).oneOf, undefined);
    assert.deepEqual(getFirstOutput([...rules, { condition: "v == 'FIX'", next: 'b' }]).oneOf, ['OK', 'STUCK', 'FIX']);
  });

  for (const [key, value] of Object.entries({ on_conflict: 'merge', while: 'x', on_skip: 'elsewhere', timeout: 5 }))
    it(`name "${key}" when they cannot carry it out, and stop to ask`, () => {
      const { found: diagnosticSummaries, run } = compileSequence([createStep('a', { [key]: value })]);
      assert.deepEqual(diagnosticSummaries, [`warning other-dialect ${key}`]);
      const activeRun = run();
      for (const runningKey of activeRun.keys) activeRun.completeJob(runningKey);
      assert.match(getPromptText(activeRun), new RegExp(`"${key}"[^]*main.yaml:\\d+`));
    });

  it('ask before one way out of a decision runs on into another', () => {
    const verdictSteps = [
      createStep('a', { on_verdict: { GO: 'ship', STOP: 'shelve' } }),
      createStep('ship'),
      createStep('shelve'),
    ];
    const runWithVerdict = (verdict) => compileSequence(verdictSteps).run().completeJob('a', { verdict });
    assert.deepEqual(runWithVerdict('STOP').finish().requestedJobKeys.at(-1), 'shelve');
    const activeRun = runWithVerdict('GO').completeJob('ship-step');
    assert.match(getPromptText(activeRun), /shelve is one of the ways on from a/);
    assert.deepEqual(
      [activeRun.reply('shelve-too', 'no').ended, activeRun.formatStatuses('shelve')],
      ['succeeded', 'skipped'],
    );
    const run = compileSequence([
      createStep('test', { on_failure: 'undo' }),
      createStep('ship'),
      createStep('undo'),
    ]).run();
    assert.match(getPromptText(run.completeJob('test').completeJob('ship-step')), /undo is one of the ways/);
  });

  it('make a parallel step wait for the file that it requires, and ask for no more than that file', () => {
    const steps = [
      createStep('a', { parallel: true, creates: 'one.md' }),
      createStep('b', { parallel: true, requires: 'one.md' }),
    ];
    const [a, b] = [...walkWorkDefinitions(compileSequence(steps).plan!)].map(({ stage }) => stage);
    assert.deepEqual([isPredecessor(a, b), a.outputs.map(({ name }) => name)], [true, ['one']]);
  });

  it('give each agent of a team its task', () => {
    for (const team of [
      {
        agents: [
          { id: 'dev', task: 'build' },
          { name: 'qa', task: 'check' },
        ],
      },
      { agents: ['dev', 'qa'], tasks: ['build', 'check'] },
    ])
      assert.deepEqual(
        compileSequence([team]).agents.map(({ agent, task }) => `${agent} ${task}`),
        ['dev build', 'qa check'],
      );
  });

  it("go back from a checkpoint, wait at the user's gate, and leave out what is not enabled", () => {
    const loopingRun = compileSequence([
      createStep('a'),
      createStep('b', { checkpoint: { criteria: ['Green'], on_fail: 'a' } }),
    ]).run();
    assert.match(loopingRun.completeJob(loopingRun.keys[0]).fail(loopingRun.keys[0]).keys[0], /^a#2/);
    const run = compileSequence([createStep('a', { enabled: false }), createStep('b', { human_gate: true })]).run();
    assert.deepEqual(
      [getPromptText(run.completeJob('b-step')), run.requestedJobKeys],
      ['Checkpoint of b. Go on?', ['b-step']],
    );
  });

  it('let the user pick one of several sequences', () => {
    const run = compileAiosWorkflow({
      workflow: { quick_sequence: [createStep('a')], full_sequence: [createStep('b')] },
    }).run();
    assert.deepEqual(run.reply('quick_sequence', 'yes').finish().requestedJobKeys, ['a']);
  });

  it('run no script', () => {
    const run = compileSequence([{ id: 'a', script: 'rm -rf x' }]).run();
    assert.deepEqual(run.requestedJobKeys, []);
    assert.match(getPromptText(run), /"script" is not run/);
  });

  it('get one message for no steps, or for broken YAML', () => {
    assert.deepEqual(compileAiosWorkflow({ workflow: { id: 'x', waves: 3, config: {} } }).found, [
      'error no-stages workflow',
    ]);
    assert.equal(compileAiosWorkflow('workflow:\n  sequence:\n    - agent: [dev\n').found.length, 1);
  });
});
