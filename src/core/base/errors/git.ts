import { defineInputError, defineStateError } from './definition';

export const GIT_ERRORS = {
  'isolation-requires-git': defineInputError(
    '"isolation: worktree" needs a project that git tracks, and {directory} is not one.',
  ),
  'git-version-unsupported': defineStateError(
    'Worktrees need git 2.38 or later, and this is {version}. Upgrade it, or set "isolation: none".',
  ),
  'apply-submodule-change': defineStateError(
    'Nothing was applied: the run adds, moves or removes the submodule {paths}, which an unstaged edit cannot record. To stage the whole change: git diff --binary {baseCommit} {resultCommit} | git apply --index',
  ),
  'apply-failed': defineStateError('Nothing was applied. {cause}'),
  'file-modified-during-update': defineStateError('{path} was saved while it was being updated. Try again.'),
  'branch-in-several-checkouts': defineStateError(
    '{branch} is checked out in both {directory} and {paths}. Switch one to another branch.',
  ),
  'branch-moved': defineStateError('{branch} has moved since you were shown the merge. Accept again.'),
  'checkout-switched': defineStateError('A checkout switched to or from {branch} during the merge. Accept again.'),
  'git-index-locked': defineStateError('Another git process holds {path}. If none is running, delete that file.'),
  'git-index-lock-deleted': defineStateError('{path} was deleted during the update.'),
  'path-not-utf8': defineStateError(
    'The file name {paths} is not valid UTF-8, so only git can write it: git diff --binary {from} {to} | git apply',
  ),
  'local-changes': defineStateError(
    'The update would overwrite your own content in {paths}: an uncommitted edit, an untracked or ignored file, or content that a git filter hides. Commit it or move it away first.',
  ),
  'revision-not-found': defineInputError(
    'No branch or commit is named "{revision}". "git branch --all" lists the branches.',
  ),
  'git-not-installed': defineStateError('git is not installed or not on PATH. Install git 2.38 or later.'),
  'git-command-failed': defineStateError('git {subcommand} failed in {directory}: {stderr}'),
  'git-operation-in-progress': defineStateError(
    'A git {operation} is in progress in {directory}. Finish or abort it first.',
  ),
  'unresolved-conflicts': defineStateError(
    '{directory} has unresolved conflicts, which "git status" lists. Resolve them first.',
  ),
  'branch-operation-in-progress': defineStateError(
    'A git {operation} of {branch} is in progress. Finish or abort it first.',
  ),
  'repository-not-found': defineStateError('{directory} is not in a git repository.'),
  'workspace-directory-unwritable': defineStateError(
    'Nothing was started: workspaces cannot be created in {directory} ({reason}). Make it writable, or set BATUTA_HOME to another directory.',
  ),
};
