import assert from 'node:assert/strict';
import fs from 'node:fs';
import { deriveWorktreeSetup } from '../../../src/app/setup/init';
import { openProject } from '../../../src/app/project/open';
import { selectTestsForChanges } from '../../../src/app/project/tests';
import { BoardFixture } from '../../support/board';
import { Sandbox } from '../../support/sandbox';

const createLoggingTestSource = (name: string) =>
  `require('fs').appendFileSync(process.env.MARKS + '/log', '${name}\\n'); require('../src/${name}.js');`;

describe('batuta test', () => {
  let sandbox: Sandbox;
  beforeEach(() => {
    sandbox = new Sandbox({
      'package.json': '{ "scripts": { "test": "node --test" } }',
      'src/cart.js': '',
      'src/tax.js': '',
      'src/util.js': '',
    });
    sandbox
      .write({
        'test/cart.test.js': createLoggingTestSource('cart'),
        'test/tax.test.js': createLoggingTestSource('tax'),
      })
      .commit();
  });
  const listPlannedCommands = async (...args: string[]) =>
    (await sandbox.runCliJson('test', '--dry-run', ...args)).map(({ command }) => [command].flat().join(' '));

  it('runs only the tests of what changed, and fails with them', async () => {
    assert.equal((await sandbox.write({ 'src/cart.js': 'throw new Error()' }).runCli('test')).code, 1);
    assert.deepEqual(sandbox.readMarkerLines(), ['cart']);
  });

  it('runs nothing for docs, and everything for --all, a core file or a file with no known test', async () => {
    assert.deepEqual(
      [
        await listPlannedCommands(),
        (await sandbox.write({ 'README.md': 'x' })) && (await listPlannedCommands()),
        await listPlannedCommands('--all'),
      ],
      [[], [], ['npm test']],
    );
    for (const file of ['src/util.js', 'tsconfig.json']) {
      sandbox.commit().write({ [file]: '{}' });
      assert.deepEqual(await listPlannedCommands(), ['npm test']);
    }
  });

  it('counts committed changes with --base, and runs everything after a deletion', async () => {
    sandbox.runGit('switch', '-c', 'work');
    sandbox.write({ 'src/tax.js': '1' }).commit();
    assert.deepEqual(
      [await listPlannedCommands(), await listPlannedCommands('--base', 'main')],
      [[], ['npm test -- ./test/tax.test.js']],
    );
    fs.rmSync(sandbox.resolvePath('test/cart.test.js'));
    assert.deepEqual(await listPlannedCommands('--base', 'main'), ['npm test']);
  });

  it("follows the config's globs", async () => {
    sandbox
      .writeConfig({ tests: { all: 'make check', some: ['make', 'one'], map: { 'src/util.*': 'test/t*.js' } } })
      .commit()
      .write({ 'src/util.js': '1' });
    assert.deepEqual(await listPlannedCommands(), ['make one ./test/tax.test.js']);
  });

  it('fails when a change breaks only the test of an importer', async () => {
    sandbox.write({ 'src/cart.js': "if (require('./tax').rate === 0) throw new Error();" }).commit();
    assert.equal((await sandbox.write({ 'src/tax.js': 'exports.rate = 0;' }).runCli('test')).code, 1);
  });

  it('finds packages below the root, but no ignored manifest or lockfile', async () => {
    const manifest = '{ "scripts": { "test": "jest" }, "devDependencies": { "jest": "*" } }';
    sandbox.write({ '.gitignore': 'scratch\npackage-lock.json\n', 'web/package.json': manifest, 'web/yarn.lock': '' });
    sandbox.write({ 'scratch/package.json': manifest, 'scratch/yarn.lock': '', 'package-lock.json': '{}' });
    sandbox.write({ 'web/requirements.txt': '', 'web/.venv/lib/site-packages/a/test_a.py': '' });
    assert.deepEqual(await listPlannedCommands('--all'), ['npm test', 'cd web && yarn test']);
    assert.deepEqual(deriveWorktreeSetup(openProject(sandbox.root)).setup.slice(0, 3), [
      'npm install --no-package-lock',
      'cd web && yarn install --frozen-lockfile',
      'cd web && python3 -m venv .venv',
    ]);
  });

  it('still runs a check that the change removed, and treats Markdown among the tests as code', async () => {
    const listCommands = async (root: string, path: string) =>
      (await selectTestsForChanges(openProject(root), [path], openProject(sandbox.root))).map(({ command }) => command);
    assert.deepEqual(await listCommands(new Sandbox({ 'package.json': '{}' }).commit().root, 'package.json'), [
      ['npm', 'test'],
    ]);
    assert.deepEqual(await listCommands(sandbox.root, 'test/fixtures/input.md'), [['npm', 'test']]);
    assert.deepEqual(await listCommands(sandbox.root, 'GUIDE.md'), []);
    sandbox.write({ 'test/guide.test.js': "require('fs').readFileSync('GUIDE.md');" });
    assert.deepEqual(await listCommands(sandbox.root, 'GUIDE.md'), [['npm', 'test']]);
  });

  it('has doctor verify each setup and check command without running it', async () => {
    const listResults = async () =>
      (await sandbox.runCliJson('doctor'))
        .filter(({ name }) => /^(setup|(default )?check)$/.test(name))
        .map(({ name, status, detail }) => [name, status, detail.split('\n').at(-1)]);
    assert.deepEqual(await listResults(), [['default check', 'ok', 'npm test']]);
    sandbox.writeConfig({
      setup: ['npm ci', 'cd web && npm ci'],
      board: { checks: ['npm test', 'npm run lint', 'CI=1 no-such-linter .', '.venv/bin/python -m pytest'] },
    });
    assert.deepEqual(await listResults(), [
      ['setup', 'error', 'package-lock.json does not exist.'],
      ['setup', 'error', 'The directory "web" does not exist.'],
      ['check', 'ok', 'npm test'],
      ['check', 'error', 'package.json has no "lint" script.'],
      ['check', 'error', '"no-such-linter" is not installed, not on PATH or not executable.'],
      ['check', 'ok', '.venv/bin/python -m pytest'],
    ]);
    assert.deepEqual(sandbox.readMarkerLines(), []);
  });

  it("is a card's default check when the config names no checks", async () => {
    const { token } = await sandbox.runCliJson(
      'card',
      'dispatch',
      await new BoardFixture(sandbox).start({ inScope: ['src'] }),
    );
    const { submission } = await sandbox
      .write({ 'src/tax.js': 'throw new Error()' })
      .runCliJson('card', 'move', '1', '--to', 'review', '--token', token, '--summary', 'All tests pass.');
    assert.deepEqual(
      submission.evidence.map(({ command, exitCode }) => [command, exitCode]),
      [['npm test -- ./test/tax.test.js', 1]],
    );
  });
});
