import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isUsageLimit } from '../../core/agent/usage-limit';
import { parseReply } from '../../core/agent/reply';
import { readText } from '../fs/text';
import { formatProcessFailure } from '../process/process-result';
import { createQuotaPause } from './common/runner';
import { createRunner, type TurnContext, type TurnResult } from './common/session';

/**
 * Runs any program, with the prompt on stdin and outputs as files. Its exit code determines the result, unless it
 * writes a reply file.
 */
export const commandRunner = createRunner(({ tempDirectory }) => {
  const replyFile = join(tempDirectory, 'result.json');
  return { replyFile, runTurn: (turn) => runTurn(turn, replyFile) };
});

async function runTurn(turn: TurnContext, replyFile: string): Promise<TurnResult> {
  // The previous turn's reply must not count as this one's.
  rmSync(replyFile, { force: true, recursive: true });
  // Stdin is a file, because Node's pipes are sockets, which Linux does not let a program open as /dev/stdin.
  const promptFile = join(turn.tempDirectory, 'prompt.md');
  writeFileSync(promptFile, turn.prompt, { mode: 0o600 });
  const stdin = openSync(promptFile, 'r');
  const env = { BATUTA_RESULT: replyFile, BATUTA_ACCESS: turn.access, BATUTA_MODEL: turn.config.model };
  const result = await turn.runProcess(turn.config.command ?? '', { stdin, env }).finally(() => closeSync(stdin));
  const errorMessage = formatProcessFailure(result);
  const { lastLine } = turn.log;
  const replyText = readText(replyFile);
  if (!replyText && isUsageLimit(lastLine)) return createQuotaPause(lastLine);
  const rawReply = replyText ?? { value: { status: 'done' } };
  const reply = 'error' in rawReply ? { error: `$BATUTA_RESULT ${rawReply.error}.` } : parseReply(rawReply.value);
  if ('value' in reply && reply.value.usage) turn.listener.onActivity({ type: 'usage', usage: reply.value.usage });
  // A reply that reports a failure is more informative than the exit code.
  return errorMessage === undefined || ('value' in reply && reply.value.status !== 'done')
    ? reply
    : { error: errorMessage };
}
