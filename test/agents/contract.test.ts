import assert from 'node:assert/strict';
import { type AgentAction, defineRunnerContractTests } from '../support/contract';
import { isRunning, buildReplyCommand, Sandbox } from '../support/sandbox';
import { ACP_CLIS, opencode } from './support/acp-clis';
import { defineAgentTest } from './support/agent-sandbox';
import { claude, CLIS } from './support/clis';
import { HANG, type ModelScript, type ModelTurn } from './support/model';
import { TOKEN_COUNTS } from './support/wire';

// The editor's models meet the same contract in test/editor/editor-models.test.ts.

for (const cli of [...CLIS, ...ACP_CLIS]) {
  describe(`the runners' contract: ${cli.preset ?? cli.type}`, () => {
    defineRunnerContractTests((title, test) => {
      // OpenCode starts slowly, so it runs only the cases in which it differs from the other ACP agents.
      if (cli === opencode && !/usage|denied/.test(title)) return;
      defineAgentTest(cli, title, (sandbox) => {
        let script: ModelScript;
        const toModelTurn = (action: AgentAction): ModelTurn => {
          if (action === 'hang') return HANG;
          if ('write' in action) return () => cli.write(sandbox.resolveWorkspacePath(action.write), 'made\n');
          return 'reply' in action ? cli.reply(action.reply) : { refuse: action.error };
        };
        return test({
          sandbox,
          script: (...actions) => void (script = sandbox.defineTask('work', ...actions.map(toModelTurn))),
          start: () => sandbox.start('run', 'main').id(),
          isHanging: () => script.requests.length > 0 && sandbox.model.pendingRequestCount > 0,
          checkUsage({ costUsd, ...tokens }) {
            // OpenCode reports the usage of its last request only.
            const requestCount = cli === opencode ? 1 : 2;
            assert.deepEqual(tokens, {
              inputTokens: requestCount * (TOKEN_COUNTS.fresh + TOKEN_COUNTS.cacheWrite),
              cachedTokens: requestCount * TOKEN_COUNTS.cacheRead,
              outputTokens: requestCount * TOKEN_COUNTS.output,
            });
            assert.ok(cli === claude ? costUsd! > 0 : costUsd === undefined, `cost: ${costUsd}`);
          },
        });
      });
    });
  });
}

describe("the runners' contract: command", () => {
  const usage = { inputTokens: 5, cachedTokens: 3, outputTokens: 2, costUsd: 0.5 };
  const toShellCommand = (action: AgentAction): string => {
    if (action === 'hang') return 'echo $$ >> "$MARKS/pids"; sleep 300';
    if ('write' in action) return `echo made > ${action.write}`;
    return buildReplyCommand(
      'reply' in action ? { ...action.reply, usage } : { status: 'failed', summary: action.error },
    );
  };
  defineRunnerContractTests((title, test) =>
    it(title, () => {
      const sandbox = new Sandbox({ '.aios-core/agents/dev.md': 'You are a careful developer.' }).commit();
      return test({
        sandbox,
        script: (...actions) => void sandbox.writeScriptedAgents({ work: actions.map(toShellCommand).join('\n') }),
        start: () => sandbox.start('run', 'main').id(),
        isHanging: () => sandbox.readMarkerLines('pids').some(isRunning),
        checkUsage: (actualUsage) => assert.deepEqual(actualUsage, usage),
      });
    }),
  );
});
