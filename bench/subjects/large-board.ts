import assert from 'node:assert/strict';
import { Board } from '../../src/app/board/board';
import { computeCardDigest } from '../../src/app/board/cards';
import { createWorkRecord } from '../../src/app/board/checkouts';
import { type Card, getAssignee } from '../../src/core/board/card';
import { ANONYMOUS_ACTOR, type CardChange, type CardContent } from '../../src/core/board/event';
import { createEmptyLog, hashText } from '../../src/core/board/log';
import { validateTransition } from '../../src/core/board/transitions';
import { USER_ROLE, type CardStatus } from '../../src/core/project/card-enums';
import { openProject } from '../../src/system/storage/project';
import { Sandbox } from '../../test/support/sandbox';
import { createRange } from '../measure/stats';

export const CARD_COUNT = 2000;
const FILE_COUNT = 500;

/** The percentage of cards with each status history. With dispatches and notes, a card has about 4 events. */
const HISTORY_DISTRIBUTION: [number, CardStatus[]][] = [
  [50, []],
  [29, ['doing', 'review', 'test', 'done', 'accepted']],
  [8, ['cancelled']],
  [4, ['doing', 'review', 'test', 'done']],
  [3, ['doing', 'review']],
  [2, ['doing', 'review', 'test']],
  [2, ['doing', 'blocked']],
  [1, ['doing', 'review', 'returned']],
  [1, ['doing']],
];
const STATUS_HISTORIES = HISTORY_DISTRIBUTION.flatMap(([count, statuses]) => createRange(count).map(() => statuses));

const getSourcePath = (i: number): string => `src/part${i % 25}/module${i % FILE_COUNT}.js`;

export function createCardContent(i: number): CardContent {
  return {
    title: `Validate the input of handler ${i}`,
    type: 'A',
    owner: i % 3 ? 'dev' : 'frontend',
    description: `Handler ${i} trusts its caller. Check each field, and say which one is wrong and how to mend it.`,
    criteria: ['A missing field is refused by name', 'Valid input behaves as before'],
    inScope: [getSourcePath(i)],
    outOfScope: [],
    questions: [],
  };
}

/** Creates a repository with `CARD_COUNT` cards. It has no test command, so a submission runs no checks. */
export async function createLargeBoard(): Promise<{ project: Sandbox; board: Board }> {
  const sources = createRange(FILE_COUNT).map((i) => [
    getSourcePath(i),
    `export const value = compute(${i});\n`.repeat(50),
  ]);
  const project = new Sandbox(Object.fromEntries(sources))
    .writeConfig({ board: { roles: { dev: { wip: 99 }, frontend: { wip: 99 } } } })
    .commit();
  const board = new Board(openProject(project.root));
  const initialWork = (await createWorkRecord(board, 'bench'))!;
  const tree = initialWork.started;
  await board.write(() => {
    for (const i of createRange(CARD_COUNT)) {
      // A stride that is coprime with the array's length permutes it.
      const card = writeCard(board, i, STATUS_HISTORIES[(i * 37) % STATUS_HISTORIES.length]!, tree);
      const work = { ...initialWork, dispatched: tree };
      if (card.startedAt)
        board.store.writeStartAuthorization(card.id, {
          content: computeCardDigest(card),
          config: board.configText,
          work,
        });
    }
  });
  assert.equal(board.store.listCards().filter(({ integrityError }) => !integrityError).length, CARD_COUNT);
  return { project, board };
}

/**
 * Writes a card that moves through `statuses`. Moves are validated, but diffs are synthetic because git is too slow.
 */
function writeCard(board: Board, i: number, statuses: CardStatus[], tree: string): Card {
  const id = `T${String(i + 1).padStart(4, '0')}-${hashText(String(i)).slice(0, 4)}`;
  const append = (by: string, ...changes: CardChange[]): Card =>
    board.append(board.store.readCardLog(id), by, ...changes);
  let card = board.append(createEmptyLog(id), ANONYMOUS_ACTOR, {
    type: 'created',
    content: createCardContent(i),
    needs: [],
  });
  if (i % 10 === 0) card = append(ANONYMOUS_ACTOR, { type: 'noted', text: 'Seen again in the latest release.' });
  const files = [{ path: getSourcePath(i), blob: hashText(id).padEnd(40, '0'), added: 12, removed: 3 }];
  const submission = {
    trees: { from: tree, to: tree },
    files,
    drift: [],
    evidence: [{ command: 'npm test', exitCode: 0, tree }],
  };
  for (const to of statuses) {
    const role = getAssignee(card);
    const move = validateTransition(
      card,
      { to, role, text: 'Checked against each of the criteria.' },
      board.settings,
      () => [],
    );
    const dispatch: CardChange[] =
      role === USER_ROLE ? [] : [{ type: 'dispatched', role, tokenHash: hashText(id + to) }];
    card = append(role, ...dispatch, to === 'review' ? { ...move, submission } : move);
  }
  return card;
}
