import { basename, dirname, extname } from 'node:path';
import * as vscode from 'vscode';
import { toProjectPath, findProjectRoot, openProject } from '../../app/project/open';
import { getDocumentKind } from '../../core/project/documents';
import { CONFIG_FILE } from '../../core/project/config';
import type { Project } from '../../core/project/project';
import { NewDirectoryWatcher } from './new-directory-watcher';

/** The empty extension matches directories. */
const WATCHED_EXTENSIONS = ['', '.md', '.yaml', '.yml'];

/** A file, by its path relative to the root of `project`. */
export interface ProjectFile {
  project: Project;
  file: string;
}

export interface ProjectChange extends ProjectFile {
  /** True if the path, which may be a directory, was created or deleted. */
  isCreatedOrDeleted?: boolean;
}

/** The window's projects, kept up to date with the disk and with unsaved text. */
export class ProjectRegistry implements vscode.Disposable {
  private readonly projectsByRoot = new Map<string, Project>();
  private readonly changeEmitter = new vscode.EventEmitter<ProjectChange>();
  readonly onDidChange = this.changeEmitter.event;
  private readonly pendingDocuments = new Set<vscode.TextDocument>();
  private readonly newDirectoryWatcher = new NewDirectoryWatcher((path, isCreatedOrDeleted) =>
    this.onFileEvent(vscode.Uri.file(path), isCreatedOrDeleted),
  );
  private readonly subscriptions: vscode.Disposable;

