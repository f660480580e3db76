import { type OperationError } from '../base/errors/operation-error';
import type { UserAnswer, PendingRequest } from '../journal/input-request';
import type { JournalEntry, JournalEvent } from '../journal/entry';
import type { RunReport } from '../journal/report';
import { summarizeRun } from '../journal/summarize';
import type { RunView } from '../journal/view';
import { linkPlan, type SerializedPlan } from '../plan/serialize';
import type { Job } from './job';
import { PermissionRequests } from './permission-requests';
import { isRunStorageError, type RunPorts } from './ports';
import { StageTimers } from './stage-timers';
import { createRunState, type EngineEffect, type RunEvent, type RunOptions, type RunState } from './state';
import { stepEngine } from './step';

/** A rejection handler for `LiveRun.done`, for callers that leave reporting a run storage error to the front end. */
export function ignoreStorageError(error: unknown): void {
  if (!isRunStorageError(error)) throw error;
}

interface AnswerSource {
  /** Resolves to undefined if the user postpones the answer. */
  decide(request: PendingRequest): Promise<UserAnswer | undefined>;
}

/** A run that this process owns. */
export interface LiveRun {
  readonly id: string;
  readonly view: RunView;
  /** Resolves when the run ends or is released. Rejects only on an I/O error, or with a run storage error. */
  readonly done: Promise<RunReport>;
  cancel(): void;
  /** Prompts for an answer to `request` while the run continues. Resolves to whether the user answered. */
  promptForAnswer(prompter: AnswerSource, request: PendingRequest): Promise<boolean>;
  /** Stops waiting for answers: the run is released, as `waiting`, once no job can make progress. */
  stopWaitingForAnswers(): void;
  /** Releases the run immediately, as a crash would, so that it can be resumed. */
  abandon(): void;
}

/** Receives each journal entry after `view` has applied it. */
export type EntryListener = (entry: JournalEntry, view: RunView) => void;

export interface RunExecutorOptions {
  runId: string;
  plan: SerializedPlan;
  runOptions: RunOptions;
  /** The state computed from the journal so far. The executor keeps it current. */
  view: RunView;
  /** Journaled before the engine starts. */
  initialEvents: JournalEvent[];
  /** How long an agent's permission request waits for an answer. With 0, it expires without being journaled. */
  permissionTimeoutMs: number;
  /** A user is present to answer, so a paused run is not released. */
  isAttended?: boolean;
  onEntry?: EntryListener;
  /** Called once the run's end is durable. */
  onEnded?: () => Promise<void>;
  /** Called instead of `onEnded` before a run storage error. `view` has the failure, and the journal does not. */
  onStorageLost?: () => Promise<void>;
}

/**
 * The loop around `stepEngine`: journals the engine's events, and starts its jobs only once those events are durable.
 */
export class RunExecutor implements LiveRun {
  readonly view: RunView;
  readonly done: Promise<RunReport>;
  private readonly state: RunState;
  private readonly stageTimers: StageTimers;
  private readonly permissionRequests: PermissionRequests;
  /** By stage key, for jobs that have no result yet. */
  private readonly abortControllers = new Map<string, AbortController>();
  private readonly runningJobs = new Set<Promise<void>>();
  private pendingJobs: Job[] = [];
  private hasUnsyncedEntries = false;
  private isAttended: boolean;
  private isStopped = false;
  private wakeLoop?: () => void;

  constructor(
    private readonly ports: RunPorts,
    private readonly options: RunExecutorOptions,
  ) {
    this.view = options.view;
    this.isAttended = options.isAttended ?? false;
    this.state = createRunState(linkPlan(options.plan), options.runOptions);
    this.stageTimers = new StageTimers(ports.clock, (key) => this.dispatchEvent({ type: 'timeout', key }));
    this.permissionRequests = new PermissionRequests(
      ports,
      options.permissionTimeoutMs,
      this.stageTimers,
      (key, activity) => this.dispatchEvent({ type: 'activity', key, activity }),
    );
    for (const event of options.initialEvents) this.recordEvent(event);
    this.dispatchEvent({ type: 'start' });
    this.done = this.runLoop();
  }

  get id(): string {
    return this.options.runId;
  }

  cancel(): void {
    this.dispatchEvent({ type: 'cancel' });
  }

  async promptForAnswer(prompter: AnswerSource, request: PendingRequest): Promise<boolean> {
    const answer = await prompter.decide(request);
    if (answer) this.dispatchEvent({ type: 'answer', key: request.key, fingerprint: request.fingerprint, answer });
    return answer !== undefined;
  }

  stopWaitingForAnswers(): void {
    this.isAttended = false;
    if (this.view.isPaused) this.abandon();
  }

