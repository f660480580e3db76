import {
  type FinalStatus,
  type JournalEntry,
  type DurationEstimates,
  type RawInputs,
  type RunHeader,
  type LoopLimit,
  getStageId,
} from './entry';
import type { PlanOutline } from '../plan/outline';
import type { ValueMap } from '../plan/value';
import { formatDuration } from '../base/duration';
import type { AttentionItem, PendingRequest } from './input-request';
import { CompositeStageTimes } from './composite-stage-times';
import type { ExecutionReport, StageReport } from './report';
import { addUsage, type TokenUsage } from './usage';

export interface ExecutionView
  extends ExecutionReport, Pick<StageReport, 'turn' | 'decision' | 'activity' | 'kept' | 'rollback'> {
  /** The item count. Set only on the execution of a whole `for_each`. */
  items?: number;
  /** The execution belongs to a finished loop iteration. */
  isPastIteration?: boolean;
}

/** The state computed from a run's journal. A `session` entry marks a new owner, and resets the executions. */
export class RunView {
  outline: PlanOutline;
  inputs: RawInputs;
  parallel?: number;
  expected?: DurationEstimates;
  outputs: ValueMap = {};
  usage?: TokenUsage;
  /** The run's final commit, if it uses worktrees. */
  resultCommit?: string;
  /** No job is running, and a stage waits for user input. */
  isPaused = false;
  /** By execution key, as are `idleWarnings`, `denials` and `executions`. */
  readonly pendingRequests = new Map<string, PendingRequest>();
  readonly idleWarnings = new Map<string, AttentionItem>();
  readonly denials = new Map<string, AttentionItem>();
  /** The ignored files that agents wrote, oldest first. */
  readonly ignoredFiles: Extract<JournalEntry, { type: 'ignoredFiles' }>[] = [];
  /** The refs and directories that hold edits which no stage's result has. */
  readonly backupLocations: string[] = [];
  ended?: { at: number; status: FinalStatus; reason?: string; loopLimit?: LoopLimit };
  /** The time of the latest entry. */
  updatedAt: number;
  readonly executions = new Map<string, ExecutionView>();
  readonly executionsByStage = new Map<string, ExecutionView[]>();
  /** Cached reports by stage id. An entry is deleted when one of the stage's executions changes. */
  readonly stageReports = new Map<string, StageReport>();
  /** The completed executions under every owner by key, which a `kept` entry restores. */
  private readonly cachedResults = new Map<string, ExecutionView>();
  private readonly compositeTimes = new CompositeStageTimes();

  constructor(
    readonly header: RunHeader & { at: number },
    readonly dryRun = false,
  ) {
    this.outline = { id: header.workflow, file: header.file, stages: [], edges: [] };
    this.inputs = header.inputs;
    this.updatedAt = header.at;
  }

  apply(entry: JournalEntry): void {
    this.updatedAt = entry.at;
    this.isPaused = entry.type === 'paused';
    switch (entry.type) {
      case 'run':
      case 'paused':
      case 'queued':
      case 'exposureStarted':
      case 'exposureEnded':
        return;
      case 'session':
        ({ outline: this.outline, inputs: this.inputs, parallel: this.parallel, expected: this.expected } = entry);
        this.compositeTimes.startSession(this.outline, this.executions.values());
        this.outputs = {};
        this.ended = this.resultCommit = undefined;
        for (const map of [
          this.executions,
          this.executionsByStage,
          this.stageReports,
          this.pendingRequests,
          this.idleWarnings,
        ])
          map.clear();
        return;
      case 'settled':
        this.outputs = entry.masked ?? entry.outputs;
        this.resultCommit = entry.commit;
        return;
      case 'ended':
        this.ended = entry;
        this.pendingRequests.clear();
        return;
      default:
        // Ignore unknown entry types, which a later version may write.
        if (!Object.hasOwn(entry, 'key')) return;
        this.updateExecution(this.getOrCreateExecution(entry.key), entry);
        this.updateAttentionItems(entry);
        this.stageReports.delete(getStageId(entry.key));
    }
  }

  /** Lists the executions of `stageId` by item index and iteration, without the execution of a whole `for_each`. */
  listExecutions(stageId: string): ExecutionView[] {
    const collator = new Intl.Collator('en', { numeric: true });
    return (this.executionsByStage.get(stageId) ?? [])
      .filter(({ items }) => items === undefined)
      .sort((left, right) => collator.compare(left.key, right.key));
  }

