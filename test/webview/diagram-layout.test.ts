import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { computeDiagramLayout } from '../../webview/diagram/layout';
import { createCommandStage, compileStages, createForkStage } from '../support/in-memory';
import { generateRandomStages } from '../support/random-plan';

describe("the diagram's layout", () => {
  it('puts branches side by side, in the order written', () => {
    const { stages } = computeDiagramLayout(
      compileStages([createForkStage(createCommandStage('c'), createCommandStage('a'), createCommandStage('b'))])
        .outline,
    );
    const branches = stages.filter(({ stage }) => stage.kind === 'command').sort((a, b) => a.x - b.x);
    assert.deepEqual(
      branches.map(({ stage, y }) => [stage.id, y]),
      ['c', 'a', 'b'].map((id) => [id, branches[0].y]),
    );
  });

  it('places every stage of a random plan, with no two cards overlapping', () => {
    const property = fc.property(generateRandomStages(), (stageDefinitions) => {
      const { outline } = compileStages(stageDefinitions);
      const { stages } = computeDiagramLayout(outline);
      assert.equal(stages.length, outline.stages.length);
      const cards = stages.filter(({ stage }) => !['group', 'loop', 'workflow'].includes(stage.kind));
      for (const [i, a] of cards.entries()) {
        for (const b of cards.slice(i + 1)) {
          const isDisjoint =
            a.x + a.width <= b.x || b.x + b.width <= a.x || a.y + a.height <= b.y || b.y + b.height <= a.y;
          assert.ok(isDisjoint, `${a.stage.id} overlaps ${b.stage.id}`);
        }
      }
    });
    fc.assert(property, { seed: 6, numRuns: 100 });
  });
});
