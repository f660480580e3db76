import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Card } from '../../core/board/card';
import { USER_ROLE } from '../../core/project/card-enums';
import { type CardDiff, createScopeMatcher } from '../../core/board/submission';
import { OperationError } from '../../core/base/errors/operation-error';
import type { CardCheckout, ManualWork } from '../../system/storage/board-store';
import { captureWorkingTree } from '../../system/git/trees';
import { Git } from '../../system/git/git';
import type { Board } from './board';
import { retainTree, computeCardDiff } from './card-diff';

// Tracks a card's work across worktrees, so that an agent cannot hide or omit changes by switching worktrees.

/** Returns a tree of the current files in `directory`, and keeps a ref to it so that it is not garbage-collected. */
export async function snapshotCheckout(directory: string, id: string): Promise<string> {
  const git = new Git(directory);
  const tree = await captureWorkingTree(git);
  await retainTree(git, id, tree);
  return tree;
}

/**
 * Records the current checkout's tree and every worktree's HEAD as the baseline for card `id`. Returns `undefined`
 * outside git.
 */
export async function createWorkRecord(board: Board, id: string): Promise<ManualWork | undefined> {
  const directory = board.store.repository?.top;
  if (directory === undefined) return undefined;
  const [started, listing] = await Promise.all([
    snapshotCheckout(directory, id),
    new Git(directory).readFields(['worktree', 'list', '--porcelain', '-z']),
  ]);
  // A "worktree <path>" field is followed by "HEAD <commit>", which is all zeros on a branch with no commit.
  const heads = listing.flatMap((field, i): [string, string][] => {
    const head = /^HEAD (?!0+$)(\w+)$/.exec(listing[i + 1] ?? '')?.[1];
    return head ? [[resolve(field.slice('worktree '.length)), head]] : [];
  });
  return { folder: directory, started, heads: Object.fromEntries(heads), left: [] };
}

/** Returns `work` continued in the checkout that the current command runs in. */
export async function moveWorkToCurrentCheckout(board: Board, work: ManualWork): Promise<ManualWork> {
  const directory = board.store.repository?.top;
  if (directory === undefined || directory === work.folder) return work;
  const visitedCheckouts: CardCheckout[] = [...work.left, { folder: work.folder, started: work.started }];
  const started =
    visitedCheckouts.find((checkout) => checkout.folder === directory)?.started ??
    (await findStartRevision(directory, work));
  const previousCheckouts = visitedCheckouts.filter((checkout) => checkout.folder !== directory);
  return {
    folder: directory,
    started,
    dispatched: work.dispatched && started,
    heads: work.heads,
    left: previousCheckouts,
  };
}

/**
 * Returns the baseline for the worktree `directory`. For one added after the card started, that is its merge base with
 * the recorded `heads`.
 */
async function findStartRevision(directory: string, { heads, started }: ManualWork): Promise<string> {
  const findMergeBase = (): Promise<string> =>
    new Git(directory).readText(['merge-base', 'HEAD', ...Object.values(heads)], { allowsExitCodeOne: true });
  return heads[directory] ?? ((Object.keys(heads).length > 0 && (await findMergeBase())) || started);
}

/**
 * Selects the checkout to submit: the current one if it has changes, or else the one that the card was dispatched in.
 */
export async function locateWork(
  board: Board,
  card: Card,
  recordedWork: ManualWork,
): Promise<{ work: ManualWork; now: CardDiff }> {
  const currentWork = await moveWorkToCurrentCheckout(board, recordedWork);
  const diff = await computeCardDiff(board, card, currentWork);
  const isInCurrentCheckout = currentWork === recordedWork || diff.files.length > 0 || !existsSync(recordedWork.folder);
  return isInCurrentCheckout
    ? { work: currentWork, now: diff }
    : { work: recordedWork, now: await computeCardDiff(board, card, recordedWork) };
}

/**
 * Returns the paths changed in the checkouts that `work` used earlier. Throws if one is in scope but missing from
 * `diff`.
 */
export async function listPreviousCheckoutChanges(
  board: Board,
  card: Card,
  work: ManualWork,
  diff: CardDiff,
): Promise<string[]> {
  const [isInScope, submittedPaths] = [createScopeMatcher(card), new Set(diff.files.map(({ path }) => path))];
  const changedPaths: string[] = [];
  for (const checkout of work.left.filter(({ folder: directory }) => existsSync(directory))) {
    const paths = (await computeCardDiff(board, card, checkout)).files.map(({ path }) => path);
    const unsubmittedPaths = paths.filter((path) => isInScope(path) && !submittedPaths.has(path));
    if (unsubmittedPaths.length > 0) {
      throw new OperationError(
        'changes-in-several-checkouts',
        { cardId: card.id, otherDirectory: checkout.folder, paths: unsubmittedPaths, directory: work.folder },
        { who: [USER_ROLE] },
      );
    }
    changedPaths.push(...paths);
  }
  return changedPaths;
}
