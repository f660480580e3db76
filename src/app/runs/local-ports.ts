import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { Job, JobResult } from '../../core/engine/job';
import {
  type Clock,
  type InboxRequest,
  type JobCallbacks,
  type JobExecutor,
  type Journal,
  type RequestInbox,
} from '../../core/engine/ports';
import { type ErrorDescriptor, OperationError } from '../../core/base/errors/operation-error';
import type { JournalEntry, JournalEvent } from '../../core/journal/entry';
import { maskEntry } from '../../core/journal/mask';
import type { SecretMasker } from '../../core/base/secrets';
import type { JournalWriter } from '../../system/storage/journal';
import type { RunDirectory } from '../../system/storage/run-directory';
import { type RunContext, JobRunner } from '../../system/jobs/job-runner';
import type { PermissionMonitor } from './permission-monitor';

// The run executor's ports for a run on this machine.

const POLL_INTERVAL_MS = 100;

export const systemClock: Clock = {
  getTime: () => Date.now(),
  getMonotonicTime: () => performance.now(),
  setTimer(delayMs, callback) {
    const timeoutHandle = setTimeout(callback, delayMs);
    return () => clearTimeout(timeoutHandle);
  },
  yieldToEventLoop: () => setImmediate(),
};

/** The journal file in a run's directory. */
export class LocalJournal implements Journal {
  private pollHandle?: NodeJS.Timeout;

  constructor(
    private readonly runDirectory: RunDirectory,
    private readonly writer: JournalWriter,
    private readonly masker: SecretMasker,
    private readonly isIsolated: boolean,
  ) {}

  append(entry: JournalEntry): JournalEntry {
    const maskedEntry = maskEntry(entry, this.masker);
    this.writer.append(maskedEntry);
    return maskedEntry;
  }

  sync(): Promise<void> {
    return this.writer.sync();
  }

  findStorageError(): OperationError | undefined {
    const { id, journalPath } = this.runDirectory;
    const missingPath = this.runDirectory.findMissingPath();
    const status = missingPath === undefined ? this.writer.getFileStatus() : 'deleted';
    if (status === 'intact') return undefined;
    const cause: ErrorDescriptor = {
      code: `path-${status === 'deleted' ? status : 'modified'}`,
      parameters: { path: missingPath ?? journalPath },
    };
    return new OperationError(this.isIsolated ? 'isolated-run-storage-lost' : 'run-storage-lost', { runId: id, cause });
  }

  watchStorage(listener: () => void): void {
    this.pollHandle = setInterval(() => {
      if (this.findStorageError()) listener();
    }, POLL_INTERVAL_MS);
  }

  close(): void {
    clearInterval(this.pollHandle);
    this.writer.close();
  }
}

/** Polls the requests file in a run's directory for requests addressed to `ownerId`. */
export class LocalRequestInbox implements RequestInbox {
  private pollHandle?: NodeJS.Timeout;

  constructor(
    private readonly runDirectory: RunDirectory,
    private readonly ownerId: string,
    private readonly journal: Journal,
  ) {}

  subscribe(listener: (request: InboxRequest) => void): void {
    const readRequests = this.runDirectory.createRequestReader(this.ownerId);
    this.pollHandle = setInterval(() => {
      if (!this.journal.findStorageError()) for (const request of readRequests()) listener(request);
    }, POLL_INTERVAL_MS);
  }

  createRequestId(): string {
    return randomUUID();
  }

  close(): void {
    clearInterval(this.pollHandle);
    this.runDirectory.releaseOwnership(this.ownerId);
  }
}

/** Executes jobs as local processes, in the run's worktrees or in the project directory. */
export class LocalJobExecutor implements JobExecutor {
  private readonly jobRunner: JobRunner;

  constructor(
    private readonly runContext: RunContext,
    /** Undefined if a resume would not read the project's files: for a card's run, or a prompt optimization trial. */
    private readonly permissionMonitor?: PermissionMonitor,
  ) {
    this.jobRunner = new JobRunner(runContext);
  }

  onJobScheduled(job: Job): JournalEvent | undefined {
    return this.permissionMonitor?.onJobScheduled(job);
  }

  executeJob(job: Job, { getAbortSignal, reportActivity, requestPermission }: JobCallbacks): Promise<JobResult> {
    return this.jobRunner.runJob(job, getAbortSignal, { report: reportActivity, requestPermission });
  }

  onJobFinished(job: Job): JournalEvent | undefined {
    return this.permissionMonitor?.onJobFinished(job);
  }

  releaseWorkspace(workspaceKey: string): void {
    this.runContext.isolation?.pool.releaseKey(workspaceKey);
  }

  async saveResult(resultCommit: string): Promise<void> {
    await this.runContext.isolation?.saveResultRef(resultCommit);
  }

  async cleanUpWorkspaces(resultCommit: string): Promise<void> {
    await this.runContext.isolation?.removeSpareWorkspaces(resultCommit);
  }

  close(): void {
    this.jobRunner.close();
  }
}
