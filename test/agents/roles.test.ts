import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { BUILTIN_ROLES } from '../../src/core/agent/roles';
import { CLI_PATH } from '../support/sandbox';
import { type AgentSandbox, defineAgentTest } from './support/agent-sandbox';
import { claude, codex, getCodexConfigPath } from './support/clis';
import { getPinnedProgramPath } from './support/install';

const PROMPT = 'Have the card looked at.';
const BRIEF = 'Here is your brief.';

async function runCliSession(sandbox: AgentSandbox, program: string, args: string[]) {
  await sandbox.runCli('init');
  const options = { cwd: sandbox.root, env: sandbox.env, timeout: 50_000 };
  const execution = promisify(execFile)(getPinnedProgramPath(program), args, options);
  execution.child.stdin?.end();
  await execution;
}

describe('the exported roles', () => {
  defineAgentTest(claude, 'claude loads the skill, and a reviewer that has no tool to write with', async (sandbox) => {
    const reviewer = sandbox.model.addScript(BRIEF, { text: 'Looked.' });
    const input = { subagent_type: 'batuta-reviewer', description: 'Review', prompt: BRIEF, run_in_background: false };
    const main = sandbox.model.addScript(PROMPT, { tool: 'Agent', input }, { text: 'Done.' }, { text: 'Done.' });
    const batuta = { command: process.execPath, args: [CLI_PATH, 'mcp', '--board'], alwaysLoad: true };
    await runCliSession(sandbox, 'claude', ['-p', PROMPT, '--mcp-config', JSON.stringify({ mcpServers: { batuta } })]);
    assert.match(main.requests[0].whole, /Sorts a request into cards/);
    assert.match(reviewer.requests[0].whole, /You are the reviewer/);
    assert.deepEqual(reviewer.requests[0].tools.filter((name) => !name.endsWith('Placeholder')).sort(), [
      ...['Glob', 'Grep', 'Read'],
      ...['move', 'note', 'show'].map((name) => `mcp__batuta__card_${name}`),
    ]);
  });

  defineAgentTest(codex, 'codex loads the skill and the roles', async (sandbox) => {
    fs.appendFileSync(
      getCodexConfigPath(sandbox),
      `\n[projects.${JSON.stringify(sandbox.root)}]\ntrust_level = "trusted"\n`,
    );
    const main = sandbox.model.addScript(PROMPT, { text: 'Done.' });
    await runCliSession(sandbox, 'codex', ['exec', PROMPT]);
    assert.match(main.requests[0].whole, /batuta\/SKILL\.md/);
    for (const [role, { description }] of Object.entries(BUILTIN_ROLES))
      assert.ok(main.requests[0].whole.includes(`batuta-${role}: {\\n${description}`), role);
  });
});
