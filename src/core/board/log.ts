import { hash as digest } from 'node:crypto';
import { toCanonicalJson } from '../base/canonical-json';
import type { CardEvent } from './event';

// A card's file has one event per line, then a trailer line that lists the head hashes, so that truncation is detected.
const EVENT_LINE_PATTERN = /^\{"hash":"([0-9a-f]{32})","event":(.*)\}$/s;
const TRAILER_PREFIX = '{"heads":';

export interface HashedEvent {
  hash: string;
  event: CardEvent;
  line: string;
}

export interface CardLog {
  id: string;
  /** The events whose hash is valid, in file order. */
  events: HashedEvent[];
  /** All other lines, which are preserved but never interpreted. */
  unreadableLines: string[];
  /** The trailer line. Absent if the file was truncated. */
  trailer?: string;
}

export function hashText(text: string): string {
  return digest('sha256', text).slice(0, 32);
}

export function hashEvent(event: CardEvent): HashedEvent {
  const json = toCanonicalJson(event);
  const hash = hashText(json);
  return { hash, event: JSON.parse(json) as CardEvent, line: `{"hash":"${hash}","event":${json}}` };
}

/** Parses the file of card `id`. Only the last line can be the trailer. An invalid line goes to `unreadableLines`. */
export function parseLog(id: string, text: string): CardLog {
  const log: CardLog = { id, events: [], unreadableLines: [] };
  for (const rawLine of text.split('\n')) {
    const line = rawLine.trim();
    if (!line) continue;
    if (log.trailer !== undefined) log.unreadableLines.push(log.trailer);
    log.trailer = line.startsWith(TRAILER_PREFIX) && line.endsWith(']}') ? line : undefined;
    if (log.trailer !== undefined) continue;
    const [, hash = '', json = ''] = EVENT_LINE_PATTERN.exec(line) ?? [];
    const event = hash === hashText(json) ? parseEvent(json) : undefined;
    if (event?.card === id && Array.isArray(event.parents)) log.events.push({ hash, event, line });
    else log.unreadableLines.push(line);
  }
  return log;
}

function parseEvent(json: string): CardEvent | undefined {
  try {
    return (JSON.parse(json) as CardEvent | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Returns the sorted hashes of the `events` that are no other event's parent. */
export function listHeadHashes(events: HashedEvent[]): string[] {
  const parents = new Set(events.flatMap(({ event }) => event.parents));
  return [...new Set(events.map(({ hash }) => hash))].filter((hash) => !parents.has(hash)).sort();
}

function formatTrailer(events: HashedEvent[]): string {
  return `${TRAILER_PREFIX}${JSON.stringify(listHeadHashes(events))}}`;
}

/**
 * Returns `log` with `newEvents` added. A mismatched trailer becomes an unreadable line, so that appending never hides
 * corruption.
 */
export function appendEvents(log: CardLog, newEvents: HashedEvent[]): CardLog {
  const existingHashes = new Set(log.events.map(({ hash }) => hash));
  const events = [...log.events, ...newEvents.filter(({ hash }) => !existingHashes.has(hash))];
  return { id: log.id, events, unreadableLines: listCorruptedLines(log), trailer: formatTrailer(events) };
}

/** Returns the unreadable lines, plus a marker line if the trailer does not match the events. */
export function listCorruptedLines({ events, unreadableLines, trailer }: CardLog): string[] {
  return trailer === formatTrailer(events)
    ? unreadableLines
    : [...unreadableLines, `{"lost-ending":${JSON.stringify(trailer ?? events.length)}}`];
}

export function createEmptyLog(id: string): CardLog {
  return { id, events: [], unreadableLines: [], trailer: formatTrailer([]) };
}

export function serializeLog({ events, unreadableLines, trailer = '' }: CardLog): string {
  return `${[...unreadableLines, ...events.map(({ line }) => line), trailer].join('\n')}\n`;
}
