import type { Remote } from 'comlink';
import { answerRun } from '../../app/runs/answer';
import { Board } from '../../app/board/board';
import { listCards } from '../../app/board/cards';
import { importBoard, loadBoardIfMissing, syncBoard } from '../../app/board/share';
import { CardScheduler } from '../../app/card-runs/card-scheduler';
import { prepareResumedCardWorkflow } from '../../app/card-runs/card-workflow';
import { applyRun, cleanRun } from '../../app/runs/changes';
import type { LiveRun } from '../../core/engine/run-executor';
import { applyFileDecision, type FileDecision } from '../../app/runs/conflicts';
import { type DoctorCheck, checkPrograms } from '../../app/setup/doctor';
import { type TriageModel, type RequestResult, triageRequest } from '../../app/gateway/triage';
import { listMissingInputs } from '../../app/workflows/inputs';
import {
  optimizePrompt,
  type OptimizeResult,
  type OptimizeRequest,
  resolveOptimizationTarget,
} from '../../app/learning/optimize';
import type { ConfirmationPrompter, UserPrompter } from '../../app/project/user-prompts';
import { openProject } from '../../app/project/open';
import { type ResumeRequest, resumeRun } from '../../app/runs/resume';
import { registerEditorModels, type RunnerChoice, listRunnerChoices } from '../../app/project/runner-choices';
import { createRunnerModel } from '../../app/gateway/runner-model';
import { assertRunnersAvailable, startRun } from '../../app/runs/start';
import { openRun } from '../../app/runs/stored-run';
import { loadWorkflow } from '../../app/workflows/load';
import { formatErrorWithFindings } from '../../core/base/errors/operation-error';
import type { PendingRequest } from '../../core/journal/input-request';
import type { RunReport } from '../../core/journal/report';
import type { Project } from '../../core/project/project';
import { formatDiagnostic } from '../../core/base/diagnostic';
import { formatEditorError } from '../../protocol/error-advice';
import { type CardPrompter, type CardRequest, type CardRequestResult, executeCardRequest } from './card-requests';
import type { EngineHost, RunEndEvent } from './engine-host';
import { t } from './worker-data';

/** Makes the editor's language models available to the `vscode-lm` runner in this thread. */
export function registerHostModels(host: Remote<EngineHost>): void {
  registerEditorModels(async () =>
    (await host.listModels()).map((model) => ({
      ...model,
      count: (text) => host.countTokens(model.aliases, text),
      send: (request, signal, onText) => host.sendChatRequest(model.aliases, request, signal, onText),
    })),
  );
}

/** Executes a project's runs, modifies its runs and cards, and does all work that needs the editor's language models. */
export class EngineService {
  private readonly ownedRuns = new Set<LiveRun>();
  private cachedBoard?: Board;
  private cardScheduler?: CardScheduler;

  constructor(
    private readonly project: Project,
    private readonly host: Remote<EngineHost>,
  ) {}

  async startRun(file: string): Promise<void> {
    const workflow = loadWorkflow(this.openSavedProject(), file);
    assertRunnersAvailable(workflow);
    for (const finding of workflow.warnings) void this.host.logWarning(formatDiagnostic(finding));
    const inputs = await this.host.askInputs(this.project.root, listMissingInputs(workflow.plan, {}));
    this.adoptRun(await startRun(workflow, { inputs }));
  }

  async resumeRun(runId: string): Promise<void> {
    this.adoptRun(await resumeRun(this.openSavedProject(), runId, this.createResumeRequest()));
  }

  async answerRun(runId: string, request: PendingRequest, decide: UserPrompter['decide']): Promise<void> {
    const outcome = await answerRun(this.openSavedProject(), runId, request, { decide }, this.createResumeRequest());
    if (typeof outcome !== 'string') this.adoptRun(outcome);
  }

  applyRun(runId: string, isPartial: boolean): ReturnType<typeof applyRun> {
    const { root } = this.project;
    return applyRun(root, openRun(root, runId), isPartial);
  }

  cleanRun(runId: string): ReturnType<typeof cleanRun> {
    const { root } = this.project;
    return cleanRun(root, openRun(root, runId));
  }

  applyFileDecision(runId: string, stageKey: string, decision: FileDecision): ReturnType<typeof applyFileDecision> {
    const { root } = this.project;
    return applyFileDecision(root, openRun(root, runId), stageKey, decision);
  }

