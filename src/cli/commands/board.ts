import { Argument, type Command } from '@commander-js/extra-typings';
import {
  serializeBoardStatus,
  serializeImportResult,
  serializeSprintGate,
  serializeSyncResult,
} from '../../app/board/board-json';
import { importBoard, syncBoard } from '../../app/board/share';
import { getBoardStatus, checkSprintGate } from '../../app/board/status';
import { listCards } from '../../app/board/cards';
import { describeMetrics } from '../../core/board/health';
import { jsonOption } from '../common/options';
import { assertNotAgent } from '../common/user-prompts';
import { EXIT_CODES, formatStatusIcon, stripControlCharacters, printToStdout, printJson } from '../common/terminal';
import { runBoardCommand } from '../common/board-command';

const ICON_STATUS_BY_SEVERITY = { critical: 'failed', warning: 'interrupted', info: 'pending' } as const;

export function addBoardCommands(program: Command): void {
  program
    .command('status')
    .description("the board's health: what is blocked, stale, idle or out of scope, and how fast cards move")
    .addOption(jsonOption)
    .action((flags) =>
      runBoardCommand(flags, async (board) => {
        const status = await getBoardStatus(board);
        const alerts = status.alerts.map(
          ({ severity, card = '', message }) =>
            `${formatStatusIcon(ICON_STATUS_BY_SEVERITY[severity], process.stdout)} ${stripControlCharacters(`${card} ${message}`.trim())}`,
        );
        if (flags.json) printJson(serializeBoardStatus(status));
        else printToStdout([`Health: ${status.health}`, ...describeMetrics(status), ...alerts].join('\n'));
        return status.health === 'critical' ? EXIT_CODES.failed : EXIT_CODES.done;
      }),
    );

  program
    .command('sprint')
    .description('check whether a sprint may start or close')
    .addArgument(new Argument('<gate>').choices(['start', 'close'] as const))
    .argument('<sprint>')
    .addOption(jsonOption)
    .action((gate, sprint, flags) =>
      runBoardCommand(flags, async (board) => {
        const checks = await checkSprintGate(board, gate, sprint);
        const hasPassed = checks.every((check) => check.passed);
        if (flags.json) printJson(serializeSprintGate(sprint, gate, checks));
        else
          printToStdout(
            checks
              .map(
                (check) =>
                  `${formatStatusIcon(check.passed ? 'succeeded' : 'failed', process.stdout)} ${stripControlCharacters(check.detail)}`,
              )
              .join('\n'),
          );
        return hasPassed ? EXIT_CODES.done : EXIT_CODES.failed;
      }),
    );

  const boardCommand = program.command('board').description('share the board, or import one');
  boardCommand
    .command('sync')
    .description('exchange cards with a remote, through the branch batuta-board')
    .option('--remote <name>', 'by default, origin')
    .option('--redact', 'first mask the secrets in events that no remote has yet')
    .addOption(jsonOption)
    .action((flags) =>
      runBoardCommand(flags, async (board) => {
        const syncResult = await syncBoard(board, flags.remote, { redact: flags.redact });
        const unresolvedCardIds = [...listCards(board)].flatMap(({ id, integrityErrorKind }) =>
          integrityErrorKind ? id : [],
        );
        const remoteText =
          syncResult.remote === undefined
            ? 'There is no remote, so only the local branch was written.'
            : `Synced with ${syncResult.remote}.`;
        const unresolvedText =
          unresolvedCardIds.length > 0 ? `\nFor you to resolve: ${unresolvedCardIds.join(', ')}` : '';
        if (flags.json) printJson(serializeSyncResult(syncResult, unresolvedCardIds));
        else
          printToStdout(
            `${remoteText} Cards received: ${syncResult.received}. Sent: ${syncResult.sent}.${unresolvedText}`,
          );
        return EXIT_CODES.done;
      }),
    );

  boardCommand
    .command('import')
    .description("add the cards of FY-Flow's board.json, with their history")
    .argument('<file>')
    .addOption(jsonOption)
    .action((file, flags) =>
      runBoardCommand(flags, async (board) => {
        assertNotAgent();
        const { imported, skipped } = await importBoard(board, file);
        if (flags.json) printJson(serializeImportResult({ imported, skipped }));
        else printToStdout(`Cards imported: ${imported.length}. Already here: ${skipped.length}.`);
        return EXIT_CODES.done;
      }),
    );
}
