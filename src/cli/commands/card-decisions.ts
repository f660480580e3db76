import { type Command, Option } from '@commander-js/extra-typings';
import { getStatusLabel } from '../../core/project/card-enums';
import { OperationError } from '../../core/base/errors/operation-error';
import { jsonOption } from '../common/options';
import { boardConfirmationPrompter } from '../common/user-prompts';
import { printCards } from './card';
import { type Board, resolveCardStatus } from '../../app/board/board';
import { moveCardAsUser, startCards, acceptCards, resolveCard } from '../../app/card-runs/decisions';
import { moveByToken } from '../../app/board/move';
import { computeProgressByCard } from '../../app/card-runs/progress';
import type { Card } from '../../core/board/card';
import { getSprintKey } from '../../core/board/sprint';
import { createBuiltInWorkflow } from '../../core/board/card-workflow';
import { printToStderr, stripControlCharacters, printToStdout, EXIT_CODES } from '../common/terminal';
import { runBoardCommand } from '../common/board-command';
import { formatSubmissionLines } from '../common/card-format';
import { runQueuedCards } from '../common/card-runs';

/**
 * Runs the cards that a decision has unblocked, then prints `decidedCards` in their final state. Returns the exit code.
 */
async function runUnblockedCards(board: Board, decidedCards: Card[], flags: { json?: boolean }): Promise<number> {
  const exitCode = await runQueuedCards(board);
  const progressByCard = computeProgressByCard(board);
  for (const { id } of decidedCards.filter((card) => progressByCard.get(card.id)?.isQueued))
    printToStderr(`${id} is queued until its dependencies are accepted and its owner is below the WIP limit.`);
  printCards(
    decidedCards.map(({ id }) => board.store.getCard(id)),
    flags,
  );
  return exitCode;
}

export function addMoveCommand(cardCommand: Command): void {
  cardCommand
    .command('move')
    .description("move a card, with an agent's token or as the user")
    .argument('<card>')
    .requiredOption('--to <state>')
    .option('--token <token>', 'from "card dispatch"')
    .option('--summary <text>', 'what was done')
    .option('--reason <text>', 'the reason for requesting changes, blocking, cancelling or reopening')
    .option('--report <file>', 'the report that tier 1 owes')
    .addOption(jsonOption)
    .action((id, flags) =>
      runBoardCommand(flags, async (board) => {
        const move = {
          to: resolveCardStatus(flags.to),
          text: [flags.reason, flags.summary].filter(Boolean).join('\n'),
          report: flags.report,
        };
        const movedCard = await (flags.token === undefined
          ? moveCardAsUser(board, id, move, boardConfirmationPrompter)
          : moveByToken(board, id, flags.token, move));
        if (movedCard.status === 'review' && movedCard.history.at(-1)?.from === 'doing')
          printToStderr(stripControlCharacters(formatSubmissionLines(movedCard).join('\n')));
        if (movedCard.block?.isReturnLimitReached)
          printToStderr(
            `The card reached the return limit (${movedCard.defects.length}), so it is blocked until the architect or the user reviews it.`,
          );
        return flags.token === undefined ? runUnblockedCards(board, [movedCard], flags) : printCards(movedCard, flags);
      }),
    );
}

export function addDecisionCommands(cardCommand: Command): void {
  cardCommand
    .command('start')
    .description('authorize the cards to start, and run them with agents (user only)')
    .argument('<cards...>')
    .option('--manual', 'your own agent session does the work, through dispatch and move')
    .addOption(jsonOption)
    .action((ids, flags) =>
      runBoardCommand(flags, async (board) =>
        runUnblockedCards(board, await startCards(board, ids, boardConfirmationPrompter, flags), flags),
      ),
    );

  cardCommand
    .command('accept')
    .description('accept finished work, and merge it (user only)')
    .argument('[cards...]')
    .option('--all', 'every card that is Done')
    .option('--sprint <name>', 'with --all, only those of this sprint')
    .option('--message <subject>', "the commit's subject line, instead of the title of the one card")
    .addOption(jsonOption)
    .action((ids, flags) =>
      runBoardCommand(flags, async (board) => {
        const isReadyToAccept = ({ status, sprint = '', integrityError }: Card): boolean =>
          status === 'done' &&
          !integrityError &&
          (!flags.sprint || getSprintKey(sprint) === getSprintKey(flags.sprint));
        const cardIds = [
          ...ids,
          ...(flags.all
            ? board.store
                .listCards()
                .filter(isReadyToAccept)
                .map(({ id }) => id)
            : []),
        ];
        if (cardIds.length === 0)
          throw flags.all
            ? new OperationError('no-card-in-state', { cardState: getStatusLabel('done') })
            : new OperationError('cards-not-specified', {});
        const { message } = flags;
        if (message !== undefined && cardIds.length > 1)
          throw new OperationError('commit-message-for-several-cards', { cardCount: cardIds.length });
        const commitSubjects = new Map(
          message === undefined ? [] : cardIds.map((id) => [board.resolveCardId(id), message]),
        );
        const acceptedCards = await acceptCards(board, cardIds, boardConfirmationPrompter, commitSubjects);
        await runUnblockedCards(board, acceptedCards, flags);
        // The merge succeeded, regardless of the outcome of the cards that it unblocked.
        return EXIT_CODES.done;
      }),
    );

  cardCommand
    .command('workflow')
    .description('print the built-in workflow, to save and change as your own')
    .addOption(new Option('--tier <tier>').choices(['1', '2', '3'] as const).default('2' as const))
    .action(({ tier }) => printToStdout(createBuiltInWorkflow(Number(tier)).trimEnd()));

  cardCommand
    .command('resolve')
    .description('resolve a corrupted card, or conflicting changes to a card (user only)')
    .argument('<card>')
    .option('--to <state>', 'by default, the last state that was agreed')
    .addOption(jsonOption)
    .action((id, flags) =>
      runBoardCommand(flags, async (board) =>
        printCards(
          await resolveCard(
            board,
            id,
            flags.to === undefined ? undefined : resolveCardStatus(flags.to),
            boardConfirmationPrompter,
          ),
          flags,
        ),
      ),
    );
}
