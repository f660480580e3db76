import * as vscode from 'vscode';
import { hasChoreography } from '../../../core/graph/sources';
import { formatTruncatedList } from '../../../core/base/truncate';
import { getOutputChannel, escapeIcons } from '../../common/messages';
import type { ProjectRegistry } from '../../common/project-registry';
import { projectWorker } from '../../common/worker-client';
import type { GraphWatcher } from './graph-watcher';

/**
 * Creates the status bar item that lists the agents triggered by a change to the active file. It is hidden if there are
 * none. Also sets the context key for the menu item.
 */
export function createAgentsStatusItem(projects: ProjectRegistry, graphWatcher: GraphWatcher): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('batuta.agents', vscode.StatusBarAlignment.Right, 200);
  item.name = vscode.l10n.t('Batuta Agents');

  const refreshItem = async (): Promise<void> => {
    void vscode.commands.executeCommand(
      'setContext',
      'batuta.hasChoreography',
      projects.listProjects().some(hasChoreography),
    );
    const uri = vscode.window.activeTextEditor?.document.uri;
    const activeFile = uri && projects.findContainingProject(uri);
    if (!activeFile || !hasChoreography(activeFile.project)) return item.hide();
    const { agents, summary } = await projectWorker
      .getService(activeFile.project)
      .graph.getTriggeredAgents(activeFile.file);
    if (uri !== vscode.window.activeTextEditor?.document.uri) return;
    if (agents.length === 0) return item.hide();
    item.text = `$(hubot) ${escapeIcons(formatTruncatedList(agents, 2, vscode.l10n.t))}`;
    item.tooltip = summary;
    item.command = { command: 'batuta.explainPath', title: vscode.l10n.t('Explain'), arguments: [uri] };
    item.show();
  };
  const update = (): void => void refreshItem().catch((error: unknown) => getOutputChannel().error(error as Error));
  update();
  return vscode.Disposable.from(
    item,
    vscode.window.onDidChangeActiveTextEditor(update),
    graphWatcher.onDidChange(update),
  );
}
