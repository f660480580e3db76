import type { OutlineStage } from '../plan/outline';
import type { AttentionItem, PendingRequest } from './input-request';
import { describeIgnoredFiles } from './describe';
import { estimateEndTime } from './forecast';
import { isFinished, type RunReport, type StageReport, type ExecutionStatus } from './report';
import { addUsage, type TokenUsage } from './usage';
import type { RunView, ExecutionView } from './view';

/** A stage's status is the first of these that any of its executions has. */
const STATUS_PRECEDENCE: ExecutionStatus[] = [
  'running',
  'waiting',
  'failed',
  'cancelled',
  'succeeded',
  'skipped',
  'pending',
];

/**
 * `hasOwner` is true if a live process owns the run. A run that has not ended or paused, and has no owner, was
 * interrupted.
 */
export function getRunStatus({ ended, isPaused }: RunView, hasOwner: boolean): ExecutionStatus {
  return ended?.status ?? (isPaused ? 'waiting' : hasOwner ? 'running' : 'interrupted');
}

export function summarizeRun(view: RunView, hasOwner: boolean): RunReport {
  const { header, ended } = view;
  const status = getRunStatus(view, hasOwner);
  const reports = new Map<string, StageReport>();
  for (const stage of view.outline.stages) reports.set(stage.id, getStageReport(view, status, stage, reports));
  // A resume restarts a composite stage, so use the earliest start time of its nested stages.
  for (const { id, parent } of view.outline.stages.toReversed()) {
    const parentReport = parent === undefined ? undefined : reports.get(parent);
    const startedAt = parentReport && reports.get(id)?.startedAt;
    if (parentReport?.startedAt && startedAt && startedAt < parentReport.startedAt)
      reports.set(parentReport.id, { ...parentReport, startedAt });
  }
  return {
    id: header.id,
    workflow: header.workflow,
    status,
    dryRun: view.dryRun || undefined,
    startedAt: header.at,
    endedAt: status === 'running' ? undefined : (ended?.at ?? view.updatedAt),
    dueAt: status === 'running' ? estimateEndTime(view, reports) : undefined,
    error: ended?.reason,
    usage: view.usage,
    stages: [...reports.values()],
    outputs: view.outputs,
    needs: listAttentionItems(view, status),
    changed:
      (!header.card && view.resultCommit !== undefined && view.resultCommit !== header.isolation?.snapshot) ||
      undefined,
  };
}

/** Omits permission requests unless the run is `running`, because they expire with the process that made them. */
export function listPendingRequests({ pendingRequests }: RunView, status: ExecutionStatus): PendingRequest[] {
  return [...pendingRequests.values()].filter(({ kind }) => kind !== 'permission' || status === 'running');
}

/** Lists the run's input requests, followed by its warnings. */
export function listAttentionItems(view: RunView, status: ExecutionStatus): AttentionItem[] {
  const { idleWarnings, denials, header } = view;
  // A card's ignored files are listed at its review.
  const ignoredFiles = (header.card ? [] : view.ignoredFiles).map((entry): AttentionItem => ({
    key: entry.key,
    since: entry.at,
    kind: 'ignoredFiles',
    message: describeIgnoredFiles(entry),
  }));
  return [
    ...listPendingRequests(view, status),
    ...(status === 'running' ? idleWarnings.values() : []),
    ...denials.values(),
    ...ignoredFiles,
  ];
}

/** Returns the same object while `stage` is unchanged, so that a subscriber can skip it by identity. */
function getStageReport(
  view: RunView,
  runStatus: ExecutionStatus,
  stage: OutlineStage,
  earlierReports: Map<string, StageReport>,
): StageReport {
  let report = view.stageReports.get(stage.id);
  if (!report)
    view.stageReports.set(stage.id, (report = summarizeStage(stage, view.executionsByStage.get(stage.id) ?? [])));
  switch (report.status) {
    case 'running':
      // In a waiting run, only a composite stage can still be `running`.
      if (runStatus === 'running' || runStatus === 'waiting') return { ...report, status: runStatus };
      return { ...report, status: 'interrupted', endedAt: view.updatedAt, activity: undefined };
    case 'waiting':
      return view.ended ? { ...report, status: 'cancelled', endedAt: view.ended.at } : report;
    case 'pending': {
      const status = getUnstartedStatus(view, stage, earlierReports);
      if (status !== 'pending') return { ...report, status };
      return stage.branches
        ? { ...report, waitingFor: listUnfinishedBranches(stage.branches, earlierReports) }
        : report;
    }
    default:
      return report;
  }
}

