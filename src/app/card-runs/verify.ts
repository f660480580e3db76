import { hash } from 'node:crypto';
import { join } from 'node:path';
import { formatTruncatedList } from '../../core/base/truncate';
import type { ShellCommand } from '../../core/plan/plan';
import { readByteRange } from '../../system/fs/byte-range';
import { writeGeneratedFile } from '../../system/fs/text';
import { diffTrees } from '../../system/git/diff';
import { type PathChange, listPathChanges } from '../../system/git/trees';
import type { CheckWorkspace } from '../../system/jobs/check-workspace';
import { launchCheck, type JobContext } from '../../system/jobs/job-context';
import type { Board } from '../board/board';
import { type CheckOutcome, MAX_CHECK_PASSES, planChecks, runChecks } from '../board/checks';
import { toProjectPaths } from '../board/card-diff';
import { createBoardGit } from '../board/card-run-store';

export interface VerificationRequest {
  /** The target's commit, which `board` was read from. */
  base: string;
  tree: string;
  /** The git hook that would run if the user committed `tree` on `base`. */
  hook: 'pre-commit' | 'pre-merge-commit';
  /** Whether a new file that a check creates at `path` belongs to the change. */
  isInScope: (path: string) => boolean;
  /** Results on the target that were cached under another key are not used. */
  cacheKey?: string;
}

export interface TreeVerification {
  /** The tree that `results` apply to: the requested tree, including any files that the checks rewrote. */
  tree: string;
  results: CheckOutcome[];
  /** Set if the checks gave no usable result. */
  errorMessage?: string;
}

export function getCheckWorkspace({ checkWorkspace }: JobContext): CheckWorkspace {
  if (!checkWorkspace) throw new Error("A card's checks need a workspace, and this run has none.");
  return checkWorkspace;
}

/**
 * Runs the repository's hook and the card's checks on a clean checkout of a tree. If they rewrite files, they run again on
 * the result until it is stable. A check that fails is also run on the target, and marked if it fails there too.
 */
export async function verifyTree(
  board: Board,
  context: JobContext,
  request: VerificationRequest,
): Promise<TreeVerification> {
  const verification = await runUntilStable(board, context, request);
  const { results, tree, errorMessage } = verification;
  const lastFailedIndex = results.findLastIndex(({ failure }) => failure !== undefined);
  if (lastFailedIndex < 0 || errorMessage !== undefined || context.signal.aborted) return verification;
  // A check can depend on an earlier one, such as a build.
  const targetFailureCounts = await checkTarget(
    board,
    context,
    { ...request, tree },
    results.slice(0, lastFailedIndex + 1),
  );
  for (const [index, { evidence, failureCount }] of results.entries()) {
    const targetFailureCount = targetFailureCounts[index] ?? null;
    // A suite that reports more failures with the change than without it has been broken further.
    if (failureCount !== undefined && targetFailureCount !== null && failureCount <= targetFailureCount)
      evidence.failsOnTarget = true;
  }
  return verification;
}

function runInWorkspace(
  board: Board,
  context: JobContext,
  commands: ShellCommand[],
  tree: string,
): Promise<CheckOutcome[]> {
  return runChecks(board, { log: context.log, run: (command) => launchCheck(context, command) }, commands, tree);
}

async function runUntilStable(
  board: Board,
  context: JobContext,
  request: VerificationRequest,
): Promise<TreeVerification> {
  for (let { tree } = request, pass = 1; ; pass++) {
    const outcome = await runPass(board, context, { ...request, tree });
    if (outcome.tree === tree || outcome.errorMessage !== undefined || context.signal.aborted)
      return { ...outcome, tree };
    const paths = formatTruncatedList(
      (await listPathChanges(createBoardGit(board), tree, outcome.tree)).map(({ path }) => path),
      8,
    );
    if (pass === MAX_CHECK_PASSES) {
      const errorMessage = `The checks change ${paths} every time that they run, so no result holds for the merged files. Have git ignore those files, or make their content repeatable.`;
      return { ...outcome, tree, errorMessage };
    }
    context.log.writeHeading(`The checks rewrote ${paths}, so they run again`);
    ({ tree } = outcome);
  }
}

