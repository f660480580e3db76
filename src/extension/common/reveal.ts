import { join } from 'node:path';
import * as vscode from 'vscode';

export function toProjectUri(root: string, file: string): vscode.Uri {
  return vscode.Uri.file(join(root, file));
}

export async function revealLocation(
  root: string,
  { file, line, column }: { file: string; line: number; column: number },
): Promise<void> {
  const uri = toProjectUri(root, file);
  const position = new vscode.Position(line - 1, column - 1);
  await vscode.window.showTextDocument(uri, {
    selection: new vscode.Range(position, position),
    viewColumn: getViewColumn(uri),
  });
}

/**
 * Returns the column in which `uri` is visible, or else the first, so that it does not cover the diagram that opened
 * it.
 */
export function getViewColumn(uri: vscode.Uri): vscode.ViewColumn {
  const visibleEditor = vscode.window.visibleTextEditors.find(({ document }) => document.uri.fsPath === uri.fsPath);
  return visibleEditor?.viewColumn ?? vscode.ViewColumn.One;
}
