import * as vscode from 'vscode';
import { runWithErrorReporting, throwIfDismissed, showNotification, requireTrust } from '../../common/messages';
import { isRunRef, pickRun } from '../../common/pickers';
import type { FeatureServices } from '../../common/services';
import { projectWorker } from '../../common/worker-client';
import type { AttentionNode, AttentionView } from './attention-view';
import { ConflictPrompter } from './conflict-prompts';
import { findConflictPath } from './merge-editor';
import { createEditorPrompter } from './user-prompts';

const { t } = vscode.l10n;

export interface RunServices extends FeatureServices {
  attentionView: AttentionView;
}

export async function answerRequest(services: RunServices, target: unknown): Promise<void> {
  requireTrust();
  const { monitor, attentionView, projects, engine } = services;
  await monitor.refresh();
  // Only a request for input has a fingerprint. The other items are warnings.
  const requestNodes = attentionView.nodes.filter(({ need }) => 'fingerprint' in need);
  const soleRunNode = new Set(requestNodes.map(({ id }) => id)).size === 1 ? requestNodes[0] : undefined;
  const hasRequests = ({ id }: { id: string }): boolean => requestNodes.some((node) => node.id === id);
  const runRef = await pickRun(
    services,
    isRunRef(target) ? target : soleRunNode,
    hasRequests,
    t('Choose a run to answer'),
    t('Nothing waits for an answer.'),
  );
  await runWithErrorReporting(runRef.root, async () => {
    const project = projects.getProject(runRef.root);
    const stage = (target as Partial<AttentionNode> | undefined)?.key;
    const { workflow, asks } = await projectWorker.getService(project).runs.listPendingRequests(runRef.id, stage);
    const items = asks.map((ask) => ({ label: ask.key, detail: ask.message, ask }));
    const { ask } = throwIfDismissed(items.length === 1 ? items[0] : await vscode.window.showQuickPick(items));
    const prompter = createEditorPrompter(engine, project, runRef.id, workflow);
    await engine.getService(project).answerRun(runRef.id, ask, () => prompter.decide(ask));
  });
}

/** `target` is a row of the Needs Attention view, or the URI of a merge editor's result. */
export async function completeMerge(
  { monitor, attentionView, projects, engine }: RunServices,
  target: unknown,
): Promise<void> {
  requireTrust();
  await monitor.refresh();
  const items = attentionView.nodes.flatMap(({ need: ask, ...node }) =>
    ask.kind === 'conflict' ? { ...node, ask, label: node.key, description: node.workflow, detail: ask.message } : [],
  );
  const uri = target instanceof vscode.Uri ? target : vscode.window.activeTextEditor?.document.uri;
  const matchingItems = items.filter(({ id, key, ask }) =>
    isRunRef(target)
      ? id === target.id && key === (target as Partial<AttentionNode>).key
      : findConflictPath(ask.conflict, uri) !== undefined,
  );
  const candidates = target === undefined && matchingItems.length === 0 ? items : matchingItems;
  if (candidates.length === 0) return showNotification('info', t('No merge is waiting to be completed.'));
  const { root, id, workflow, ask } = throwIfDismissed(
    candidates.length === 1
      ? candidates[0]
      : await vscode.window.showQuickPick(candidates, { placeHolder: t('Choose a merge to complete') }),
  );
  await runWithErrorReporting(root, async () => {
    const project = projects.getProject(root);
    const prompter = new ConflictPrompter(engine, project, id, workflow, ask);
    await engine.getService(project).answerRun(id, ask, () => prompter.completeMerge(false));
  });
}

export async function dismissItem({ attentionView }: RunServices, target: unknown): Promise<void> {
  const node = attentionView.nodes.find((candidate) => candidate === target);
  if (node) await attentionView.dismiss(node);
}