/** Combines a stage's executions into one report. Past loop iterations count only toward `usage` and `rollback`. */
function summarizeStage({ id, forEach }: OutlineStage, executions: ExecutionView[]): StageReport {
  if (executions.length === 0) return { id, status: 'pending' };
  const currentExecutions = executions.filter(({ isPastIteration }) => !isPastIteration);
  // A `for_each` is recorded before its items, which have one more index in their keys.
  const getKeyDepth = ({ key }: ExecutionView): number => key.split('[').length;
  const ownDepth = forEach !== undefined && currentExecutions[0] ? getKeyDepth(currentExecutions[0]) : 0;
  const ownExecutions =
    forEach === undefined
      ? currentExecutions
      : currentExecutions.filter((execution) => getKeyDepth(execution) === ownDepth);
  const status =
    STATUS_PRECEDENCE.find((candidateStatus) =>
      ownExecutions.some((execution) => execution.status === candidateStatus),
    ) ?? 'pending';
  const representative = ownExecutions.find((execution) => execution.status === status);
  const total = ownExecutions.reduce((sum, { items = 0 }) => sum + items, 0);
  const finishedItems = currentExecutions.filter(
    (execution) => forEach !== undefined && getKeyDepth(execution) > ownDepth && isFinished(execution.status),
  );
  const failedCount = finishedItems.filter((execution) => execution.status === 'failed').length;
  return {
    id,
    status,
    startedAt:
      ownExecutions[0]?.startedAt &&
      currentExecutions.reduce(
        (earliestTime, { startedAt = earliestTime }) => Math.min(earliestTime, startedAt),
        ownExecutions[0].startedAt,
      ),
    endedAt:
      status === 'running'
        ? undefined
        : ownExecutions.reduce<number | undefined>(
            (latestTime, { endedAt }) => (endedAt && Math.max(latestTime ?? 0, endedAt)) ?? latestTime,
            undefined,
          ),
    reason: representative?.reason,
    usage: executions.reduce<TokenUsage | undefined>(
      (sum, { usage }) => (usage ? addUsage(sum, usage) : sum),
      undefined,
    ),
    attempt: representative && representative.attempt > 1 ? representative.attempt : undefined,
    turn: currentExecutions.findLast(({ turn }) => turn)?.turn,
    items: ownExecutions.some(({ items }) => items !== undefined)
      ? { done: finishedItems.length, total, ...(failedCount > 0 && { failed: failedCount }) }
      : undefined,
    decision: ownExecutions.every(({ decision }) => decision === representative?.decision)
      ? representative?.decision
      : undefined,
    activity: currentExecutions.findLast(({ activity }) => activity)?.activity,
    kept: representative?.kept,
    rollback: executions.findLast(({ rollback }) => rollback)?.rollback,
  };
}

/**
 * Returns the status of a stage that has not started. It never will once its parent has ended or selected another arm.
 */
function getUnstartedStatus(
  { ended }: RunView,
  { parent, arm }: OutlineStage,
  reports: Map<string, StageReport>,
): ExecutionStatus {
  const parentReport = reports.get(parent ?? '');
  if (parentReport?.decision !== undefined && parentReport.decision !== arm) return 'skipped';
  if (parentReport && isFinished(parentReport.status))
    return parentReport.status === 'cancelled' ? 'cancelled' : 'skipped';
  return ended ? 'cancelled' : 'pending';
}

function listUnfinishedBranches(branches: string[], reports: Map<string, StageReport>): string[] | undefined {
  const getStageStatus = (id: string): ExecutionStatus => reports.get(id)?.status ?? 'pending';
  return branches.every((id) => getStageStatus(id) === 'pending')
    ? undefined
    : branches.filter((id) => !isFinished(getStageStatus(id)));
}
