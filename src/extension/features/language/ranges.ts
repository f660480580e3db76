import * as vscode from 'vscode';
import type { Project } from '../../../core/project/project';
import type { SourceRange } from '../../../core/base/diagnostic';
import { toProjectUri } from '../../common/reveal';

export const DOCUMENT_SELECTOR: vscode.DocumentSelector = { scheme: 'file', pattern: '**/*.{md,yaml,yml,MD,YAML,YML}' };

export function toEditorRange(project: Project, { file, start, end }: SourceRange): vscode.Range {
  const [from, to] = [project.getPosition({ file, start }), project.getPosition({ file, start: end })];
  return new vscode.Range(from.line - 1, from.column - 1, to.line - 1, to.column - 1);
}

export function toEditorLocation(project: Project, range: SourceRange): vscode.Location {
  return new vscode.Location(toProjectUri(project.root, range.file), toEditorRange(project, range));
}
