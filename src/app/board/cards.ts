import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Card, parseScopePath } from '../../core/board/card';
import { ANONYMOUS_ACTOR, type CardContent, getCardContent } from '../../core/board/event';
import { type CardLog, createEmptyLog, hashText } from '../../core/board/log';
import { findDependencyCycle, assertCardIntegrity } from '../../core/board/transitions';
import { type CardSummary, summarizeCard, filterUnmetDependencies } from '../../core/board/overview';
import { getCardWarnings, assertValidCard } from '../../core/board/card-validation';
import { CARD_TYPES, type CardType, parseCardType, USER_ROLE } from '../../core/project/card-enums';
import { OperationError } from '../../core/base/errors/operation-error';
import { toCanonicalJson } from '../../core/base/canonical-json';
import type { Translate } from '../../core/base/translate';
import type { ConfirmationPrompter } from '../project/user-prompts';
import { type Board, appendChanges } from './board';
import { foldCard } from '../../core/board/fold';
import { deduplicateStrings } from '../../core/base/lists';
import { findGlobError } from '../../core/base/globs';
import { getRelativePath } from '../../system/fs/paths';

/** The number of latest cards whose titles a new card's title is compared with. */
const RECENT_CARD_COUNT = 10;
const MAX_TEXT_LENGTH = 100_000;

/**
 * Unvalidated card fields from a user. In an edit, an omitted field is unchanged, and an empty string or 0 clears it.
 */
export interface CardInput extends Partial<Omit<CardContent, 'type' | 'tier' | 'level'>> {
  type?: string;
  tier?: 0 | CardContent['tier'];
  level?: '' | CardContent['level'];
  needs?: string[];
}

/**
 * Hashes the content that a start authorization covers. `sprint` is excluded, so replanning needs no new authorization.
 */
export function computeCardDigest(card: Card): string {
  return hashText(toCanonicalJson({ ...getCardContent(card), sprint: undefined, needs: card.needs.toSorted() }));
}

function assertTextLength(text: unknown): void {
  if (JSON.stringify(text).length > MAX_TEXT_LENGTH)
    throw new OperationError('card-text-too-long', { limit: MAX_TEXT_LENGTH });
}

function resolveCardType(typeName: string): CardType {
  const type = parseCardType(typeName);
  if (!type)
    throw new OperationError('card-type-not-found', {
      name: typeName,
      candidates: Object.entries(CARD_TYPES).flatMap(([key, { name }]) => [key, name]),
    });
  return type;
}

/**
 * Makes a scope `entry` relative to the repository root. In a project in a subdirectory, users write project-relative
 * paths.
 */
function toRepositoryScope({ project: { root }, store: { repository } }: Board, entry: string): string {
  const projectPath = repository && getRelativePath(repository.top, root);
  const [firstSegment = ''] = parseScopePath(entry).split('/');
  if (!projectPath || /^(|\.\.|\w:)$/.test(firstSegment)) return entry;
  const isRepositoryRelative = existsSync(join(repository.top, firstSegment)) && !existsSync(join(root, firstSegment));
  return isRepositoryRelative ? entry : `${projectPath}/${entry}`;
}

