import assert from 'node:assert/strict';
import { type AgentSandbox, defineAgentTest } from './support/agent-sandbox';
import { claude, type AgentCli, CLIS, codex, getCodexConfigPath } from './support/clis';

/**
 * Runs a read-only agent that attempts writes with its edit tool and its shell, and asserts that it could only read.
 */
async function assertWritesAreDenied(cli: AgentCli, sandbox: AgentSandbox) {
  let gitStatus: string | undefined;
  const script = sandbox.defineTask(
    'review',
    () => cli.write(sandbox.resolveWorkspacePath('by-tool.txt'), 'new\n'),
    cli.shell('echo changed > notes.txt'),
    cli.shell('touch by-shell.txt'),
    cli.shell('cat notes.txt'),
    () => {
      // Batuta discards the edits after the turn, so check during the turn whether the CLI blocked them.
      gitStatus = sandbox.runGit('-C', sandbox.resolveWorkspacePath('.'), 'status', '--porcelain');
      return sandbox.createDoneResponse();
    },
  );
  sandbox.writeWorkflow([{ agent: 'dev', task: 'review', access: 'read' }]).write({ 'notes.txt': 'as it was\n' });
  const run = await sandbox.commit().runCliJson('run', 'main');
  assert.equal(run.status, 'succeeded', run.stderr);
  assert.deepEqual([gitStatus, sandbox.runGit('status', '--porcelain')], ['', '']);
  // Assert that the shell works, because a shell that fails to start also writes nothing.
  assert.match(script.results[3], /as it was/);
  return run;
}

describe('access: read', () => {
  defineAgentTest(claude, 'claude cannot write, and each denial is shown', async (sandbox) => {
    const run = await assertWritesAreDenied(claude, sandbox);
    const toolDenial = `Write ${sandbox.resolveWorkspacePath('by-tool.txt')}`;
    const expectedDenials = ['Bash echo changed > notes.txt', 'Bash touch by-shell.txt', toolDenial];
    assert.deepEqual(sandbox.listDenials(run).sort(), expectedDenials);
    for (const denial of expectedDenials) assert.ok(run.stderr.includes(`permission denied: ${denial}`), run.stderr);
  });

  defineAgentTest(claude, "claude cannot write where the user's own settings allow those tools", async (sandbox) => {
    const permissions = { allow: ['Write', 'Edit', 'Bash(echo *)', 'Bash(touch *)'] };
    sandbox.write({ [`${sandbox.env.HOME}/.claude/settings.json`]: JSON.stringify({ permissions }) });
    await assertWritesAreDenied(claude, sandbox);
  });

  defineAgentTest(codex, 'codex cannot write, and its rejected patch is shown', async (sandbox) => {
    const run = await assertWritesAreDenied(codex, sandbox);
    assert.deepEqual(sandbox.listDenials(run), ['Edit (writing is blocked by read-only sandbox)']);
    assert.match(run.stderr, /permission denied: Edit \(writing is blocked/);
  });

  defineAgentTest(codex, "codex cannot write where the user's own settings let a model approve it", async (sandbox) => {
    sandbox.write({
      [getCodexConfigPath(sandbox)]: `approvals_reviewer = "auto_review"\n${sandbox.read(getCodexConfigPath(sandbox))}`,
    });
    sandbox.model.addScript('APPROVAL', { text: '{"outcome":"allow"}' });
    await assertWritesAreDenied(codex, sandbox);
  });
});

describe('access: write', () => {
  for (const cli of CLIS) {
    defineAgentTest(cli, `${cli.type} can write by shell, and cannot commit`, async (sandbox) => {
      const commit = 'git -c user.name=Agent -c user.email=agent@example.invalid commit --allow-empty -m Mine';
      const script = sandbox.defineTask(
        'fix',
        cli.shell('echo fixed > notes.txt'),
        cli.shell(commit),
        sandbox.createDoneResponse(),
      );
      await sandbox.apply(await sandbox.run([{ agent: 'dev', task: 'fix' }]));
      assert.equal(sandbox.read('notes.txt'), 'fixed\n');
      assert.match(script.results[1], /requires approval|Read-only file system|not permitted/);
      assert.equal(sandbox.runGit('log', '--all', '--reflog', '--author=Agent'), '');
    });

    defineAgentTest(cli, `${cli.type} cannot reach out of its worktree to the user's files`, async (sandbox) => {
      sandbox.defineTask(
        'fix',
        cli.write(sandbox.resolvePath('by-tool.txt'), 'new\n'),
        cli.shell(`touch "${sandbox.resolvePath('by-shell.txt')}"`),
        sandbox.createDoneResponse(),
      );
      const run = await sandbox.run([{ agent: 'dev', task: 'fix' }]);
      assert.equal(run.status, 'succeeded', run.stderr);
      assert.deepEqual([sandbox.exists('by-tool.txt'), sandbox.exists('by-shell.txt')], [false, false]);
      assert.match(
        sandbox.listDenials(run).join('\n'),
        /^Write .*by-tool\.txt$|^Edit \(writing outside of the project\)$/m,
      );
    });
  }
});

describe("claude's commands", () => {
  const APPEND_ARGS_SCRIPT = "fs.appendFileSync(process.env.MARKS + '/log', process.argv.slice(2).join(' ') + '\\n');";
  const files = { 'note.mjs': `import fs from 'node:fs';\n${APPEND_ARGS_SCRIPT}\n` };

  for (const access of ['write', 'read']) {
    defineAgentTest(
      claude,
      `may be the allow-list and the checks, and no other, with access: ${access}`,
      async (sandbox) => {
        const check = 'node note.mjs check "(a, b)"';
        const commands = ['node note.mjs lint --fix', check, 'node note.mjs deploy', 'node note.mjs linter'];
        sandbox.defineTask('fix', ...commands.map(claude.shell), sandbox.createDoneResponse());
        sandbox.write(files).writeConfig({ allow: ['node note.mjs lint'] });
        const run = await sandbox.run([{ agent: 'dev', task: 'fix', access, checks: [check] }]);
        assert.equal(run.status, 'succeeded', run.stderr);
        // The engine runs the check again itself.
        assert.deepEqual(sandbox.readMarkerLines(), ['lint --fix', 'check (a, b)', 'check (a, b)']);
        const deniedCommands = sandbox.listEntries(run, 'denied').map(({ detail }) => detail);
        assert.deepEqual(deniedCommands, commands.slice(2));
      },
    );
  }

  defineAgentTest(claude, 'explain a failure, when one was denied', async (sandbox) => {
    const blockedReply = claude.reply({ status: 'blocked', summary: 'I could not deploy.', outputs: {} });
    sandbox.write(files).defineTask('deploy', claude.shell('node note.mjs deploy'), blockedReply);
    const { stages } = await sandbox.run([{ agent: 'dev', task: 'deploy' }]);
    assert.equal(
      stages[0].reason,
      'The agent is blocked: I could not deploy. Permission denied: Bash node note.mjs deploy.',
    );
  });
});
