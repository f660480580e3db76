import {
  type CardLog,
  createEmptyLog,
  listCorruptedLines,
  parseLog,
  hashEvent,
  appendEvents,
} from '../../core/board/log';
import { orderEvents } from '../../core/board/order';
import { OperationError } from '../../core/base/errors/operation-error';
import type { SecretMasker } from '../../core/base/secrets';
import { BOARD_BRANCH, BOARD_BRANCH_REF, readBoardBranch } from '../../system/storage/board-branch';
import type { Git } from '../../system/git/git';
import type { Board } from './board';

function listEventHashes(id: string, cards: Map<string, string> | undefined): string[] {
  return parseLog(id, cards?.get(id) ?? '').events.map(({ hash }) => hash);
}

function describeSecrets(masker: SecretMasker, data: unknown): string[] {
  if (typeof data === 'string')
    return masker
      .findSecrets(data)
      .slice(0, 1)
      .map(({ description }) => description);
  return Object.values(data ?? {}).flatMap((value) => describeSecrets(masker, value));
}

/** Throws if an event that is in `outgoingCards` and not in `remoteCards` contains a secret. Both map ids to logs. */
export function assertNoOutgoingSecrets(
  masker: SecretMasker,
  outgoingCards: Map<string, string>,
  remoteCards: Map<string, string> | undefined,
): void {
  const messages = [...outgoingCards].flatMap(([id, text]) => {
    const remoteHashes = new Set(listEventHashes(id, remoteCards));
    const newEvents = parseLog(id, text).events.filter(({ hash }) => !remoteHashes.has(hash));
    const descriptions = new Set(newEvents.flatMap(({ event }) => describeSecrets(masker, event.change)));
    return descriptions.size > 0 ? `${id} contains a secret: ${[...descriptions].join(', ')}.` : [];
  });
  if (messages.length === 0) return;
  throw new OperationError('push-contains-secret', { secretLines: messages });
}

/** Masks the events not in `publishedHashes`, and rehashes their descendants. Returns undefined if none changes. */
function redactLog(log: CardLog, masker: SecretMasker, publishedHashes: Set<string>): CardLog | undefined {
  const newHashes = new Map<string, string>();
  const events = orderEvents(log.events).events.map((hashedEvent) => {
    const { hash, event } = hashedEvent;
    const change = masker.maskData(event.change);
    if (publishedHashes.has(hash) || (change === event.change && !event.parents.some((id) => newHashes.has(id))))
      return hashedEvent;
    const parents = event.parents.map((parent) => newHashes.get(parent) ?? parent).sort();
    const rehashedEvent = hashEvent({ ...event, parents, change });
    newHashes.set(hash, rehashedEvent.hash);
    return rehashedEvent;
  });
  return newHashes.size > 0
    ? appendEvents({ ...createEmptyLog(log.id), unreadableLines: listCorruptedLines(log) }, events)
    : undefined;
}

/**
 * Rewrites the events that contain a secret and that no remote has. Returns true if there were any.
 * The caller must first import the local branch's events, because that branch is reset to `remoteTip`.
 */
export async function redactUnpublishedEvents(
  board: Board,
  git: Git,
  masker: SecretMasker,
  remoteTip: string,
): Promise<boolean> {
  const trackingTips = await git.readText(['for-each-ref', '--format=%(objectname)', `refs/remotes/*/${BOARD_BRANCH}`]);
  const tips = [...new Set([remoteTip, ...trackingTips.split('\n')])].filter(Boolean);
  const branches = await Promise.all(tips.map((tip) => readBoardBranch(git, tip)));
  const listRedactedLogs = (): CardLog[] =>
    board.store.listCardIds().flatMap((id) => {
      const publishedHashes = new Set(branches.flatMap((cards) => listEventHashes(id, cards)));
      return redactLog(board.store.readCardLog(id), masker, publishedHashes) ?? [];
    });
  if (listRedactedLogs().length === 0) return false;
  // An unpushed commit of the branch may have the original events, and would be pushed as an ancestor.
  await git.run(remoteTip ? ['update-ref', BOARD_BRANCH_REF, remoteTip] : ['update-ref', '-d', BOARD_BRANCH_REF]);
  await board.write(() => listRedactedLogs().forEach((log) => board.store.writeCardLog(log)));
  return true;
}
