import * as vscode from 'vscode';
import { getDocumentKind } from '../../../core/project/documents';
import { CONFIG_FILE } from '../../../core/project/config';
import type { Project } from '../../../core/project/project';
import { toEditorDiagnostic } from '../../common/diagnostics';
import { getOutputChannel } from '../../common/messages';
import type { ProjectChange, ProjectRegistry } from '../../common/project-registry';
import { toProjectUri } from '../../common/reveal';
import { languageWorker, projectWorker, type WorkerClient } from '../../common/worker-client';

/** The file being edited is linted almost immediately, and the others after typing pauses. */
const EDITED_FILE_DEBOUNCE_MS = 30;
const PROJECT_DEBOUNCE_MS = 300;
/** The number of files per request of a project-wide lint. Each response updates the Problems panel. */
const FILES_PER_REQUEST = 25;

interface LintState {
  /** The id of the latest lint request for each file that has been linted. */
  requestIdsByFile: Map<string, number>;
  /** The files that the next project-wide lint must cover: those that refer to other files, or all. */
  pendingScope?: 'dependents' | 'all';
  editedFiles: Set<string>;
  timers: NodeJS.Timeout[];
}

/** Keeps the Problems panel up to date for every document of the window's projects, saved or not. */
export class DiagnosticsManager implements vscode.Disposable {
  private readonly collection = vscode.languages.createDiagnosticCollection('batuta');
  private readonly statesByProject = new Map<Project, LintState>();
  private readonly subscriptions: vscode.Disposable;
  private requestCount = 0;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly projects: ProjectRegistry,
  ) {
    const onOpen = (document: vscode.TextDocument): void => {
      const projectFile = projects.syncDocument(document);
      if (projectFile) void this.lintFiles(projectFile.project, [projectFile.file], languageWorker);
      if (projectFile) this.syncProjects();
    };
    this.subscriptions = vscode.Disposable.from(
      this.collection,
      projects.onDidChange((change) => this.onProjectChange(change)),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.syncProjects()),
      vscode.workspace.onDidOpenTextDocument(onOpen),
    );
    vscode.workspace.textDocuments.forEach(onOpen);
    this.syncProjects();
  }

  dispose(): void {
    for (const project of this.statesByProject.keys()) this.removeProject(project);
    this.subscriptions.dispose();
  }

  private syncProjects(): void {
    const openProjects = this.projects.listProjects();
    for (const project of this.statesByProject.keys()) if (!openProjects.includes(project)) this.removeProject(project);
    for (const project of openProjects) this.getLintState(project);
  }

  private getLintState(project: Project): LintState {
    let state = this.statesByProject.get(project);
    if (!state) {
      state = {
        requestIdsByFile: new Map(),
        pendingScope: 'all',
        editedFiles: new Set(),
        timers: [setTimeout(() => void this.lintProject(project))],
      };
      this.statesByProject.set(project, state);
    }
    return state;
  }

  private removeProject(project: Project): void {
    const state = this.statesByProject.get(project);
    state?.timers.forEach(clearTimeout);
    for (const file of state?.requestIdsByFile.keys() ?? []) this.collection.delete(toProjectUri(project.root, file));
    this.statesByProject.delete(project);
  }

  private onProjectChange({ project, file, isCreatedOrDeleted }: ProjectChange): void {
    // A directory has no kind, but may contain documents.
    if (!getDocumentKind(project, file) && !(isCreatedOrDeleted && !/\.(md|ya?ml)$/i.test(file))) return;
    const state = this.getLintState(project);
    state.pendingScope = isCreatedOrDeleted || file === CONFIG_FILE ? 'all' : (state.pendingScope ?? 'dependents');
    if (!isCreatedOrDeleted) state.editedFiles.add(file);
    const lintEditedFiles = (): void => {
      if (state.editedFiles.size > 0) void this.lintFiles(project, [...state.editedFiles], languageWorker);
      state.editedFiles.clear();
    };
    state.timers.forEach(clearTimeout);
    state.timers = [
      setTimeout(lintEditedFiles, EDITED_FILE_DEBOUNCE_MS),
      setTimeout(() => void this.lintProject(project), PROJECT_DEBOUNCE_MS),
    ];
  }

  private async lintProject(project: Project): Promise<void> {
    const state = this.getLintState(project);
    const { pendingScope } = state;
    state.pendingScope = undefined;
    try {
      const documents = await projectWorker.getService(project).listDocuments();
      const existingFiles = new Set(documents.map(({ file }) => file));
      for (const file of state.requestIdsByFile.keys())
        if (!existingFiles.has(file) && state.requestIdsByFile.delete(file))
          this.collection.delete(toProjectUri(project.root, file));
      const filesToLint = documents.flatMap(({ file, kind }) =>
        pendingScope === 'all' || kind !== 'task' ? file : [],
      );
      for (let i = 0; i < filesToLint.length && this.statesByProject.has(project); i += FILES_PER_REQUEST)
        await this.lintFiles(project, filesToLint.slice(i, i + FILES_PER_REQUEST), projectWorker);
    } catch (error) {
      getOutputChannel().error(error as Error);
    }
  }

  private async lintFiles(
    project: Project,
    files: string[],
    worker: WorkerClient<'language' | 'project'>,
  ): Promise<void> {
    const [state, requestId] = [this.getLintState(project), ++this.requestCount];
    for (const file of files) state.requestIdsByFile.set(file, requestId);
    const findingsByIndex = await worker
      .getService(project)
      .lintFiles(files)
      .catch((error: unknown) => getOutputChannel().error(error as Error));
    for (const [i, file] of files.entries()) {
      const [uri, findings] = [toProjectUri(project.root, file), findingsByIndex?.[i]];
      // The two workers respond in any order.
      if (!findings || state.requestIdsByFile.get(file) !== requestId || this.statesByProject.get(project) !== state)
        continue;
      if (findings.length > 0 || this.collection.has(uri))
        this.collection.set(
          uri,
          findings.map((finding) => toEditorDiagnostic(this.extensionUri, finding)),
        );
    }
  }
}
