import type { Project } from '../../core/project/project';
import type { StageDetails, ExecutionStatus } from '../../core/journal/report';
import { RunView, type ExecutionView } from '../../core/journal/view';
import type { OutlineStage } from '../../core/plan/outline';
import type { StoredRun } from './stored-run';

const MAX_SOURCE_LINE_COUNT = 60;

/**
 * Returns the source of `stage` and, if `run` is given, the execution `key` or a default one. `run` is a view for a dry
 * run.
 */
export function getStageDetails(
  project: Project,
  stage: OutlineStage,
  run?: StoredRun | RunView,
  key?: string,
): StageDetails {
  const [view, storedRun] = run instanceof RunView ? [run] : [run?.view, run];
  const executions = view?.listExecutions(stage.id) ?? [];
  const selectedExecution = executions.find((candidate) => candidate.key === key) ?? selectDefaultExecution(executions);
  const isInterrupted = selectedExecution?.status === 'running' && storedRun?.status === 'interrupted';
  const execution = isInterrupted
    ? { ...selectedExecution, status: storedRun.status, endedAt: view?.updatedAt }
    : selectedExecution;
  return {
    stage: stage.id,
    source: readStageSource(project, stage),
    keys: executions.map((candidate) => candidate.key),
    execution,
    prompt: (execution && storedRun?.readPrompt(execution.key)) || undefined,
    log: (execution && storedRun?.readLogTail(execution.key)) || undefined,
  };
}

/** Selects the execution to show by default. A past iteration has no priority, because a later one supersedes it. */
function selectDefaultExecution(executions: ExecutionView[]): ExecutionView | undefined {
  const findByStatus = (expectedStatus: ExecutionStatus): ExecutionView | undefined =>
    executions.find(({ status, isPastIteration }) => status === expectedStatus && !isPastIteration);
  return findByStatus('waiting') ?? findByStatus('failed') ?? findByStatus('running') ?? executions.at(-1);
}

function readStageSource(project: Project, { file, line, column, endLine }: OutlineStage): string {
  const lines = project
    .readText(file)
    .split(/\r?\n/)
    .slice(line - 1, Math.min(endLine, line - 1 + MAX_SOURCE_LINE_COUNT));
  const indentPattern = new RegExp(`^[\\s-]{0,${column - 1}}`);
  return lines
    .map((text) => text.replace(indentPattern, ''))
    .join('\n')
    .trimEnd();
}
