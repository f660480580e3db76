import { isUsageLimit } from '../../../core/agent/usage-limit';
import { parseReply } from '../../../core/agent/reply';
import type { AgentStreamParser } from '../../../core/agent/stream-parser';
import type { RunnerConfig } from '../../../core/project/config';
import { truncateText } from '../../../core/base/truncate';
import { parseJsonLine } from '../../fs/json-lines';
import { formatProcessFailure } from '../../process/process-result';
import { readLines } from './lines';
import type { TurnContext, TurnResult } from './session';

export function createQuotaPause(notice: string): TurnResult {
  return { pause: { kind: 'quota', message: `The provider reported: ${truncateText(notice, 300)}` } };
}

/** Returns the runner's program and its leading arguments. Undefined for a shell command line, and for `vscode-lm`. */
export function getRunnerCommand(config: RunnerConfig): string[] | undefined {
  const { type, preset, command } = config;
  if (type === 'vscode-lm' || (isCustomProgram(config) && typeof command === 'string')) return undefined;
  return [command ?? preset ?? type].flat();
}

/** Whether the runner is defined only by its `command`, with no built-in adapter or preset. */
export function isCustomProgram({ type, preset }: RunnerConfig): boolean {
  return type === 'command' || (type === 'acp' && !preset);
}

/** Runs one turn in a new process of an agent CLI that prints one JSON event per line. */
export async function runStreamingCli(
  turn: TurnContext,
  args: string[],
  parser: AgentStreamParser,
  { env, onStderr }: { env?: NodeJS.ProcessEnv; onStderr?: (line: string) => void } = {},
): Promise<TurnResult> {
  const { config, log } = turn;
  const result = await turn.runProcess([...(getRunnerCommand(config) ?? []), ...args], {
    stdin: turn.prompt,
    env,
    listen(stdout, stderr) {
      if (onStderr) readLines(stderr, onStderr);
      readLines(stdout, (line) => {
        const event = parseJsonLine(line);
        if (event) parser.read(event);
        else log.writeLine(line);
      });
    },
  });
  const processError = formatProcessFailure(result);
  const streamResult = parser.end();
  const reply =
    streamResult && 'value' in streamResult && processError === undefined
      ? parseReply(streamResult.value, { mayBeRounded: typeof streamResult.value !== 'string' })
      : undefined;
  if (reply && 'value' in reply) return reply;
  if (parser.overBudget) return { pause: { kind: 'budget', message: 'The agent used up the remaining budget.' } };
  const finalOutput = streamResult && ('error' in streamResult ? streamResult.error : streamResult.value);
  const finalText = typeof finalOutput === 'string' ? finalOutput : log.lastLine;
  if (isUsageLimit(finalText.slice(0, 500))) return createQuotaPause(finalText);
  if (streamResult && 'error' in streamResult) return createTurnFailure(turn, streamResult.error);
  return reply ?? createEarlyExitFailure(turn, processError);
}

export function createTurnFailure({ config }: TurnContext, error: string): TurnResult {
  return { error: `${config.preset ?? config.type} failed: ${truncateText(error, 1000)}` };
}

export function createEarlyExitFailure({ config, log }: TurnContext, processError = ''): TurnResult {
  const error = `${config.preset ?? config.type} ended without a result. ${processError} ${log.lastLine}`;
  return { error: error.replace(/ +/g, ' ').trim() };
}
