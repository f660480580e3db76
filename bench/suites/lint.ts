import { lintProject } from '../../src/app/lint/lint';
import { Sandbox } from '../../test/support/sandbox';
import { runComparison, type ComparisonResult } from '../measure/comparison';
import { computeMedian, computePercentile } from '../measure/stats';
import { formatMs, formatRatio, formatInteger } from '../report/format';
import { type SuiteResult, getMedianMetric, PEER_TARGET, type ReportRow, createTimeRow } from '../report/rows';
import { timeKeystrokes } from '../subjects/keystrokes';
import { createLintSubject, copyCorpusTasks, replicateTasks, type TaskFileSet } from '../subjects/lint-project';
import { createMarkdownlintSubject, createValeSubject } from '../subjects/linters';

const ROUND_COUNT = 7;
const SCALE = 10;

const formatFileCount = ({ files }: TaskFileSet): string => `${formatInteger(files.length)} task files`;

function createKeystrokeRow(label: string, { project, files }: TaskFileSet): ReportRow {
  const getByteSize = (file: string): number => Buffer.byteLength(project.read(file));
  const largest = files.toSorted((a, b) => getByteSize(b) - getByteSize(a))[0]!;
  const samples = timeKeystrokes(project, largest);
  const p95 = computePercentile(samples, 0.95);
  return {
    label: `Re-lint after a keystroke, ${label} (${formatInteger(getByteSize(largest) / 1000)} kB)`,
    ours: `p95 ${p95.toFixed(2)} ms, median ${computeMedian(samples).toFixed(2)} ms`,
  };
}

function measureScaling(tasks: TaskFileSet): { rows: ReportRow[]; scaled: ComparisonResult } {
  const fileSets = [replicateTasks(tasks, SCALE), replicateTasks(tasks, 1), { project: new Sandbox(), files: [] }];
  const scaled = runComparison(`Lint ${SCALE} times the files`, ROUND_COUNT, {
    ours: fileSets.map((fileSet) => createLintSubject(fileSet, formatFileCount(fileSet))),
    baselines: [],
  });
  const [largeSetMs, smallSetMs, startupMs] = scaled.ours.map((side) => getMedianMetric(side, 'wallMs')) as [
    number,
    number,
    number,
  ];
  const netRow = {
    // Startup time is constant, so including it understates the scaling ratio.
    label: `${scaled.title}, less a run on no files`,
    ours: formatMs(largeSetMs - startupMs),
    against: `${scaled.ours[1]!.name} ${formatMs(smallSetMs - startupMs)}`,
    ratio: `${formatRatio((largeSetMs - startupMs) / (smallSetMs - startupMs))} the time`,
  };
  return {
    rows: [createTimeRow(scaled.title, 'wallMs', scaled.ours[0]!, [scaled.ours[1]!], 'cost'), netRow],
    scaled,
  };
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const tasks = copyCorpusTasks();
  const { side, accepted } = await createValeSubject(tasks);
  const comparisons = [
    { title: `Lint the ${formatFileCount(accepted)} that Vale accepts`, linted: accepted, baseline: side },
    { title: `Lint all ${formatFileCount(tasks)}`, linted: tasks, baseline: await createMarkdownlintSubject(tasks) },
  ].map(({ title, linted, baseline }) => {
    const comparison = runComparison(title, ROUND_COUNT, { ours: [createLintSubject(linted)], baselines: [baseline] });
    return { comparison, row: createTimeRow(title, 'wallMs', comparison.ours[0]!, comparison.baselines, PEER_TARGET) };
  });
  // A rule can skip a file that lacks its keywords, so the largest file may not be the slowest.
  const filesWithFindings = lintProject(tasks.project.root, tasks.files, false).findings.map(({ file }) => file);
  const keystrokeRows = [
    createKeystrokeRow('largest file', tasks),
    createKeystrokeRow('largest with findings', { ...tasks, files: filesWithFindings }),
  ];
  const { rows, scaled } = measureScaling(tasks);
  return {
    rows: [...comparisons.map(({ row }) => row), ...keystrokeRows, ...rows],
    comparisons: [...comparisons.map(({ comparison }) => comparison), scaled],
  };
}
