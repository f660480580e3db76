import { type ErrorDescriptor, OperationError } from '../base/errors/operation-error';
import { createGlobMatcher } from '../base/globs';
import { type Card, parseScopePath } from './card';
import type { ChangedFile, CardSubmission } from './event';
import { type BoardSettings, createDocMatcher } from '../project/board-settings';
import { isFinalStatus, USER_ROLE, type CardStatus, getStatusLabel } from '../project/card-enums';

/** The current diff of a card's work. */
export type CardDiff = Omit<CardSubmission, 'evidence' | 'report'>;

export function createScopeMatcher({ inScope, outOfScope }: Card): (path: string) => boolean {
  const [isInScope, isOutOfScope] = [
    createGlobMatcher(inScope.map(parseScopePath)),
    createGlobMatcher(outOfScope.map(parseScopePath)),
  ];
  return (path) => isInScope(path) && !isOutOfScope(path);
}

/**
 * Returns the `changedFiles` that belong to `card`, since cards can share a working directory. A file outside its scope
 * is excluded if it is in the scope of another card in progress, or if a reviewed card submitted the same blob.
 */
export function filterCardFiles(card: Card, changedFiles: ChangedFile[], otherCards: Card[]): ChangedFile[] {
  const isInCardScope = createScopeMatcher(card);
  const openScopeMatchers = otherCards
    .filter(({ status }) => !isFinalStatus(status) && status !== 'done' && status !== 'todo')
    .map(createScopeMatcher);
  const reviewedCards = otherCards.filter(({ status }) => status === 'done' || status === 'accepted');
  const submittedBlobs = new Set(
    reviewedCards.flatMap(({ submission }) => submission?.files.map(({ path, blob }) => `${blob} ${path}`) ?? []),
  );
  return changedFiles.filter(
    ({ path, blob }) =>
      isInCardScope(path) ||
      !(submittedBlobs.has(`${blob} ${path}`) || openScopeMatchers.some((isInOtherScope) => isInOtherScope(path))),
  );
}

/**
 * Returns the `paths` outside the card's scope. Documentation is in every card's scope, unless `outOfScope` matches it.
 */
export function findFilesOutsideScope(card: Card, paths: string[], settings: BoardSettings): string[] {
  const [isInCardScope, isDoc, isOutOfScope] = [
    createScopeMatcher(card),
    createDocMatcher(settings),
    createGlobMatcher(card.outOfScope.map(parseScopePath)),
  ];
  return paths.filter((path) => isOutOfScope(path) || (!isInCardScope(path) && !isDoc(path)));
}

/** Whether the card is meant to make a check pass: its text names the `command`, or the part before its file arguments. */
export function isCheckRequested({ title, description = '', criteria }: Card, command: string): boolean {
  const toWords = (text: string): string =>
    ` ${text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, ' ')
      .trim()} `;
  const commandWords = toWords(command.replace(/(?<=\S) (--|\.\/).*/s, ''));
  // A single word, such as "make" or "test", is too likely to be prose, unless it is quoted as code.
  const isNamedIn = (text: string): boolean =>
    text.includes(`\`${command}\``) || (commandWords.trim().includes(' ') && toWords(text).includes(commandWords));
  return [title, description, ...criteria].some(isNamedIn);
}

/** Returns the paths whose content differs between the card's submission and `currentDiff`. */
export function listChangesSinceSubmission({ submission }: { submission?: CardDiff }, currentDiff: CardDiff): string[] {
  const [before, after] = [submission?.files ?? [], currentDiff.files];
  const listDifferingPaths = (files: ChangedFile[], baseFiles: ChangedFile[]): string[] => {
    const blobs = new Map(baseFiles.map(({ path, blob }) => [path, blob]));
    return files.filter(({ path, blob }) => blobs.get(path) !== blob).map(({ path }) => path);
  };
  return [...new Set([...listDifferingPaths(before, after), ...listDifferingPaths(after, before)])];
}

/**
 * Throws unless the changed files justify an agent's move of `card` to `to`, regardless of the card's type and title:
 * only documentation can skip review, an approval needs the code to be as submitted, and skipping QA needs passing
 * checks and no change outside the scope. `currentDiff.behind` lists the paths changed in checkouts that the card used
 * earlier.
 */
export function validateSubmission(
  card: Card,
  to: CardStatus,
  currentDiff: CardDiff & { behind: string[] },
  settings: BoardSettings,
  isTest: (path: string) => boolean,
): void {
  const { id, status: from, submission } = card;
  const isDoc = createDocMatcher(settings);
  if (from === 'doing' && to === 'done') {
    const codePaths = [...currentDiff.files.map(({ path }) => path), ...currentDiff.behind].filter(
      (path) => !isDoc(path),
    );
    if (codePaths.length > 0 || !currentDiff.trees)
      throw currentDiff.trees
        ? new OperationError('review-required-for-code', { cardId: id, paths: codePaths }, { who: [USER_ROLE] })
        : new OperationError('review-required-without-diff', { cardId: id }, { who: [USER_ROLE] });
  }
  if (from === 'doing' || (to !== 'test' && to !== 'done')) return;
  // QA may add tests of its own.
  const changedPaths = listChangesSinceSubmission(card, currentDiff).filter(
    (path) => !isDoc(path) && !(from === 'test' && isTest(path)),
  );
  if (changedPaths.length > 0 || !submission) {
    throw submission
      ? new OperationError('submission-stale', { cardId: id, paths: changedPaths }, { who: [USER_ROLE] })
      : new OperationError('submission-missing', { cardId: id }, { who: [USER_ROLE] });
  }
  const qaReason = from === 'review' && to === 'done' && findQaRequirement(submission, currentDiff);
  if (qaReason)
    throw new OperationError(
      'qa-required',
      { cardId: id, cause: qaReason, testState: getStatusLabel('test') },
      { who: [USER_ROLE] },
    );
}

/** Returns the reason that the submission cannot skip QA, or `undefined` if it can. */
function findQaRequirement({ evidence, drift }: CardSubmission, currentDiff: CardDiff): ErrorDescriptor | undefined {
  if (evidence.length === 0) return { code: 'checks-not-run', parameters: {} };
  if (evidence.some(({ exitCode }) => exitCode !== 0)) return { code: 'check-failed', parameters: {} };
  if (evidence.some(({ tree }) => tree !== currentDiff.trees?.to))
    return { code: 'check-results-stale', parameters: {} };
  return drift.length > 0 ? { code: 'changes-outside-scope', parameters: { paths: drift } } : undefined;
}

export function computeDiffSize(files: ChangedFile[]): { files: number; added: number; removed: number } {
  const sumLines = (key: 'added' | 'removed'): number => files.reduce((total, file) => total + file[key], 0);
  return { files: files.length, added: sumLines('added'), removed: sumLines('removed') };
}

export function describeDiff(changedFiles: ChangedFile[]): string {
  const { files, added, removed } = computeDiffSize(changedFiles);
  return `${files} ${files === 1 ? 'file' : 'files'}, +${added} −${removed}`;
}
