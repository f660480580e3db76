import { resolve } from 'node:path';
import which from 'which';
import type { Card } from '../../core/board/card';
import { createScopeMatcher } from '../../core/board/submission';
import { type ErrorDescriptor, formatError, OperationError } from '../../core/base/errors/operation-error';
import { CONFIG_FILE } from '../../core/project/config';
import type { Project } from '../../core/project/project';
import { getCommandProgram } from '../../core/plan/command-program';
import { type ShellCommand, formatCommand } from '../../core/plan/plan';
import { getRelativePath } from '../../system/fs/paths';
import { findCollidingRef, toBranchRef } from '../../system/git/branches';
import { getRepository } from '../../system/git/repository';
import { findMissingSigningProgram } from '../../system/git/user-commits';
import { getPathKey } from '../../system/process/cli-command';
import type { JobContext } from '../../system/jobs/job-context';
import { createWorkspaceRoot } from '../../system/workspaces/workspace-store';
import type { Board } from '../board/board';
import { openCheckedProject } from '../board/checks';
import { listTestStacks } from '../project/tests';
import { getCardBranch, createBoardGit } from '../board/card-run-store';

// Detects, before any agent runs, the setup errors that would make a card's submission or acceptance fail.

/** Throws if `card` could not be finished on this machine. `project` has the rules of the card's target. */
export async function assertCardCanFinish(board: Board, project: Project, card: Card): Promise<void> {
  const git = createBoardGit(board);
  const throwPreflightError = (cause: ErrorDescriptor): never => {
    throw new OperationError('preflight-failed', { cardId: card.id, cause });
  };
  createWorkspaceRoot(getRepository(git.directory));
  const [collidingRef, signingProgram] = await Promise.all([
    findCollidingRef(git, toBranchRef(getCardBranch(card.id))),
    findMissingSigningProgram(git),
  ]);
  const collidingBranch = collidingRef?.slice(toBranchRef('').length);
  if (collidingBranch !== undefined)
    throwPreflightError({
      code: 'branch-name-collision',
      parameters: { branch: getCardBranch(card.id), collidingBranch },
    });
  if (signingProgram !== undefined)
    throwPreflightError({ code: 'signing-program-missing', parameters: { program: signingProgram } });
  // A setup can install a program, and a path is relative to the workspace, so `validateCheckPrograms` checks those.
  const isInstalled = (program: string): boolean => /[\\/]/.test(program) || !!which.sync(program, { nothrow: true });
  const [firstSetupCommand = ''] = project.config.setup;
  const program = getCommandProgram(firstSetupCommand);
  if (program !== undefined && !isInstalled(program))
    throwPreflightError({
      code: 'setup-program-missing',
      parameters: { command: formatCommand(firstSetupCommand), program },
    });
  const cause = project.config.setup.length === 0 ? findMissingProgram(project, card, isInstalled) : undefined;
  if (cause !== undefined) throwPreflightError(cause);
}

/** Returns an error message if a set-up workspace lacks the program of one of the card's checks. */
export function validateCheckPrograms(
  board: Board,
  card: Card,
  { directory, env = {} }: JobContext,
): string | undefined {
  const path = env[getPathKey(env)];
  const isInScope = createScopeMatcher(card);
  const cause = findMissingProgram(openCheckedProject(board, directory), card, (program) => {
    if (!/[\\/]/.test(program)) return !!which.sync(program, { path, nothrow: true });
    const file = resolve(directory, program);
    // The card may be the one that adds the script.
    return !!which.sync(file, { nothrow: true }) || isInScope(getRelativePath(getRepository(directory).top, file));
  });
  return cause && `No agent was started: ${formatError(cause)}`;
}

/** Returns an error for the first check whose program is missing. Only a code card (type A) has default checks. */
function findMissingProgram(
  project: Project,
  card: Card,
  isInstalled: (program: string) => boolean,
): ErrorDescriptor | undefined {
  const commands: ShellCommand[] =
    project.config.board.checks ?? (card.type === 'A' ? listTestStacks(project).map(({ all }) => all) : []);
  for (const command of commands) {
    const program = getCommandProgram(command);
    if (program !== undefined && !isInstalled(program))
      return {
        code: 'check-program-missing',
        parameters: { command: formatCommand(command), program, configFile: CONFIG_FILE },
      };
  }
  return undefined;
}
