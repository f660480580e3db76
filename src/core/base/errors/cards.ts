import { defineBoardError, defineInputError, defineStateError } from './definition';

export const CARD_ERRORS = {
  'card-id-ambiguous': defineInputError('The id {id} matches several cards: {cardIds}. Specify the full id.'),
  'card-not-found': defineInputError('No card has the id "{id}".'),
  'role-not-found': defineInputError('No role is named "{name}".{suggestion}'),
  'state-not-found': defineInputError('No state is named "{name}".{suggestion}'),
  'card-text-too-long': defineInputError(
    'The card text exceeds the limit of {limit} characters per update. Put the rest in a file.',
  ),
  'card-type-not-found': defineInputError('No type is named "{name}".{suggestion}'),
  'scope-glob-invalid': defineInputError('Invalid scope: {reason}'),
  'dependency-cycle': defineBoardError('cycle', 'The card dependencies would form a cycle: {cycle}.'),
  'note-empty': defineInputError('The note text is empty.'),
  'card-modified': defineBoardError(
    'changed',
    'Operation aborted: {cardId} was modified concurrently. Review it and try again.',
  ),
  'confirmation-declined': defineBoardError('declined', 'The confirmation was declined. Nothing was changed.'),
  'changes-in-several-checkouts': defineBoardError(
    'split-work',
    '{cardId} has changes in {otherDirectory} ({paths}) that {directory} lacks. Move them into one checkout, and submit from there.',
  ),
  'accept-checks-failed': defineBoardError(
    'checks-fail',
    '{cardId} was not accepted: its files have changed since it was submitted, and a check now fails. Fix the failure, or request changes. {output}',
  ),
  'card-already-started': defineBoardError('started', '{cardId} cannot be started: it is already {cardState}.'),
  'card-log-valid': defineBoardError('not-troubled', '{cardId} has nothing to resolve: its event log is consistent.'),
  'card-not-started': defineBoardError('not-started', '{cardId} has not been started.'),
  'start-authorization-missing': defineBoardError('not-started', '{cardId} has no start authorization in this clone.'),
  'start-authorization-stale': defineBoardError('not-started', '{cardId} has changed since its start authorization.'),
  'token-unavailable': defineBoardError('engine-run', '{cardId} is run by Batuta, so no token can be issued for it.'),
  'no-agent-move': defineBoardError(
    'no-agent',
    '{cardId} is {cardState}, and no agent role can move it from that state.',
  ),
  'card-already-assigned': defineBoardError('claimed', '{cardId} is already assigned to {role}.'),
  'card-incomplete': defineBoardError('incomplete', '{cardId} is incomplete. {details} Edit the card to fix that.'),
  'card-ambiguous': defineBoardError('ambiguous', '{cardId} is ambiguous. {details} Edit the card to fix that.'),
  'card-conflicted': defineBoardError('conflicted', '{cardId} is conflicted. {details} Edit the card to fix that.'),
  'token-invalid': defineBoardError(
    'bad-token',
    'The token is not valid for {cardId}. A token is single-use, and is bound to one card, role and state.',
  ),
  'report-required': defineBoardError('needs-report', '{cardId} is tier 1, so its submission requires a report.'),
  'report-missing': defineBoardError('needs-report', 'The report {path} is missing or empty.'),
  'push-contains-secret': defineBoardError('secret', 'Nothing was pushed.\n{secretLines}'),
  'submission-contains-secret': defineBoardError('secret', '{cardId} was not submitted.\n{secretLines}'),
  'merge-contains-secret': defineBoardError(
    'secret',
    '{cardId} was not merged. Request changes, so that its author removes the secret.\n{secretLines}',
  ),
  'sync-requires-git': defineInputError('The board cannot be synced: {directory} is not in a git repository.'),
  'remote-not-found': defineInputError('No remote is named "{remote}". Choose from: {remoteNames}.'),
  'board-branch-checked-out': defineStateError('The branch {branch} is checked out. Switch to another branch first.'),
  'import-file-unreadable': defineInputError('Nothing was imported: {file} {reason}.'),
  'import-file-invalid': defineInputError('Nothing was imported: {file} has errors.'),
  'import-dependency-missing': defineInputError(
    'Nothing was imported: {cardId} depends on {dependencyId}, which is not in {file}. Import the file that defines it first.',
  ),
  'board-lock-timeout': defineStateError(
    'Timed out after {timeoutSeconds} s waiting for another process to release the board lock. Try again.',
  ),
  'card-log-conflict': defineBoardError('rival', '{cardId} has conflicting changes. {details}'),
  'card-log-corrupted': defineBoardError('damaged', '{cardId} is corrupted. {details}'),
  'card-log-unsupported': defineBoardError('newer', '{cardId} has an unsupported format version. {details}'),
  'move-not-allowed': defineBoardError(
    'move-not-allowed',
    'The role {role} cannot move {cardId} from {fromState} to {toState}. Allowed states: {allowedStates}.',
  ),
  'no-move-allowed': defineBoardError(
    'move-not-allowed',
    'The role {role} cannot move {cardId} from {fromState} to {toState}, or to any other state.',
  ),
  'move-summary-required': defineBoardError('needs-summary', 'Moving {cardId} to {toState} requires a summary.'),
  'move-reason-required': defineBoardError('needs-reason', 'Moving {cardId} to {toState} requires a reason.'),
  'dependencies-unmet': defineBoardError(
    'needs-unmet',
    '{cardId} depends on {dependencyIds}, which must be accepted first.',
  ),
  'wip-limit-reached': defineBoardError(
    'wip-limit',
    '{role} has reached its WIP limit of {limit}: {cardIds}. Finish one card first.',
  ),
  'card-title-invalid': defineBoardError('bad-title', 'A card requires a title of 1 to {limit} characters.'),
  'card-estimate-too-large': defineBoardError(
    'too-large',
    'The estimate of {hourCount} h exceeds the limit of {limit} h for one card. Split it into cards of 2 to 4 h.',
  ),
  'card-owner-invalid': defineBoardError(
    'wrong-owner',
    "A card of type E is the user's own work, so {role} cannot own it.",
  ),
  'scope-outside-repository': defineBoardError(
    'bad-scope',
    'The scope "{path}" must be relative to the repository root, as in src/export.',
  ),
  'review-required-for-code': defineBoardError(
    'needs-review',
    '{cardId} changed code ({paths}), so it requires a review first.',
  ),
  'review-required-without-diff': defineBoardError(
    'needs-review',
    '{cardId} has no diff to show that it changed no code, so it requires a review first.',
  ),
  'submission-stale': defineBoardError(
    'stale-work',
    '{cardId} changed after it was submitted ({paths}). Request changes, so that its current files are reviewed.',
  ),
  'submission-missing': defineBoardError(
    'stale-work',
    '{cardId} was never submitted in this clone. Request changes, so that its current files are reviewed.',
  ),
  'qa-required': defineBoardError('needs-test', '{cardId} cannot skip QA. {cause} Move it to {testState}.'),
  'checks-not-run': defineStateError('No check was run.'),
  'check-failed': defineStateError('A check failed.'),
  'check-results-stale': defineStateError('Files have changed since the checks ran.'),
  'changes-outside-scope': defineStateError('It changed {paths} outside its scope.'),
  'no-card-in-state': defineInputError('No card is {cardState}.'),
  'cards-not-specified': defineInputError('No card to accept was specified.'),
  'commit-message-for-several-cards': defineInputError(
    'A commit message applies to one card, but {cardCount} were specified.',
  ),
};