  abandon(): void {
    this.isStopped = true;
    this.wakeLoop?.();
  }

  private async runLoop(): Promise<RunReport> {
    const { view } = this;
    const { journal, jobExecutor, clock, requestInbox } = this.ports;
    try {
      journal.watchStorage(() => this.wakeLoop?.());
      requestInbox.subscribe((request) => this.dispatchEvent(request));
      while (this.hasUnsyncedEntries || !this.isStopped) {
        if (!this.hasUnsyncedEntries) await new Promise<void>((resolve) => (this.wakeLoop = resolve));
        // Entries and jobs that arrive during this sync share the next one.
        const jobs = this.pendingJobs;
        this.pendingJobs = [];
        this.hasUnsyncedEntries = false;
        // A process that reads the run's end may look up its result immediately.
        if (view.ended && view.resultCommit) await jobExecutor.saveResult(view.resultCommit);
        await journal.sync();
        const storageError = journal.findStorageError();
        if (storageError) await this.abortRun(storageError);
        for (const job of this.isStopped ? [] : jobs) this.startJob(job);
        // Jobs that finish without I/O deliver their results here, and so share one sync.
        await clock.yieldToEventLoop();
      }
      if (view.ended?.status === 'succeeded' && view.resultCommit)
        await jobExecutor.cleanUpWorkspaces(view.resultCommit);
      if (view.ended) await this.options.onEnded?.();
      return summarizeRun(view, false);
    } finally {
      this.isStopped = true;
      this.permissionRequests.close();
      this.stageTimers.close();
      // An agent that runs inside this process has no watchdog to terminate it.
      this.abortJobs();
      try {
        journal.close();
        jobExecutor.close();
      } finally {
        requestInbox.close();
      }
    }
  }

  /** Stops every job, waits until each has saved its edits and its processes have exited, and throws `error`. */
  private async abortRun(error: OperationError): Promise<never> {
    this.isStopped = true;
    this.abortJobs();
    await Promise.allSettled(this.runningJobs);
    this.view.apply({ type: 'ended', status: 'failed', reason: error.message, at: this.ports.clock.getTime() });
    // The board may have been deleted too, and `error` explains more than the resulting failure would.
    await this.options.onStorageLost?.().catch(() => undefined);
    throw error;
  }

  private abortJobs(): void {
    for (const controller of this.abortControllers.values()) controller.abort();
  }

  private startJob(job: Job): void {
    const { key } = job;
    const { jobExecutor } = this.ports;
    const runningJob = jobExecutor
      .executeJob(job, {
        getAbortSignal: () => this.getAbortController(key).signal,
        reportActivity: (activity) => this.dispatchEvent({ type: 'activity', key, activity }),
        requestPermission: (detail, signal) => this.permissionRequests.request(key, detail, signal),
      })
      .then((result) => {
        this.runningJobs.delete(runningJob);
        this.abortControllers.delete(key);
        this.recordEvent(jobExecutor.onJobFinished?.(job));
        this.dispatchEvent({ type: 'result', key, result });
      });
    this.runningJobs.add(runningJob);
  }

  private dispatchEvent(event: RunEvent): void {
    if (event.type === 'answer' && this.permissionRequests.applyAnswer(event.fingerprint, event.answer)) return;
    if (!this.isStopped) for (const effect of stepEngine(this.state, event)) this.applyEffect(effect);
  }

  private applyEffect(effect: EngineEffect): void {
    const { jobExecutor } = this.ports;
    switch (effect.type) {
      case 'record':
        return this.recordEvent(effect.event);
      case 'perform':
        this.recordEvent(jobExecutor.onJobScheduled?.(effect.job));
        this.pendingJobs.push(effect.job);
        return;
      case 'stop':
        return this.getAbortController(effect.key).abort();
      case 'timer':
        return this.stageTimers.set(effect.key, effect.ms);
      case 'release':
        return jobExecutor.releaseWorkspace(effect.workspaceKey);
      case 'pause':
        this.isStopped = !this.isAttended;
        return;
      case 'end':
        this.isStopped = true;
    }
  }

  private getAbortController(key: string): AbortController {
    const controller = this.abortControllers.get(key) ?? new AbortController();
    this.abortControllers.set(key, controller);
    return controller;
  }

  private recordEvent(event: JournalEvent | undefined): void {
    if (!event || this.isStopped) return;
    const entry = this.ports.journal.append({ ...event, at: this.ports.clock.getTime() });
    this.view.apply(entry);
    this.options.onEntry?.(entry, this.view);
    this.hasUnsyncedEntries = true;
    this.wakeLoop?.();
  }
}
