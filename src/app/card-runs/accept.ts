import { listPendingReviews, describeReviewTriggers, describeCheckResult } from '../../core/board/acceptance';
import type { Card } from '../../core/board/card';
import type { CardRunState } from '../../core/board/card-run-state';
import { getStatusLabel } from '../../core/project/card-enums';
import { createScopeMatcher } from '../../core/board/submission';
import { isBoardError, OperationError, toErrorCause } from '../../core/base/errors/operation-error';
import { formatRunMetrics } from '../../core/journal/describe';
import { formatDuration } from '../../core/base/duration';
import { truncateText, formatTruncatedList, truncateMiddle } from '../../core/base/truncate';
import { containsCommit, resolveBranchHead } from '../../system/git/branches';
import { advanceBranch, assertBranchMovable } from '../../system/git/checkout-update';
import { createPatch } from '../../system/git/diff';
import { type Git } from '../../system/git/git';
import { GITLINK_MODE, listModeChanges, mergeTrees } from '../../system/git/trees';
import {
  createUserCommit,
  isSigningEnabled,
  readCommitMessage,
  runCommitMessageHook,
} from '../../system/git/user-commits';
import { Board } from '../board/board';
import { reloadUnchangedCard } from '../board/cards';
import { listEditsSinceAttempt } from '../board/edits';
import { assertNoSecrets, findAddedSecrets } from '../board/secret-scan';
import { executeScratchRun, createScratchWorkflow } from '../runs/scratch-run';
import type { CardRunBinding } from '../workflows/load';
import {
  getCardBranch,
  getCardRunState,
  createBoardGit,
  applyCardRunEvent,
  recordAccepted,
} from '../board/card-run-store';
import { describeIgnoredCardFiles } from './ignored-files';
import { computeRunProgress } from './progress';
import { loadTargetProject } from './card-workflow';
import { type TreeVerification, verifyTree } from './verify';

/** A card's merge, built and checked but not applied. Valid only while the target branch is at `from`. */
export interface PreparedMerge {
  card: Card;
  /** The name of the branch that the card is merged into. */
  target: string;
  /**
   * The target's commit before and after the merge. Either can be an unsigned placeholder for a commit that
   * `applyMerges` creates.
   */
  from: string;
  to: string;
  /** Absent if the target has the card's work already. */
  commits?: PlannedCommits;
  /** The diff that the merge applies to the target. */
  patch: string;
  confirmationLines: string[];
}

interface PlannedCommits {
  /** The reviewed commit, its parent, and the message that it is merged with. */
  work: { commit: string; parent: string; message: string };
  /** Absent if the target can be fast-forwarded. */
  merge?: { tree: string; message: string };
}

/**
 * Builds and checks the merge of `card` on top of `earlierMerges`. `subject` replaces the card's title in the commit
 * message. Returns `undefined` if the card is manual, or was run and merged in another clone.
 */
