import { toCanonicalJson } from '../base/canonical-json';
import type { CardChange } from './event';
import { foldCard } from './fold';
import type { CardLog } from './log';
import { orderEvents } from './order';

/** The fields that state a card's requirements, against which agents and reviewers evaluate the work. */
const REQUIREMENT_FIELDS = ['title', 'description', 'contract', 'criteria', 'inScope', 'outOfScope'] as const;

/**
 * Lists the requirement fields whose content differs from what it was at the last move for which `isBaseline` holds.
 * That content is the fold of the move's ancestors, so an edit from another clone counts whatever its timestamp.
 */
export function listEditedFields(
  log: CardLog,
  isBaseline: (move: CardChange & { type: 'moved' }) => boolean,
): string[] {
  const { events } = orderEvents(log.events);
  const baseline = events.findLast(({ event: { change } }) => change.type === 'moved' && isBaseline(change));
  if (!baseline) return [];
  const ancestorHashes = new Set([baseline.hash]);
  for (const { hash, event } of events.toReversed())
    if (ancestorHashes.has(hash)) for (const parent of event.parents) ancestorHashes.add(parent);
  const earlierCard = foldCard({ ...log, events: events.filter(({ hash }) => ancestorHashes.has(hash)) });
  const card = foldCard(log);
  return REQUIREMENT_FIELDS.filter(
    (field) => toCanonicalJson(card[field] ?? null) !== toCanonicalJson(earlierCard[field] ?? null),
  );
}
