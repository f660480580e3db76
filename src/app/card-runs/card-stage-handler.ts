import { listPendingReviews } from '../../core/board/acceptance';
import { type Card, getAssignee, getCardTier } from '../../core/board/card';
import type { CardChange, CardSubmission, ReviewVerdict } from '../../core/board/event';
import { describeSubmission } from '../../core/board/readiness';
import { validateTransition, assertCardIntegrity, listRoleTargets } from '../../core/board/transitions';
import { type CardStatus, getStatusLabel } from '../../core/project/card-enums';
import {
  findFilesOutsideScope,
  isCheckRequested,
  validateSubmission,
  type CardDiff,
  createScopeMatcher,
} from '../../core/board/submission';
import { findGuardrailViolations, listRequiredReviews, findScopeViolations } from '../../core/board/routing';
import { isBoardError, OperationError } from '../../core/base/errors/operation-error';
import { readGraphSources } from '../../core/graph/sources';
import { deduplicateStrings, listNames } from '../../core/base/lists';
import { type CardRef, getStageId } from '../../core/journal/entry';
import { createFailedResult, type JobResult } from '../../core/engine/job';
import type { RunView, ExecutionView } from '../../core/journal/view';
import { truncateText, formatTruncatedList, truncateMiddle, wrapText } from '../../core/base/truncate';
import type { CardAction } from '../../core/plan/plan';
import { type ValueMap, stringifyValue } from '../../core/plan/value';
import { containsCommit, updateBranch, resolveBranchHead } from '../../system/git/branches';
import { diffTrees, createPatch } from '../../system/git/diff';
import type { Git } from '../../system/git/git';
import { createUserCommit } from '../../system/git/user-commits';
import type { JobContext } from '../../system/jobs/job-context';
import type { Board } from '../board/board';
import { reloadUnchangedCard } from '../board/cards';
import type { CheckOutcome } from '../board/checks';
import { requireStartAuthorization } from '../board/dispatch';
import { retainTree, toProjectPaths } from '../board/card-diff';
import { findAddedSecrets } from '../board/secret-scan';
import { getCardBranch, getCardRunState, createBoardGit, applyCardRunEvent } from '../board/card-run-store';
import { describeIgnoredCardFiles } from './ignored-files';
import { getCheckWorkspace, verifyTree } from './verify';

type MoveChange = Extract<CardChange, { type: 'moved' }>;
type CommittedDiff = CardDiff & Required<Pick<CardDiff, 'trees'>>;

const MAX_MOVE_TEXT_LENGTH = 20_000;
const MAX_OUTPUT_LENGTH = 800;
/** Git's convention, which `commit-msg` hooks often enforce. */
const COMMIT_BODY_WIDTH = 72;

/**
 * Executes one `card` stage: computes the diff of the run's files, and moves the card according to the board's rules.
 */
export class CardStageHandler {
  private readonly git: Git;
  /** Identifies this stage's move in the card's history. */
  private readonly stageMarker: string;

  constructor(
    private readonly board: Board,
    private readonly ref: CardRef,
    private readonly view: RunView,
    private readonly context: JobContext,
  ) {
    this.git = createBoardGit(board);
    this.stageMarker = `${view.header.id}/${context.job.key}`;
  }

  /** Step `hand-in` validates and submits the work, and `verdict` applies the decision of the reviewers or of QA. */
  async executeCardStage({ step }: CardAction): Promise<JobResult> {
    const card = this.board.store.getCard(this.ref.id);
    assertCardIntegrity(card);
    requireStartAuthorization(this.board, card);
    // The previous owner of the run may have died after moving the card but before journaling the result.
    const recordedMove = card.history.find(({ stage }) => stage === this.stageMarker);
    const expectedStatus = step === 'hand-in' ? 'doing' : this.context.job.inputs.status;
    if (!recordedMove && card.status !== expectedStatus)
      return createFailedResult(`${card.id} is ${getStatusLabel(card.status)}, where this stage cannot move it.`);
    if (step === 'verdict') return toJobResult(recordedMove ?? (await this.applyVerdict(card)));
    return recordedMove?.to && card.submission
      ? this.createSubmissionResult(recordedMove.to, card.submission.summary, card.submission)
      : this.submitWork(card);
  }

  /** The commit that this stage starts from. */
  private get commit(): string {
    return this.context.job.checkout?.commit ?? this.ref.base;
  }

