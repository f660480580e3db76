import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { compileWorkflow } from '../../../src/core/compiler/compile';
import { buildOutline } from '../../../src/core/compiler/build-outline';
import {
  createCommandStage,
  compileStages,
  createForkStage,
  createJoinStage,
  MAIN_WORKFLOW_PATH,
  createInMemoryProject,
  formatWorkflowYaml,
} from '../../support/in-memory';

const listEdges = (stages) =>
  compileStages(stages).outline.edges.map(
    ({ from, to, guard, back }) => `${from} ${back ? '↺' : (guard ?? '→')} ${to}`,
  );

function compileValidPlan(text: string, files = {}) {
  const { plan, diagnostics } = compileWorkflow(
    createInMemoryProject({ [MAIN_WORKFLOW_PATH]: text, ...files }),
    MAIN_WORKFLOW_PATH,
  );
  assert.deepEqual(diagnostics, []);
  return plan!;
}

describe('the plan', () => {
  it('orders a stage after the one before it, or only after its needs', () => {
    const stages = [
      createCommandStage('a'),
      createCommandStage('b'),
      createCommandStage('c', { needs: [] }),
      createCommandStage('d', { needs: ['a', 'c'] }),
    ];
    assert.deepEqual(listEdges(stages), ['a → b', 'a → d', 'c → d']);
  });

  it('names a stage after its task, else after its type, and never takes an id that the author chose', () => {
    const stages = [
      { task: 'work' },
      { task: 'WORK.md' },
      { task: 'work' },
      { run: 'x' },
      createCommandStage('command-1'),
      createForkStage({ set: { a: 1 } }),
    ];
    assert.deepEqual(
      compileStages(stages).outline.stages.map(({ id }) => id),
      ['work', 'WORK', 'work-2', 'command-2', 'command-1', 'fork-1', 'set-1', 'join-1'],
    );
  });

  it('joins the branches that wait_for leaves out at the end', () => {
    assert.deepEqual(
      listEdges([
        createForkStage(createCommandStage('a'), createCommandStage('b')),
        createJoinStage({ wait_for: 'a' }),
        createCommandStage('c'),
      ]),
      [...['fork-1 → a', 'fork-1 → b', 'a → join', 'join → c', 'c → join-1', 'b → join-1']],
    );
  });

  it('has guarded edges for a conditional and a bounded back edge for a loop', () => {
    const loop = {
      id: 'l',
      type: 'loop',
      until: 'done',
      max_turns: 3,
      stages: [createCommandStage('a'), createCommandStage('b')],
    };
    const stages = [{ id: 'if', type: 'conditional', condition: 'go', if_true: [loop] }, createCommandStage('end')];
    assert.deepEqual(listEdges(stages), ['a → b', 'b ↺ a', 'if true a', 'b → end', 'if false end']);
    assert.deepEqual(compileStages(stages).outline.edges[1].back, { loop: 'l', maxTurns: 3 });
  });

  it('takes free names as run inputs, typed by their use', () => {
    const stages = [
      createCommandStage('a', {
        condition: "!quick && size > 3 && env == 'x' && files.all(f, f != '')",
        inputs: ['codebase'],
      }),
      createCommandStage('b', { for_each: 'packages', inputs: ['item', { hint: { optional: true } }] }),
    ];
    assert.deepEqual(
      compileStages(stages).plan.inputs.map(({ name, type, optional }) => `${name}${optional ? '?' : ''} ${type}`),
      ['quick boolean', 'size number', 'env text', 'files text', 'packages json', 'hint? text'],
    );
  });

  it('keeps numbers and booleans in commands and defaults as they were typed', () => {
    const plan = compileValidPlan(
      'workflow:\n  inputs: { v: { type: text, default: 1.10 } }\n  stages: [run: true, run: [sleep, 0.10, 007]]',
    );
    assert.deepEqual(
      plan.body.map(({ work }) => work.action.command),
      ['true', ['sleep', '0.10', '007']],
    );
    assert.equal(plan.inputs[0].default, '1.10');
  });

  it("finds a task in any case or Unicode form, in the workflow's own library first", () => {
    const file = 'squads/red/workflows/w.yaml';
    const project = createInMemoryProject({
      [file]: formatWorkflowYaml([{ task: 'Revisão' }, { task: 'shared' }]),
      '.aios-core/tasks/revisão.md': 'general',
      [`squads/red/tasks/${'revisão'.normalize('NFD')}.md`]: 'own',
      'team/tasks/deep/shared.md': 'configured',
      '.batuta/config.yaml': 'folders: [./team/]',
    });
    const { plan } = compileWorkflow(project, file);
    assert.deepEqual(
      plan!.body.map(({ work }) => work.action.instructions),
      ['own', 'configured'],
    );
  });

  it('reads anchors and merge keys', () => {
    const plan = compileValidPlan(
      'workflow:\n  stages:\n    - &base { run: x, retries: 2 }\n    - { <<: *base, run: y }',
    );
    assert.deepEqual(
      plan.body.map(({ work }) => [work.action.command, work.retries]),
      [
        ['x', 2],
        ['y', 2],
      ],
    );
  });

  it('draws or explains a file at every point of being typed or damaged', () => {
    const fullText = formatWorkflowYaml([
      createCommandStage('a', { outputs: { n: 'number' } }),
      createForkStage(
        { id: 'g', stages: [{ type: 'loop', until: 'n > 1', stages: [{ set: { n: 'n + 1' } }] }] },
        createCommandStage('e', { for_each: 'xs', needs: 'a' }),
      ),
      createJoinStage({ wait_for: ['g'], organizer_merges: ['n'], outputs: ['r'] }),
      {
        type: 'conditional',
        condition: 'n == 2',
        if_true: [createCommandStage('t')],
        if_false: [{ workflow: 'main' }],
      },
    ]);
    const textsWithDeletion = fc
      .tuple(fc.nat(fullText.length), fc.nat(30))
      .map(([offset, deletedLength]) => fullText.slice(0, offset) + fullText.slice(offset + deletedLength));
    const truncatedTexts = fc.nat(fullText.length).map((offset) => fullText.slice(0, offset));
    const property = fc.property(fc.oneof(textsWithDeletion, truncatedTexts), (text) => {
      const project = createInMemoryProject({ [MAIN_WORKFLOW_PATH]: text });
      const { plan, diagnostics } = compileWorkflow(project, MAIN_WORKFLOW_PATH);
      assert.ok(plan || diagnostics.length > 0);
      const { stages = [], edges = [] } = plan ? buildOutline(project, plan) : {};
      const ids = new Set(stages.map(({ id }) => id));
      assert.equal(ids.size, stages.length);
      assert.ok(edges.every(({ from, to }) => ids.has(from) && ids.has(to)));
    });
    fc.assert(property, { seed: 1, numRuns: 1500 });
  });
});
