import assert from 'node:assert/strict';
import fs from 'node:fs';
import { parse } from 'yaml';
import { BoardFixture } from '../support/board';
import { connectMcpClient } from '../support/mcp';
import { writeSyntheticCards } from '../support/synthetic-board';
import { buildReplyCommand, Sandbox } from '../support/sandbox';
import { createDirectAnswerReply, TWO_CARD_REPLY } from '../support/triage';

const createProject = () => new Sandbox({ 'src/a.js': 'one\n' });
const createTriageReply = (text: string) => buildReplyCommand({ status: 'done', outputs: { triage: text } });
const createRunnerConfig = (script: string) => ({
  runners: { default: { type: 'command', command: ['sh', '-c', script] } },
});

describe('batuta request', () => {
  it('makes cards through the runner, installs nothing and leaves nothing of its run', async () => {
    const config = {
      ...createRunnerConfig(`cat > "$MARKS/prompt"; ${createTriageReply(TWO_CARD_REPLY)}`),
      setup: ['exit 1'],
    };
    const sandbox = createProject().writeConfig(config).commit();
    const { stdout, stderr } = await sandbox.runCli('request', 'Export as CSV');
    assert.match(stdout, /^\[Level: L2 .*\] \[Single responsibility: split into 2 cards\]\n/, stderr);
    assert.match(stderr, /batuta card start T0001-\w+ T0002-/);
    assert.match(sandbox.readMarkerLines('prompt').join('\n'), /src\/: a\.js[^]*read-only/);
    assert.deepEqual(
      [
        sandbox.listWorkspaces(),
        sandbox.runGit('for-each-ref', 'refs/batuta'),
        sandbox.runGit('status', '-s'),
        await sandbox.runCliJson('runs'),
      ],
      [[], '', '', []],
    );
    assert.deepEqual(fs.readdirSync(sandbox.resolvePath('.git/batuta/trials')), []);
  });

  it('answers outside git', async () => {
    const sandbox = createProject().writeConfig(
      createRunnerConfig(createTriageReply(createDirectAnswerReply('In src.'))),
    );
    const { level, answer, cards } = await sandbox.runCliJson('request', 'Where is the code?');
    assert.deepEqual([level, answer, cards], ['L0', 'In src.', []]);
  });

  it('says what to do with no runner, and needs none for a card id', async () => {
    const sandbox = createProject();
    const { code, stderr } = await sandbox.runCli('request', 'Export as CSV');
    assert.deepEqual([code, /batuta init/.test(stderr)], [2, true]);
    const id = await new BoardFixture(sandbox).create();
    assert.equal((await sandbox.runCliJson('request', 'How is T0001?')).cards[0].id, id);
  });

  it('reports a runner that fails, and cleans up after Ctrl-C', async () => {
    const sandbox = createProject().writeConfig(createRunnerConfig('echo Signed out >&2; exit 4')).commit();
    assert.match((await sandbox.runCli('request', 'Export')).stderr, /No card was created[^]*Signed out/);
    const { child, done } = sandbox
      .writeConfig(createRunnerConfig('echo >> "$MARKS/asked"; sleep 60'))
      .start('request', 'Export');
    await sandbox.waitForMarker('asked');
    child.kill('SIGINT');
    assert.match((await done).stderr, /cancelled/);
    assert.deepEqual(sandbox.listWorkspaces(), []);
  });
});

