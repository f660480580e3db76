import { createRunner } from '../common/session';
import type { AcpAgentProcess } from './agent-process';

/**
 * Runs any agent that implements the Agent Client Protocol. One process serves the session, and is replaced if it
 * exits.
 */
export const acpRunner = createRunner(() => {
  let agentProcess: AcpAgentProcess | undefined;
  return {
    async runTurn(turn) {
      if (agentProcess?.isConnected) return agentProcess.runTurn(turn, turn.message);
      await agentProcess?.close();
      const { AcpAgentProcess } = await import('./agent-process');
      agentProcess = new AcpAgentProcess(turn);
      return agentProcess.runTurn(turn, turn.prompt);
    },
    close: async () => agentProcess?.close(),
  };
});
