import * as vscode from 'vscode';
import { contributes } from '../../package.json';
import { registerMergeFileSystems } from './features/runs/merge-file-systems';
import type { Features } from './start-features';

let features: Features | undefined;

async function loadFeatures(context: vscode.ExtensionContext): Promise<Features> {
  const { startFeatures } = await import('./start-features');
  return (features = await startFeatures(context));
}

/** Registers the handlers that VS Code may call immediately. Each waits until the features have started. */
export function activate(context: vscode.ExtensionContext): void {
  const featuresPromise = loadFeatures(context);
  context.subscriptions.push(
    vscode.window.registerWebviewPanelSerializer('batuta.diagram', {
      deserializeWebviewPanel: async (panel, state) => (await featuresPromise).diagrams.restore(panel, state),
    }),
    vscode.window.registerWebviewPanelSerializer('batuta.boardTab', {
      deserializeWebviewPanel: async (panel) => (await featuresPromise).boards.adoptTab(panel),
    }),
    vscode.window.registerWebviewPanelSerializer('batuta.explorer', {
      deserializeWebviewPanel: async (panel, state) => (await featuresPromise).explorers.restore(panel, state),
    }),
    vscode.window.registerWebviewPanelSerializer('batuta.trace', {
      deserializeWebviewPanel: async (panel, state) => (await featuresPromise).traces.restore(panel, state),
    }),
    vscode.window.registerWebviewViewProvider('batuta.board', {
      resolveWebviewView: async (view) => (await featuresPromise).boards.resolveView(view),
    }),
    registerMergeFileSystems(async (uri) => (await featuresPromise).readMergeInput(uri)),
    vscode.chat.createChatParticipant('batuta.gateway', async (...request) =>
      (await featuresPromise).handleChatRequest(...request),
    ),
    ...contributes.commands.map(({ command }) =>
      vscode.commands.registerCommand(command, async (target: unknown) =>
        (await featuresPromise).executeCommand(command, target),
      ),
    ),
  );
}

export async function deactivate(): Promise<void> {
  await features?.stop();
}
