import * as vscode from 'vscode';

const SCHEME = 'batuta-text';
const textsByQuery = new Map<string, string>();
let documentCount = 0;

export function registerReadOnlyTextProvider(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => textsByQuery.get(query) ?? '',
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && textsByQuery.delete(uri.query)),
  );
}

/**
 * Shows `text` in a read-only tab, which closes without a save prompt. The extension of `name` selects the language.
 */
export async function showReadOnly(name: string, text: string): Promise<void> {
  const query = `${Date.now()}-${++documentCount}`;
  textsByQuery.set(query, text);
  await vscode.window.showTextDocument(vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query }));
}