  /** Terminates the processes of the runs that this service owns, and leaves those runs `interrupted`. */
  async abandonRuns(): Promise<void> {
    this.cardScheduler?.stop();
    for (const run of this.ownedRuns) run.abandon();
    await Promise.allSettled([...this.ownedRuns].map(({ done }) => done));
  }

  async startQueuedCards(): Promise<void> {
    await this.getCardScheduler().startQueuedCards();
  }

  executeCardRequest(request: CardRequest, prompter: CardPrompter): Promise<CardRequestResult> {
    return executeCardRequest(this.getBoard(), request, prompter, () => this.startQueuedCards());
  }

  /** In a fresh clone, creates the board from its git branch. */
  async initializeBoard(): Promise<void> {
    await loadBoardIfMissing(this.getBoard());
  }

  async syncBoard(): Promise<Awaited<ReturnType<typeof syncBoard>> & { invalidCardIds: string[] }> {
    const board = this.getBoard();
    const syncResult = await syncBoard(board);
    return {
      ...syncResult,
      invalidCardIds: [...listCards(board)].flatMap(({ id, integrityErrorKind }) => (integrityErrorKind ? id : [])),
    };
  }

  async importBoard(path: string): Promise<{ importedCount: number; skippedCount: number }> {
    const { imported, skipped } = await importBoard(this.getBoard(), path);
    return { importedCount: imported.length, skippedCount: skipped.length };
  }

  triageRequest(request: string, model: TriageModel, chatContext?: string): Promise<RequestResult> {
    return triageRequest(this.getBoard(), request, model, chatContext);
  }

  /** Sends one prompt to the project's runner, and returns its reply. */
  promptRunner(signal: AbortSignal, ...args: Parameters<TriageModel>): Promise<string> {
    return createRunnerModel(this.project, signal)(...args);
  }

  optimizePrompt(
    targetName: string,
    signal: AbortSignal,
    onProgress: OptimizeRequest['onProgress'],
    confirm: ConfirmationPrompter['confirm'],
  ): Promise<OptimizeResult | undefined> {
    const project = this.openSavedProject();
    return optimizePrompt(project, resolveOptimizationTarget(project, targetName), { signal, onProgress }, { confirm });
  }

  listRunnerChoices(): Promise<RunnerChoice[]> {
    return listRunnerChoices(this.project.root);
  }

  checkPrograms(): Promise<DoctorCheck[]> {
    return checkPrograms(this.openSavedProject());
  }

  /** Opens the project from disk. Runs never use the editor's unsaved text. */
  private openSavedProject(): Project {
    return openProject(this.project.root);
  }

  private getBoard(): Board {
    return (this.cachedBoard ??= new Board(this.project)).relocate();
  }

  private getCardScheduler(): CardScheduler {
    const board = this.getBoard();
    return (this.cardScheduler ??= new CardScheduler(board, {
      onRun: (run) => this.trackRun(run),
      onStartError: (cardId, error) =>
        void this.host.onCardStartFailed(
          cardId,
          formatErrorWithFindings(error, (cause) => formatEditorError(cause, t)),
        ),
    }));
  }

  /** Tracks a run that the card scheduler did not start. */
  private adoptRun(run: LiveRun): void {
    if (run.view.header.card) this.getCardScheduler().trackRun(run);
    this.trackRun(run);
  }

  private trackRun(run: LiveRun): void {
    const runRef = { root: this.project.root, id: run.id };
    this.ownedRuns.add(run);
    void this.host.onRunStarted(runRef, run.view.header.card ? undefined : run.view.outline.file);
    void run.done
      .then((report) => this.host.onRunEnded(runRef, this.createEndEvent(run, report)))
      .catch((error: unknown) => this.host.onRunError(runRef, error))
      .finally(() => this.ownedRuns.delete(run));
  }

  private createEndEvent(run: LiveRun, { status, workflow, error, changed }: RunReport): RunEndEvent {
    const { header, executions } = run.view;
    const failedStageKey = [...executions.values()].find((execution) => execution.status === 'failed')?.key;
    const card = header.card && this.getBoard().getCard(header.card.id);
    return { status, workflow, error, changed, failedStageKey, card };
  }

  private createResumeRequest(): ResumeRequest {
    const { host, project } = this;
    return {
      inputs: {},
      rerun: [],
      loadCardWorkflow: prepareResumedCardWorkflow,
      isInteractive: true,
      promptForInputs: (inputs) => host.askInputs(project.root, inputs),
      confirmPermissions: (changes) => host.confirmPermissions(changes),
      confirm: (preview) => host.confirmResume(preview),
    };
  }
}
