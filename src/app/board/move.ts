import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Card, getAssignee, getCardTier } from '../../core/board/card';
import type { CardSubmission } from '../../core/board/event';
import { hashText } from '../../core/board/log';
import { validateTransition, assertCardIntegrity } from '../../core/board/transitions';
import type { CardStatus } from '../../core/project/card-enums';
import { validateSubmission, type CardDiff } from '../../core/board/submission';
import { OperationError } from '../../core/base/errors/operation-error';
import { createGlobMatcher } from '../../core/base/globs';
import type { ManualWork } from '../../system/storage/board-store';
import { getRelativePath } from '../../system/fs/paths';
import { Git } from '../../system/git/git';
import { listTestStacks } from '../project/tests';
import type { Board } from './board';
import { reloadUnchangedCard } from './cards';
import { listPreviousCheckoutChanges, locateWork } from './checkouts';
import { runManualChecks } from './checks';
import { requireStartAuthorization } from './dispatch';
import { retainTree, computeCardDiff } from './card-diff';
import { assertNoSecrets, findAddedSecrets } from './secret-scan';

export interface MoveInput {
  to: CardStatus;
  /** A summary, or the reason. */
  text?: string;
  /** The path of the report that a tier 1 card requires. */
  report?: string;
}

/** Moves a card for an agent. The role comes from `token`, and the submission is computed from the files. */
export async function moveByToken(
  currentBoard: Board,
  rawId: string,
  token: string,
  { to, text, report }: MoveInput,
): Promise<Card> {
  const cardSnapshot = currentBoard.getCard(rawId);
  assertCardIntegrity(cardSnapshot);
  const { dispatch, status: from } = cardSnapshot;
  if (dispatch?.tokenHash !== hashText(token.trim())) {
    throw new OperationError('token-invalid', { cardId: cardSnapshot.id }, { who: [getAssignee(cardSnapshot)] });
  }
  const authorization = requireStartAuthorization(currentBoard, cardSnapshot);
  const board = currentBoard.withConfig(authorization.config);
  const request = { to, role: dispatch.role, text: board.mask(text) };
  const validateMove = (card: Card): ReturnType<typeof validateTransition> =>
    validateTransition(card, request, board.settings, () => board.store.listCards());
  validateMove(cardSnapshot);

  let { work } = authorization;
  let submission: CardSubmission | undefined;
  if (from !== 'blocked' && ['review', 'test', 'done'].includes(to)) {
    const locatedWork = from === 'doing' && work && (await locateWork(board, cardSnapshot, work));
    const diff = locatedWork ? locatedWork.now : await computeCardDiff(board, cardSnapshot, work);
    const behind = locatedWork ? await listPreviousCheckoutChanges(board, cardSnapshot, locatedWork.work, diff) : [];
    if (locatedWork) work = locatedWork.work;
    const isTest = createGlobMatcher(
      listTestStacks(board.project).flatMap(({ files }) => files.map((glob) => `**/${glob}`)),
    );
    validateSubmission(cardSnapshot, to, { ...diff, behind }, board.settings, isTest);
    if (from === 'doing')
      submission = await submitWork(board, cardSnapshot, work, diff, resolveReportPath(board, cardSnapshot, report));
    // The checks may have rewritten files.
    if (submission) validateSubmission(cardSnapshot, to, { ...submission, behind }, board.settings, isTest);
  }
  return board.write(() => {
    const change = validateMove(reloadUnchangedCard(board, cardSnapshot));
    if (work !== authorization.work) board.store.writeStartAuthorization(cardSnapshot.id, { ...authorization, work });
    return board.append(board.store.readCardLog(cardSnapshot.id), dispatch.role, { ...change, submission });
  });
}

/** Runs a manual card's checks, scans its diff for secrets, and returns the submission to record. */
export async function submitWork(
  board: Board,
  card: Card,
  checkout: ManualWork | undefined,
  initialWork: CardDiff,
  report?: string,
): Promise<CardSubmission> {
  const { work, results } = await runManualChecks(board, card, checkout, initialWork);
  if (checkout && work.trees && existsSync(checkout.folder)) {
    const { from, to } = work.trees;
    const git = new Git(checkout.folder);
    const secrets = await findAddedSecrets(board.project.root, git, from, to, board.settings.secretFixtures);
    assertNoSecrets('submission-contains-secret', card.id, secrets);
    await retainTree(git, card.id, to);
  }
  return { ...work, evidence: results.map(({ evidence }) => evidence), report };
}

/** Returns `report` relative to the repository root. Throws if it is not a non-empty file, or is omitted in tier 1. */
function resolveReportPath({ project, store }: Board, card: Card, report: string | undefined): string | undefined {
  if (report === undefined && getCardTier(card) !== 1) return undefined;
  const path = resolve(report ?? '');
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile() && stats.size > 0) return getRelativePath(store.repository?.top ?? project.root, path);
  throw report === undefined
    ? new OperationError('report-required', { cardId: card.id })
    : new OperationError('report-missing', { path: report });
}
