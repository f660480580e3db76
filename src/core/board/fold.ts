import { type Card, getCardNumber, type CardHistoryEntry } from './card';
import { BOARD_VERSION, type CardEvent, type CardChange, type CardContent, type HistoryRecord } from './event';
import { type CardLog, listCorruptedLines, hashText, type HashedEvent } from './log';
import { findConflictingHashes, orderEvents } from './order';
import { getStatusLabel } from '../project/card-enums';

/** Folds the events of `log` into a card. An invalid log still gives a card, with `integrityError` set. */
export function foldCard(log: CardLog): Card {
  const card = createEmptyCard(log);
  if (log.events.some(({ event }) => event.version > BOARD_VERSION)) {
    return {
      ...card,
      integrityError: { kind: 'newer', message: 'A newer Batuta has written to this card. Upgrade to work on it.' },
    };
  }
  const orderedLog = orderEvents(log.events);
  const conflictingHashes = findConflictingHashes(orderedLog);
  // An event is intact if all its ancestors are readable, and is otherwise an orphan.
  const intactHashes = new Set<string>();
  let orphanCount = 0;
  for (const { hash, event } of orderedLog.events) {
    const { type } = event.change;
    // A resolution covers all earlier events, whether or not they are readable.
    if (type === 'resolved') orphanCount = 0;
    if (type === 'resolved' || event.parents.every((parent) => intactHashes.has(parent))) intactHashes.add(hash);
    else orphanCount++;
    const isApplied = type === 'noted' || (intactHashes.has(hash) && !conflictingHashes.has(hash));
    card.history.push(...toHistoryEntries(event, isApplied));
    if (isApplied) applyEvent(card, event);
    if (type !== 'noted') card.version += hash.slice(0, 8);
  }
  if (orphanCount > 0 || listUnresolvedCorruptions(log).length > 0) {
    card.integrityError = {
      kind: 'damaged',
      message: "The card's file was truncated, deleted or edited manually. Only what can still be verified is shown.",
    };
  } else if (conflictingHashes.size > 0)
    card.integrityError = {
      kind: 'rival',
      message: describeConflict(orderedLog.events.filter(({ hash }) => conflictingHashes.has(hash))),
    };
  return card;
}

/** Returns the hash of each corrupted line in `log` that no `resolved` event ignores. */
export function listUnresolvedCorruptions(log: CardLog): string[] {
  const lineHashes = listCorruptedLines(log).map(hashText);
  if (lineHashes.length === 0) return lineHashes;
  const ignoredHashes = new Set(
    log.events.flatMap(({ event: { change } }) => (change.type === 'resolved' ? change.ignores : [])),
  );
  return lineHashes.filter((hash) => !ignoredHashes.has(hash));
}

function createEmptyCard({ id, unreadableLines }: CardLog): Card {
  // The unverified title only helps the user to identify the card.
  const title = unreadableLines.length > 0 ? /"title":"([^"\\]{1,180})/.exec(unreadableLines.join())?.[1] : undefined;
  const content: CardContent = {
    title: title === undefined ? 'Unreadable card' : `Unverified: ${title}`,
    type: 'A',
    owner: 'dev',
    criteria: [],
    inScope: [],
    outOfScope: [],
    questions: [],
  };
  return { id, ...content, status: 'todo', needs: [], createdAt: 0, since: 0, defects: [], history: [], version: '' };
}

function applyEvent(card: Card, { at, change }: CardEvent): void {
  switch (change.type) {
    case 'created': {
      Object.assign(card, change.content, { needs: change.needs, createdAt: at, since: at });
      if (!change.imported) return;
      for (const step of change.imported.history) applyMove(card, { ...step, isReturn: step.to === 'returned' });
      if (card.status !== change.imported.status) applyMove(card, { at: card.since, to: change.imported.status });
      card.imported = true;
      return;
    }
    case 'edited':
      Object.assign(card, change.content, Object.fromEntries(change.cleared.map((field) => [field, undefined])));
      card.needs = [...new Set([...card.needs, ...change.addNeeds])].filter((id) => !change.removeNeeds.includes(id));
      return;
    case 'dispatched':
      card.dispatch = { role: change.role, tokenHash: change.tokenHash, at };
      return;
    case 'moved':
      if (change.submission) card.submission = { ...change.submission, summary: change.text ?? '' };
      if (card.submission && change.verdicts)
        card.submission.verdicts = [...(card.submission.verdicts ?? []), ...change.verdicts];
      return applyMove(card, { at, ...change });
    case 'resolved':
      Object.assign(card, change.content);
      card.createdAt ||= card.since = at;
      card.dispatch = undefined;
      return card.status === change.to ? undefined : applyMove(card, { at, to: change.to });
    case 'noted':
  }
}

function applyMove(
  card: Card,
  { at, to, text = '', isReturn = false }: Omit<HistoryRecord, 'by'> & { isReturn?: boolean },
): void {
  if (to === undefined) return;
  if (isReturn) card.defects.push({ id: `DEF-${getCardNumber(card.id)}-${card.defects.length + 1}`, text });
  card.block =
    to === 'blocked'
      ? { from: card.block?.from ?? card.status, reason: text, isReturnLimitReached: isReturn }
      : undefined;
  if (to === 'doing') card.startedAt ??= at;
  card.finishedAt = to === 'done' ? at : to === 'accepted' ? (card.finishedAt ?? at) : undefined;
  card.dispatch = undefined;
  card.status = to;
  card.since = at;
}

function toHistoryEntries({ at, by, change }: CardEvent, isApplied: boolean): CardHistoryEntry[] {
  const step: CardHistoryEntry = { at, by, type: change.type, ...getChangeDetails(change) };
  if (!isApplied) step.isUnapplied = true;
  if (change.type !== 'created' || !change.imported) return [step];
  const importedEntries = change.imported.history.map((record): CardHistoryEntry => ({
    ...record,
    type: record.to ? 'moved' : 'noted',
    imported: true,
  }));
  return [{ ...step, imported: true }, ...importedEntries];
}

function getChangeDetails(change: CardChange): Partial<CardHistoryEntry> {
  switch (change.type) {
    case 'created':
      return { to: 'todo' };
    case 'edited': {
      const needs = change.addNeeds.length + change.removeNeeds.length > 0 ? ['needs'] : [];
      return { text: [...Object.keys(change.content), ...change.cleared, ...needs].join(', ') };
    }
    case 'noted':
      return { text: change.text };
    case 'dispatched':
      return { text: change.role };
    case 'moved':
      return { from: change.from, to: change.to, text: change.text, ...(change.stage && { stage: change.stage }) };
    case 'resolved':
      return { to: change.to };
  }
}

function describeConflict(conflictingEvents: HashedEvent[]): string {
  const descriptions = conflictingEvents.map(
    ({ event: { by, change } }) =>
      `${by} ${'to' in change ? `moved it to ${getStatusLabel(change.to)}` : `${change.type} it`}`,
  );
  return `Two clones changed it at once: ${descriptions.join('; ')}.`;
}
