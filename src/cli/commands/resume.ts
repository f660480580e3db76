import type { Command } from '@commander-js/extra-typings';
import { resumeRun } from '../../app/runs/resume';
import { appendOptionValue, setExitCode, openCurrentProject, jsonOption } from '../common/options';
import { inputOption, maxParallelOption } from './run-commands';
import { requirePendingRequests, answerRun } from '../../app/runs/answer';
import { Board } from '../../app/board/board';
import type { LiveRun } from '../../core/engine/run-executor';
import { serializeStoredRun } from '../../app/runs/run-json';
import { openRun } from '../../app/runs/stored-run';
import type { Project } from '../../core/project/project';
import type { RunReport } from '../../core/journal/report';
import { runQueuedCards } from '../common/card-runs';
import { RunMonitor } from '../common/run-monitor';
import { printNextSteps, printOutcome, getExitCode } from '../common/outcome';
import { assertAttended, createTerminalPrompter } from '../common/user-prompts';
import { type RunFlags, createResumeRequest } from './run';
import { printToStderr, printJson } from '../common/terminal';

/**
 * For a card's run, runs the queued cards, which may include its next attempt, and returns their exit code. For any
 * other run, prints the next steps.
 */
async function continueAfterRun(project: Project, liveRun: LiveRun, report: RunReport): Promise<number | undefined> {
  if (liveRun.view.header.card) return runQueuedCards(new Board(project), liveRun);
  printNextSteps(project, report);
  return undefined;
}

async function waitAndPrintOutcome(
  project: Project,
  liveRun: LiveRun,
  monitor: RunMonitor,
  flags: RunFlags,
): Promise<number> {
  const report = await monitor.waitForRun(liveRun);
  const cardExitCode = await continueAfterRun(project, liveRun, report);
  const runExitCode = printOutcome(report, flags);
  return cardExitCode ?? runExitCode;
}

async function runResumeCommand(project: Project, runId: string, flags: RunFlags): Promise<number> {
  const monitor = new RunMonitor();
  const liveRun = await resumeRun(project, runId, createResumeRequest(monitor, flags));
  return waitAndPrintOutcome(project, liveRun, monitor, flags);
}

async function runAnswerCommand(
  project: Project,
  runId: string,
  stage: string | undefined,
  flags: RunFlags,
): Promise<number> {
  assertAttended();
  const storedRun = openRun(project.root, runId);
  const monitor = new RunMonitor();
  for (const request of requirePendingRequests(storedRun, stage)) {
    storedRun.refresh();
    if (!storedRun.view.pendingRequests.has(request.key)) continue;
    const outcome = await answerRun(
      project,
      runId,
      request,
      createTerminalPrompter(storedRun.directory.id),
      createResumeRequest(monitor, flags),
    );
    if (outcome === 'sent') printToStderr('The run goes on where it was started.');
    if (typeof outcome === 'string') continue;
    if (!flags.json) return waitAndPrintOutcome(project, outcome, monitor, flags);
    await continueAfterRun(project, outcome, await monitor.waitForRun(outcome));
    break;
  }
  storedRun.refresh();
  if (flags.json) printJson([serializeStoredRun(storedRun)]);
  return getExitCode(storedRun.status);
}

export function addResumeCommands(program: Command): void {
  program
    .command('resume')
    .description('resume a run, reusing the cached results of finished stages')
    .argument('<run>', "the run's id, or a suffix of it")
    .option(
      '--rerun <stage>',
      'run this stage again, even if it finished or was cut off (repeatable)',
      appendOptionValue,
    )
    .addOption(inputOption)
    .addOption(maxParallelOption)
    .addOption(jsonOption)
    .action((runId, flags) => setExitCode(runResumeCommand(openCurrentProject(), runId, flags)));

  program
    .command('answer')
    .description('approve, answer or resolve what a run waits for (user only, at a terminal)')
    .argument('<run>', "the run's id, or a suffix of it")
    .argument('[stage]', 'only this stage')
    .addOption(jsonOption)
    .action((runId, stage, flags) => setExitCode(runAnswerCommand(openCurrentProject(), runId, stage, flags)));
}
