import { serializeRunReport } from '../../app/runs/run-json';
import { openRun } from '../../app/runs/stored-run';
import type { Project } from '../../core/project/project';
import { isPendingRequest } from '../../core/journal/input-request';
import { formatRunMetrics } from '../../core/journal/describe';
import type { RunReport, ExecutionStatus } from '../../core/journal/report';
import { stringifyValue } from '../../core/plan/value';
import { formatRequestDetails } from './user-prompts';
import { EXIT_CODES, stripControlCharacters, printToStdout, printJson, printToStderr } from './terminal';

const MAX_LOG_COUNT = 3;
const MAX_LOG_LINE_COUNT = 15;
const MAX_OUTPUT_LENGTH = 100;

export function getExitCode(status: ExecutionStatus): number {
  if (status === 'waiting') return EXIT_CODES.waiting;
  return status === 'succeeded' || status === 'running' ? EXIT_CODES.done : EXIT_CODES.failed;
}

/** Prints the run's failures, pending requests and suggested next command to stderr. Returns `report`. */
export function printNextSteps(project: Project, report: RunReport): RunReport {
  const { id, status, needs, changed } = report;
  if (status === 'failed') printFailureLogs(project, id);
  for (const request of needs.filter(isPendingRequest))
    printToStderr(
      stripControlCharacters(
        [`${request.key}: action required. ${request.message}`, ...formatRequestDetails(id, request)].join('\n  '),
      ),
    );
  if (status === 'waiting') printToStderr(`To answer, at a terminal or in the editor: batuta answer ${id}`);
  else if (status !== 'succeeded') printToStderr(`To continue from here: batuta resume ${id}`);
  else if (changed)
    printToStderr(`Your files are untouched. To see the changes: batuta diff ${id}\nTo take them: batuta apply ${id}`);
  return report;
}

function printFailureLogs({ root }: Project, runId: string): void {
  const storedRun = openRun(root, runId);
  const failedExecutions = [...storedRun.view.executions.values()].filter(({ status }) => status === 'failed');
  for (const { key, saved } of failedExecutions.slice(0, MAX_LOG_COUNT)) {
    const logLines = stripControlCharacters(storedRun.readLogTail(key))
      .trimEnd()
      .split('\n')
      .slice(-MAX_LOG_LINE_COUNT);
    if (logLines.join(''))
      printToStderr(
        [
          `\n${key} (${storedRun.directory.getLogPath(key)}):`,
          ...logLines.map((line) => `  ${line.slice(0, 500)}`),
          '',
        ].join('\n'),
      );
    if (saved) printToStderr(`The edits of ${key} are saved in ${saved}`);
  }
}

/** Prints the run's status and outputs to stdout, and returns the exit code. */
export function printOutcome(report: RunReport, { json }: { json?: boolean }): number {
  const { workflow, status, error, dryRun } = report;
  const headline = dryRun
    ? `Dry run of ${workflow} ${status}`
    : `${workflow} ${status} (${formatRunMetrics(report, Date.now()).join(' · ')})`;
  const outputs = Object.entries(dryRun || json ? {} : report.outputs).map(([name, value]) => {
    const text = stringifyValue(value).replaceAll('\n', '\n    ');
    return `  ${name}: ${text.length > MAX_OUTPUT_LENGTH ? `${text.slice(0, MAX_OUTPUT_LENGTH)}… (--json has all of it)` : text}`;
  });
  if (json) printJson(serializeRunReport(report));
  else printToStdout(stripControlCharacters([error ? `${headline}: ${error}` : headline, ...outputs].join('\n')));
  return getExitCode(status);
}
