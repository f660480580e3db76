import { CARD_ID_PATTERN, cardEventSchema, BOARD_VERSION } from '../../core/board/event';
import { type CardLog, parseLog } from '../../core/board/log';
import type { Git } from '../git/git';

export const BOARD_BRANCH = 'batuta-board';
export const BOARD_BRANCH_REF = `refs/heads/${BOARD_BRANCH}`;

/** Lists the distinct head commits of the board branch: the local one, and each remote's as last fetched. */
export async function listBoardBranchHeads(git: Git): Promise<string[]> {
  const heads = await git.readText([
    'for-each-ref',
    '--format=%(objectname)',
    BOARD_BRANCH_REF,
    `refs/remotes/*/${BOARD_BRANCH}`,
  ]);
  return [...new Set(heads.split('\n').filter(Boolean))];
}

/** Returns the text of each card log at `commit`, by card id. */
export async function readBoardBranch(git: Git, commit: string): Promise<Map<string, string>> {
  const entries = (await git.readFields(['ls-tree', '-z', commit])).flatMap((entry) => {
    const [, blob, id = ''] = /^\d+ blob (\w+)\t(.*)\.jsonl$/s.exec(entry) ?? [];
    return blob && CARD_ID_PATTERN.test(id) ? [{ blob, id }] : [];
  });
  const output = await git.run(['cat-file', '--batch=%(objectsize)'], {
    input: entries.map(({ blob }) => `${blob}\n`).join(''),
  });
  let offset = 0;
  return new Map(
    entries.map(({ id }) => {
      const start = output.indexOf('\n', offset) + 1;
      const end = start + Number(output.toString('latin1', offset, start));
      offset = end + 1;
      return [id, output.toString('utf8', start, end)];
    }),
  );
}

/**
 * Parses a card log from the board branch. Anyone with push access can write one, so each event's schema is validated
 * as well as its hash.
 */
export function parseSyncedEvents(id: string, text: string): CardLog['events'] {
  return parseLog(id, text).events.filter(
    ({ event }) => event.version > BOARD_VERSION || cardEventSchema.safeParse(event).success,
  );
}

/**
 * Commits `cards` on top of the first parent's tree without a checkout, and moves the local board branch to that
 * commit.
 */
export async function writeBoardBranch(git: Git, cards: Map<string, string>, parents: string[]): Promise<void> {
  const formatDataCommand = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const importCommands = [
    `commit ${BOARD_BRANCH_REF}\ncommitter Batuta <batuta@localhost> ${Math.floor(Date.now() / 1000)} +0000\n${formatDataCommand('Sync the board')}`,
    ...parents.map((parent, i) => `${i === 0 ? 'from' : 'merge'} ${parent}\n`),
    ...[...cards].map(([id, text]) => `M 100644 inline ${id}.jsonl\n${formatDataCommand(text)}`),
  ];
  await git.run(['fast-import', '--quiet'], { input: importCommands.join('') });
}
