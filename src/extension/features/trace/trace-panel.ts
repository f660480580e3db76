import type * as vscode from 'vscode';
import type { Project } from '../../../core/project/project';
import {
  type FromTraceMessage,
  fromTraceSchema,
  type ToTraceMessage,
  type TraceAddress,
} from '../../../protocol/trace';
import { encodeMessage } from '../../../protocol/wire';
import { runWithErrorReporting, getOutputChannel } from '../../common/messages';
import { openStageLog } from '../../common/stage-logs';
import { projectWorker } from '../../common/worker-client';

const POLL_INTERVAL_MS = 250;
/** The delay after an update is at least this multiple of its duration, so that a large run is polled less often. */
const POLL_BACKOFF_FACTOR = 10;

/** The panel for the trace of one run or transcript, which the project worker holds under `panelId`. */
export class TracePanel {
  private selectedSpan?: number;
  private sentContentsJson = '';
  private timer?: NodeJS.Timeout;
  private isClosed = false;
  /** Resolves once the project worker has opened the trace, or has failed to. */
  private readonly openSettled: Promise<unknown>;

  constructor(
    readonly panel: vscode.WebviewPanel,
    readonly address: TraceAddress,
    private readonly project: Project,
    readonly panelId: number,
    openPromise: Promise<unknown>,
  ) {
    this.openSettled = Promise.allSettled([openPromise]);
    if ('run' in address) this.timer = setTimeout(() => void this.poll(), POLL_INTERVAL_MS);
    const messageSubscription = panel.webview.onDidReceiveMessage((rawMessage) => {
      const { data } = fromTraceSchema.safeParse(rawMessage);
      if (data) void runWithErrorReporting(address.root, () => this.handleMessage(data));
    });
    panel.onDidDispose(() => {
      this.isClosed = true;
      clearTimeout(this.timer);
      messageSubscription.dispose();
      void this.openSettled.then(() => projectWorker.getService(project).traces.closeTrace(panelId));
    });
  }

  async sendTrace(isPageEmpty: boolean): Promise<void> {
    await this.openSettled;
    const message = await projectWorker.getService(this.project).traces.getUpdate(this.panelId, isPageEmpty);
    if (message) this.send(message);
  }

  private async handleMessage(message: FromTraceMessage): Promise<void> {
    const { address } = this;
    switch (message.type) {
      case 'ready':
        return this.sendTrace(true);
      case 'select':
        this.selectedSpan = message.span;
        this.sentContentsJson = '';
        return this.sendContents();
      case 'openLog':
        if ('run' in address) await openStageLog({ root: address.root, id: address.run }, message.key);
    }
  }

  private async poll(): Promise<void> {
    const startTime = performance.now();
    // Polled, because a log grows without any journal entry.
    if (this.panel.visible)
      await this.sendTrace(false)
        .then(() => this.sendContents())
        .catch((error: unknown) => getOutputChannel().error(error as Error));
    if (!this.isClosed)
      this.timer = setTimeout(
        () => void this.poll(),
        Math.max(POLL_INTERVAL_MS, POLL_BACKOFF_FACTOR * (performance.now() - startTime)),
      );
  }

  private async sendContents(): Promise<void> {
    const { selectedSpan: span } = this;
    if (span === undefined) return;
    const contents = await projectWorker.getService(this.project).traces.getSpanContents(this.panelId, span);
    const json = JSON.stringify(contents);
    if (!contents || json === this.sentContentsJson) return;
    this.send(encodeMessage({ type: 'contents', span, contents } satisfies ToTraceMessage));
    this.sentContentsJson = json;
  }

  private send(message: Uint8Array): void {
    // VS Code destroys a hidden page. It sends `ready` when it is recreated.
    if (!this.isClosed && this.panel.visible) void this.panel.webview.postMessage(message);
  }
}
