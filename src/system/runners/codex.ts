import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CodexStreamParser } from '../../core/agent/codex';
import { buildReplySchema } from '../../core/agent/reply';
import { runStreamingCli } from './common/runner';
import { createRunner, type TurnContext, type TurnResult } from './common/session';

/** Runs Codex, which has no command allowlist: any command may run inside its sandbox. */
export const codexRunner = createRunner(() => ({ runTurn }));

function runTurn(turn: TurnContext): Promise<TurnResult> {
  const { config, access } = turn;
  const schemaPath = join(turn.tempDirectory, 'reply-schema.json');
  writeFileSync(schemaPath, JSON.stringify(buildReplySchema(turn.outputs)));
  const args = [
    ...['exec', '--json', '--skip-git-repo-check'],
    ...['--sandbox', access === 'read' ? 'read-only' : 'workspace-write'],
    // Otherwise the user's settings can let a model approve a sandbox escalation. `exec` ignores `-a never`.
    ...['--config', 'approval_policy=never'],
    // A command that matches one of the user's or the project's allow rules would run outside the sandbox.
    '--ignore-rules',
    ...['--config', 'sandbox_workspace_write.writable_roots=[]'],
    ...['--output-schema', schemaPath],
    ...(config.model ? [`--model=${config.model}`] : []),
    '-',
  ];
  const parser = new CodexStreamParser(turn.listener);
  return runStreamingCli(turn, args, parser, { onStderr: (line) => parser.readStderr(line) });
}