  private updateExecution(execution: ExecutionView, entry: Extract<JournalEntry, { key: string }>): void {
    switch (entry.type) {
      case 'started':
        execution.status = 'running';
        execution.startedAt ??= entry.at;
        execution.attempt = entry.attempt ?? 1;
        execution.decision = entry.decision;
        execution.items = entry.items;
        if (entry.attempt) this.compositeTimes.recordAttempt(entry.key);
        return;
      case 'turn':
        execution.turn = entry.turn;
        return this.markIterationPast(entry.key, entry.turn - 1);
      case 'finished':
        execution.status = entry.status;
        execution.endedAt = entry.at;
        execution.reason = entry.reason;
        execution.summary = entry.summary;
        execution.outputs = entry.masked ?? entry.outputs;
        execution.saved = entry.saved ?? execution.saved;
        execution.activity = undefined;
        if (entry.fingerprint === undefined) Object.assign(execution, this.compositeTimes.getPreviousTimes(execution));
        else this.cachedResults.set(entry.key, execution);
        return;
      case 'kept':
        Object.assign(execution, this.cachedResults.get(entry.key), { kept: true });
        execution.isPastIteration = false;
        return;
      case 'retrying':
        execution.reason = entry.reason;
        if (!entry.repair) execution.saved = entry.saved ?? execution.saved;
        return;
      case 'asked':
        Object.assign(execution, { status: 'waiting', reason: entry.ask.message, activity: undefined });
        execution.startedAt ??= entry.at;
        execution.saved = entry.saved ?? execution.saved;
        return;
      case 'setAside':
        this.backupLocations.push(entry.saved);
        execution.saved = entry.saved;
        return;
      case 'ignoredFiles':
        return void this.ignoredFiles.push(entry);
      case 'answered':
      case 'released':
        return void Object.assign(execution, { status: 'pending', reason: undefined });
      case 'tool':
        execution.activity = `${entry.name} ${entry.detail}`.trim();
        return;
      case 'requested':
        execution.activity = 'waits for permission';
        return;
      case 'decided':
        execution.activity = undefined;
        return;
      case 'denied':
        (execution.denials ??= []).push(`${entry.name} ${entry.detail}`.trim());
        return;
      case 'usage':
        execution.usage = addUsage(execution.usage, entry.usage);
        this.usage = addUsage(this.usage, entry.usage);
        return;
      case 'rollback':
        execution.rollback = entry.status;
        return;
      default:
    }
  }

  private updateAttentionItems(entry: Extract<JournalEntry, { key: string }>): void {
    const { key, type, at: since } = entry;
    if (type === 'asked') this.pendingRequests.set(key, { key, since, fingerprint: entry.fingerprint, ...entry.ask });
    else if (type === 'requested')
      this.pendingRequests.set(key, {
        key,
        since,
        fingerprint: entry.fingerprint,
        kind: 'permission',
        message: `The agent requests permission: ${entry.detail}`,
      });
    else if (['answered', 'decided', 'released', 'finished'].includes(type)) this.pendingRequests.delete(key);
    if (type === 'silent')
      this.idleWarnings.set(key, {
        key,
        since,
        kind: 'silence',
        message: `No output for ${formatDuration(entry.ms)}.`,
      });
    else this.idleWarnings.delete(key);
    if (type === 'denied')
      this.denials.set(key, {
        key,
        since,
        kind: 'denial',
        message: `Permission denied: ${entry.name} ${entry.detail}`.trim(),
      });
    else if (type === 'started' && entry.attempt === 1) this.denials.delete(key);
  }

  private getOrCreateExecution(key: string): ExecutionView {
    let execution = this.executions.get(key);
    if (!execution) {
      execution = { key, status: 'pending', attempt: 1 };
      this.executions.set(key, execution);
      const siblings = this.executionsByStage.get(getStageId(key));
      if (siblings) siblings.push(execution);
      else this.executionsByStage.set(getStageId(key), [execution]);
    }
    return execution;
  }

  /** Marks the nested executions of the loop's finished `iteration`, which is 0 if there is none yet. */
  private markIterationPast(loopKey: string, iteration: number): void {
    const loopId = getStageId(loopKey);
    const iterationSuffix = `${loopKey.slice(loopId.length)}#${iteration}`;
    const nestedStageIds = new Set([loopId]);
    for (const { id, parent } of iteration > 0 ? this.outline.stages : []) {
      if (parent === undefined || !nestedStageIds.has(parent)) continue;
      nestedStageIds.add(id);
      this.stageReports.delete(id);
      for (const execution of this.executionsByStage.get(id) ?? [])
        execution.isPastIteration ||= execution.key.startsWith(iterationSuffix, id.length);
    }
  }
}
