import { requirePendingRequests } from '../../app/runs/answer';
import { applyRun, computeRunChanges, cleanRun, createRunPatch } from '../../app/runs/changes';
import {
  serializeApplyResult,
  serializeCleanResult,
  serializeRunDiff,
  serializeStoredRun,
} from '../../app/runs/run-json';
import { RunStore } from '../../app/runs/cancel';
import { openRun, StoredRun } from '../../app/runs/stored-run';
import { OperationError } from '../../core/base/errors/operation-error';
import type { Project } from '../../core/project/project';
import { EXIT_CODES, stripControlCharacters, printToStdout, printJson, printToStderr } from '../common/terminal';

interface OutputFlags {
  json?: boolean;
}

export async function runDiffCommand(
  { root }: Project,
  runId: string,
  stage: string | undefined,
  { json }: OutputFlags,
): Promise<number> {
  const run = openRun(root, runId);
  const approvalRequest =
    stage === undefined ? undefined : requirePendingRequests(run, stage).find((request) => request.kind === 'approval');
  const changes = await computeRunChanges(root, run, approvalRequest?.commit);
  if (json) printJson([serializeRunDiff(run, changes.files)]);
  else if (changes.files.length === 0) printToStderr('The run changed no file.');
  else if (!process.stdout.isTTY) process.stdout.write(await createRunPatch(changes, false));
  // Keep git's colour sequences, and strip every other control character that a file may contain.
  else
    process.stdout.write(
      (await createRunPatch(changes, true)).toString().replace(/(?![\n\t]|.\[(|1|3[1-6]|41)m)\p{Cc}/gu, ''),
    );
  return EXIT_CODES.done;
}

export async function runApplyCommand(
  { root }: Project,
  runId: string,
  { json, partial = false }: OutputFlags & { partial?: boolean },
): Promise<number> {
  const run = openRun(root, runId);
  const result = await applyRun(root, run, partial);
  const { changes, obstructed } = result;
  if (json) printJson([serializeApplyResult(run, result)]);
  else
    printToStdout(
      stripControlCharacters(changes.map(({ status, path }) => `${status.padEnd(8)} ${path}`).join('\n')) ||
        'Nothing to change.',
    );
  for (const path of obstructed)
    printToStderr(stripControlCharacters(`Not written, since a file that git ignores is in its place: ${path}`));
  return EXIT_CODES.done;
}

export async function runCleanCommand(
  { root }: Project,
  runId: string | undefined,
  { json, all = false }: OutputFlags & { all?: boolean },
): Promise<number> {
  if (all === (runId !== undefined)) throw new OperationError('run-selection-invalid', {});
  const store = new RunStore(root);
  const cleanResults = [];
  for (const { directory } of runId === undefined ? store.iterateFinishedRuns() : [{ directory: store.find(runId) }]) {
    const run = new StoredRun(directory);
    const summary = serializeStoredRun(run);
    const result = await cleanRun(root, run);
    const { removed, saved } = result;
    cleanResults.push(serializeCleanResult(summary, result));
    if (!json && (removed > 0 || !all))
      printToStdout(
        [`${run.directory.id}: workspaces removed: ${removed}`, ...saved.map((ref) => `  saved ${ref}`)].join('\n'),
      );
  }
  if (json) printJson(cleanResults);
  else if (all) printToStderr('Runs that are running, waiting or interrupted keep their workspaces.');
  return EXIT_CODES.done;
}
