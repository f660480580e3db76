import { resolve } from 'node:path';
import which from 'which';
import type { RunnerConfig } from '../../core/project/config';
import { getCommandProgram } from '../../core/plan/command-program';
import { acpRunner } from './acp';
import { claudeRunner } from './claude';
import { codexRunner } from './codex';
import { commandRunner } from './command';
import { getRunnerCommand } from './common/runner';
import type { RunnerRegistry } from './common/session';
import { vscodeLmRunner } from './vscode-lm';

export const RUNNERS: RunnerRegistry = {
  claude: claudeRunner,
  codex: codexRunner,
  acp: acpRunner,
  'vscode-lm': vscodeLmRunner,
  command: commandRunner,
};

/** Returns the path of the executable `name`, if it is installed. A name with a slash is resolved from `root`. */
export function findProgram(name: string, root: string): string | undefined {
  return which.sync(/[\\/]/.test(name) ? resolve(root, name) : name, { nothrow: true }) ?? undefined;
}

/** Returns the runner's program if it is not installed. */
export function findMissingProgram(config: RunnerConfig, root: string): string | undefined {
  const [program] = getRunnerCommand(config) ?? [];
  return program === undefined || findProgram(program, root) ? undefined : program;
}

/**
 * Like `findMissingProgram`, but also checks the first word of a shell command line. That is a heuristic: use it for
 * warnings, never to reject a run.
 */
export function findPossiblyMissingProgram(config: RunnerConfig, root: string): string | undefined {
  if (getRunnerCommand(config)) return findMissingProgram(config, root);
  const program = getCommandProgram(config.command ?? '');
  return program === undefined || findProgram(program, root) ? undefined : program;
}
