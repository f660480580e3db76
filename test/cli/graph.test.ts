import assert from 'node:assert/strict';
import fs from 'node:fs';
import { CHOREOGRAPHY_PATH, SHOP_PROJECT_FILES } from '../support/choreography';
import { connectMcpClient } from '../support/mcp';
import { Sandbox } from '../support/sandbox';

const EXPORT_FILE = 'docs/_meta/agent-graph.generated.json';
const INVALID_MANIFEST_FILES = { '.agents/qa.agent.yaml': 'id: qa\nskills: [a\n' };

describe('batuta graph', () => {
  let sandbox: Sandbox;
  beforeEach(
    () =>
      (sandbox = new Sandbox({
        ...SHOP_PROJECT_FILES,
        [CHOREOGRAPHY_PATH]: `\uFEFF${SHOP_PROJECT_FILES[CHOREOGRAPHY_PATH]}`,
      }).commit()),
  );

  it('exports the same bytes in any locale, rewrites nothing that is current, and prints without writing', async () => {
    const printedJson = (await sandbox.runCli('graph', 'export', '--json')).stdout;
    assert.equal(sandbox.runGit('status', '--short'), '');
    Object.assign(sandbox.env, { LC_ALL: 'tr_TR.UTF-8', TZ: 'Asia/Tokyo' });
    assert.equal((await sandbox.runCli('graph', 'export', '--likec4')).stdout.match(/^wrote/gm)!.length, 3);
    assert.equal(sandbox.read(EXPORT_FILE), printedJson);
    const { ino, mtimeMs } = fs.statSync(sandbox.resolvePath(EXPORT_FILE));
    assert.equal((await sandbox.runCli('graph', 'export')).stdout.match(/^unchanged/gm)!.length, 3);
    assert.deepEqual(
      ((fileStats) => [fileStats.ino, fileStats.mtimeMs])(fs.statSync(sandbox.resolvePath(EXPORT_FILE))),
      [ino, mtimeMs],
    );
  });

  it('keeps a good export when a manifest breaks, and still answers from the rest', async () => {
    await sandbox.runCli('graph', 'export');
    const validExport = sandbox.read(EXPORT_FILE);
    const rejectedExport = await sandbox.write(INVALID_MANIFEST_FILES).runCli('graph', 'export');
    assert.match(rejectedExport.stderr, /qa\.agent\.yaml:\d+:\d+: error: Broken YAML[^]*Nothing was exported/);
    const explanation = await sandbox.runCliJson('graph', 'explain', 'db/schema.sql');
    assert.deepEqual(
      [rejectedExport.code, sandbox.read(EXPORT_FILE), explanation.code, explanation.operational_agents],
      [1, validExport, 1, ['backend']],
    );
  });

  it('names an export that cannot be written, and leaves no draft of it', async () => {
    const { code, stderr } = await sandbox.write({ [`${EXPORT_FILE}/in-the-way`]: '' }).runCli('graph', 'export');
    assert.match(stderr, /^docs\/_meta\/agent-graph\.generated\.json could not be written/);
    assert.deepEqual([code, fs.readdirSync(sandbox.resolvePath('docs/_meta'))], [1, ['agent-graph.generated.json']]);
  });

  it('reads a linked folder once, wherever links lead from there', async () => {
    const { stats } = await sandbox.runCliJson('graph', 'export');
    sandbox.write({ 'shared/extra.agent.yaml': 'id: extra\n' });
    const links = {
      '.agents/linked': 'shared',
      '.agents/self': '.agents',
      '.agents/top': '',
      'shared/back': '.agents',
      '.agents/twice': 'shared',
      'docs/specs/latest': 'docs/specs',
    };
    for (const [link, target] of Object.entries(links))
      fs.symlinkSync(sandbox.resolvePath(target), sandbox.resolvePath(link), 'junction');
    assert.deepEqual((await sandbox.runCliJson('graph', 'export')).stats, { ...stats, agents: stats.agents + 1 });
  });

  for (const directory of ['.agents/more', '.skills'])
    it(`keeps a good export when ${directory} is a link to a folder that has gone`, async () => {
      sandbox.write({ [`${directory}/notes.md`]: '' });
      fs.renameSync(sandbox.resolvePath(directory), sandbox.resolvePath('../away'));
      fs.symlinkSync(sandbox.resolvePath('../away'), sandbox.resolvePath(directory), 'junction');
      assert.equal((await sandbox.runCli('graph', 'export')).code, 0);
      const validExport = sandbox.read(EXPORT_FILE);
      fs.rmSync(sandbox.resolvePath('../away'), { recursive: true });
      const { code, stderr } = await sandbox.runCli('graph', 'export');
      assert.ok(stderr.startsWith(`${directory}:1:1: error: This is a link that leads nowhere.`), stderr);
      assert.deepEqual([code, sandbox.read(EXPORT_FILE)], [1, validExport]);
    });

  it('corrects wrong statistics in an export, through a link and keeping its mode', async () => {
    await sandbox.runCli('graph', 'export');
    const validExport = sandbox.read(EXPORT_FILE);
    sandbox.write({ 'site/graph.json': validExport.replace(/"agents": \d+/, '"agents": 99') });
    fs.chmodSync(sandbox.resolvePath('site/graph.json'), 0o600);
    fs.rmSync(sandbox.resolvePath(EXPORT_FILE));
    fs.symlinkSync(sandbox.resolvePath('site/graph.json'), sandbox.resolvePath(EXPORT_FILE));
    assert.equal((await sandbox.runCliJson('graph', 'validate', '--strict')).code, 1);
    await sandbox.runCli('graph', 'export');
    assert.deepEqual(
      [sandbox.read('site/graph.json'), fs.statSync(sandbox.resolvePath(EXPORT_FILE)).mode & 0o777],
      [validExport, 0o600],
    );
  });

  it('does not export over JSON that is about something else', async () => {
    sandbox.write({ '.batuta/config.yaml': 'graph: { output: package }', 'package.json': '{ "name": "shop" }' });
    assert.match((await sandbox.runCli('graph', 'export')).stderr, /package\.json is not a graph/);
    assert.deepEqual([sandbox.read('package.json'), sandbox.exists('package.mmd')], ['{ "name": "shop" }', false]);
  });

  it('validates, and with --strict fails on a warning', async () => {
    const getValidationExitCodes = async () => [
      (await sandbox.runCliJson('graph', 'validate')).code,
      (await sandbox.runCliJson('graph', 'validate', '--strict')).code,
    ];
    assert.deepEqual(await getValidationExitCodes(), [0, 1]);
    await sandbox.runCli('graph', 'export');
    assert.deepEqual(await getValidationExitCodes(), [0, 0]);
    sandbox.write({ [CHOREOGRAPHY_PATH]: SHOP_PROJECT_FILES[CHOREOGRAPHY_PATH].replace('[backend]', '[bakend]') });
    const { ok, errors } = await sandbox.runCliJson('graph', 'validate');
    assert.deepEqual(
      [ok, errors],
      [false, ['.agents/choreography.yaml:14:14: error: No agent is named "bakend". Did you mean "backend"?']],
    );
  });

  it('gives one answer however a path is written, and refuses one outside the project', async () => {
    fs.symlinkSync(sandbox.root, sandbox.resolvePath('../link'));
    const file = 'src/billing/new.ts';
    for (const path of [
      file,
      `./${file}`,
      '.\\src\\billing\\new.ts',
      sandbox.resolvePath(file),
      sandbox.resolvePath(`../link/${file}`),
      'src/billing/',
    ])
      assert.deepEqual((await sandbox.runCliJson('graph', 'explain', path)).matched_rules, ['payments'], path);
    assert.equal((await sandbox.runCli('graph', 'explain', '../elsewhere.sql')).code, 2);
    sandbox.root = sandbox.resolvePath('src');
    assert.deepEqual((await sandbox.runCliJson('graph', 'explain', 'billing/new.ts')).paths, [file]);
  });

  it('finds a file whose name has a decomposed accent, outside git too', async () => {
    sandbox = new Sandbox({ ...SHOP_PROJECT_FILES, 'more/cafe\u0301.sql': '' });
    assert.deepEqual((await sandbox.runCliJson('graph', 'explain', 'more')).paths, ['more/caf\u00e9.sql']);
  });

  it('explains what is uncommitted, and a branch as a pull request', async () => {
    sandbox.runGit('switch', '-c', 'work');
    sandbox.write({ 'db/new.sql': '' }).commit().write({ 'docs/specs/notes.md': '' });
    const getMatchedRules = async (...args) => (await sandbox.runCliJson('graph', 'explain', ...args)).matched_rules;
    assert.deepEqual(
      [await getMatchedRules(), await getMatchedRules('--base', 'main')],
      [['specs'], ['payments', 'specs', 'always']],
    );
  });

  it('answers the reverse questions in words, and says when there is no graph', async () => {
    const getGraphOutput = async (...args) =>
      (({ stdout, stderr }) => stdout + stderr)(await sandbox.runCli('graph', ...args));
    assert.match(
      await getGraphOutput('agent', 'backend'),
      /Rules\n {2}payments[^]*no-secrets: true, enforced by checks\.yaml/,
    );
    assert.match(await getGraphOutput('agent', 'bakend'), /Did you mean "backend"/);
    assert.match(await getGraphOutput('test', 'RefundTests'), /refunds 1\.10/);
    assert.match(await getGraphOutput('coverage'), /^1 of 3 rules with a skill \(33%\)/);
    sandbox = new Sandbox();
    assert.match(await getGraphOutput('export'), /There is no graph/);
    await sandbox.runCli('init', '--runner', 'none');
    assert.match(await getGraphOutput('agent', 'qa'), /Workflows\n {2}\w/);
    assert.match(await getGraphOutput('task', 'review-code'), /^Workflows\n {2}\w/);
  });

  it('is served read-only over MCP, always from the current sources', async () => {
    const { client, call } = await connectMcpClient(sandbox);
    try {
      const { tools } = await client.listTools();
      assert.deepEqual([tools.length, tools.every(({ annotations }) => annotations?.readOnlyHint)], [9, true]);
      const path = '.\\db\\new.sql';
      assert.deepEqual(await call('agents_for_path', { path }), {
        path,
        matched_rules: ['payments'],
        operational_agents: ['backend'],
        domain_consults: ['finance'],
        skills: ['review-schema'],
      });
      assert.match(
        (await call('explain_path', { path })).explanation,
        /glob \*\*\/\*\.sql {2}\.agents\/choreography\.yaml:5/,
      );
      assert.deepEqual((await call('explain_change', { paths: ['a', path], pull_request: true })).matched_rules, [
        'payments',
        'always',
      ]);
      assert.deepEqual((await call('paths_for_agent', { agent: 'qa' })).paths, ['**']);
      assert.equal((await call('guardrails_for_agent', { agent: 'backend' })).guardrails.length, 3);
      assert.equal((await call('criteria_for_test', { test: 'Tests' })).criteria.length, 2);
      assert.equal((await call('workflows_for_task', { task: 'none' })).exists, false);
      assert.deepEqual((await call('coverage')).specs_with_a_test, { count: 1, of: 1 });
      assert.match((await call('agents_for_path')).error, /path/);
      assert.match((await call('agents_for_path', { path: '../x' })).error, /outside the project/);

      const [{ uri }] = (await client.listResources()).resources;
      assert.equal(
        (await client.readResource({ uri })).contents[0].text,
        (await sandbox.runCli('graph', 'export', '--json')).stdout,
      );
      assert.equal(sandbox.runGit('status', '--short'), '');
      sandbox.write({ '.agents/qa.agent.yaml': 'id: qa\nskills: [run-tests]\n' });
      assert.deepEqual((await call('skills_for_agent', { agent: 'qa' })).skills, ['run-tests']);
      sandbox.write(INVALID_MANIFEST_FILES);
      assert.match((await call('agents_for_path', { path })).could_not_read[0], /qa\.agent\.yaml/);
      await assert.rejects(client.readResource({ uri }), /qa\.agent\.yaml/);
    } finally {
      await client.close();
    }
  });
});
