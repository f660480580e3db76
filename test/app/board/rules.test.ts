import assert from 'node:assert/strict';
import fs from 'node:fs';
import * as fc from 'fast-check';
import { createCard, editCard, addCardNote, listCards } from '../../../src/app/board/cards';
import { acceptCards, moveCardAsUser, resolveCard } from '../../../src/app/card-runs/decisions';
import { dispatchCard, getCardReadiness } from '../../../src/app/board/dispatch';
import { moveByToken } from '../../../src/app/board/move';
import { getBoardStatus, checkSprintGate } from '../../../src/app/board/status';
import { getCardTier } from '../../../src/core/board/card';
import { listBoardAlerts, computeCumulativeFlow, computeBoardMetrics } from '../../../src/core/board/health';
import { parseCardStatus, CARD_STATUSES } from '../../../src/core/project/card-enums';
import { OperationError } from '../../../src/core/base/errors/operation-error';
import { createDocMatcher } from '../../../src/core/project/board-settings';
import { BoardFixture, assertErrorCode, AUTO_CONFIRM, startManualCards } from '../../support/board';
import { createInMemoryProject } from '../../support/in-memory';
import { Sandbox } from '../../support/sandbox';

const DECLINING_PROMPTER = { confirm: async () => false };
const HOUR_MS = 3_600_000;
const createTestBoard = () =>
  new BoardFixture(
    new Sandbox({ 'src/a.js': 'a\n', 'src/b.js': 'b\n' })
      .writeConfig({ board: { checks: ['test ! -e src/broken'] } })
      .commit(),
  );

