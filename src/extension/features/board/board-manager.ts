import * as vscode from 'vscode';
import type { Project } from '../../../core/project/project';
import type { BoardLayout } from '../../../protocol/board';
import { runWithErrorReporting } from '../../common/messages';
import { initializeBoard } from '../../common/pickers';
import type { ProjectRegistry } from '../../common/project-registry';
import { loadWebviewPage } from '../../common/webview-page';
import type { EngineClient } from '../../common/worker-client';
import { BoardPage } from './board-page';
import { LiveBoard } from './live-board';

const TAB_TYPE = 'batuta.boardTab';

/** The window's board pages, and the boards that they show. */
export class BoardManager implements vscode.Disposable {
  private readonly liveBoards = new Map<Project, LiveBoard>();
  private readonly pages = new Set<BoardPage>();
  private tab?: { panel: vscode.WebviewPanel; page: BoardPage };
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly projects: ProjectRegistry,
    private readonly engine: EngineClient,
  ) {
    const reloadPages = (): void => {
      for (const page of this.pages) void page.show(page.root);
    };
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.onDidChangeWorkspaceFolders(reloadPages),
      vscode.workspace.onDidGrantWorkspaceTrust(() => {
        this.closeAll();
        reloadPages();
      }),
      vscode.window.onDidChangeActiveTextEditor(() => this.pages.forEach((page) => page.sendProjects())),
      projects.onDidChange(({ project, file }) => {
        if (file.startsWith('.batuta/config')) void this.liveBoards.get(project)?.refresh();
      }),
    );
  }

  resolveView(view: vscode.WebviewView): void {
    this.addPage(view, 'stacked');
  }

  /** Attaches a page to `panel`, which is new or restored after a reload. A restored page has saved its project. */
  adoptTab(panel: vscode.WebviewPanel): void {
    if (this.tab) return void panel.dispose();
    this.tab = { panel, page: this.addPage(panel, 'columns') };
    panel.iconPath = new vscode.ThemeIcon('project');
    panel.onDidDispose(() => (this.tab = undefined));
  }

  async showTab(project: Project, card?: string): Promise<void> {
    if (this.tab) this.tab.panel.reveal();
    else this.adoptTab(vscode.window.createWebviewPanel(TAB_TYPE, vscode.l10n.t('Board'), vscode.ViewColumn.Active));
    await this.tab?.page.reveal(project.root, card);
  }

  dispose(): void {
    this.subscriptions.dispose();
    this.closeAll();
  }

  private addPage(view: vscode.WebviewView | vscode.WebviewPanel, layout: BoardLayout): BoardPage {
    const page = new BoardPage(view, layout, this.projects, this.engine, (project) => this.openLiveBoard(project));
    this.pages.add(page);
    view.onDidDispose(() => {
      this.pages.delete(page);
      this.closeUnusedBoards();
    });
    loadWebviewPage(view.webview, this.extensionUri, 'board');
    // The cards are read while the page loads.
    const [firstProject, ...otherProjects] = this.projects.listProjects();
    if (firstProject && otherProjects.length === 0) this.openLiveBoard(firstProject);
    return page;
  }

  private openLiveBoard(project: Project): LiveBoard {
    this.closeUnusedBoards(project);
    if (!this.liveBoards.has(project))
      void runWithErrorReporting(project.root, () => initializeBoard(this.engine, project));
    const liveBoard = this.liveBoards.get(project) ?? new LiveBoard(project);
    this.liveBoards.set(project, liveBoard);
    return liveBoard;
  }

  private closeUnusedBoards(exceptProject?: Project): void {
    for (const [project, liveBoard] of this.liveBoards) {
      if (project === exceptProject || [...this.pages].some((page) => page.liveBoard === liveBoard)) continue;
      liveBoard.dispose();
      this.liveBoards.delete(project);
    }
  }

  private closeAll(): void {
    for (const liveBoard of this.liveBoards.values()) liveBoard.dispose();
    this.liveBoards.clear();
  }
}
