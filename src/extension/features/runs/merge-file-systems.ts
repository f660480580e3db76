import * as vscode from 'vscode';

// The merge editor's files have URI schemes of their own. For a `file:` URI in a workspace, VS Code's git extension
// would offer to open that workspace's repository in Source Control. VS Code also activates this extension for these
// schemes, so a merge editor is restored after a window reload.

export const MERGE_RESULT_SCHEME = 'batuta-merge';
export const MERGE_INPUT_SCHEME = 'batuta-merge-input';

const { fs } = vscode.workspace;

export function toFileUri(uri: vscode.Uri): vscode.Uri {
  return uri.with({ scheme: 'file', query: '' });
}

/** `readInput` returns the base or one side of a conflicted file. The result is the file in the conflict directory. */
export function registerMergeFileSystems(readInput: (uri: vscode.Uri) => Promise<Uint8Array>): vscode.Disposable {
  const resultChanges = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  const rejectOperation = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const inputProvider: vscode.FileSystemProvider = {
    onDidChangeFile: () => vscode.Disposable.from(),
    watch: () => vscode.Disposable.from(),
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 }),
    readFile: readInput,
    readDirectory: () => [],
    writeFile: rejectOperation,
    createDirectory: rejectOperation,
    delete: rejectOperation,
    rename: rejectOperation,
  };
  const resultProvider: vscode.FileSystemProvider = {
    ...inputProvider,
    onDidChangeFile: resultChanges.event,
    watch(uri) {
      const fileUri = toFileUri(uri);
      const watcher = vscode.workspace.createFileSystemWatcher(
        new vscode.RelativePattern(vscode.Uri.joinPath(fileUri, '..'), '*'),
      );
      const onEvent = ({ fsPath }: vscode.Uri): void => {
        if (fsPath === fileUri.fsPath) resultChanges.fire([{ type: vscode.FileChangeType.Changed, uri }]);
      };
      return vscode.Disposable.from(watcher, watcher.onDidChange(onEvent), watcher.onDidCreate(onEvent));
    },
    stat: (uri) => fs.stat(toFileUri(uri)),
    readFile: (uri) => fs.readFile(toFileUri(uri)),
    writeFile: (uri, content) => fs.writeFile(toFileUri(uri), content),
  };
  return vscode.Disposable.from(
    resultChanges,
    vscode.workspace.registerFileSystemProvider(MERGE_RESULT_SCHEME, resultProvider, { isCaseSensitive: true }),
    vscode.workspace.registerFileSystemProvider(MERGE_INPUT_SCHEME, inputProvider, {
      isCaseSensitive: true,
      isReadonly: true,
    }),
  );
}
