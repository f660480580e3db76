import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { getCardReadiness } from '../../../src/app/board/dispatch';
import { BoardFixture } from '../../support/board';
import { CLI_PATH, REPOSITORY_ROOT, Sandbox } from '../../support/sandbox';
import { spawnInTerminal } from '../../support/terminal';

const AGENT_COMMAND = `node "${path.join(REPOSITORY_ROOT, 'test/support/scripted-agent.mjs')}"`;

describe('batuta init and doctor', () => {
  it('writes starters that are healthy and run', async () => {
    const sandbox = new Sandbox();
    assert.equal((await sandbox.runCli('init', '--command', AGENT_COMMAND)).code, 0);
    const checks = await sandbox.runCliJson('doctor');
    assert.deepEqual(
      checks.filter(({ status }) => status !== 'ok').map(({ name, detail }) => [name, detail.split(':')[0]]),
      [['check', 'No check would run on a card']],
    );
    assert.equal((await sandbox.runCliJson('run', 'review')).outputs.report, 'report from merge');
    assert.equal(
      (await sandbox.runCliJson('run', 'story', '--input', 'request=CSV export')).outputs.verdict,
      'approve',
    );
  });

  it('says that the program of a shell line is missing, and lets a word of the shell be', async () => {
    const sandbox = new Sandbox();
    assert.match(
      (await sandbox.runCli('init', '--command', 'no-such-agent --fast')).stderr,
      /"no-such-agent" is not inst/,
    );
    assert.equal((await sandbox.runCli('doctor')).code, 1);
    await sandbox.runCli('init', '--command', 'cd tools && ./agent');
    assert.equal((await sandbox.runCli('doctor')).code, 0);
  });

  it('says that git is missing', async () => {
    const sandbox = new Sandbox().writeWorkflow([{ run: 'true' }]).commit();
    const options = { cwd: sandbox.root, env: { ...sandbox.env, PATH: '' }, encoding: 'utf8' } as const;
    assert.match(spawnSync(process.execPath, [CLI_PATH, 'graph', 'explain'], options).stderr, /^git is not installed/);
  });

  it('fails when its output cannot be written', () => {
    const sandbox = new Sandbox({ 'read-only': '' });
    const stdout = openSync(sandbox.resolvePath('read-only'), 'r');
    const options = { cwd: sandbox.root, env: sandbox.env, encoding: 'utf8' } as const;
    const { status, stderr } = spawnSync(process.execPath, [CLI_PATH, 'runs', '--json'], {
      ...options,
      stdio: [0, stdout],
    });
    closeSync(stdout);
    assert.deepEqual([status, /could not be written/.test(stderr)], [1, true]);
  });

  it('sets up the project around a subfolder, unless told to make one there', async () => {
    const sandbox = new Sandbox({ 'src/a.js': '' });
    const initInSubdirectory = (...flags: string[]) =>
      execFileSync(process.execPath, [CLI_PATH, 'init', ...flags], {
        cwd: sandbox.resolvePath('src'),
        env: sandbox.env,
        stdio: 'pipe',
      });
    await sandbox.runCli('init');
    initInSubdirectory('--command', 'my-agent');
    assert.deepEqual(
      [sandbox.exists('src/.batuta'), /my-agent/.test(sandbox.read('.batuta/config.yaml'))],
      [false, true],
    );
    initInSubdirectory('--here');
    assert.ok(sandbox.exists('src/.batuta/config.yaml'));
  });

  it('names a config that is misnamed, and runs nothing without it', async () => {
    const sandbox = new Sandbox({ '.batuta/config.yml': 'limits: { parallel: 1 }\n' }).writeWorkflow([{ run: 'true' }]);
    const { code, stderr } = await sandbox.runCli('run', 'main');
    assert.equal(code, 2);
    assert.match(stderr, /Rename this file to \.batuta\/config\.yaml[^]*: \.batuta\/config\.yml has an error/);
  });

  it('suggests a first card that can be started, and says what one lacks', async () => {
    const sandbox = new Sandbox().commit();
    const { stderr } = await sandbox.runCli('init', '--command', 'true');
    const flags = /batuta card create (.*)/.exec(stderr)![1].replaceAll('"…"', 'Greeting').split(' ');
    await sandbox.commit().runCli('card', 'create', ...flags);
    await sandbox.runCli('card', 'create', '--title', 'Add a farewell');
    const [completeReadiness, incompleteReadiness] = ['1', '2'].map((id) =>
      getCardReadiness(new BoardFixture(sandbox).board, new BoardFixture(sandbox).board.getCard(id)),
    );
    assert.deepEqual([completeReadiness.missing, incompleteReadiness.missing], [[], ['criteria', 'files in scope']]);
    assert.match(
      (await sandbox.runCli('card', 'start', '2')).stderr,
      /batuta card edit T0002 --criteria "…" --in-scope/,
    );
  });

  it('picks no runner unasked', async () => {
    const sandbox = new Sandbox();
    assert.match((await sandbox.runCli('init')).stderr, /No runner is set/);
    assert.equal((await sandbox.runCli('run', 'review')).code, 2);
  });

  it("replaces and hides none of the user's files, and keeps the config's comments", async () => {
    const userFiles = { '.aios-core/agents/dev.md': 'Mine.', '.aiox-core/development/tasks/qa-gate.md': 'Mine too.' };
    const sandbox = new Sandbox({ ...userFiles, '.batuta/config.yaml': '# Ours.\nlimits: { parallel: 2 }\n' });
    await sandbox.runCli('init', '--runner', 'codex');
    assert.deepEqual(
      [sandbox.read('.aios-core/agents/dev.md'), sandbox.exists('.aios-core/tasks/qa-gate.md')],
      ['Mine.', false],
    );
    assert.match(sandbox.read('.batuta/config.yaml'), /^# Ours/);
    assert.deepEqual(parse(sandbox.read('.batuta/config.yaml')), {
      limits: { parallel: 2 },
      runners: { default: { type: 'codex' } },
    });
    assert.deepEqual((await sandbox.runCliJson('init', '--runner', 'codex')).written, []);
  });

  it('asks for the runner and the allow-list at a terminal', async () => {
    const sandbox = new Sandbox({ 'package.json': '{ "scripts": { "test": "x", "lint": "y" } }' });
    const terminal = spawnInTerminal(sandbox, 'init');
    await terminal.answer(/Choose 1-/, '1');
    await terminal.answer(/npm test, npm run lint\?/, 'y');
    assert.equal(await terminal.done, 0);
    const { runners, allow } = parse(sandbox.read('.batuta/config.yaml'));
    assert.deepEqual([runners, allow], [{ default: { type: 'claude' } }, ['npm test', 'npm run lint']]);
  });
});
