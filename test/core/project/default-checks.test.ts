import assert from 'node:assert/strict';
import { detectPackages, listAllowedCommands, listSetupCommands } from '../../../src/core/project/packages';
import type { DetectionOptions, DetectedPackage } from '../../../src/core/project/packages/package';
import { SourceTree } from '../../../src/core/project/packages/source-tree';
import { selectTestRuns, type TestStack } from '../../../src/core/project/related-tests';
import { createStacks } from '../../../src/core/project/stacks';
import { formatCommand } from '../../../src/core/plan/plan';

type Files = Record<string, string>;

function detectFixturePackages(
  files: Files,
  projectDirectory = '',
  options?: Partial<DetectionOptions>,
): DetectedPackage[] {
  const tree = new SourceTree(Object.keys(files), projectDirectory, (path) => files[path] ?? '');
  return detectPackages(tree, { isWindows: false, ...options });
}

const listChecks = (packages: DetectedPackage[]): string[] =>
  createStacks(packages, {}).map(({ all }) => formatCommand(all));
const createManifest = (test?: string, fields: object = {}): string => JSON.stringify({ scripts: { test }, ...fields });
const createNodeFiles = (test?: string, fields?: object): Files => ({ 'package.json': createManifest(test, fields) });

const PLACEHOLDER = 'echo "Error: no test specified" && exit 1';
const JEST = createNodeFiles('jest');
const PNPM_WORKSPACE = {
  ...createNodeFiles(),
  'pnpm-lock.yaml': '',
  'pnpm-workspace.yaml': 'packages: ["packages/*", "!packages/old"]',
  'packages/a/package.json': createManifest('jest'),
  'packages/b/package.json': createManifest(PLACEHOLDER),
  'packages/old/package.json': createManifest('jest'),
};
const PYTEST_FILE = { 'tests/test_a.py': 'def test_a(): pass' };
const UNITTEST_TEXT = 'import unittest\nclass A(unittest.TestCase):\n  def test_a(self): pass';
const PROJECT = '[build-system]\n[project]\nname = "a"\n';
const VENV = 'python3 -m venv .venv';
const PIP = '.venv/bin/python -m pip install';
const VENV_PYTEST = '.venv/bin/python -m pytest';
const REACTOR = { 'pom.xml': '<module>a</module>', 'a/pom.xml': '', mvnw: '' };

