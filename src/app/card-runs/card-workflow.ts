import { type Card, getCardTier } from '../../core/board/card';
import { SYSTEM_ACTOR, type CardChange } from '../../core/board/event';
import { validateTransition } from '../../core/board/transitions';
import { USER_ROLE, getStatusLabel } from '../../core/project/card-enums';
import {
  BUILT_IN_WORKFLOW_PATH,
  createBuiltInWorkflow,
  assignRoles,
  checkCardWorkflow,
  createCardInputs,
  listWorkflowOverrideIds,
} from '../../core/board/card-workflow';
import { OperationError } from '../../core/base/errors/operation-error';
import { readGraphSources } from '../../core/graph/sources';
import { CONFIG_FILE } from '../../core/project/config';
import type { Project } from '../../core/project/project';
import type { CardRef } from '../../core/journal/entry';
import type { RunView } from '../../core/journal/view';
import { createError } from '../../core/base/diagnostic';
import { isRecord } from '../../core/base/fields';
import { truncateMiddle } from '../../core/base/truncate';
import { stringifyValue } from '../../core/plan/value';
import { loadProjectAtCommit } from '../../system/git/project-at-commit';
import { removeWorkspaces } from '../../system/workspaces/pool';
import { Board } from '../board/board';
import { computeCardDigest } from '../board/cards';
import { listEditsSinceAttempt } from '../board/edits';
import { openWorkspaceStore } from '../runs/run-context';
import { listMissingInputs } from '../workflows/inputs';
import { assertValidConfig } from '../project/open';
import { loadWorkflow, type ValidatedWorkflow } from '../workflows/load';
import {
  blockStoppedCard,
  getCardRunState,
  isRunOwned,
  applyCardRunEvent,
  ACTIVE_STATUSES,
} from '../board/card-run-store';
import { validateCheckPrograms } from './preflight';
import { CardStageHandler } from './card-stage-handler';

/** The config sections that define how a card is validated. The other sections define how this machine runs agents. */
const RULE_SECTIONS = ['board', 'tests', 'graph'];

/**
 * Loads the project at the target's commit `base`, so that a card cannot choose its own checks or reviewers. The config
 * is `localConfigText`, except for `RULE_SECTIONS`.
 */
export async function loadTargetProject(board: Board, base: string, localConfigText: string): Promise<Project> {
  const committedProject = await loadProjectAtCommit(board.project.root, base);
  const localProject = committedProject.forkWithText(CONFIG_FILE, localConfigText);
  if (!committedProject.readText(CONFIG_FILE)) return localProject;
  assertValidConfig(committedProject);
  const [committedConfig, localConfig] = [committedProject, localProject].map(
    (project) => project.readYaml(CONFIG_FILE).data,
  );
  const rules = RULE_SECTIONS.map((section) => [
    section,
    isRecord(committedConfig) ? committedConfig[section] : undefined,
  ]);
  const isSame = rules.every(
    ([section, rule]) =>
      JSON.stringify(rule) === JSON.stringify(isRecord(localConfig) ? localConfig[section as string] : undefined),
  );
  return isSame
    ? localProject
    : committedProject.forkWithText(
        CONFIG_FILE,
        JSON.stringify({ ...(localConfig as object), ...Object.fromEntries(rules) }),
      );
}

/** Loads and validates the workflow of `project` for the card's type and tier, or else the built-in workflow. */
export function loadCardWorkflow(project: Project, card: Card): ValidatedWorkflow {
  const [overrideFile] = listWorkflowOverrideIds(card).flatMap((id) => project.findWorkflows(id));
  const workflow = loadWorkflow(
    overrideFile ? project : project.forkWithText(BUILT_IN_WORKFLOW_PATH, createBuiltInWorkflow(getCardTier(card))),
    overrideFile ?? BUILT_IN_WORKFLOW_PATH,
  );
  const { plan } = workflow;
  const unknownInputErrors = listMissingInputs(plan, createCardInputs(card)).map(({ name, range }) =>
    createError(
      range,
      'unknown-name',
      `No earlier stage produces "${name}". A card gives ${Object.keys(createCardInputs(card)).join(', ')}.`,
    ),
  );
  const findings = [...checkCardWorkflow(plan), ...unknownInputErrors, ...readGraphSources(project).readErrors].map(
    (diagnostic) => workflow.project.locateDiagnostic(diagnostic),
  );
  if (findings.length > 0) throw new OperationError('card-workflow-invalid', { cardId: card.id }, { findings });
  assignRoles(project, plan, card.owner);
  return workflow;
}

