import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { mock } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { applyResult } from '../../../src/system/git/apply';
import type { BranchUpdate } from '../../../src/system/git/checkout-transaction';
import { advanceBranch, recoverCheckout } from '../../../src/system/git/checkout-update';
import { Git } from '../../../src/system/git/git';
import { mergeTrees } from '../../../src/system/git/trees';
import { withLock } from '../../../src/system/process/lock';
import { GIT_OPERATIONS, runShell } from '../../support/git-operations';
import { readFiles, readUserState, writeHook } from '../../support/injected-faults';
import { Sandbox } from '../../support/sandbox';

const CHANGE = 'echo new >> a.txt; rm old/b.txt; mkdir added; echo new > added/c.txt';

function createSandbox(setupScript = ''): Sandbox {
  const sandbox = new Sandbox({ 'a.txt': 'a\n', 'old/b.txt': 'b\n', 'notes.txt': 'notes\n' });
  runShell(
    sandbox,
    `git init -qb main --template=; mkdir .git/hooks .git/info\n${setupScript}\ngit add -A; git commit -qm base`,
  );
  return sandbox;
}

/**
 * Commits the changes that `script` makes on top of `main`, and restores the checkout. Returns the branch update to
 * that commit.
 */
function createUpdate(sandbox: Sandbox, script = CHANGE): BranchUpdate {
  const [from, to] = runShell(
    sandbox,
    `git switch -q --detach; ${script}; git add -A; git commit -qm change; git rev-parse main HEAD; git switch -q main`,
  ).split('\n');
  return { branch: 'main', from, to, reflogMessage: 'accept' };
}

const createGit = (sandbox: Sandbox): Git => new Git(sandbox.root, sandbox.env);
const accept = (sandbox: Sandbox, update: BranchUpdate) => advanceBranch(createGit(sandbox), update);
const apply = (sandbox: Sandbox, { from, to }: BranchUpdate) => applyResult(createGit(sandbox), from, to);

async function assertRejectedUnchanged(sandbox: Sandbox, action: () => Promise<unknown>, expectedError: RegExp) {
  const initialState = readUserState(sandbox);
  await assert.rejects(action, expectedError);
  assert.deepEqual(readUserState(sandbox), initialState);
}

function assertUpdated(sandbox: Sandbox, { to }: BranchUpdate, expectedStatus = ''): void {
  assert.deepEqual(
    { tip: sandbox.runGit('rev-parse', 'main'), status: sandbox.runGit('status', '--porcelain') },
    { tip: to, status: expectedStatus },
  );
}

/** Calls `listener` before each `fs.renameSync` of this process, until the test ends. */
function mockRenameSync(listener: (source: string, destination: string) => void): void {
  const { renameSync } = fs;
  mock.method(fs, 'renameSync', (source: string, destination: string) => {
    listener(source, destination);
    renameSync(source, destination);
  });
}

/**
 * Copies the checkout in the state that killing the process would leave. Hard links preserve the inode numbers, which
 * file signatures include.
 */
function copyCheckout(sandbox: Sandbox): Sandbox {
  const copy = new Sandbox();
  for (const entry of fs.readdirSync(sandbox.root, { recursive: true, withFileTypes: true })) {
    const source = `${entry.parentPath}/${entry.name}`;
    const destination = source.replace(sandbox.root, copy.root);
    if (entry.isDirectory()) fs.mkdirSync(destination, { recursive: true });
    else if (!source.includes('/batuta/locks/')) fs.linkSync(source, destination);
  }
  return copy;
}