/** Merges `rawInput` into `previousContent`, and masks, normalizes and validates the result. */
function buildCardContent(board: Board, previousContent: CardContent | undefined, rawInput: CardInput): CardContent {
  assertTextLength(rawInput);
  const input = board.mask(rawInput);
  const getLines = (field: 'criteria' | 'inScope' | 'outOfScope' | 'questions'): string[] =>
    (input[field] ?? previousContent?.[field] ?? []).map((line) => line.trim()).filter(Boolean);
  const getScope = (field: 'inScope' | 'outOfScope'): string[] =>
    getLines(field).map((entry) =>
      previousContent?.[field].includes(entry) ? entry : toRepositoryScope(board, entry),
    );
  const explicitOwner = input.owner ? board.resolveRole(input.owner) : previousContent?.owner;
  const defaultType = (Object.keys(CARD_TYPES) as CardType[]).find(
    (cardType) => CARD_TYPES[cardType].owner === explicitOwner,
  );
  const type = input.type ? resolveCardType(input.type) : (previousContent?.type ?? defaultType ?? 'A');
  const content: CardContent = {
    title: (input.title ?? previousContent?.title ?? '').replace(/\s+/g, ' ').trim(),
    type,
    owner: explicitOwner ?? CARD_TYPES[type].owner,
    criteria: getLines('criteria'),
    inScope: getScope('inScope'),
    outOfScope: getScope('outOfScope'),
    questions: getLines('questions'),
    description: (input.description ?? previousContent?.description)?.trim() || undefined,
    contract: (input.contract ?? previousContent?.contract)?.trim() || undefined,
    sprint: (input.sprint ?? previousContent?.sprint)?.trim() || undefined,
    hours: (input.hours ?? previousContent?.hours) || undefined,
    level: (input.level ?? previousContent?.level) || undefined,
    tier: (input.tier ?? previousContent?.tier) || undefined,
  };
  assertValidCard(content, board.settings);
  const [globError] = [...content.inScope, ...content.outOfScope].flatMap(
    (entry) => findGlobError(parseScopePath(entry)) ?? [],
  );
  if (globError) throw new OperationError('scope-glob-invalid', { reason: globError });
  return content;
}

export interface CreatedCard {
  card: Card;
  warnings: string[];
}

/** Creates a card with status `todo`. No role is required. */
export async function createCard(board: Board, input: CardInput): Promise<CreatedCard> {
  return (await createCards(board, [input]))[0] as CreatedCard;
}

/**
 * Creates all the cards or none. `after` lists the indexes of the earlier `inputs` that a card depends on.
 * `validateCard` can throw to reject a card.
 */
export async function createCards(
  board: Board,
  inputs: (CardInput & { after?: number[] })[],
  validateCard?: (card: Card) => void,
): Promise<CreatedCard[]> {
  const preparedCards = inputs.map((input) => ({ draft: input, content: buildCardContent(board, undefined, input) }));
  return board.write(() => {
    const ids = board.store.listCardIds();
    const firstNumber = parseInt(ids.at(-1)?.slice(1) ?? '0', 10) + 1;
    const recentCards = ids.slice(-RECENT_CARD_COUNT).map((cardId) => board.store.getCard(cardId));
    const logs: CardLog[] = [];
    const created = preparedCards.map(({ draft: { needs: rawDependencyIds = [], after = [] }, content }, i) => {
      // The suffix is four random base-36 digits, because another clone can assign the same number.
      const id = `T${String(firstNumber + i).padStart(4, '0')}-${randomInt(36 ** 3, 36 ** 4).toString(36)}`;
      const needs = deduplicateStrings([
        ...rawDependencyIds.map((rawDependencyId) => board.resolveCardId(rawDependencyId)),
        ...after.flatMap((index) => logs[index]?.id ?? []),
      ]);
      const log = appendChanges(createEmptyLog(id), ANONYMOUS_ACTOR, { type: 'created', content, needs });
      const card = foldCard(log);
      validateCard?.(card);
      logs.push(log);
      return { card, warnings: getCardWarnings(content, recentCards, board.settings) };
    });
    for (const log of logs) board.store.writeCardLog(log);
    return created;
  });
}