describe('default setup and checks', () => {
  // prettier-ignore
  const cases: [name: string, files: Files, setup: string[], checks: string[], projectDirectory?: string][] = [
    ['npm', { ...JEST, 'package-lock.json': '' }, ['npm ci'], ['npm test']],
    ['npm without a lockfile', createNodeFiles('jest', { dependencies: { a: '1' } }), ['npm install --no-package-lock'], ['npm test']],
    ['packageManager over a stale lockfile', { ...createNodeFiles('jest', { packageManager: 'pnpm@10.0.0' }), 'yarn.lock': '' }, ['pnpm install'], ['pnpm test']],
    ['Yarn classic', { ...JEST, 'yarn.lock': '' }, ['yarn install --frozen-lockfile'], ['yarn test']],
    ['Yarn Berry', { ...JEST, 'yarn.lock': '__metadata:\n' }, ['yarn install --immutable'], ['yarn test']],
    ['Bun with a script', { ...JEST, 'bun.lockb': '' }, ['bun install --frozen-lockfile'], ['bun run test']],
    ["Bun's own runner", { ...createNodeFiles(), 'bun.lock': '', 'a.test.ts': '' }, ['bun install --frozen-lockfile'], ['bun test']],
    ["npm's placeholder", createNodeFiles(PLACEHOLDER), [], []],
    ['a malformed manifest', { 'package.json': '{', 'pyproject.toml': '[' }, [], []],
    ['a runner that watches by default', createNodeFiles('vitest'), ['npm install --no-package-lock'], ['npm test -- --run']],
    ['a watch flag', createNodeFiles('jest --watchAll --silent'), ['npm install --no-package-lock'], ['npm exec --no -- jest --silent']],
    ['a disabled watch flag', createNodeFiles('jest --watchAll=false'), ['npm install --no-package-lock'], ['npm test']],
    ['a watch script beside a CI script', createNodeFiles('', { scripts: { test: 'npm run w', w: 'jest --watch', 'test:ci': 'jest' } }), ['npm install --no-package-lock'], ['npm run test:ci']],
    ['an unknown watcher', createNodeFiles('nodemon run.js'), [], []],
    ['a workspace with a root script', { ...PNPM_WORKSPACE, ...JEST }, ['pnpm install --frozen-lockfile'], ['pnpm test']],
    ['a workspace without a root script', PNPM_WORKSPACE, ['pnpm install --frozen-lockfile'], ['cd packages/a && pnpm test']],
    ['a member of a workspace', PNPM_WORKSPACE, ['cd ../.. && pnpm install --frozen-lockfile'], ['pnpm test'], 'packages/a'],
    ['a directory of members', PNPM_WORKSPACE, ['cd old && npm install --no-package-lock', 'cd .. && pnpm install --frozen-lockfile'], ['cd old && npm test', 'cd a && pnpm test'], 'packages'],
    ['a member that imports build output', {
      ...PNPM_WORKSPACE,
      'packages/a/package.json': createManifest('jest', { dependencies: { b: 'workspace:*' } }),
      'packages/b/package.json': JSON.stringify({ name: 'b', main: 'dist/index.js', scripts: { build: 'tsc' } }),
    }, ['pnpm install --frozen-lockfile'], ['cd packages/b && pnpm run build', 'cd packages/a && pnpm test']],
    ['packages below the root', {
      'my web/package.json': createManifest('jest'), 'my web/package-lock.json': '', 'api/requirements.txt': '', 'api/test_a.py': '',
      'examples/x/package.json': createManifest('jest'), 'examples/x/yarn.lock': '', 'docs/requirements.txt': '',
    }, ['cd "my web" && npm ci', `cd api && ${VENV}`, `cd api && ${PIP} -r requirements.txt pytest`], ['cd "my web" && npm test', `cd api && ${VENV_PYTEST}`]],
    ['uv with a dev group', { ...PYTEST_FILE, 'uv.lock': '', 'pyproject.toml': `${PROJECT}[dependency-groups]\ndev = ["pytest"]` }, ['uv sync --frozen'], ['uv run --frozen pytest']],
    ['uv with a test group', { ...PYTEST_FILE, 'uv.lock': '', 'pyproject.toml': `${PROJECT}[dependency-groups]\ntest = ["pytest"]\ndocs = ["sphinx"]` }, ['uv sync --frozen --group=test'], ['uv run --frozen --group=test pytest']],
    ['uv with an extra', { ...PYTEST_FILE, 'uv.lock': '', 'pyproject.toml': `${PROJECT}optional-dependencies.qa = ["pytest>=8"]` }, ['uv sync --frozen --extra=qa'], ['uv run --frozen --extra=qa pytest']],
    ['a uv application without pytest', { ...PYTEST_FILE, 'app.py': '', 'uv.lock': '', 'pyproject.toml': '[project]' }, ['uv sync --frozen'], ['uv run --frozen --with=pytest python -m pytest']],
    ['a uv workspace', { 'uv.lock': '', 'pyproject.toml': '[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.pytest]\n[dependency-groups]\ndev = ["pytest"]', 'libs/a/pyproject.toml': PROJECT, 'libs/a/test_a.py': '' }, ['uv sync --frozen --all-packages'], ['uv run --frozen --all-packages python -m pytest']],
    ['Poetry with an optional group', { ...PYTEST_FILE, 'pyproject.toml': '[tool.poetry.group.test]\noptional = true\ndependencies.pytest = "*"' }, ['poetry install --with=test'], ['poetry run pytest']],
    ['pip with an extra', { ...PYTEST_FILE, 'pyproject.toml': `${PROJECT}optional-dependencies.test = ["pytest"]` }, [VENV, `${PIP} -e ".[test]" pytest`], [VENV_PYTEST]],
    ['unittest', { 'requirements.txt': '', 'tests/test_a.py': UNITTEST_TEXT }, [VENV, `${PIP} -r requirements.txt`], ['.venv/bin/python -m unittest discover -s tests']],
    ['tests that unittest would miss', { 'pytest.ini': '', 'a/test_a.py': UNITTEST_TEXT, 'b/test_b.py': UNITTEST_TEXT }, [VENV, `${PIP} pytest`], [VENV_PYTEST]],
    ['Django', { 'manage.py': 'import django', 'shop/tests.py': '' }, [VENV], ['.venv/bin/python manage.py test']],
    ['a pyproject.toml that only configures a linter', { 'pyproject.toml': '[tool.ruff]' }, [], []],
    ['a Go workspace', { 'go.work': '', 'a/go.mod': '', 'a/go.sum': '', 'a/a.go': '', 'b/go.mod': '', 'b/b.go': '' }, ['cd a && go mod download'], ['cd a && go test ./...', 'cd b && go test ./...']],
    ['a directory in a Go module', { 'go.mod': '', 'a/a.go': '' }, [], ['go test ./...'], 'a'],
    ['a Cargo workspace', { 'Cargo.toml': '[workspace]', 'a/Cargo.toml': '' }, ['cargo fetch'], ['cargo test --workspace']],
    ['a Maven wrapper', REACTOR, [], ['./mvnw test --batch-mode']],
    ['a Maven module', REACTOR, [], ['cd .. && ./mvnw test --batch-mode --projects a --also-make'], 'a'],
    ['Gradle', { 'settings.gradle.kts': '', 'a/build.gradle.kts': '' }, [], ['gradle test --no-daemon']],
    ['a Gradle subproject', { gradlew: '', 'settings.gradle': '', 'a/build.gradle': '' }, [], ['../gradlew test --no-daemon'], 'a'],
  ];
  for (const [name, files, setup, checks, projectDirectory] of cases)
    it(`are derived for ${name}`, () => {
      const packages = detectFixturePackages(files, projectDirectory);
      assert.deepEqual({ setup: listSetupCommands(packages), checks: listChecks(packages) }, { setup, checks });
      const allowedCommands = listAllowedCommands(packages);
      for (const check of checks)
        assert.ok(
          allowedCommands.some((command) => check.startsWith(command)),
          check,
        );
    });

  it('use the interpreter on PATH in a checkout without a virtual environment', () => {
    assert.deepEqual(listChecks(detectFixturePackages(PYTEST_FILE, '', { exists: () => false })), [
      'python3 -m pytest',
    ]);
  });

  it("use Windows' paths there", () => {
    const packages = detectFixturePackages({ ...PYTEST_FILE, 'build.gradle': '', 'gradlew.bat': '' }, '', {
      isWindows: true,
    });
    assert.deepEqual(
      packages.map(({ check }) => check?.[0]),
      ['.venv\\Scripts\\python.exe', '.\\gradlew.bat'],
    );
  });
});

