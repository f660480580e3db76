import * as fc from 'fast-check';

const createStubCommand: (verb: string, output: string) => object = (verb) => ({ run: verb });
const STRATEGIES = ['all_success', 'any_success', 'majority'];

/**
 * Returns an arbitrary for stage lists of every form. Each command is "ok" or "fail", which `command` can map to a real
 * one. With `races`, a join may be early, so that the result depends on timing.
 */
export function generateRandomStages({ races = false, command = createStubCommand } = {}) {
  return fc.iterator(fc.noBias(fc.nat(99)), { minLength: Infinity }).map((stream) => {
    const samplePercent = () => stream.next().value as number;
    let nextId = 0;
    const generateBlock = (depth: number, inheritedOutputs: string[]): object[] => {
      const visibleOutputs = [...inheritedOutputs];
      return Array.from({ length: 1 + (samplePercent() % 3) + (depth ? 0 : 1) }).flatMap(() =>
        generateStages(depth, visibleOutputs),
      );
    };
    const generateLeaf = (visibleOutputs: string[]) => {
      const id = `s${nextId++}`;
      const inputs =
        visibleOutputs.length > 0
          ? { [visibleOutputs[samplePercent() % visibleOutputs.length]]: { optional: true } }
          : undefined;
      visibleOutputs.push(`${id}_out`);
      if (samplePercent() < 15) return { id, set: { [`${id}_out`]: `'${id}'` } };
      const options = {
        continue_on_error: samplePercent() < 30,
        condition: samplePercent() < 90,
        retries: samplePercent() < 20 ? 1 : 0,
      };
      return {
        id,
        ...command(samplePercent() < 12 ? 'fail' : 'ok', `${id}_out`),
        inputs,
        outputs: [`${id}_out`],
        ...options,
      };
    };
    const generateStages = (depth: number, visibleOutputs: string[]): object[] => {
      const kind = depth >= 2 ? 99 : samplePercent();
      const generateNestedBlock = () => generateBlock(depth + 1, visibleOutputs);
      if (kind < 25) {
        const branchScopes = Array.from({ length: 2 + (samplePercent() % 2) }, () => [...visibleOutputs]);
        const branches = branchScopes.map((scope) =>
          samplePercent() < 50 ? generateLeaf(scope) : { stages: generateBlock(depth + 1, scope) },
        );
        visibleOutputs.push(...branchScopes.flat());
        const join = {
          type: 'join',
          merge_strategy: STRATEGIES[samplePercent() % 3],
          early: races && samplePercent() < 60,
        };
        return [{ type: 'fork', parallel_tasks: branches }, ...(samplePercent() < 85 ? [join] : [])];
      }
      if (kind < 33)
        return [
          {
            type: 'conditional',
            condition: samplePercent() < 50,
            if_true: generateNestedBlock(),
            if_false: generateNestedBlock(),
          },
        ];
      if (kind < 41) {
        const counterName = `n${nextId++}`;
        return [
          { set: { [counterName]: 0 } },
          {
            type: 'loop',
            until: `${counterName} >= 2`,
            stages: [...generateNestedBlock(), { set: { [counterName]: `${counterName} + 1` } }],
          },
        ];
      }
      if (kind < 49) {
        const listName = `list${nextId++}`;
        return [
          { set: { [listName]: [1, 2] } },
          { for_each: listName, as: `${listName}_item`, stages: generateNestedBlock() },
        ];
      }
      return [generateLeaf(visibleOutputs)];
    };
    const stages = generateBlock(0, []);
    return samplePercent() < 30 ? [...stages, { ...generateLeaf([]), needs: [] }] : stages;
  });
}
