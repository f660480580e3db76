import { Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { type Board, resolveCardStatus } from '../../app/board/board';
import {
  DISPATCH_FORMATS,
  serializeCard,
  serializeCardDetails,
  serializeCardSummary,
  serializeDispatch,
  serializeReadiness,
} from '../../app/board/board-json';
import { createCard, type CardInput, editCard, addCardNote, listCards } from '../../app/board/cards';
import { dispatchCard, getCardReadiness } from '../../app/board/dispatch';
import { listBlockingEdits } from '../../app/board/edits';
import type { Card } from '../../core/board/card';
import { describeReadiness } from '../../core/board/readiness';
import { getSprintKey } from '../../core/board/sprint';
import { appendOptionValue, jsonOption } from '../common/options';
import { boardConfirmationPrompter } from '../common/user-prompts';
import { EXIT_CODES, stripControlCharacters, printToStdout, printJson, printToStderr } from '../common/terminal';
import { runBoardCommand } from '../common/board-command';
import { formatCardLine, formatCardDetails, formatCardTable } from '../common/card-format';
import { computeProgressByCard } from '../../app/card-runs/progress';
import { addCardProgress } from '../../core/board/overview';

function parseHours(text: string): number {
  if (!/^\d+(\.\d+)?h?$/i.test(text)) throw new InvalidArgumentError('Give a number of hours, such as 1.5.');
  return parseFloat(text);
}

function createChoiceParser<T extends string | number>(values: T[]) {
  return (text: string): T => {
    const value = values.find((candidate) => String(candidate) === text.toUpperCase().replace(/^TIER-?/, ''));
    if (value === undefined) throw new InvalidArgumentError(`Choose from: ${values.join(', ')}.`);
    return value;
  };
}

type CardInputFlags = Omit<CardInput, 'owner' | 'questions'> & {
  assignee?: string;
  question?: string[];
  json?: boolean;
};

function addCardInputOptions<Args extends unknown[]>(
  command: Command<Args>,
): Command<Args, CardInputFlags & Record<string, unknown>> {
  return command
    .option('--title <text>', 'one deliverable')
    .option('--assignee <role>', 'the role that owns it')
    .option('--type <type>', 'A code, B architecture, C docs, D ops, E manual, F summary, G environment')
    .option('--criteria <text>', 'something that must be true when it is done (repeatable)', appendOptionValue)
    .option(
      '--in-scope <path>',
      'a file, folder or glob that it may change, and "# why" (repeatable)',
      appendOptionValue,
    )
    .option('--out-of-scope <path>', 'one that it may not (repeatable)', appendOptionValue)
    .option('--needs <card>', 'a card that has to be accepted first (repeatable)', appendOptionValue)
    .option(
      '--question <text>',
      'an open question, which blocks assignment to an agent (repeatable)',
      appendOptionValue,
    )
    .option('--description <text>', 'what to do, and why')
    .option('--contract <text>', 'an interface or preconditions to honour')
    .option('--sprint <name>', "the card's sprint")
    .option('--hours <n>', 'an estimate', parseHours)
    .option('--level <L1|L2>', 'by default, L2 for code', createChoiceParser(['L1', 'L2'] as const))
    .option('--tier <1|2|3>', 'by default, derived from the rest', createChoiceParser([1, 2, 3] as const))
    .addOption(jsonOption);
}

function toCardInput({ assignee, question, needs, ...rest }: CardInputFlags): CardInput {
  return {
    ...rest,
    owner: assignee,
    questions: question,
    needs: needs?.flatMap((ids) => ids.split(/[\s,]+/).filter(Boolean)),
  };
}

export function printCards(cards: Card | Card[], flags: { json?: boolean }): number {
  const cardList = [cards].flat();
  const [firstCard] = cardList;
  if (flags.json)
    printJson(firstCard && cardList.length === 1 ? serializeCard(firstCard) : cardList.map(serializeCard));
  else printToStdout(stripControlCharacters(cardList.map(formatCardLine).join('\n')));
  return EXIT_CODES.done;
}

function runListCommand(
  board: Board,
  flags: { status?: string; assignee?: string; sprint?: string; json?: boolean },
): number {
  const [status, owner, sprint] = [
    flags.status && resolveCardStatus(flags.status),
    flags.assignee && board.resolveRole(flags.assignee),
    flags.sprint && getSprintKey(flags.sprint),
  ];
  const progressByCard = computeProgressByCard(board);
  const cards = [...listCards(board)]
    .map((card) => addCardProgress(card, progressByCard.get(card.id)))
    .filter(
      (card) =>
        (!status || card.status === status) &&
        (!owner || card.owner === owner) &&
        (!sprint || getSprintKey(card.sprint ?? '') === sprint),
    );
  if (flags.json) printJson(cards.map(serializeCardSummary));
  else if (cards.length > 0) printToStdout(stripControlCharacters(formatCardTable(cards)));
  else if (status || owner || sprint) printToStderr('No card matches.');
  else printToStderr('No cards. Add one with "batuta card create --title …".');
  return EXIT_CODES.done;
}

export function addCardCommands(program: Command, ...subcommandRegistrars: ((cardCommand: Command) => void)[]): void {
  const cardCommand = program.command('card').description("work with the board's cards");

  addCardInputOptions(cardCommand.command('create').description('add a card to To do')).action((flags) =>
    runBoardCommand(flags, async (board) => {
      const { card: createdCard, warnings } = await createCard(board, toCardInput(flags));
      for (const warning of warnings) printToStderr(stripControlCharacters(`warning: ${warning}`));
      return printCards(createdCard, flags);
    }),
  );

  addCardInputOptions(
    cardCommand
      .command('edit')
      .description('change a card; a list that is given replaces the old one, and "" empties it')
      .argument('<card>'),
  ).action((cardId, flags, command) => {
    if (Object.keys(flags).every((flag) => flag === 'json'))
      command.error('error: give what to change, such as --title. "batuta card edit --help" lists the options.');
    return runBoardCommand(flags, async (board) => {
      const editedCard = await editCard(board, cardId, toCardInput(flags), boardConfirmationPrompter);
      const fields = listBlockingEdits(board, editedCard).join(', ');
      if (fields)
        printToStderr(
          `${editedCard.id} now differs from what its agents were given (${fields}), so their work cannot be accepted. Undo the edit, or request changes for a new attempt.`,
        );
      return printCards(editedCard, flags);
    });
  });

  cardCommand
    .command('list')
    .description('list the cards')
    .option('--status <state>')
    .option('--assignee <role>')
    .option('--sprint <name>')
    .addOption(jsonOption)
    .action((flags) => runBoardCommand(flags, (board) => runListCommand(board, flags)));

  cardCommand
    .command('show')
    .description('show a card with its history')
    .argument('<card>')
    .addOption(jsonOption)
    .action((cardId, flags) =>
      runBoardCommand(flags, (board) => {
        const card = board.getCard(cardId);
        const progress = computeProgressByCard(board).get(card.id);
        if (flags.json) printJson(serializeCardDetails(card, { progress }));
        else printToStdout(stripControlCharacters(formatCardDetails(card, progress)));
        return EXIT_CODES.done;
      }),
    );

  cardCommand
    .command('note')
    .description('add a note')
    .argument('<card>')
    .argument('<text>')
    .addOption(jsonOption)
    .action((cardId, text, flags) =>
      runBoardCommand(flags, async (board) => printCards(await addCardNote(board, cardId, text), flags)),
    );

  cardCommand
    .command('ccp')
    .description('run the readiness check: whether a card has enough information for the next role')
    .argument('<card>')
    .option('--to <state>', 'the target state to check readiness for')
    .addOption(jsonOption)
    .action((cardId, flags) =>
      runBoardCommand(flags, (board) => {
        const handoff = getCardReadiness(
          board,
          board.getCard(cardId),
          flags.to === undefined ? undefined : resolveCardStatus(flags.to),
        );
        if (flags.json) printJson(serializeReadiness(handoff));
        else printToStdout(stripControlCharacters([handoff.status, ...describeReadiness(handoff)].join('\n  ')));
        return handoff.status === 'ready' ? EXIT_CODES.done : EXIT_CODES.failed;
      }),
    );

  addDispatchCommand(cardCommand);
  for (const registerSubcommands of subcommandRegistrars) registerSubcommands(cardCommand);
}

function addDispatchCommand(cardCommand: Command): void {
  cardCommand
    .command('dispatch')
    .description('assign a card to an agent: print a prompt and a single-use token for the next role')
    .argument('<card>')
    .addOption(
      new Option('--format <format>', 'the host that will start the agent')
        .choices(DISPATCH_FORMATS)
        .default('json' as const),
    )
    .option('--replace', 'cancel a token that is still active (user only)')
    .addOption(jsonOption)
    .action((cardId, flags) =>
      runBoardCommand(flags, async (board) => {
        printJson(
          serializeDispatch(
            await dispatchCard(board, cardId, flags.replace && boardConfirmationPrompter),
            flags.format,
            board.project.root,
          ),
        );
        return EXIT_CODES.done;
      }),
    );
}