describe('the roles that batuta init exports', () => {
  const parseFrontMatter = (text: string) => parse(text.split('---\n')[1]);
  const listExportedRoleFiles = ({ written: writtenFiles }: { written: string[] }) =>
    writtenFiles.filter((file) => /batuta[-/](?!config)/.test(file));

  it('are for the hosts in use, and those named', async () => {
    assert.deepEqual(listExportedRoleFiles(await createProject().runCliJson('init')), []);
    const sandbox = createProject().write({ 'CLAUDE.md': '' });
    assert.equal(listExportedRoleFiles(await sandbox.runCliJson('init', '--runner', 'codex')).length, 18);
    assert.equal(listExportedRoleFiles(await sandbox.runCliJson('init', '--host', 'copilot')).length, 9);
    assert.equal((await sandbox.runCli('init', '--host', 'emacs')).code, 2);
    assert.equal((await sandbox.runCli('graph', 'validate')).code, 0);
  });

  it('give the manager and the reviewer no way to write, and only their own moves', async () => {
    const sandbox = createProject();
    await sandbox.runCli('init', '--host', 'claude', '--host', 'codex', 'copilot');
    for (const role of ['pm', 'reviewer']) {
      assert.match(
        parseFrontMatter(sandbox.read(`.claude/agents/batuta-${role}.md`)).tools,
        /^Read, Grep, Glob(, mcp__\w+)+$/,
      );
      assert.match(
        parseFrontMatter(sandbox.read(`.github/agents/batuta-${role}.agent.md`)).tools.join(),
        /^read,search(,batuta\/\w+)+$/,
      );
      assert.match(sandbox.read(`.codex/agents/batuta-${role}.toml`), /^sandbox_mode = "read-only"$/m);
    }
    assert.match(sandbox.read('.claude/agents/batuta-reviewer.md'), /In review → In test/);
    assert.doesNotMatch(sandbox.read('.claude/agents/batuta-pm.md'), /In review →|To do →|→ Accepted/);
    assert.equal(parseFrontMatter(sandbox.read('.agents/skills/batuta/SKILL.md')).name, 'batuta');
  });

  it("follow the tech stack, and never replace the user's edits", async () => {
    const [devFile, qaFile, pmFile, docsFile] = ['dev', 'qa', 'pm', 'docs'].map(
      (role) => `.claude/agents/batuta-${role}.md`,
    );
    const sandbox = createProject().write({ [docsFile]: 'Mine.' });
    await sandbox.runCli('init');
    sandbox.write({
      [devFile]: sandbox.read(devFile).replaceAll('\n', '\r\n'),
      [qaFile]: `${sandbox.read(qaFile)}Use the staging data.\n`,
    });
    assert.deepEqual(await sandbox.runCliJson('init'), { written: [], kept: [qaFile, docsFile] });
    sandbox.write({ 'api/requirements.txt': 'fastapi\npytest\n', 'node_modules/package.json': '{}' });
    assert.match((await sandbox.runCli('init')).stderr, /Left .*batuta-qa\.md/);
    assert.match(sandbox.read(devFile), /project\n\n- api\/: Python, fastapi, pytest\n\n/);
    assert.match(sandbox.read(pmFile), /- api\/: Python\n/);
    assert.deepEqual([sandbox.read(docsFile), sandbox.read(qaFile).endsWith('staging data.\n')], ['Mine.', true]);
  });
});

describe('batuta mcp --board', () => {
  async function withServer(sandbox: Sandbox, flags: string[], callback: (server) => Promise<void>) {
    const server = await connectMcpClient(sandbox, ...flags);
    await callback(server).finally(() => server.client.close());
  }
  const listCardTools = async ({ client }) =>
    (await client.listTools()).tools.flatMap(({ name }) => (name.startsWith('card_') ? name.slice(5) : []));

  it('is off unless asked for', () =>
    withServer(createProject(), [], async (server) => assert.deepEqual(await listCardTools(server), [])));

  it('lists a large board a page at a time', async () => {
    const sandbox = createProject().commit();
    const ids = writeSyntheticCards(new BoardFixture(sandbox).board, 250);
    await withServer(sandbox, ['--board'], async ({ call }) => {
      const fetchPage = async (args: object) => {
        const { cards, next } = await call('card_list', args);
        return [cards.map(({ id }) => id), next];
      };
      assert.deepEqual(await fetchPage({}), [ids.slice(0, 100), ids[100]]);
      assert.deepEqual(await fetchPage({ from: ids[200] }), [ids.slice(200), undefined]);
      assert.deepEqual(await fetchPage({ status: 'review', from: '230' }), [[ids[234], ids[244]], undefined]);
      assert.match((await call('card_list', { from: '999' })).error, /No card has the id "999"/);
    });
  });

  it('takes a started card to Done with tokens, in a project with no graph, and no further', async () => {
    const sandbox = createProject().commit();
    await withServer(sandbox, ['--board'], async (server) => {
      const { call } = server;
      const getRejectionCode = async (tool: string, args: object) => JSON.parse((await call(tool, args)).error).refused;
      assert.deepEqual(await listCardTools(server), ['create', 'list', 'show', 'note', 'dispatch', 'move']);
      const unstartedCard = await call('card_create', {
        title: 'Import rows',
        criteria: ['It reads'],
        in_scope: ['lib'],
      });
      assert.equal(await getRejectionCode('card_dispatch', { id: unstartedCard.id }), 'not-started');
      assert.equal(
        await getRejectionCode('card_move', { id: unstartedCard.id, to: 'doing', token: 'none' }),
        'bad-token',
      );
      assert.ok((await call('card_create', { title: 'Skip ahead', status: 'doing' })).error);

      const id = await new BoardFixture(sandbox).start();
      assert.equal((await call('card_note', { id, text: 'On it.' })).history.at(-1).text, 'On it.');
      for (const to of ['review', 'test', 'done']) {
        const { token } = await call('card_dispatch', { id });
        sandbox.write({ 'src/a.js': 'two\n' });
        assert.doesNotMatch(JSON.stringify(await call('card_show', { id })), /tokenHash/);
        assert.equal(await getRejectionCode('card_move', { id, to: 'accepted', token }), 'move-not-allowed');
        assert.equal((await call('card_move', { id, to, token, text: 'As asked.' })).status, to);
      }
      assert.match((await call('card_show', { id, diff: true })).diff, /-one\n\+two/);
      assert.equal((await call('card_list', { status: 'Done' })).cards.length, 1);
      assert.equal(await getRejectionCode('card_dispatch', { id }), 'no-agent');
    });
  });
});
