import { execFileSync } from 'node:child_process';
import { runProcess, UNMEASURED } from './process';
import type { BenchmarkSubject } from './subject';
import { createRange } from './stats';
import { countSyncs } from './syncs';

const SLOW_RUN_THRESHOLD_MS = 10_000;
const MAX_SLOWDOWN_FACTOR = 3;

export interface RunSample {
  wallMs: number;
  runMs: number;
  peakMB: number;
}

export interface SubjectResult {
  name: string;
  /** One sample for each completed round. */
  samples: RunSample[];
  hasTimedOut: boolean;
  syncs?: number;
}

export interface ComparisonResult {
  title: string;
  /** The results of Batuta's subjects. */
  ours: SubjectResult[];
  /** The results of the baselines that Batuta is compared with. */
  baselines: SubjectResult[];
}

/** Measures `subjects` in interleaved rounds, so that a change in system load affects all of them equally. */
export function runComparison(
  title: string,
  roundCount: number,
  subjects: { ours: BenchmarkSubject[]; baselines: BenchmarkSubject[] },
): ComparisonResult {
  const results = new Map<BenchmarkSubject, SubjectResult>();
  const getResult = (subject: BenchmarkSubject): SubjectResult => results.get(subject)!;
  const allSubjects = [...subjects.ours, ...subjects.baselines];
  for (const subject of allSubjects) results.set(subject, { name: subject.name, samples: [], hasTimedOut: false });
  const [ours, baselines] = [subjects.ours.map(getResult), subjects.baselines.map(getResult)];
  const listActiveSubjects = (): BenchmarkSubject[] =>
    allSubjects.filter((subject) => !getResult(subject).hasTimedOut && !isTooSlow(getResult(subject), baselines));

  for (const round of createRange(roundCount)) {
    console.error(`${title}: round ${round + 1} of ${roundCount}`);
    // Odd rounds run in reverse order, so that no subject always follows the same one.
    for (const subject of round % 2 ? listActiveSubjects().reverse() : listActiveSubjects())
      recordSample(subject, round, getResult(subject));
  }
  for (const subject of listActiveSubjects()) getResult(subject).syncs = countSyncs(subject);
  return { title, ours, baselines };
}

function recordSample(subject: BenchmarkSubject, round: number, result: SubjectResult): void {
  const trial = subject.prepare(round);
  // Flush pending writes, which would otherwise be charged to the next subject that syncs.
  execFileSync('sync');
  const processResult = runProcess(trial);
  if (processResult)
    result.samples.push({
      wallMs: processResult.wallMs,
      runMs: trial.verify(processResult) ?? UNMEASURED,
      peakMB: processResult.peakMB,
    });
  else result.hasTimedOut = true;
}

/** Whether `result` is a baseline so much slower than the fastest that further rounds cannot affect a ratio. */
function isTooSlow(result: SubjectResult, baselines: SubjectResult[]): boolean {
  if (!baselines.includes(result) || result.samples.length === 0) return false;
  const getBestRunMs = ({ samples }: SubjectResult): number => Math.min(...samples.map(({ runMs }) => runMs));
  return (
    getBestRunMs(result) >
    Math.max(SLOW_RUN_THRESHOLD_MS, MAX_SLOWDOWN_FACTOR * Math.min(...baselines.map(getBestRunMs)))
  );
}
