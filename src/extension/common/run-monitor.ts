import PQueue from 'p-queue';
import * as vscode from 'vscode';
import { selectRunsToWatch } from '../../app/runs/attention-items';
import type { RunSummary } from '../../app/runs/cancel';
import type { RunRef } from '../workers/engine-host';
import type { RunProgress } from '../workers/run-query-service';
import { runWithErrorReporting, getOutputChannel } from './messages';
import type { ProjectRegistry } from './project-registry';
import { projectWorker } from './worker-client';

const POLL_INTERVAL_MS = 100;
/** While a run is in progress, only one poll in this many lists all the runs. The others read progress only. */
const POLLS_PER_LISTING = 10;
/**
 * A run with more stages is polled proportionally less often, so that rendering it does not take the CPU that it needs.
 */
const STAGES_PER_POLL = 2000;

export type { RunRef };

export type ListedRun = RunRef & RunSummary;

/** Polls the journals of the window's runs, so that a run is displayed identically whichever process owns it. */
export class RunMonitor implements vscode.Disposable {
  /** Newest first. */
  runs: ListedRun[] = [];
  private readonly listEmitter = new vscode.EventEmitter<ListedRun[]>();
  /** Fires with the runs that are new, or whose status or end time changed. */
  readonly onDidChangeList = this.listEmitter.event;
  private readonly deletionEmitter = new vscode.EventEmitter<string>();
  readonly onDidDeleteRun = this.deletionEmitter.event;
  private readonly runEmitter = new vscode.EventEmitter<RunRef>();
  readonly onDidChangeRun = this.runEmitter.event;
  private progressByRunId = new Map<string, RunProgress | undefined>();
  /** Undefined after `dispose`. */
  private timer?: NodeJS.Timeout;
  private readonly refreshQueue = new PQueue({ concurrency: 1 });
  private pollCount = 0;

  constructor(private readonly projects: ProjectRegistry) {
    // Deferred until the listeners have subscribed.
    this.timer = setTimeout(() => void this.poll());
  }

  /** Progress is tracked only for runs that can need the user's attention, which include all unfinished runs. */
  getProgress({ id }: RunRef): RunProgress | undefined {
    return this.progressByRunId.get(id);
  }

  /** Refreshes without waiting for the next poll, which can be a second away. Call it when a run starts or ends. */
  refreshNow(): void {
    void runWithErrorReporting(undefined, () => this.refresh()).then(() => this.schedulePoll(POLL_INTERVAL_MS));
  }

  refresh(): Promise<void> {
    return this.refreshQueue.add(() => this.updateRunList());
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.listEmitter.dispose();
    this.deletionEmitter.dispose();
    this.runEmitter.dispose();
  }

  private async updateRunList(): Promise<void> {
    const runsById = new Map<string, ListedRun>();
    for (const project of this.projects.listProjects())
      for (const run of await projectWorker.getService(project).runs.listRuns())
        runsById.set(run.id, { root: project.root, ...run });
    const runs = [...runsById.values()].sort((a, b) => b.startedAt - a.startedAt);
    const watchedRuns = selectRunsToWatch(runs);
    await this.updateProgress(watchedRuns);
    const previousRuns = new Map(this.runs.map((run) => [run.id, run]));
    const changedRuns = runs.filter(({ root, id, status, endedAt }) => {
      const previousRun = previousRuns.get(id);
      return previousRun?.root !== root || previousRun.status !== status || previousRun.endedAt !== endedAt;
    });
    if (changedRuns.length === 0 && previousRuns.size === runs.length) return;
    this.runs = runs;
    this.progressByRunId = new Map(watchedRuns.map((run) => [run.id, this.getProgress(run)]));
    for (const id of previousRuns.keys()) if (!runsById.has(id)) this.deletionEmitter.fire(id);
    this.listEmitter.fire(changedRuns);
  }

  private async updateProgress(runs: RunRef[]): Promise<void> {
    for (const run of runs) {
      const progress = await projectWorker.getService(this.projects.getProject(run.root)).runs.getProgress(run.id);
      const previousProgress = this.getProgress(run);
      this.progressByRunId.set(run.id, progress);
      if (progress?.revision !== previousProgress?.revision) this.runEmitter.fire(run);
    }
  }

  private get hasRunningRun(): boolean {
    return this.runs.some(({ status }) => status === 'running');
  }

  private async poll(): Promise<void> {
    const pollCount = ++this.pollCount;
    const isDue = (run: ListedRun): boolean =>
      run.status === 'running' &&
      pollCount % Math.ceil((this.getProgress(run)?.stageCount || 1) / STAGES_PER_POLL) === 0;
    try {
      if (!this.hasRunningRun || pollCount % POLLS_PER_LISTING === 0) await this.refresh();
      else await this.updateProgress(this.runs.filter(isDue));
    } catch (error) {
      getOutputChannel().error(error as Error);
    }
    this.schedulePoll(this.hasRunningRun ? POLL_INTERVAL_MS : POLL_INTERVAL_MS * POLLS_PER_LISTING);
  }

  private schedulePoll(delayMs: number): void {
    clearTimeout(this.timer);
    this.timer &&= setTimeout(() => void this.poll(), delayMs);
  }
}
