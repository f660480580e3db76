import * as vscode from 'vscode';
import type { Project } from '../../../core/project/project';
import { type FromDiagramMessage, fromDiagramSchema } from '../../../protocol/diagram';
import { runWithErrorReporting, getOutputChannel } from '../../common/messages';
import { revealLocation, toProjectUri } from '../../common/reveal';
import type { RunMonitor } from '../../common/run-monitor';
import { openStageLog } from '../../common/stage-logs';
import { projectWorker } from '../../common/worker-client';
import type { DiagramSelection, DiagramSource } from '../../workers/diagram-service';

const EDIT_DEBOUNCE_MS = 120;
const LOG_POLL_INTERVAL_MS = 500;

export const formatDiagramTitle = (workflow: string): string => vscode.l10n.t('{0} (diagram)', workflow);

/** The diagram of one workflow file. */
export class DiagramPanel {
  private selection?: DiagramSelection;
  /** VS Code destroys a hidden page. It sends `ready` when it is recreated. */
  private isPageReady = false;
  private isClosed = false;
  private debounceTimer?: NodeJS.Timeout;

  constructor(
    readonly panel: vscode.WebviewPanel,
    readonly project: Project,
    readonly file: string,
    private readonly monitor: RunMonitor,
    private source?: DiagramSource,
  ) {
    // Polled, because a log grows without any journal entry.
    const logPollTimer = setInterval(() => this.selection && this.refresh(), LOG_POLL_INTERVAL_MS);
    const viewStateSubscription = panel.onDidChangeViewState(() => (this.isPageReady &&= panel.visible));
    const messageSubscription = panel.webview.onDidReceiveMessage((rawMessage) => {
      const { data } = fromDiagramSchema.safeParse(rawMessage);
      if (data) void runWithErrorReporting(project.root, () => this.handleMessage(data));
    });
    panel.onDidDispose(() => {
      this.isClosed = true;
      clearInterval(logPollTimer);
      clearTimeout(this.debounceTimer);
      viewStateSubscription.dispose();
      messageSubscription.dispose();
      void projectWorker.getService(project).diagrams.closeDiagram(file);
    });
  }

  get runId(): string | undefined {
    return this.source?.run;
  }

  get isRunning(): boolean {
    return this.monitor.runs.some(({ id, status }) => id === this.runId && status === 'running');
  }

  show(source?: DiagramSource): void {
    this.source = source;
    void runWithErrorReporting(this.project.root, () => this.sendUpdate(true));
  }

  /**
   * Schedules a redraw after `file` changed. Editing the workflow switches from a run back to the file, unless the run
   * is in progress.
   */
  onProjectChange(file: string): void {
    const hasUnsavedEdits =
      file === this.file &&
      vscode.workspace.textDocuments.some(
        ({ uri, isDirty }) => isDirty && uri.fsPath === toProjectUri(this.project.root, file).fsPath,
      );
    if (this.source && (this.isRunning || !hasUnsavedEdits)) return;
    clearTimeout(this.debounceTimer);
    this.debounceTimer = setTimeout(() => this.show(this.isRunning ? this.source : undefined), EDIT_DEBOUNCE_MS);
  }

  refresh(): void {
    if (this.isPageReady) this.sendUpdate(false).catch((error: unknown) => getOutputChannel().error(error as Error));
  }

  private async handleMessage(message: FromDiagramMessage): Promise<void> {
    const { root } = this.project;
    switch (message.type) {
      case 'ready':
        this.isPageReady = true;
        return this.show(this.source);
      case 'select':
        this.selection = message.stage === undefined ? undefined : { stage: message.stage, key: message.key };
        return this.sendUpdate(false);
      case 'openSource':
        return revealLocation(root, message);
      case 'openLog':
        return this.runId === undefined ? undefined : openStageLog({ root, id: this.runId }, message.key);
      case 'act': {
        const targetsRun = message.action !== 'run' && message.action !== 'dryRun';
        await vscode.commands.executeCommand(
          `batuta.${message.action}`,
          targetsRun ? { root, id: this.runId, key: message.key } : toProjectUri(root, this.file),
        );
      }
    }
  }

  private async sendUpdate(isFullUpdate: boolean): Promise<void> {
    const { project, file, source = {}, selection, panel } = this;
    const { name, messages } = await projectWorker
      .getService(project)
      .diagrams.getUpdate(file, source, selection, isFullUpdate);
    if (this.isClosed) return;
    if (name !== undefined) panel.title = formatDiagramTitle(name);
    if (this.isPageReady) for (const message of messages) void panel.webview.postMessage(message);
  }
}
