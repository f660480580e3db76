import { hasErrorCode, type OperationError } from '../base/errors/operation-error';
import type { AgentActivity, JournalEntry, JournalEvent, PermissionDecision } from '../journal/entry';
import type { Job, JobResult } from './job';
import type { RunEvent } from './state';

/** Everything outside the engine that a `RunExecutor` uses. The executor closes each port when it stops. */
export interface RunPorts {
  journal: Journal;
  jobExecutor: JobExecutor;
  clock: Clock;
  requestInbox: RequestInbox;
}

/** Whether `error` reports that a live run was stopped because its directory or journal was deleted or replaced. */
export function isRunStorageError(error: unknown): error is OperationError {
  return hasErrorCode(error, 'run-storage-lost', 'isolated-run-storage-lost');
}

/** The durable, append-only record of one run. */
export interface Journal {
  /** Buffers `entry`, and returns it as it will be stored, with secrets masked. */
  append(entry: JournalEntry): JournalEntry;
  /** Resolves once every appended entry is durable. */
  sync(): Promise<void>;
  /** Returns an error if the stored run no longer matches what was synced. */
  findStorageError(): OperationError | undefined;
  /** Calls `listener` when `findStorageError` would return an error, until `close`. */
  watchStorage(listener: () => void): void;
  close(): void;
}

/** How a running job communicates with its run. */
export interface JobCallbacks {
  /** Returns the signal that stops the job. It is created on demand, because a `set` job needs none. */
  getAbortSignal: () => AbortSignal;
  reportActivity: (activity: AgentActivity) => void;
  /** Asks the user to permit the action that `detail` describes. Aborting `signal` withdraws the request. */
  requestPermission: (detail: string, signal: AbortSignal) => Promise<PermissionDecision>;
}

/** Executes jobs, and owns the workspaces that they run in. */
export interface JobExecutor {
  /** May return an event, which is durable before `job` starts. */
  onJobScheduled?(job: Job): JournalEvent | undefined;
  /** Resolves once the job has stopped entirely. Must not reject: an error is a failed result. */
  executeJob(job: Job, callbacks: JobCallbacks): Promise<JobResult>;
  /** May return an event, which is journaled before the result of `job`. */
  onJobFinished?(job: Job): JournalEvent | undefined;
  /** Called when no further job will use the workspace. */
  releaseWorkspace(workspaceKey: string): void;
  /** Makes the run's result available. Called before the run's end is durable. */
  saveResult(resultCommit: string): Promise<void>;
  /** Removes the workspaces that a successful run no longer needs. Called after the run's end is durable. */
  cleanUpWorkspaces(resultCommit: string): Promise<void>;
  close(): void;
}

export interface Clock {
  /** Returns milliseconds since the epoch. */
  getTime(): number;
  /** Returns milliseconds since an arbitrary origin, unaffected by changes to the system time. */
  getMonotonicTime(): number;
  /** Calls `callback` after `delayMs`. Returns a function that cancels the timer. */
  setTimer(delayMs: number, callback: () => void): () => void;
  /** Resolves after pending promise callbacks and I/O events have been processed. */
  yieldToEventLoop(): Promise<void>;
}

/** A request to the run's owner from another process. */
export type InboxRequest = Extract<RunEvent, { type: 'cancel' | 'answer' }>;

/** Delivers requests to the run's current owner. */
export interface RequestInbox {
  /** Calls `listener` for each request, in order, until `close`. */
  subscribe(listener: (request: InboxRequest) => void): void;
  /** Returns an id, unique among all owners of the run, that an answer will refer to. */
  createRequestId(): string;
  /** Ends this owner's ownership of the run. It is the last port to be closed. */
  close(): void;
}