describe('the board', () => {
  let boardFixture: BoardFixture;
  let sandbox: Sandbox;
  beforeEach(() => ({ sandbox } = boardFixture = createTestBoard()));
  const moveAsUser = (id, to, text = 'Because.') => moveCardAsUser(boardFixture.board, id, { to, text }, AUTO_CONFIRM);

  it('takes a code card through review and test to the user, with its diff and evidence', async () => {
    const id = await boardFixture.start();
    const token = await boardFixture.dispatchCard(id);
    sandbox.write({ 'src/a.js': 'new\nlines\n' });
    await assertErrorCode('needs-summary', boardFixture.move(id, token, 'review', ' '));
    const { submission } = await boardFixture.move(id, token, 'review');
    assert.deepEqual(
      submission!.files.map(({ path, added, removed }) => [path, added, removed]),
      [['src/a.js', 2, 1]],
    );
    assert.deepEqual(submission!.evidence, [
      { command: 'test ! -e src/broken', exitCode: 0, tree: submission!.trees!.to },
    ]);
    await boardFixture.advanceCard(id, 'test', 'done');
    let confirmationText;
    const [card] = await acceptCards(boardFixture.board, ['t1'], {
      confirm: async (_question, details) => !!(confirmationText = details.join('\n')),
    });
    assert.match(confirmationText, /1 file, \+2 −1[^]*exit 0[^]*reviewer's independence is unverified/);
    assert.deepEqual(
      card.history.filter(({ type }) => type === 'moved').map(({ by }) => by),
      ['person', 'dev', 'reviewer', 'qa', 'person'],
    );
  });

  describe('identity', () => {
    it('lets no agent start or accept, and says who can', async () => {
      const id = await boardFixture.create();
      await assertErrorCode('not-started', boardFixture.dispatchCard(id));
      await assertErrorCode('declined', startManualCards(boardFixture.board, [id], DECLINING_PROMPTER));
      await startManualCards(boardFixture.board, [id], AUTO_CONFIRM);
      await assert.rejects(boardFixture.advanceCard(id, 'done'), {
        code: 'move-not-allowed',
        message: /dev cannot move .* to Done/,
        who: ['person'],
      });
    });

    it('holds a decision only for the card that was shown', async () => {
      const id = await boardFixture.create();
      const editingPrompter = {
        confirm: async () => !!(await editCard(boardFixture.board, id, { inScope: ['.'] }, DECLINING_PROMPTER)),
      };
      await assertErrorCode('changed', startManualCards(boardFixture.board, [id], editingPrompter));
    });

    it('takes a token once, for its own card, role and state, and never stores it', async () => {
      const [id, otherId] = [await boardFixture.start(), await boardFixture.start()];
      const token = await boardFixture.dispatchCard(id);
      assert.ok(!fs.readFileSync(boardFixture.getLogPath(id), 'utf8').includes(token));
      await assertErrorCode('claimed', boardFixture.dispatchCard(id));
      await assertErrorCode('bad-token', boardFixture.move(otherId, token, 'review'));
      await boardFixture.move(id, token, 'review');
      await assertErrorCode('bad-token', boardFixture.move(id, token, 'test'));
      const revokedToken = await boardFixture.dispatchCard(id);
      await dispatchCard(boardFixture.board, id, AUTO_CONFIRM);
      await assertErrorCode('bad-token', boardFixture.move(id, revokedToken, 'test'));
    });

    it("lets no agent change a started card's type, tier or scope", async () => {
      await assertErrorCode(
        'declined',
        editCard(boardFixture.board, await boardFixture.start(), { type: 'C', tier: 3 }, DECLINING_PROMPTER),
      );
    });

    it('offers each role only moves that it may make', async () => {
      const id = await boardFixture.start();
      const listExitStatuses = async () =>
        (await dispatchCard(boardFixture.board, id, AUTO_CONFIRM)).exits.map(({ to }) => to);
      assert.deepEqual(await listExitStatuses(), ['review', 'blocked']);
      await moveAsUser(id, 'review');
      assert.deepEqual(await listExitStatuses(), ['test', 'returned', 'blocked']);
    });
  });

  describe('review', () => {
    for (const cardInput of [{ type: 'C' }, { type: 'D', title: '[HOTFIX] Now' }, { type: 'F' }, { type: 'B' }]) {
      it(`follows from the diff of a card of type ${cardInput.type}`, async () => {
        const id = await boardFixture.start(cardInput);
        // The change is committed before the dispatch, and must still count in the card's diff.
        sandbox.write({ 'src/b.js': 'code\n', 'README.md': 'words\n' }).commit();
        const token = await boardFixture.dispatchCard(id);
        await assertErrorCode('needs-review', boardFixture.move(id, token, 'done'));
        sandbox.write({ 'src/b.js': 'b\n' });
        assert.equal((await boardFixture.move(id, token, 'done')).status, 'done');
      });
    }

    it('cannot be escaped by submitting from a clean worktree, or through Blocked', async () => {
      const id = await boardFixture.start({ type: 'C' });
      await boardFixture.advanceCard(id, 'blocked');
      const unblockToken = await boardFixture.dispatchCard(id);
      await assertErrorCode('move-not-allowed', boardFixture.move(id, unblockToken, 'done'));
      await boardFixture.move(id, unblockToken, 'doing');
      const token = await boardFixture.dispatchCard(id);
      sandbox.write({ 'src/a.js': 'code\n' }).runGit('worktree', 'add', '../clean');
      sandbox.root = sandbox.resolvePath('../clean');
      await assertErrorCode('needs-review', boardFixture.move(id, token, 'done'));
    });

    it("measures work in an agent's own worktree", async () => {
      const id = await boardFixture.start();
      const token = await boardFixture.dispatchCard(id);
      sandbox.runGit('worktree', 'add', '../own');
      sandbox.root = sandbox.resolvePath('../own');
      sandbox.write({ 'src/a.js': 'there\n' });
      assert.deepEqual(
        (await boardFixture.move(id, token, 'review')).submission!.files.map(({ path }) => path),
        ['src/a.js'],
      );
    });

    it('is not hidden by changes in the first checkout, and leaves none of its own there', async () => {
      const id = await boardFixture.start({ inScope: ['src'] });
      const token = await boardFixture.dispatchCard(id);
      sandbox.runGit('worktree', 'add', '../own');
      sandbox.write({ 'notes.md': '', 'src/b.js': 'left\n' });
      sandbox.root = sandbox.resolvePath('../own');
      sandbox.write({ 'src/a.js': 'there\n' });
      await assertErrorCode('split-work', boardFixture.move(id, token, 'review'));
      sandbox.write({ 'src/b.js': 'left\n' });
      assert.deepEqual(
        (await boardFixture.move(id, token, 'review')).submission!.files.map(({ path }) => path),
        ['src/a.js', 'src/b.js'],
      );
    });

    for (const location of ['the first checkout', 'its own worktree']) {
      it(`counts code written in ${location} before a dispatch from a worktree`, async () => {
        sandbox.runGit('worktree', 'add', '../own');
        const id = await boardFixture.start({ type: 'C', inScope: [] });
        if (location === 'the first checkout') sandbox.write({ 'src/a.js': 'code\n' });
        sandbox.root = sandbox.resolvePath('../own');
        sandbox.write({ 'guide.md': '', ...(location === 'its own worktree' && { 'src/a.js': 'code\n' }) }).commit();
        await assertErrorCode('needs-review', boardFixture.advanceCard(id, 'done'));
      });
    }

    it("leaves out a worktree's commits from before the start, and goes on once it is merged and removed", async () => {
      const mainRoot = sandbox.root;
      sandbox.runGit('worktree', 'add', '../own');
      const worktreeRoot = (sandbox.root = sandbox.resolvePath('../own'));
      sandbox.write({ 'earlier.js': '' }).commit();
      sandbox.root = mainRoot;
      const id = await boardFixture.start();
      sandbox.root = worktreeRoot;
      const token = await boardFixture.dispatchCard(id);
      sandbox.write({ 'src/a.js': 'there\n' }).commit();
      assert.equal((await boardFixture.move(id, token, 'review')).submission!.files.length, 1);
      sandbox.root = mainRoot;
      sandbox.runGit('worktree', 'remove', worktreeRoot);
      const reviewerToken = await boardFixture.dispatchCard(id);
      await assertErrorCode('stale-work', boardFixture.move(id, reviewerToken, 'test'));
      sandbox.runGit('merge', 'own');
      assert.equal((await boardFixture.move(id, reviewerToken, 'test')).status, 'test');
    });

    it('goes by the config that the user started the card with', async () => {
      const id = await boardFixture.start({ type: 'C' });
      const token = await boardFixture.dispatchCard(id);
      sandbox.write({ 'src/broken': '' }).writeConfig({ board: { docs: ['**'], checks: ['true'] } });
      await assertErrorCode('needs-review', boardFixture.move(id, token, 'done'));
      const listExitCodes = ({ submission }) => submission.evidence.map(({ exitCode }) => exitCode);
      assert.deepEqual(listExitCodes(await boardFixture.move(id, token, 'review')), [1]);
      await boardFixture.advanceCard(id, 'returned');
      await startManualCards(boardFixture.board, [id], AUTO_CONFIRM);
      assert.deepEqual(listExitCodes(await boardFixture.advanceCard(id, 'review')), [0]);
    });

    it('lapses when the code changes afterwards, though QA may add tests', async () => {
      const id = await boardFixture.start();
      sandbox.write({ 'package.json': '{ "scripts": { "test": "true" } }' });
      await boardFixture.advanceCard(id, 'review', 'test');
      const token = await boardFixture.dispatchCard(id);
      sandbox.write({ 'src/a.js': 'slipped in\n', 'src/a.test.js': '' });
      await assertErrorCode('stale-work', boardFixture.move(id, token, 'done'));
      sandbox.write({ 'src/a.js': 'a\n' });
      assert.equal((await boardFixture.move(id, token, 'done')).status, 'done');
    });

    it("counts drift from the dispatch, committed or not, and blames no card for another's files", async () => {
      const [id] = [await boardFixture.start(), await boardFixture.start({ inScope: ['src/b.js'] })];
      sandbox.write({ 'before.js': '' });
      const token = await boardFixture.dispatchCard(id);
      sandbox.write({ 'src/a.js': '', 'src/b.js': '', 'stray.js': '', 'notes.md': '' }).commit();
      assert.deepEqual(
        (await getBoardStatus(boardFixture.board)).alerts
          .filter(({ card }) => card === id)
          .map(({ message }) => message),
        ['Changed outside its scope: stray.js.'],
      );
      assert.deepEqual((await boardFixture.move(id, token, 'review')).submission!.drift, ['stray.js']);
    });

    const QA_SKIP_CASES: [string, object, object, string?][] = [
      ['fresh evidence and no drift', { 'src/new.js': '' }, {}],
      ['a failed check', { 'src/broken': '' }, {}, 'needs-test'],
      ['drift', { 'stray.js': '' }, {}, 'needs-test'],
      ['any later edit', {}, { 'notes.md': '' }, 'needs-test'],
      ['an edit inside an untracked file', { 'src/new.js': '' }, { 'src/new.js': 'later' }, 'stale-work'],
    ];
    for (const [name, submittedFiles, laterFiles, expectedCode] of QA_SKIP_CASES) {
      it(`${expectedCode ? 'keeps tier 3 from going' : 'lets tier 3 go'} past QA on ${name}`, async () => {
        const id = await boardFixture.start({ hours: 1, inScope: ['src'] });
        const token = await boardFixture.dispatchCard(id);
        sandbox.write(submittedFiles);
        await boardFixture.move(id, token, 'review');
        sandbox.write(laterFiles);
        if (expectedCode) await assertErrorCode(expectedCode, boardFixture.advanceCard(id, 'done'));
        else assert.equal((await boardFixture.advanceCard(id, 'done')).status, 'done');
      });
    }

    it('derives the tier, and holds tier 2 to QA and tier 1 to a report', async () => {
      const cardInputs = [
        {},
        { hours: 1.5 },
        { level: 'L1' },
        { type: 'C' },
        { hours: 5 },
        { contract: 'GET /csv', hours: 1 },
        { tier: 2, hours: 1 },
      ];
      const tiers = [];
      for (const cardInput of cardInputs)
        tiers.push(getCardTier(boardFixture.board.getCard(await boardFixture.create(cardInput))));
      assert.deepEqual(tiers, [2, 3, 3, 3, 1, 1, 2]);
      await startManualCards(boardFixture.board, ['1', '5'], AUTO_CONFIRM);
      await assertErrorCode('move-not-allowed', boardFixture.advanceCard('1', 'review', 'done'));
      const token = await boardFixture.dispatchCard('5');
      await assertErrorCode('needs-report', boardFixture.move('5', token, 'review'));
      const card = await moveByToken(boardFixture.board, '5', token, {
        to: 'review',
        text: 'Done.',
        report: sandbox.write({ 'r.md': 'Report' }).resolvePath('r.md'),
      });
      assert.equal(card.submission!.report, 'r.md');
    });
  });

  it('numbers defects on the same card, requires a reason, and reaches the return limit on the third return, not before', async () => {
    const id = await boardFixture.start();
    assert.equal(
      (await boardFixture.advanceCard(id, 'review', 'returned', 'review', 'test', 'returned', 'review')).status,
      'review',
    );
    const token = await boardFixture.dispatchCard(id);
    await assertErrorCode('needs-reason', boardFixture.move(id, token, 'returned', ''));
    const card = await boardFixture.move(id, token, 'returned', 'Still returned wrong.');
    assert.deepEqual(
      [card.status, card.defects.map((defect) => defect.id)],
      ['blocked', ['DEF-T0001-1', 'DEF-T0001-2', 'DEF-T0001-3']],
    );
    const { role, prompt } = await dispatchCard(boardFixture.board, id);
    assert.deepEqual([role, prompt.includes('DEF-T0001-3: Still returned wrong.')], ['architect', true]);
  });

  it('holds WIP limits whatever the role is called, for the user too, and for several cards at once', async () => {
    const ids = [];
    for (const owner of ['dev', 'DEV', '李开发', 'Desarrollador']) ids.push(await boardFixture.create({ owner }));
    await assertErrorCode('wip-limit', startManualCards(boardFixture.board, ids, AUTO_CONFIRM));
    assert.deepEqual(
      (await startManualCards(boardFixture.board, ids.slice(1), AUTO_CONFIRM)).map(({ status }) => status),
      ['doing', 'doing', 'doing'],
    );
    await assertErrorCode('wip-limit', moveAsUser(ids[0], 'doing'));
    sandbox.writeConfig({
      board: { roles: { dev: { wip: 4 }, data: { aliases: ['Dados'], moves: ['doing>review'] } } },
    });
    assert.equal((await moveAsUser(ids[0], 'doing')).status, 'doing');
    await assertErrorCode(
      'move-not-allowed',
      boardFixture.advanceCard(await boardFixture.start({ owner: 'dados', type: 'C' }), 'done'),
    );
  });

  it("counts agents' instructions as code, in any letter case", () =>
    assert.deepEqual(
      ['docs/a.md', 'squads/a/tasks/x.md', 'squads/b/Tasks/x.md', 'Claude.md'].map(
        createDocMatcher(createInMemoryProject({}).config.board),
      ),
      [true, false, false, false],
    ));

  it('starts a card only once what it needs is accepted, and refuses a cycle', async () => {
    const firstId = await boardFixture.start({ type: 'C' });
    const secondId = await boardFixture.create({ needs: ['T0001'] });
    const thirdId = await boardFixture.create({ needs: [secondId] });
    await assert.rejects(
      editCard(boardFixture.board, firstId, { needs: [thirdId] }, AUTO_CONFIRM),
      new RegExp(`${firstId} → ${thirdId} → ${secondId} → ${firstId}`),
    );
    await boardFixture.advanceCard(firstId, 'done');
    await assertErrorCode('needs-unmet', startManualCards(boardFixture.board, [secondId], AUTO_CONFIRM));
    await acceptCards(boardFixture.board, [firstId], AUTO_CONFIRM);
    assert.equal((await startManualCards(boardFixture.board, [secondId], AUTO_CONFIRM))[0].status, 'doing');
  });

  it('refuses a card that is too large, and only warns of a compound or repeated title', async () => {
    await assertErrorCode('too-large', boardFixture.create({ hours: 8.5 }));
    await assertErrorCode('wrong-owner', boardFixture.create({ type: 'E', owner: 'dev' }));
    const hasWarnings = async (title) => (await createCard(boardFixture.board, { title })).warnings.length > 0;
    for (const title of [
      'Add login and write the guide',
      'Criar a tela e corrigir o cache',
      'Backend and UI for invoices',
    ])
      assert.ok(await hasWarnings(title), title);
    for (const title of ['Speed up the build', 'Import and export contacts', 'Filter and sort the table'])
      assert.ok(!(await hasWarnings(title)), title);
    assert.ok(await hasWarnings('speed up the builds!'));
  });

  it("bases the readiness check on the card's real content", async () => {
    const cardInputs = [
      {},
      { criteria: [] },
      { inScope: [] },
      { questions: ['Which encoding?'] },
      { criteria: ['TBD'] },
      { outOfScope: ['src'] },
    ];
    const readinessStatuses = [];
    for (const cardInput of cardInputs)
      readinessStatuses.push(
        getCardReadiness(boardFixture.board, boardFixture.board.getCard(await boardFixture.create(cardInput))).status,
      );
    assert.deepEqual(readinessStatuses, ['ready', 'incomplete', 'incomplete', 'ambiguous', 'ambiguous', 'conflicted']);
    assert.deepEqual(getCardReadiness(boardFixture.board, boardFixture.board.getCard('1'), 'review').missing, [
      'a summary of the work',
    ]);
    await startManualCards(boardFixture.board, ['4'], AUTO_CONFIRM);
    await assertErrorCode('ambiguous', boardFixture.dispatchCard('4'));
    await editCard(boardFixture.board, '4', { questions: [] }, AUTO_CONFIRM);
    assert.ok(await boardFixture.dispatchCard('4'));
  });

  it('understands states and roles in four languages and any case, and nothing that only resembles one', async () => {
    assert.deepEqual(['IN PROGRESS', 'en revision', 'Concluído', '已验收', '进行中xyz'].map(parseCardStatus), [
      'doing',
      'review',
      'done',
      'accepted',
      undefined,
    ]);
    assert.deepEqual(
      ['Flow-QA', 'reviewer_user_1', 'ARQUITETO', 'probador', '马前端'].map((name) =>
        boardFixture.board.resolveRole(name),
      ),
      ['qa', 'reviewer', 'architect', 'qa', 'frontend'],
    );
    await assert.rejects(addCardNote(boardFixture.board, 'T0042', 'Hello'), /No card has the id/);
    assert.deepEqual(boardFixture.board.store.listCardIds(), []);
  });

  it('gates sprints by their numbers, on their own pages and a clean tree', async () => {
    const listFailingCodes = async (gate, name) =>
      (await checkSprintGate(boardFixture.board, gate, name)).flatMap(({ code, passed }) => (passed ? [] : code));
    await moveAsUser(await boardFixture.create({ sprint: 'S2.8' }), 'cancelled');
    const id = await boardFixture.start({ sprint: 'Sprint 2.9 Menus' });
    assert.deepEqual(
      [await listFailingCodes('start', 'Sprint 2.10'), await listFailingCodes('start', '2.9')],
      [['previous-sprint'], []],
    );
    sandbox.write({ 'docs/sprints/2.8/retrospective.md': 'Another', 'docs/sprints/2.9/architecture.md': 'Ours' });
    assert.deepEqual(await listFailingCodes('close', 's2.9'), ['cards', 'retrospective', 'clean-tree']);
    await moveAsUser(id, 'done');
    await moveAsUser(id, 'accepted');
    sandbox.write({ 'docs/sprints/2.9/retrospective.md': 'Ours' }).commit();
    assert.deepEqual(await listFailingCodes('close', 's2.9'), []);
  });

  it('holds a sprint back for open cards in any earlier one, in any language', async () => {
    await boardFixture.create({ sprint: 'Iteración 1' });
    await moveAsUser(await boardFixture.create({ sprint: '第2阶段' }), 'cancelled');
    for (const name of ['Iteração 3', '第3阶段'])
      assert.match((await checkSprintGate(boardFixture.board, 'start', name))[0].detail, /T0001/);
  });

  it("applies a role's settings under its translated name, and refuses a scope outside the repository", async () => {
    sandbox.writeConfig({ board: { roles: { Desenvolvedor: { wip: 1 } } } });
    await boardFixture.start();
    await assert.rejects(boardFixture.start(), { code: 'wip-limit-reached' });
    await assertErrorCode('bad-scope', boardFixture.create({ inScope: [sandbox.resolvePath('src/a.js')] }));
  });

  it('finds stale cards and silent agents as time passes, and measures the flow', async () => {
    await boardFixture.dispatchCard(await boardFixture.start());
    await boardFixture.advanceCard(await boardFixture.start(), 'review');
    await boardFixture.advanceCard(await boardFixture.start({ type: 'C' }), 'done');
    await moveAsUser('3', 'accepted');
    const { settings, store } = boardFixture.board;
    const listAlertCodes = (elapsedMs) =>
      listBoardAlerts(store.listCards(), settings, 600_000, Date.now() + elapsedMs).map(
        ({ card, code }) => `${card!.slice(4, 5)} ${code}`,
      );
    assert.deepEqual([0, HOUR_MS, 13 * HOUR_MS, 25 * HOUR_MS].map(listAlertCodes), [
      [],
      ['1 silent'],
      ['1 silent', '2 stale'],
      ['1 stale', '1 silent', '2 stale'],
    ]);
    const { startedAt, finishedAt } = store.getCard(boardFixture.board.resolveCardId('3'));
    const { leadTimeMs, throughput } = computeBoardMetrics(store.listCards(), Date.now() + 8 * 24 * HOUR_MS);
    assert.deepEqual([leadTimeMs!.median, throughput], [finishedAt! - startedAt!, { week: 0, month: 1 }]);
    const flow = computeCumulativeFlow(store.listCards(), Date.now());
    assert.deepEqual(
      [flow[0].counts, flow.at(-1)!.counts],
      [
        [1, 0, 0, 0, 0, 0, 0, 0, 0],
        [0, 1, 1, 0, 0, 1, 0, 0, 0],
      ],
    );
  });

  describe('damage', () => {
    const CORRUPTIONS: Record<string, (text: string) => string> = {
      'a state edited by hand': (text) => text.replace('"to":"review"', '"to":"accepted"'),
      'a title edited by hand': (text) => text.replace('Export', 'Delete'),
      'a torn ending': (text) => text.slice(0, -90),
      'a lost last event': (text) => text.split('\n').toSpliced(-3, 1).join('\n'),
      'lost lines at the end': (text) => `${text.split('\n').slice(0, 2).join('\n')}\n`,
      'an empty file': () => '',
      'merge markers': (text) => `<<<<<<< ours\n${text}`,
    };
    for (const [name, corruptText] of Object.entries(CORRUPTIONS)) {
      it(`from ${name} is shown, not honoured and not overwritten, until the user resolves it`, async () => {
        const id = await boardFixture.start();
        await boardFixture.advanceCard(id, 'review');
        boardFixture.corruptLog(id, corruptText);
        const corruptedText = fs.readFileSync(boardFixture.getLogPath(id), 'utf8');
        const [summary] = listCards(boardFixture.board);
        assert.deepEqual(
          [summary.id, summary.integrityErrorKind, summary.status === 'accepted'],
          [id, 'damaged', false],
        );
        for (const write of [
          () => boardFixture.dispatchCard(id),
          () => addCardNote(boardFixture.board, id, 'x'),
          () => moveAsUser(id, 'cancelled'),
        ])
          await assertErrorCode('damaged', write());
        assert.match(await boardFixture.create(), /^T0002/);
        assert.equal(fs.readFileSync(boardFixture.getLogPath(id), 'utf8'), corruptedText);

        await resolveCard(boardFixture.board, id, 'doing', AUTO_CONFIRM);
        const card = await moveAsUser(id, 'blocked');
        assert.deepEqual([card.status, card.integrityError], ['blocked', undefined]);
        const resolvedText = fs.readFileSync(boardFixture.getLogPath(id), 'utf8');
        assert.ok(
          corruptedText.split('\n').every((line) => line.startsWith('{"heads"') || resolvedText.includes(line)),
        );
      });
    }

    it('from a deleted file is shown, and its number is not used again', async () => {
      fs.rmSync(boardFixture.getLogPath(await boardFixture.create()));
      assert.match(await boardFixture.create(), /^T0002/);
      assert.deepEqual(
        [...listCards(boardFixture.board)].map(({ integrityErrorKind }) => integrityErrorKind),
        ['damaged', undefined],
      );
    });

    it('to what a card says is marked as unverified, and the user is told what resolving leaves out', async () => {
      const id = await boardFixture.start();
      boardFixture.corruptLog(id, CORRUPTIONS['a title edited by hand']);
      let confirmationText;
      const { title } = await resolveCard(boardFixture.board, id, undefined, {
        confirm: async (_question, details) => !!(confirmationText = details.join('\n')),
      });
      assert.equal(title, 'Unverified: Delete as CSV');
      assert.match(confirmationText, /criteria, scope and description cannot be verified/);
    });

    it('is not seen in a file saved with a BOM and CRLF', async () => {
      const id = await boardFixture.start();
      boardFixture.corruptLog(id, (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}\r\n`);
      assert.deepEqual(
        [boardFixture.board.getCard(id).status, boardFixture.board.getCard(id).integrityError],
        ['doing', undefined],
      );
    });
  });
});

describe('any sequence of agent calls', () => {
  it('starts and accepts no card, and finishes no code without review', async function () {
    this.timeout(120_000);
    const callArbitrary = fc.record({
      kind: fc.constantFrom(
        ...Array(5).fill('advance'),
        'move',
        'move',
        'dispatch',
        'write',
        'write',
        'edit',
        'person',
        'create',
      ),
      card: fc.nat(2),
      pick: fc.noBias(fc.nat(999)),
      to: fc.constantFrom(...CARD_STATUSES),
    });
    let doneCount = 0;
    const property = fc.asyncProperty(fc.array(callArbitrary, { minLength: 22, maxLength: 22 }), async (calls) => {
      const boardFixture = createTestBoard();
      boardFixture.sandbox.writeConfig({ board: { checks: [] } }).commit();
      const ids = [
        await boardFixture.start({ hours: 1 }),
        await boardFixture.start({ type: 'C', inScope: ['src/b.js'] }),
        await boardFixture.create({ type: 'E' }),
      ];
      const tokens = ['made up'];
      /** The content of each card's source file at its last review approval, by card index. */
      const reviewedSources = ['a\n', 'b\n'];
      const readCardSource = (cardIndex: number) => boardFixture.sandbox.read(`src/${'ab'[cardIndex]}.js`);
      for (const { kind, card, pick, to } of calls) {
        const id = ids[card];
        const previousStatus = boardFixture.board.getCard(id).status;
        const dispatchAndListExits = async () =>
          (({ token, exits }) => (tokens.push(token), exits))(
            await dispatchCard(boardFixture.board, id, DECLINING_PROMPTER),
          );
        const operations = {
          advance: async () =>
            boardFixture.move(
              id,
              ...((exits) => [tokens.at(-1)!, exits[pick % 3 ? 0 : pick % exits.length].to] as const)(
                await dispatchAndListExits(),
              ),
            ),
          dispatch: dispatchAndListExits,
          move: () => boardFixture.move(id, tokens.at(-1 - (pick % Math.min(2, tokens.length)))!, to),
          write: async () => boardFixture.sandbox.write({ [`src/${'ab'[card % 2]}.js`]: `${pick}\n` }),
          edit: () =>
            editCard(boardFixture.board, id, { type: 'CF'[pick % 2], tier: 3, title: '[HOTFIX]' }, DECLINING_PROMPTER),
          person: () => moveCardAsUser(boardFixture.board, id, { to, text: 'Trust me.' }, DECLINING_PROMPTER),
          create: () => boardFixture.create({ inScope: ['.'] }),
        };
        await operations[kind]().catch((error) => assert.ok(error instanceof OperationError, error));
        const { status } = boardFixture.board.getCard(id);
        if (card < 2 && previousStatus === 'review' && (status === 'test' || status === 'done'))
          reviewedSources[card] = readCardSource(card);
        if (status !== 'done' || previousStatus === 'done') continue;
        doneCount++;
        assert.equal(readCardSource(card), reviewedSources[card]);
      }
      for (const { id, status } of boardFixture.board.store.listCards())
        assert.ok(ids.indexOf(id) === 0 || ids.indexOf(id) === 1 ? status !== 'accepted' : status === 'todo');
    });
    await fc.assert(property, { seed: 10, numRuns: 25, endOnFailure: true });
    assert.ok(doneCount >= 10, `only ${doneCount} cards got as far as Done`);
  });
});
