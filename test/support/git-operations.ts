import { execFileSync } from 'node:child_process';
import type { Sandbox } from './sandbox';

/** Runs a shell script in the checkout as the user, and returns its stdout. It stops at the first command that fails. */
export function runShell(sandbox: Sandbox, script: string): string {
  const identity = ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Test'],
    [`GIT_${role}_EMAIL`, 'test@example.invalid'],
  ]);
  const env = { ...sandbox.env, ...Object.fromEntries(identity) };
  return execFileSync('sh', ['-ec', script], { cwd: sandbox.root, env, encoding: 'utf8', stdio: 'pipe' });
}

/** Creates a key, and configures git to sign commits with it and to verify them. */
export const ENABLE_SIGNING = `
ssh-keygen -q -t ed25519 -N '' -f "$HOME/key"; echo "* $(cat "$HOME/key.pub")" > "$HOME/signers"
git config gpg.format ssh; git config user.signingKey "$HOME/key"; git config gpg.ssh.allowedSignersFile "$HOME/signers"
git config commit.gpgSign true`;

// The branch `side` and main both add conflict.txt.
const DIVERGE = `
git switch -qc side; echo side > conflict.txt; git add conflict.txt; git commit -qm side
git switch -q main; echo main > conflict.txt; git add conflict.txt; git commit -qm main`;

const REBASE = `GIT_SEQUENCE_EDITOR='echo break >>' git rebase -i`;

export interface GitOperation {
  /** Makes the commits that `start` needs. */
  prepare: string;
  /** Leaves the operation in progress, without moving main. */
  start: string;
  abort: string;
  expectedError: RegExp;
}

function createOperation(start: string, abort: string, expectedError: RegExp): GitOperation {
  return { prepare: DIVERGE, start, abort, expectedError };
}

/** Git operations that are in progress on the branch main. */
export const GIT_OPERATIONS: Record<string, GitOperation> = {
  rebase: createOperation(`${REBASE} HEAD^`, 'git rebase --abort', /git rebase (of main )?is in progress/),
  'rebase --apply': createOperation('! git rebase --apply side', 'git rebase --abort', /git rebase (of main )?is in/),
  'rebase in another worktree': createOperation(
    `git switch -q --detach; git worktree add -q ../rebasing main; cd ../rebasing; ${REBASE} HEAD^`,
    'git -C ../rebasing rebase --abort; git worktree remove ../rebasing; git switch -q main',
    /git rebase of main is in progress/,
  ),
  'rebase --update-refs': createOperation(
    `git switch -qc stacked; git commit -q --allow-empty -m stacked; ${REBASE} --update-refs main^`,
    'git rebase --abort; git switch -q main',
    /git rebase (of main )?is in progress/,
  ),
  merge: createOperation('! git merge --ff --commit side', 'git merge --abort', /git merge is in progress/),
  'cherry-pick': createOperation('! git cherry-pick side', 'git cherry-pick --abort', /git cherry-pick is in progress/),
  'cherry-pick between commits': createOperation(
    '! git cherry-pick side main; git checkout HEAD conflict.txt; rm .git/CHERRY_PICK_HEAD',
    'git cherry-pick --quit',
    /git cherry-pick or revert is in progress/,
  ),
  revert: createOperation('git revert --no-commit HEAD', 'git revert --abort', /git revert is in progress/),
  am: createOperation('! git format-patch -1 --stdout side | git am', 'git am --abort', /git am is in progress/),
  bisect: createOperation(
    'git bisect start; git switch -q --detach HEAD^',
    'git bisect reset',
    /git bisect (of main )?is in/,
  ),
  'unmerged index': createOperation(
    '! git cherry-pick --no-commit side',
    'git reset -q --merge',
    /unresolved conflicts/,
  ),
};
