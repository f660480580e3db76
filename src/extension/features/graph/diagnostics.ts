import * as vscode from 'vscode';
import { hasChoreography } from '../../../core/graph/sources';
import type { Project } from '../../../core/project/project';
import type { LocatedDiagnostic } from '../../../core/base/diagnostic';
import { toEditorDiagnostic } from '../../common/diagnostics';
import { getOutputChannel } from '../../common/messages';
import type { ProjectRegistry } from '../../common/project-registry';
import { toProjectUri } from '../../common/reveal';
import { projectWorker } from '../../common/worker-client';
import type { GraphWatcher } from './graph-watcher';

/** Files are created and deleted in bursts, as in a build or a checkout. */
const DEBOUNCE_MS = 1000;

/**
 * Keeps the agent graph's findings in the Problems panel, for each project that has a choreography (rules that map
 * paths to agents) or an agent manifest.
 */
export class GraphDiagnostics implements vscode.Disposable {
  private readonly collection = vscode.languages.createDiagnosticCollection('batuta-graph');
  /** The projects in which no file was created or deleted since their last validation. */
  private readonly projectsWithCurrentFileList = new Set<Project>();
  private readonly urisByProject = new Map<Project, vscode.Uri[]>();
  private readonly subscriptions: vscode.Disposable;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly projects: ProjectRegistry,
    graphs: GraphWatcher,
  ) {
    // Watches every file, because any can match a glob, and `ProjectRegistry` does not watch the exported files.
    const fileWatcher = vscode.workspace.createFileSystemWatcher('**');
    const onFile = (uri: vscode.Uri): void => {
      if (!uri.path.includes('/.git/')) this.scheduleValidation(DEBOUNCE_MS);
    };
    this.subscriptions = vscode.Disposable.from(
      this.collection,
      fileWatcher,
      fileWatcher.onDidCreate(onFile),
      fileWatcher.onDidDelete(onFile),
      fileWatcher.onDidChange((uri) => /\.(json|mmd|c4)$/.test(uri.path) && onFile(uri)),
      graphs.onDidChange((project) => this.refreshProject(project)),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.scheduleValidation(0)),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.scheduleValidation(0)),
    );
    this.scheduleValidation(0);
  }

  async validateProject(project: Project): Promise<LocatedDiagnostic[]> {
    const files = {
      isTrusted: vscode.workspace.isTrusted,
      haveChanged: !this.projectsWithCurrentFileList.has(project),
    };
    this.projectsWithCurrentFileList.add(project);
    return this.publishFindings(project, await projectWorker.getService(project).graph.validateGraph(files));
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  private scheduleValidation(delayMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.projectsWithCurrentFileList.clear();
      for (const project of new Set([...this.projects.listProjects(), ...this.urisByProject.keys()]))
        this.refreshProject(project);
    }, delayMs);
  }

  private refreshProject(project: Project): void {
    if (this.projects.listProjects().includes(project) && hasChoreography(project))
      this.validateProject(project).catch((error: unknown) => getOutputChannel().error(error as Error));
    else this.publishFindings(project, []);
  }

  private publishFindings(project: Project, findings: LocatedDiagnostic[]): LocatedDiagnostic[] {
    const entries = [...Map.groupBy(findings, ({ file }) => file)].map(
      ([file, fileFindings]): [vscode.Uri, vscode.Diagnostic[]] => [
        toProjectUri(project.root, file),
        fileFindings.map((finding) => toEditorDiagnostic(this.extensionUri, finding)),
      ],
    );
    for (const uri of this.urisByProject.get(project) ?? []) this.collection.delete(uri);
    this.collection.set(entries);
    this.urisByProject.set(
      project,
      entries.map(([uri]) => uri),
    );
    return findings;
  }
}
