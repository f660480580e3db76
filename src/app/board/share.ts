import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { readFyFlow } from '../../core/board/import';
import { createEmptyLog, serializeLog, hashEvent, type HashedEvent, appendEvents } from '../../core/board/log';
import { orderEvents } from '../../core/board/order';
import { OperationError } from '../../core/base/errors/operation-error';
import {
  BOARD_BRANCH,
  listBoardBranchHeads,
  BOARD_BRANCH_REF,
  parseSyncedEvents,
  readBoardBranch,
  writeBoardBranch,
} from '../../system/storage/board-branch';
import { readText } from '../../system/fs/text';
import { Git } from '../../system/git/git';
import { createExhaustiveMasker } from '../project/secrets';
import type { Board } from './board';
import { assertNoOutgoingSecrets, redactUnpublishedEvents } from './redact';

const MAX_PUSH_ATTEMPTS = 5;

/**
 * Adds the events in `branches` that the board lacks. Each branch maps card ids to logs. Returns the number of updated
 * cards.
 */
async function importBranchEvents(board: Board, branches: Map<string, string>[]): Promise<number> {
  const updatedIds = new Set<string>();
  await board.write(() => {
    const existingIds = new Set(board.store.listCardIds());
    for (const [id, text] of branches.flatMap((cards) => [...cards])) {
      const log = existingIds.has(id) ? board.store.readCardLog(id) : createEmptyLog(id);
      if (serializeLog(log) === text) continue;
      const mergedLog = appendEvents(log, parseSyncedEvents(id, text));
      if (mergedLog.events.length === log.events.length) continue;
      board.store.writeCardLog({ ...mergedLog, events: orderEvents(mergedLog.events).events });
      existingIds.add(id);
      updatedIds.add(id);
    }
  });
  return updatedIds.size;
}

/** Loads the cards from the board branch if this clone has no cards directory yet. Does not fetch. */
export async function loadBoardIfMissing(board: Board): Promise<void> {
  const { repository, cardsDirectory } = board.store;
  if (!repository || existsSync(cardsDirectory)) return;
  const git = new Git(repository.top);
  const tips = await listBoardBranchHeads(git);
  if (tips.length > 0) await importBranchEvents(board, await Promise.all(tips.map((tip) => readBoardBranch(git, tip))));
}

/** Merges this clone's board with the remote's, and pushes the union. With no remote, only writes the local branch. */
export async function syncBoard(
  board: Board,
  requestedRemote?: string,
  { redact = false } = {},
): Promise<{ remote?: string; received: number; sent: number }> {
  const { repository } = board.store;
  if (!repository) throw new OperationError('sync-requires-git', { directory: board.project.root });
  const git = new Git(repository.top);
  const remotes = (await git.readText(['remote'])).split('\n').filter(Boolean);
  const remote = requestedRemote ?? (remotes.includes('origin') || remotes.length > 1 ? 'origin' : remotes[0]);
  if (remote !== undefined && !remotes.includes(remote))
    throw new OperationError('remote-not-found', { remote, remoteNames: remotes });
  if ((await git.readText(['worktree', 'list', '--porcelain'])).split('\n').includes(`branch ${BOARD_BRANCH_REF}`)) {
    throw new OperationError('board-branch-checked-out', { branch: BOARD_BRANCH });
  }

  const masker = createExhaustiveMasker(board.project.root);
  let received = 0;
  for (let attempt = 1; ; attempt++) {
    const remoteTip = await fetchTip(git, remote);
    const listTips = async (): Promise<string[]> => [
      ...new Set([...(remoteTip ? [remoteTip] : []), ...(await listBoardBranchHeads(git))]),
    ];
    let tips = await listTips();
    const branches = await Promise.all(tips.map((tip) => readBoardBranch(git, tip)));
    received += await importBranchEvents(board, branches);
    const remoteCards = remoteTip ? branches[0] : undefined;
    if (redact && (await redactUnpublishedEvents(board, git, masker, remoteTip))) tips = await listTips();
    const outgoingCards = new Map<string, string>();
    for (const id of board.store.listCardIds()) {
      // Corrupted lines are not shared.
      const events: HashedEvent[] = orderEvents(board.store.readCardLog(id).events).events;
      const text = serializeLog(appendEvents(createEmptyLog(id), events));
      if (events.length > 0 && text !== remoteCards?.get(id)) outgoingCards.set(id, text);
    }
    assertNoOutgoingSecrets(masker, outgoingCards, remoteCards);
    if (outgoingCards.size === 0) return { remote, received, sent: 0 };
    await writeBoardBranch(git, outgoingCards, tips);
    try {
      if (remote !== undefined)
        await git.run([
          'push',
          '--quiet',
          '--no-follow-tags',
          '--end-of-options',
          remote,
          `${BOARD_BRANCH_REF}:${BOARD_BRANCH_REF}`,
        ]);
      return { remote, received, sent: outgoingCards.size };
    } catch (error) {
      // Another clone may have pushed first.
      if (attempt === MAX_PUSH_ATTEMPTS || (await fetchTip(git, remote)) === remoteTip) throw error;
    }
  }
}

