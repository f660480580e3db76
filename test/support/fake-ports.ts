import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { evaluateSet } from '../../src/core/engine/job';
import { ResumeCache } from '../../src/core/engine/resume-cache';
import type { Clock, JobExecutor, Journal, RequestInbox } from '../../src/core/engine/ports';
import { RunExecutor } from '../../src/core/engine/run-executor';
import { RunView } from '../../src/core/journal/view';
import { serializePlan } from '../../src/core/plan/serialize';
import { MAIN_WORKFLOW_PATH } from './in-memory';

/** Resolves once an executor on fake ports has processed everything that it can. */
export async function flushEventLoop() {
  for (let turnCount = 0; turnCount < 10; turnCount++) await setImmediate();
}

class FakeClock implements Clock {
  readonly timers = new Set<{ deadline: number; callback: () => void }>();
  private time = 0;

  getTime = () => this.time;
  getMonotonicTime = () => this.time;
  yieldToEventLoop = () => setImmediate();

  setTimer(delayMs, callback) {
    const timer = { deadline: this.time + delayMs, callback };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  }

  async advanceTime(durationMs) {
    this.time += durationMs;
    for (const timer of this.timers) if (timer.deadline <= this.time && this.timers.delete(timer)) timer.callback();
    await flushEventLoop();
  }
}

class FakeJournal implements Journal {
  /** The synced entries, which would survive a crash. */
  readonly durableEntries;
  /** `sync` waits for this promise. */
  syncBarrier?: Promise<void>;
  isClosed = false;
  private readonly bufferedEntries = [];
  private storageError;
  private storageListener;

  constructor(entries) {
    this.durableEntries = [...entries];
  }

  append(entry) {
    this.bufferedEntries.push(JSON.parse(JSON.stringify(entry)));
    return entry;
  }

  async sync() {
    const entries = this.bufferedEntries.splice(0);
    await this.syncBarrier;
    this.durableEntries.push(...entries);
  }

  findStorageError = () => this.storageError;
  watchStorage = (listener) => void (this.storageListener = listener);
  close = () => void (this.isClosed = true);

  async simulateStorageLoss(error) {
    this.storageError = error;
    this.storageListener();
    await flushEventLoop();
  }

  /** Returns the value of `field` in each durable entry of `type`. */
  listValues(type, field) {
    return this.durableEntries.filter((entry) => entry.type === type).map((entry) => entry[field]);
  }
}

/** Evaluates `set` jobs, and leaves every other job running until the test calls `finishJob`. */
export class FakeJobExecutor implements JobExecutor {
  readonly runningJobs = new Map();
  readonly startedKeys: string[] = [];
  isClosed = false;

  async executeJob(job, callbacks) {
    if (job.work.action.kind === 'set') return evaluateSet(job.work.action, job.inputs);
    const { promise, resolve } = Promise.withResolvers();
    this.startedKeys.push(job.key);
    this.runningJobs.set(job.key, { job, ...callbacks, signal: callbacks.getAbortSignal(), resolve });
    return promise;
  }

  releaseWorkspace(): void {}
  async saveResult(): Promise<void> {}
  async cleanUpWorkspaces(): Promise<void> {}
  close = () => void (this.isClosed = true);

  async finishJob(key, result: object = { status: 'succeeded', outputs: {} }) {
    const runningJob = this.runningJobs.get(key);
    assert.ok(this.runningJobs.delete(key), `job "${key}" is not running`);
    runningJob.resolve(result);
    await flushEventLoop();
  }
}

class FakeRequestInbox implements RequestInbox {
  isClosed = false;
  private requestCount = 0;
  private listener;

  subscribe = (listener) => void (this.listener = listener);
  createRequestId = () => `request-${++this.requestCount}`;
  close = () => void (this.isClosed = true);

  async sendRequest(request) {
    this.listener(request);
    await flushEventLoop();
  }
}

/** `entries` is the journal of an earlier owner. */
export function createFakePorts(entries = []) {
  return {
    journal: new FakeJournal(entries),
    jobExecutor: new FakeJobExecutor(),
    clock: new FakeClock(),
    requestInbox: new FakeRequestInbox(),
  };
}

/** Starts a run of `plan` on `ports`, or resumes the run in their journal. */
export async function startExecutor({ plan, outline }, ports, { snapshot = undefined, ...options } = {}) {
  const header = {
    type: 'run',
    version: 1,
    id: 'run',
    workflow: plan.id,
    file: MAIN_WORKFLOW_PATH,
    project: '',
    inputs: {},
    at: 0,
  } as const;
  const view = new RunView(header);
  const memory = new ResumeCache();
  for (const entry of ports.journal.durableEntries) {
    view.apply(entry);
    memory.applyEvent(entry);
  }
  const run = new RunExecutor(ports, {
    runId: header.id,
    plan: serializePlan(plan),
    runOptions: { inputs: {}, parallel: 4, resumeCache: memory, snapshot },
    view,
    initialEvents: [{ type: 'session', outline, inputs: {} }],
    permissionTimeoutMs: 60_000,
    ...options,
  });
  await flushEventLoop();
  return run;
}