  /** Computes the diff from the card's base to `revision`, which is a commit or a tree. */
  private async computeDiff(card: Card, revision = this.commit): Promise<CommittedDiff> {
    const { base } = this.ref;
    const [to, files] = await Promise.all([
      this.git.readText(['rev-parse', `${revision}^{tree}`]),
      diffTrees(this.git, base, revision),
    ]);
    return {
      trees: { from: base, to },
      files,
      drift: findFilesOutsideScope(
        card,
        files.map(({ path }) => path),
        this.board.settings,
      ),
    };
  }

  /**
   * Saves the work, validates it against the card's rules, and runs the checks. If all pass, moves the card to
   * `review`, or to `done` if it needs no review.
   */
  private async submitWork(card: Card): Promise<JobResult> {
    const { board, context } = this;
    let work = await this.computeDiff(card);
    const summary = board.mask(
      deduplicateStrings(this.listAgentExecutions().flatMap((execution) => execution.summary ?? [])).join('\n') ||
        card.title,
    );
    const { targetBranch = '', targetFailurePolicy } = getCardRunState(board, card.id) ?? {};
    let commit = await this.saveWork(card, work, summary);
    const { report } = context.job.inputs;
    const violations = [
      ...(await this.findViolations(card, work, targetBranch)),
      ...(getCardTier(card) === 1 && !report ? ['A card of tier 1 owes the output "report".'] : []),
    ];
    if (violations.length > 0) return this.rejectSubmission(card, work, violations);

    const { tree, results, errorMessage } = await verifyTree(board, context, {
      base: this.ref.base,
      tree: work.trees.to,
      hook: 'pre-commit',
      isInScope: createScopeMatcher(card),
      // The user may have fixed the machine before starting the card again, so a waiver needs a result of its own.
      cacheKey: targetFailurePolicy === 'waived' ? card.id : undefined,
    });
    if (context.signal.aborted) return createFailedResult('Stopped.');
    const failedChecks = results.filter((result) => result.failure !== undefined);
    const isAuthorResponsible = ({ evidence }: CheckOutcome): boolean =>
      !evidence.failsOnTarget || targetFailurePolicy === 'required' || isCheckRequested(card, evidence.command);
    const failures = [
      ...failedChecks.filter(isAuthorResponsible).flatMap((result) => result.failure ?? []),
      ...(errorMessage ? [errorMessage] : []),
    ];
    if (failures.length > 0) return this.rejectSubmission(card, work, failures);
    if (failedChecks.length > 0 && targetFailurePolicy !== 'waived')
      return this.stopForDecision(card, work, targetBranch, failedChecks);
    if (tree !== work.trees.to) {
      const rewrittenWork = await this.computeDiff(card, tree);
      const rewriteViolations = await this.findViolations(card, rewrittenWork, targetBranch);
      if (rewriteViolations.length > 0)
        return this.rejectSubmission(card, work, ['The checks rewrote files, with this result:', ...rewriteViolations]);
      work = rewrittenWork;
      commit = await this.saveWork(card, work, summary);
    }

    const consults = this.listReviews(work).map(({ name, askedBy }) => ({ name, askedBy }));
    const submission = {
      ...work,
      evidence: results.map(({ evidence }) => evidence),
      report: report ? stringifyValue(report) : undefined,
      run: { commit, target: targetBranch, consults },
    };
    const to = consults.length === 0 && this.canSkipTo(card, 'done', work) ? 'done' : 'review';
    await this.moveCard(card, to, summary, { submission });
    return this.createSubmissionResult(to, summary, submission);
  }

  /** The stage succeeds with `handed_in: false`, so that the workflow's loop gives the author `failures`. */
  private rejectSubmission({ id, status }: Card, { files }: CommittedDiff, failures: string[]): JobResult {
    const ignoredFiles = describeIgnoredCardFiles(this.board, id, files);
    const advice =
      ignoredFiles.length > 0 ? ['To include an ignored file, use "git add --force" or change .gitignore.'] : [];
    const text = [...failures, ...ignoredFiles, ...advice].join('\n\n');
    const outputs = { status, handed_in: false, failures: text, changes: '', consults: [] };
    return { status: 'succeeded', outputs, summary: truncateMiddle(text, 500) };
  }

  /** Fails the stage, which blocks the card, so that no more turns are spent on checks that the change did not break. */
  private async stopForDecision(
    { id }: Card,
    { files }: CommittedDiff,
    target: string,
    failedChecks: CheckOutcome[],
  ): Promise<JobResult> {
    const { board } = this;
    await board.write(() => applyCardRunEvent(board, id, { type: 'target-check-failed' }));
    const commands = formatTruncatedList(failedChecks.map(({ evidence }) => `"${evidence.command}"`));
    return createFailedResult(
      [
        `Failing before this change, on ${target}: ${commands}. Start the card again to have it reviewed regardless, or request changes to have its author fix that.`,
        ...failedChecks.map((result) => truncateMiddle(result.failure ?? '', MAX_OUTPUT_LENGTH)),
        ...describeIgnoredCardFiles(board, id, files),
      ].join('\n\n'),
    );
  }

