import * as z from 'zod/mini';
import { parseModelJson } from '../agent/reply';
import type { Result } from '../plan/value';

/** The three triage questions, by the reply key of each answer. */
export const TRIAGE_QUESTIONS = {
  changes_files: 'Will it leave changes in the files of the repository (code, docs or config)?',
  needs_record: 'If not: will later work rest on its conclusion, so that it has to be on record?',
  is_broad: 'If so: does it need several roles, or change core business code or a shared library?',
};

/**
 * L0: answered directly, with no card. L2: a broad change to files. L1: any other change, or a conclusion that must be
 * recorded.
 */
export type TriageLevel = 'L0' | 'L1' | 'L2';

const MAX_CARD_COUNT = 12;
const textSchema = z.string('text');
const textListSchema = z.array(textSchema, 'a list of texts');
const booleanSchema = z.boolean('true or false');
const HOURS_EXPECTATION = 'a number above 0';

const plannedCardSchema = z.object(
  {
    title: textSchema,
    type: textSchema,
    owner: z.nullish(textSchema),
    description: z.nullish(textSchema),
    criteria: textListSchema,
    scope: textListSchema,
    hours: z.number(HOURS_EXPECTATION).check(z.gt(0, HOURS_EXPECTATION)),
    /** 1-based indices of earlier cards in the list. */
    needs: z.nullish(z.array(z.int('the number of a card'), 'a list of numbers')),
  },
  'an object',
);
export type PlannedCard = z.infer<typeof plannedCardSchema>;

const replySchema = z.object(
  {
    changes_files: booleanSchema,
    needs_record: z.nullish(booleanSchema),
    is_broad: z.nullish(booleanSchema),
    answer: z.nullish(textSchema),
    cards: z.nullish(
      z.array(plannedCardSchema, 'a list').check(z.maxLength(MAX_CARD_COUNT, `no more than ${MAX_CARD_COUNT}`)),
    ),
  },
  'an object',
);

export type TriageResult = { level: 'L0'; answer: string } | { level: 'L1' | 'L2'; cards: PlannedCard[] };

/** Parses the model's reply. The level is derived from the answers to the questions, never taken from the model. */
export function parseTriage(rawReply: string): Result<TriageResult> {
  const data = parseModelJson(rawReply);
  if (data === undefined) return { error: 'The response is not JSON.' };
  const parsed = replySchema.safeParse(data);
  if (!parsed.success) {
    const errorMessages = parsed.error.issues.map(
      ({ path, message }) => `${path.join('.') || 'The response'} must be ${message}.`,
    );
    return { error: errorMessages.slice(0, 5).join(' ') };
  }
  const { changes_files: changesFiles, answer } = parsed.data;
  const decidingKey = changesFiles ? 'is_broad' : 'needs_record';
  const decidingAnswer = parsed.data[decidingKey];
  if (typeof decidingAnswer !== 'boolean') return { error: `${decidingKey} must be true or false.` };
  if (!changesFiles && !decidingAnswer)
    return answer?.trim()
      ? { value: { level: 'L0', answer: answer.trim() } }
      : { error: 'The response has no "answer".' };
  const cards = parsed.data.cards ?? [];
  if (cards.length === 0) return { error: 'Those answers call for "cards", and it has none.' };
  const invalidCardIndex = cards.findIndex(({ needs }, i) => needs?.some((position) => position < 1 || position > i));
  if (invalidCardIndex >= 0)
    return { error: `Card ${invalidCardIndex + 1} may need only cards that come before it, counted from 1.` };
  return { value: { level: changesFiles && decidingAnswer ? 'L2' : 'L1', cards } };
}

const LEVEL_NAMES: Record<TriageLevel, string> = { L0: 'direct answer', L1: 'light task', L2: 'standard development' };

/** Returns the first line of a triage reply. */
export function formatTriageLabels(level: TriageLevel, cardCount: number): string {
  const splitLabel = ['no card', 'one card'][cardCount] ?? `split into ${cardCount} cards`;
  return `[Level: ${level} ${LEVEL_NAMES[level]}] [Single responsibility: ${splitLabel}]`;
}

/** Finds card ids such as `T0007` and `T0007-a1b2`. */
export function extractCardIds(request: string): string[] {
  return request.match(/\bT\d{4,9}(?:-[a-z0-9]{4})?\b/gi) ?? [];
}
