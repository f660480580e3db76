import { setImmediate } from 'node:timers/promises';
import * as vscode from 'vscode';
import { USER_ROLE } from '../../../core/project/card-enums';
import { hasErrorCode, isOperationError } from '../../../core/base/errors/operation-error';
import type { Project } from '../../../core/project/project';
import { formatDiagnostic } from '../../../core/base/diagnostic';
import {
  type BoardRequest,
  type FromBoardMessage,
  fromBoardSchema,
  type BoardLayout,
  type BoardRequestOutcome,
  type ConfirmationRequest,
  type BoardViewSettings,
  type ToBoardMessage,
} from '../../../protocol/board';
import { formatEditorError } from '../../../protocol/error-advice';
import {
  runWithErrorReporting,
  throwIfDismissed,
  isCancellation,
  getOutputChannel,
  withProgressIfSlow,
} from '../../common/messages';
import { getProjectLabel, type ProjectRegistry } from '../../common/project-registry';
import { postToWebview } from '../../common/webview-page';
import { type EngineClient, projectWorker } from '../../common/worker-client';
import type { CardPrompter } from '../../workers/card-requests';
import { executeBoardRequest } from './card-requests';
import type { LiveBoard } from './live-board';

/** Serializing a message blocks the extension host, so a large board is sent in several. */
const CARDS_PER_MESSAGE = 2000;

/** Submitting a card runs its checks, which can take minutes. */
const PROGRESS_OPTIONS: Record<BoardLayout, vscode.ProgressOptions> = {
  stacked: { location: { viewId: 'batuta.board' } },
  columns: { location: vscode.ProgressLocation.Window, title: vscode.l10n.t('Updating the board') },
};

/** The host's side of one board page, in the sidebar or in a tab. */
export class BoardPage {
  liveBoard?: LiveBoard;
  private isClosed = false;
  private boardSubscription?: vscode.Disposable;
  /** Whether the page has been sent the current board. */
  private hasBoard = false;
  /** The data that the page's open pane needs: the details of `card`, or the cumulative flow chart. */
  private watchRequest: { card?: string; flow: boolean } = { flow: false };
  private pendingReveal?: { root: string; card?: string };
  private resolvePrompt?: (text: string | undefined) => void;

  /** A click in this page is already the user's confirmation. */
  private readonly prompter: CardPrompter = {
    confirmRequested: () => Promise.resolve(true),
    confirmAfterReview: async (action, question, details, patch) =>
      (await this.promptInPage({ question, details, patch, action })) !== undefined,
    promptForText: async (question) => throwIfDismissed(await this.promptInPage(question)),
  };

  constructor(
    private readonly view: vscode.WebviewView | vscode.WebviewPanel,
    private readonly layout: BoardLayout,
    private readonly projects: ProjectRegistry,
    private readonly engine: EngineClient,
    private readonly openLiveBoard: (project: Project) => LiveBoard,
  ) {
    const messageSubscription = view.webview.onDidReceiveMessage((rawMessage) => {
      const { data } = fromBoardSchema.safeParse(rawMessage);
      if (data) void runWithErrorReporting(this.root, () => this.handleMessage(data));
    });
    view.onDidDispose(() => {
      this.isClosed = true;
      messageSubscription.dispose();
      this.detachBoard();
    });
  }

  get root(): string | undefined {
    return this.liveBoard?.board.project.root;
  }

  /** Shows the project at `root` and selects `card`, as soon as the page is ready. */
  async reveal(root: string, card?: string): Promise<void> {
    this.pendingReveal = { root, card };
    if (this.hasBoard && this.view.visible) await this.show(root);
  }

  /** Shows the project at `root` if the window has it, or else the window's first project. */
  async show(root: string | undefined): Promise<void> {
    const projects = this.projects.listProjects();
    const project = projects.find((candidate) => candidate.root === (this.pendingReveal?.root ?? root)) ?? projects[0];
    this.detachBoard();
    const liveBoard = (this.liveBoard = project && this.openLiveBoard(project));
    await liveBoard?.loaded;
    if (liveBoard !== this.liveBoard) return;
    const ids = [...(liveBoard?.summaries.keys() ?? [])];
    const cards = ids.slice(0, CARDS_PER_MESSAGE).flatMap((id) => liveBoard?.summaries.get(id) ?? []);
    this.sendProjects();
    this.send({
      type: 'board',
      layout: this.layout,
      root: this.root,
      cards,
      setUp: this.getBoardSetup(),
      now: Date.now(),
    });
    this.hasBoard = true;
    this.boardSubscription?.dispose();
    this.boardSubscription = liveBoard?.onDidChange((changedIds) => void this.sendChanges(changedIds));
    if (ids.length > CARDS_PER_MESSAGE) await this.sendChanges(ids.slice(CARDS_PER_MESSAGE));
    if (this.pendingReveal?.card) this.send({ type: 'reveal', card: this.pendingReveal.card });
    this.pendingReveal = undefined;
  }