  /**
   * Saves the work to the card's branch as one commit, even if it is invalid, so that the next attempt can build on it.
   */
  private async saveWork({ id, title }: Card, { trees, files }: CommittedDiff, summary: string): Promise<string> {
    const { board, git } = this;
    const body = summary === title ? [] : [wrapText(summary, COMMIT_BODY_WIDTH)];
    const message = [title, ...body, `Card: ${id}`].join('\n\n');
    const workCommit = files.length > 0 ? await createUserCommit(git, trees.to, [trees.from], message) : trees.from;
    const [previousHead] = await Promise.all([
      resolveBranchHead(git, getCardBranch(id)),
      retainTree(git, id, workCommit),
    ]);
    // If the user committed to the branch meanwhile, this work lacks that commit, so the branch is not moved.
    const canMoveBranch =
      !previousHead ||
      previousHead === getCardRunState(board, id)?.workCommit ||
      (await containsCommit(git, this.commit, previousHead));
    if (canMoveBranch) await updateBranch(git, getCardBranch(id), workCommit, previousHead);
    await board.write(() => applyCardRunEvent(board, id, { type: 'work-saved', commit: workCommit }));
    return workCommit;
  }

  /**
   * Returns a message for each rule that the diff violates: conflict markers, secrets, scope and guardrails. Throws if
   * the branch `target` already has all of its changes.
   */
  private async findViolations(card: Card, { files, trees }: CommittedDiff, target: string): Promise<string[]> {
    const { board, git } = this;
    const paths = files.map(({ path }) => path);
    if (paths.length === 0) return card.type === 'A' ? ['No file was changed, and this card is for code.'] : [];
    const [targetHead = trees.from, conflictedPaths] = await Promise.all([
      resolveBranchHead(git, target),
      git.readFields([
        'diff-tree',
        '-r',
        '-z',
        '--name-only',
        '-G^(<<<<<<<|>>>>>>>) [0-9a-f]{40}',
        trees.from,
        trees.to,
      ]),
    ]);
    const targetChanges = targetHead === trees.from ? [] : await diffTrees(git, trees.from, targetHead);
    if (files.every((file) => targetChanges.some(({ path, blob }) => path === file.path && blob === file.blob)))
      throw new OperationError('changes-already-merged', { targetBranch: target });
    return [
      ...(conflictedPaths.length > 0
        ? [`Conflict markers are left in ${formatTruncatedList(conflictedPaths, 8)}.`]
        : []),
      ...(await findAddedSecrets(board.project.root, git, trees.from, trees.to, board.settings.secretFixtures)),
      ...findScopeViolations(card, paths),
      ...findGuardrailViolations(board.project, readGraphSources(board.project), card, toProjectPaths(board, files)),
    ];
  }

  private listReviews({ files }: CardDiff): ReturnType<typeof listRequiredReviews> {
    const { board } = this;
    return listRequiredReviews(board.project, readGraphSources(board.project), toProjectPaths(board, files));
  }

  private async createSubmissionResult(
    status: CardStatus,
    summary: string,
    submission: CardSubmission,
  ): Promise<JobResult> {
    const tree = submission.trees?.to ?? this.ref.base;
    const [patch, commit] = await Promise.all([
      createPatch(this.git, this.ref.base, tree),
      // The reviewers get the files as the checks rewrote them.
      getCheckWorkspace(this.context).commit(tree, this.commit, this.context.job.key),
    ]);
    const ignoredFiles = describeIgnoredCardFiles(this.board, this.ref.id, submission.files);
    const changes = [summary, ...describeSubmission(submission), ...ignoredFiles, `## Diff\n\n${patch}`].join('\n\n');
    const outputs: ValueMap = {
      status,
      handed_in: true,
      failures: '',
      changes,
      consults: this.listReviews(submission),
    };
    return { status: 'succeeded', outputs, commit, summary: `Submitted. The card is ${getStatusLabel(status)}.` };
  }

