import { MAX_SAMPLED_RUN_COUNT } from '../../src/core/learning/durations';
import { simulateVariantSelection, SUCCESS_SCENARIOS } from '../../test/support/variant-simulation';
import { simulateScheduling, WORKLOADS } from '../../test/support/scheduling';
import { computeMedian, createRange, computeSum } from '../measure/stats';
import { formatInteger } from '../report/format';
import type { SuiteResult, ReportRow } from '../report/rows';

const WORKFLOW_COUNT = 2000;
const FIRST_SEED = 500_000;
const [SEED_COUNT, RUN_COUNT] = [50, 200];

function createSchedulingRow(workload: keyof typeof WORKLOADS): ReportRow {
  const results = createRange(WORKFLOW_COUNT).map((i) =>
    simulateScheduling(workload, FIRST_SEED + i, MAX_SAMPLED_RUN_COUNT),
  );
  const getMedianRatio = (policy: keyof (typeof results)[number]): number =>
    computeMedian(results.map((result) => result[policy]));
  const formatMedianRatio = (policy: keyof (typeof results)[number]): string => `${getMedianRatio(policy).toFixed(3)}x`;
  return {
    label: `Makespan over its bound, ${formatInteger(WORKFLOW_COUNT)} ${workload} workflows, simulated`,
    ours: `${formatMedianRatio('learned')}, and ${formatMedianRatio('unlearned')} with no history`,
    against: `first come ${formatMedianRatio('firstCome')}, barriers ${formatMedianRatio('barriers')}`,
  };
}

function createVariantRow(scenario: keyof typeof SUCCESS_SCENARIOS): ReportRow {
  const computeSuccessPercent = (policy: 'bandit' | 'uniform'): number =>
    (100 *
      computeSum(
        createRange(SEED_COUNT).map((i) => simulateVariantSelection(scenario, FIRST_SEED + i, RUN_COUNT, policy)),
      )) /
    SEED_COUNT;
  const [bandit, uniform] = [computeSuccessPercent('bandit'), computeSuccessPercent('uniform')];
  return {
    label: `Successes in ${RUN_COUNT} runs of 3 variants, ${scenario}, simulated`,
    ours: `${bandit.toFixed(1)}%`,
    against: `uniform ${uniform.toFixed(1)}%`,
  };
}

export function runBenchmarks(): Promise<SuiteResult> {
  const workloads = Object.keys(WORKLOADS) as (keyof typeof WORKLOADS)[];
  const scenarios = Object.keys(SUCCESS_SCENARIOS) as (keyof typeof SUCCESS_SCENARIOS)[];
  return Promise.resolve({ rows: [...workloads.map(createSchedulingRow), ...scenarios.map(createVariantRow)] });
}
