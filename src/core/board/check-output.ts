/** A test runner's count of failures, as in "3 failed", "2 failing", "ℹ fail 3" or "Failures: 3". */
const FAILURE_COUNT_PATTERN =
  /(?<![\w./:-])(\d+) (?:failed|failing|fail|errors?)\b|\b(?:fail|failed|failures|errors)[:=]? ?(\d+)\b/gi;
/** Go prints no count, but one such line for each test that fails. */
const GO_FAILURE_PATTERN = /^\s*--- FAIL: /gm;

/** Sums the failure counts in a check's `output`. Only a comparison of two outputs of the same command is meaningful. */
export function countReportedFailures(output: string): number {
  const counts = [...output.matchAll(FAILURE_COUNT_PATTERN)].map(([, before, after]) => Number(before ?? after));
  return counts.reduce((total, count) => total + count, output.match(GO_FAILURE_PATTERN)?.length ?? 0);
}