describe('test selection', () => {
  const sources: Files = {
    ...JEST,
    'src/tax.js': '',
    'src/cart.js': "require('./tax')",
    'src/user.js': '',
    'test/tax.test.js': "require('../src/tax')",
    'test/cart.test.js': "require('../src/cart')",
    'test/user.test.js': "require('../src/user')",
  };
  const python = { 'pytest.ini': '', 'rates.py': '', 'tests/test_b.py': 'import rates\ndef test_b(): pass' };
  const USER = 'src/user.js';
  const ALL = ['npm test'];
  // prettier-ignore
  const cases: [name: string, files: Files, changedPath: string, expected: string[], settings?: Partial<TestStack>][] = [
    ["a source's tests and its importers'", {}, 'src/tax.js', ['npm test -- ./test/cart.test.js ./test/tax.test.js']],
    ['a changed test, with no separator for pnpm', { 'pnpm-lock.yaml': '' }, 'test/user.test.js', ['pnpm test ./test/user.test.js']],
    ['all for a compound script', createNodeFiles('jest && eslint'), USER, ALL],
    ['all for a script that names files', createNodeFiles('mocha test/*.js'), USER, ALL],
    ['all for a runner with a config', { 'jest.config.js': '' }, USER, ALL],
    ['all for a file that the runner does not collect', { 'test/helper.js': '' }, 'test/helper.js', ALL],
    ['all for a name that is a pattern', { 'test/[id].test.js': '' }, 'test/[id].test.js', ALL],
    ['all for a deleted source', {}, 'src/deleted.js', ALL],
    ['all for a deleted test', {}, 'test/deleted.test.js', ALL],
    ['all for a source behind an index', { 'src/index.js': "require('./user')" }, USER, ALL],
    ['all for a source behind an alias', { 'tsconfig.json': '"src/user.js"' }, USER, ALL],
    ['all for a source that an entry point imports', { 'server.js': "require('./src/user')" }, USER, ALL],
    ['all for a test with an unusual name', { 'test/unit/user.js': "require('../../src/user')" }, USER, ALL],
    ['all when modules are loaded dynamically', { 'src/load.js': 'require(name)' }, USER, ALL],
    ['all for a data file', { 'src/user.json': '' }, 'src/user.json', ALL],
    ['only the stack that has affected tests', python, 'rates.py', [`${VENV_PYTEST} ./tests/test_b.py`]],
    ['all of pytest when its config selects files', { ...python, 'pytest.ini': 'testpaths = x' }, 'rates.py', [VENV_PYTEST]],
    ['all of pytest for a module without a test case', { ...python, 'tests/test_c.py': '' }, 'tests/test_c.py', [VENV_PYTEST]],
    ['all when a mapped glob matches nothing', {}, USER, ALL, { map: { 'src/**': ['none/**'] } }],
    ['nothing for a source that is mapped to nothing', {}, USER, [], { map: { 'src/**': [] } }],
  ];
  for (const [name, overrides, changedPath, expected, settings = {}] of cases)
    it(`runs ${name}`, () => {
      const files = { ...sources, ...overrides };
      const stacks = createStacks(detectFixturePackages(files), settings);
      const runs = selectTestRuns(stacks, [changedPath], Object.keys(files), () => new Map(Object.entries(files)));
      assert.deepEqual(
        runs.map(({ command }) => formatCommand(command)),
        expected,
      );
    });
});
