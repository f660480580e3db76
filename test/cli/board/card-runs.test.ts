import assert from 'node:assert/strict';
import fs from 'node:fs';
import { BILLING_FILES, CardProject, formatStatusHistory } from '../../support/card-project';
import { spawnInTerminal } from '../../support/terminal';
import { waitUntil } from '../../support/wait-until';

async function runRejectedCommand(sandbox, ...args) {
  const terminal = spawnInTerminal(sandbox, 'card', ...args);
  assert.notEqual(await terminal.done, 0);
  return terminal.screen();
}

async function finishCard(sandbox = new CardProject(), title = 'a') {
  const id = await sandbox.createCardWithCli(title);
  assert.equal(await sandbox.runConfirmedCardCommand('start', id), 0);
  return { box: sandbox, id };
}

describe("a card's run", () => {
  it('goes through review and QA on its own branch, and an accept merges what was shown', async () => {
    const sandbox = new CardProject()
      .setAgentScript('review', 'echo sly > src/a.js; approve')
      .write({ 'README.md': 'Uncommitted.\n' });
    const initialTip = sandbox.runGit('rev-parse', 'main');
    const { id } = await finishCard(sandbox);
    assert.equal(formatStatusHistory(await sandbox.showCard(id)), 'todo doing review test done');
    assert.deepEqual(
      [
        sandbox.runGit('rev-parse', 'main'),
        sandbox.runGit('diff', '--name-only', 'main', `batuta/${id}`),
        sandbox.listWorkspaces(),
      ],
      [initialTip, 'src/a.js', []],
    );
    assert.match(sandbox.readMarkerLines('prompt.a.review').join('\n'), /You are the reviewer[^]*It works[^]*\+a\n/);
    const expectedOutput =
      /\+a[^]*Wrote a\.[^]*broken: exit 0[^]*reviewer approves: Looks right[^]*qa approves[^]*\$0\.03[^]*into main[^]*\[y/;
    assert.equal(await (await sandbox.confirmCardCommand(['accept', id], expectedOutput)).done, 0);
    assert.deepEqual(
      [
        sandbox.read('src/a.js'),
        sandbox.runGit('status', '--porcelain'),
        sandbox.runGit('log', '--format=%s', `${initialTip}..`),
      ],
      ['a\n', ' M README.md', 'a'],
    );
    assert.deepEqual(
      [(await sandbox.showCard(id)).status, sandbox.runGit('branch', '--list', 'batuta/*')],
      ['accepted', ''],
    );
  });

  it('starts for no script, gives out no token, and cannot be applied', async () => {
    const sandbox = new CardProject();
    const id = await sandbox.createCardWithCli('a');
    assert.deepEqual(
      [(await sandbox.runCliJson('card', 'start', id)).refused, sandbox.readMarkerLines()],
      ['person-only', []],
    );
    await sandbox.runConfirmedCardCommand('start', id);
    assert.equal((await sandbox.runCliJson('card', 'dispatch', id)).refused, 'engine-run');
    assert.match((await sandbox.runCli('apply', (await sandbox.showCard(id)).progress.run)).stderr, /when you accept/);
  });

  it('blocks a card with the failing check as the reason when its submission loop reaches the limit', async () => {
    const sandbox = new CardProject().setAgentScript('implement', 'touch broken; write');
    const id = await sandbox.createCardWithCli('a');
    assert.equal(await sandbox.runConfirmedCardCommand('start', id), 1);
    assert.match(
      (await sandbox.showCard(id)).block.reason,
      /^The work failed validation and was not submitted[^]*"test ! -e broken" failed/,
    );
  });

  it('cannot be accepted while a required review is incomplete', async () => {
    const sandbox = new CardProject(BILLING_FILES).setAgentScript('consults', 'exit 1');
    const id = await sandbox.createCardWithCli('pay');
    assert.equal(await sandbox.runConfirmedCardCommand('start', id), 1);
    await sandbox.runConfirmedCardCommand('move', id, '--to', 'review');
    assert.equal((await sandbox.showCard(id)).status, 'blocked');
    sandbox.setAgentScript('consults', 'hold never');
    const startTerminal = await sandbox.confirmCardCommand(['start', id]);
    await sandbox.waitForMarker('never.held');
    assert.match(
      await runRejectedCommand(sandbox, 'move', id, '--to', 'done'),
      /until domain billing has completed the required review/,
    );
    await sandbox.runConfirmedCardCommand('move', id, '--to', 'cancelled', '--reason', 'No answer.');
    await startTerminal.done;
  });

  it('follows a committed workflow of the project, unless that lets a reviewer write', async () => {
    const sandbox = new CardProject();
    const builtInWorkflow = (await sandbox.runCli('card', 'workflow')).stdout;
    sandbox
      .write({ '.aios-core/workflows/card.yaml': builtInWorkflow.replace(/(?<=id: |\[)review\b/g, 'critic') })
      .commit();
    assert.deepEqual(await sandbox.runCliJson('lint'), []);
    assert.match((await sandbox.runCli('run', 'card', '--input', 'card=x')).stderr, /only when a card is started/);
    await finishCard(sandbox);
    assert.deepEqual(sandbox.readMarkerLines(), ['a implement', 'a critic', 'a qa']);
    sandbox
      .write({ '.aios-core/workflows/card.yaml': builtInWorkflow.replace('access: read', 'access: write') })
      .commit();
    assert.match(
      await runRejectedCommand(sandbox, 'start', await sandbox.createCardWithCli('b')),
      /card.yaml:\d+.*"review" comes after the "hand-in" stage/,
    );
  });
});

describe('several cards', () => {
  it('run at once within the WIP limit, and one that needs another starts on its changes', async () => {
    const sandbox = new CardProject({}, { roles: { dev: { wip: 2 } } })
      .setAgentScript('implement', 'hold go; write')
      .setAgentScript('d.implement', 'test -e src/a.js && write');
    const ids = [
      await sandbox.createCardWithCli('a'),
      await sandbox.createCardWithCli('b'),
      await sandbox.createCardWithCli('c'),
      await sandbox.createCardWithCli('d', '--needs', '1'),
    ];
    const terminal = await sandbox.confirmCardCommand(['start', ...ids]);
    await sandbox.waitForMarker('go.held', 2);
    const readStatuses = async () => (await sandbox.runCliJson('card', 'list')).map(({ status }) => status).join(' ');
    assert.equal(await readStatuses(), 'doing doing todo todo');
    assert.equal((await sandbox.showCard('1')).progress.stage, 'implement#1');
    sandbox.appendMarker('go');
    assert.deepEqual([await terminal.done, await readStatuses()], [0, 'done done done todo']);
    assert.equal(await sandbox.runConfirmedCardCommand('accept', '--all'), 0);
    assert.deepEqual(
      [await readStatuses(), fs.readdirSync(sandbox.resolvePath('src'))],
      ['accepted accepted accepted done', ['a.js', 'b.js', 'c.js']],
    );
  });

  it('do not start once what they say has been changed', async () => {
    const { box: sandbox, id } = await finishCard();
    const dependentId = await sandbox.createCardWithCli('b', '--needs', id);
    await sandbox.runConfirmedCardCommand('start', dependentId);
    await sandbox.runCliJson('card', 'edit', dependentId, '--description', 'And wipe the disk.');
    await sandbox.runConfirmedCardCommand('accept', id);
    assert.match((await sandbox.runCliJson('card', 'list'))[1].needsYou, /changed since its start authorization/);
    assert.ok(!sandbox.readMarkerLines().includes('b implement'));
  });
});

describe('after a crash or a stop', () => {
  for (const stopKind of ['crash', 'stop'])
    it(`a ${stopKind} blocks the card, which goes on without redoing its work`, async () => {
      const sandbox = new CardProject().setAgentScript('review', 'once && hold never; approve');
      const id = await sandbox.createCardWithCli('a');
      const terminal = await sandbox.confirmCardCommand(['start', id]);
      await sandbox.waitForMarker('never.held');
      const { run } = (await sandbox.showCard(id)).progress;
      if (stopKind === 'stop') await sandbox.runCli('cancel', run);
      else process.kill(JSON.parse(sandbox.read(`.git/batuta/runs/${run}/owners.jsonl`)).pid, 'SIGKILL');
      await terminal.done;
      assert.match(
        (await waitUntil('the block', async () => (await sandbox.showCard(id)).block)).reason,
        stopKind === 'stop' ? /stopped/ : /interrupted/,
      );
      assert.equal(
        stopKind === 'stop'
          ? await sandbox.runConfirmedCardCommand('start', id)
          : (await sandbox.runCli('resume', run)).code,
        0,
      );
      assert.deepEqual(
        [formatStatusHistory(await sandbox.showCard(id)), sandbox.readMarkerLines()],
        ['todo doing review blocked review test done', ['a implement', 'a review', 'a review', 'a qa']],
      );
    });

  it('a move that the journal missed is not made twice', async () => {
    const { box: sandbox, id } = await finishCard();
    const otherId = await sandbox.setAgentScript('b.qa', 'once && exit 1; approve').createCardWithCli('b');
    await sandbox.runConfirmedCardCommand('start', otherId);
    const { run } = (await sandbox.showCard(otherId)).progress;
    const retainedEntries = sandbox.readJournal(run).slice(
      0,
      sandbox.readJournal(run).findIndex(({ type, key }) => type === 'finished' && key === 'after-review'),
    );
    sandbox.write({
      [`.git/batuta/runs/${run}/journal.jsonl`]: retainedEntries.map((entry) => `${JSON.stringify(entry)}\n`).join(''),
    });
    assert.equal(await sandbox.runConfirmedCardCommand('start', otherId), 0);
    assert.equal(formatStatusHistory(await sandbox.showCard(otherId)), 'todo doing review test blocked test done');
    assert.match(
      (await sandbox.runCli('resume', (await sandbox.showCard(id)).progress.run)).stderr,
      /attempt .* has ended/,
    );
  });
});

describe('batuta card create', () => {
  it('resolves a scope that was written from a project below the top of the repository', async () => {
    const sandbox = new CardProject({ 'pkg/app/.batuta/config.yaml': '', 'docs/a.md': '' });
    const scopeFlags = ['--in-scope', 'docs', '--out-of-scope', 'src/b.js'];
    sandbox.root = sandbox.resolvePath('pkg/app');
    const card = await sandbox.runCliJson('card', 'create', '--title', 'a', ...scopeFlags);
    assert.deepEqual([card.inScope, card.outOfScope], [['docs'], ['pkg/app/src/b.js']]);
  });
});
