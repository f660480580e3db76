import type { PresetName } from '../../../src/core/project/config';
import type { Sandbox } from '../../support/sandbox';
import { REPLY_TOOL } from './anthropic';
import type { ModelResponse } from './wire';

/** An adapter for one agent CLI: how to connect it to a model, and the tool calls that it accepts. */
export interface AgentCli {
  type: 'claude' | 'codex' | 'acp';
  preset?: PresetName;
  /** The names under which the journal shows `write` and `shell`. */
  toolNames: { write: string; shell: string };
  connect(sandbox: Sandbox, url: string): void;
  /** Creates a file with the edit tool. The text ends in a newline. */
  write(file: string, text: string): ModelResponse;
  shell(command: string): ModelResponse;
  /** Starts a command, and goes on to the next turn while it runs. Claude needs `sh` on the allow-list. */
  background?(command: string): ModelResponse;
  reply(reply: { status: string; summary: string; outputs: object }): ModelResponse;
}

export const DUMMY_KEY = 'dummy-key';

export const claude: AgentCli = {
  type: 'claude',
  toolNames: { write: 'Write', shell: 'Bash' },
  connect({ env }, url) {
    env.ANTHROPIC_BASE_URL = url;
    env.ANTHROPIC_API_KEY = DUMMY_KEY;
    // Covers telemetry, error reports and updates.
    env.CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = '1';
  },
  write: (file_path, content) => ({ tool: 'Write', input: { file_path, content } }),
  shell: (command) => ({ tool: 'Bash', input: { command } }),
  // Batuta disables Claude's background tasks, so use a background shell job.
  background: (command) => claude.shell(`sh -c '${command} > /dev/null 2>&1 &'`),
  reply: (input) => ({ tool: REPLY_TOOL, input }),
};

/** Claude with a subscription: a dummy OAuth token replaces the API key. */
export const claudeOnPlan: AgentCli = {
  ...claude,
  connect(sandbox, url) {
    claude.connect(sandbox, url);
    delete sandbox.env.ANTHROPIC_API_KEY;
    sandbox.env.CLAUDE_CODE_OAUTH_TOKEN = DUMMY_KEY;
  },
};

/** Returns the path of the user's Codex config file. */
export function getCodexConfigPath({ env }: Sandbox): string {
  return `${env.HOME}/.codex/config.toml`;
}

export const codex: AgentCli = {
  type: 'codex',
  toolNames: { write: 'Edit', shell: 'Shell' },
  connect(sandbox, url) {
    sandbox.env.SCRIPTED_KEY = DUMMY_KEY;
    const config = [
      'model_provider = "scripted"',
      'check_for_update_on_startup = false',
      'analytics.enabled = false',
      'feedback.enabled = false',
      // If stopped during a command, Codex leaves an empty `.git` in each writable directory.
      'sandbox_workspace_write.exclude_slash_tmp = true',
      '[model_providers.scripted]',
      'name = "scripted"',
      `base_url = "${url}/v1"`,
      'env_key = "SCRIPTED_KEY"',
      'wire_api = "responses"',
    ];
    sandbox.write({ [getCodexConfigPath(sandbox)]: config.join('\n') });
  },
  write(file, text) {
    const lines = text.replace(/.*\n/g, '+$&');
    return createExecToolCall('apply_patch', `*** Begin Patch\n*** Add File: ${file}\n${lines}*** End Patch`);
  },
  shell: (cmd) => createExecToolCall('exec_command', { cmd }),
  background: (cmd) => createExecToolCall('exec_command', { cmd, yield_time_ms: 250 }),
  reply: (reply) => ({ text: JSON.stringify(reply) }),
};

/** Codex's default model has one tool, which runs JavaScript that calls the others. */
function createExecToolCall(tool: string, input: unknown): ModelResponse {
  return { tool: 'exec', input: `text(await tools.${tool}(${JSON.stringify(input)}))` };
}

export const CLIS = [claude, codex];
