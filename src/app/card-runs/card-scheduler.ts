import PQueue from 'p-queue';
import type { Card } from '../../core/board/card';
import type { CardRunState } from '../../core/board/card-run-state';
import { isFinalStatus } from '../../core/project/card-enums';
import { createCardInputs } from '../../core/board/card-workflow';
import { type ErrorCode } from '../../core/base/errors/catalog';
import { formatErrorWithFindings, isOperationError, OperationError } from '../../core/base/errors/operation-error';
import { CONFIG_FILE } from '../../core/project/config';
import { resolveCommit, containsCommit, resolveBranchHead } from '../../system/git/branches';
import { diffTrees } from '../../system/git/diff';
import type { Git } from '../../system/git/git';
import { commitTree, mergeTrees } from '../../system/git/trees';
import type { Board } from '../board/board';
import { listEditsSinceAttempt } from '../board/edits';
import { type EntryListener, ignoreStorageError, type LiveRun } from '../../core/engine/run-executor';
import { resumeRun } from '../runs/resume';
import { type RunRequest, startRun } from '../runs/start';
import {
  getCardBranch,
  getCardRunState,
  createBoardGit,
  isRunOwned,
  applyCardRunEvent,
  reconcileCards,
  openStoredRun,
} from '../board/card-run-store';
import { assertCardCanFinish } from './preflight';
import { sumBudgetUse } from './progress';
import { prepareCardWorkflow, planReturnToWork, prepareResumedCardWorkflow } from './card-workflow';

/** Errors that clear as other cards move, so the card stays queued. */
const TRANSIENT_ERROR_CODES: ErrorCode[] = ['dependencies-unmet', 'wip-limit-reached', 'card-started-elsewhere'];

export interface CardSchedulerListener {
  onRun(liveRun: LiveRun): void;
  onEntry?: EntryListener;
  /** Called when a card fails to start. It is not retried until the user starts it again. */
  onStartError(cardId: string, error: Error): void;
}

/** Starts each queued card as soon as the board's rules allow, and owns the resulting runs. */
export class CardScheduler {
  private readonly activeRuns = new Set<Promise<unknown>>();
  private readonly scanQueue = new PQueue({ concurrency: 1 });
  private isStopped = false;

  constructor(
    private readonly board: Board,
    private readonly listener: CardSchedulerListener,
    private readonly runners?: RunRequest['runners'],
  ) {}

  /** Starts every queued card that can start. Call it after any change that could unblock a card. */
  startQueuedCards(): Promise<void> {
    return this.scanQueue.add(async () => {
      await reconcileCards(this.board);
      for (const id of this.board.store.listAutomatedCardIds()) if (!this.isStopped) await this.tryStartCard(id);
    });
  }

  /** Scans the queue again when `liveRun`, a card run that this process owns, ends. */
  trackRun(liveRun: LiveRun): void {
    const completion: Promise<unknown> = liveRun.done
      .catch(ignoreStorageError)
      .then(() => this.startQueuedCards())
      .catch((error: unknown) => this.listener.onStartError(liveRun.view.header.card?.id ?? '', error as Error))
      .finally(() => this.activeRuns.delete(completion));
    this.activeRuns.add(completion);
  }

  /** Resolves when all tracked runs have ended and no more cards can start. */
  async waitUntilIdle(): Promise<void> {
    do await Promise.all([this.scanQueue.onIdle(), ...this.activeRuns]);
    while (this.activeRuns.size > 0);
  }

  /** Stops starting cards. Active runs continue. */
  stop(): void {
    this.isStopped = true;
  }

  /** Resumes the queued card's attempt, or starts a new one if it has none or its requirements were edited since. */
  private async tryStartCard(id: string): Promise<void> {
    const { board } = this;
    const [card, runState] = [board.store.getCard(id), getCardRunState(board, id)];
    if (
      runState?.phase !== 'queued' ||
      card.integrityError ||
      isFinalStatus(card.status) ||
      card.status === 'done' ||
      isRunOwned(board, runState.runId)
    )
      return;
    try {
      const cancelledId = card.needs.find((dependencyId) => board.getStatus(dependencyId) === 'cancelled');
      if (cancelledId) throw new OperationError('dependency-cancelled', { cardId: id, dependencyId: cancelledId });
      const shouldResume =
        openStoredRun(board, runState.runId) !== undefined && listEditsSinceAttempt(board, id).length === 0;
      planReturnToWork(board, card, shouldResume ? (card.block?.from ?? card.status) : 'doing');
      const liveRun = shouldResume
        ? await this.resumeAttempt(id, runState.runId ?? '')
        : await this.startAttempt(card, runState);
      if (!liveRun) return;
      this.listener.onRun(liveRun);
      this.trackRun(liveRun);
    } catch (error) {
      if (!isOperationError(error)) throw error;
      if (error.code === 'runner-requires-editor' || TRANSIENT_ERROR_CODES.includes(error.code)) return;
      const errorMessage = formatErrorWithFindings(error);
      await board.write(() => applyCardRunEvent(board, id, { type: 'start-failed', errorMessage }));
      this.listener.onStartError(id, error);
    }
  }