/**
 * Fetches the board branch and returns its commit, or '' if it does not exist. Without `remote`, reads the local one.
 */
async function fetchTip(git: Git, remote: string | undefined): Promise<string> {
  const ref = remote === undefined ? BOARD_BRANCH_REF : `refs/remotes/${remote}/${BOARD_BRANCH}`;
  if (remote !== undefined) {
    if (!(await git.readText(['ls-remote', '--end-of-options', remote, BOARD_BRANCH_REF]))) return '';
    await git.run([
      'fetch',
      '--quiet',
      '--no-tags',
      '--no-write-fetch-head',
      '--end-of-options',
      remote,
      `+${BOARD_BRANCH_REF}:${ref}`,
    ]);
  }
  return git.readText(['rev-parse', '--quiet', '--verify', ref], { allowsExitCodeOne: true });
}

/** Imports the cards of the FY-Flow board `file`, with their history. Skips cards that were already imported. */
export async function importBoard(board: Board, file: string): Promise<{ imported: string[]; skipped: string[] }> {
  const text = readText(resolve(file)) ?? { error: 'does not exist' };
  if ('error' in text) throw new OperationError('import-file-unreadable', { file, reason: text.error });
  const project = board.project.forkWithText(file, text.value);
  const { events, diagnostics } = readFyFlow(project.readYaml(file), board.settings, Date.now());
  if (diagnostics.length > 0)
    throw new OperationError(
      'import-file-invalid',
      { file },
      { findings: diagnostics.map((diagnostic) => project.locateDiagnostic(diagnostic)) },
    );
  return board.write(() => {
    const existingIds = new Set(board.store.listCardIds());
    const fileCardIds = new Set(events.map(({ card }) => card));
    const newEvents = events.filter(({ card }) => !existingIds.has(card));
    for (const { card, change } of newEvents) {
      if (change.type !== 'created') continue;
      const resolveDependencyId = (dependencyId: string): string => {
        const matches = [...existingIds].filter(
          (id) => id.startsWith(`${dependencyId.toUpperCase()}-`) && board.store.getCard(id).imported,
        );
        if (matches.length === 1) return matches[0] ?? dependencyId;
        throw new OperationError('import-dependency-missing', { cardId: card, dependencyId, file });
      };
      const masked = board.mask({ content: change.content, imported: change.imported });
      Object.assign(change, masked, {
        needs: change.needs.map((dependencyId) =>
          fileCardIds.has(dependencyId) ? dependencyId : resolveDependencyId(dependencyId),
        ),
      });
    }
    for (const event of newEvents)
      board.store.writeCardLog(appendEvents(createEmptyLog(event.card), [hashEvent(event)]));
    return {
      imported: newEvents.map(({ card }) => card),
      skipped: [...fileCardIds].filter((id) => existingIds.has(id)),
    };
  });
}
