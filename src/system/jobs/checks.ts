import { join } from 'node:path';
import type { ProjectConfig } from '../../core/project/config';
import { findRepository } from '../git/repository';
import { withLock } from '../process/lock';
import { ABORTED_RESULT, type ProcessResult } from '../process/process-result';
import type { StageLog } from './stage-log';

/** Names the lock that an enclosing check holds, so that a check which starts Batuta does not wait for itself. */
const LOCK_VARIABLE = 'BATUTA_CHECK_LOCK';

export interface CheckLockContext {
  /** The user's project directory. */
  projectRoot: string;
  config: ProjectConfig;
  log: StageLog;
  signal: AbortSignal;
}

/**
 * Calls `runCheck` while no other check of the repository runs on this machine, unless the config says that checks are
 * independent. Projects hard-code ports, so a check could otherwise test another workspace's server. `runCheck` must add
 * `env` to the command's environment.
 */
export async function runCheckExclusively(
  { projectRoot, config, log, signal }: CheckLockContext,
  runCheck: (env: NodeJS.ProcessEnv) => Promise<ProcessResult>,
): Promise<ProcessResult> {
  const repository = findRepository(projectRoot);
  const directory = repository && join(repository.commonDir, 'batuta', 'locks', 'checks');
  if (!directory || config.independentChecks || process.env[LOCK_VARIABLE]) return runCheck({});
  const onWait = (): void => log.writeLine('Waiting for another check of this repository to finish.');
  try {
    return await withLock(directory, () => runCheck({ [LOCK_VARIABLE]: directory }), { signal, onWait });
  } catch (error) {
    if (signal.aborted) return ABORTED_RESULT;
    throw error;
  }
}
