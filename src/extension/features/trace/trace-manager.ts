import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { truncateText } from '../../../core/base/truncate';
import { type TraceAddress, traceAddressSchema } from '../../../protocol/trace';
import { getOutputChannel } from '../../common/messages';
import type { ProjectRegistry } from '../../common/project-registry';
import { loadWebviewPage } from '../../common/webview-page';
import { projectWorker } from '../../common/worker-client';
import { TracePanel } from './trace-panel';

const VIEW_TYPE = 'batuta.trace';
const MAX_TITLE_LENGTH = 40;

/** The window's traces: one panel for each run or transcript. */
export class TraceManager implements vscode.Disposable {
  private readonly panels = new Set<TracePanel>();
  private lastPanelId = 0;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly projects: ProjectRegistry,
  ) {}

  /** The trace that has the focus. */
  get active(): TraceAddress | undefined {
    return [...this.panels].find(({ panel }) => panel.active)?.address;
  }

  /** Shows the trace at `address`. It is always read again, which updates a transcript that has grown. */
  async show(address: TraceAddress): Promise<void> {
    const existingPanel = [...this.panels].find((candidate) => isDeepStrictEqual(candidate.address, address));
    const panelId = existingPanel?.panelId ?? ++this.lastPanelId;
    const titlePromise = this.openTrace(address, panelId);
    if (existingPanel) {
      await titlePromise;
      existingPanel.panel.reveal();
      return existingPanel.sendTrace(true);
    }
    // The page is created while the trace is read, since each takes about as long.
    const panel = vscode.window.createWebviewPanel(VIEW_TYPE, vscode.l10n.t('Trace'), vscode.ViewColumn.Active);
    await this.addPanel(panel, address, panelId, titlePromise);
  }

  /** Restores a panel after a window reload, from the `state` that its page saved. */
  async restore(panel: vscode.WebviewPanel, state: unknown): Promise<void> {
    try {
      const address = traceAddressSchema.parse((state as { address?: unknown } | undefined)?.address);
      const panelId = ++this.lastPanelId;
      await this.addPanel(panel, address, panelId, this.openTrace(address, panelId));
    } catch (error) {
      getOutputChannel().warn(vscode.l10n.t('A trace could not be restored: {0}', (error as Error).message));
      panel.dispose();
    }
  }

  /** Leaves the panels open, so that VS Code can restore them. */
  dispose(): void {
    this.panels.clear();
  }

  private openTrace(address: TraceAddress, panelId: number): Promise<string> {
    return projectWorker.getService(this.projects.getProject(address.root)).traces.openTrace(panelId, address);
  }

  private async addPanel(
    panel: vscode.WebviewPanel,
    address: TraceAddress,
    panelId: number,
    titlePromise: Promise<string>,
  ): Promise<void> {
    const tracePanel = new TracePanel(panel, address, this.projects.getProject(address.root), panelId, titlePromise);
    this.panels.add(tracePanel);
    panel.onDidDispose(() => this.panels.delete(tracePanel));
    panel.iconPath = new vscode.ThemeIcon('pulse');
    loadWebviewPage(panel.webview, this.extensionUri, 'trace');
    try {
      const title = vscode.l10n.t('{0} (trace)', truncateText(await titlePromise, MAX_TITLE_LENGTH));
      if (this.panels.has(tracePanel)) panel.title = title;
    } catch (error) {
      panel.dispose();
      throw error;
    }
  }
}
