import assert from 'node:assert/strict';
import { type SubjectResult, runComparison } from '../measure/comparison';
import { createNormalSampler } from '../../test/support/random';
import { computeMedian, createRange, computeSum } from '../measure/stats';
import { formatMs, formatRatio } from '../report/format';
import { type SuiteResult, getMedianMetric, TIMEOUT_LABEL, formatSyncCounts } from '../report/rows';
import { createBatutaSubject, type Workload } from '../subjects/batuta';
import { createPeerSubjects } from '../subjects/peers';

const [BRANCH_COUNT, STAGE_COUNT, SEED_COUNT] = [8, 4, 5];
const [MEDIAN_MS, SIGMA] = [100, 1];

/** Returns a log-normal duration in ms for each stage of each branch, seeded by `round`. */
function sampleDurations(round: number): number[][] {
  const normal = createNormalSampler(round + 1);
  return createRange(BRANCH_COUNT).map(() =>
    createRange(STAGE_COUNT).map(() => Math.round(MEDIAN_MS * Math.exp(SIGMA * normal()))),
  );
}

const computeCriticalPathMs = (round: number): number => Math.max(...sampleDurations(round).map(computeSum));

/** Returns each stage's `sleep` command. The peers spawn the same processes, so every subject has the same overhead. */
const buildCommands = (round: number): string[][][] =>
  sampleDurations(round).map((branch) => branch.map((duration) => ['sleep', String(duration / 1000)]));

function createForkWorkload(round: number): Workload {
  const branches = buildCommands(round).map((branch, b) => ({
    id: `b${b}`,
    stages: branch.map((run, s) => ({ id: `b${b}s${s}`, run })),
  }));
  return {
    workflow: { stages: [{ type: 'fork', parallel_tasks: branches }, { type: 'join' }] },
    flags: ['--max-parallel', String(BRANCH_COUNT * STAGE_COUNT)],
    keys: branches.flatMap(({ stages }) => stages.map(({ id }) => id)),
  };
}

/** Returns the makespan divided by the critical path, for each seed. */
function computeMakespanRatios({ name, samples }: SubjectResult): number[] {
  const ratios = samples.map(({ runMs }, round) => runMs / computeCriticalPathMs(round));
  assert(Math.min(...ratios) >= 1, `${name} beat the critical path, so it did not run its stages in order.`);
  return ratios;
}

function formatMedianRatio(result: SubjectResult): string {
  return result.hasTimedOut ? TIMEOUT_LABEL : formatRatio(computeMedian(computeMakespanRatios(result)), 3);
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const comparison = runComparison('Uneven branches', SEED_COUNT, {
    ours: [createBatutaSubject(createForkWorkload)],
    baselines: await createPeerSubjects((round) => ({
      shape: 'branches',
      argument: buildCommands(round),
      stages: BRANCH_COUNT * STAGE_COUNT,
    })),
  });
  const [ours, { baselines }] = [comparison.ours[0]!, comparison];
  const row = {
    label: `${comparison.title}, makespan`,
    ours: ours.hasTimedOut ? TIMEOUT_LABEL : formatMs(getMedianMetric(ours, 'runMs')),
    against: `critical path ${formatMs(computeMedian(createRange(SEED_COUNT).map(computeCriticalPathMs)))}`,
    ratio: ours.hasTimedOut
      ? undefined
      : `${formatMedianRatio(ours)}, worst ${formatRatio(Math.max(...computeMakespanRatios(ours)), 3)}`,
    syncs: formatSyncCounts(ours),
  };
  const baselineRows = baselines.map((baseline) => ({
    label: `${comparison.title}, over the critical path`,
    ours: formatMedianRatio(ours),
    against: `${baseline.name} ${formatMedianRatio(baseline)}`,
    syncs: formatSyncCounts(ours, baseline),
  }));
  return { rows: [row, ...baselineRows], comparisons: [comparison] };
}
