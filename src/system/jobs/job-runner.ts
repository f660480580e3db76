import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ProjectConfig } from '../../core/project/config';
import { evaluateSet, createFailedResult, type Job, type JobResult } from '../../core/engine/job';
import type { SecretMasker } from '../../core/base/secrets';
import { createIgnoredDirectory } from '../fs/ignored-directory';
import { Supervisor } from '../process/supervisor';
import type { RunnerRegistry } from '../runners/common/session';
import type { RunDirectory } from '../storage/run-directory';
import { runAttempt } from './attempt';
import { StageIoDirectory } from './stage-io-directory';
import type { IsolatedJobRunner, JobContextProvider } from './isolated-job-runner';
import { StageLog } from './stage-log';
import type { JobCallbacks, CardStageHandler } from './job-context';

const AGENT_IO_DIRECTORY = '.batuta/io';

/** The dependencies that all jobs of a run share. */
export interface RunContext {
  root: string;
  config: ProjectConfig;
  run: RunDirectory;
  session: string;
  masker: SecretMasker;
  runners: RunnerRegistry;
  /** Absent when the run works in place. */
  isolation?: IsolatedJobRunner;
  cardStageHandler?: CardStageHandler;
}

/** Executes a run's jobs for as long as one process owns the run. */
export class JobRunner {
  private readonly supervisor: Supervisor;
  private ioDirectoryCount = 0;

  constructor(readonly runContext: RunContext) {
    this.supervisor = new Supervisor(runContext.run.path, runContext.session);
  }

  /** Executes `job`. Never rejects: an error becomes a failed result. */
  async runJob(job: Job, getSignal: () => AbortSignal, callbacks: JobCallbacks): Promise<JobResult> {
    const { action } = job.work;
    if (action.kind === 'set') return evaluateSet(action, job.inputs);
    if (action.kind === 'approval') return createFailedResult('Only the user can approve.');
    const { root, isolation } = this.runContext;
    const withJobContext = this.createContextProvider(job, getSignal(), callbacks);
    try {
      if (isolation && job.merge) return await isolation.runMergeJob(job, job.merge, withJobContext);
      const needsFiles = action.kind !== 'card' || action.step !== 'verdict';
      if (isolation && job.checkout && needsFiles)
        return await isolation.runJob(job, job.checkout, action, withJobContext);
      return await withJobContext(root, (context) => runAttempt(context, action));
    } catch (error) {
      return createFailedResult((error as Error).message);
    }
  }

  /** Terminates remaining processes and deletes the run's I/O directories, including those of a crashed owner. */
  close(): void {
    const { root, run } = this.runContext;
    this.supervisor.close();
    for (const directory of [join(root, AGENT_IO_DIRECTORY, run.id), join(run.path, 'io')])
      rmSync(directory, { recursive: true, force: true });
  }

  private createContextProvider(job: Job, signal: AbortSignal, callbacks: JobCallbacks): JobContextProvider {
    const { root, run, config, masker, runners, cardStageHandler, session } = this.runContext;
    return async (directory, callback) => {
      // An agent's sandbox allows writes only inside its working directory.
      const isAgent = job.work.action.kind === 'agent';
      if (isAgent) createIgnoredDirectory(join(directory, AGENT_IO_DIRECTORY));
      const parentDirectory = isAgent ? join(directory, AGENT_IO_DIRECTORY, run.id) : join(run.path, 'io');
      const ioDirectory = new StageIoDirectory(
        join(parentDirectory, `${session.slice(0, 6)}-${++this.ioDirectoryCount}`),
      );
      const log = new StageLog(run.getLogPath(job.key), masker);
      try {
        if (job.rollback || job.attempt > 1) log.writeHeading(job.rollback ? 'rollback' : `attempt ${job.attempt}`);
        return await callback({
          job,
          run,
          config,
          masker,
          supervisor: this.supervisor,
          runners,
          directory,
          projectRoot: root,
          ioDirectory,
          log,
          signal,
          ...callbacks,
          cardStageHandler,
        });
      } finally {
        ioDirectory.remove();
        log.close();
      }
    };
  }
}
