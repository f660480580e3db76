import { type FSWatcher, statSync, watch } from 'node:fs';
import PQueue from 'p-queue';
import * as vscode from 'vscode';
import { Board } from '../../../app/board/board';
import { CARD_ID_PATTERN } from '../../../core/board/event';
import { type CardProgress, type CardSummary, addCardProgress } from '../../../core/board/overview';
import type { Project } from '../../../core/project/project';
import { getOutputChannel } from '../../common/messages';
import { projectWorker } from '../../common/worker-client';

const DEBOUNCE_MS = 15;
const POLL_INTERVAL_MS = 1000;
/** A periodic rescan is needed because an agent becomes idle without any file changing. */
const POLLS_PER_RESCAN = 30;
/** The cards per worker request. A larger one would block both the project worker and the extension host. */
const BATCH_SIZE = 250;

/** A project's cards, kept up to date with their files for as long as a page shows them. */
export class LiveBoard implements vscode.Disposable {
  readonly board: Board;
  /** What the pages display. The cards themselves are read and cached in the project worker. */
  readonly summaries = new Map<string, CardSummary>();
  private progress = new Map<string, CardProgress>();
  private readonly changeEmitter = new vscode.EventEmitter<string[]>();
  /** Fires with the ids of the cards whose summary was added, changed or removed. */
  readonly onDidChange = this.changeEmitter.event;
  /** Settles once the cards have been read for the first time. */
  readonly loaded: Promise<void>;
  private readonly readQueue = new PQueue({ concurrency: 1 });
  private readonly modifiedIds = new Set<string>();
  private watcher?: FSWatcher;
  private directoryStats?: { ino: number; mtimeMs: number };
  private debounceTimer?: NodeJS.Timeout;
  private readonly pollTimer: NodeJS.Timeout;

  constructor(project: Project) {
    this.board = new Board(project);
    let pollCount = 0;
    this.pollTimer = setInterval(() => {
      void this.refresh(this.pollCardsDirectory() || ++pollCount % POLLS_PER_RESCAN === 0 ? undefined : []);
    }, POLL_INTERVAL_MS);
    this.pollCardsDirectory();
    this.loaded = this.refresh();
  }

  /**
   * Reloads the cards `ids`, or all cards if `ids` is undefined. An empty list updates only the cards that have a run.
   */
  refresh(ids?: string[]): Promise<void> {
    // The watcher also reports this window's own changes, which need no second read.
    for (const id of ids ?? []) this.modifiedIds.delete(id);
    return this.readQueue
      .add(() => this.updateSummaries(ids))
      .catch((error: unknown) => getOutputChannel().error(error as Error));
  }

  dispose(): void {
    clearInterval(this.pollTimer);
    clearTimeout(this.debounceTimer);
    this.watcher?.close();
    this.changeEmitter.dispose();
  }

  /** Updates the summaries of `cardIds`, of their dependents and of cards with a run. Without `cardIds`, updates all. */
  private async updateSummaries(cardIds: string[] | undefined): Promise<void> {
    const { store, project } = this.board.relocate();
    const service = projectWorker.getService(project).board;
    const staleIds = cardIds
      ? [...cardIds, ...(cardIds.length > 0 ? await service.listDependentIds(cardIds) : [])]
      : [...this.summaries.keys(), ...(await service.listCardIds())];
    // A run makes progress without changing its card's file.
    const previousProgress = this.progress;
    if (previousProgress.size > 0 || store.listAutomatedCardIds().length > 0)
      this.progress = await service.getCardProgress();
    const idsToRead = [...new Set([...staleIds, ...previousProgress.keys(), ...this.progress.keys()])];
    const changedIds: string[] = [];
    for (let start = 0; start < idsToRead.length; start += BATCH_SIZE) {
      const { summaries, readErrors } = await service.getCardSummaries(idsToRead.slice(start, start + BATCH_SIZE));
      for (const message of readErrors) getOutputChannel().error(message);
      for (const [id, summary] of summaries) if (this.setSummary(id, summary)) changedIds.push(id);
    }
    if (changedIds.length > 0 || cardIds?.length !== 0) this.changeEmitter.fire(changedIds);
  }

  /** Stores `baseSummary` with the card's run progress, or removes the card if it is undefined. Returns whether it changed. */
  private setSummary(id: string, baseSummary: CardSummary | undefined): boolean {
    if (!baseSummary) return this.summaries.delete(id);
    const summary = addCardProgress(baseSummary, this.progress.get(id), vscode.l10n.t);
    const previousSummary = this.summaries.get(id);
    this.summaries.set(id, summary);
    return !previousSummary || JSON.stringify(summary) !== JSON.stringify(previousSummary);
  }

  /**
   * Returns whether the cards directory has changed, and watches it if it is new. Polling is needed because VS Code's
   * watcher excludes the git directory, and Node's needs an existing directory on a file system that reports changes.
   */
  private pollCardsDirectory(): boolean {
    const previousStats = this.directoryStats;
    const { cardsDirectory } = this.board.relocate().store;
    try {
      this.directoryStats = statSync(cardsDirectory, { throwIfNoEntry: false });
      if (this.directoryStats?.ino !== previousStats?.ino) {
        this.watcher?.close();
        this.watcher = this.directoryStats && watch(cardsDirectory, (_, name) => this.onFileChange(name ?? ''));
        this.watcher?.on('error', (error) => getOutputChannel().warn(error.message));
      }
    } catch (error) {
      getOutputChannel().warn((error as Error).message);
    }
    return this.directoryStats?.mtimeMs !== previousStats?.mtimeMs;
  }

  private onFileChange(name: string): void {
    const id = name.replace(/\.jsonl$/, '');
    if (!CARD_ID_PATTERN.test(id)) return;
    this.modifiedIds.add(id);
    this.debounceTimer ??= setTimeout(() => {
      this.debounceTimer = undefined;
      void this.refresh([...this.modifiedIds]);
    }, DEBOUNCE_MS);
  }
}
