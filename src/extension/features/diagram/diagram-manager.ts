import { parse } from 'node:path';
import * as vscode from 'vscode';
import { diagramSubjectSchema } from '../../../protocol/diagram';
import type { ProjectFile, ProjectRegistry } from '../../common/project-registry';
import type { RunMonitor } from '../../common/run-monitor';
import { loadWebviewPage } from '../../common/webview-page';
import type { DiagramSource } from '../../workers/diagram-service';
import { DiagramPanel, formatDiagramTitle } from './diagram-panel';

const VIEW_TYPE = 'batuta.diagram';

/** The window's diagrams: one panel for each workflow file. */
export class DiagramManager implements vscode.Disposable {
  private readonly panels = new Set<DiagramPanel>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly projects: ProjectRegistry,
    private readonly monitor: RunMonitor,
  ) {
    this.subscriptions = vscode.Disposable.from(
      projects.onDidChange(({ project, file }) => {
        for (const diagram of this.panels) if (diagram.project === project) diagram.onProjectChange(file);
      }),
      monitor.onDidChangeRun(({ id }) => this.onRunChange(id)),
      monitor.onDidDeleteRun((id) => {
        for (const diagram of this.panels) if (diagram.runId === id) diagram.show();
      }),
      monitor.onDidChangeList((changedRuns) => {
        // An open diagram switches to a run of its workflow that was started elsewhere, such as in a terminal.
        for (const { root, file, id, status } of changedRuns) {
          const diagram = this.findPanel(root, file);
          if (status === 'running' && diagram && !diagram.isRunning) diagram.show({ run: id });
          else this.onRunChange(id);
        }
      }),
    );
  }

  /** The workflow whose diagram has the focus. */
  get active(): ProjectFile | undefined {
    return [...this.panels].find(({ panel }) => panel.active);
  }

  /** Opens or reveals the diagram of `workflow`. Without `source`, it shows an active run if any, or else the file. */
  show(workflow: ProjectFile, source?: DiagramSource): void {
    const existingDiagram = this.findPanel(workflow.project.root, workflow.file);
    if (existingDiagram) {
      if (source ?? !existingDiagram.isRunning) existingDiagram.show(source);
      return existingDiagram.panel.reveal(undefined, true);
    }
    const viewColumn =
      [...this.panels][0]?.panel.viewColumn ??
      (vscode.window.activeTextEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active);
    const title = formatDiagramTitle(parse(workflow.file).name);
    const activeRun = this.monitor.runs.find(
      ({ root, file, status }) =>
        root === workflow.project.root && file === workflow.file && (status === 'running' || status === 'waiting'),
    );
    this.addPanel(
      vscode.window.createWebviewPanel(VIEW_TYPE, title, { viewColumn, preserveFocus: true }),
      workflow,
      source ?? (activeRun && { run: activeRun.id }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private onRunChange(id: string): void {
    for (const diagram of this.panels) if (diagram.runId === id) diagram.refresh();
  }

  private findPanel(root: string, file: string): DiagramPanel | undefined {
    return [...this.panels].find((diagram) => diagram.project.root === root && diagram.file === file);
  }

  /** Restores a panel after a window reload, from the `state` that its page saved. */
  async restore(panel: vscode.WebviewPanel, state: unknown): Promise<void> {
    await this.monitor.refresh();
    const { data: subject } = diagramSubjectSchema.safeParse((state as { subject?: unknown } | undefined)?.subject);
    if (!subject || this.findPanel(subject.root, subject.file)) return void panel.dispose();
    const project = this.projects.getProject(subject.root);
    const run = this.monitor.runs.find(({ id }) => id === subject.run);
    this.addPanel(panel, { project, file: subject.file }, run && { run: run.id });
  }

  private addPanel(panel: vscode.WebviewPanel, { project, file }: ProjectFile, source?: DiagramSource): void {
    const diagram = new DiagramPanel(panel, project, file, this.monitor, source);
    this.panels.add(diagram);
    panel.onDidDispose(() => this.panels.delete(diagram));
    panel.iconPath = new vscode.ThemeIcon('type-hierarchy-sub');
    loadWebviewPage(panel.webview, this.extensionUri, 'diagram');
  }
}
