import { type SubjectResult, type ComparisonResult, runComparison } from '../measure/comparison';
import type { BenchmarkSubject } from '../measure/subject';
import { formatInteger } from '../report/format';
import { type SuiteResult, getMedianMetric, TIMEOUT_LABEL, type ReportRow } from '../report/rows';
import { CLI_PATH } from '../subjects/build';
import {
  OutputVolumeProject,
  OUTPUT_MB,
  type RunnerType,
  RUNNER_TYPES,
  type OutputVolume,
} from '../subjects/output-volume-project';

function createOutputSubject(runner: RunnerType, volume: OutputVolume): BenchmarkSubject {
  return {
    name: `Batuta, ${volume}`,
    prepare() {
      const project = new OutputVolumeProject(runner);
      return {
        args: [CLI_PATH, 'run', volume, '--json'],
        cwd: project.root,
        env: project.env,
        verify: ({ stdout }) => project.verify(JSON.parse(stdout).id, volume),
      };
    },
  };
}

/** Reports the maximum peak RSS of the noisy runs, minus the median of the quiet runs. */
function createAddedMemoryRow({ title, ours }: ComparisonResult): ReportRow {
  const [noisy, quiet] = ours as [SubjectResult, SubjectResult];
  const baselineMB = getMedianMetric(quiet, 'peakMB');
  const addedMB = Math.max(...noisy.samples.map(({ peakMB }) => peakMB)) - baselineMB;
  return {
    label: `${title}, added peak RSS`,
    ours: noisy.hasTimedOut ? TIMEOUT_LABEL : `${formatInteger(addedMB)} MB`,
    against: `${formatInteger(baselineMB)} MB in all with no output`,
  };
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const comparisons = RUNNER_TYPES.map((runner) =>
    runComparison(`${OUTPUT_MB} MB from a ${runner} runner`, 3, {
      ours: [createOutputSubject(runner, 'noisy'), createOutputSubject(runner, 'quiet')],
      baselines: [],
    }),
  );
  return { rows: comparisons.map(createAddedMemoryRow), comparisons };
}