/** Loads the card's workflow and attaches the card's run hooks, for a new attempt or for resuming the current one. */
export async function prepareCardWorkflow(
  currentBoard: Board,
  ref: CardRef,
  isNewAttempt: boolean,
): Promise<ValidatedWorkflow> {
  const { id, base } = ref;
  const project = await loadTargetProject(
    currentBoard,
    base,
    isNewAttempt ? (currentBoard.store.readStartAuthorization(id)?.config ?? '') : currentBoard.configText,
  );
  const board = new Board(project);
  const workflow = loadCardWorkflow(project, board.store.getCard(id));
  const card: ValidatedWorkflow['card'] = {
    ...ref,
    claim: (runId) =>
      board.write(() => (isNewAttempt ? beginAttempt : resumeAttempt)(board, board.store.getCard(id), runId)),
    createStageHandler: (view) => (context, action) =>
      new CardStageHandler(board, { id, base }, view, context).executeCardStage(action),
    validateWorkspace: (context) => validateCheckPrograms(board, board.store.getCard(id), context),
    syncCardWithRun: (view) => syncCardWithRun(board, id, view),
  };
  return { ...workflow, card };
}

export function prepareResumedCardWorkflow(project: Project, card: CardRef): Promise<ValidatedWorkflow> {
  return prepareCardWorkflow(new Board(project), card, false);
}

function assertAuthorized(board: Board, card: Card): void {
  if (board.store.readStartAuthorization(card.id)?.content !== computeCardDigest(card))
    throw new OperationError('run-authorization-stale', { cardId: card.id }, { who: [USER_ROLE] });
}

/**
 * Validates and returns the move of `card` to `to`, if one is needed. The start authorization gives it the user's role,
 * and dependencies and WIP limits still apply.
 */
export function planReturnToWork(board: Board, card: Card, to = card.block?.from ?? 'doing'): CardChange[] {
  if (card.status === to) return [];
  return [validateTransition(card, { to, role: USER_ROLE }, board.settings, () => board.store.listCards())];
}

function beginAttempt(board: Board, card: Card, runId: string): void {
  const runState = getCardRunState(board, card.id);
  assertAuthorized(board, card);
  if (runState?.phase !== 'queued' || isRunOwned(board, runState.runId))
    throw new OperationError('card-started-elsewhere', { cardId: card.id });
  const by = card.status === 'todo' ? USER_ROLE : SYSTEM_ACTOR;
  const moves = planReturnToWork(board, card, 'doing');
  if (moves.length > 0) board.append(board.store.readCardLog(card.id), by, ...moves);
  applyCardRunEvent(board, card.id, { type: 'attempt-started', runId });
}

function resumeAttempt(board: Board, card: Card, runId: string): void {
  const { id, status, block } = card;
  assertAuthorized(board, card);
  if (
    getCardRunState(board, id)?.runId !== runId ||
    !ACTIVE_STATUSES.includes(block?.from ?? status) ||
    block?.isReturnLimitReached
  )
    throw new OperationError('attempt-ended', { runId, cardId: id, cardState: getStatusLabel(status) });
  const editedFields = listEditsSinceAttempt(board, id);
  if (editedFields.length > 0)
    throw new OperationError('card-edited-during-attempt', { cardId: id, fieldNames: editedFields });
  if (block) board.append(board.store.readCardLog(id), SYSTEM_ACTOR, ...planReturnToWork(board, card));
  applyCardRunEvent(board, id, { type: 'attempt-resumed', runId });
}

/** Called when a run ends. Blocks the card if the run left it active, and removes a finished attempt's workspaces. */
async function syncCardWithRun(board: Board, id: string, view: RunView): Promise<void> {
  const { header, ended, executions } = view;
  const submissionOutputs = [...executions.values()].findLast(
    ({ outputs }) => outputs?.handed_in !== undefined,
  )?.outputs;
  // The user needs no stage key in front of the reason for a decision.
  const failedSubmission =
    getCardRunState(board, id)?.targetFailurePolicy === 'undecided'
      ? [...executions.values()].findLast(({ status }) => status === 'failed')
      : undefined;
  // True if the author used every turn of the loop without a valid submission (`handed_in`).
  const hasExhaustedRepairs = submissionOutputs?.handed_in === false && ended?.loopLimit?.condition === 'handed_in';
  const reason = hasExhaustedRepairs
    ? `The work failed validation and was not submitted. ${stringifyValue(submissionOutputs.failures ?? '')}`
    : (failedSubmission?.reason ?? ended?.reason);
  const reasonByStatus = {
    cancelled: 'The run was stopped.',
    failed: reason,
    succeeded: 'The workflow ended without a verdict.',
  };
  const isAttemptOver = await board.write(() => {
    const card = board.store.getCard(id);
    if (getCardRunState(board, id)?.runId !== header.id || !ACTIVE_STATUSES.includes(card.status))
      return card.status !== 'blocked' || card.block?.isReturnLimitReached;
    blockStoppedCard(
      board,
      card,
      header.id,
      truncateMiddle(reasonByStatus[ended?.status ?? 'failed'] ?? 'The run failed.', 2000),
    );
    // End the attempt, because a resume would give the same result.
    if (hasExhaustedRepairs || ended?.status === 'succeeded')
      applyCardRunEvent(board, id, { type: 'attempt-ended', hasExhaustedRepairs });
    return hasExhaustedRepairs;
  });
  // The work is on the card's branch. A worktree that cannot be removed now is left to `clean`.
  const workspaceStore = openWorkspaceStore(board.project.root, header);
  if (isAttemptOver && workspaceStore) await removeWorkspaces(workspaceStore).catch(() => undefined);
}
