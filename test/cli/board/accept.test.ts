import assert from 'node:assert/strict';
import { CardProject } from '../../support/card-project';
import { ENABLE_SIGNING, runShell } from '../../support/git-operations';
import { readUserState, waitForRecovery, withInjectedFault, writeHook } from '../../support/injected-faults';
import { spawnInTerminal } from '../../support/terminal';
import { waitUntil } from '../../support/wait-until';

async function finishCards(project: CardProject, ...titles: string[]): Promise<string[]> {
  const ids: string[] = [];
  for (const title of titles) ids.push(await project.createCardWithCli(title));
  assert.equal(await project.runConfirmedCardCommand('start', ...ids), 0);
  return ids;
}

async function readOutcome(project: CardProject, id: string) {
  return {
    cardStatus: (await project.showCard(id)).status,
    subject: project.runGit('log', '-1', '--format=%s', 'main'),
    gitStatus: project.runGit('status', '--porcelain'),
  };
}

const ACCEPTED = { cardStatus: 'accepted', subject: 'a', gitStatus: '' };

describe('accepting a card with hooks and signing', () => {
  it('applies commit-msg, which can reject the title and rewrite the message of --message', async () => {
    const project = new CardProject();
    const [id] = await finishCards(project, 'a');
    writeHook(
      project,
      'commit-msg',
      `grep -q '^feat: ' "$1" || { echo No type.; exit 1; }; printf '\\nChange-Id: 1\\n' >> "$1"`,
    );
    const initialState = readUserState(project);
    const terminal = spawnInTerminal(project, 'card', 'accept', id);
    assert.equal(await terminal.done, 1);
    assert.match(terminal.screen(), /commit-msg hook rejected "a"\.\s+No type\.[^]*--message/);
    assert.deepEqual(readUserState(project), initialState);
    assert.equal(await project.runConfirmedCardCommand('accept', id, '--message', 'feat: add $& a'), 0);
    assert.deepEqual(await readOutcome(project, id), { ...ACCEPTED, subject: 'feat: add $& a' });
    assert.equal(project.runGit('log', '-1', '--format=%B').match(/^Change-Id: 1$/gm)?.length, 1);
  });

  it('changes nothing if signing fails, then signs every commit of several cards and starts a dependent one', async () => {
    const project = new CardProject().setAgentScript('c.implement', 'test -e src/a.js && write');
    const base = project.runGit('rev-parse', 'main');
    runShell(project, ENABLE_SIGNING);
    const ids = [
      await project.createCardWithCli('a'),
      await project.createCardWithCli('b'),
      await project.createCardWithCli('c', '--needs', '1'),
    ];
    assert.equal(await project.runConfirmedCardCommand('start', ...ids), 0);
    runShell(project, 'mv "$HOME/key" "$HOME/moved"');
    const initialState = readUserState(project);
    const terminal = await project.confirmCardCommand(['accept', ids[0]]);
    assert.equal(await terminal.done, 1);
    assert.match(terminal.screen(), /was not merged, and nothing was changed\. git commit-tree failed in .*key/);
    assert.deepEqual(readUserState(project), initialState);

    runShell(project, 'mv "$HOME/moved" "$HOME/key"');
    assert.equal(await project.runConfirmedCardCommand('accept', ids[0], ids[1]), 0);
    const commits = project.runGit('rev-list', `${base}..main`).split('\n');
    assert.equal(commits.length, 3);
    assert.doesNotThrow(() => project.runGit('verify-commit', ...commits));
    assert.deepEqual(
      {
        statuses: (await project.runCliJson('card', 'list')).map(({ status }) => status),
        files: project.runGit('ls-tree', '--name-only', 'main:src'),
        dependentChange: project.runGit('diff', '--name-only', 'main', `batuta/${ids[2]}`),
      },
      { statuses: ['accepted', 'accepted', 'done'], files: 'a.js\nb.js', dependentChange: 'src/c.js' },
    );
  });
});

describe('an accept that is killed', () => {
  for (const action of ['kill', 'kill-with-watchdog'] as const) {
    const recoveryAgent = action === 'kill' ? 'its watchdog' : 'the next command, if its watchdog is killed too';
    it(`is undone before all files are replaced, and finished afterwards, by ${recoveryAgent}`, async () => {
      const project = new CardProject().setAgentScript('implement', 'echo new >> README.md; write');
      const [id] = await finishCards(project, 'a');
      const initialState = readUserState(project);
      const killAndRecover = async (stepPattern: string): Promise<void> => {
        const fault = { stepPattern, action };
        assert.equal(
          (await withInjectedFault(project, fault, () => project.runConfirmedCardCommand('accept', id))).isInjected,
          true,
        );
        if (action === 'kill') return waitForRecovery(project);
        assert.equal(project.exists('.git/index.lock'), true);
        await project.showCard(id);
      };
      await killAndRecover('^renameSync .*new/src/a.js');
      assert.deepEqual(readUserState(project), initialState);
      await killAndRecover('^spawn git .*update-ref');
      assert.deepEqual(await readOutcome(project, id), ACCEPTED);
    });
  }

  it('does not move the branch after the files were restored, when reference-transaction outlasts the recovery', async () => {
    const project = new CardProject();
    const [id] = await finishCards(project, 'a');
    // The hook's parent is git, whose parent is the CLI.
    const killAndWait = `kill -9 $(ps -o ppid= -p $PPID); until [ -e "$MARKS/release" ]; do sleep 0.05; done`;
    writeHook(project, 'reference-transaction', `if mkdir "$MARKS/hook" 2>/dev/null; then ${killAndWait}; fi`);
    const initialState = readUserState(project);
    try {
      assert.notEqual(await project.runConfirmedCardCommand('accept', id), 0);
      await waitForRecovery(project);
    } finally {
      project.appendMarker('release');
    }
    await waitUntil('git to unlock the branch', () => readUserState(project).lockFiles.length === 0);
    assert.deepEqual(readUserState(project), initialState);
  });
});

describe('an apply that is killed with its watchdog', () => {
  it('is undone before the next run takes its snapshot', async () => {
    const project = new CardProject();
    project
      .writeWorkflow([{ run: 'cat README.md >> "$MARKS/log" && echo new >> README.md' }], { isolation: 'worktree' })
      .commit();
    const { id } = await project.runCliJson('run', 'main');
    const fault = { stepPattern: '^renameSync .*new/README.md', action: 'kill-with-watchdog' } as const;
    await withInjectedFault(project, fault, () => project.runCli('apply', id));
    assert.equal(project.exists('README.md'), false);
    assert.equal((await project.runCliJson('run', 'main')).status, 'succeeded');
    assert.deepEqual(project.readMarkerLines(), ['A project.', 'A project.']);
    assert.equal(project.read('README.md'), 'A project.\n');
  });
});
