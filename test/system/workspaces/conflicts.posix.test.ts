import assert from 'node:assert/strict';
import fs from 'node:fs';
import { Git } from '../../../src/system/git/git';
import {
  beginAgentTurn,
  checkOutSide,
  computeConflictDigests,
  isMergeAborted,
  listUnresolvedFiles,
  type PendingMerge,
  stageConfirmedFiles,
} from '../../../src/system/workspaces/conflicts';
import { Sandbox } from '../../support/sandbox';

type Content = string | Buffer | undefined;
type Files = Record<string, Content>;

/** Converts each space-separated word to a line, and "_" to a blank line. */
const toLines = (words: string) => `${words.replaceAll(' ', '\n').replaceAll('_', '')}\n`;

describe('the detection of unresolved conflicts', () => {
  let sandbox: Sandbox;
  let merge: PendingMerge;
  beforeEach(() => (sandbox = new Sandbox()).runGit('init', '-b', 'main'));

  function writeFiles(files: Files) {
    for (const [file, content] of Object.entries(files)) {
      fs.rmSync(sandbox.resolvePath(file), { force: true, recursive: true });
      if (content !== undefined) sandbox.write({ [file]: content });
    }
  }

  function commitFiles(files: Files) {
    writeFiles(files);
    return sandbox.commit().runGit('rev-parse', 'HEAD');
  }

  async function startMerge(baseFiles: Files, ourFiles: Files, theirFiles: Files) {
    const base = commitFiles(baseFiles);
    const theirs = commitFiles(theirFiles);
    sandbox.runGit('checkout', '--detach', base);
    const ours = commitFiles(ourFiles);
    assert.throws(() => sandbox.runGit('merge', '--no-commit', theirs), { status: 1 });
    const git = new Git(sandbox.root, { HOME: sandbox.env.HOME });
    merge = { git, ours, theirs, digests: await computeConflictDigests(git) };
  }

  async function listReasons(files: Files = {}) {
    writeFiles(files);
    return (await listUnresolvedFiles(merge)).map(({ path, reason, line }) => [path, reason, line].join(' ').trim());
  }

  /** Each case has the base, ours and theirs, then results with the expected line of the dropped hunk, if any. */
  const TEXT_CASES: Record<string, [string, string, string, ...[result: string, line?: number][]]> = {
    'one of several hunks, beside a clean change': [
      'x 1 2 3 4 5 x 6 7 8 9 y',
      'L 1 2 3 4 5 L 6 7 8 9 y',
      'R 1 2 3 4 5 R 6 7 8 9 Y',
      ['x 1 2 3 4 5 x 6 7 8 9 Y', 1],
      ['L R 1 2 3 4 5 x 6 7 8 9 Y', 8],
      ['x 1 2 3 4 5 R 6 7 8 9 Y', 1],
      ['L 1 2 3 4 edited x 6 7 8 9 Y', 7],
      ['L 1 2 3 4 5 R 6 7 8 9 Y'],
      ['L 1 2 3 4 5 L 6 7 8 9 y'],
      ['new 1 2 3 4 5 6 7 8 9 Y'],
    ],
    'hunks that git joins': ['x 1 y', 'L 1 L2', 'R 1 R2', ['L 1 y', 3], ['x 1 R2', 1], ['L 1 R2']],
    'insertions at the same line': [
      'a b c d',
      'a L b c d',
      'a R b c d',
      ['a b c d', 2],
      ['a b c d e', 2],
      ['a L R b c d'],
      ['a combined b c d'],
      ['a b c L R d'],
    ],
    'insertions among repeated lines': [
      'f } _ g } _ h }',
      'f } _ l } _ g } _ h } _ m }',
      'f } _ r } _ g } _ h } _ n }',
      ['f } _ l } _ r } _ g } _ h }', 15],
      ['f } _ l } _ r } _ g } _ h } _ m } _ n }'],
      ['f } _ both } _ g } _ h } _ other }'],
    ],
    'insertions moved into another hunk': [
      'x 1 2 3 4 5 6',
      'L 1 2 3 4 5 l 6',
      'R 1 2 3 4 5 r 6',
      ['L 1 2 3 4 5 6', 7],
      ['L l r 1 2 3 4 5 6'],
    ],
    'a deletion against an edit': ['a x b c', 'a b c', 'a R b c', ['a x b C', 2], ['a b C'], ['a R b C']],
    'nearby changes that only an editor joins': [
      'x 1 2 3 4 5 p _ q',
      'L 1 2 3 4 5 P _ q',
      'R 1 2 3 4 5 p _ Q',
      ['L 1 2 3 4 5 p _ q', 7],
      ['R 1 2 3 4 5 P _ Q'],
      ['R 1 2 3 4 5 P _ q'],
    ],
  };

  for (const [name, [base, ours, theirs, ...results]] of Object.entries(TEXT_CASES)) {
    it(`finds the base text in ${name}`, async () => {
      await startMerge({ f: toLines(base) }, { f: toLines(ours) }, { f: toLines(theirs) });
      assert.deepEqual(await listReasons(), ['f markers']);
      for (const [result, line] of results)
        assert.deepEqual(await listReasons({ f: toLines(result) }), line ? [`f base ${line}`] : [], result);
    });
  }

  it('finds an add/add conflict left empty', async () => {
    await startMerge({}, { f: 'L\n' }, { f: 'R\n' });
    for (const f of ['', '\n', '\ufeff']) assert.deepEqual(await listReasons({ f }), ['f base 1']);
    assert.deepEqual(await listReasons({ f: 'L\nR\n' }), []);
  });

  it('ignores line endings, a BOM, the final newline and trailing whitespace', async () => {
    await startMerge({ f: '\ufeffa\r\nx ' }, { f: '\ufeffa\r\nL' }, { f: '\ufeffa\r\nR' });
    for (const f of ['a\nx ', '\ufeffa\r\nx \r\n', 'a\r\nx\r\n'])
      assert.deepEqual(await listReasons({ f }), ['f base 2']);
    assert.deepEqual(await listReasons({ f: 'a\nL\n' }), []);
  });

  it('accepts a side that changed only whitespace', async () => {
    await startMerge({ f: 'x \n1\n2\n' }, { f: 'x\n1\n2\n' }, { f: 'R\n1\n3\n' });
    assert.deepEqual(await listReasons({ f: 'x \n1\n3\n' }), ['f base 1']);
    assert.deepEqual(await listReasons({ f: 'x\n1\n3\n' }), []);
  });

  it('compares the content after the smudge filter', async () => {
    for (const name of ['clean', 'smudge']) sandbox.runGit('config', `filter.rot13.${name}`, 'tr a-z n-za-m');
    await startMerge({ '.gitattributes': 'f filter=rot13\n', f: 'base\n' }, { f: 'left\n' }, { f: 'right\n' });
    assert.deepEqual(await listReasons({ f: 'base\n' }), ['f base 1']);
    assert.deepEqual(await listReasons({ f: 'left right\n' }), []);
  });

  for (const size of [3, 32]) {
    it(`finds conflict markers of size ${size}, even when staged`, async () => {
      await startMerge({ '.gitattributes': `f conflict-marker-size=${size}\n`, f: 'x\n' }, { f: 'L\n' }, { f: 'R\n' });
      writeFiles({ f: `${'<'.repeat(size)} HEAD\nL\nR\n` });
      sandbox.runGit('add', 'f');
      assert.deepEqual(await listReasons(), ['f markers']);
    });
  }

  it('accepts marker-like lines that the sides have', async () => {
    const example = '<<<<<<< HEAD\n=======\n>>>>>>> topic\n';
    await startMerge({ f: `${example}x\n` }, { f: `${example}L\n` }, { f: `${example}R\n` });
    assert.deepEqual(await listReasons(), ['f markers']);
    assert.deepEqual(await listReasons({ f: `${example}L\nR\n` }), []);
  });

  it('accepts a deletion only if a side made it or the user stages it', async () => {
    await startMerge({ f: 'x\n', g: 'y\n' }, { f: 'L\n', g: undefined }, { f: 'R\n', g: 'Y\n' });
    assert.deepEqual(await listReasons(), ['f markers', 'g unchanged']);
    assert.deepEqual(await listReasons({ f: undefined, g: 'y\n' }), ['f deleted', 'g base 1']);
    assert.deepEqual(await listReasons({ g: undefined }), ['f deleted']);
    sandbox.runGit('add', 'f');
    assert.deepEqual(await listReasons(), []);
  });

  it('finds a binary file reset to the base', async () => {
    await startMerge({ f: '\0x' }, { f: '\0L' }, { f: '\0R' });
    assert.deepEqual(await listReasons(), ['f unchanged']);
    assert.deepEqual(await listReasons({ f: '\0x' }), ['f base']);
    assert.deepEqual(await listReasons({ f: '\0R' }), []);
  });

  it('accepts either name of a file that both sides renamed, but not the deletion of both', async () => {
    await startMerge({ f: 'x\n' }, { f: undefined, l: 'x\n' }, { f: undefined, r: 'x\n' });
    assert.deepEqual(await listReasons({ l: undefined, r: undefined }), ['l deleted', 'r deleted']);
    await beginAgentTurn(merge);
    sandbox.write({ l: 'x\n' }).runGit('add', '-A');
    assert.deepEqual(await listReasons(), []);
  });

  it('reports a file that collides with a directory', async () => {
    await startMerge({}, { d: 'L\n' }, { 'd/f': 'R\n' });
    assert.deepEqual(await listReasons(), ['d~HEAD unchanged']);
    await beginAgentTurn(merge);
    sandbox.runGit('rm', '--force', 'd~HEAD');
    assert.deepEqual(await listReasons(), ['d~HEAD deleted']);
    assert.match(sandbox.runGit('ls-files', '--unmerged'), / 2\td~HEAD$/);
  });

  it("checks out one side's version, or its deletion", async () => {
    await startMerge({ f: '\0x', g: 'x\n' }, { f: '\0L', g: 'L\n' }, { f: '\0R', g: undefined });
    await checkOutSide(merge, await listUnresolvedFiles(merge), 'theirs');
    assert.deepEqual([sandbox.read('f'), sandbox.exists('g'), await listReasons()], ['\0R', false, []]);
  });

  it('applies a confirmation only to the content that was confirmed', async () => {
    await startMerge({ f: 'x\n1\n' }, { f: 'L\n1\n' }, { f: 'R\n1\n' });
    writeFiles({ f: 'x\n1\n' });
    const staleFiles = await listUnresolvedFiles(merge);
    writeFiles({ f: 'x\n1\n2\n' });
    await stageConfirmedFiles(merge, staleFiles);
    assert.deepEqual(await listReasons(), ['f base 1']);
    await stageConfirmedFiles(merge, await listUnresolvedFiles(merge));
    assert.deepEqual(await listReasons(), []);
    assert.deepEqual(await listReasons({ f: 'x\n1\n' }), ['f base 1']);
  });

  it("undoes an agent's staging of dropped edits, and keeps the user's", async () => {
    const createFiles = (text: string) => ({ byUser: text, byAgent: text, deleted: text, binary: `\0${text}` });
    await startMerge(createFiles('x\n'), createFiles('L\n'), createFiles('R\n'));
    sandbox.write({ byUser: 'x\n' }).runGit('add', 'byUser');
    await beginAgentTurn(merge);
    writeFiles({ byAgent: 'x\n', deleted: undefined });
    sandbox.runGit('add', '-A');
    assert.deepEqual(await listReasons(), ['byAgent base 1', 'deleted deleted']);
    assert.deepEqual(await listReasons(), ['byAgent base 1', 'deleted deleted']);
    assert.equal(sandbox.runGit('show', ':3:byAgent'), 'R');
    sandbox.runGit('add', '-A');
    assert.deepEqual(await listReasons(), []);
  });

  it('distinguishes an aborted merge from one that was unstaged or committed', async () => {
    await startMerge({ f: 'x\n' }, { f: 'L\n' }, { f: 'R\n', g: 'clean\n' });
    assert.equal(await isMergeAborted(merge), false);
    sandbox.write({ f: 'L\nR\n' }).runGit('reset');
    assert.equal(await isMergeAborted(merge), false);
    writeFiles({ g: undefined });
    assert.equal(await isMergeAborted(merge), true);
    sandbox.runGit('reset', '--hard');
    sandbox.runGit('merge', '--strategy=ours', '--no-edit', merge.theirs);
    assert.equal(await isMergeAborted(merge), false);
  });
});