/** Returns the tree as the pass left it. The hook runs first and alone, so that a formatter does not repeat the tests. */
async function runPass(
  board: Board,
  context: JobContext,
  { base, tree, hook, isInScope }: VerificationRequest,
): Promise<TreeVerification> {
  const workspace = getCheckWorkspace(context);
  const [setupError, files] = await Promise.all([
    workspace.prepare(base, tree),
    diffTrees(createBoardGit(board), base, tree),
  ]);
  if (setupError !== undefined)
    return { tree, results: [], errorMessage: `${setupError} The output ends with:\n\n${context.log.tail}` };
  const hookCommands = files.length > 0 && (await workspace.hasHook(hook)) ? [['git', 'hook', 'run', hook]] : [];
  const checkCommands = await planChecks(board, context.directory, files, board.project);
  const results: CheckOutcome[] = [];
  for (const commands of [hookCommands, checkCommands].filter(({ length }) => length > 0)) {
    results.push(...(await runInWorkspace(board, context, commands, tree)));
    const { tree: rewrittenTree, editedSubmodules } = await workspace.capture(isInScope);
    if (editedSubmodules.length > 0) {
      const errorMessage = `The checks change files in the submodule ${formatTruncatedList(editedSubmodules)}, which cannot be merged.`;
      return { tree, results, errorMessage };
    }
    if (rewrittenTree !== tree) return { tree: rewrittenTree, results };
  }
  return { tree, results };
}

/**
 * Returns, for each check, the number of failures that it reports on the target, or null if it passes there. The result is
 * cached by the target's tree, and is empty if the target cannot be set up.
 */
async function checkTarget(
  board: Board,
  context: JobContext,
  { base, tree, cacheKey }: VerificationRequest,
  results: CheckOutcome[],
): Promise<(number | null)[]> {
  const git = createBoardGit(board);
  const [baseTree, changes] = await Promise.all([
    git.readText(['rev-parse', `${base}^{tree}`]),
    listPathChanges(git, base, tree),
  ]);
  const addedFiles = changes.filter(({ status }) => status === 'added');
  const commands = results.map(({ command }) =>
    board.settings.checks ? command : removeAddedTests(board, command, addedFiles),
  );
  const { setup, carry } = board.project.config;
  const key = hash('sha256', JSON.stringify([baseTree, context.projectRoot, commands, setup, carry, cacheKey]));
  const cachePath = board.store.getLocalPath(join('target-checks', `${key}.json`));
  const cachedText = readByteRange(cachePath, 0).toString();
  if (cachedText) return JSON.parse(cachedText) as (number | null)[];

  context.log.writeHeading('The same checks on the target, without this change');
  const workspace = getCheckWorkspace(context);
  if ((await workspace.prepare(base)) !== undefined) return [];
  const failureCounts: (number | null)[] = [];
  for (const command of commands) {
    const [result] = await runInWorkspace(board, context, command ? [command] : [], baseTree);
    failureCounts.push(result?.failureCount ?? null);
  }
  await workspace.capture(() => false);
  if (context.signal.aborted) return [];
  writeGeneratedFile(cachePath, JSON.stringify(failureCounts));
  return failureCounts;
}

/** Removes the test files that the target lacks from a default check. Returns undefined if it had no others. */
function removeAddedTests(board: Board, command: ShellCommand, addedFiles: PathChange[]): ShellCommand | undefined {
  if (typeof command === 'string') return command;
  const addedArgs = new Set(toProjectPaths(board, addedFiles).map((path) => `./${path}`));
  const remainingArgs = command.filter((arg) => !addedArgs.has(arg));
  const hasTestFile = remainingArgs.slice(1).some((arg) => arg.startsWith('./'));
  return remainingArgs.length === command.length || hasTestFile ? remainingArgs : undefined;
}