export async function prepareMerge(
  board: Board,
  card: Card,
  earlierMerges: PreparedMerge[],
  subject?: string,
): Promise<PreparedMerge | undefined> {
  const { id, submission } = card;
  if (!submission?.run) return undefined;
  const git = createBoardGit(board);
  const { commit } = submission.run;
  const runState = getCardRunState(board, id);
  if (runState?.workCommit !== commit) {
    // Start authorizations are local to a clone, so synced events cannot cause a merge.
    const head = await resolveBranchHead(git, submission.run.target);
    if (head !== undefined && (await containsCommit(git, head, commit))) return undefined;
    throw new OperationError('card-run-in-other-clone', { cardId: id });
  }
  assertReviewCurrent(board, card);
  const { targetBranch } = runState;
  const from =
    earlierMerges.findLast((earlierMerge) => earlierMerge.target === targetBranch)?.to ??
    (await resolveBranchHead(git, targetBranch));
  if (from === undefined) throw new OperationError('target-branch-missing', { cardId: id, targetBranch });
  const checkout = await assertBranchMovable(git, targetBranch).catch((error: unknown) => throwNotMerged(id, error));
  const confirmationLines = await describeAttempts(board, card, runState);
  const base = submission.trees?.from ?? from;
  if (await containsCommit(git, from, commit))
    return {
      card,
      target: targetBranch,
      from,
      to: from,
      patch: '',
      confirmationLines: [...confirmationLines, `${targetBranch} gains nothing from it.`],
    };

  const hookGit = checkout ? git.withDirectory(checkout.top) : git;
  const message = await prepareCommitMessage(hookGit, id, commit, subject);
  const commits: PlannedCommits = { work: { commit, parent: base, message } };
  let to = commit;
  if (from !== base) {
    const { tree, results } = await verifyMerge(board, card, { target: targetBranch, from, base, commit });
    const mergeMessage = await runCommitMessageHook(
      hookGit,
      tree,
      `Merge branch '${getCardBranch(id)}' into ${targetBranch}\n\n${card.title}`,
    );
    commits.merge = { tree, message: 'value' in mergeMessage ? mergeMessage.value : message };
    to = await createUserCommit(git, tree, [from, commit], commits.merge.message);
    const checkSummary = results.map((result) => describeCheckResult(result.evidence)).join('; ');
    confirmationLines.push(
      `${earlierMerges.some((earlierMerge) => earlierMerge.to === from) ? 'The card is merged after the preceding cards' : `${targetBranch} has moved`}. ${checkSummary ? `On the merged result: ${checkSummary}` : 'There was no check to run on the merged result.'}`,
    );
  }
  assertNoSecrets(
    'merge-contains-secret',
    id,
    await findAddedSecrets(board.project.root, git, from, to, board.settings.secretFixtures),
  );
  const submodules = (await listModeChanges(git, from, to)).filter(({ newMode }) => newMode === GITLINK_MODE);
  if (submodules.length > 0)
    confirmationLines.push(
      `The card changes the submodule ${formatTruncatedList(submodules.map(({ path }) => path))}. Afterwards, run: git submodule update --init`,
    );
  const [finalSubject] = message.split('\n');
  if (finalSubject !== card.title) confirmationLines.push(`Commit message: ${finalSubject ?? ''}`);
  confirmationLines.push(`Accepting merges this into ${targetBranch}. Nothing is pushed.`);
  return { card, target: targetBranch, from, to, commits, confirmationLines, patch: await createPatch(git, from, to) };
}

function assertReviewCurrent(board: Board, card: Card): void {
  const [pendingReview] = listPendingReviews(card);
  if (pendingReview)
    throw new OperationError('accept-review-pending', {
      cardId: card.id,
      reviewer: pendingReview.name,
      trigger: describeReviewTriggers(pendingReview),
    });
  const editedFields = listEditsSinceAttempt(board, card.id);
  if (editedFields.length > 0)
    throw new OperationError('card-edited-before-accept', { cardId: card.id, fieldNames: editedFields });
}

async function describeAttempts(board: Board, card: Card, { runIds, workCommit }: CardRunState): Promise<string[]> {
  const { ms, usage } = computeRunProgress(board, runIds);
  const isBranchChanged =
    ((await resolveBranchHead(createBoardGit(board), getCardBranch(card.id))) ?? workCommit) !== workCommit;
  return [
    ...describeIgnoredCardFiles(board, card.id, card.submission?.files ?? []),
    `${runIds.length === 1 ? 'One attempt' : `${runIds.length} attempts`}: ${[formatDuration(ms), ...formatRunMetrics({ usage }, 0)].join(' · ')}`,
    ...(isBranchChanged
      ? [`${getCardBranch(card.id)} differs from what was reviewed. Only what was reviewed is merged.`]
      : []),
  ];
}

/** Returns the message of `commit` as the repository's `commit-msg` hook leaves it. Throws if the hook rejects it. */
async function prepareCommitMessage(git: Git, id: string, commit: string, subject?: string): Promise<string> {
  const originalMessage = await readCommitMessage(git, commit);
  const message = subject?.trim() ? originalMessage.replace(/.*/, () => subject.trim()) : originalMessage;
  const result = await runCommitMessageHook(git, commit, message);
  if ('value' in result) return result.value;
  throw new OperationError('commit-message-rejected', {
    cardId: id,
    subject: message.split('\n')[0] ?? '',
    output: truncateText(result.error, 1500),
  });
}

