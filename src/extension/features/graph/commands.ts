import * as vscode from 'vscode';
import { listChangedGraphPaths } from '../../../app/graph/graph';
import type { Project } from '../../../core/project/project';
import { isError } from '../../../core/base/diagnostic';
import { runWithErrorReporting, throwIfDismissed, showNotification, requireTrust } from '../../common/messages';
import { promptForText, pickProject } from '../../common/pickers';
import { toProjectUri } from '../../common/reveal';
import type { CommandHandler, FeatureServices } from '../../common/services';
import { projectWorker } from '../../common/worker-client';
import type { GraphDiagnostics } from './diagnostics';
import { resolveChangeSet, type ExplorerManager } from './explorer';

const { t } = vscode.l10n;

export interface GraphServices extends FeatureServices {
  explorers: ExplorerManager;
  graphDiagnostics: GraphDiagnostics;
}

/**
 * Creates a command that calls `handler` with the project that contains `target`, or else the user's choice. Reports an
 * error if its graph is unusable.
 */
function createGraphCommand(
  handler: (project: Project, services: GraphServices, target: unknown) => unknown,
): CommandHandler<GraphServices> {
  return async (services, target) => {
    const project =
      (target instanceof vscode.Uri && services.projects.findContainingProject(target)?.project) ||
      (await pickProject(services));
    await runWithErrorReporting(project.root, async () => {
      await projectWorker.getService(project).graph.assertGraphUsable();
      return handler(project, services, target);
    });
  };
}

const explainPath = createGraphCommand(async (project, { explorers }, target) => {
  const rawPath =
    target instanceof vscode.Uri
      ? target.fsPath
      : throwIfDismissed(await promptForText(t('Show Triggered Agents'), t('A path in the project')));
  explorers.show(project, await resolveChangeSet(project, rawPath));
});

async function explainChanges(project: Project, { explorers }: GraphServices): Promise<void> {
  requireTrust();
  const prompt = t('Leave it empty for what is uncommitted, or name the branch that a pull request would go to');
  const base =
    throwIfDismissed(
      await vscode.window.showInputBox({ title: t('Show Triggered Agents for Changes'), prompt }),
    ).trim() || undefined;
  const paths = await listChangedGraphPaths(project, base);
  if (paths.length === 0) return showNotification('info', t('Nothing has changed.'));
  const subject = base === undefined ? t('Uncommitted changes') : t('Changes since {0}', base);
  explorers.show(project, { subject, paths, isPullRequest: base !== undefined });
}

async function exportFiles(project: Project): Promise<void> {
  const formats = [
    { label: t('JSON and Mermaid'), withLikeC4: false },
    { label: t('JSON, Mermaid and LikeC4'), withLikeC4: true },
  ];
  const { withLikeC4 } = throwIfDismissed(
    await vscode.window.showQuickPick(formats, { placeHolder: t('What to write') }),
  );
  const { written } = await projectWorker.getService(project).graph.exportGraph(withLikeC4);
  const [firstPath] = written;
  if (firstPath === undefined) return showNotification('info', t('The export is up to date.'));
  showNotification('info', t('Wrote {0}.', written.join(', ')), {
    [t('Open')]: () => vscode.window.showTextDocument(toProjectUri(project.root, firstPath)),
  });
}

async function validateGraph(project: Project, { graphDiagnostics }: GraphServices): Promise<void> {
  const findings = await graphDiagnostics.validateProject(project);
  if (findings.length === 0) return showNotification('info', t('The agent graph has no problems.'));
  showNotification(
    findings.some(isError) ? 'error' : 'warning',
    t('Problems in the agent graph: {0}.', findings.length),
  );
  await vscode.commands.executeCommand('workbench.actions.view.problems');
}

export const GRAPH_COMMANDS: Record<string, CommandHandler<GraphServices>> = {
  showGraph: createGraphCommand((project, { explorers }) => explorers.show(project)),
  explainPath: (services, target) => {
    const active = vscode.window.activeTextEditor?.document.uri;
    return explainPath(services, target ?? (active && services.projects.findContainingProject(active) && active));
  },
  explainChanges: createGraphCommand(explainChanges),
  exportGraph: createGraphCommand(exportFiles),
  validateGraph: createGraphCommand(validateGraph),
};
