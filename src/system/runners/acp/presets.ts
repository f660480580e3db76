import type { AcpCompatibilityOptions } from '../../../core/agent/acp';
import type { PresetName } from '../../../core/project/config';

/** The arguments and environment that start an agent in ACP mode, with permission requests enabled. */
export interface AcpPreset extends AcpCompatibilityOptions {
  args: string[];
  env?: NodeJS.ProcessEnv;
  /** The flag that selects the model, for an agent that cannot set it through the session. */
  modelFlag?: string;
}

export const ACP_PRESETS: Record<PresetName, AcpPreset> = {
  // Each workspace is a new directory, which Gemini would otherwise not trust.
  gemini: { args: ['--acp'], env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' }, modelFlag: '--model', titleIsCommand: true },
  opencode: { args: ['acp'], env: { OPENCODE_PERMISSION: '{"edit":"ask","bash":"ask","webfetch":"ask"}' } },
  copilot: { args: ['--acp'], modelFlag: '--model', runningTotal: true },
};
