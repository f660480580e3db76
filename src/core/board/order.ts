import type { HashedEvent } from './log';

/** A card's events in a deterministic order that is the same in every clone, with their ancestry. */
export interface OrderedEvents {
  events: HashedEvent[];
  /** The ancestor hashes of each event, by hash. Absent if the history is linear. */
  ancestors?: Map<string, Set<string>>;
}

/** Sorts `events` topologically, breaking ties by time and then by hash. */
export function orderEvents(events: HashedEvent[]): OrderedEvents {
  const isChain = events.every(
    ({ event: { parents } }, i) => parents.length === Math.min(i, 1) && parents[0] === events[i - 1]?.hash,
  );
  if (isChain) return { events };
  const pendingEvents = new Map(
    events
      .toSorted((a, b) => a.event.at - b.event.at || (a.hash < b.hash ? -1 : 1))
      .map((hashedEvent) => [hashedEvent.hash, hashedEvent]),
  );
  const ancestors = new Map<string, Set<string>>();
  const ordered: HashedEvent[] = [];
  const findReadyEvent = (): HashedEvent | undefined => {
    for (const hashedEvent of pendingEvents.values())
      if (!hashedEvent.event.parents.some((parent) => pendingEvents.has(parent))) return hashedEvent;
    return undefined;
  };
  for (let next = findReadyEvent(); next; next = findReadyEvent()) {
    pendingEvents.delete(next.hash);
    ordered.push(next);
    // Notes commute, so they are omitted from the ancestor sets.
    const omitNote = (hash: string): string[] =>
      events.find((hashedEvent) => hashedEvent.hash === hash)?.event.change.type === 'noted' ? [] : [hash];
    ancestors.set(
      next.hash,
      new Set(next.event.parents.flatMap((parent) => [...omitNote(parent), ...(ancestors.get(parent) ?? [])])),
    );
  }
  return { events: ordered, ancestors };
}

/** Returns the fields that an event sets. Two concurrent events that set the same field conflict. */
function listAffectedFields({ event: { change } }: HashedEvent): string[] {
  if (change.type === 'edited') return [...Object.keys(change.content), ...change.cleared];
  return change.type === 'noted' ? [] : ['status'];
}

/** Returns the hashes of unresolved conflicting events, and of their descendants that set a field. */
export function findConflictingHashes({ events, ancestors }: OrderedEvents): Set<string> {
  const conflictingHashes = new Set<string>();
  if (!ancestors) return conflictingHashes;
  const isDescendant = (later: HashedEvent, earlier: HashedEvent): boolean =>
    ancestors.get(later.hash)?.has(earlier.hash) ?? false;
  const decisions = events.filter((hashedEvent) => listAffectedFields(hashedEvent).length > 0);
  const resolutions = events.filter(({ event }) => event.change.type === 'resolved');
  for (const [i, later] of decisions.entries()) {
    for (const earlier of decisions.slice(0, i)) {
      if (
        isDescendant(later, earlier) ||
        !listAffectedFields(earlier).some((field) => listAffectedFields(later).includes(field))
      )
        continue;
      const isResolved = resolutions.some(
        (hashedEvent) => isDescendant(hashedEvent, earlier) && isDescendant(hashedEvent, later),
      );
      if (!isResolved) conflictingHashes.add(earlier.hash).add(later.hash);
    }
  }
  for (const hashedEvent of decisions)
    if (decisions.some((earlier) => conflictingHashes.has(earlier.hash) && isDescendant(hashedEvent, earlier)))
      conflictingHashes.add(hashedEvent.hash);
  return conflictingHashes;
}