  private readonly onEntry: EntryListener = (entry, view) => {
    this.listener.onEntry?.(entry, view);
    // A submitted card frees a slot under its owner's WIP limit.
    if (entry.type === 'finished' && entry.outputs?.handed_in === true)
      void this.startQueuedCards().catch(() => undefined);
  };

  /**
   * Resumes run `runId` without prompts: the start authorization covers repeating interrupted stages, and the config as
   * of that moment.
   */
  private resumeAttempt(id: string, runId: string): Promise<LiveRun> {
    const { project, store } = this.board;
    return resumeRun(project.forkWithText(CONFIG_FILE, store.readStartAuthorization(id)?.config ?? ''), runId, {
      confirmPermissions: () => Promise.resolve(true),
      inputs: {},
      rerun: [],
      loadCardWorkflow: prepareResumedCardWorkflow,
      onEntry: this.onEntry,
      runners: this.runners,
      confirm: () => Promise.resolve(true),
    });
  }

  /** Starts a new run from the target branch, which must contain each dependency. Returns `undefined` after `stop`. */
  private async startAttempt(card: Card, runState: CardRunState): Promise<LiveRun | undefined> {
    const { board } = this;
    const git = createBoardGit(board);
    const base = await resolveBranchHead(git, runState.targetBranch);
    if (base === undefined)
      throw new OperationError('target-branch-missing', { cardId: card.id, targetBranch: runState.targetBranch });
    for (const dependencyId of card.needs) {
      if (
        await containsCardChanges(
          git,
          base,
          board.store.getCard(dependencyId),
          getCardRunState(board, dependencyId)?.lastMergeCommit,
        )
      )
        continue;
      throw new OperationError('dependency-not-merged', {
        targetBranch: runState.targetBranch,
        dependencyId,
        cardId: card.id,
      });
    }
    const { snapshot, conflicts } = await prepareStartSnapshot(git, card.id, base, runState.workCommit);
    const workflow = await prepareCardWorkflow(
      board,
      { id: card.id, base, spentBefore: sumBudgetUse(board, runState.runIds) },
      true,
    );
    await assertCardCanFinish(board, workflow.project, card);
    const inputs = Object.entries(createCardInputs(card, conflicts)).filter(([name]) =>
      workflow.plan.inputs.some((input) => input.name === name),
    );
    return this.isStopped
      ? undefined
      : startRun(workflow, {
          inputs: Object.fromEntries(inputs),
          snapshot,
          onEntry: this.onEntry,
          runners: this.runners,
        });
  }
}

/**
 * Whether commit `base` contains the card's work: by ancestry or, for work that was committed manually or squashed,
 * because each submitted file has changed since the card's baseline.
 */
async function containsCardChanges(
  git: Git,
  base: string,
  { submission }: Card,
  mergedCommit?: string,
): Promise<boolean> {
  const { run, trees, files = [] } = submission ?? {};
  if (!trees || (run && (await containsCommit(git, base, mergedCommit ?? run.commit)))) return true;
  const baseTree = await git.readText(
    ['rev-parse', '--quiet', '--verify', '--end-of-options', `${trees.from}^{tree}`],
    {
      allowsExitCodeOne: true,
    },
  );
  if (!baseTree) return !run;
  const changedPaths = new Set((await diffTrees(git, baseTree, base)).map(({ path }) => path));
  return files.every(({ path }) => changedPaths.has(path));
}

/**
 * Returns the commit that an attempt starts from: `workCommit`, with any commits that the user added to the card's
 * branch, merged with `base`.
 */
async function prepareStartSnapshot(
  git: Git,
  id: string,
  base: string,
  workCommit: string | undefined,
): Promise<{ snapshot: string; conflicts?: string[] }> {
  const branchHead = await resolveBranchHead(git, getCardBranch(id));
  const startCommit =
    workCommit && branchHead && (await containsCommit(git, branchHead, workCommit))
      ? branchHead
      : workCommit && (await resolveCommit(git, workCommit));
  if (!startCommit) return { snapshot: base };
  if (await containsCommit(git, startCommit, base)) return { snapshot: startCommit };
  const { tree, conflicts } = await mergeTrees(git, startCommit, base);
  return {
    snapshot: await commitTree(git, tree, [startCommit, base], `Bring ${id} up to date`, Date.now()),
    conflicts,
  };
}
