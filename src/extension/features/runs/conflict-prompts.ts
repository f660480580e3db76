import * as vscode from 'vscode';
import type { FileDecision } from '../../../app/runs/conflicts';
import type { UserAnswer, PendingRequest } from '../../../core/journal/input-request';
import { describeUnresolvedFiles, type UnresolvedFile } from '../../../core/journal/unresolved';
import type { Project } from '../../../core/project/project';
import { formatTruncatedList } from '../../../core/base/truncate';
import { throwIfDismissed, escapeLinks, showNotification } from '../../common/messages';
import { type EngineClient, projectWorker } from '../../common/worker-client';
import { findConflictPath, openMergeEditor, openResultAsText, saveConflictDocuments } from './merge-editor';

const { t } = vscode.l10n;

export type ConflictRequest = PendingRequest & { kind: 'conflict' };

/** Leads the user through one conflict. Every decision is made in a modal dialog, since any caller can run a command. */
export class ConflictPrompter {
  constructor(
    private readonly engine: EngineClient,
    private readonly project: Project,
    private readonly runId: string,
    private readonly workflow: string,
    private readonly ask: ConflictRequest,
  ) {}

  /** Opens the file that the user picks. A file that has no text to merge leads to a choice of side instead. */
  async openFile(): Promise<UserAnswer | undefined> {
    const { conflict } = this.ask;
    const unresolvedFiles = await this.listUnresolvedFiles();
    const items = conflict.files.map((path) => {
      const file = unresolvedFiles.find((unresolvedFile) => unresolvedFile.path === path);
      return { label: path, description: file ? undefined : t('resolved'), file };
    });
    const { label: path, file } = throwIfDismissed(
      items.length > 1
        ? await vscode.window.showQuickPick(items, { placeHolder: t('Choose a file in conflict') })
        : items[0],
    );
    if (file?.reason === 'unchanged' || file?.reason === 'deleted') return this.completeFiles(false, path);
    await this.openEditor(path, file);
    return undefined;
  }

  /** `isConfirmed` is true if the user has just chosen, in a modal dialog, to continue the run. */
  completeMerge(isConfirmed: boolean): Promise<UserAnswer | undefined> {
    const { activeTextEditor, tabGroups } = vscode.window;
    const activePath = findConflictPath(this.ask.conflict, activeTextEditor?.document.uri);
    const activeTab = activePath === undefined ? undefined : tabGroups.activeTabGroup.activeTab;
    return this.completeFiles(isConfirmed, activePath, activeTab);
  }

  /**
   * Prompts for each unresolved file, starting at `firstPath`, whose tab closes once it is resolved. Returns an answer
   * if none is left.
   */
  private async completeFiles(
    isConfirmed: boolean,
    firstPath?: string,
    firstTab?: vscode.Tab,
  ): Promise<UserAnswer | undefined> {
    await saveConflictDocuments(this.ask.conflict);
    for (let openTab = firstTab; ;) {
      const files = await this.listUnresolvedFiles();
      const file = files.find(({ path }) => path === firstPath) ?? files[0];
      if (openTab && file?.path !== firstPath) {
        // VS Code asks first if it counts a conflict as unhandled.
        if (!(await vscode.window.tabGroups.close(openTab))) return undefined;
        openTab = undefined;
      }
      if (!file) return isConfirmed || (await this.confirmContinue()) ? { choice: 'yes' } : undefined;
      if (file.reason === 'markers') {
        if (openTab) showNotification('warning', t('{0} still has conflict markers.', file.path));
        else await this.openEditor(file.path, file);
        return undefined;
      }
      const decision = await this.decideFile(file);
      if (!decision) return undefined;
      await this.engine.getService(this.project).applyFileDecision(this.runId, this.ask.key, decision);
    }
  }

  /** The merge editor resets a file that has markers, which would discard a partial resolution made by hand. */
  private openEditor(path: string, file: UnresolvedFile | undefined): Promise<void> {
    const openFile = file?.reason === 'markers' && file.isEdited ? openResultAsText : openMergeEditor;
    return openFile(this.ask.conflict, path);
  }

  /** Asks how to resolve `file`. Returns `undefined` if the dialog is dismissed, or the user opens the merge editor. */
  private async decideFile(file: UnresolvedFile): Promise<FileDecision | undefined> {
    const { conflict } = this.ask;
    const { ours, theirs } = conflict;
    const canMerge = file.line !== undefined;
    const sideActions = [...new Set([...file.presentSides, 'ours', 'theirs'] as const)].map(
      (side): [string, FileDecision] => {
        const { name } = conflict[side];
        const label = file.presentSides.includes(side) ? t('Use {0}', name) : t('Delete as in {0}', name);
        return [label, { files: [file], side }];
      },
    );
    // The first button is the default, which Enter presses, so it never drops both edits or deletes the file.
    const actions = new Map<string, FileDecision | undefined>(
      canMerge ? [[t('Open Merge Editor'), undefined]] : sideActions,
    );
    if (file.reason !== 'unchanged') actions.set(t('Drop Both Edits'), { files: [file] });
    const message =
      file.reason === 'unchanged'
        ? t('Which version of {0} should be kept?', file.path)
        : t('Drop the conflicting edits of both {0} and {1} in {2}?', ours.name, theirs.name, file.path);
    const selectedLabel = await vscode.window.showWarningMessage(
      escapeLinks(message),
      { modal: true, detail: this.formatDetail(describeUnresolvedFiles([file])) },
      ...actions.keys(),
    );
    if (selectedLabel === undefined) return undefined;
    const decision = actions.get(selectedLabel);
    if (!decision) await openMergeEditor(conflict, file.path);
    return decision;
  }

  private async confirmContinue(): Promise<boolean> {
    const selectedLabel = await vscode.window.showInformationMessage(
      t('Every conflict is resolved. Continue the run?'),
      { modal: true, detail: this.formatDetail(formatTruncatedList(this.ask.conflict.files, 10, t)) },
      t('Continue'),
    );
    return selectedLabel !== undefined;
  }

  private formatDetail(text: string): string {
    return `${this.workflow} · ${this.ask.key}\n\n${text}`;
  }

  private listUnresolvedFiles(): Promise<UnresolvedFile[]> {
    return projectWorker.getService(this.project).runs.inspectConflict(this.runId, this.ask.key);
  }
}
