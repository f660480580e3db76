import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { editCard, addCardNote, listCards } from '../../../src/app/board/cards';
import { moveCardAsUser, resolveCard } from '../../../src/app/card-runs/decisions';
import { BoardFixture, assertErrorCode, AUTO_CONFIRM, startManualCards } from '../../support/board';
import { writeSyntheticCards } from '../../support/synthetic-board';
import { CLI_PATH, Sandbox } from '../../support/sandbox';
import { spawnInTerminal } from '../../support/terminal';

const runConcurrently = <T>(count: number, startTask: (index: number) => Promise<T>) =>
  Promise.all(Array.from({ length: count }, (_, index) => startTask(index)));

describe('the board from the CLI', () => {
  let sandbox: Sandbox;
  let boardFixture: BoardFixture;
  beforeEach(() => (boardFixture = new BoardFixture((sandbox = new Sandbox({ 'src/a.js': '' }).commit()))));

  /** Writes `script` as the executable `name` in a directory on the sandbox's PATH. */
  function installProgram(name: string, script: string) {
    fs.writeFileSync(path.join(sandbox.env.HOME, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    sandbox.env.PATH = `${sandbox.env.HOME}:${sandbox.env.PATH}`;
  }

  async function runCardCommandWithInput(input: string, ...args: string[]) {
    const terminal = spawnInTerminal(sandbox, 'card', ...args);
    await terminal.answer(/\[y\/N\]/, input);
    return terminal.done;
  }

  it("goes from a card to its acceptance, by each agent's exit contract", async () => {
    const flags = [
      '--title',
      'Export',
      '--assignee',
      'Desenvolvedor',
      '--type',
      'a',
      '--criteria',
      'It opens',
      '--in-scope',
      'src # the code',
    ];
    assert.equal((await sandbox.runCliJson('card', 'create', ...flags)).status, 'todo');
    assert.equal((await sandbox.runCliJson('card', 'start', 'T0001', '--manual')).refused, 'person-only');
    assert.deepEqual(
      [
        await runCardCommandWithInput('n', 'start', 'T0001', '--manual'),
        await runCardCommandWithInput('y', 'start', 'T0001', '--manual'),
      ],
      [1, 0],
    );
    installProgram('batuta', `exec node "${CLI_PATH}" "$@"`);
    sandbox.write({ 'src/a.js': 'new' });
    for (const format of ['json', 'claude', 'codex']) {
      const dispatch = JSON.parse((await sandbox.runCli('card', 'dispatch', 'T0001', '--format', format)).stdout);
      const brief = dispatch.prompt ?? dispatch.arguments.prompt ?? dispatch.arguments.message;
      execSync(/^- (batuta card move .*)/m.exec(brief)![1], { cwd: sandbox.root, env: sandbox.env, stdio: 'pipe' });
    }
    sandbox.env.CLAUDECODE = '1';
    assert.equal(await spawnInTerminal(sandbox, 'card', 'accept', '--all').done, 1);
    delete sandbox.env.CLAUDECODE;
    assert.equal(await runCardCommandWithInput('y', 'accept', '--all'), 0);
    const { status, history } = await sandbox.runCliJson('card', 'show', 't1');
    assert.deepEqual(
      [status, history.flatMap(({ to }) => to ?? [])],
      ['accepted', ['todo', 'doing', 'review', 'test', 'done', 'accepted']],
    );
  });

  it('has no flag for a role, a state to move from or a type, and no dispatch from a stage', async () => {
    const id = await boardFixture.start();
    for (const flag of ['--role', '--from', '--type', '--force'])
      assert.equal((await sandbox.runCli('card', 'move', id, '--to', 'done', flag, 'x')).code, 2);
    assert.equal((await sandbox.runCliJson('card', 'move', id, '--to', 'done')).refused, 'person-only');
    sandbox.env.BATUTA_STAGE = 'some';
    assert.match((await sandbox.runCli('card', 'dispatch', id)).stderr, /A stage cannot assign a card/);
  });

  it('says what is missing from an edit of nothing, and that help has no such topic', async () => {
    const editResult = await sandbox.runCli('card', 'edit', await boardFixture.create());
    assert.match(`${editResult.code} ${editResult.stderr}`, /^2 error: give what to change/);
    assert.match((await sandbox.runCli('help', 'crad')).stderr, /unknown command 'crad'\s+\(Did you mean card\?\)/);
    assert.match((await sandbox.runCli('help', 'card')).stdout, /^Usage: batuta card/);
  });

  it('takes 20 notes and 20 new cards at once, and gives one of 20 claims and of 20 moves', async () => {
    const id = await boardFixture.start();
    const listConcurrentSuccesses = async (...args: string[]) =>
      (
        await runConcurrently(20, (index) =>
          sandbox.runCli('card', ...args.map((arg) => arg.replace('%', String(index)))),
        )
      ).filter(({ code }) => code === 0);
    assert.equal((await listConcurrentSuccesses('note', id, 'note %')).length, 20);
    assert.equal(
      new Set(boardFixture.board.getCard(id).history.flatMap(({ type, text }) => (type === 'noted' ? text : []))).size,
      20,
    );
    await listConcurrentSuccesses('create', '--title', 'card %');
    assert.equal(new Set(boardFixture.board.store.listCardIds().map((cardId) => cardId.slice(0, 5))).size, 21);
    const claims = await listConcurrentSuccesses('dispatch', id);
    assert.equal(claims.length, 1);
    assert.equal(
      (
        await listConcurrentSuccesses(
          'move',
          id,
          '--to',
          'blocked',
          '--reason',
          'x',
          '--token',
          JSON.parse(claims[0].stdout).token,
        )
      ).length,
      1,
    );
  });

  it('is the same in every worktree, and after stash, clean, reset and switch', async () => {
    const id = await boardFixture.start();
    const mainRoot = sandbox.root;
    sandbox.runGit('worktree', 'add', '../other');
    sandbox.root = sandbox.resolvePath('../other');
    await boardFixture.advanceCard(id, 'blocked');
    sandbox.root = mainRoot;
    sandbox.write({ untracked: '' });
    for (const command of ['stash -u', 'clean -fdx', 'reset --hard', 'switch --orphan elsewhere'])
      sandbox.runGit(...command.split(' '));
    assert.deepEqual(
      (await sandbox.runCliJson('card', 'list')).map(({ status }) => status),
      ['blocked'],
    );
  });

  it('lists the current state of a large board after its files change', async () => {
    const [todoId, corruptedId, deletedId, , inReviewId] = writeSyntheticCards(boardFixture.board, 100);
    await editCard(boardFixture.board, todoId, { needs: [inReviewId] }, AUTO_CONFIRM);
    await addCardNote(boardFixture.board, deletedId, 'Seen.');
    const readCardList = async () => JSON.parse((await sandbox.runCli('card', 'list', '--json')).stdout);
    const initialCards = await readCardList();
    assert.deepEqual(initialCards[0].waitsFor, [inReviewId]);
    assert.deepEqual(await readCardList(), initialCards);

    await moveCardAsUser(boardFixture.board, inReviewId, { to: 'done' }, AUTO_CONFIRM);
    await moveCardAsUser(boardFixture.board, inReviewId, { to: 'accepted' }, AUTO_CONFIRM);
    boardFixture.corruptLog(corruptedId, (text) => text.replace('Deliver', 'Delivor'));
    fs.rmSync(boardFixture.getLogPath(deletedId));
    const updatedCards = await readCardList();
    assert.deepEqual(
      [updatedCards[0].waitsFor, updatedCards[1].trouble, updatedCards[2].trouble, updatedCards[4].status],
      [[], 'damaged', 'damaged', 'accepted'],
    );
  });

  it('keeps a board from before `git init`, and masks a secret in a card', async () => {
    sandbox = new Sandbox();
    sandbox.env.API_TOKEN = 'tok-0123456789';
    await sandbox.runCli('card', 'create', '--title', 'Rotate tok-0123456789');
    assert.deepEqual(
      (await sandbox.commit().runCliJson('card', 'list')).map(({ title }) => title),
      ['Rotate ***'],
    );
    assert.equal(sandbox.runGit('ls-files'), '');
  });

  it('unblocks a card to the state that it left when its pull request is merged', async () => {
    installProgram(
      'gh',
      'case "$3" in 6) echo MERGED 2020-01-01T00:00:00Z;; 7) echo MERGED; date -u +%FT%TZ;; 8) echo CLOSED;; *) echo OPEN;; esac',
    );
    sandbox.writeConfig({ board: { roles: { dev: { wip: 9 } } } });
    for (const pullRequestNumber of [7, 8, '7 and PR#9', 6]) {
      const id = await boardFixture.start();
      await boardFixture.advanceCard(id, 'review');
      await boardFixture.move(id, await boardFixture.dispatchCard(id), 'blocked', `Waits for PR #${pullRequestNumber}`);
    }
    const { health, alerts, code } = await sandbox.runCliJson('status');
    assert.deepEqual(
      [health, code, alerts.map((alert) => alert.code)],
      ['critical', 1, ['pr-closed', 'blocked', 'blocked', 'blocked', 'pr-merged', 'pr-earlier']],
    );
    assert.deepEqual(
      [...listCards(boardFixture.board)].map(({ status }) => status),
      ['review', 'blocked', 'blocked', 'blocked'],
    );
  });

  describe('sync', () => {
    let remotePath: string;
    function createClone() {
      const cloneSandbox = new Sandbox();
      cloneSandbox.runGit('clone', remotePath, '.');
      return new BoardFixture(cloneSandbox);
    }
    const syncBoards = async (...fixtures: BoardFixture[]) => {
      for (const fixture of fixtures) assert.equal((await fixture.sandbox.runCliJson('board', 'sync')).code, 0);
    };
    beforeEach(() => sandbox.runGit('clone', '--bare', '.', (remotePath = sandbox.resolvePath('../remote.git'))));

    it('gives two clones the same board, with every note and dependency, and conflicting moves marked', async () => {
      const firstClone = createClone();
      const sharedId = await firstClone.start();
      const editedId = await firstClone.create();
      await syncBoards(firstClone);
      const secondClone = createClone();
      assert.equal((await secondClone.sandbox.runCliJson('card', 'list')).length, 2);
      await assertErrorCode('not-started', secondClone.dispatchCard(sharedId));

      const dependencyIds = [];
      for (const [fixture, to] of [
        [firstClone, 'blocked'],
        [secondClone, 'cancelled'],
      ] as const) {
        for (let index = 0; index < 50; index++) await fixture.create({ title: `${to} ${index}`, needs: [sharedId] });
        dependencyIds.push(await fixture.create());
        await editCard(fixture.board, editedId, { needs: dependencyIds.slice(-1) }, AUTO_CONFIRM);
        await addCardNote(fixture.board, sharedId, to);
        await moveCardAsUser(fixture.board, sharedId, { to, text: 'Mine.' }, AUTO_CONFIRM);
      }
      await Promise.all([syncBoards(firstClone), syncBoards(secondClone)]);
      await syncBoards(firstClone, secondClone);
      assert.deepEqual(firstClone.board.store.listCards(), secondClone.board.store.listCards());
      const card = firstClone.board.getCard(sharedId);
      assert.deepEqual(
        [card.status, card.integrityError?.kind, card.history.filter(({ type }) => type === 'noted').length],
        ['doing', 'rival', 2],
      );
      assert.deepEqual(
        [firstClone.board.getCard(editedId).needs.toSorted(), firstClone.board.getCard(editedId).integrityError],
        [dependencyIds.toSorted(), undefined],
      );
      assert.deepEqual(
        [
          firstClone.board.store.listCardIds().length,
          [...listCards(firstClone.board)].filter(({ waitsFor }) => waitsFor.includes(sharedId)).length,
        ],
        [104, 100],
      );
      assert.match(
        (await firstClone.sandbox.runCli('card', 'show', 'T0003')).stderr,
        /T0003 matches several cards: .* Specify the full id/,
      );

      await resolveCard(secondClone.board, sharedId, 'doing', AUTO_CONFIRM);
      await syncBoards(secondClone, firstClone);
      assert.equal(firstClone.board.getCard(sharedId).integrityError, undefined);
      await startManualCards(secondClone.board, [sharedId], AUTO_CONFIRM);
      assert.ok(await secondClone.dispatchCard(sharedId));
      assert.deepEqual(
        [firstClone.sandbox.runGit('status', '--short'), (await firstClone.sandbox.runCliJson('board', 'sync')).sent],
        ['', 0],
      );
    });

    it('revokes a start authorization when another clone changes the card, and does not propagate corruption', async () => {
      const [firstClone, secondClone] = [createClone(), createClone()];
      const [id, corruptedId] = [await firstClone.start(), await firstClone.start()];
      await syncBoards(firstClone, secondClone);
      await editCard(secondClone.board, id, { inScope: ['.'] }, AUTO_CONFIRM);
      secondClone.corruptLog(corruptedId, (text) => text.replace('"to":"doing"', '"to":"accepted"'));
      await syncBoards(secondClone, firstClone);
      await assertErrorCode('not-started', firstClone.dispatchCard(id));
      assert.deepEqual(
        [firstClone, secondClone].map(({ board }) => [
          board.getCard(corruptedId).status,
          board.getCard(corruptedId).integrityError?.kind,
        ]),
        [
          ['doing', undefined],
          ['doing', 'damaged'],
        ],
      );
    });
  });

  describe('import', () => {
    const processLog =
      'First words.\n[T0001-N01]  [2027-01-01 09:00:00]  状态由【待开始】更新至【进行中】，角色: DEV，操作人: someone\n操作说明: two\nlines';
    const cards = [
      {
        id: 'T0001',
        name: '<b>Sort</b>',
        status: 'En curso',
        assignee: 'flow-dev',
        process: processLog,
        tier: 'Tier-1',
        handover_context: { dispatch_token: 'abcdef0123456789' },
      },
      { id: 'T0002', name: 'Guide', status: '待开始', assignee: '李文通', pretask: 'T0001', est_hours: '-' },
    ];

    it('brings cards with their history, once, with no token and no start authorization', async () => {
      sandbox.write({ 'board.json': `\uFEFF${JSON.stringify({ cards }, undefined, 2).replaceAll('\n', '\r\n')}` });
      const { imported } = await sandbox.runCliJson('board', 'import', 'board.json');
      const [firstCard, secondCard] = boardFixture.board.store.listCards();
      assert.deepEqual(
        [firstCard.status, firstCard.tier, firstCard.imported, secondCard.type, secondCard.needs],
        ['doing', 1, true, 'C', [firstCard.id]],
      );
      assert.deepEqual(
        firstCard.history.slice(1).map(({ by, text, imported }) => [by, text, imported]),
        [
          ['unknown', 'First words.', true],
          ['dev', 'two\nlines', true],
        ],
      );
      assert.doesNotMatch(fs.readFileSync(boardFixture.getLogPath(firstCard.id), 'utf8'), /abcdef0123456789/);
      await assertErrorCode('not-started', boardFixture.dispatchCard(firstCard.id));
      assert.deepEqual(await sandbox.runCliJson('board', 'import', 'board.json'), { imported: [], skipped: imported });
    });

    it('is refused to an agent', async () => {
      sandbox.write({ 'board.json': JSON.stringify(cards) }).env.CLAUDECODE = '1';
      const { refused } = await sandbox.runCliJson('board', 'import', 'board.json');
      assert.deepEqual([refused, boardFixture.board.store.listCardIds()], ['person-only', []]);
    });

    it('names what is wrong, and imports nothing', async () => {
      const serializeWithChanges = (changes) => JSON.stringify([cards[0], { ...cards[1], ...changes }], undefined, 2);
      const INVALID_BOARDS: [string, RegExp][] = [
        [`// Exported\n${serializeWithChanges({})}`, /board\.json:1:1: error: Broken JSON: A comment/],
        [serializeWithChanges({}).slice(0, -30), /board\.json:\d+:\d+: error: Broken JSON/],
        [serializeWithChanges({ status: '进行中xyz' }), /board\.json:16:15: error: "进行中xyz" is not a state/],
        [serializeWithChanges({ end_date: '2027-02-30' }), /is not a date/],
        [serializeWithChanges({ pretask: 'T0009' }), /depends on T0009, which is not in board\.json/],
      ];
      for (const [text, expectedMessage] of INVALID_BOARDS) {
        const { code, stderr } = await sandbox.write({ 'board.json': text }).runCli('board', 'import', 'board.json');
        assert.match(stderr, expectedMessage);
        assert.deepEqual([code, boardFixture.board.store.listCardIds()], [2, []]);
      }
    });
  });
});
