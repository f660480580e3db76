import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { getRepository } from '../../../src/system/git/repository';
import { createWorkspaceRoot } from '../../../src/system/workspaces/workspace-store';
import { Sandbox } from '../../support/sandbox';
import { GLOBAL_CONFIG, runShell, setEnvironment, TestWorkspace } from '../../support/workspace';

function createRepository(files: Record<string, string> = {}): Sandbox {
  return new Sandbox({ '../home/.gitconfig': GLOBAL_CONFIG, 'a.txt': 'base\n', ...files }).commit();
}

const readBackup = (backup: { directory: string } | undefined, file: string): string =>
  fs.readFileSync(path.join(backup!.directory, file), 'utf8');

describe("a workspace's repository", () => {
  afterEach(() => setEnvironment());

  it("shares no stash, branch or config with the user's or another workspace's", async () => {
    const sandbox = createRepository();
    runShell(sandbox, 'git branch feature; git tag v1; echo user > a.txt; git stash');
    const readUserState = (): string =>
      runShell(sandbox, 'git for-each-ref refs/heads refs/tags; git stash list; git config -l; git worktree list');
    const expectedState = readUserState();
    const firstWorkspace = await new TestWorkspace(sandbox).checkOut();
    const secondWorkspace = await new TestWorkspace(sandbox, {}, 'second').checkOut();
    assert.throws(() => firstWorkspace.runShell('git stash pop'), /No stash entries/);
    firstWorkspace.runShell('echo first > a.txt; git stash');
    secondWorkspace.runShell('echo second > a.txt; git stash');
    for (const workspace of [firstWorkspace, secondWorkspace]) workspace.runShell('git stash pop');
    assert.deepEqual([firstWorkspace.readFile('a.txt'), secondWorkspace.readFile('a.txt')], ['first\n', 'second\n']);

    await firstWorkspace.runAgent(`git config test.local 1; git config --global test.global 1
      git branch -D feature; git tag -d v1; git commit -am Edit; git branch -f main; git gc --prune=now`);
    assert.equal(readUserState(), expectedState);
    assert.equal(
      secondWorkspace.runShell('git config --get-regexp ^test || git rev-parse --abbrev-ref feature'),
      'feature',
    );
    await firstWorkspace.checkOut();
    assert.equal(
      firstWorkspace.runShell('git config --get-regexp ^test || git rev-parse --abbrev-ref feature'),
      'feature',
    );
  });

  it("saves an agent's stash and commits to refs, with the identity that includeIf gives the user", async () => {
    const sandbox = createRepository({ '../home/work.config': '[user]\nemail = work@example.invalid\n' });
    sandbox.runGit('config', '--global', `includeIf.gitdir:${sandbox.root}/.path`, '~/work.config');
    const workspace = await new TestWorkspace(sandbox).checkOut();
    const { unmergedRefs, changes } = await workspace.runAgent(`echo stashed > a.txt; git stash
      git switch -c side/draft; echo committed > a.txt; git commit -am Draft; git switch --detach main`);
    assert.deepEqual(changes, []);
    assert.deepEqual(
      unmergedRefs.map((ref) => sandbox.runGit('show', `${ref}:a.txt`)),
      ['committed', 'stashed'],
    );
    sandbox.runGit('gc', '--prune=now');
    assert.deepEqual(sandbox.listSavedContents('run', 'a.txt'), ['committed', 'stashed']);
    assert.equal(
      sandbox.runGit('log', '--all', '--grep=^Draft', '--no-merges', '--format=%ae'),
      'work@example.invalid',
    );
  });

  it('gives the same result whatever an agent does to its .git', async () => {
    const sandbox = createRepository();
    const workspace = new TestWorkspace(sandbox);
    for (const script of [
      'rm -rf .git',
      'rm -rf .git; git init',
      `rm -rf .git; ln -s "${sandbox.resolvePath('.git')}" .git`,
      'git add -A; echo "[" > .git/config',
      'git add -A; git config core.bare true',
      'git add -A; echo garbage > .git/index',
    ]) {
      await workspace.checkOut();
      assert.equal(workspace.runShell('git status --porcelain; git rev-parse HEAD'), workspace.head, script);
      const { changes } = await workspace.runAgent(`echo edited > a.txt; echo "$$" > new.txt; ${script}`);
      assert.deepEqual(changes, ['M\ta.txt', 'A\tnew.txt'], script);
    }
    assert.equal(runShell(sandbox, 'git fsck --no-dangling; git status --porcelain --branch'), '## main');
  });

  it('is backed up if an agent leaves it unreadable with a stash in it', async () => {
    const workspace = await new TestWorkspace(createRepository()).checkOut();
    const { unmergedRefs } = await workspace.runAgent('echo stashed > a.txt; git stash; rm .git/HEAD');
    const restoreScript = `cd "${unmergedRefs[0]}"; echo "ref: refs/heads/main" > .git/HEAD; git show stash:a.txt`;
    assert.equal(workspace.runShell(restoreScript), 'stashed');
  });

  it("survives the user's git gc, during an agent's turn and during a check of rewritten files", async () => {
    const sandbox = createRepository();
    runShell(sandbox, 'git branch obsolete "$(git commit-tree -m Obsolete HEAD^{tree})"');
    const workspace = await new TestWorkspace(sandbox).checkOut();
    workspace.runShell('echo stashed > a.txt; git stash; echo agent > a.txt');
    runShell(sandbox, 'git branch -D obsolete; git gc --prune=now');
    const { tree, unmergedRefs } = await workspace.runAgent();
    assert.equal(sandbox.runGit('show', `${unmergedRefs[0]}:a.txt`), 'stashed');

    const checkWorkspace = await workspace.prepareChecks(tree);
    workspace.runShell('echo formatted > a.txt');
    const { tree: rewrittenTree } = await checkWorkspace.capture(() => true);
    await workspace.prepareChecks(rewrittenTree);
    sandbox.runGit('gc', '--prune=now');
    assert.equal(sandbox.runGit('show', `${(await checkWorkspace.capture(() => true)).tree}:a.txt`), 'formatted');
  });

  it('follows git add --force and git rm --cached, and backs up other ignored files but not build output', async () => {
    const sandbox = createRepository({ 'tracked.local': 'tracked\n' });
    sandbox.write({ '.gitignore': '*.local\n*.log\nbuild\nnode_modules\n' }).commit();
    const workspace = await new TestWorkspace(sandbox).checkOut();
    const { tree, changes, ignoredBackup } = await workspace.runAgent(`mkdir -p build src/build node_modules/x
      touch build/app.js node_modules/x/index.js debug.log forced.local; echo source > src/build/plan.js
      git add --force forced.local; git rm --cached tracked.local`);
    assert.deepEqual(changes, ['A\tforced.local', 'D\ttracked.local']);
    assert.deepEqual(ignoredBackup?.paths, ['src/build/plan.js', 'tracked.local']);
    assert.equal(readBackup(ignoredBackup, 'src/build/plan.js'), 'source\n');
    await workspace.prepareChecks(tree);
    assert.equal(workspace.runShell('ls'), 'a.txt\nforced.local');
  });

  it('gives checks a file as its clean filter stores it', async () => {
    const sandbox = createRepository({ '.gitattributes': '*.txt filter=strip\n' });
    sandbox.runGit('config', 'filter.strip.clean', 'sed /DEBUG/d');
    const workspace = await new TestWorkspace(sandbox).checkOut();
    await workspace.prepareChecks((await workspace.runAgent('printf "kept\\nDEBUG\\n" >> a.txt')).tree);
    assert.equal(workspace.readFile('a.txt'), 'base\nkept\n');
  });

  it('is in directories that only the user can enter, as its backups are', async () => {
    const sandbox = createRepository({ '.gitignore': '.env\n' });
    const workspace = await new TestWorkspace(sandbox).checkOut();
    const { ignoredBackup } = await workspace.runAgent('touch .env');
    const repositoryHome = createWorkspaceRoot(getRepository(sandbox.root));
    for (const directory of [repositoryHome, workspace.home.path, workspace.worktree.path, ignoredBackup!.directory])
      assert.equal(fs.statSync(directory).mode & 0o777, 0o700, directory);
    assert.doesNotMatch(path.basename(repositoryHome), /\s/);
  });
});

