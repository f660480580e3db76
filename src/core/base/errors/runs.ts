import { defineConfirmationError, defineInputError, defineStateError } from './definition';

export const RUN_ERRORS = {
  'no-pending-prompt': defineStateError('The run {runId} has no pending prompt.'),
  'stage-not-waiting': defineInputError('The stage "{name}" has no pending prompt.{suggestion}'),
  'answer-timeout': defineStateError(
    'Timed out waiting for the run {runId} to acknowledge the answer for the stage "{stageKey}".',
  ),
  'run-not-isolated': defineStateError(
    'The run {runId} ran without worktree isolation, so its changes are already in your files.',
  ),
  'run-has-no-result': defineStateError('The run {runId} has no result: its status is {status}.'),
  'run-belongs-to-card': defineStateError(
    'The run {runId} belongs to the card {cardId}. Its changes are merged when you accept the card.',
  ),
  'run-not-succeeded': defineStateError('The run {runId} did not succeed.'),
  'apply-conflict': defineStateError(
    'Nothing was applied: you and the run both changed {paths}. Undo or stash your edit, and apply the run {runId} again.',
  ),
  'run-waiting': defineStateError('The run {runId} is waiting for user input. Answer or cancel it first.'),
  'workspace-directory-mismatch': defineStateError(
    '{directory} does not belong to the run {runId}, so it was not removed.',
  ),
  'run-selection-invalid': defineInputError('Specify either one run or all ended runs.'),
  'run-storage-lost': defineStateError('The run {runId} was stopped because {cause} while it ran.'),
  'isolated-run-storage-lost': defineStateError(
    'The run {runId} was stopped because {cause} while it ran. Any edits by its stages are under refs/batuta/{runId}/.',
  ),
  'path-deleted': defineStateError('{path} was deleted'),
  'path-modified': defineStateError('{path} was modified or replaced'),
  'conflict-commits-invalid': defineInputError(
    '"ours" and "theirs" must be commit ids, and are "{ours}" and "{theirs}".',
  ),
  'no-pending-conflict': defineStateError('The stage "{stageKey}" has no pending merge conflict.'),
  'file-unsaved': defineStateError('Save {path} first.'),
  'run-modified': defineStateError('Nothing was started: the run {runId} was modified by another process.'),
  'rerun-stage-not-found': defineInputError('No command or agent stage is named "{name}".{suggestion}'),
  'permission-changes-declined': defineConfirmationError(
    'Nothing was started. Revert the permission changes to resume without them.',
  ),
  'permission-changes-unconfirmed': defineConfirmationError(
    'Nothing was started: the config or the workflow permits more than before, and an agent of the run {runId} may have edited it.\n{changeLines}\nRevert these changes, or confirm them.',
  ),
  'run-workflow-missing': defineInputError("The run's workflow, {file}, is missing or empty. Restore it to resume."),
  'prompt-expired': defineStateError('The prompt of the stage "{stageKey}" is no longer pending.'),
  'rerun-unconfirmed': defineConfirmationError(
    'Nothing was started: the side effects of {stageKeys} may be partly applied already.',
  ),
  'run-already-ended': defineStateError('The run {runId} has already ended: its status is {status}.'),
  'cancel-timeout': defineStateError(
    'Timed out after {timeoutSeconds} s waiting for the run {runId} to acknowledge the cancellation.',
  ),
  'runner-requires-editor': defineInputError(
    'Nothing was started: the agent of the stage "{stageId}" runs only in the editor.',
  ),
  'runner-program-missing': defineInputError(
    'Nothing was started: the runner program of the stage "{stageId}" was not found.',
  ),
  'runner-not-configured': defineInputError('Nothing was started: the agent of the stage "{stageId}" has no runner.'),
  'workflow-requires-card': defineInputError('"{workflowId}" moves a card, so it runs only when a card is started.'),
  'journal-version-unsupported': defineStateError('The run {runId} was written by a newer Batuta. Upgrade to open it.'),
  'run-locked': defineStateError('The run {runId} is running in another window or terminal.'),
  'journal-line-corrupted': defineStateError(
    'Line {lineNumber} of {path} is corrupted, so the finished stages cannot be determined. Remove that line to continue without it, or start a new run.',
  ),
  'journal-header-corrupted': defineStateError(
    'The first line of {path} is corrupted, so the run cannot be opened. Start a new run.',
  ),
  'run-id-ambiguous': defineInputError('"{id}" matches {runCount} runs. Specify more of the id.'),
  'run-not-found': defineInputError('No run has the id "{id}".'),
};
