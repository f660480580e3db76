import type { CardProgress } from '../../core/board/overview';
import { computeSum } from '../../core/base/lists';
import type { BudgetUse } from '../../core/journal/entry';
import { ResumeCache } from '../../core/engine/resume-cache';
import { isFinished } from '../../core/journal/report';
import { addUsage, type TokenUsage } from '../../core/journal/usage';
import type { Board } from '../board/board';
import type { StoredRun } from '../runs/stored-run';
import { getCardRunState, openStoredRun } from '../board/card-run-store';

/** Opens a run by id. Lets an editor window reuse the runs that it has already loaded. */
export type RunOpener = (runId: string) => StoredRun | undefined;

/** Returns the total time and usage of `runIds`, and the current activity of the last run. */
export function computeRunProgress(
  board: Board,
  runIds: string[],
  openRun: RunOpener = (runId) => openStoredRun(board, runId),
): CardProgress {
  const storedRuns = runIds.flatMap((runId) => openRun(runId) ?? []);
  const lastRun = storedRuns.at(-1);
  const activeExecutions = [...(lastRun?.view.executions.values() ?? [])].filter(
    ({ status }) => status === 'running' || status === 'waiting',
  );
  const currentExecution =
    lastRun && !isFinished(lastRun.status)
      ? (activeExecutions.findLast(({ activity }) => activity) ?? activeExecutions.at(-1))
      : undefined;
  return {
    run: lastRun?.directory.id,
    status: lastRun?.status,
    stage: currentExecution?.key,
    activity: currentExecution?.status === 'waiting' ? currentExecution.reason : currentExecution?.activity,
    ms: computeSum(
      storedRuns.map(({ status, view }) => (status === 'running' ? Date.now() : view.updatedAt) - view.header.at),
    ),
    usage: storedRuns.reduce<TokenUsage | undefined>(
      (total, { view: { usage } }) => (usage ? addUsage(total, usage) : total),
      undefined,
    ),
  };
}

/** Returns how much of a card's budget `runIds` have used since the user last renewed it. */
export function sumBudgetUse(board: Board, runIds: string[]): BudgetUse | undefined {
  // Each journal starts from the total of the runs before it.
  for (const runId of runIds.toReversed()) {
    const resumeCache = new ResumeCache();
    if (openStoredRun(board, runId, (entry) => resumeCache.applyEvent(entry))) return resumeCache.spent;
  }
  return undefined;
}

/** Returns the progress of each open automated card, by card id. */
export function computeProgressByCard(board: Board, openRun?: RunOpener): Map<string, CardProgress> {
  return new Map(
    board.store.listAutomatedCardIds().flatMap((id) => {
      const runState = getCardRunState(board, id);
      if (!runState) return [];
      const progress: CardProgress = {
        ...computeRunProgress(board, runState.runIds, openRun),
        isQueued: runState.phase === 'queued',
        startError: runState.phase === 'start-failed' ? runState.errorMessage : undefined,
        awaitsCheckDecision: runState.targetFailurePolicy === 'undecided' || undefined,
      };
      return [[id, progress] as const];
    }),
  );
}
