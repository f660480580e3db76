import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { CLI_PATH, LOG_STAGE_COMMAND, Sandbox, getStageStatuses, buildWaitCommand } from '../../support/sandbox';

const BASE_TEXT = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';
const createReplaceCommand = (from: string, to: string) => `sed 's/${from}/${to}/' a.txt > tmp; mv tmp a.txt`;
const createFork = (...branches) => ({ type: 'fork', parallel_tasks: branches });

describe('worktrees', () => {
  let sandbox: Sandbox;
  beforeEach(() => (sandbox = new Sandbox({ 'a.txt': BASE_TEXT, '.gitignore': 'dist/\n.env\n' })));

  async function runAndApply() {
    const run = await sandbox.runCliJson('run', 'main');
    assert.equal(run.status, 'succeeded', run.stderr);
    const applyResults = await sandbox.runCliJson('apply', run.id);
    assert.equal(applyResults.code, 0);
    return { ...run, applied: applyResults[0] };
  }

  describe('isolation', () => {
    const concurrentScript = `pwd >> "$MARKS/folders"; echo x > "$BATUTA_STAGE.$$.new"; ${buildWaitCommand('folders', 2)}; test "$(ls *.new | wc -l)" -eq 1`;
    const CONCURRENT_WORKFLOWS = {
      'a fork': [createFork({ task: 't' }, { task: 't' })],
      needs: [{ task: 't' }, { task: 't', needs: [] }],
      for_each: [{ set: { items: [1, 2] } }, { task: 't', for_each: 'items' }],
    };
    for (const [name, stages] of Object.entries(CONCURRENT_WORKFLOWS)) {
      it(`gives agents that run at once through ${name} a folder each, and merges them`, async () => {
        sandbox.writeScriptedAgents({ t: concurrentScript }).writeWorkflow(stages).commit();
        const { applied } = await runAndApply();
        assert.equal(applied.files.length, 2);
        assert.ok(
          sandbox.readMarkerLines('folders').every((directory) => directory.startsWith(sandbox.env.BATUTA_HOME)),
        );
      });
    }

    it("starts from uncommitted work, and leaves the user's files, index and branch alone until apply", async () => {
      sandbox.writeScriptedAgents({
        top: `test -f untracked; ${createReplaceCommand('one', 'ONE')}`,
        bottom: `grep -q STAGED a.txt; ${createReplaceCommand('seven', 'SEVEN')}; rm gone`,
      });
      sandbox
        .write({ gone: '' })
        .writeWorkflow([
          createFork({ task: 'top' }, { task: 'bottom' }),
          { run: 'grep -q ONE a.txt && grep -q SEVEN a.txt' },
        ])
        .commit();
      sandbox.write({ 'a.txt': BASE_TEXT.replace('four', 'STAGED'), untracked: '' }).runGit('add', 'a.txt');
      const readGitState = () => [
        sandbox.runGit('rev-parse', 'HEAD'),
        sandbox.runGit('branch'),
        sandbox.runGit('stash', 'list'),
        sandbox.runGit('ls-files', '--stage'),
      ];
      const initialState = [...readGitState(), sandbox.runGit('status', '--short')];
      for (const hook of ['post-checkout', 'reference-transaction', 'post-index-change']) {
        fs.writeFileSync(sandbox.resolvePath(`.git/hooks/${hook}`), `#!/bin/sh\necho ${hook} >> "$MARKS/hooks"`, {
          mode: 0o755,
        });
      }
      const { id, status, changed } = await sandbox.runCliJson('run', 'main');
      assert.deepEqual([status, changed, sandbox.readMarkerLines('hooks')], ['succeeded', true, []]);
      assert.deepEqual([...readGitState(), sandbox.runGit('status', '--short')], initialState);
      assert.equal(sandbox.listWorkspaces().length, 1);

      assert.match((await sandbox.runCli('diff', id)).stdout, /^-one\n\+ONE\n[^]*^ STAGED\n[^]*^\+SEVEN/m);
      await sandbox.runCli('apply', id);
      assert.deepEqual(
        [sandbox.read('a.txt'), sandbox.exists('gone')],
        ['ONE\ntwo\nthree\nSTAGED\nfive\nsix\nSEVEN\n', false],
      );
      assert.deepEqual(readGitState(), initialState.slice(0, -1));
      assert.deepEqual((await sandbox.runCliJson('apply', id))[0].files, []);
    });

    it("keeps a failed or read-only branch's edits out of the result, and in a ref", async () => {
      sandbox.writeScriptedAgents({
        good: 'echo good > good',
        half: 'echo half > bad',
        bad: 'echo bad > bad; exit 1',
        peek: 'echo peek > bad',
      });
      const forkStage = createFork(
        { stages: [{ task: 'half' }, { task: 'bad' }] },
        { task: 'good' },
        { task: 'peek', access: 'read' },
      );
      sandbox
        .writeWorkflow([forkStage, { type: 'join', merge_strategy: 'any_success' }, { run: 'test ! -e bad' }])
        .commit();
      const { id, applied, needs } = await runAndApply();
      assert.deepEqual(
        [applied.files, sandbox.listSavedContents(id, 'bad')],
        [[{ path: 'good', status: 'added' }], ['bad', 'half', 'peek']],
      );
      assert.deepEqual(
        needs.map(({ key, kind }) => [key, kind]),
        [['peek', 'denial']],
      );
    });

    it('runs commands alone in place, unless the workflow says otherwise', async () => {
      sandbox.writeScriptedAgents({ t: 'touch by-agent' }).writeWorkflow([{ run: 'touch by-command' }]);
      sandbox
        .writeWorkflow([{ run: 'touch isolated' }], { id: 'isolated', isolation: 'worktree' })
        .writeWorkflow([{ task: 't' }], { id: 'bare', isolation: 'none' })
        .commit();
      for (const workflow of ['main', 'isolated', 'bare'])
        assert.equal((await sandbox.runCliJson('run', workflow)).status, 'succeeded');
      assert.deepEqual(
        ['by-command', 'isolated', 'by-agent'].map((file) => sandbox.exists(file)),
        [true, false, true],
      );
    });

    it("keeps what git ignores along a line of stages, and carries a branch's ignored file output", async () => {
      const packStage = {
        run: 'mkdir -p dist; echo zip > dist/app.zip; echo dist/app.zip > "$BATUTA_OUTPUTS/zip"',
        outputs: { zip: 'file' },
      };
      const consumerStage = { run: 'test -f dist/built && grep -q zip "$(cat "$BATUTA_INPUTS/zip")"', inputs: ['zip'] };
      sandbox
        .writeWorkflow(
          [
            { run: 'mkdir dist; touch dist/built' },
            createFork(packStage, { run: 'test ! -e dist/built' }),
            consumerStage,
          ],
          {
            isolation: 'worktree',
          },
        )
        .commit();
      await runAndApply();
    });

    it('uses a few worktrees for many items, each as clean as a new one', async () => {
      const assertCleanScript =
        'test ! -e dist/left; test "$(ls | grep -c item)" -eq 0; mkdir -p dist; touch dist/left "item$(cat "$BATUTA_INPUTS/item")"';
      sandbox.writeScriptedAgents({ t: `${assertCleanScript}; pwd >> "$MARKS/folders"` });
      sandbox.writeWorkflow([{ set: { items: [1, 2, 3, 4, 5, 6, 7, 8] } }, { task: 't', for_each: 'items' }]).commit();
      assert.equal((await runAndApply()).applied.files.length, 8);
      assert.equal(new Set(sandbox.readMarkerLines('folders')).size, 4);
    });

    it('starts each stage at the commit of the one before, on no branch and in no merge', async () => {
      const gitCommand = 'git -c user.name=a -c user.email=a@example.invalid';
      const assertFreshScript =
        'test -z "$(git status --porcelain)$(git branch --show-current)$(git rev-parse -q --verify MERGE_HEAD)"';
      sandbox.writeScriptedAgents({
        branch: `git checkout -qb theirs; touch one; git add one; ${gitCommand} commit -qm own; touch two`,
        merge: `${gitCommand} merge --no-commit --no-ff --strategy=ours "$(${gitCommand} commit-tree -p HEAD -m side HEAD^{tree})"`,
      });
      sandbox
        .writeWorkflow([{ task: 'branch' }, { run: assertFreshScript }, { task: 'merge' }, { run: assertFreshScript }])
        .commit();
      assert.deepEqual(
        (await runAndApply()).applied.files.map((file) => file.path),
        ['one', 'two'],
      );
    });

    it('leaves a retry no clone and no rebase of the attempt before', async () => {
      const gitCommand = 'git -c user.name=a -c user.email=a@example.invalid';
      const rebaseScript = `touch own; git add own; ${gitCommand} commit -qm own; ${gitCommand} rebase --exec false HEAD^ 2>&1 | grep -q "xecution failed"`;
      sandbox.writeScriptedAgents({
        t: `git clone -q . dep && { ${rebaseScript}; } || exit 1; ${LOG_STAGE_COMMAND}; ! mkdir "$MARKS/once"`,
      });
      sandbox.writeWorkflow([{ task: 't', retries: 1 }]).commit();
      assert.equal((await sandbox.runCliJson('run', 'main')).status, 'succeeded');
      assert.deepEqual(sandbox.readMarkerLines(), ['t', 't']);
    });

    for (const flag of ['--assume-unchanged', '--skip-worktree']) {
      it(`keeps an edit that a stage hid with ${flag}`, async () => {
        sandbox.writeScriptedAgents({ t: `git update-index ${flag} a.txt; echo more >> a.txt` });
        sandbox.writeWorkflow([{ task: 't' }]).commit();
        await runAndApply();
        assert.equal(sandbox.read('a.txt'), `${BASE_TEXT}more\n`);
      });
    }

    it("takes in an agent's own commits, branches and nested repositories", async () => {
      const gitCommand = 'git -c user.name=a -c user.email=a@example.invalid';
      sandbox.writeScriptedAgents({
        t: `git checkout -qb theirs; touch made; git add made; ${gitCommand} commit -qm own; git init -q app; touch app/index.js`,
      });
      sandbox.writeWorkflow([{ task: 't' }, { run: 'test -f made' }]).commit();
      assert.deepEqual(
        (await runAndApply()).applied.files.map((file) => file.path),
        ['app/index.js', 'made'],
      );
      assert.equal(sandbox.runGit('for-each-ref', '--format=%(subject)', 'refs/batuta/*/branch-theirs-*'), 'own');
      assert.equal(sandbox.runGit('branch', '--list', 'theirs'), '');
    });
  });

  describe('repositories', () => {
    beforeEach(() =>
      sandbox
        .writeScriptedAgents({ a: createReplaceCommand('one', 'ONE'), b: 'echo new > "nova ação.txt"' })
        .writeWorkflow([createFork({ task: 'a' }, { task: 'b' })]),
    );
    const SETUPS: Record<string, () => unknown> = {
      'no commit yet': () => sandbox.runGit('init'),
      'a detached HEAD': () => sandbox.commit().runGit('checkout', '--detach'),
      'signed commits and no key': () => sandbox.commit().runGit('config', 'commit.gpgSign', 'true'),
      'core.ignoreStat': () => sandbox.commit().runGit('config', 'core.ignoreStat', 'true'),
      'a sparse checkout': () =>
        sandbox.commit().runGit('sparse-checkout', 'set', '--no-cone', '/.aios-core', '/.batuta'),
      'a linked worktree': () => {
        sandbox.commit().runGit('worktree', 'add', '../linked');
        sandbox.root = sandbox.resolvePath('../linked');
      },
      'the project in a subfolder': () =>
        sandbox.runGit('init', '..') && fs.writeFileSync(sandbox.resolvePath('../.gitignore'), '/home\n/marks\n'),
    };
    for (const [name, setUp] of Object.entries(SETUPS)) {
      it(`works with ${name}`, async () => {
        setUp();
        await runAndApply();
        assert.deepEqual([sandbox.read('a.txt').slice(0, 3), sandbox.read('nova ação.txt')], ['ONE', 'new\n']);
      });
    }

    for (const flag of ['--assume-unchanged', '--skip-worktree']) {
      it(`sees and keeps an edit to a file marked ${flag}, and its permissions`, async () => {
        sandbox.commit().runGit('update-index', flag, 'a.txt');
        fs.chmodSync(sandbox.write({ 'a.txt': BASE_TEXT.replace('seven', 'mine') }).resolvePath('a.txt'), 0o600);
        await runAndApply();
        assert.deepEqual(
          [sandbox.read('a.txt'), fs.statSync(sandbox.resolvePath('a.txt')).mode & 0o777],
          [BASE_TEXT.replace('one', 'ONE').replace('seven', 'mine'), 0o600],
        );
      });
    }

    it('does not overwrite what a clean filter hides from git', async () => {
      sandbox
        .write({ '.gitattributes': 'a.txt filter=strip\n' })
        .commit()
        .runGit('config', 'filter.strip.clean', 'grep -v ^OUT');
      const { id } = await sandbox.runCliJson('run', 'main');
      const { code } = await sandbox.write({ 'a.txt': `${BASE_TEXT}OUT 42\n` }).runCli('apply', id);
      assert.deepEqual([code, sandbox.read('a.txt')], [1, `${BASE_TEXT}OUT 42\n`]);
    });

    it('cleans up after the repository has been moved', async () => {
      const { id } = await sandbox
        .writeWorkflow([{ task: 'a' }])
        .commit()
        .runCliJson('run', 'main');
      fs.renameSync(sandbox.root, (sandbox.root = sandbox.resolvePath('../moved')));
      assert.deepEqual([(await sandbox.runCliJson('clean', id))[0].saved, sandbox.listWorkspaces()], [[], []]);
    });

    it('gives agents a submodule with its uncommitted changes, and applies their edits inside it', async () => {
      const library = new Sandbox({ 'lib.txt': BASE_TEXT }).commit();
      sandbox.commit().runGit('-c', 'protocol.file.allow=always', 'submodule', 'add', library.root, 'vendor/lib');
      sandbox.writeScriptedAgents({ a: 'grep -q mine vendor/lib/lib.txt; echo theirs >> vendor/lib/lib.txt' }).commit();
      sandbox.write({ 'vendor/lib/lib.txt': 'mine\n' });
      await runAndApply();
      assert.equal(sandbox.read('vendor/lib/lib.txt'), 'mine\ntheirs\n');
      assert.deepEqual(
        [sandbox.runGit('-C', 'vendor/lib', 'status', '--short'), sandbox.runGit('diff', '--cached')],
        [' M lib.txt', ''],
      );
    });
  });

  describe('setup and carry', () => {
    it('let `npm test` work in a fresh worktree after a plain init', async () => {
      const manifest = {
        name: 'app',
        scripts: { test: `node -e "require('dep')" && grep -q s3cret .env` },
        dependencies: { dep: 'file:dep' },
      };
      const packages = { '': manifest, dep: { version: '1.0.0' }, 'node_modules/dep': { resolved: 'dep', link: true } };
      sandbox.write({
        'package.json': JSON.stringify(manifest),
        'package-lock.json': JSON.stringify({ name: 'app', lockfileVersion: 3, packages }),
      });
      sandbox.write({
        'dep/package.json': '{ "name": "dep", "version": "1.0.0" }',
        'dep/index.js': '',
        '.env': 'KEY=s3cret\n',
      });
      Object.assign(sandbox.env, {
        npm_config_offline: 'true',
        npm_config_audit: 'false',
        npm_config_update_notifier: 'false',
      });
      await sandbox.runCli('init', '--command', 'echo changed >> .env; rm .gitignore; git add -A');
      sandbox.writeWorkflow([{ task: 'build', checks: ['npm test'] }]).commit();
      // Installed packages and the copied `.env` are excluded from the agent's changes, even after `.gitignore` is
      // deleted.
      assert.deepEqual((await runAndApply()).applied.files, [{ path: '.gitignore', status: 'deleted' }]);
      assert.equal(sandbox.read('.env'), 'KEY=s3cret\n');
    });

    it('stop the stage before the agent starts when setup fails', async () => {
      sandbox
        .writeScriptedAgents({ t: LOG_STAGE_COMMAND }, { setup: ['echo no network; exit 4', LOG_STAGE_COMMAND] })
        .writeWorkflow([{ task: 't' }])
        .commit();
      const run = await sandbox.runCliJson('run', 'main');
      assert.deepEqual(
        [run.error, sandbox.readMarkerLines()],
        ['t: The setup "echo no network; exit 4" failed. Exit code 4.', []],
      );
      assert.match(run.stderr, /^ {2}no network/m);
    });

    it('run once for a worktree, and again when the lockfile changes', async () => {
      sandbox
        .writeScriptedAgents({ t: 'true', bump: 'echo 2 > yarn.lock' }, { setup: 'cat yarn.lock >> "$MARKS/log"' })
        .write({ 'yarn.lock': '1\n' });
      await sandbox
        .writeWorkflow([{ task: 't' }, { task: 'bump' }, { task: 't' }, { task: 't' }])
        .commit()
        .runCliJson('run', 'main');
      assert.deepEqual(sandbox.readMarkerLines(), ['1', '2']);
    });

    it('copy what a link points to, so that a stage cannot write through it', async () => {
      fs.writeFileSync(sandbox.resolvePath('../shared.env'), 'A=1\n');
      fs.symlinkSync('../shared.env', sandbox.resolvePath('.env'));
      sandbox
        .writeScriptedAgents({ t: 'grep -q A=1 .env; echo B=2 >> .env' }, { carry: ['**/.env'] })
        .writeWorkflow([{ task: 't' }])
        .commit();
      await runAndApply();
      assert.equal(sandbox.read('../shared.env'), 'A=1\n');
    });
  });

  it('has the ref of its result before its journal says that it ended', async () => {
    const countEndedScript = 'grep -c \'"type":"ended"\' .git/batuta/runs/*/journal.jsonl >> "$MARKS/ended"';
    const gitSpyScript = `#!/bin/sh\ncase "$*" in *update-ref*/result*) ${countEndedScript};; esac\nPATH='${sandbox.env.PATH}' exec git "$@"\n`;
    fs.writeFileSync(path.join(sandbox.env.HOME, 'git'), gitSpyScript, { mode: 0o755 });
    sandbox.env.PATH = `${sandbox.env.HOME}:${sandbox.env.PATH}`;
    sandbox
      .writeScriptedAgents({ t: 'touch made' })
      .writeWorkflow([{ task: 't' }])
      .commit();
    assert.equal((await sandbox.runCliJson('run', 'main')).status, 'succeeded');
    assert.deepEqual(sandbox.readMarkerLines('ended'), ['0']);
  });

  describe('attempts', () => {
    it('start from the starting commit after a retry and after a kill, with the partial work saved', async () => {
      const script = `test ! -e part; ${LOG_STAGE_COMMAND}; n=$(wc -l < "$MARKS/log"); echo "try" $n > part; test $n -gt 1; echo >> "$MARKS/at"; ${buildWaitCommand('go')}`;
      sandbox
        .writeScriptedAgents({ first: 'touch first', t: `test -f first; ${script}` })
        .writeWorkflow([{ task: 'first' }, { task: 't', retries: 1 }])
        .commit();
      const runProcess = sandbox.start('run', 'main');
      const id = await runProcess.id();
      await sandbox.waitForMarker('at');
      runProcess.child.kill('SIGKILL');
      await runProcess.done;
      sandbox.appendMarker('go');
      assert.equal((await sandbox.runCliJson('resume', id)).status, 'succeeded');
      assert.deepEqual(sandbox.listSavedContents(id, 'part'), ['try 1', 'try 2', 'try 3']);
      assert.equal(sandbox.runGit('show', `refs/batuta/${id}/result:part`), 'try 3');
    });

    it('are made again on files that have changed, and kept on files that came out the same', async () => {
      sandbox
        .writeScriptedAgents({ fix: 'echo 1 > code' })
        .writeWorkflow([{ task: 'fix' }, { id: 'tests', run: LOG_STAGE_COMMAND }, { run: 'false' }])
        .commit();
      const { id } = await sandbox.runCliJson('run', 'main');
      await sandbox.writeScriptedAgents({ fix: 'echo 1 > code # reworded' }).runCliJson('resume', id);
      assert.deepEqual(sandbox.readMarkerLines(), ['tests']);
      await sandbox.writeScriptedAgents({ fix: 'echo 2 > code' }).runCliJson('resume', id);
      assert.deepEqual(sandbox.readMarkerLines(), ['tests', 'tests']);
    });

    it("go back to the agent with a failed check's output, on its own work, twice at most", async () => {
      sandbox.writeScriptedAgents({
        t: `echo x >> tries; ${LOG_STAGE_COMMAND}; case "$PROMPT" in *only?[1]?so?far*) echo heard >> "$MARKS/heard";; esac`,
      });
      const createCheckCommand = (requiredAttemptCount) =>
        `n=$(wc -l < tries); echo only $n so far; test $n -ge ${requiredAttemptCount}`;
      await sandbox
        .writeWorkflow([{ task: 't', checks: [createCheckCommand(2)] }])
        .commit()
        .runCliJson('run', 'main')
        .then(({ status }) => assert.equal(status, 'succeeded'));
      assert.deepEqual([sandbox.readMarkerLines().length, sandbox.readMarkerLines('heard').length], [2, 1]);
      const run = await sandbox
        .writeWorkflow([{ task: 't', checks: [createCheckCommand(9)] }])
        .runCliJson('run', 'main');
      assert.deepEqual([getStageStatuses(run), sandbox.readMarkerLines().length], [{ t: 'failed' }, 5]);
    });
  });

  describe('apply', () => {
    let id: string;
    beforeEach(async () => {
      sandbox
        .writeScriptedAgents({
          t: `${createReplaceCommand('one', 'ONE')}; echo run > new; echo run > .env; echo > .gitignore`,
        })
        .writeWorkflow([{ task: 't' }])
        .commit();
      ({ id } = await sandbox.runCliJson('run', 'main'));
    });

    it('merges with an edit made meanwhile, and never overwrites an ignored file', async () => {
      const [{ obstructed }] = await sandbox
        .write({ 'a.txt': BASE_TEXT.replace('seven', 'mine'), '.env': 'mine' })
        .runCliJson('apply', id);
      assert.deepEqual(
        [sandbox.read('a.txt'), sandbox.read('.env'), obstructed],
        [BASE_TEXT.replace('one', 'ONE').replace('seven', 'mine'), 'mine', ['.env']],
      );
    });

    for (const [name, files] of Object.entries({
      line: { 'a.txt': BASE_TEXT.replace('one', 'mine') },
      'new file': { new: 'mine' },
    })) {
      it(`writes nothing when the user has changed the same ${name}`, async () => {
        const initialStatus = sandbox.write(files).runGit('status', '--short');
        const { code, stderr } = await sandbox.runCli('apply', id);
        assert.match(stderr, new RegExp(`you and the run both changed ${Object.keys(files)}`));
        assert.deepEqual(
          [code, sandbox.runGit('status', '--short'), sandbox.read(Object.keys(files)[0])],
          [1, initialStatus, Object.values(files)[0]],
        );
      });
    }

    it('is not for a stage, and takes a failed run only when asked', async () => {
      sandbox.writeWorkflow([{ task: 't' }, { run: `cd "${sandbox.root}"; node "${CLI_PATH}" apply ${id}` }]);
      const failedRun = await sandbox.runCliJson('run', 'main');
      assert.match(failedRun.stderr, /A stage cannot apply/);
      assert.deepEqual([(await sandbox.runCli('apply', failedRun.id)).code, sandbox.exists('new')], [1, false]);
      assert.deepEqual(
        [(await sandbox.runCli('apply', failedRun.id, '--partial')).code, sandbox.exists('new')],
        [0, true],
      );
    });
  });

  describe('clean', () => {
    it('saves tracked and untracked work first, follows no link, and leaves the result to apply', async () => {
      const externalDirectory = path.join(sandbox.temporaryDirectory, 'outside');
      fs.mkdirSync(externalDirectory);
      fs.writeFileSync(path.join(externalDirectory, 'precious'), '');
      sandbox.writeScriptedAgents({
        t: `ln -s "${externalDirectory}" link; ln -s "${externalDirectory}" dist; touch done`,
        bad: 'exit 1',
      });
      const { id } = await sandbox
        .writeWorkflow([{ task: 't' }, createFork({ task: 'bad' }, { task: 'bad' })])
        .commit()
        .runCliJson('run', 'main');
      const [firstWorktree, secondWorktree] = sandbox.listWorkspaces();
      fs.writeFileSync(path.join(firstWorktree, 'a.txt'), 'by hand');
      fs.writeFileSync(path.join(firstWorktree, 'notes'), 'by hand');
      fs.rmSync(secondWorktree, { recursive: true });
      fs.symlinkSync(externalDirectory, secondWorktree);

      const [{ saved }] = await sandbox.runCliJson('clean', id);
      assert.deepEqual(
        [sandbox.runGit('show', `${saved[0]}:a.txt`), sandbox.runGit('show', `${saved[0]}:notes`)],
        ['by hand', 'by hand'],
      );
      assert.deepEqual(
        [sandbox.listWorkspaces(), fs.existsSync(firstWorktree), fs.readdirSync(externalDirectory)],
        [[], false, ['precious']],
      );
      await sandbox.runCli('apply', id, '--partial');
      assert.ok(sandbox.exists('done'));
      assert.equal(
        (await sandbox.writeScriptedAgents({ bad: 'test -f done' }).runCliJson('resume', id)).status,
        'succeeded',
      );
    });

    it('touches no live run', async () => {
      const runProcess = sandbox
        .writeScriptedAgents({ t: `${LOG_STAGE_COMMAND}; ${buildWaitCommand('go')}` })
        .writeWorkflow([{ task: 't' }])
        .commit()
        .start('run', 'main');
      await sandbox.waitForMarker('log');
      assert.equal((await sandbox.runCli('clean', await runProcess.id())).code, 1);
      assert.deepEqual([await sandbox.runCliJson('clean', '--all'), sandbox.listWorkspaces().length], [[], 1]);
      sandbox.appendMarker('go');
      assert.equal((await runProcess.done).code, 0);
    });
  });
});
