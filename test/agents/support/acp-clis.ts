import { type AgentCli, codex, DUMMY_KEY } from './clis';

const commonFields = { type: 'acp', toolNames: { write: 'Edit', shell: 'Shell' }, reply: codex.reply } as const;

const gemini: AgentCli = {
  ...commonFields,
  preset: 'gemini',
  connect(sandbox, url) {
    Object.assign(sandbox.env, { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: DUMMY_KEY, GEMINI_MODEL: 'scripted' });
    const settings = {
      security: { auth: { selectedType: 'gemini-api-key' } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
    };
    sandbox.write({ [`${sandbox.env.HOME}/.gemini/settings.json`]: JSON.stringify(settings) });
  },
  write: (file_path, content) => ({ tool: 'write_file', input: { file_path, content } }),
  shell: (command) => ({ tool: 'run_shell_command', input: { command } }),
};

export const opencode: AgentCli = {
  ...commonFields,
  preset: 'opencode',
  connect({ env }, url) {
    const options = { baseURL: `${url}/v1`, apiKey: DUMMY_KEY };
    const scripted = { npm: '@ai-sdk/openai-compatible', options, models: { usual: {}, 'house-model': {} } };
    env.OPENCODE_CONFIG_CONTENT = JSON.stringify({
      provider: { scripted },
      model: 'scripted/usual',
      autoupdate: false,
    });
    env.OPENCODE_DISABLE_MODELS_FETCH = '1';
  },
  write: (filePath, content) => ({ tool: 'write', input: { filePath, content } }),
  shell: (command) => ({ tool: 'bash', input: { command, description: 'A command' } }),
};

const copilot: AgentCli = {
  ...commonFields,
  preset: 'copilot',
  connect({ env }, url) {
    Object.assign(env, { COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_MODEL: 'scripted', COPILOT_OFFLINE: 'true' });
  },
  write: (path, file_text) => ({ tool: 'create', input: { path, file_text } }),
  shell: opencode.shell,
};

export const ACP_CLIS = [gemini, opencode, copilot];
