import assert from 'node:assert/strict';
import fs from 'node:fs';
import { isBuildOutput } from '../../../src/core/project/build-output';
import { getWorkspacesDirectory } from '../../../src/system/fs/state-directory';
import { createEnvironmentFactory } from '../../../src/system/workspaces/environment';
import { reservePortRange } from '../../../src/system/workspaces/ports';
import { Sandbox } from '../../support/sandbox';
import { runShell, setEnvironment } from '../../support/workspace';

async function createStageEnvironment(sandbox: Sandbox, variables: NodeJS.ProcessEnv): Promise<NodeJS.ProcessEnv> {
  setEnvironment({ ...sandbox.env, ...variables });
  return (await createEnvironmentFactory(sandbox.root, sandbox.root, []))(sandbox.resolvePath('../workspace'));
}

describe("a workspace's environment", () => {
  afterEach(() => setEnvironment());

  it('has each path into the checkout redirected, also when a link spells it or it does not exist yet', async () => {
    const sandbox = new Sandbox({ 'bin/tool': '' }).commit();
    fs.symlinkSync(sandbox.root, sandbox.resolvePath('../link'));
    const createVariables = (checkout: string): Record<string, string> => ({
      PATH: `${checkout}/bin:${checkout}/node_modules/.bin:${sandbox.env.PATH}`,
      PROJECT_ROOT: checkout,
      CARGO_TARGET_DIR: `${checkout}/target`,
      JAVA_OPTS: `-Droot=${checkout} -Dlog="${checkout}/log" -Xmx1g`,
      CFLAGS: `-I${checkout}/include -I/usr/include -L${checkout}/lib`,
      DATABASE_URL: `sqlite:///${checkout}/dev.db`,
    });
    const unchangedVariables = {
      SIBLINGS: `${sandbox.root}-old/bin:${sandbox.root} copy/bin:/mnt${sandbox.root}`,
      XDG_CACHE_HOME: sandbox.resolvePath('cache'),
    };
    const expectedVariables = { ...createVariables(sandbox.resolvePath('../workspace')), ...unchangedVariables };
    for (const checkout of [sandbox.root, sandbox.resolvePath('../link')]) {
      const variables = { ...createVariables(checkout), ...unchangedVariables, GIT_INDEX_FILE: `${checkout}/index` };
      const env = await createStageEnvironment(sandbox, variables);
      for (const [name, expectedValue] of Object.entries(expectedVariables)) assert.equal(env[name], expectedValue);
      assert.equal(env.GIT_INDEX_FILE, undefined);
    }
  });

  for (const { name, location, isActive } of [
    { name: 'an active virtual environment in the checkout', location: '.venv', isActive: true },
    { name: 'an active virtual environment elsewhere', location: '../venv', isActive: true },
    { name: 'an interpreter that is only on PATH', location: '../venv', isActive: false },
  ])
    it(`does not import the checkout through an editable install in ${name}`, async () => {
      const sandbox = new Sandbox({
        'api/pyproject.toml': '',
        'api/calc.py': 'print("checkout")',
        '../workspace/api/calc.py': 'print("workspace")',
      }).commit();
      const directory = sandbox.resolvePath(location);
      // The .pth file is what `pip install -e` writes.
      runShell(sandbox, `python3 -m venv --without-pip ${location}`);
      const [siteDirectory] = fs.globSync(`${directory}/lib/python*/site-packages`);
      fs.symlinkSync(sandbox.resolvePath('api'), sandbox.resolvePath('../api'));
      fs.writeFileSync(`${siteDirectory}/calc.pth`, sandbox.resolvePath('../api'));
      const variables = { PATH: `${directory}/bin:${sandbox.env.PATH}`, ...(isActive && { VIRTUAL_ENV: directory }) };
      const importPackage = (env: NodeJS.ProcessEnv): string =>
        runShell({ root: sandbox.resolvePath('../workspace'), env }, 'python3 -c "import calc" 2>&1 | tail -n 1');
      assert.equal(importPackage({ ...sandbox.env, ...variables }), 'checkout');
      const env = await createStageEnvironment(sandbox, variables);
      assert.equal(importPackage(env), isActive ? "ModuleNotFoundError: No module named 'calc'" : 'workspace');
      assert.equal(env.VIRTUAL_ENV, location === '.venv' ? sandbox.resolvePath('../workspace/.venv') : undefined);
    });

  it('gets another range of ports while its preferred one is reserved', async () => {
    const { root } = new Sandbox();
    const ranges = await Promise.all([reservePortRange(root), reservePortRange(root)]);
    for (const { release } of ranges) release();
    assert.ok(Math.abs(ranges[0].firstPort - ranges[1].firstPort) >= 20, JSON.stringify(ranges));
  });

  it('has no space in its default path on macOS', () => {
    const { platform } = process;
    setEnvironment({ HOME: '/Users/ana' });
    Object.defineProperty(process, 'platform', { value: 'darwin' });
    try {
      assert.equal(getWorkspacesDirectory(), '/Users/ana/.local/state/batuta/worktrees');
    } finally {
      Object.defineProperty(process, 'platform', { value: platform });
    }
  });
});

describe('build output', () => {
  it('is an output directory only at the root of a package', () => {
    const outputPaths = ['dist/a.js', 'web/build/', 'a/node_modules/b/c.js', 'src/__pycache__/a.pyc', 'src/a.o'];
    const sourcePaths = ['src/build/a.js', 'web/src/out/a.ts', 'build', 'lib/a.py', '.env'];
    assert.deepEqual(
      [...outputPaths, ...sourcePaths].filter((path) => isBuildOutput(path, new Set(['web']))),
      outputPaths,
    );
  });
});
