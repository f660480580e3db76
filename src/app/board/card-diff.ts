import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Card } from '../../core/board/card';
import { findFilesOutsideScope, type CardDiff, filterCardFiles, createScopeMatcher } from '../../core/board/submission';
import type { CardCheckout } from '../../system/storage/board-store';
import { diffTrees } from '../../system/git/diff';
import { Git } from '../../system/git/git';
import { captureWorkingTree } from '../../system/git/trees';
import { toProjectPath } from '../project/open';
import type { Board } from './board';

/** Creates a ref to `tree` for card `id`, so that git does not garbage-collect it. */
export async function retainTree(git: Git, id: string, tree: string): Promise<void> {
  await git.run(['update-ref', `refs/batuta/cards/${id}/${tree}`, tree]);
}

/**
 * Computes the card's changes in `checkout` since the user started it, including uncommitted changes. `drift` covers
 * only those since the dispatch. `cards` is every card on the board, if the caller has already read them.
 */
export async function computeCardDiff(
  board: Board,
  card: Card,
  checkout: CardCheckout | undefined,
  cards?: Card[],
): Promise<CardDiff> {
  if (!checkout) return { files: [], drift: [] };
  if (!existsSync(checkout.folder)) return computeMergedDiff(board, card);
  const git = new Git(checkout.folder);
  const to = await captureWorkingTree(git);
  const [changedFiles, filesSinceDispatch] = await Promise.all([
    diffTrees(git, checkout.started, to),
    diffTrees(git, checkout.dispatched ?? checkout.started, to),
  ]);
  const isInSameCheckout = (otherCard: Card): boolean =>
    otherCard.id !== card.id &&
    otherCard.status !== 'todo' &&
    board.store.readStartAuthorization(otherCard.id)?.work?.folder === checkout.folder;
  // Reading every card is slow, and is needed only if a changed file is outside this card's scope.
  const isInScope = createScopeMatcher(card);
  const files = changedFiles.every(({ path }) => isInScope(path))
    ? changedFiles
    : filterCardFiles(card, changedFiles, (cards ?? board.store.listCards()).filter(isInSameCheckout));
  const pathsSinceDispatch = new Set(filesSinceDispatch.map(({ path }) => path));
  const drift = findFilesOutsideScope(
    card,
    files.map(({ path }) => path).filter((path) => pathsSinceDispatch.has(path)),
    board.settings,
  );
  return { trees: { from: checkout.started, to }, files, drift };
}

/**
 * Computes the diff of a card whose worktree was removed: the submitted files that this checkout has with the same
 * content.
 */
async function computeMergedDiff({ store }: Board, { submission }: Card): Promise<CardDiff> {
  if (!submission?.trees || !store.repository) return { files: [], drift: [] };
  const git = new Git(store.repository.top);
  const to = await captureWorkingTree(git);
  const differingPaths = new Set((await diffTrees(git, submission.trees.to, to)).map(({ path }) => path));
  const files = submission.files.filter(({ path }) => !differingPaths.has(path));
  return { trees: { from: submission.trees.from, to }, files, drift: submission.drift };
}

/** Converts repository-relative paths to project-relative paths, omitting those outside the project. */
export function toProjectPaths({ project: { root }, store }: Board, files: { path: string }[]): string[] {
  return files.flatMap(({ path }) => toProjectPath(root, join(store.repository?.top ?? root, path)) ?? []);
}
