import type { PlanOutline } from '../plan/outline';
import { getStageId } from './entry';
import type { ExecutionReport } from './report';

/**
 * Preserves the start and end times of composite stages that a resume enters again without running any nested stage.
 */
export class CompositeStageTimes {
  /** The executions from before the resume by key, each from the latest owner that reached it. */
  private readonly previousExecutions = new Map<string, ExecutionReport>();
  private parentIds = new Map<string, string | undefined>();
  private compositeStageIds = new Set<string | undefined>();
  /** The ids of the stages that have run since the resume, and of their ancestors. */
  private readonly executedStageIds = new Set<string>();

  /** Called for each `session` entry, which a new owner of the run journals. `executions` are the previous owner's. */
  startSession({ stages }: PlanOutline, executions: Iterable<ExecutionReport>): void {
    for (const execution of executions) this.previousExecutions.set(execution.key, execution);
    this.executedStageIds.clear();
    if (this.previousExecutions.size === 0) return;
    this.parentIds = new Map(stages.map(({ id, parent }) => [id, parent]));
    this.compositeStageIds = new Set(stages.flatMap(({ id, parent, forEach }) => [parent, forEach && id]));
  }

  recordAttempt(key: string): void {
    if (this.previousExecutions.size === 0) return;
    for (let id: string | undefined = getStageId(key); id !== undefined; id = this.parentIds.get(id))
      this.executedStageIds.add(id);
  }

  /**
   * Returns the times from before the resume for a composite stage that has just finished with the same status and ran
   * nothing.
   */
  getPreviousTimes({ key, status }: ExecutionReport): Pick<ExecutionReport, 'startedAt' | 'endedAt'> | undefined {
    const previous = this.previousExecutions.get(key);
    if (
      previous?.status !== status ||
      !this.compositeStageIds.has(getStageId(key)) ||
      this.executedStageIds.has(getStageId(key))
    )
      return undefined;
    return { startedAt: previous.startedAt, endedAt: previous.endedAt };
  }
}
