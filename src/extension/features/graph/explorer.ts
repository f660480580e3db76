import * as vscode from 'vscode';
import { resolveGraphPath, expandGraphPaths } from '../../../app/graph/graph';
import type { Project } from '../../../core/project/project';
import { type FromExplorerMessage, fromExplorerSchema, type ToExplorerMessage } from '../../../protocol/explorer';
import { runWithErrorReporting } from '../../common/messages';
import { getProjectLabel, type ProjectRegistry } from '../../common/project-registry';
import { revealLocation } from '../../common/reveal';
import { loadWebviewPage, postToWebview } from '../../common/webview-page';
import { projectWorker } from '../../common/worker-client';
import type { ChangeSet } from '../../workers/graph-service';
import type { GraphWatcher } from './graph-watcher';

interface ExplorerPage {
  panel: vscode.WebviewPanel;
  /** The changed paths whose triggered agents the page shows. */
  change?: ChangeSet;
}

/** The graph's explorer: one panel for each project. */
export class ExplorerManager implements vscode.Disposable {
  private readonly pages = new Map<Project, ExplorerPage>();
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly projects: ProjectRegistry,
    graphs: GraphWatcher,
  ) {
    this.subscription = graphs.onDidChange((project) => this.sendGraph(project, false));
  }

  show(project: Project, change?: ChangeSet): void {
    const existingPage = this.pages.get(project);
    if (!existingPage) {
      const title =
        this.projects.listProjects().length > 1
          ? vscode.l10n.t('Agent Graph: {0}', getProjectLabel(project.root))
          : vscode.l10n.t('Agent Graph');
      // The page holds the expansion state, and opening a source file hides the page.
      const panel = vscode.window.createWebviewPanel('batuta.explorer', title, vscode.ViewColumn.Active, {
        retainContextWhenHidden: true,
      });
      return this.addPage(project, { panel, change });
    }
    existingPage.change = change ?? existingPage.change;
    existingPage.panel.reveal();
    this.sendGraph(project, change !== undefined);
  }

  /** Restores a panel after a window reload, from the `state` that its page saved. */
  restore(panel: vscode.WebviewPanel, state: unknown): void {
    const project = this.projects
      .listProjects()
      .find(({ root }) => root === (state as { root?: unknown } | undefined)?.root);
    if (project && !this.pages.has(project)) this.addPage(project, { panel });
    else panel.dispose();
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private addPage(project: Project, page: ExplorerPage): void {
    const { panel } = page;
    this.pages.set(project, page);
    panel.onDidDispose(() => this.pages.delete(project));
    panel.webview.onDidReceiveMessage((rawMessage) => {
      const { data } = fromExplorerSchema.safeParse(rawMessage);
      if (data) void runWithErrorReporting(project.root, () => this.handleMessage(project, data));
    });
    panel.iconPath = new vscode.ThemeIcon('hubot');
    loadWebviewPage(panel.webview, this.extensionUri, 'explorer');
  }

  private async handleMessage(project: Project, message: FromExplorerMessage): Promise<void> {
    switch (message.type) {
      case 'ready':
        return this.sendGraph(project, true);
      case 'explain':
        return this.show(project, await resolveChangeSet(project, message.path));
      case 'openSource':
        return revealLocation(project.root, message);
      case 'openNode': {
        const source = await projectWorker.getService(project).graph.findNodeSource(message.key);
        return source && revealLocation(project.root, source);
      }
    }
  }

  /** Sends the graph and the explanation of the page's `change`. `isRequested` is false for a background refresh. */
  private sendGraph(project: Project, isRequested: boolean): void {
    const { panel, change } = this.pages.get(project) ?? {};
    if (!panel) return;
    void runWithErrorReporting(project.root, async () => {
      const [graph, chain] = await Promise.all([
        projectWorker.getService(project).graph.getExplorerGraph(),
        change && projectWorker.getService(project).graph.explainChange(change),
      ]);
      if (this.pages.get(project)?.panel !== panel) return;
      const post = (message: ToExplorerMessage): void => postToWebview(panel.webview, message);
      post({ type: 'graph', root: project.root, graph });
      if (chain) post({ type: 'chain', chain, asked: isRequested });
    });
  }
}

/**
 * Returns the change set for the file or directory `rawPath`. Listing a directory's files runs git, so it needs a
 * trusted workspace.
 */
export async function resolveChangeSet(project: Project, rawPath: string): Promise<ChangeSet> {
  const path = resolveGraphPath(project, rawPath);
  return {
    subject: path || getProjectLabel(project.root),
    paths: vscode.workspace.isTrusted ? await expandGraphPaths(project, [rawPath]) : [path],
  };
}
