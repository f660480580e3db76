import type { Card } from '../../core/board/card';
import { createCardRunState, serializeCardRunState, transitionCardRun } from '../../core/board/card-run-state';
import { assertCardIntegrity, listUnmetDependencies } from '../../core/board/transitions';
import { isFinalStatus, USER_ROLE, getStatusLabel } from '../../core/project/card-enums';
import { OperationError } from '../../core/base/errors/operation-error';
import type { Project } from '../../core/project/project';
import { getCurrentBranch, resolveBranchHead } from '../../system/git/branches';
import type { Board } from '../board/board';
import { computeCardDigest } from '../board/cards';
import { assertCardReady } from '../board/dispatch';
import { assertOutsideStage } from '../project/user-prompts';
import { assertRunnersAvailable } from '../runs/start';
import { getCardRunState, createBoardGit, isRunOwned, openStoredRun } from '../board/card-run-store';
import { assertCardCanFinish } from './preflight';
import { loadCardWorkflow, loadTargetProject } from './card-workflow';

/**
 * Whether starting `card` runs agents. A card that was started manually stays manual, and so does the user's own work
 * (type E).
 */
export function isAutomatedCard(board: Board, card: Card): boolean {
  return card.type !== 'E' && (card.status === 'todo' || getCardRunState(board, card.id) !== undefined);
}

/**
 * Validates that `cards` can be run by agents. Returns the confirmation lines, and a callback that writes the start
 * authorizations.
 */
export async function prepareAutomatedStart(
  board: Board,
  cards: Card[],
): Promise<{ confirmationLines: string[]; authorize: () => void }> {
  assertOutsideStage('start-inside-stage');
  if (!board.store.repository) throw new OperationError('card-run-requires-git', { cardId: cards[0]?.id ?? '' });
  const git = createBoardGit(board);
  const checkedOutBranch = await getCurrentBranch(git);
  const confirmationLines: string[] = [];
  const targetBranches = new Map<string, string>();
  const projectsByCommit = new Map<string, Project>();
  for (const card of cards) {
    const runState = getCardRunState(board, card.id);
    assertStartable(board, card, runState?.runId);
    const target = (card.status === 'todo' ? undefined : runState?.targetBranch) ?? checkedOutBranch;
    const base = target === undefined ? undefined : await resolveBranchHead(git, target);
    if (target === undefined || base === undefined)
      throw target
        ? new OperationError('target-branch-empty', { cardId: card.id, targetBranch: target })
        : new OperationError('head-detached', { cardId: card.id });
    const project = projectsByCommit.get(base) ?? (await loadTargetProject(board, base, board.configText));
    const workflow = loadCardWorkflow(project, card);
    assertRunnersAvailable(workflow);
    await assertCardCanFinish(board, project, card);
    projectsByCommit.set(base, project);
    targetBranches.set(card.id, target);
    const earlierConfig = board.store.readStartAuthorization(card.id)?.config ?? board.configText;
    const earlierAllowList = board.withConfig(earlierConfig).project.config.allow;
    const newlyAllowed = board.project.config.allow.filter((command) => !earlierAllowList.includes(command));
    const unmetIds = listUnmetDependencies(card, (id) => board.getStatus(id));
    confirmationLines.push(
      `${card.id} ${card.title} (${card.owner})`,
      `Agents will work from the last commit of ${target}${unmetIds.length > 0 ? `, once ${unmetIds.join(', ')} ${unmetIds.length > 1 ? 'are' : 'is'} accepted` : ''}.`,
      ...newlyAllowed.map((command) => `The config now lets its agents run: ${command}`),
      ...(runState?.targetFailurePolicy === 'undecided'
        ? [`The card continues to review although a check fails, as it does on ${target}.`]
        : []),
    );
  }
  const authorize = (): void => {
    for (const card of cards) {
      const targetBranch = targetBranches.get(card.id) ?? '';
      const previousState = getCardRunState(board, card.id) ?? createCardRunState(targetBranch);
      const nextState = transitionCardRun(previousState, { type: 'start-authorized', targetBranch });
      board.store.writeStartAuthorization(card.id, {
        content: computeCardDigest(card),
        config: board.configText,
        engine: serializeCardRunState(nextState),
      });
    }
  };
  return { confirmationLines, authorize };
}

function assertStartable(board: Board, card: Card, runId: string | undefined): void {
  const { id, status, block } = card;
  assertCardIntegrity(card);
  if (isFinalStatus(status) || status === 'done' || isRunOwned(board, runId))
    throw new OperationError('card-already-started', { cardId: id, cardState: getStatusLabel(status) });
  if (status === 'test' && runId === undefined)
    throw new OperationError(
      'card-advanced-manually',
      { cardId: id, doneState: getStatusLabel('done') },
      { who: [USER_ROLE] },
    );
  if (block?.isReturnLimitReached)
    throw new OperationError('return-limit-reached', { cardId: id }, { who: [USER_ROLE] });
  if (openStoredRun(board, runId)?.status === 'waiting')
    throw new OperationError('card-run-waiting', { cardId: id, runId: runId ?? '' });
  assertCardReady(board, card);
}
