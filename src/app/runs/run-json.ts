import { type MergeConflict, isPendingRequest, type AttentionItem } from '../../core/journal/input-request';
import type { RunReport, StageReport } from '../../core/journal/report';
import type { TokenUsage } from '../../core/journal/usage';
import type { ApplyOutcome } from '../../system/git/apply';
import type { PathChange } from '../../system/git/trees';
import type { RunSummary } from '../../system/storage/run-store';
import type { cleanRun } from './changes';
import type { StoredRun } from './stored-run';

// The public JSON format of runs. Scripts read these keys, so no internal type may appear in an output type.

export type RunStatusJson =
  'pending' | 'running' | 'waiting' | 'succeeded' | 'failed' | 'skipped' | 'cancelled' | 'interrupted';

export interface UsageJson {
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  costUsd?: number;
  partial?: boolean;
}

export function serializeUsage(usage: TokenUsage): UsageJson {
  return {
    inputTokens: usage.inputTokens,
    cachedTokens: usage.cachedTokens,
    outputTokens: usage.outputTokens,
    costUsd: usage.costUsd,
    partial: usage.partial,
  };
}

interface AttentionItemJson {
  key: string;
  since: number;
  fingerprint?: string;
  kind:
    | 'approval'
    | 'conflict'
    | 'question'
    | 'condition'
    | 'quota'
    | 'model'
    | 'budget'
    | 'permission'
    | 'silence'
    | 'denial'
    | 'ignoredFiles';
  message: string;
  inputs?: Record<string, unknown>;
  commit?: string;
  conflict?: ConflictJson;
}

function serializeAttentionItem(item: AttentionItem): AttentionItemJson {
  return {
    key: item.key,
    since: item.since,
    fingerprint: isPendingRequest(item) ? item.fingerprint : undefined,
    kind: item.kind,
    message: item.message,
    inputs: item.kind === 'approval' ? item.inputs : undefined,
    commit: item.kind === 'approval' ? item.commit : undefined,
    conflict: item.kind === 'conflict' ? serializeConflict(item.conflict) : undefined,
  };
}

interface ConflictJson {
  folder: string;
  files: string[];
  ours: { commit: string; name: string };
  theirs: { commit: string; name: string };
}

function serializeConflict(conflict: MergeConflict): ConflictJson {
  return {
    folder: conflict.folder,
    files: conflict.files,
    ours: { commit: conflict.ours.commit, name: conflict.ours.name },
    theirs: { commit: conflict.theirs.commit, name: conflict.theirs.name },
  };
}

interface StageReportJson {
  id: string;
  status: RunStatusJson;
  startedAt?: number;
  endedAt?: number;
  reason?: string;
  usage?: UsageJson;
  attempt?: number;
  turn?: number;
  items?: { done: number; total: number; failed?: number };
  decision?: boolean | string;
  activity?: string;
  kept?: boolean;
  rollback?: 'running' | 'succeeded' | 'failed';
  waitingFor?: string[];
}

function serializeStageReport(stage: StageReport): StageReportJson {
  return {
    id: stage.id,
    status: stage.status,
    startedAt: stage.startedAt,
    endedAt: stage.endedAt,
    reason: stage.reason,
    usage: stage.usage && serializeUsage(stage.usage),
    attempt: stage.attempt,
    turn: stage.turn,
    items: stage.items && { done: stage.items.done, total: stage.items.total, failed: stage.items.failed },
    decision: stage.decision,
    activity: stage.activity,
    kept: stage.kept,
    rollback: stage.rollback,
    waitingFor: stage.waitingFor,
  };
}

interface RunReportJson {
  id: string;
  workflow: string;
  status: RunStatusJson;
  dryRun?: boolean;
  startedAt: number;
  endedAt?: number;
  dueAt?: number;
  error?: string;
  usage?: UsageJson;
  stages: StageReportJson[];
  outputs: Record<string, unknown>;
  needs: AttentionItemJson[];
  changed?: boolean;
}

export function serializeRunReport(report: RunReport): RunReportJson {
  return {
    id: report.id,
    workflow: report.workflow,
    status: report.status,
    dryRun: report.dryRun,
    startedAt: report.startedAt,
    endedAt: report.endedAt,
    dueAt: report.dueAt,
    error: report.error,
    usage: report.usage && serializeUsage(report.usage),
    stages: report.stages.map(serializeStageReport),
    outputs: report.outputs,
    needs: report.needs.map(serializeAttentionItem),
    changed: report.changed,
  };
}

interface RunSummaryJson {
  id: string;
  workflow: string;
  file: string;
  status: RunStatusJson;
  card?: string;
  isolated: boolean;
  startedAt: number;
  endedAt?: number;
  needs: AttentionItemJson[];
}

export function serializeRunSummary(run: RunSummary, attentionItems: AttentionItem[]): RunSummaryJson {
  return {
    id: run.id,
    workflow: run.workflow,
    file: run.file,
    status: run.status,
    card: run.card,
    isolated: run.isolated,
    startedAt: run.startedAt,
    endedAt: run.endedAt,
    needs: attentionItems.map(serializeAttentionItem),
  };
}

interface RunReferenceJson {
  id: string;
  workflow: string;
  status: RunStatusJson;
}

export function serializeRunReference(run: Pick<RunSummary, 'id' | 'workflow' | 'status'>): RunReferenceJson {
  return {
    id: run.id,
    workflow: run.workflow,
    status: run.status,
  };
}

export function serializeStoredRun({ view: { header }, status }: StoredRun): RunReferenceJson {
  return serializeRunReference({ id: header.id, workflow: header.workflow, status });
}

interface FileChangeJson {
  path: string;
  status: 'added' | 'modified' | 'deleted';
}

function serializeFileChange(change: PathChange): FileChangeJson {
  return {
    path: change.path,
    status: change.status,
  };
}

interface RunDiffJson extends RunReferenceJson {
  files: FileChangeJson[];
}

export function serializeRunDiff(run: StoredRun, changes: PathChange[]): RunDiffJson {
  return { ...serializeStoredRun(run), files: changes.map(serializeFileChange) };
}

interface ApplyResultJson extends RunDiffJson {
  obstructed: string[];
}

export function serializeApplyResult(run: StoredRun, result: ApplyOutcome): ApplyResultJson {
  return { ...serializeRunDiff(run, result.changes), obstructed: result.obstructed };
}

interface CleanResultJson extends RunReferenceJson {
  removed: number;
  saved: string[];
}

export function serializeCleanResult(
  runReference: RunReferenceJson,
  result: Awaited<ReturnType<typeof cleanRun>>,
): CleanResultJson {
  return { ...runReference, removed: result.removed, saved: result.saved };
}
