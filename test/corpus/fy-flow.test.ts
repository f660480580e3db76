import assert from 'node:assert/strict';
import fs from 'node:fs';
import { CARD_STATUSES } from '../../src/core/project/card-enums';
import { BoardFixture } from '../support/board';
import { resolveCorpusPath } from '../support/corpus';
import { Sandbox } from '../support/sandbox';

describe('a board written by FY-Flow', () => {
  it('is imported with every card, state, move and dependency', async () => {
    const file = resolveCorpusPath('fy-flow/fy-flow-board.json');
    const sandbox = new Sandbox().commit();
    await sandbox.runCliJson('board', 'import', file);
    const cards = new BoardFixture(sandbox).board.store.listCards();
    const sourceCards = JSON.parse(fs.readFileSync(file, 'utf8'));
    assert.deepEqual(cards.map(({ status }) => status).sort(), CARD_STATUSES.toSorted());
    for (const [index, { id, name, process = '', pretask }] of sourceCards.entries()) {
      const { title, history, needs, imported } = cards[index];
      const moveCount = history.filter(({ type }) => type === 'moved').length;
      assert.deepEqual(
        [cards[index].id.slice(0, 5), title, imported, moveCount],
        [id, name, true, process.split(`[${id}-N`).length - 1],
      );
      assert.deepEqual(
        needs.map((dependencyId) => dependencyId.slice(0, 5)),
        pretask?.split(',') ?? [],
      );
    }
  });
});
