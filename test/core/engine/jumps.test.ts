import assert from 'node:assert/strict';
import { compileWorkflow } from '../../../src/core/compiler/compile';
import {
  createCommandStage,
  compileStages,
  createForkStage,
  MAIN_WORKFLOW_PATH,
  createInMemoryProject,
  EngineHarness,
  startEngine,
  formatWorkflowYaml,
} from '../../support/in-memory';

const listDiagnosticRules = (stages) =>
  compileWorkflow(
    createInMemoryProject({ [MAIN_WORKFLOW_PATH]: formatWorkflowYaml(stages) }),
    MAIN_WORKFLOW_PATH,
  ).diagnostics.map(({ rule }) => rule);
const createLoop = (stages, fields = {}) => ({ id: 'loop', type: 'loop', stages, ...fields });

describe('jumps', () => {
  it('take the first that applies, and skip what lies between', () => {
    const goto = [{ when: "way == 'far'", to: 'end' }, { when: "way == 'near'", to: 'c' }, { fail: 'Lost.' }];
    const runWithOutput = (way) =>
      startEngine([
        createCommandStage('a', { outputs: ['way'], goto }),
        createCommandStage('b'),
        createCommandStage('c'),
      ]).completeJob('a', { way });
    assert.equal(runWithOutput('far').finish().formatStatuses('b', 'c'), 'skipped skipped');
    assert.equal(runWithOutput('near').finish().formatStatuses('b', 'c'), 'skipped succeeded');
    assert.deepEqual([runWithOutput('other').ended, runWithOutput('other').requestedJobKeys], ['failed', ['a']]);
  });

  it('go back after a failure only as often as they may', () => {
    const run = startEngine([
      createLoop([createCommandStage('make'), createCommandStage('test', { on_failure: { to: 'make', max: 1 } })]),
      createCommandStage('ship'),
    ]);
    for (let iteration = 0; iteration < 2; iteration++) run.completeJob(run.keys[0]).fail(run.keys[0]);
    assert.deepEqual([run.ended, run.requestedJobKeys.length], ['failed', 4]);
  });

  it('count turns, and leave a loop at its end', () => {
    const run = startEngine([
      createLoop([createCommandStage('a', { goto: { when: 'turn < 3', to: 'a' } })], { counter: 'turn' }),
      createCommandStage('b'),
    ]);
    assert.deepEqual(
      [run.finish().ended, run.requestedJobKeys.length, run.requestedJobKeys.at(-1)],
      ['succeeded', 4, 'b'],
    );
  });

  it('are refused where they have no one way to go', () => {
    assert.deepEqual(listDiagnosticRules([createCommandStage('a'), createCommandStage('b', { goto: 'a' })]), ['cycle']);
    assert.deepEqual(listDiagnosticRules([createCommandStage('a', { goto: 'nowhere' })]), ['unknown-stage']);
    assert.deepEqual(
      listDiagnosticRules([
        createForkStage(createCommandStage('a', { goto: 'c' }), createCommandStage('b')),
        createCommandStage('c'),
      ]),
      ['fork-join'],
    );
    assert.deepEqual(listDiagnosticRules([createLoop([createCommandStage('a')])]), ['missing-key']);
  });
});

describe('a stage that asks', () => {
  const stages = [
    createCommandStage('a', { ask: 'Do it?', on_skip: 'c' }),
    createCommandStage('b'),
    createCommandStage('c'),
  ];

  it('runs on a yes, and is skipped on a no', () => {
    assert.deepEqual(startEngine(stages).keys, []);
    assert.deepEqual(startEngine(stages).reply('a', 'yes').finish().requestedJobKeys, ['a', 'b', 'c']);
    assert.deepEqual(startEngine(stages).reply('a', 'no').finish().requestedJobKeys, ['c']);
  });

  it('is not asked again by a resume', () => {
    const { journalEvents: facts } = startEngine(stages).reply('a', 'no');
    assert.deepEqual(new EngineHarness(compileStages(stages), { journal: facts }).keys, ['c']);
  });
});
