import { requirePendingRequests } from '../../app/runs/answer';
import { type RunChanges, computeRunChanges, hasWorktrees } from '../../app/runs/changes';
import { inspectConflict } from '../../app/runs/conflicts';
import { listRunAttentionItems } from '../../app/runs/attention-items';
import { RunStore, type RunSummary } from '../../app/runs/cancel';
import { openRun, type StoredRun } from '../../app/runs/stored-run';
import { isOperationError } from '../../core/base/errors/operation-error';
import type { AttentionItem, PendingRequest } from '../../core/journal/input-request';
import { describeProgress } from '../../core/journal/describe';
import type { ExecutionStatus } from '../../core/journal/report';
import type { Project } from '../../core/project/project';
import { listStageRows, type StageRowList } from './stage-rows';

const CACHE_TTL_MS = 60_000;

/** A run's progress, in a size that is independent of its stage count. */
export interface RunProgress {
  /** Increases whenever the run changes. */
  revision: number;
  stageCount: number;
  /** The finished and total stage counts, formatted for the status bar. */
  progress: string;
  /** The end time estimated from earlier runs. */
  dueAt?: number;
  /** The run's pending requests and warnings. */
  needs: AttentionItem[];
}

interface CachedRun {
  run: StoredRun;
  revision: number;
  accessedAt: number;
}

/** Keeps runs open, so that each access reads only the journal entries appended since the previous one. */
export class RunCache {
  private readonly entries = new Map<string, CachedRun>();

  constructor(private readonly root: string) {}

  getEntry(runId: string): CachedRun {
    const entry = this.entries.get(runId) ?? { run: openRun(this.root, runId), revision: 0, accessedAt: 0 };
    this.entries.set(runId, entry);
    entry.accessedAt = performance.now();
    if (entry.run.refresh()) entry.revision++;
    return entry;
  }

  /** Returns undefined if the run cannot be opened. `getEntry` reports the reason when the user opens that run. */
  findEntry(runId: string): CachedRun | undefined {
    try {
      return this.getEntry(runId);
    } catch (error) {
      if (isOperationError(error)) return undefined;
      throw error;
    }
  }

  getRun(runId: string): StoredRun {
    return this.getEntry(runId).run;
  }

  evictExpired(): void {
    for (const [runId, { accessedAt }] of this.entries)
      if (performance.now() - accessedAt > CACHE_TTL_MS) this.entries.delete(runId);
  }
}

/** Read-only queries on a project's runs, whichever process owns them. */
export class RunQueryService {
  constructor(
    private readonly project: Project,
    private readonly runCache: RunCache,
  ) {}

  listRuns(): RunSummary[] {
    this.runCache.evictExpired();
    return RunStore.getInstance(this.project.root).list();
  }

  getProgress(runId: string): RunProgress | undefined {
    const entry = this.runCache.findEntry(runId);
    if (!entry) return undefined;
    const { run, revision } = entry;
    const report = run.getReport();
    const { stages, dueAt } = report;
    return {
      revision,
      stageCount: stages.length,
      progress: describeProgress(report),
      dueAt,
      needs: listRunAttentionItems(run),
    };
  }

  /** Runs in the worker because loading the formats of `locale` would block the extension host. */
  formatTimestamps(timestamps: number[], locale: string): string[] {
    const today = new Date().toDateString();
    const timeFormat = new Intl.DateTimeFormat(locale, { timeStyle: 'short' });
    const dateTimeFormat = new Intl.DateTimeFormat(locale, { timeStyle: 'short', dateStyle: 'short' });
    return timestamps.map((time) =>
      (new Date(time).toDateString() === today ? timeFormat : dateTimeFormat).format(time),
    );
  }

  listStageRows(runId: string, parentId?: string): StageRowList {
    return listStageRows(this.runCache.getRun(runId), parentId);
  }

  /** Returns the workflow's current path, which differs from the original if it was moved before a resume. */
  getWorkflowFile(runId: string): string {
    return this.runCache.getRun(runId).view.outline.file;
  }

  listPendingRequests(runId: string, stageKey?: string): { workflow: string; asks: PendingRequest[] } {
    const run = this.runCache.getRun(runId);
    return { workflow: run.view.header.workflow, asks: requirePendingRequests(run, stageKey) };
  }

  inspectConflict(runId: string, stageKey: string): ReturnType<typeof inspectConflict> {
    return inspectConflict(this.project.root, this.runCache.getRun(runId), stageKey);
  }

  async getChanges(
    runId: string,
    commit?: string,
  ): Promise<RunChanges & { workflow: string; status: ExecutionStatus }> {
    const run = this.runCache.getRun(runId);
    const changes = await computeRunChanges(this.project.root, run, commit);
    return { ...changes, workflow: run.view.header.workflow, status: run.status };
  }

  hasWorktrees(runId: string): boolean {
    return hasWorktrees(this.project.root, this.runCache.getRun(runId));
  }
}