describe("a workspace's setup", () => {
  afterEach(() => setEnvironment());

  // Like a real installer, the fake npm does not overwrite a package that is already installed.
  const FAKE_NPM_SCRIPT = `#!/bin/sh
    mkdir -p node_modules/dep; cp packages/api/package.json node_modules/manifest
    [ -e node_modules/dep/index.js ] || { echo original > node_modules/dep/index.js; touch node_modules/dep/other.js; }`;

  function createProject(setup: string[]): Promise<TestWorkspace> {
    const sandbox = createRepository({
      '../bin/npm': FAKE_NPM_SCRIPT,
      '.gitignore': 'node_modules\n.env\n*.generated\n',
      '.env': 'original\n',
      'packages/api/package.json': '{}\n',
    });
    fs.chmodSync(sandbox.resolvePath('../bin/npm'), 0o755);
    sandbox.env.PATH = `${sandbox.resolvePath('../bin')}:${sandbox.env.PATH}`;
    return new TestWorkspace(sandbox, { commands: setup, copiedFiles: ['.env'] }).checkOut();
  }

  it('runs again for a manifest below the root, and not for a source, a cache or a carried file', async () => {
    const workspace = await createProject(['npm install']);
    const { tree, ignoredBackup } = await workspace.runAgent(
      'echo edited | tee a.txt > .env; mkdir node_modules/.cache; touch node_modules/.cache/entry',
    );
    await workspace.prepareChecks(tree);
    assert.deepEqual([workspace.setupCount, workspace.readFile('.env')], [1, 'original\n']);
    assert.equal(readBackup(ignoredBackup, '.env'), 'edited\n');
    await workspace.prepareChecks((await workspace.runAgent('echo 2 > packages/api/package.json')).tree);
    assert.deepEqual([workspace.setupCount, workspace.readFile('node_modules/manifest')], [2, '2\n']);
  });

  it('gives checks the original dependencies, however an agent changed them', async () => {
    const workspace = await createProject(['npm install']);
    const readDependencies = (): string => workspace.runShell('find node_modules | sort; cat node_modules/dep/*');
    const expectedDependencies = readDependencies();
    for (const script of [
      'rm -rf node_modules',
      'echo patched > node_modules/dep/index.js',
      'rm node_modules/dep/other.js',
      'echo patched > patch; touch -t 200001010000 patch; mv patch node_modules/dep/index.js',
    ]) {
      await workspace.prepareChecks((await workspace.runAgent(script)).tree);
      assert.equal(readDependencies(), expectedDependencies, script);
    }
    // The setup that runs for a second agent does not revert the patch, so `prepareChecks` must still detect it.
    const { commit } = await workspace.runAgent(
      'echo patched > node_modules/dep/index.js; echo 2 > packages/api/package.json',
    );
    await workspace.checkOut(commit);
    await workspace.prepareChecks();
    assert.equal(readDependencies(), expectedDependencies);
  });

  it('generates files anew from the checked sources, and merges one only if it is force-added', async () => {
    const workspace = await createProject(['npm install && cp a.txt a.generated']);
    const { tree, changes } = await workspace.runAgent('echo edited > a.txt');
    assert.deepEqual(changes, ['M\ta.txt']);
    await workspace.prepareChecks(tree);
    assert.equal(workspace.readFile('a.generated'), 'edited\n');
    assert.deepEqual((await workspace.runAgent('git add --force .')).changes, ['A\ta.generated', 'M\ta.txt']);
  });
});

