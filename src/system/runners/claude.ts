import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, sep } from 'node:path';
import { ClaudeStreamParser } from '../../core/agent/claude';
import { buildReplySchema } from '../../core/agent/reply';
import { isInside } from '../fs/paths';
import { readText } from '../fs/text';
import { findRepository } from '../git/repository';
import { toJsonArgument } from '../process/cmd';
import { runStreamingCli } from './common/runner';
import { createRunner, type TurnContext, type TurnResult } from './common/session';

/**
 * A path rule instead of a tool rule: it also blocks shell commands that Claude recognizes as writes, even if the
 * user's settings allow them, and a blocked edit is reported as a denial.
 */
const ANY_EDIT_RULE = 'Edit(//**)';

/** Tools that need no permission, and move the work to another directory, another session or a later time. */
const DENIED_TOOLS = [
  'EnterWorktree',
  'ExitWorktree',
  'Agent(isolation:*)',
  'CronCreate',
  'ScheduleWakeup',
  'RemoteTrigger',
  'ListAgents',
  'SendMessage',
];

/** This hook replaces Claude's own creation of a worktree, which a subagent's definition or a workflow script can request. */
const HOOKS = {
  WorktreeCreate: [
    {
      hooks: [
        {
          type: 'command',
          command: 'echo "Worktrees are disabled. Work in the current directory, without isolation." >&2; exit 2',
        },
      ],
    },
  ],
};

/** Returns the rule for edits below `directory`, in Claude's gitignore syntax, where `C:\a` is `//c/a`. */
function createEditRule(directory: string): string {
  const posixPath = directory
    .split(sep)
    .join('/')
    .replace(/^([A-Za-z]):/, (_, drive: string) => `/${drive.toLowerCase()}`);
  return `Edit(/${posixPath.replace(/[*?[\]\\]/g, '\\$&')}/**)`;
}

/** A deny rule takes precedence over the user's `additionalDirectories` and allow rules. */
function listDeniedEdits({ access, workingDirectory, projectRoot }: TurnContext): string[] {
  if (access === 'read') return [ANY_EDIT_RULE];
  const repository = findRepository(projectRoot);
  return (repository ? [repository.top, repository.commonDir] : [])
    .filter((directory) => !isInside(directory, workingDirectory) && !isInside(projectRoot, workingDirectory))
    .map(createEditRule);
}

/** True if the user's or the project's settings disable hooks, which includes `HOOKS`. */
function areHooksDisabled({ workingDirectory, projectRoot }: TurnContext): boolean {
  const userDirectory = process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), '.claude');
  const projectDirectories = [workingDirectory, projectRoot].flatMap((path) => [
    path,
    findRepository(path)?.top ?? path,
  ]);
  const paths = projectDirectories.flatMap((directory) =>
    ['settings.json', 'settings.local.json'].map((name) => join(directory, '.claude', name)),
  );
  return [...new Set([join(userDirectory, 'settings.json'), ...paths])].some((path) => {
    const text = readText(path);
    return text !== undefined && 'value' in text && /"disableAllHooks"\s*:\s*true/.test(text.value);
  });
}

export const claudeRunner = createRunner(() => ({ runTurn }));

function runTurn(turn: TurnContext): Promise<TurnResult> {
  const { config, access, allowedCommands } = turn;
  // In a file, because `--allowedTools` splits its value at commas and spaces.
  const settingsPath = join(turn.tempDirectory, 'claude-settings.json');
  const allow = allowedCommands.flatMap((command) => [`Bash(${command})`, `Bash(${command} *)`]);
  const deny = [...DENIED_TOOLS, ...(areHooksDisabled(turn) ? ['Agent', 'Workflow'] : []), ...listDeniedEdits(turn)];
  writeFileSync(settingsPath, JSON.stringify({ permissions: { allow, deny }, hooks: HOOKS }));
  const args = [
    ...['-p', '--output-format', 'stream-json', '--verbose'],
    ...['--permission-mode', access === 'read' ? 'dontAsk' : 'acceptEdits'],
    ...['--settings', settingsPath],
    ...['--json-schema', toJsonArgument(buildReplySchema(turn.outputs))],
    ...(turn.remainingBudgetUsd === undefined ? [] : [`--max-budget-usd=${turn.remainingBudgetUsd}`]),
    ...(config.model ? [`--model=${config.model}`] : []),
  ];
  // Otherwise Claude waits, after its reply, for a server that it left running.
  const env = { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' };
  return runStreamingCli(turn, args, new ClaudeStreamParser(turn.listener), { env });
}