  /**
   * Returns the card if a reviewer rejected it, and otherwise advances it. A required review's objection is only
   * recorded.
   */
  private async applyVerdict(card: Card): Promise<MoveChange> {
    const verdict = stringifyValue(this.context.job.inputs.verdict ?? '');
    if (verdict !== 'approve' && verdict !== 'reject')
      throw new OperationError('verdict-invalid', { verdict: truncateText(verdict, 100) });
    const reviewExecutions = this.listAgentExecutions().filter(({ outputs }) => outputs?.verdict !== undefined);
    const reviewSummary = reviewExecutions.at(-1)?.summary ?? '';
    // Each reviewer's last verdict counts, so another reviewer's later approval does not hide a rejection.
    const rejections = [
      ...new Map(reviewExecutions.map((execution) => [execution.key.replace(/#\d+/g, ''), execution])).values(),
    ]
      .filter((execution) => execution !== reviewExecutions.at(-1) && execution.outputs?.verdict === 'reject')
      .map(({ key, summary = '' }) => ({ by: getStageId(key), agrees: false, text: summary }));
    const verdicts = [...rejections, { by: getAssignee(card), agrees: verdict === 'approve', text: reviewSummary }];
    const defects = verdicts.flatMap(({ agrees, text }) => (agrees ? [] : text || 'Rejected, with no reason given.'));
    verdicts.push(...this.collectReviewVerdicts(card));
    if (defects.length > 0) return this.moveCard(card, 'returned', defects.join('\n'), { verdicts });
    const diff = await this.computeDiff(card);
    const to = card.status === 'test' || this.canSkipTo(card, 'done', diff) ? 'done' : 'test';
    validateSubmission(card, to, { ...diff, behind: [] }, this.board.settings, () => false);
    const pendingReviews = listPendingReviews(card).filter(({ name }) => !verdicts.some(({ by }) => by === name));
    if (to === 'done' && pendingReviews.length > 0)
      throw new OperationError('verdict-review-pending', { reviewerNames: listNames(pendingReviews) });
    return this.moveCard(card, to, reviewSummary, { verdicts });
  }

  /**
   * Returns the verdicts of the pending required reviews. Item `i` of the `consults` stage is review `i` of the
   * submission.
   */
  private collectReviewVerdicts(card: Card): ReviewVerdict[] {
    const answers = this.listAgentExecutions().filter(({ outputs }) => typeof outputs?.opinion === 'string');
    const pendingReviews = listPendingReviews(card);
    return (card.submission?.run?.consults ?? []).flatMap((review, i) => {
      const answer = answers.findLast(({ key }) => new RegExp(`\\[${i}\\](#\\d+)*$`).test(key));
      return answer && pendingReviews.includes(review)
        ? { by: review.name, agrees: answer.outputs?.opinion === 'agree', text: answer.summary ?? '' }
        : [];
    });
  }

  /** Returns the run's successful agent executions, oldest first. */
  private listAgentExecutions(): ExecutionView[] {
    const { executions, outline } = this.view;
    const agentStageIds = new Set(outline.stages.flatMap(({ id, kind }) => (kind === 'agent' ? id : [])));
    const succeededExecutions = [...executions.values()].filter(
      ({ key, status }) => status === 'succeeded' && agentStageIds.has(getStageId(key)),
    );
    return succeededExecutions.sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0));
  }

  /** Whether both `diff` and the assignee's role allow moving the card directly to `to`. */
  private canSkipTo(card: Card, to: CardStatus, diff: CardDiff): boolean {
    const { settings } = this.board;
    try {
      validateSubmission(card, to, { ...diff, behind: [] }, settings, () => false);
      return listRoleTargets(card, getAssignee(card), settings).includes(to);
    } catch (error) {
      if (isBoardError(error)) return false;
      throw error;
    }
  }

  private moveCard(
    cardSnapshot: Card,
    to: CardStatus,
    text: string,
    extraFields: Pick<MoveChange, 'submission' | 'verdicts'>,
  ): Promise<MoveChange> {
    const { board } = this;
    return board.write(() => {
      const card = reloadUnchangedCard(board, cardSnapshot);
      const role = getAssignee(card);
      const change = validateTransition(
        card,
        { to, role, text: truncateText(text, MAX_MOVE_TEXT_LENGTH) },
        board.settings,
        () => board.store.listCards(),
      );
      board.append(board.store.readCardLog(card.id), role, { ...change, ...extraFields, stage: this.stageMarker });
      if (to === 'returned')
        applyCardRunEvent(board, card.id, { type: 'work-returned', isReturnLimitReached: change.to !== 'returned' });
      return change;
    });
  }
}

/** Converts a verdict's move to the stage's result. A rejection fails the run, and the next attempt is a new run. */
function toJobResult({ to = 'blocked', text = '' }: Partial<Pick<MoveChange, 'to' | 'text'>>): JobResult {
  if (to === 'returned' || to === 'blocked') return createFailedResult(`Changes requested: ${text}`);
  return { status: 'succeeded', outputs: { status: to }, summary: `The card is ${getStatusLabel(to)}.` };
}
