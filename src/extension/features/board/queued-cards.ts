import * as vscode from 'vscode';
import { Board } from '../../../app/board/board';
import type { Project } from '../../../core/project/project';
import { runWithErrorReporting, getOutputChannel } from '../../common/messages';
import type { FeatureServices } from '../../common/services';

const POLL_INTERVAL_MS = 5000;

/** Has the engine start queued cards whenever one may have become unblocked. */
export function scheduleQueuedCards({ projects, monitor, engine }: FeatureServices): vscode.Disposable {
  const startQueuedCards = async (project: Project): Promise<void> => {
    // Checked on the host, so that a window without automated cards does not start the engine worker.
    if (vscode.workspace.isTrusted && new Board(project).store.listAutomatedCardIds().length > 0)
      await engine.getService(project).startQueuedCards();
  };
  // Any process can move a card, which can bring a column under its WIP limit.
  const pollTimer = setInterval(() => {
    for (const project of projects.listProjects())
      startQueuedCards(project).catch((error: unknown) => getOutputChannel().error(error as Error));
  }, POLL_INTERVAL_MS);
  return vscode.Disposable.from(
    { dispose: () => clearInterval(pollTimer) },
    // When a run stops or its process dies, its card needs reconciling, and another card may be able to start.
    monitor.onDidChangeList((changedRuns) => {
      const roots = new Set(
        changedRuns.flatMap(({ card, status, root }) => (card && status !== 'running' ? root : [])),
      );
      for (const root of roots) void runWithErrorReporting(root, () => startQueuedCards(projects.getProject(root)));
    }),
  );
}
