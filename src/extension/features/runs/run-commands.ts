import * as vscode from 'vscode';
import { cancelRun } from '../../../app/runs/cancel';
import { isFinished } from '../../../core/journal/report';
import { getBaseName } from '../../../core/base/paths';
import { runWithErrorReporting, requireTrust } from '../../common/messages';
import { isRunRef, pickRun, pickWorkflow } from '../../common/pickers';
import { saveProjectFiles } from '../../common/project-registry';
import type { FeatureServices } from '../../common/services';
import { openStageLog } from '../../common/stage-logs';
import { projectWorker } from '../../common/worker-client';
import type { AttentionNode } from './attention-view';
import type { StageNode } from './runs-tree';

const { t } = vscode.l10n;

export async function runWorkflow(services: FeatureServices, target: unknown): Promise<void> {
  requireTrust();
  const { project, file } = await pickWorkflow(services, target, t('Choose a workflow to run'));
  await runWithErrorReporting(project.root, async () => {
    await saveProjectFiles(project);
    const progressOptions = { location: vscode.ProgressLocation.Window, title: t('Starting {0}', getBaseName(file)) };
    await vscode.window.withProgress(progressOptions, () => services.engine.getService(project).startRun(file));
  });
}

export async function simulateWorkflow(services: FeatureServices, target: unknown): Promise<void> {
  const workflow = await pickWorkflow(services, target, t('Choose a workflow to simulate'));
  await runWithErrorReporting(workflow.project.root, async () => {
    await projectWorker.getService(workflow.project).diagrams.simulateRun(workflow.file);
    services.diagrams.show(workflow, { isDryRun: true });
  });
}

export async function resumeRun(services: FeatureServices, target: unknown): Promise<void> {
  requireTrust();
  const { root, id } = await pickRun(
    services,
    target,
    ({ status }) => status !== 'running' && status !== 'succeeded',
    t('Choose a run to resume'),
    t('No run needs resuming.'),
  );
  const project = services.projects.getProject(root);
  await runWithErrorReporting(root, async () => {
    await saveProjectFiles(project);
    await services.engine.getService(project).resumeRun(id);
  });
}

export async function cancelSelectedRun(services: FeatureServices, target: unknown): Promise<void> {
  const { root, id } = await pickRun(
    services,
    target,
    ({ status }) => !isFinished(status),
    t('Choose a run to cancel'),
    t('Nothing is running.'),
  );
  await vscode.window.withProgress({ location: { viewId: 'batuta.runs' } }, () => cancelRun(root, id));
  await services.monitor.refresh();
}

export async function showDiagram(services: FeatureServices, target: unknown): Promise<void> {
  const { projects, diagrams } = services;
  if (isRunRef(target)) {
    const project = projects.getProject(target.root);
    return diagrams.show(
      { project, file: await projectWorker.getService(project).runs.getWorkflowFile(target.id) },
      { run: target.id },
    );
  }
  diagrams.show(
    await pickWorkflow(
      services,
      target ?? vscode.window.activeTextEditor?.document.uri,
      t('Choose a workflow to draw'),
    ),
  );
}

export async function showLog(_services: FeatureServices, target: unknown): Promise<void> {
  if (!isRunRef(target)) return;
  const node = target as StageNode | AttentionNode;
  await openStageLog(node, 'logged' in node ? node.logged : node.key);
}