describe("a workspace's submodules", () => {
  afterEach(() => setEnvironment());

  /**
   * Creates a repository with the submodule `lib`, which has the submodule `inner`. The remote of `lib` has one commit
   * that the user has not fetched.
   */
  function createSuperproject(): Sandbox {
    const sandbox = createRepository();
    runShell(
      sandbox,
      `for name in inner lib; do
        git init -b main ../$name; echo $name > ../$name/code.txt; echo '*.local' > ../$name/.gitignore
        [ $name = inner ] || git -C ../lib submodule add "$PWD/../inner" inner
        git -C ../$name add -A; git -C ../$name commit -m Initial
      done
      git submodule add "$PWD/../lib" lib; git submodule update --init --recursive; git commit -m Add
      echo published > ../lib/code.txt; git -C ../lib commit -am Published`,
    );
    return sandbox;
  }

  it('are checked out, and an edit or an unpublished commit in one is backed up instead of merged', async () => {
    const sandbox = createSuperproject();
    const workspace = new TestWorkspace(sandbox);
    for (const [file, script] of [
      ['lib/code.txt', ''],
      ['lib/inner/code.txt', ''],
      ['lib/code.txt', 'git -C lib commit -am Unpublished; git add lib'],
    ]) {
      await workspace.checkOut();
      assert.equal(workspace.runShell('git status --porcelain; cat lib/code.txt lib/inner/code.txt'), 'lib\ninner');
      const { changes, submoduleBackup } = await workspace.runAgent(`echo edited > ${file}; ${script}`);
      assert.deepEqual([changes, submoduleBackup?.paths], [[], ['lib']]);
      assert.equal(readBackup(submoduleBackup, file), 'edited\n');
    }
    assert.equal(sandbox.runGit('status', '--porcelain'), '');
  });

  it("keep the setup's output for checks, and lose an agent's ignored files to a backup", async () => {
    const setup = ['touch lib/setup.local lib/inner/setup.txt'];
    const workspace = await new TestWorkspace(createSuperproject(), { commands: setup }).checkOut();
    const { tree, submoduleBackup, ignoredBackup } = await workspace.runAgent(
      'touch lib/agent.local lib/inner/agent.local lib/inner/code.o',
    );
    assert.equal(submoduleBackup, undefined);
    assert.deepEqual(ignoredBackup?.paths, ['lib/agent.local', 'lib/inner/agent.local']);
    await workspace.prepareChecks(tree);
    assert.equal(
      workspace.runShell('find lib -name "agent.*" -o -name "setup.*" -o -name "*.o" | sort'),
      'lib/inner/setup.txt\nlib/setup.local',
    );
  });

  it('can be moved to a published commit, added and removed', async () => {
    const sandbox = createSuperproject();
    const workspace = await new TestWorkspace(sandbox).checkOut();
    const update = await workspace.runAgent(
      `git -C lib fetch; git -C lib checkout origin/main; git submodule add "${sandbox.resolvePath('../inner')}" added`,
    );
    assert.deepEqual(update.changes, ['M\t.gitmodules', 'A\tadded', 'M\tlib']);
    assert.equal(
      sandbox.runGit('rev-parse', `${update.tree}:lib`, `${update.tree}:added`),
      runShell(sandbox, 'git -C ../lib rev-parse HEAD; git -C ../inner rev-parse HEAD'),
    );
    const secondWorkspace = await new TestWorkspace(sandbox, {}, 'second').checkOut(update.commit);
    assert.equal(
      secondWorkspace.runShell('cat lib/code.txt lib/inner/code.txt added/code.txt'),
      'published\ninner\ninner',
    );

    await workspace.checkOut();
    assert.deepEqual([workspace.hasFile('added'), workspace.readFile('lib/code.txt')], [false, 'lib\n']);
    assert.deepEqual((await workspace.runAgent('git rm lib')).changes, ['M\t.gitmodules', 'D\tlib']);
    assert.equal(runShell(sandbox, 'git status --porcelain; cat lib/inner/code.txt'), 'inner');
  });

  it('stay empty if the user has not checked them out, and are not flattened by a file put there', async () => {
    const sandbox = createSuperproject();
    sandbox.runGit('submodule', 'deinit', '--force', 'lib');
    const workspace = await new TestWorkspace(sandbox).checkOut();
    assert.equal(workspace.runShell('ls -A lib'), '');
    const { changes, submoduleBackup } = await workspace.runAgent('echo edited | tee a.txt > lib/new.txt');
    assert.deepEqual([changes, readBackup(submoduleBackup, 'lib/new.txt')], [['M\ta.txt'], 'edited\n']);
  });
});