  sendProjects(): void {
    this.send({
      type: 'projects',
      projects: this.projects.listProjects().map(({ root }) => ({ root, name: getProjectLabel(root) })),
    });
  }

  private detachBoard(): void {
    this.boardSubscription?.dispose();
    this.resolvePrompt?.(undefined);
    this.liveBoard = undefined;
    this.hasBoard = false;
  }

  private async handleMessage(message: FromBoardMessage): Promise<void> {
    switch (message.type) {
      case 'ready':
        return this.show(message.root);
      case 'watch':
        this.watchRequest = message;
        return this.sendWatchedData();
      case 'answer':
        return this.resolvePrompt?.(message.text);
      case 'import':
        return vscode.commands.executeCommand('batuta.importBoard', { root: this.root });
      case 'onRun':
        return vscode.commands.executeCommand(`batuta.${message.action}`, { root: this.root, id: message.run });
      default:
        return this.send({
          type: 'outcome',
          outcome: { request: message.type, ...(await this.executeRequest(message)) },
        });
    }
  }

  private async executeRequest(request: BoardRequest): Promise<Omit<BoardRequestOutcome, 'request'>> {
    const { liveBoard } = this;
    if (!liveBoard) return { status: 'dismissed' };
    try {
      const { cards, message, warnings } = await withProgressIfSlow(
        PROGRESS_OPTIONS[this.layout],
        executeBoardRequest(this.engine, liveBoard.board.project, request, this.prompter),
      );
      await liveBoard.refresh(cards.map(({ id }) => id));
      return { status: 'done', message, warnings, card: cards[0]?.id };
    } catch (error) {
      const isDeclined = hasErrorCode(error, 'confirmation-declined');
      if (isDeclined || isCancellation(error)) return { status: 'dismissed' };
      if (!isOperationError(error)) getOutputChannel().error(error as Error);
      const warnings = isOperationError(error) ? error.findings.map(formatDiagnostic) : [];
      return {
        status: 'refused',
        message: isOperationError(error) ? formatEditorError(error, vscode.l10n.t) : (error as Error).message,
        warnings,
      };
    }
  }

  /** Shows `question` in the page, dismissing any earlier one. Resolves to `undefined` if it is dismissed. */
  private promptInPage(question: ConfirmationRequest): Promise<string | undefined> {
    this.resolvePrompt?.(undefined);
    this.send({ type: 'ask', ask: question });
    return new Promise((resolve) => (this.resolvePrompt = resolve));
  }

  private getBoardSetup(): BoardViewSettings {
    const board = this.liveBoard?.board;
    return {
      roles: [...new Set([...(board?.settings.roles.keys() ?? []), USER_ROLE])],
      isConfigBroken: Boolean(board?.project.configDiagnostics.length),
    };
  }

  private async sendChanges(ids: string[]): Promise<void> {
    const { liveBoard } = this;
    for (let i = 0; liveBoard && (i === 0 || i < ids.length); i += CARDS_PER_MESSAGE) {
      if (ids.length > CARDS_PER_MESSAGE) await setImmediate();
      if (liveBoard !== this.liveBoard) return;
      const batch = ids.slice(i, i + CARDS_PER_MESSAGE);
      const changed = batch.flatMap((id) => liveBoard.summaries.get(id) ?? []);
      this.send({
        type: 'changes',
        changed,
        removed: batch.filter((id) => !liveBoard.summaries.has(id)),
        setUp: this.getBoardSetup(),
      });
    }
    await this.sendWatchedData();
  }

  private async sendWatchedData(): Promise<void> {
    const { liveBoard, watchRequest } = this;
    if (!liveBoard) return;
    if (watchRequest.card !== undefined && liveBoard.summaries.has(watchRequest.card)) {
      const details = await projectWorker.getService(liveBoard.board.project).board.getCardDetails(watchRequest.card);
      if (liveBoard === this.liveBoard && watchRequest.card === this.watchRequest.card)
        this.send({ type: 'details', details });
    }
    if (watchRequest.flow)
      this.send({ type: 'flow', flow: await projectWorker.getService(liveBoard.board.project).board.getFlow() });
  }

  private send(message: ToBoardMessage): void {
    // VS Code destroys a hidden page. It sends `ready` when it is recreated.
    if (!this.isClosed && this.view.visible) postToWebview(this.view.webview, message);
  }
}
