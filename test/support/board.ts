import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Board } from '../../src/app/board/board';
import { createCard } from '../../src/app/board/cards';
import { startCards } from '../../src/app/card-runs/decisions';
import { dispatchCard } from '../../src/app/board/dispatch';
import { moveByToken } from '../../src/app/board/move';
import { openProject } from '../../src/app/project/open';
import type { Sandbox } from './sandbox';

/** A confirmation prompter that always confirms. */
export const AUTO_CONFIRM = { confirm: async () => true };

export const startManualCards = (board, ids, prompter) => startCards(board, ids, prompter, { manual: true });

/** Drives a sandbox's board through the operations that the editor and the CLI call. */
export class BoardFixture {
  constructor(readonly sandbox: Sandbox) {}

  get board() {
    return new Board(openProject(this.sandbox.root));
  }

  async create(cardInput = {}) {
    return (
      await createCard(this.board, {
        title: 'Export as CSV',
        criteria: ['It opens'],
        inScope: ['src/a.js # the exporter'],
        ...cardInput,
      })
    ).card.id;
  }

  async start(cardInput = {}) {
    const id = await this.create(cardInput);
    await startManualCards(this.board, [id], AUTO_CONFIRM);
    return id;
  }

  async dispatchCard(id: string) {
    return (await dispatchCard(this.board, id)).token;
  }

  move(id: string, dispatchCard: string, to, text = 'As asked.') {
    return moveByToken(this.board, id, dispatchCard, { to, text });
  }

  /** Dispatches card `id` and moves it, once for each of `statuses`. Returns the updated card. */
  async advanceCard(id: string, ...statuses: string[]) {
    for (const to of statuses) await this.move(id, await this.dispatchCard(id), to);
    return this.board.getCard(id);
  }

  getLogPath(id: string) {
    return path.join(this.board.store.cardsDirectory, `${id}.jsonl`);
  }

  corruptLog(id: string, transform: (text: string) => string) {
    fs.writeFileSync(this.getLogPath(id), transform(fs.readFileSync(this.getLogPath(id), 'utf8')));
  }
}

/** Asserts that `operation` rejects with the error code `expectedCode`. */
export function assertErrorCode(expectedCode: string, operation: Promise<unknown>) {
  return assert.rejects(operation, (error: { refused?: string; message: string }) => {
    assert.equal(error.refused, expectedCode, error.message);
    return true;
  });
}
