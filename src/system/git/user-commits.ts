import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import which from 'which';
import { hasErrorCode } from '../../core/base/errors/operation-error';
import type { Result } from '../../core/plan/value';
import { type Git, BATUTA_IDENTITY } from './git';
import { withTemporaryIndex } from './trees';

// Commits for the user's own history, which follow the user's identity, signing settings and hooks.

export async function isSigningEnabled(git: Git): Promise<boolean> {
  return (await git.readText(['config', '--type=bool', 'commit.gpgSign'], { allowsExitCodeOne: true })) === 'true';
}

/** Creates a commit in the user's name, or in Batuta's if git has no identity for the user. It moves no ref. */
export async function createUserCommit(
  git: Git,
  tree: string,
  parents: string[],
  message: string,
  { isSigned = false } = {},
): Promise<string> {
  const hasIdentity = await git
    .run(['-c', 'user.useConfigOnly=true', 'var', 'GIT_COMMITTER_IDENT'], { asUser: true })
    .then(
      () => true,
      () => false,
    );
  const args = [
    ...['-c', 'core.fsync=loose-object', 'commit-tree', isSigned ? '--gpg-sign' : '--no-gpg-sign'],
    ...parents.flatMap((parent) => ['-p', parent]),
    tree,
  ];
  return git
    .withDirectory(git.directory, hasIdentity ? {} : BATUTA_IDENTITY)
    .readText(args, { input: `${message}\n`, asUser: true });
}

export async function readCommitMessage(git: Git, commit: string): Promise<string> {
  const content = await git.readText(['cat-file', 'commit', commit]);
  return content.slice(content.indexOf('\n\n') + 2);
}

/**
 * Runs the `commit-msg` hook in the user's checkout, with `tree` in a temporary index. Returns the message as the hook
 * left it, or the hook's output if it rejects the message.
 */
export async function runCommitMessageHook(checkout: Git, tree: string, message: string): Promise<Result<string>> {
  const directory = await mkdtemp(join(tmpdir(), 'batuta-message-'));
  const messageFile = join(directory, 'COMMIT_EDITMSG');
  try {
    await writeFile(messageFile, `${message}\n`);
    return await withTemporaryIndex(checkout, false, async (git) => {
      await git.run(['read-tree', tree]);
      try {
        await git.run(['hook', 'run', '--ignore-missing', 'commit-msg', '--', messageFile], { asUser: true });
      } catch (error) {
        if (hasErrorCode(error, 'git-command-failed')) return { error: error.parameters.stderr };
        throw error;
      }
      return { value: (await readFile(messageFile, 'utf8')).trim() };
    });
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

const DEFAULT_SIGNING_PROGRAMS: Partial<Record<string, string>> = { openpgp: 'gpg', x509: 'gpgsm', ssh: 'ssh-keygen' };

/** Returns the program that git would sign commits with, if signing is on and that program is not installed. */
export async function findMissingSigningProgram(git: Git): Promise<string | undefined> {
  if (!(await isSigningEnabled(git))) return undefined;
  const readSetting = (key: string): Promise<string> =>
    git.readText(['config', '--type=path', key], { allowsExitCodeOne: true });
  const format = (await readSetting('gpg.format')) || 'openpgp';
  const program =
    (await readSetting(`gpg.${format}.program`)) ||
    (format === 'openpgp' && (await readSetting('gpg.program'))) ||
    DEFAULT_SIGNING_PROGRAMS[format];
  // Git for Windows has these programs on a PATH of its own.
  return program && process.platform !== 'win32' && !which.sync(program, { nothrow: true }) ? program : undefined;
}
