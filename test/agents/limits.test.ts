import assert from 'node:assert/strict';
import { LOG_STAGE_COMMAND } from '../support/sandbox';
import { defineAgentTest } from './support/agent-sandbox';
import { claude, claudeOnPlan, type AgentCli, codex } from './support/clis';
import {
  ANTHROPIC_RATE_LIMIT,
  createAnthropicPlanLimit,
  OPENAI_NO_QUOTA,
  OPENAI_RATE_LIMIT,
  createOpenaiPlanLimit,
} from './support/limits';
import type { RateLimitResponse } from './support/model';

const STAGES = [
  { agent: 'dev', task: 'work', retries: 3 },
  { id: 'next', run: LOG_STAGE_COMMAND },
];
const ORG_CAP = { 'overage-status': 'rejected', 'overage-disabled-reason': 'org_level_disabled_until' };

const LIMIT_CASES: [AgentCli, string, RateLimitResponse, RegExp][] = [
  [claudeOnPlan, "a plan's five hours", createAnthropicPlanLimit('five_hour'), /5-hour limit · resets \d/],
  [claudeOnPlan, "a plan's week", createAnthropicPlanLimit('seven_day'), /weekly limit · resets \d/],
  [claudeOnPlan, "an organization's spend cap", createAnthropicPlanLimit('five_hour', ORG_CAP), /monthly spend limit/],
  [claude, "a key's rate limit", ANTHROPIC_RATE_LIMIT, /exceed your account's rate limit/],
  [codex, "a plan's limit", createOpenaiPlanLimit('plus'), /usage limit.* try again at /],
  [
    codex,
    "a workspace's credits",
    createOpenaiPlanLimit('team', 'workspace_member_credits_depleted'),
    /out of credits/,
  ],
  [codex, "a workspace's spend cap", createOpenaiPlanLimit('team', 'workspace_owner_usage_limit_reached'), /spend cap/],
  [codex, "a key's quota", OPENAI_NO_QUOTA, /Quota exceeded/],
  [codex, "a key's rate limit", OPENAI_RATE_LIMIT, /429 Too Many Requests/],
];

describe('an HTTP 429 pauses the stage, with no retry, until a resume', () => {
  for (const [cli, title, limit, expectedMessage] of LIMIT_CASES) {
    defineAgentTest(cli, `${cli.type}: ${title}`, async (sandbox) => {
      let isLimitLifted = false;
      const script = sandbox.defineTask('work', () => (isLimitLifted ? sandbox.createDoneResponse() : { limit }));
      const run = await sandbox.run(STAGES);
      assert.deepEqual([run.code, run.needs[0]?.kind, script.requests.length], [3, 'quota', 1], run.stderr);
      assert.match(run.needs[0].message, expectedMessage);
      assert.deepEqual(sandbox.readMarkerLines(), []);

      isLimitLifted = true;
      assert.deepEqual([(await sandbox.runCli('resume', run.id)).code, sandbox.readMarkerLines()], [0, ['next']]);
    });
  }
});

describe("claude: the run's budget", () => {
  defineAgentTest(claude, 'stops a turn halfway, keeps its edits, and holds over a resume', async (sandbox) => {
    const budget = 0.005;
    const edits = Array.from({ length: 20 }, (_, i) => claude.write(`${i}.txt`, 'made\n'));
    const script = sandbox
      .writeConfig({ limits: { budget_usd: budget } })
      .defineTask('work', ...edits, sandbox.createDoneResponse());
    const run = await sandbox.run(STAGES);
    assert.deepEqual([run.code, run.needs[0]?.kind, sandbox.readMarkerLines()], [3, 'budget', []], run.stderr);

    // Every request has the same cost, so this asserts that no request followed the one that exceeded the budget.
    const [requestCount, { costUsd }] = [script.requests.length, run.usage];
    assert.ok(
      costUsd >= budget && costUsd - costUsd / requestCount < budget,
      `$${costUsd} in ${requestCount} requests`,
    );
    assert.deepEqual(sandbox.listSavedContents(run.id, '0.txt'), ['made']);
    assert.deepEqual([(await sandbox.runCli('resume', run.id)).code, script.requests.length], [3, requestCount]);
  });
});
