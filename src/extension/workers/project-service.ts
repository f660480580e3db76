import { setImmediate } from 'node:timers/promises';
import { type DoctorCheck, checkFiles } from '../../app/setup/doctor';
import { loadWorkflowStatistics } from '../../app/runs/scheduling-hints';
import { resolveOptimizationTarget } from '../../app/learning/optimize';
import type { ConfirmationPrompter } from '../../app/project/user-prompts';
import { openProject } from '../../app/project/open';
import { formatExportResult, sendTraces } from '../../app/traces/export';
import { toJsonLines, listTargetTransitions } from '../../app/traces/transitions';
import type { WorkflowStatistics } from '../../core/learning/history';
import { listDocuments, getDocumentKind } from '../../core/project/documents';
import type { Project } from '../../core/project/project';
import type { LocatedDiagnostic } from '../../core/base/diagnostic';
import { BoardService } from './board-service';
import { DiagramService } from './diagram-service';
import { GraphService } from './graph-service';
import { getFileDiagnostics } from './language-service';
import { RunCache, RunQueryService } from './run-query-service';
import { TraceService } from './trace-service';

/** The time after which linting yields to the thread's other requests, such as diagram updates. */
const LINT_BATCH_MS = 10;

/**
 * Project-wide queries. Journals and cards are held in this thread, because on the extension host they would lengthen
 * its garbage collection pauses.
 */
export class ProjectService {
  readonly runs: RunQueryService;
  readonly diagrams: DiagramService;
  readonly traces: TraceService;
  readonly board: BoardService;
  readonly graph: GraphService;

  constructor(private readonly project: Project) {
    const runCache = new RunCache(project.root);
    this.runs = new RunQueryService(project, runCache);
    this.diagrams = new DiagramService(project, runCache);
    this.traces = new TraceService(project);
    this.board = new BoardService(project, (runId) => runCache.findEntry(runId)?.run);
    this.graph = new GraphService(project);
  }

  listDocuments(): { file: string; kind: ReturnType<typeof getDocumentKind> }[] {
    return listDocuments(this.project).map((file) => ({ file, kind: getDocumentKind(this.project, file) }));
  }

  /** Returns the diagnostics of each of `files`, in order. Yields between files every `LINT_BATCH_MS`. */
  async lintFiles(files: string[]): Promise<LocatedDiagnostic[][]> {
    const results: LocatedDiagnostic[][] = [];
    let batchDeadline = performance.now() + LINT_BATCH_MS;
    for (const file of files) {
      if (performance.now() >= batchDeadline) {
        await setImmediate();
        batchDeadline = performance.now() + LINT_BATCH_MS;
      }
      results.push(getFileDiagnostics(this.project, file));
    }
    return results;
  }

  checkFiles(): DoctorCheck[] {
    return checkFiles(openProject(this.project.root));
  }

  getWorkflowStatistics(workflowId: string): WorkflowStatistics {
    return loadWorkflowStatistics(this.project.root, workflowId);
  }

  /** Returns the target's transitions as JSON Lines, or undefined unless its algorithm is RL. */
  exportTransitions(targetName: string): string | undefined {
    const savedProject = openProject(this.project.root);
    const target = resolveOptimizationTarget(savedProject, targetName);
    return target.algorithm === 'RL' ? toJsonLines(listTargetTransitions(savedProject, target)) : undefined;
  }

  async sendTraces(confirm: ConfirmationPrompter['confirm']): Promise<{ hasError: boolean; text: string }[]> {
    const deliveries = await sendTraces(this.project, { confirm });
    return deliveries.map((delivery) => ({
      hasError: Boolean(delivery.errorMessage),
      text: formatExportResult(delivery),
    }));
  }
}