/** Merges `commit`, which is based on `base`, with the target at `from`, and runs the checks on the result. */
async function verifyMerge(
  board: Board,
  card: Card,
  { target, from, base, commit }: Record<'target' | 'from' | 'base' | 'commit', string>,
): Promise<TreeVerification> {
  const { id } = card;
  const git = createBoardGit(board);
  if (!(await containsCommit(git, from, base)))
    throw new OperationError('target-branch-rewritten', { cardId: id, targetBranch: target });
  const { tree, conflicts } = await mergeTrees(git, from, commit);
  if (conflicts) throw new OperationError('merge-conflict', { cardId: id, targetBranch: target, paths: conflicts });
  // The checks execute in a one-stage run that moves no card, to reuse a run's workspace creation and setup.
  const targetBoard = new Board(await loadTargetProject(board, from, board.configText));
  let verification: TreeVerification | undefined;
  const cardPart: CardRunBinding = {
    ...{ id, base: from, claim: () => Promise.resolve(), syncCardWithRun: () => Promise.resolve() },
    createStageHandler: () => async (context) => {
      const request = { base: from, tree, hook: 'pre-merge-commit', isInScope: createScopeMatcher(card) } as const;
      verification = await verifyTree(targetBoard, context, request);
      return { status: 'succeeded', outputs: {} };
    },
  };
  const workflow = { ...createScratchWorkflow(targetBoard.project, { stages: [{ card: 'hand-in' }] }), card: cardPart };
  const runError = await executeScratchRun(workflow, { inputs: {}, from }, (_, { error }) => error);
  const newFailure = verification?.results.find(({ failure, evidence }) => failure && !evidence.failsOnTarget)?.failure;
  const errorMessage = runError ?? verification?.errorMessage ?? newFailure;
  if (verification && errorMessage === undefined) return verification;
  throw new OperationError('merge-checks-failed', {
    cardId: id,
    targetBranch: target,
    commit: from.slice(0, 12),
    returnedState: getStatusLabel('returned'),
    cause: errorMessage === undefined ? { code: 'checks-not-run', parameters: {} } : truncateMiddle(errorMessage, 1500),
  });
}

/**
 * Applies `merges` in order, each on top of the previous one. A card is recorded as accepted only after the target
 * branch is verified to contain its merge.
 */
export async function applyMerges(board: Board, merges: PreparedMerge[]): Promise<void> {
  const git = createBoardGit(board);
  // Maps each planned commit, which may be a placeholder, to the commit that was created for it.
  const finalCommits = new Map<string, string>();
  for (const { card, target, commits, ...planned } of merges) {
    const from = finalCommits.get(planned.from) ?? planned.from;
    let to = from;
    try {
      if (commits) to = await createFinalCommit(git, from, commits);
      const [confirmedTree, finalTree] = (
        await git.readText(['rev-parse', `${planned.to}^{tree}`, `${to}^{tree}`])
      ).split('\n');
      if (confirmedTree !== finalTree) throw new Error(`The commit ${to} does not have the tree that was shown.`);
      await board.write(() =>
        applyCardRunEvent(board, reloadUnchangedCard(board, card).id, { type: 'merge-prepared', commit: to }),
      );
      if (to !== from)
        await advanceBranch(git, { branch: target, from, to, reflogMessage: `batuta: accept ${card.id}` });
    } catch (error) {
      await board.write(() => applyCardRunEvent(board, card.id, { type: 'merge-failed', commit: to }));
      throwNotMerged(card.id, error);
    }
    const tip = await resolveBranchHead(git, target);
    if (tip === undefined || !(await containsCommit(git, tip, to)))
      throw new OperationError('target-branch-reset', { cardId: card.id, targetBranch: target, commit: to });
    finalCommits.set(planned.to, to);
    await recordAccepted(board, card.id, to);
  }
}

/** Creates the commit that the target moves to from `from`, signed if the user's own commits are. */
async function createFinalCommit(git: Git, from: string, { work, merge }: PlannedCommits): Promise<string> {
  const isSigned = await isSigningEnabled(git);
  const isReusable = !isSigned && work.message === (await readCommitMessage(git, work.commit));
  const commit = isReusable
    ? work.commit
    : await createUserCommit(git, `${work.commit}^{tree}`, [work.parent], work.message, { isSigned });
  return merge ? createUserCommit(git, merge.tree, [from, commit], merge.message, { isSigned }) : commit;
}

function throwNotMerged(id: string, error: unknown): never {
  if (isBoardError(error)) throw error;
  const cause = toErrorCause(error);
  throw new OperationError('merge-failed', { cardId: id, cause });
}
