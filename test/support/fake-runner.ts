import { createRunner, type RunnerRegistry, type SessionDriver } from '../../src/system/runners/common/session';

/** A config whose runner needs no installed program. */
export const FAKE_RUNNER_CONFIG = { runners: { default: { type: 'command', command: 'fake' } } };

/** Returns a registry in which `runTurn` executes every agent turn, in this process. */
export function createFakeRunners(runTurn: SessionDriver['runTurn']): RunnerRegistry {
  const runner = createRunner(() => ({ runTurn }));
  return { claude: runner, codex: runner, acp: runner, 'vscode-lm': runner, command: runner };
}
