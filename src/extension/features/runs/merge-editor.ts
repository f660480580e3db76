import { join } from 'node:path';
import * as vscode from 'vscode';
import { type ConflictVersionRef, readConflictFileVersion } from '../../../app/runs/conflicts';
import { toProjectPath } from '../../../app/project/open';
import { OperationError } from '../../../core/base/errors/operation-error';
import type { MergeConflict } from '../../../core/journal/input-request';
import { MERGE_INPUT_SCHEME, MERGE_RESULT_SCHEME, toFileUri } from './merge-file-systems';

export function readMergeInput(uri: vscode.Uri): Promise<Uint8Array> {
  if (!vscode.workspace.isTrusted) throw vscode.FileSystemError.NoPermissions(uri);
  return readConflictFileVersion(JSON.parse(uri.query) as ConflictVersionRef);
}

/** The merge editor has no public API. This is the command that VS Code's own git extension uses. */
export async function openMergeEditor({ folder: directory, ours, theirs }: MergeConflict, path: string): Promise<void> {
  const fileUri = vscode.Uri.file(join(directory, path));
  const createInputUri = (version: ConflictVersionRef['version']): vscode.Uri => {
    const ref: ConflictVersionRef = { directory, ours: ours.commit, theirs: theirs.commit, path, version };
    return fileUri.with({ scheme: MERGE_INPUT_SCHEME, query: JSON.stringify(ref) });
  };
  await vscode.commands.executeCommand('_open.mergeEditor', {
    base: createInputUri('base'),
    input1: { uri: createInputUri('ours'), title: ours.name },
    input2: { uri: createInputUri('theirs'), title: theirs.name },
    output: fileUri.with({ scheme: MERGE_RESULT_SCHEME }),
  });
}

/** Returns the path of `uri` relative to the conflict directory, or undefined if it is outside that directory. */
export function findConflictPath(conflict: MergeConflict, uri: vscode.Uri | undefined): string | undefined {
  return uri && toProjectPath(conflict.folder, toFileUri(uri).fsPath);
}

export async function openResultAsText({ folder: directory }: MergeConflict, path: string): Promise<void> {
  await vscode.window.showTextDocument(vscode.Uri.file(join(directory, path)).with({ scheme: MERGE_RESULT_SCHEME }), {
    preview: false,
  });
}

export async function saveConflictDocuments(conflict: MergeConflict): Promise<void> {
  for (const document of vscode.workspace.textDocuments) {
    const path = document.isDirty ? findConflictPath(conflict, document.uri) : undefined;
    if (path !== undefined && !(await document.save()) && document.isDirty)
      throw new OperationError('file-unsaved', { path });
  }
}
