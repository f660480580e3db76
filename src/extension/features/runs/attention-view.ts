import * as vscode from 'vscode';
import { isPendingRequest, type AttentionItem } from '../../../core/journal/input-request';
import { getAttentionLabel } from '../../../protocol/labels';
import { showNotification } from '../../common/messages';
import type { RunMonitor, RunRef } from '../../common/run-monitor';

const { t } = vscode.l10n;
const DISMISSED_IDS_KEY = 'dismissedNeeds';
const MAX_DISMISSED_COUNT = 200;

const ICONS: Record<AttentionItem['kind'], string> = {
  approval: 'person',
  question: 'question',
  condition: 'question',
  conflict: 'git-merge',
  quota: 'debug-pause',
  model: 'plug',
  permission: 'key',
  budget: 'credit-card',
  silence: 'mute',
  denial: 'shield',
  ignoredFiles: 'diff-ignored',
};

export interface AttentionNode extends RunRef {
  workflow: string;
  /** The key of the stage execution that needs attention. */
  key: string;
  /** A request for input, or a warning. */
  need: AttentionItem;
}

const getNodeId = ({ id, need }: AttentionNode): string =>
  `${id} ${need.key} ${need.kind} ${isPendingRequest(need) ? need.fingerprint : need.since}`;

/** The tree view of the requests and warnings that need the user's attention, across the window's runs. */
export class AttentionView implements vscode.TreeDataProvider<AttentionNode>, vscode.Disposable {
  nodes: AttentionNode[] = [];
  private readonly changeEmitter = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changeEmitter.event;
  private readonly view = vscode.window.createTreeView('batuta.needs', { treeDataProvider: this });
  private readonly subscriptions: vscode.Disposable;
  private readonly openedAt = Date.now();
  private readonly notifiedIds = new Set<string>();

  constructor(
    private readonly monitor: RunMonitor,
    private readonly workspaceState: vscode.Memento,
  ) {
    const update = (): void => this.update();
    this.subscriptions = vscode.Disposable.from(
      this.changeEmitter,
      this.view,
      monitor.onDidChangeList(update),
      monitor.onDidChangeRun(update),
    );
  }

  getChildren(node?: AttentionNode): AttentionNode[] {
    return node ? [] : this.nodes;
  }

  getTreeItem(node: AttentionNode): vscode.TreeItem {
    const { need, workflow, key } = node;
    const item = new vscode.TreeItem(need.message.replace(/\s+/g, ' '));
    item.id = getNodeId(node);
    item.description = `${key} · ${workflow}`;
    item.tooltip = `${workflow}, ${key}\n${need.message}`;
    item.iconPath = new vscode.ThemeIcon(ICONS[need.kind], new vscode.ThemeColor('editorWarning.foreground'));
    item.accessibilityInformation = { label: `${getAttentionLabel(need.kind, t)}, ${key}: ${need.message}` };
    item.contextValue = `need:${need.kind}`;
    item.command = {
      command: isPendingRequest(need) ? 'batuta.answer' : 'batuta.showLog',
      title: t('Open'),
      arguments: [node],
    };
    return item;
  }

  /** Hides a warning. An input request cannot be dismissed: it stays until it is answered. */
  async dismiss(node: AttentionNode): Promise<void> {
    if (isPendingRequest(node.need)) return;
    await this.workspaceState.update(
      DISMISSED_IDS_KEY,
      [...this.workspaceState.get<string[]>(DISMISSED_IDS_KEY, []), getNodeId(node)].slice(-MAX_DISMISSED_COUNT),
    );
    this.update();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private update(): void {
    const dismissedIds = this.workspaceState.get<string[]>(DISMISSED_IDS_KEY, []);
    const nodes = this.monitor.runs
      .flatMap((run) => {
        const { root, id, workflow } = run;
        return this.monitor.getProgress(run)?.needs.map((need) => ({ root, id, workflow, key: need.key, need })) ?? [];
      })
      .filter((node) => !dismissedIds.includes(getNodeId(node)))
      .sort((a, b) => Number(isPendingRequest(b.need)) - Number(isPendingRequest(a.need)));
    const computeSignature = (list: AttentionNode[]): string =>
      list.map((node) => getNodeId(node) + node.need.message).join();
    if (computeSignature(nodes) === computeSignature(this.nodes)) return;
    this.nodes = nodes;
    this.view.badge = { value: nodes.length, tooltip: t('{0} need attention', nodes.length) };
    this.changeEmitter.fire(undefined);
    const hasConflict = nodes.some(({ need }) => need.kind === 'conflict');
    void vscode.commands.executeCommand('setContext', 'batuta.hasConflict', hasConflict);
    this.notifyNewRequests(
      nodes.filter(
        (node) =>
          isPendingRequest(node.need) && node.need.since > this.openedAt && !this.notifiedIds.has(getNodeId(node)),
      ),
    );
  }

  /** Shows a notification for the first of `newNodes`, unless the view is visible. */
  private notifyNewRequests(newNodes: AttentionNode[]): void {
    for (const node of newNodes) this.notifiedIds.add(getNodeId(node));
    const [node] = newNodes;
    if (!node || this.view.visible) return;
    showNotification('info', t('{0}: action required. {1}', node.workflow, node.need.message), {
      [t('Answer…')]: () => vscode.commands.executeCommand('batuta.answer', node),
    });
  }
}
