import { estimateDurations } from '../../src/core/learning/durations';
import { summarizePastRun } from '../../src/core/learning/history';
import { computeSum } from '../../src/core/base/lists';
import { compileStages, createForkStage } from './in-memory';
import { createRandom } from './random';
import { runWithVirtualClock } from './virtual-run';

const MAX_PARALLEL_JOBS = 4;
/** The log-scale deviation of both a stage's median duration and its run-to-run noise. Combined, they give 0.8. */
const SIGMA = 0.8 / Math.SQRT2;

/** Each workload selects a stage's dependencies from the earlier `layers`. */
export const WORKLOADS = {
  mixed: (random, layers) =>
    random.sampleUniform() < 0.15
      ? layers.at(-1)
      : Array.from({ length: random.sampleInteger(1, 3) }, () =>
          random.oneOf(random.sampleUniform() < 0.7 ? layers.at(-1) : layers.flat()),
        ),
  loose: (random, layers) => Array.from({ length: random.sampleInteger(1, 2) }, () => random.oneOf(layers.flat())),
  dense: (_luck, layers) => layers.at(-1),
};

/**
 * Simulates a random workflow `historyRunCount` times, then returns each policy's makespan divided by the lower bound.
 */
export function simulateScheduling(workload: keyof typeof WORKLOADS, seed: number, historyRunCount: number) {
  const random = createRandom(seed);
  const depth = random.sampleInteger(3, 8);
  const depths = Array.from({ length: random.sampleInteger(10, 60) }, (_, i) =>
    i < depth ? i : random.sampleInteger(0, depth - 1),
  );
  const layers = [...Map.groupBy(depths.keys(), (i) => depths[i]).values()].map((layer) => layer.map((i) => `s${i}`));
  const stages = layers.flatMap((layer, i) =>
    layer.map((id) => ({
      id,
      run: id,
      needs: i === 0 ? [] : [...new Set(WORKLOADS[workload](random, layers.slice(0, i)))],
    })),
  );
  const medianDurations = new Map(stages.map(({ id }) => [id, 60_000 * random.sampleLogNormal(SIGMA)]));
  const sampleDurations = () =>
    new Map([...medianDurations].map(([id, ms]) => [id, ms * random.sampleLogNormal(SIGMA)]));
  const simulateRun = (workflow, durations, expected?) =>
    runWithVirtualClock(workflow, { parallel: MAX_PARALLEL_JOBS, expected }, ({ key }) => ({ ms: durations.get(key) }));

  const dataflow = compileStages(stages);
  const learned = estimateDurations(
    Array.from({ length: historyRunCount }, () => summarizePastRun(simulateRun(dataflow, sampleDurations()))),
  );
  const durations = sampleDurations();
  const endTimes = new Map();
  for (const { id, needs } of stages)
    endTimes.set(id, durations.get(id) + Math.max(0, ...needs.map((need) => endTimes.get(need))));
  const lowerBound = Math.max(...endTimes.values(), computeSum([...durations.values()]) / MAX_PARALLEL_JOBS);
  // With equal estimates, the scheduler starts stages in FIFO order.
  const equalEstimates = Object.fromEntries(stages.map(({ id }) => [id, { ms: 0, times: 1 }]));
  const layered = compileStages(layers.map((layer) => createForkStage(...layer.map((id) => ({ id, run: id })))));
  return {
    learned: simulateRun(dataflow, durations, learned).end / lowerBound,
    unlearned: simulateRun(dataflow, durations).end / lowerBound,
    firstCome: simulateRun(dataflow, durations, equalEstimates).end / lowerBound,
    barriers: simulateRun(layered, durations, equalEstimates).end / lowerBound,
  };
}
