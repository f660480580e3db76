import * as vscode from 'vscode';
import type { TextEdit, QuickFix } from '../../../core/base/diagnostic';
import { toEditorDiagnostic } from '../../common/diagnostics';
import type { ProjectFile, ProjectRegistry } from '../../common/project-registry';
import { toProjectUri } from '../../common/reveal';
import { languageWorker } from '../../common/worker-client';
import { DOCUMENT_SELECTOR, toEditorRange } from './ranges';

const { QuickFix, SourceFixAll } = vscode.CodeActionKind;
const FIX_ALL = SourceFixAll.append('batuta');

export function registerCodeActionProvider(extensionUri: vscode.Uri, projects: ProjectRegistry): vscode.Disposable {
  const provideCodeActions = async (
    document: vscode.TextDocument,
    range: vscode.Range,
    { only }: vscode.CodeActionContext,
  ): Promise<vscode.CodeAction[]> => {
    const projectFile = projects.syncDocument(document);
    if (!projectFile) return [];
    const { project, file } = projectFile;
    const createFixAllActions = (edits: TextEdit[] | undefined, kind: vscode.CodeActionKind): vscode.CodeAction[] =>
      edits?.length
        ? [toCodeAction(projectFile, { title: vscode.l10n.t('Fix all Batuta problems in this file'), edits }, kind)]
        : [];
    if (only?.contains(FIX_ALL))
      return createFixAllActions(await languageWorker.getService(project).getFixAllEdits(file), FIX_ALL);

    const [start, end] = [document.offsetAt(range.start), document.offsetAt(range.end)];
    const { diagnostics, fixAllEdits } = await languageWorker.getService(project).getCodeFixes(file, start, end);
    const actions = diagnostics.flatMap(({ finding, fixes, suppressions }) =>
      [...fixes, ...suppressions].map((fix) =>
        Object.assign(toCodeAction(projectFile, fix, QuickFix), {
          diagnostics: [toEditorDiagnostic(extensionUri, finding)],
          isPreferred: fix === fixes[0],
        }),
      ),
    );
    return [...actions, ...createFixAllActions(fixAllEdits, QuickFix)];
  };
  return vscode.languages.registerCodeActionsProvider(
    DOCUMENT_SELECTOR,
    { provideCodeActions },
    { providedCodeActionKinds: [QuickFix, FIX_ALL] },
  );
}

export function toWorkspaceEdit(
  { project, file }: ProjectFile,
  { edits = [], create }: Omit<QuickFix, 'title'>,
): vscode.WorkspaceEdit {
  const edit = new vscode.WorkspaceEdit();
  for (const textEdit of edits)
    edit.replace(toProjectUri(project.root, file), toEditorRange(project, { file, ...textEdit }), textEdit.text);
  if (create)
    edit.createFile(toProjectUri(project.root, create.file), {
      contents: Buffer.from(create.text),
      ignoreIfExists: true,
    });
  return edit;
}

function toCodeAction(projectFile: ProjectFile, fix: QuickFix, kind: vscode.CodeActionKind): vscode.CodeAction {
  const action = new vscode.CodeAction(fix.title, kind);
  action.edit = toWorkspaceEdit(projectFile, fix);
  if (fix.create)
    action.command = {
      title: fix.title,
      command: 'vscode.open',
      arguments: [toProjectUri(projectFile.project.root, fix.create.file)],
    };
  return action;
}
