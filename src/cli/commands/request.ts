import type { Command } from '@commander-js/extra-typings';
import { serializeRequestResult } from '../../app/gateway/gateway-json';
import { type RequestResult, triageRequest } from '../../app/gateway/triage';
import { createRunnerModel } from '../../app/gateway/runner-model';
import { runBoardCommand } from '../common/board-command';
import { formatCardDetails } from '../common/card-format';
import { jsonOption, createInterruptSignal } from '../common/options';
import { EXIT_CODES, stripControlCharacters, printToStdout, printJson, printToStderr } from '../common/terminal';

function printTriageResult({ labels, answer, cards, warnings }: RequestResult): void {
  printToStdout(
    stripControlCharacters(
      [labels, answer, ...cards.map((card) => formatCardDetails(card))].filter(Boolean).join('\n\n'),
    ),
  );
  for (const warning of warnings) printToStderr(stripControlCharacters(`warning: ${warning}`));
  const todoCardIds = cards.filter(({ status }) => status === 'todo').map(({ id }) => id);
  if (todoCardIds.length > 0) printToStderr(`To start: batuta card start ${todoCardIds.join(' ')}`);
}

export function addRequestCommand(program: Command): void {
  program
    .command('request')
    .description('have the runner answer a request, or turn it into cards that wait in To do')
    .argument('<text...>')
    .addOption(jsonOption)
    .action((words, flags) =>
      runBoardCommand(flags, async (board) => {
        const outcome = await triageRequest(
          board,
          words.join(' '),
          createRunnerModel(board.project, createInterruptSignal()),
        );
        if (flags.json) printJson(serializeRequestResult(outcome));
        else printTriageResult(outcome);
        return EXIT_CODES.done;
      }),
    );
}
