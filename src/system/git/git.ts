import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { OperationError } from '../../core/base/errors/operation-error';

/**
 * Unsets the variables that git sets for a hook. If Batuta starts from one, they would point its git commands and a
 * stage's at the user's index.
 */
export const REPOSITORY_VARIABLES = {
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_PREFIX: undefined,
};

export const BATUTA_IDENTITY = {
  GIT_AUTHOR_NAME: 'Batuta',
  GIT_AUTHOR_EMAIL: 'batuta@localhost',
  GIT_COMMITTER_NAME: 'Batuta',
  GIT_COMMITTER_EMAIL: 'batuta@localhost',
};

const CONFIG_ARGS = [
  `core.hooksPath=${devNull}`,
  'core.fsmonitor=false',
  // If enabled, these settings would make git skip files that a stage changed.
  'core.ignoreStat=false',
  'core.sparseCheckout=false',
  'index.sparse=false',
  'core.quotePath=false',
  'core.safecrlf=false',
  'core.splitIndex=false',
  'core.longpaths=true',
  // A commit that the journal refers to must survive a power failure.
  'core.fsync=loose-object,reference',
  'core.fsyncMethod=batch',
  'gc.auto=0',
  'maintenance.auto=false',
  'rerere.enabled=false',
  'submodule.recurse=false',
  // A replace ref would make a commit appear to have a tree that no other clone sees.
  'core.useReplaceRefs=false',
].flatMap((setting) => ['-c', setting]);

interface GitCallOptions {
  input?: string | Buffer;
  /** Treats exit code 1 as a negative result instead of an error. */
  allowsExitCodeOne?: boolean;
  /** Runs git with the user's own settings, hooks and terminal, which a hook or a signing program may prompt on. */
  asUser?: boolean;
  /**
   * Writes `reply` to stdin once stdout ends with `prompt`. Git then runs detached, so that it sees the end of its input
   * if this process is killed first, and removes its lock files.
   */
  confirmation?: { prompt: string; reply: string };
}

function createGitError(args: string[], directory: string, stderr: string): OperationError {
  const subcommand = args.find((arg) => /^[a-z][a-z-]*$/.test(arg)) ?? '';
  return new OperationError('git-command-failed', { subcommand, directory, stderr });
}

/** Runs the installed git in `directory`. By default it disables the user's hooks and uses Batuta's identity. */
export class Git {
  constructor(
    readonly directory: string,
    private readonly env: NodeJS.ProcessEnv = {},
  ) {}

  private createEnvironment(asUser = false): NodeJS.ProcessEnv {
    return {
      ...process.env,
      ...REPOSITORY_VARIABLES,
      ...(!asUser && BATUTA_IDENTITY),
      GIT_TERMINAL_PROMPT: '0',
      GIT_OPTIONAL_LOCKS: '0',
      ...this.env,
    };
  }

  /** Returns a `Git` for another `directory`, with `env` added to this one's environment. */
  withDirectory(directory: string, env: NodeJS.ProcessEnv = {}): Git {
    return new Git(directory, { ...this.env, ...env });
  }

  async readText(args: string[], options?: GitCallOptions): Promise<string> {
    return (await this.run(args, options)).toString().trimEnd();
  }

  /** Runs a command with `-z` output, and returns its NUL-terminated fields. */
  async readFields(args: string[], options?: GitCallOptions): Promise<string[]> {
    return (await this.run(args, options)).toString().split('\0').slice(0, -1);
  }

  /** Runs git synchronously and returns its stdout. It blocks the event loop, so use it only for reads. */
  runSync(args: string[], input: string): Buffer {
    return execFileSync('git', [...CONFIG_ARGS, ...args], {
      cwd: this.directory,
      env: this.createEnvironment(),
      input,
      maxBuffer: Infinity,
      windowsHide: true,
    });
  }

  /** Runs git and returns its stdout. Throws an `OperationError` if it fails. */
  async run(
    args: string[],
    { input = '', allowsExitCodeOne, asUser, confirmation }: GitCallOptions = {},
  ): Promise<Buffer> {
    const { execa } = await import('execa');
    const child = execa('git', asUser ? args : [...CONFIG_ARGS, ...args], {
      cwd: this.directory,
      env: this.createEnvironment(asUser),
      extendEnv: false,
      ...(!confirmation && { input }),
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer: Infinity,
      reject: false,
      // Detached, so that a Ctrl-C sent to the run does not interrupt a write.
      detached: (!asUser || confirmation !== undefined) && process.platform !== 'win32',
      // Git must be able to finish after this process exits.
      cleanup: false,
    });
    if (confirmation) {
      let output = '';
      child.stdin.write(input);
      child.stdout.on('data', (chunk: Buffer) => {
        output += chunk.toString();
        if (output.endsWith(confirmation.prompt)) child.stdin.end(confirmation.reply);
      });
    }
    const result = await child;
    const { exitCode, signal, stdout, stderr } = result;
    if (exitCode === 0 || (exitCode === 1 && allowsExitCodeOne))
      return Buffer.from(stdout.buffer, stdout.byteOffset, stdout.length);
    if (exitCode !== undefined || signal)
      throw createGitError(
        args,
        this.directory,
        `${Buffer.from(stderr).toString()}${signal ? `terminated by ${signal}` : ''}`.trim(),
      );
    // A missing working directory gives the same code.
    if (result.code === 'ENOENT' && existsSync(this.directory)) throw new OperationError('git-not-installed', {});
    throw createGitError(args, this.directory, result.originalMessage ?? '');
  }
}

/** Formats `paths` as input for `-z --stdin`. */
export function toNulTerminatedList(paths: string[]): string {
  return paths.map((path) => `${path}\0`).join('');
}

/**
 * Returns an error message if `version` is below 2.38, which added `merge-tree --write-tree` to merge without a
 * checkout.
 */
export function checkGitVersion(version: string): string | undefined {
  const [major = 0, minor = 0] = (/(\d+)\.(\d+)/.exec(version) ?? []).slice(1).map(Number);
  return major > 2 || (major === 2 && minor >= 38)
    ? undefined
    : `Worktrees need git 2.38 or later, and this is ${version}.`;
}
