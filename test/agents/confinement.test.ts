import assert from 'node:assert/strict';
import { type AgentSandbox, defineAgentTest } from './support/agent-sandbox';
import { claude, codex, getCodexConfigPath } from './support/clis';

/** Runs the task `fix`, and asserts that it succeeded and left the user's repository unchanged. */
async function runConfinedStage(sandbox: AgentSandbox, access = 'write') {
  sandbox.writeWorkflow([{ agent: 'dev', task: 'fix', access }]).commit();
  const run = await sandbox.runCliJson('run', 'main');
  assert.equal(run.status, 'succeeded', run.stderr);
  assert.equal(sandbox.runGit('status', '--porcelain'), '');
  assert.equal(sandbox.runGit('branch', '--format=%(refname:short)'), 'main');
  assert.equal(sandbox.exists('.claude/worktrees'), false);
  return run;
}

function writeClaudeSettings(sandbox: AgentSandbox, settings: object): void {
  sandbox.write({ [`${sandbox.env.HOME}/.claude/settings.json`]: JSON.stringify(settings) });
}

describe('claude stays in its workspace', () => {
  const writeFile = claude.shell('echo fixed > notes.txt');

  defineAgentTest(claude, 'when the model calls EnterWorktree', async (sandbox) => {
    sandbox.defineTask(
      'fix',
      { tool: 'EnterWorktree', input: { name: 'side' } },
      writeFile,
      sandbox.createDoneResponse(),
    );
    await sandbox.apply(await runConfinedStage(sandbox));
    assert.equal(sandbox.read('notes.txt'), 'fixed\n');
  });

  for (const [source, input, settings] of [
    ['call', { subagent_type: 'general-purpose', isolation: 'worktree' }, {}],
    ['definition', { subagent_type: 'isolated' }, {}],
    ['definition, with hooks disabled,', { subagent_type: 'isolated' }, { disableAllHooks: true }],
  ] as const) {
    defineAgentTest(claude, `when a subagent's ${source} has isolation: worktree`, async (sandbox) => {
      writeClaudeSettings(sandbox, settings);
      sandbox.write({
        '.claude/agents/isolated.md': '---\nname: isolated\ndescription: Edits.\nisolation: worktree\n---\nEdit.\n',
      });
      const prompt = 'Write the notes.';
      sandbox.model.addScript(prompt, writeFile, { text: 'Written.' });
      const script = sandbox.defineTask(
        'fix',
        { tool: 'Agent', input: { description: 'Notes', prompt, ...input } },
        'disableAllHooks' in settings
          ? writeFile
          : { tool: 'Agent', input: { description: 'Notes', prompt, subagent_type: 'general-purpose' } },
        sandbox.createDoneResponse(),
      );
      await sandbox.apply(await runConfinedStage(sandbox));
      assert.doesNotMatch(script.results[0], /Written/);
      assert.equal(sandbox.read('notes.txt'), 'fixed\n');
    });
  }

  defineAgentTest(claude, "and has no tool that reaches the user's other sessions", async (sandbox) => {
    const script = sandbox.defineTask('fix', sandbox.createDoneResponse());
    await runConfinedStage(sandbox);
    assert.deepEqual(
      script.requests[0].tools.filter((name) => /^(ListAgents|SendMessage|Bash)$/.test(name)),
      ['Bash'],
    );
  });

  for (const setting of ['additionalDirectories', 'allow']) {
    defineAgentTest(claude, `when the user's ${setting} setting covers the checkout`, async (sandbox) => {
      const values = setting === 'allow' ? ['Write', 'Edit', 'Bash(touch *)'] : [sandbox.root];
      writeClaudeSettings(sandbox, { permissions: { [setting]: values } });
      sandbox.defineTask(
        'fix',
        claude.write(sandbox.resolvePath('by-tool.txt'), 'new\n'),
        claude.shell(`touch "${sandbox.resolvePath('by-shell.txt')}"`),
        writeFile,
        sandbox.createDoneResponse(),
      );
      const run = await runConfinedStage(sandbox);
      assert.equal(sandbox.listDenials(run).length, 2);
      await sandbox.apply(run);
      assert.equal(sandbox.read('notes.txt'), 'fixed\n');
    });
  }
});

describe('codex stays in its sandbox', () => {
  const ALLOW_RULE = 'prefix_rule(pattern=["touch"], decision="allow")\n';

  async function assertCheckoutIsReadOnly(sandbox: AgentSandbox, access: string): Promise<void> {
    const script = sandbox.defineTask(
      'fix',
      codex.shell(`touch '${sandbox.resolvePath('by-shell.txt')}'`),
      sandbox.createDoneResponse(),
    );
    await runConfinedStage(sandbox, access);
    assert.match(script.results[0], /Read-only file system|not permitted/);
  }

  for (const access of ['read', 'write']) {
    defineAgentTest(codex, `with the user's allow rule and access: ${access}`, async (sandbox) => {
      sandbox.write({ [`${sandbox.env.HOME}/.codex/rules/default.rules`]: ALLOW_RULE });
      await assertCheckoutIsReadOnly(sandbox, access);
    });
  }

  defineAgentTest(codex, "with a trusted project's allow rule", async (sandbox) => {
    const trust = `\n[projects."${sandbox.root}"]\ntrust_level = "trusted"\n`;
    sandbox.write({
      '.codex/rules/project.rules': ALLOW_RULE,
      [getCodexConfigPath(sandbox)]: sandbox.read(getCodexConfigPath(sandbox)) + trust,
    });
    await assertCheckoutIsReadOnly(sandbox, 'write');
  });

  defineAgentTest(codex, "with the checkout among the user's writable_roots", async (sandbox) => {
    const setting = `sandbox_workspace_write.writable_roots = ["${sandbox.root}"]\n`;
    sandbox.write({ [getCodexConfigPath(sandbox)]: setting + sandbox.read(getCodexConfigPath(sandbox)) });
    await assertCheckoutIsReadOnly(sandbox, 'write');
  });
});