  constructor() {
    const watcher = vscode.workspace.createFileSystemWatcher('**');
    this.subscriptions = vscode.Disposable.from(
      watcher,
      this.changeEmitter,
      this.newDirectoryWatcher,
      watcher.onDidCreate((uri) => this.onFileEvent(uri, true)),
      watcher.onDidChange((uri) => this.onFileEvent(uri, false)),
      watcher.onDidDelete((uri) => this.onFileEvent(uri, true)),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length > 0 && isWatched(document.uri)) this.onDocumentEdit(document);
      }),
      vscode.workspace.onDidSaveTextDocument((document) => this.setUnsavedText(document)),
      vscode.workspace.onDidCloseTextDocument((document) => this.setUnsavedText(document)),
      vscode.workspace.onDidChangeWorkspaceFolders(({ removed }) => {
        for (const root of this.projectsByRoot.keys()) {
          if (
            removed.some(
              ({ uri }) => (toProjectPath(uri.fsPath, root) ?? toProjectPath(root, uri.fsPath)) !== undefined,
            )
          )
            this.projectsByRoot.delete(root);
        }
      }),
    );
  }

  /** Lists the project of each workspace folder, and each nested project that has been opened. */
  listProjects(): Project[] {
    const roots = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => findProjectRoot(uri.fsPath));
    return [...new Set([...roots, ...this.projectsByRoot.keys()])].map((root) => this.getProject(root));
  }

  getProject(root: string): Project {
    let project = this.projectsByRoot.get(root);
    if (!project) {
      this.projectsByRoot.set(root, (project = openProject(root)));
      for (const document of vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && isWatched(uri))) {
        const file = toProjectPath(root, document.uri.fsPath);
        if (file !== undefined) project.setUnsavedText(file, document.getText());
      }
    }
    return project;
  }

  findWorkflow(uri: vscode.Uri | undefined): ProjectFile | undefined {
    const projectFile = uri && this.findProjectFile(uri);
    return projectFile && getDocumentKind(projectFile.project, projectFile.file) === 'workflow'
      ? projectFile
      : undefined;
  }

  /** Returns the innermost project that contains `uri`, with the relative path of that file or directory. */
  findContainingProject(uri: vscode.Uri): ProjectFile | undefined {
    const candidates = this.listProjects().flatMap((project) => {
      const file = uri.scheme === 'file' ? toProjectPath(project.root, uri.fsPath) : undefined;
      return file === undefined ? [] : [{ project, file }];
    });
    return candidates.sort((a, b) => a.file.length - b.file.length)[0];
  }

  /**
   * Returns the project file of `document`, after updating the model to the document's text so that their offsets
   * agree.
   */
  syncDocument(document: vscode.TextDocument): ProjectFile | undefined {
    const projectFile = this.findProjectFile(document.uri);
    if (
      projectFile &&
      !projectFile.project.getReadError(projectFile.file) &&
      projectFile.project.readText(projectFile.file) !== document.getText()
    ) {
      projectFile.project.setUnsavedText(projectFile.file, document.getText());
    }
    return projectFile;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Returns undefined unless `uri` is a kind of file that Batuta reads. */
  private findProjectFile(uri: vscode.Uri): ProjectFile | undefined {
    if (!isWatched(uri) || !vscode.workspace.getWorkspaceFolder(uri)) return undefined;
    const root = findProjectRoot(dirname(uri.fsPath));
    const file = toProjectPath(root, uri.fsPath) ?? '';
    // Uses a temporary project, so that opening an unrelated file does not register its directory as one.
    return getDocumentKind(this.projectsByRoot.get(root) ?? openProject(root), file)
      ? { project: this.getProject(root), file }
      : undefined;
  }

  /** Batches edits until the next event loop turn, because each update copies the whole text. */
  private onDocumentEdit(document: vscode.TextDocument): void {
    if (this.pendingDocuments.size === 0)
      setImmediate(() =>
        this.pendingDocuments.forEach((pendingDocument) =>
          this.setUnsavedText(pendingDocument, pendingDocument.getText()),
        ),
      );
    this.pendingDocuments.add(document);
  }

  /** Overrides the file's content with `text`. Without `text`, the file on disk applies again. */
  private setUnsavedText(document: vscode.TextDocument, text?: string): void {
    this.pendingDocuments.delete(document);
    this.updateProjects(document.uri, (project, file) => project.setUnsavedText(file, text));
  }

  private onFileEvent(uri: vscode.Uri, isCreatedOrDeleted: boolean): void {
    const isUnsaved = vscode.workspace.textDocuments.some(
      (document) => document.isDirty && document.uri.fsPath === uri.fsPath,
    );
    const applyChange = (project: Project, file: string): void => {
      // The editor's text applies only while it has unsaved changes.
      if (!isUnsaved) project.setUnsavedText(file);
      project.invalidatePath(file);
      if (isCreatedOrDeleted) this.newDirectoryWatcher.updateWatchers(project, uri.fsPath);
    };
    this.updateProjects(uri, applyChange, isCreatedOrDeleted);
  }

  private updateProjects(
    uri: vscode.Uri,
    applyChange: (project: Project, file: string) => void,
    isCreatedOrDeleted = false,
  ): void {
    if (!isWatched(uri)) return;
    for (const [root, project] of this.projectsByRoot) {
      const file = toProjectPath(root, uri.fsPath);
      if (file === undefined || /(^|\/)(\.git|node_modules|\.batuta\/(io|runs))(\/|$)/.test(file)) continue;
      applyChange(project, file);
      this.changeEmitter.fire({ project, file, isCreatedOrDeleted });
    }
  }
}

/**
 * Returns a project's display name: that of its workspace folder, prefixed with the parent directory if it is
 * ambiguous.
 */
export function getProjectLabel(root: string): string {
  const workspaceFolder = vscode.workspace.workspaceFolders?.find(({ uri }) => uri.fsPath === root);
  const name = workspaceFolder?.name ?? basename(root);
  const isAmbiguous = vscode.workspace.workspaceFolders?.some(
    (other) => other !== workspaceFolder && other.name === name,
  );
  return isAmbiguous ? `${basename(dirname(root))}/${name}` : name;
}

function isWatched(uri: vscode.Uri): boolean {
  return uri.scheme === 'file' && WATCHED_EXTENSIONS.includes(extname(uri.fsPath).toLowerCase());
}

/** Saves the project's config and resource files. A run reads them from disk, as a later resume in a terminal does. */
export async function saveProjectFiles(project: Project): Promise<void> {
  for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
    const file = toProjectPath(project.root, document.uri.fsPath);
    if (file === undefined || (file !== CONFIG_FILE && !project.getResourceKind(file))) continue;
    if (!(await document.save()))
      throw new Error(vscode.l10n.t('{0} could not be saved, so nothing was started.', file));
  }
}