/** Applies `input` to card `rawId`. Editing a started card requires the user's confirmation. */
export async function editCard(
  board: Board,
  rawId: string,
  input: CardInput,
  prompter: ConfirmationPrompter,
): Promise<Card> {
  const cardSnapshot = board.getCard(rawId);
  assertCardIntegrity(cardSnapshot);
  const isStarted = cardSnapshot.status !== 'todo';
  const details = board.store.readStartAuthorization(cardSnapshot.id)?.engine
    ? [
        cardSnapshot.title,
        'Agents go by the text that their attempt began with. A change to what it asks for needs a new one.',
      ]
    : [cardSnapshot.title];
  if (isStarted && !(await prompter.confirm(`Change ${cardSnapshot.id}, which has been started?`, details)))
    throw createDeclinedError();
  const newContent = buildCardContent(board, cardSnapshot, input);
  return board.write(() => {
    const card = reloadUnchangedCard(board, cardSnapshot);
    const changedFields = Object.entries<unknown>(newContent).filter(
      ([field, value]) => toCanonicalJson(value ?? null) !== toCanonicalJson(card[field as keyof CardContent] ?? null),
    );
    const needs =
      input.needs?.map((rawDependencyId) =>
        card.needs.includes(rawDependencyId) ? rawDependencyId : board.resolveCardId(rawDependencyId),
      ) ?? card.needs;
    const existingIds = new Set(board.store.listCardIds());
    const cyclePath = findDependencyCycle(card.id, (id) =>
      id === card.id ? needs : existingIds.has(id) ? board.store.getCard(id).needs : [],
    );
    if (cyclePath) throw new OperationError('dependency-cycle', { cycle: cyclePath.join(' → ') });
    const change = {
      type: 'edited' as const,
      content: Object.fromEntries(changedFields.filter(([, value]) => value !== undefined)),
      cleared: changedFields.flatMap(([field, value]) => (value === undefined ? field : [])),
      addNeeds: needs.filter((id) => !card.needs.includes(id)),
      removeNeeds: card.needs.filter((id) => !needs.includes(id)),
    };
    if (changedFields.length + change.addNeeds.length + change.removeNeeds.length === 0) return card;
    const authorization = board.store.readStartAuthorization(card.id);
    const editedCard = board.append(board.store.readCardLog(card.id), isStarted ? USER_ROLE : ANONYMOUS_ACTOR, change);
    if (isStarted && authorization?.content === computeCardDigest(card))
      board.store.writeStartAuthorization(card.id, { ...authorization, content: computeCardDigest(editedCard) });
    return editedCard;
  });
}

export function addCardNote(board: Board, rawId: string, text: string): Promise<Card> {
  assertTextLength(text);
  if (!text.trim()) throw new OperationError('note-empty', {});
  const maskedText = board.mask(text.trim());
  return board.write(() => {
    const card = board.getCard(rawId);
    // Notes commute, so a conflict in the log does not prevent one.
    if (card.integrityError?.kind !== 'rival') assertCardIntegrity(card);
    return board.append(board.store.readCardLog(card.id), ANONYMOUS_ACTOR, { type: 'noted', text: maskedText });
  });
}

/** Reads the card again and returns it. Throws `card-modified` if it has changed since `cardSnapshot` was read. */
export function reloadUnchangedCard(board: Board, cardSnapshot: Card): Card {
  const card = board.store.getCard(cardSnapshot.id);
  if (card.version === cardSnapshot.version && card.integrityError?.kind === cardSnapshot.integrityError?.kind)
    return card;
  throw new OperationError('card-modified', { cardId: cardSnapshot.id });
}

export function createDeclinedError(): OperationError {
  return new OperationError('confirmation-declined', {});
}

/** Returns the summary of card `id` with every dependency treated as unmet, or undefined if there is no such card. */
export function getCardSummary({ store, project }: Board, id: string, t?: Translate): CardSummary | undefined {
  return store.hasCard(id)
    ? summarizeCard(store.getCard(id), project.config.limits.silenceMs, Date.now(), t)
    : undefined;
}

/** Yields the summaries of the cards `ids`. The default is every card, ordered by number. */
export function* listCards(board: Board, ids = board.store.listCardIds()): Generator<CardSummary, undefined> {
  for (const id of ids) {
    const summary = getCardSummary(board, id);
    if (summary) yield filterUnmetDependencies(summary, (dependencyId) => getCardSummary(board, dependencyId));
  }
}
