import * as vscode from 'vscode';
import { isGraphSource } from '../../../core/graph/sources';
import { getDocumentKind } from '../../../core/project/documents';
import type { Project } from '../../../core/project/project';
import type { ProjectRegistry } from '../../common/project-registry';

const DEBOUNCE_MS = 250;

/** Reports changes to the source files of a project's agent graph, saved or not. */
export class GraphWatcher implements vscode.Disposable {
  private readonly timers = new Map<Project, NodeJS.Timeout>();
  private readonly changeEmitter = new vscode.EventEmitter<Project>();
  /** Fires `DEBOUNCE_MS` after the last change. */
  readonly onDidChange = this.changeEmitter.event;
  private readonly subscription: vscode.Disposable;

  constructor(projects: ProjectRegistry) {
    this.subscription = projects.onDidChange(({ project, file, isCreatedOrDeleted }) => {
      if (!isCreatedOrDeleted && !isGraphSource(project, file) && !getDocumentKind(project, file)) return;
      clearTimeout(this.timers.get(project));
      this.timers.set(
        project,
        setTimeout(() => this.changeEmitter.fire(project), DEBOUNCE_MS),
      );
    });
  }

  dispose(): void {
    this.timers.forEach(clearTimeout);
    vscode.Disposable.from(this.subscription, this.changeEmitter).dispose();
  }
}
