import type { StoredRun } from '../../app/runs/stored-run';
import type { ExecutionReport, StageReport } from '../../core/journal/report';
import type { OutlineStage } from '../../core/plan/outline';

const MAX_ROW_COUNT = 500;

/** A stage of a run, or with `key` one of its executions. */
export interface StageRow {
  stage: OutlineStage;
  report: StageReport;
  key?: string;
  /** The key of the execution whose log the row opens. */
  logged: string;
  hasChildren: boolean;
}

export interface StageRowList {
  rows: StageRow[];
  /** The number of rows omitted beyond `MAX_ROW_COUNT`. */
  more: number;
}

/** Lists the rows of the Runs view under `run`, or under its stage `parentId`. */
export function listStageRows(run: StoredRun, parentId?: string): StageRowList {
  const { outline, executionsByStage } = run.view;
  const parentIds = new Set(outline.stages.map((stage) => stage.parent));
  // The children of a stage that contains no stages are its executions.
  const repeatedStage = parentIds.has(parentId) ? undefined : outline.stages.find(({ id }) => id === parentId);
  if (repeatedStage)
    return createRowList(run.view.listExecutions(repeatedStage.id), (execution) =>
      toExecutionRow(repeatedStage, execution),
    );
  const reports = run.getReport().stages;
  const childEntries = [...outline.stages.entries()].filter(([, stage]) => stage.parent === parentId);
  return createRowList(childEntries, ([i, stage]) => {
    const executions = executionsByStage.get(stage.id) ?? [];
    return {
      stage,
      report: reports[i] as StageReport,
      logged: executions.at(-1)?.key ?? stage.id,
      hasChildren: parentIds.has(stage.id) || executions.length > 1,
    };
  });
}

function createRowList<T>(items: T[], toRow: (item: T) => StageRow): StageRowList {
  return { rows: items.slice(0, MAX_ROW_COUNT).map(toRow), more: Math.max(0, items.length - MAX_ROW_COUNT) };
}

function toExecutionRow(
  stage: OutlineStage,
  { key, status, startedAt, endedAt, reason, usage }: ExecutionReport,
): StageRow {
  const report = { id: key, status, startedAt, endedAt, reason, usage };
  return { stage, report, key, logged: key, hasChildren: false };
}
