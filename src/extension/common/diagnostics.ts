import * as vscode from 'vscode';
import type { LocatedDiagnostic } from '../../core/base/diagnostic';

const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  hint: vscode.DiagnosticSeverity.Hint,
};

/** Converts `finding` to a diagnostic whose code links to its rule's page under `extensionUri`. */
export function toEditorDiagnostic(extensionUri: vscode.Uri, finding: LocatedDiagnostic): vscode.Diagnostic {
  const { rule, message, severity, line, column, endLine, endColumn } = finding;
  const range = new vscode.Range(line - 1, column - 1, endLine - 1, endColumn - 1);
  const diagnostic = new vscode.Diagnostic(range, message, SEVERITIES[severity]);
  diagnostic.source = 'batuta';
  diagnostic.code = { value: rule, target: vscode.Uri.joinPath(extensionUri, 'docs', 'rules', `${rule}.md`) };
  return diagnostic;
}