describe('updating a checkout', () => {
  afterEach(() => mock.restoreAll());

  describe('during a git operation', () => {
    for (const [name, { prepare, start, abort, expectedError }] of Object.entries(GIT_OPERATIONS)) {
      it(`is refused until the end of: ${name}`, async () => {
        const sandbox = createSandbox();
        runShell(sandbox, prepare);
        const update = createUpdate(sandbox);
        runShell(sandbox, start);
        await assertRejectedUnchanged(sandbox, () => accept(sandbox, update), expectedError);
        if (name !== 'rebase in another worktree')
          await assertRejectedUnchanged(sandbox, () => apply(sandbox, update), expectedError);
        runShell(sandbox, abort);
        await accept(sandbox, update);
        assertUpdated(sandbox, update);
      });
    }

    it("is refused while another process holds index.lock, and leaves that process's lock", async () => {
      const sandbox = createSandbox();
      const update = createUpdate(sandbox);
      sandbox.write({ '.git/index.lock': '' });
      await assertRejectedUnchanged(sandbox, () => accept(sandbox, update), /Another git process holds/);
    });
  });

  describe('with merge settings', () => {
    for (const setting of [
      'branch.main.mergeOptions "-s ours"',
      'branch.main.mergeOptions --squash',
      'merge.ff false',
    ]) {
      it(`moves the branch to the given commit despite ${setting}`, async () => {
        const sandbox = createSandbox(`git config ${setting}; git config merge.autoStash true`);
        const update = createUpdate(sandbox);
        await accept(sandbox, update);
        assertUpdated(sandbox, update);
      });
    }

    for (const setup of ['echo "* merge=ours" > .gitattributes', 'git config merge.default ours']) {
      it(`merges both sides, or reports a conflict, despite a driver that drops one: ${setup}`, async () => {
        const sandbox = createSandbox(`seq 9 > a.txt; git config merge.ours.driver true; ${setup}`);
        const [ours, compatible, conflicting] = ['echo ours; seq 9', 'seq 9; echo theirs', 'echo theirs; seq 9'].map(
          (script) => createUpdate(sandbox, `(${script}) > a.txt`).to,
        );
        const { tree } = await mergeTrees(createGit(sandbox), ours, compatible);
        assert.match(sandbox.runGit('show', `${tree}:a.txt`), /^ours\n[^]*\ntheirs$/);
        assert.deepEqual((await mergeTrees(createGit(sandbox), ours, conflicting)).conflicts, ['a.txt']);
      });
    }
  });

  describe("with the user's uncommitted content", () => {
    const STRIP_FILTER = `git config filter.strip.clean "sed /output/d"; echo "a.txt filter=strip" > .git/info/attributes`;
    const SCRIPTS_BY_CONTENT = {
      'an edit, with merge.autoStash': 'git config merge.autoStash true; echo mine >> a.txt',
      'an edit of a file that the change deletes': 'echo mine >> old/b.txt',
      'content that a clean filter hides': `${STRIP_FILTER}; echo output >> a.txt; git add a.txt`,
      'an edit hidden by assume-unchanged': 'git update-index --assume-unchanged a.txt; echo mine >> a.txt',
      'an edit hidden by skip-worktree': 'git update-index --skip-worktree a.txt; echo mine >> a.txt',
      'a staged edit that the file no longer has': 'echo mine >> a.txt; git add a.txt; echo a > a.txt',
      'an ignored file': 'echo added > .git/info/exclude; mkdir added; echo mine > added/c.txt',
      'a file at the path of a new directory': 'echo mine > added',
    };
    for (const [content, script] of Object.entries(SCRIPTS_BY_CONTENT)) {
      it(`does not overwrite ${content}`, async () => {
        const sandbox = createSandbox();
        const update = createUpdate(sandbox);
        runShell(sandbox, script);
        await assertRejectedUnchanged(
          sandbox,
          () => accept(sandbox, update),
          /overwrit.*(a\.txt|b\.txt|c\.txt)|a\.txt.*overwrit/,
        );
      });
    }

    it('reports content that a clean filter hides as a conflict of an apply', async () => {
      const sandbox = createSandbox(STRIP_FILTER);
      const update = createUpdate(sandbox);
      const initialState = readUserState(sandbox.write({ 'a.txt': 'a\noutput\n' }));
      assert.deepEqual((await apply(sandbox, update)).conflicts, ['a.txt']);
      assert.deepEqual(readUserState(sandbox), initialState);
    });

    it('replaces a filtered file that differs from a checkout only in its line endings', async () => {
      const filter = 'for key in clean smudge; do git config filter.swap.$key "tr ab ba"; done';
      const sandbox = createSandbox(`${filter}; echo "a.txt filter=swap" > .git/info/attributes`);
      const update = createUpdate(sandbox);
      sandbox.runGit('config', 'core.autocrlf', 'true');
      await accept(sandbox, update);
      assert.equal(sandbox.read('a.txt'), 'a\r\nnew\r\n');
    });

    it('keeps staged changes, intent-to-add entries and permissions', async () => {
      const sandbox = createSandbox();
      const update = createUpdate(sandbox);
      runShell(
        sandbox,
        'echo staged > notes.txt; git add notes.txt; echo later > notes.txt; touch n; git add -N n; chmod 600 a.txt',
      );
      await accept(sandbox, update);
      assertUpdated(sandbox, update, ' A n\nMM notes.txt');
      assert.equal(sandbox.runGit('show', ':notes.txt'), 'staged');
      assert.equal(readFiles(sandbox.root)['a.txt'], '600 a\nnew\n');
    });
  });

  describe('with unusual paths', () => {
    const CASES: Record<string, [setup: string, change: string]> = {
      'a directory replaced by a file': ['', 'rm -r old; echo new > old'],
      'a file replaced by a directory': ['', 'rm a.txt; mkdir a.txt; echo new > a.txt/inner'],
      'a link replaced by a directory with the same names': [
        'ln -s old link',
        'rm link; mkdir link; echo new > link/b.txt',
      ],
      'a directory replaced by a link': ['mkdir other; echo other > other/b.txt', 'rm -r old; ln -s other old'],
      'new attributes': ['', `echo '*.txt eol=crlf' > .gitattributes; echo new > new.txt`],
    };
    for (const [name, [setup, change]] of Object.entries(CASES)) {
      it(`writes the same files as git for ${name}`, async () => {
        const sandbox = createSandbox(setup);
        const update = createUpdate(sandbox, change);
        const initialFiles = readFiles(sandbox.root);
        sandbox.runGit('switch', '--detach', update.to);
        const expectedFiles = readFiles(sandbox.root);
        runShell(sandbox, 'git switch -q main; git ls-files -z | xargs -0 rm; git checkout -q .');
        assert.deepEqual(readFiles(sandbox.root), initialFiles);
        await accept(sandbox, update);
        assert.deepEqual(readFiles(sandbox.root), expectedFiles);
        assertUpdated(sandbox, update);
      });
    }

    it('keeps files outside a sparse checkout absent', async () => {
      const sandbox = createSandbox();
      const update = createUpdate(sandbox, 'echo new >> a.txt; echo new >> old/b.txt');
      sandbox.runGit('sparse-checkout', 'set', '--sparse-index', 'other');
      await accept(sandbox, update);
      assertUpdated(sandbox, update);
      assert.deepEqual(Object.keys(readFiles(sandbox.root)), ['a.txt', 'notes.txt']);
    });

    // The file systems of macOS and Windows cannot store such a name.
    (process.platform === 'linux' ? it : it.skip)('is refused for a file name that is not UTF-8', async () => {
      const sandbox = createSandbox(String.raw`echo old > "$(printf 'caf\351')"`);
      const update = createUpdate(sandbox, String.raw`echo new > "$(printf 'caf\351')"`);
      await assert.rejects(accept(sandbox, update), /not valid UTF-8/);
      assertUpdated(sandbox, { ...update, to: update.from });
    });
  });

  describe('with a fault', () => {
    for (const [name, update] of Object.entries({ accept, apply })) {
      it(`${name} changes nothing if any one rename fails`, async () => {
        const sandbox = createSandbox();
        const change = createUpdate(sandbox);
        const initialState = readUserState(sandbox.write({ 'notes.txt': 'mine\n' }));
        let [failingIndex, renameCount] = [0, 0];
        mockRenameSync((source) => {
          if (source.endsWith('index.batuta') || renameCount++ !== failingIndex) return;
          throw new Error('ENOSPC');
        });
        const isFailure = (error: Error) => assert.match(error.message, /ENOSPC/) ?? true;
        for (; await update(sandbox, change).then(() => false, isFailure); failingIndex++, renameCount = 0)
          assert.deepEqual(readUserState(sandbox), initialState);
        assert.equal(failingIndex, 6);
        assert.equal(sandbox.read('a.txt'), 'a\nnew\n');
      });

      it(`${name} is finished or undone after a kill before any rename`, async () => {
        const sandbox = createSandbox();
        const change = createUpdate(sandbox);
        const initialState = readUserState(sandbox.write({ 'notes.txt': 'mine\n' }));
        const copies: Sandbox[] = [];
        mockRenameSync(() => copies.push(copyCheckout(sandbox)));
        await update(sandbox, change);
        mock.restoreAll();
        assert.equal(copies.length, name === 'accept' ? 7 : 6);
        for (const [index, copy] of copies.entries()) {
          await recoverCheckout(copy.root);
          assert.deepEqual(readUserState(copy), index < 6 ? initialState : readUserState(sandbox));
        }
      });

      it(`${name} keeps a save that precedes the replacement of its file`, async () => {
        const sandbox = createSandbox();
        const change = createUpdate(sandbox);
        const initialState = readUserState(sandbox);
        mockRenameSync((source) => source === sandbox.resolvePath('a.txt') && sandbox.write({ 'a.txt': 'saved\n' }));
        await assert.rejects(update(sandbox, change), /a\.txt was saved/);
        const files = { ...initialState.files, 'a.txt': initialState.files['a.txt'].replace('a\n', 'saved\n') };
        assert.deepEqual(readUserState(sandbox), { ...initialState, files });
      });
    }

    it('keeps what is written to a replaced file through a descriptor that was already open', async () => {
      const sandbox = createSandbox();
      const update = createUpdate(sandbox);
      const descriptor = fs.openSync(sandbox.resolvePath('a.txt'), 'a');
      mockRenameSync((_, destination) => destination.endsWith('swapped') && fs.writeSync(descriptor, 'saved\n'));
      await accept(sandbox, update).finally(() => fs.closeSync(descriptor));
      assert.equal(sandbox.read('a.txt.batuta-backup'), 'a\nsaved\n');
    });

    it('leaves no index.lock if the disk fills while it is written', async () => {
      const sandbox = createSandbox();
      const update = createUpdate(sandbox);
      const { writeFileSync } = fs;
      mock.method(fs, 'writeFileSync', (path: string, content: string, options?: fs.WriteFileOptions) => {
        writeFileSync(path, content === 'batuta\n' ? '' : content, options);
        if (content === 'batuta\n') throw new Error('ENOSPC');
      });
      await assertRejectedUnchanged(sandbox, () => accept(sandbox, update), /ENOSPC/);
    });

    it('succeeds after a git process was killed while it wrote the new index', async () => {
      const sandbox = createSandbox();
      const update = createUpdate(sandbox);
      await accept(sandbox.write({ '.git/index.batuta.lock': '' }), update);
      assertUpdated(sandbox, update);
    });

    for (const isBranchMoved of [false, true]) {
      it(`agrees with the branch if the user deleted index.lock after a kill ${isBranchMoved ? 'after' : 'before'} it moved`, async () => {
        const sandbox = createSandbox();
        const update = createUpdate(sandbox);
        let copy!: Sandbox;
        mockRenameSync((source) => source.endsWith('index.batuta') && (copy = copyCheckout(sandbox)));
        await accept(sandbox, update);
        mock.restoreAll();
        if (!isBranchMoved) copy.runGit('update-ref', 'refs/heads/main', update.from);
        runShell(copy, 'rm .git/index.lock; touch staged; git add staged');
        await recoverCheckout(copy.root);
        assertUpdated(copy, { ...update, to: isBranchMoved ? update.to : update.from }, 'A  staged');
      });
    }

    it('lets exactly one of several simultaneous updates through', async () => {
      const sandbox = createSandbox();
      const updates = ['x', 'y', 'z'].map((name) => createUpdate(sandbox, `echo new > ${name}`));
      const results = await Promise.allSettled(updates.map((update) => accept(sandbox, update)));
      const errors = results.flatMap((result) => (result.status === 'rejected' ? result.reason.message : []));
      assert.deepEqual(errors, Array(2).fill('main has moved since you were shown the merge. Accept again.'));
      assertUpdated(sandbox, updates[results.findIndex(({ status }) => status === 'fulfilled')]);
    });
  });

  describe('with hooks', () => {
    it('changes nothing if reference-transaction rejects the update', async () => {
      const sandbox = createSandbox();
      const update = createUpdate(sandbox);
      writeHook(sandbox, 'reference-transaction', 'echo "main is frozen" >&2; exit 1');
      await assertRejectedUnchanged(sandbox, () => accept(sandbox, update), /main is frozen/);
    });

    it('runs post-merge on the updated checkout, and ignores its failure', async () => {
      const sandbox = createSandbox();
      const update = createUpdate(sandbox);
      writeHook(
        sandbox,
        'post-merge',
        '(git rev-parse ORIG_HEAD HEAD; git diff-files; echo "$1") > "$MARKS/log"; exit 1',
      );
      await accept(sandbox, update);
      assert.deepEqual(sandbox.readMarkerLines(), [update.from, update.to, '0']);
    });
  });

  it("updates the user's linked worktree if that has the branch", async () => {
    const sandbox = createSandbox();
    const update = createUpdate(sandbox);
    runShell(sandbox, 'git switch -q --detach; git worktree add -q ../linked main');
    await accept(sandbox, update);
    assert.deepEqual(
      {
        linked: sandbox.read('../linked/a.txt'),
        main: sandbox.read('a.txt'),
        status: sandbox.runGit('-C', '../linked', 'status', '-s'),
      },
      { linked: 'a\nnew\n', main: 'a\n', status: '' },
    );
  });
});

describe('withLock', () => {
  it("runs one action at a time, and ignores a dead process's claim", async () => {
    const deadPid = execFileSync('sh', ['-c', 'echo $$'], { encoding: 'utf8' }).trim();
    const sandbox = new Sandbox({ [`lock/0-00-${deadPid}-30`]: '' });
    const events: string[] = [];
    const recordEvents = async () => {
      events.push('start');
      await sleep(30);
      events.push('end');
    };
    await Promise.all([1, 2, 3].map(() => withLock(sandbox.resolvePath('lock'), recordEvents)));
    assert.equal(events.join(' '), 'start end start end start end');
    assert.deepEqual(fs.readdirSync(sandbox.resolvePath('lock')), []);
  });
});
