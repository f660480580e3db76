import { computeVariantHistory, summarizePastRun } from '../../src/core/learning/history';
import { computeMean } from '../../src/core/base/lists';
import { createRandom } from './random';
import { compileStages, createForcedVariantOptions } from './in-memory';
import { runWithVirtualClock } from './virtual-run';

const MAX_HISTORY_RUN_COUNT = 100;

/** Each scenario returns the success probability of three models, given the task's `size` and the runs' `progress`. */
export const SUCCESS_SCENARIOS = {
  steady: () => ({ a: 0.3, b: 0.55, c: 0.85 }),
  'by size': (size) => (size < 100 ? { a: 0.85, b: 0.55, c: 0.3 } : { a: 0.3, b: 0.55, c: 0.85 }),
  drifting: (_size, progress) => (progress < 0.5 ? { a: 0.85, b: 0.55, c: 0.3 } : { a: 0.3, b: 0.55, c: 0.85 }),
};

/** Simulates `runCount` runs of a stage with three variants, and returns the success rate under `policy`. */
export function simulateVariantSelection(
  scenario: keyof typeof SUCCESS_SCENARIOS,
  seed: number,
  runCount: number,
  policy: 'bandit' | 'uniform',
) {
  const random = createRandom(seed);
  const models = ['a', 'b', 'c'];
  const variants = models.map((model) => ({ model }));
  const workflow = compileStages([{ task: 'work', variants, context: 'size' }], { inputs: { size: 'number' } });
  const runHistory = [];
  for (let runIndex = 0; runIndex < runCount; runIndex++) {
    const size = random.sampleUniform() < 0.5 ? random.sampleInteger(10, 99) : random.sampleInteger(1000, 9999);
    const options =
      policy === 'bandit'
        ? { variantHistory: computeVariantHistory(runHistory.slice(0, MAX_HISTORY_RUN_COUNT), []) }
        : createForcedVariantOptions('work', models, random.oneOf(models));
    const trace = runWithVirtualClock(workflow, { inputs: { size }, ...options }, ({ work }) => ({
      ms: 60_000 * random.sampleLogNormal(0.4),
      result:
        random.sampleUniform() < SUCCESS_SCENARIOS[scenario](size, runIndex / runCount)[work.action.model]
          ? undefined
          : { status: 'failed', reason: 'No.' },
    }));
    runHistory.unshift(summarizePastRun(trace));
  }
  return computeMean(runHistory.map(({ status }) => Number(status === 'succeeded')))!;
}
