import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { CLI_PATH } from '../support/sandbox';
import { defineAgentTest } from './support/agent-sandbox';
import { type AgentCli, CLIS } from './support/clis';
import { getPinnedProgramPath } from './support/install';
import type { ModelResponse } from './support/wire';

const TOOL = 'mcp__batuta__agents_for_path';
const SERVER = { command: process.execPath, args: [CLI_PATH, 'mcp'] };
const PROMPT = 'Find out who looks after the invoices.';

const CLIENTS: Record<AgentCli['type'], { args: string[]; call(input: object): ModelResponse }> = {
  claude: {
    args: [
      ...['-p', PROMPT, '--strict-mcp-config', '--allowedTools', TOOL],
      // Without `alwaysLoad`, the model has to search for the tool first.
      ...['--mcp-config', JSON.stringify({ mcpServers: { batuta: { ...SERVER, alwaysLoad: true } } })],
    ],
    call: (input) => ({ tool: TOOL, input }),
  },
  codex: {
    args: [
      'exec',
      ...Object.entries({ ...SERVER, required: true, default_tools_approval_mode: 'approve' }).flatMap(
        ([key, value]) => ['-c', `mcp_servers.batuta.${key}=${JSON.stringify(value)}`],
      ),
      PROMPT,
    ],
    call: (input) => ({ tool: 'exec', input: `text((await tools.${TOOL}(${JSON.stringify(input)})).content[0].text)` }),
  },
};

const RULES = [
  {
    id: 'billing',
    paths: ['src/billing/**'],
    agents: [
      { id: 'backend', skills: ['audit'] },
      { id: 'finance', type: 'domain' },
    ],
  },
  { id: 'pages', paths: ['docs/**'], agents: [{ id: 'writer' }] },
];

describe('batuta mcp', () => {
  for (const cli of CLIS) {
    defineAgentTest(cli, `${cli.type} calls agents_for_path, and its model gets the answer`, async (sandbox) => {
      const { args, call } = CLIENTS[cli.type];
      sandbox.write({
        '.agents/choreography.yaml': stringify({ rules: RULES }),
        '.agents/backend.agent.yaml': 'id: backend',
        '.agents/writer.agent.yaml': 'id: writer',
        '.agents/domain/finance.agent.yaml': 'id: finance',
        '.skills/audit.skill.yaml': 'id: audit',
      });
      const paths = ['src/billing/invoice.ts', 'LICENSE'];
      const script = sandbox.model.addScript(PROMPT, ...paths.map((file) => call({ path: file })), {
        text: 'Found out.',
      });

      const options = { cwd: sandbox.root, env: sandbox.env, timeout: 50_000 };
      const execution = promisify(execFile)(getPinnedProgramPath(cli.type), args, options);
      execution.child.stdin?.end();
      assert.match((await execution).stdout, /Found out\./);

      // A CLI may wrap the tool result in other text.
      const answers = script.results.map((result) => JSON.parse(/^\{.*\}$/m.exec(result)?.[0] ?? assert.fail(result)));
      assert.deepEqual(answers, [
        {
          path: paths[0],
          matched_rules: ['billing'],
          operational_agents: ['backend'],
          domain_consults: ['finance'],
          skills: ['audit'],
        },
        { path: paths[1], matched_rules: [], operational_agents: [], domain_consults: [], skills: [] },
      ]);
    });
  }
});
