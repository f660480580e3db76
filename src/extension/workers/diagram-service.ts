import { getStageDetails } from '../../app/runs/details';
import { executeDryRun } from '../../app/runs/start';
import { loadWorkflow, planWorkflow } from '../../app/workflows/load';
import type { RunReport } from '../../core/journal/report';
import { summarizeRun } from '../../core/journal/summarize';
import type { RunView } from '../../core/journal/view';
import type { PlanOutline } from '../../core/plan/outline';
import type { Project } from '../../core/project/project';
import type { ToDiagramMessage } from '../../protocol/diagram';
import { getRunName } from '../../protocol/labels';
import { encodeMessage } from '../../protocol/wire';
import type { RunCache } from './run-query-service';

/** What a diagram shows: a run by its id, the latest dry run of its file, or just the file. */
export interface DiagramSource {
  run?: string;
  isDryRun?: boolean;
}

export interface DiagramSelection {
  stage: string;
  /** Selects one execution of a stage that ran several times. */
  key?: string;
}

/** The data last sent to the diagram of one workflow file. */
interface DiagramState {
  /** The last outline that compiled. */
  outline?: PlanOutline;
  report?: RunReport;
  detailsJson?: string;
  dryRun?: { view: RunView; report: RunReport };
}

interface DiagramUpdate {
  name?: string;
  /** Encoded, so that the extension host only forwards them to the webview. */
  messages: Uint8Array[];
}

/** With `previousReport`, the message has only the stages that differ from it. */
function createRunMessage(report?: RunReport, previousReport?: RunReport): ToDiagramMessage {
  const stages = report?.stages.filter((stage, index) => stage !== previousReport?.stages[index]) ?? [];
  const run = report && { ...report, stages, outputs: undefined };
  return { type: 'run', run, isUpdate: previousReport !== undefined, now: Date.now() };
}

/** Computes the messages for a project's open diagrams. */
export class DiagramService {
  private readonly statesByFile = new Map<string, DiagramState>();

  constructor(
    private readonly project: Project,
    private readonly runCache: RunCache,
  ) {}

  simulateRun(file: string): void {
    const view = executeDryRun(loadWorkflow(this.project, file), { inputs: {} });
    this.getState(file).dryRun = { view, report: summarizeRun(view, false) };
  }

  /** Returns the changes since the previous call for `file`, or the complete state if `isFullUpdate`. */
  getUpdate(
    file: string,
    source: DiagramSource,
    selection: DiagramSelection | undefined,
    isFullUpdate: boolean,
  ): DiagramUpdate {
    const { project } = this;
    const state = this.getState(file);
    const storedRun = source.run === undefined ? undefined : this.runCache.getRun(source.run);
    const simulatedRun = source.isDryRun ? state.dryRun : undefined;
    const [view, report] = [(storedRun ?? simulatedRun)?.view, storedRun?.getReport() ?? simulatedRun?.report];
    const messages: ToDiagramMessage[] = [];
    // A resume recompiles the workflow, which replaces the outline.
    if (isFullUpdate || (view && view.outline !== state.outline)) {
      const plan = view ? { outline: view.outline, findings: [] } : planWorkflow(project, file);
      const subject = { root: project.root, file, run: source.run };
      messages.push({ type: 'plan', subject, ...plan }, createRunMessage(report));
      state.outline = plan.outline ?? state.outline;
      state.detailsJson = undefined;
    } else if (report !== state.report) messages.push(createRunMessage(report, state.report));
    state.report = report;

    const stage = selection && state.outline?.stages.find(({ id }) => id === selection.stage);
    const details = stage && getStageDetails(project, stage, storedRun ?? view, selection.key);
    const detailsJson = details && JSON.stringify(details);
    if (details && detailsJson !== state.detailsJson) messages.push({ type: 'details', details });
    state.detailsJson = detailsJson;

    const name = state.outline && getRunName({ card: view?.header.card?.id, workflow: state.outline.id });
    return { name, messages: messages.map(encodeMessage) };
  }

  closeDiagram(file: string): void {
    this.statesByFile.delete(file);
  }

  private getState(file: string): DiagramState {
    const state = this.statesByFile.get(file) ?? {};
    this.statesByFile.set(file, state);
    return state;
  }
}
