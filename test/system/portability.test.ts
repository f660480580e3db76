import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { lintFile } from '../../src/core/lint/lint';
import { isDeviceName } from '../../src/core/base/paths';
import { normalizeDriveLetter } from '../../src/system/fs/paths';
import { quoteBatchPath, toJsonArgument } from '../../src/system/process/cmd';
import { toSafeFileName } from '../../src/system/storage/run-directory';
import { resolveFile } from '../../src/system/jobs/stage-io-directory';
import { MAIN_WORKFLOW_PATH, createInMemoryProject, formatWorkflowYaml } from '../support/in-memory';
import { Sandbox } from '../support/sandbox';

describe('on Windows and macOS', () => {
  it('each stage has a log of its own, under a name that a file can have', () => {
    const keys = [
      'aux',
      'AUX',
      'aux_',
      'nul',
      'com1',
      'con.x',
      'a',
      'A',
      'a.',
      'a:b',
      'a#1',
      'a[1]',
      'é'.repeat(300),
      '../a',
    ];
    const names = keys.map((key) => `${toSafeFileName(key)}.log`);
    assert.equal(new Set(names.map((name) => name.toLowerCase())).size, keys.length);
    for (const name of names) assert.ok(/^\w[\w.-]{0,80}$/.test(name) && !isDeviceName(name), name);
  });

  it('a value whose file could not be kept gets a warning', () => {
    const lintOutputNames = (...outputs: string[]) =>
      lintFile(
        createInMemoryProject({ [MAIN_WORKFLOW_PATH]: formatWorkflowYaml([{ run: 'x', outputs }]) }),
        MAIN_WORKFLOW_PATH,
      ).map(({ severity, rule }) => `${severity} ${rule}`);
    for (const outputs of [['NUL'], ['con.txt'], ['report.'], ['report', 'Report']])
      assert.deepEqual(lintOutputNames(...outputs), ['warning bad-name']);
    assert.deepEqual(lintOutputNames('console', 'null', 'com10'), []);
  });

  it('JSON passes a .cmd shim unchanged, with nothing that cmd.exe acts on', () => {
    const value = { description: 'Q&A | <b> 100% ^ (sure)! "\\&"' };
    assert.deepEqual(JSON.parse(toJsonArgument(value)), value);
    assert.doesNotMatch(toJsonArgument(value), /[&|<>^%!()]/);
  });

  it('batuta.cmd names a home folder with accents by its variable', () => {
    const home = 'C:\\Users\\João';
    assert.equal(quoteBatchPath('c:\\Users\\João\\100%\\cli.js', home), '"%USERPROFILE%\\100%%\\cli.js"');
    assert.equal(quoteBatchPath('C:\\Users\\João2\\cli.js', home), '"C:\\Users\\João2\\cli.js"');
  });

  it("a drive's letter has one spelling", () => {
    assert.equal(normalizeDriveLetter('c:\\work'), path.win32.resolve('C:/work'));
    assert.equal(normalizeDriveLetter('/c:/work'), '/c:/work');
  });

  it('a file is found by its real path in a project below a link', () => {
    const sandbox = new Sandbox({ 'a.md': '', '../outside.md': '' });
    const link = path.join(sandbox.temporaryDirectory, 'link');
    fs.symlinkSync(sandbox.root, link, 'junction');
    assert.deepEqual(resolveFile(link, sandbox.resolvePath('a.md')), { value: 'a.md' });
    assert.ok('error' in resolveFile(link, sandbox.resolvePath('../outside.md')));
  });
});
