import fs from 'node:fs';
import path from 'node:path';
import type { Board } from '../../src/app/board/board';
import { BOARD_VERSION, type CardChange } from '../../src/core/board/event';
import { createEmptyLog, listHeadHashes, serializeLog, hashEvent, appendEvents } from '../../src/core/board/log';
import type { CardStatus } from '../../src/core/project/card-enums';

const STATUS_SEQUENCE: CardStatus[] = ['todo', 'doing', 'review', 'test', 'done', 'accepted'];

/**
 * Writes `cardCount` cards and returns their ids: 40% in To do, 10% in review and 50% accepted (3.8 events per card).
 */
export function writeSyntheticCards({ store: { cardsDirectory } }: Board, cardCount: number): string[] {
  fs.mkdirSync(cardsDirectory, { recursive: true });
  return Array.from({ length: cardCount }, (_, i) => {
    const id = `T${String(i + 1).padStart(4, '0')}-aaaa`;
    const lists = { criteria: ['It works'], inScope: [`src/${i}.js`], outOfScope: [], questions: [] };
    const changes: CardChange[] = [
      { type: 'created', content: { title: `Deliver part ${i}`, type: 'A', owner: 'dev', ...lists }, needs: [] },
      ...STATUS_SEQUENCE.slice(1, i % 10 < 4 ? 1 : i % 10 === 4 ? 3 : 6).map((to, n): CardChange => ({
        type: 'moved',
        from: STATUS_SEQUENCE[n]!,
        to,
        text: 'As asked.',
      })),
    ];
    let log = createEmptyLog(id);
    for (const change of changes) {
      const event = {
        version: BOARD_VERSION,
        card: id,
        parents: listHeadHashes(log.events),
        at: Date.now(),
        by: 'person',
      };
      log = appendEvents(log, [hashEvent({ ...event, change })]);
    }
    fs.writeFileSync(path.join(cardsDirectory, `${id}.jsonl`), serializeLog(log));
    return id;
  });
}
