import { Command, CommanderError } from '@commander-js/extra-typings';
import { version } from '../../package.json';
import { isOperationError } from '../core/base/errors/operation-error';
import { formatCliError } from './common/advice';
import { EXIT_CODES, stripControlCharacters, printToStderr, printDiagnosticsToStderr } from './common/terminal';

type CommandGroup = (program: Command) => void;

/**
 * The command groups in help order, each keyed by one of the commands that it registers. That command initializes only
 * its own group, and any other command initializes them all.
 */
const COMMAND_GROUP_LOADERS = new Map<string, () => Promise<CommandGroup>>([
  ['init', async () => (await import('./commands/setup')).addSetupCommands],
  ['run', async () => (await import('./commands/run-commands')).addRunCommands],
  ['resume', async () => (await import('./commands/resume')).addResumeCommands],
  ['optimize', async () => (await import('./commands/learning')).addLearningCommands],
  ['trace', async () => (await import('./commands/trace')).addTraceCommand],
  ['lint', async () => (await import('./commands/lint')).addLintCommands],
  ['card', loadCardCommands],
  ['request', async () => (await import('./commands/request')).addRequestCommand],
  ['board', async () => (await import('./commands/board')).addBoardCommands],
  ['test', async () => (await import('./commands/test')).addTestCommand],
  ['graph', async () => (await import('./commands/graph')).addGraphCommands],
]);

async function loadCardCommands(): Promise<CommandGroup> {
  const { addCardCommands } = await import('./commands/card');
  const { addDecisionCommands, addMoveCommand } = await import('./commands/card-decisions');
  return (program) => addCardCommands(program, addMoveCommand, addDecisionCommands);
}

async function registerCommands(program: Command, commandName = ''): Promise<void> {
  const loader = COMMAND_GROUP_LOADERS.get(commandName);
  for (const loadGroup of loader ? [loader] : COMMAND_GROUP_LOADERS.values()) (await loadGroup())(program);
}

/** Prints `error` to stderr, and returns the exit code for it. */
function reportError(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT_CODES.done : EXIT_CODES.badInput;
  if (!isOperationError(error)) {
    // A system error's message names its cause and path. Any other error is a bug, so print its stack trace.
    const { syscall, message, stack } = error as NodeJS.ErrnoException;
    printToStderr(syscall ? message : (stack ?? message));
    return EXIT_CODES.failed;
  }
  printDiagnosticsToStderr(error.findings);
  printToStderr(stripControlCharacters(formatCliError(error)));
  return { input: EXIT_CODES.badInput, state: EXIT_CODES.failed, confirmation: EXIT_CODES.waiting }[error.kind];
}

async function runProgram(): Promise<void> {
  const program = new Command('batuta')
    .description('Run fork/join workflows with AI coding agents.')
    .version(version)
    .exitOverride()
    .addHelpText('after', '\nExit codes: 0 done, 1 failed or refused, 2 bad usage or input, 3 waiting for user input.');
  // A reader that closes the pipe early, as `head` does, must not terminate a run.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  process.stdout.once('error', ({ code, message }: NodeJS.ErrnoException) => {
    if (code === 'EPIPE') return;
    printToStderr(`The output could not be written: ${message}.`);
    process.once('exit', () => (process.exitCode ||= EXIT_CODES.failed));
  });
  const args = process.argv.slice(2);
  const [commandName, topic = commandName] = args;
  await registerCommands(program, commandName);
  // Commander's `help` does not report an unknown command, so parse the topic as a command to get that error.
  const isUnknownTopic =
    commandName === 'help' && topic !== 'help' && !program.commands.some((command) => command.name() === topic);
  await program.parseAsync(isUnknownTopic ? args.slice(1) : args, { from: 'user' });
}

runProgram().catch((error: unknown) => (process.exitCode = reportError(error)));
