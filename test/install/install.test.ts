import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { spawnSync } from 'cross-spawn';
import { REPOSITORY_ROOT, Sandbox } from '../support/sandbox';

/** Runs `program` with the inherited environment, which npm needs to reach its registry, and returns its stdout. */
function runProgram(cwd: string, program: string, ...args: string[]) {
  const { status, stdout, stderr, error } = spawnSync(program, args, { cwd, encoding: 'utf8' });
  assert.equal(status, 0, `${program} ${args.join(' ')}: ${error?.message ?? stderr}`);
  return stdout;
}

/** Installs `packageSpec`, and runs commands that each depend on a file that the package must include. */
function installAndSmokeTest(packageSpec: string) {
  const sandbox = new Sandbox({ 'package.json': '{ "private": true }' });
  runProgram(sandbox.root, 'npm', 'install', '--prefer-offline', '--no-audit', '--allow-git=all', '-D', packageSpec);
  const runCli = (...args: string[]) =>
    runProgram(sandbox.root, path.join(sandbox.root, 'node_modules/.bin/batuta'), ...args);
  runCli('init');
  const { id, status } = JSON.parse(runCli('run', 'hello', '--json'));
  assert.equal(status, 'succeeded');
  assert.match(runCli('trace', id, '--format', 'html'), /The drums are ready/);
  assert.match(runCli('graph', 'task', 'qa-gate'), /story/);
  assert.equal(runCli('mcp'), '');
}

describe('an install outside the checkout', () => {
  it('works from the tarball of npm pack', () => {
    const { root } = new Sandbox();
    runProgram(REPOSITORY_ROOT, 'npm', 'pack', '--ignore-scripts', '--pack-destination', root);
    installAndSmokeTest(path.join(root, fs.readdirSync(root)[0]));
  });

  it('works from a git URL', () => {
    const copy = new Sandbox();
    const files = runProgram(
      REPOSITORY_ROOT,
      'git',
      'ls-files',
      '-z',
      '--cached',
      '--others',
      '--exclude-standard',
    ).split('\0');
    for (const file of files.filter(
      (relativePath) => relativePath && fs.existsSync(path.join(REPOSITORY_ROOT, relativePath)),
    ))
      copy.write({ [file]: fs.readFileSync(path.join(REPOSITORY_ROOT, file)) });
    // npm cannot read a URL with a space in it.
    const origin = path.join(copy.temporaryDirectory, 'origin');
    copy.commit().runGit('clone', '--bare', '.', origin);
    installAndSmokeTest(`git+${pathToFileURL(origin).href}`);
  });

  it('is a .vsix of under 2.5 MB', () =>
    assert.ok(fs.statSync(path.join(REPOSITORY_ROOT, 'batuta.vsix')).size < 2.5e6));
});
