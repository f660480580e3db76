import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Card } from '../../core/board/card';
import { countReportedFailures } from '../../core/board/check-output';
import type { CheckRecord } from '../../core/board/event';
import { listChangesSinceSubmission, type CardDiff } from '../../core/board/submission';
import { OperationError } from '../../core/base/errors/operation-error';
import { CONFIG_FILE } from '../../core/project/config';
import type { Project } from '../../core/project/project';
import { truncateMiddle } from '../../core/base/truncate';
import { type ShellCommand, formatCommand } from '../../core/plan/plan';
import type { CardCheckout } from '../../system/storage/board-store';
import { getRelativePath } from '../../system/fs/paths';
import { openProject } from '../../system/storage/project';
import { formatProcessFailure, type ProcessResult } from '../../system/process/process-result';
import { Supervisor } from '../../system/process/supervisor';
import { runCheckExclusively } from '../../system/jobs/checks';
import { StageLog } from '../../system/jobs/stage-log';
import { createMasker } from '../project/secrets';
import { selectTestsForChanges } from '../project/tests';
import type { Board } from './board';
import { computeCardDiff } from './card-diff';

/** How many times the checks may run on one submission before the files have to stop changing. */
export const MAX_CHECK_PASSES = 4;

export interface CheckContext {
  log: StageLog;
  run: (command: ShellCommand) => Promise<ProcessResult>;
}

export interface CheckOutcome {
  command: ShellCommand;
  /** The result as it is stored in the card's submission. */
  evidence: CheckRecord;
  /** Set if the check failed: a message with the end of its output. */
  failure?: string;
  /** Set if the check failed: the number of failures that its output reports. */
  failureCount?: number;
}

/** Opens the project in `directory`, which may be another checkout, with the config of `board`. */
export function openCheckedProject(board: Board, directory: string): Project {
  return directory === board.project.root
    ? board.project
    : openProject(directory).forkWithText(CONFIG_FILE, board.configText);
}

/** Returns the config's checks, or else the tests for the changed `files`. `baseProject` is the project before them. */
export async function planChecks(
  board: Board,
  directory: string,
  files: CardDiff['files'],
  baseProject?: Project,
): Promise<ShellCommand[]> {
  if (board.settings.checks) return board.settings.checks;
  const { project, store } = board;
  // A path outside the project stays in the list, since the project may import a sibling package.
  const paths = files.map(({ path }) =>
    getRelativePath(project.root, join(store.repository?.top ?? project.root, path)),
  );
  const testRuns = await selectTestsForChanges(openCheckedProject(board, directory), paths, baseProject);
  return testRuns.map(({ command }) => command);
}

/** Runs all `commands`, even after one fails. `tree` is the tree that they run on. */
export async function runChecks(
  board: Board,
  { log, run }: CheckContext,
  commands: ShellCommand[],
  tree: string,
): Promise<CheckOutcome[]> {
  const results: CheckOutcome[] = [];
  for (const command of commands) {
    const text = board.mask(formatCommand(command));
    log.writeHeading(text);
    const result = await run(command);
    const errorMessage = formatProcessFailure(result);
    if (errorMessage !== undefined) log.writeLine(errorMessage);
    // -1 stands for a check that was aborted, was killed or never started.
    const exitCode = result.isAborted ? -1 : (result.exitCode ?? -1);
    const failure = errorMessage && `The check "${text}" failed. The output ends with:\n\n${log.tail}`;
    results.push({
      command,
      evidence: { command: text, exitCode, tree },
      failure,
      failureCount: failure ? countReportedFailures(log.tail) : undefined,
    });
  }
  return results;
}

/**
 * Runs a manual card's checks in the checkout that has its work, and again if they rewrite that work. Returns the work as
 * the last pass found it. The checks' output goes to the card's log.
 */
export async function runManualChecks(
  board: Board,
  card: Card,
  checkout: CardCheckout | undefined,
  initialWork: CardDiff,
): Promise<{ work: CardDiff; results: CheckOutcome[] }> {
  const { project, store } = board;
  const directory =
    checkout && store.repository && existsSync(checkout.folder)
      ? join(checkout.folder, getRelativePath(store.repository.top, project.root))
      : project.root;
  const supervisor = new Supervisor(store.getLocalPath(''), randomBytes(8).toString('hex'));
  const log = new StageLog(store.getLocalPath(`${card.id}.log`), createMasker(directory));
  const run = (command: ShellCommand): Promise<ProcessResult> => {
    const signal = AbortSignal.timeout(project.config.limits.stageTimeoutMs);
    return runCheckExclusively({ projectRoot: project.root, config: project.config, log, signal }, (env) =>
      supervisor.run({ command, cwd: directory, env: { ...env, BATUTA_STAGE: card.id }, signal, log }),
    );
  };
  try {
    for (let work = initialWork, pass = 1; ; pass++) {
      const commands = await planChecks(board, directory, work.files);
      const results = await runChecks(board, { log, run }, commands, work.trees?.to ?? '');
      if (commands.length === 0 || pass === MAX_CHECK_PASSES) return { work, results };
      const rewrittenWork = await computeCardDiff(board, card, checkout);
      if (listChangesSinceSubmission({ submission: work }, rewrittenWork).length === 0) return { work, results };
      work = rewrittenWork;
    }
  } finally {
    supervisor.close();
    log.close();
  }
}

/**
 * Returns a manual card's work as it is now, with results for exactly that tree: the checks run again if any file has
 * changed since the submission. Throws if they passed then and fail now.
 */
export async function refreshManualChecks(
  board: Board,
  card: Card,
  checkout: CardCheckout,
): Promise<CardDiff & { evidence: CheckRecord[] }> {
  const currentWork = await computeCardDiff(board, card, checkout);
  const { evidence = [], trees } = card.submission ?? {};
  const checkedTrees = evidence.length > 0 ? evidence.map(({ tree }) => tree) : [trees?.to];
  if (checkedTrees.every((tree) => tree === currentWork.trees?.to)) return { ...currentWork, evidence };
  const { work, results } = await runManualChecks(board, card, checkout, currentWork);
  const hasFailedBefore = ({ command }: CheckRecord): boolean =>
    evidence.some((earlier) => earlier.command === command && earlier.exitCode !== 0);
  const failure = results.find((result) => result.failure && !hasFailedBefore(result.evidence))?.failure;
  if (failure === undefined) return { ...work, evidence: results.map((result) => result.evidence) };
  throw new OperationError('accept-checks-failed', { cardId: card.id, output: truncateMiddle(failure, 1500) });
}
