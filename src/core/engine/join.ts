import { formatDuration } from '../base/duration';
import type { MergeStrategy } from '../plan/outline';
import type { JoinStage } from '../plan/plan';
import type { Value, ValueMap } from '../plan/value';
import { type ExecutionState, getExecution, type StageOutcome, allowsSuccessors, type BranchCounts } from './state';

/** Whether the branch counts satisfy each merge strategy. Skipped branches are not counted. */
const STRATEGY_PREDICATES: Record<MergeStrategy, (counts: BranchCounts) => boolean> = {
  all_success: ({ failed }) => failed === 0,
  any_success: ({ succeeded }) => succeeded > 0,
  majority: ({ succeeded, failed, tolerated }) => succeeded > failed + tolerated,
};

const isWorkerGroup = ({ stage }: ExecutionState): boolean =>
  stage.kind === 'each' && stage.workerCatalog !== undefined;

/** Returns the execution of `join` for one of its branches, or for a worker that an organizer selected. */
export function getJoinExecution({ frame }: ExecutionState, join: JoinStage): ExecutionState {
  return getExecution(frame.owner && isWorkerGroup(frame.owner) ? frame.owner.frame : frame, join);
}

/**
 * Lists the branches of a join. An organizer's workers replace the branch that contains them, unless that branch
 * failed.
 */
export function listBranchExecutions({ frame }: ExecutionState, stage: JoinStage): ExecutionState[] {
  return stage.branches.flatMap((branchStage) => {
    const branch = getExecution(frame, branchStage);
    const isExpanded =
      isWorkerGroup(branch) && branch.frames.length > 0 && (!branch.outcome || allowsSuccessors(branch));
    return isExpanded ? branch.frames.flatMap(({ executions }) => executions) : [branch];
  });
}

function countBranch(counts: BranchCounts, branch: ExecutionState): void {
  if (!allowsSuccessors(branch)) counts.failed++;
  else if (branch.outcome?.status === 'failed') counts.tolerated++;
  else if (branch.outcome?.status === 'succeeded') counts.succeeded++;
}

/** Counts the finished `branch`. Returns true if the pending branches can no longer change the join's result. */
export function recordBranchOutcome(join: ExecutionState, stage: JoinStage, branch: ExecutionState): boolean {
  if (isWorkerGroup(branch)) return false;
  const counts = (join.branchCounts ??= {
    succeeded: 0,
    failed: 0,
    tolerated: 0,
    pending: listBranchExecutions(join, stage).length,
  });
  counts.pending--;
  countBranch(counts, branch);
  const satisfiesStrategy = STRATEGY_PREDICATES[stage.strategy];
  return (
    satisfiesStrategy({ ...counts, failed: counts.failed + counts.pending }) ===
    satisfiesStrategy({ ...counts, succeeded: counts.succeeded + counts.pending })
  );
}

/** Returns a failed outcome if the branches do not satisfy the join's strategy. */
export function findJoinFailure(join: ExecutionState, stage: JoinStage): StageOutcome | undefined {
  const branches = listBranchExecutions(join, stage);
  const counts = { succeeded: 0, failed: 0, tolerated: 0, pending: 0 };
  for (const branch of branches) countBranch(counts, branch);
  if (STRATEGY_PREDICATES[stage.strategy](counts)) return undefined;
  const causes = branches.filter((branch) => !allowsSuccessors(branch) || branch.outcome?.status === 'failed');
  const countsText = `${counts.succeeded} of ${counts.succeeded + counts.failed + counts.tolerated} branches succeeded`;
  const timeoutPrefix = join.hasTimedOut ? `Timed out after ${formatDuration(stage.timeoutMs ?? 0)}: ` : '';
  const failedBranch = causes.find((branch) => !allowsSuccessors(branch) && branch.outcome?.status === 'failed');
  const branchReason = failedBranch ? ` ${failedBranch.key}: ${failedBranch.outcome?.reason ?? ''}` : '';
  const loopLimit = failedBranch?.outcome?.loopLimit;
  // An implied join is not in the workflow file, so the reason names only its branch.
  if (stage.implied && failedBranch) return { status: 'failed', reason: branchReason.trim(), causes, loopLimit };
  return {
    status: 'failed',
    reason: `${timeoutPrefix}${countsText}, which is not ${stage.strategy}.${branchReason}`,
    causes,
    loopLimit,
  };
}

/** Returns the outputs of a join that has no organizer: the strategy, and each branch's status and outputs. */
export function createJoinOutputs(join: ExecutionState, stage: JoinStage): ValueMap {
  if (stage.outputs.length === 0) return {};
  const branches = listBranchExecutions(join, stage).map((branch): Value => {
    const { status = 'skipped', outputs = {}, summary } = branch.outcome ?? {};
    const id = branch.stage.id + branch.frame.suffix.slice(join.frame.suffix.length);
    return { id, status, outputs, ...(summary !== undefined && { summary }) };
  });
  return Object.fromEntries(stage.outputs.map(({ name }) => [name, { strategy: stage.strategy, branches }]));
}
