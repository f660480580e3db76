import assert from 'node:assert/strict';
import { addCardNote } from '../../../src/app/board/cards';
import { acceptCards } from '../../../src/app/card-runs/decisions';
import { syncBoard } from '../../../src/app/board/share';
import { BoardFixture, AUTO_CONFIRM } from '../../support/board';
import { CardProject } from '../../support/card-project';
import { Sandbox } from '../../support/sandbox';

const PASSWORD = 'Q7mZ2xK9'.repeat(2);
const FILES = { '.gitignore': '.env\n', 'src/a.js': '' };
const ENV_FILE = { 'api/.env': `NODE_ENV=production\nDB_PASSWORD=${PASSWORD}\n` };

describe('a secret on the board', () => {
  it("fails the engine's submission, and the corrected diff is shown unaltered", async () => {
    const project = new CardProject({ ...FILES, ...ENV_FILE }).setAgentScript(
      'implement',
      `if once; then echo ${PASSWORD}; else echo production; fi > src/a.js; say Done.`,
    );
    const id = await project.createCardWithCli('a');
    assert.equal(await project.runConfirmedCardCommand('start', id), 0);
    assert.match(
      project.readMarkerLines('prompt.a.implement').join('\n'),
      /a\.js:1 contains a secret: the value of DB_PASSWORD/,
    );
    assert.equal(await (await project.confirmCardCommand(['accept', id], /\+production[^]*\[y/)).done, 0);
    assert.equal(project.read('src/a.js'), 'production\n');
  });

  it('blocks the merge of a card that was submitted before the secret was known', async () => {
    const project = new CardProject(FILES).setAgentScript('implement', `echo ${PASSWORD} > src/a.js; say Done.`);
    const id = await project.createCardWithCli('a');
    assert.equal(await project.runConfirmedCardCommand('start', id), 0);
    await assert.rejects(acceptCards(new BoardFixture(project.write(ENV_FILE)).board, [id], AUTO_CONFIRM), {
      code: 'merge-contains-secret',
      refused: 'secret',
    });
    assert.equal(project.runGit('show', 'main:src/a.js'), '');
  });

  it("fails a manual card's submission", async () => {
    const boardFixture = new BoardFixture(new Sandbox({ ...FILES, ...ENV_FILE }).commit());
    const id = await boardFixture.start();
    const token = await boardFixture.dispatchCard(id);
    boardFixture.sandbox.write({ 'src/a.js': PASSWORD });
    await assert.rejects(boardFixture.move(id, token, 'review'), {
      code: 'submission-contains-secret',
      refused: 'secret',
      message: /src\/a\.js:1/,
    });
    assert.equal(boardFixture.board.getCard(id).status, 'doing');
  });

  it('blocks a sync until it is redacted, also from an unpushed commit of the branch', async () => {
    const sandbox = new Sandbox(FILES).commit();
    const boardFixture = new BoardFixture(sandbox);
    const id = await boardFixture.create();
    await addCardNote(boardFixture.board, id, `401 for ${PASSWORD}`);
    await addCardNote(boardFixture.board, id, 'Retried');
    await syncBoard(boardFixture.board);
    sandbox.write(ENV_FILE).runGit('init', '--bare', '../remote.git');
    sandbox.runGit('remote', 'add', 'origin', '../remote.git');

    await assert.rejects(syncBoard(boardFixture.board), {
      code: 'push-contains-secret',
      refused: 'secret',
      message: /DB_PASSWORD/,
    });
    assert.match((await sandbox.runCli('board', 'sync')).stderr, /DB_PASSWORD[^]*--redact/);
    assert.equal(sandbox.runGit('ls-remote', 'origin'), '');

    assert.equal((await sandbox.runCliJson('board', 'sync', '--redact')).sent, 1);
    const remoteHistory = sandbox.runGit('-C', '../remote.git', 'log', '-p', 'batuta-board');
    assert.match(remoteHistory, /401 for \*\*\*/);
    assert.doesNotMatch(remoteHistory, new RegExp(PASSWORD));
    const { integrityError, history } = boardFixture.board.getCard(id);
    assert.equal(integrityError, undefined);
    assert.deepEqual(
      history.slice(1).map(({ text }) => text),
      ['401 for ***', 'Retried'],
    );
  });
});
