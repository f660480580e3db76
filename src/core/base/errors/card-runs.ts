import { defineBoardError, defineInputError, defineStateError } from './definition';

export const CARD_RUN_ERRORS = {
  'card-run-in-other-clone': defineBoardError(
    'other-clone',
    '{cardId} was run in another clone. Accept it there, or request changes and start it here.',
  ),
  'target-branch-missing': defineStateError('The target branch of {cardId}, {targetBranch}, no longer exists.'),
  'accept-review-pending': defineBoardError(
    'needs-consults',
    '{cardId} lacks the required review by {reviewer}, triggered by {trigger}. Request changes to have it reviewed again.',
  ),
  'card-edited-before-accept': defineBoardError(
    'stale-work',
    '{cardId} was edited ({fieldNames}) after its agents had read it. Undo the edit, or request changes to have the current version implemented.',
  ),
  'commit-message-rejected': defineBoardError(
    'commit-message',
    '{cardId} was not merged: the commit-msg hook rejected "{subject}".\n{output}',
  ),
  'target-branch-rewritten': defineBoardError(
    'rewritten',
    '{targetBranch} no longer has the commit that {cardId} started from, so a merge would include more than its diff. Request changes to start a new attempt from the current {targetBranch}.',
  ),
  'merge-conflict': defineBoardError(
    'conflict',
    'Merge aborted: {cardId} conflicts with {targetBranch} in {paths}. Request changes to have its author resolve the conflicts.',
  ),
  'merge-checks-failed': defineBoardError(
    'merge-fails',
    'Merge aborted: checks failed after merging {cardId} with {targetBranch} at {commit}. Move the card to {returnedState} to fix them. {cause}',
  ),
  'target-branch-reset': defineBoardError(
    'not-merged',
    '{cardId} was not accepted: {targetBranch} was reset, and no longer contains {commit}.',
  ),
  'merge-failed': defineBoardError('not-merged', '{cardId} was not merged, and nothing was changed. {cause}'),
  'dependency-cancelled': defineStateError('{cardId} depends on {dependencyId}, which was cancelled.'),
  'dependency-not-merged': defineStateError(
    '{targetBranch} does not have the changes of {dependencyId}. Commit or pull them, then start {cardId} again.',
  ),
  'submit-requires-run': defineBoardError(
    'engine-run',
    'Only its run can submit {cardId}, because its changes are on a separate branch.',
  ),
  'move-review-pending': defineBoardError(
    'needs-consults',
    '{cardId} cannot advance until {reviewer} has completed the required review.',
  ),
  'preflight-failed': defineStateError('{cardId} was not started: {cause}'),
  'branch-name-collision': defineStateError(
    'git cannot create its branch {branch} while a branch named {collidingBranch} exists. Rename that one: git branch -m {collidingBranch} <name>',
  ),
  'signing-program-missing': defineStateError(
    'commit.gpgSign is set, and the signing program "{program}" is not installed or not on PATH.',
  ),
  'check-program-missing': defineStateError(
    'the check "{command}" needs "{program}", which is not installed or not on PATH. Install it, or change "setup" or "board.checks" in {configFile}.',
  ),
  'setup-program-missing': defineStateError(
    'the setup "{command}" needs "{program}", which is not installed or not on PATH.',
  ),
  'card-workflow-invalid': defineInputError(
    '{cardId} was not started: its workflow or agent manifests have errors. Fix them, and commit the fix.',
  ),
  'run-authorization-stale': defineBoardError(
    'not-started',
    '{cardId} has changed since its start authorization. Start it again.',
  ),
  'card-started-elsewhere': defineBoardError('claimed', '{cardId} was started by another process.'),
  'attempt-ended': defineBoardError(
    'attempt-over',
    'The attempt at {cardId} in the run {runId} has ended: the card is {cardState}.',
  ),
  'card-edited-during-attempt': defineBoardError(
    'stale-work',
    '{cardId} was edited ({fieldNames}) after this attempt began. Undo the edit, or cancel the run and start the card for a new attempt.',
  ),
  'card-run-requires-git': defineInputError(
    '{cardId} runs on its own branch, so it requires a git repository. Run "git init" and commit.',
  ),
  'target-branch-empty': defineStateError(
    '{cardId} requires a target branch, and {targetBranch} has no commits. Commit something to {targetBranch}.',
  ),
  'head-detached': defineStateError('{cardId} requires a target branch, and HEAD is detached. Switch to a branch.'),
  'card-advanced-manually': defineBoardError(
    'started',
    'You advanced {cardId} manually, so it has no run to resume. Move it to {doneState}, or request changes.',
  ),
  'return-limit-reached': defineBoardError(
    'breaker',
    '{cardId} has reached the return limit. Request changes, and describe what to do differently.',
  ),
  'card-run-waiting': defineBoardError('started', '{cardId} is waiting for your answer in the run {runId}.'),
  'changes-already-merged': defineBoardError(
    'no-merge',
    'no_merge: {targetBranch} already has these changes, and only the user may merge them.',
  ),
  'verdict-invalid': defineBoardError('bad-verdict', 'Invalid verdict "{verdict}": expected "approve" or "reject".'),
  'verdict-review-pending': defineBoardError(
    'needs-consults',
    'The required review by {reviewerNames} was not completed before this verdict.',
  ),
};
