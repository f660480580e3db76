import * as z from 'zod/mini';
import type { Card } from '../core/board/card';
import type { CardReadiness } from '../core/board/readiness';
import type { CardSummary } from '../core/board/overview';
import { CARD_STATUSES } from '../core/project/card-enums';

export type BoardLayout = 'stacked' | 'columns';

export interface CardDetails {
  card: Omit<Card, 'dispatch'>;
  /** The role that holds a dispatch token for the card. */
  dispatchedTo?: string;
  /** The result of the readiness check. Absent if no agent acts on the card next. */
  handoff?: { status: CardReadiness['status']; lines: string[] };
}

export interface CumulativeFlow {
  /** `counts` has the number of cards in each status, in the order of the card statuses. */
  points: { at: number; counts: number[] }[];
  metrics: string[];
}

export interface ConfirmationRequest {
  question: string;
  details: string[];
  patch?: string;
  /** The label of the confirmation button. */
  action: string;
  /** The label of a required text input. */
  field?: string;
}

/** The result of a request from the webview. */
export interface BoardRequestOutcome {
  request: FromBoardMessage['type'];
  status: 'done' | 'refused' | 'dismissed';
  message?: string;
  warnings?: string[];
  card?: string;
}

/** The part of the project's config that the webview needs. */
export interface BoardViewSettings {
  roles: string[];
  isConfigBroken?: boolean;
}

export type ToBoardMessage =
  /** `root` is absent if no workspace folder is open. */
  | { type: 'board'; layout: BoardLayout; root?: string; cards: CardSummary[]; setUp: BoardViewSettings; now: number }
  | { type: 'projects'; projects: { root: string; name: string }[] }
  | { type: 'changes'; changed: CardSummary[]; removed: string[]; setUp: BoardViewSettings }
  | { type: 'details'; details: CardDetails }
  | { type: 'flow'; flow: CumulativeFlow }
  | { type: 'reveal'; card: string }
  | { type: 'ask'; ask: ConfirmationRequest }
  | { type: 'outcome'; outcome: BoardRequestOutcome };

const cardIdSchema = z.string();
const statusSchema = z.enum(CARD_STATUSES);
const stringListSchema = z.array(z.string());

const cardDraftSchema = z.partial(
  z.object({
    title: z.string(),
    type: z.string(),
    owner: z.string(),
    description: z.string(),
    contract: z.string(),
    sprint: z.string(),
    criteria: stringListSchema,
    inScope: stringListSchema,
    outOfScope: stringListSchema,
    questions: stringListSchema,
    needs: stringListSchema,
    hours: z.number().check(z.gte(0)),
    level: z.enum(['', 'L1', 'L2']),
    tier: z.literal([0, 1, 2, 3]),
  }),
);
export type CardDraft = z.infer<typeof cardDraftSchema>;

/** The board operations that the webview can request. The host responds to each with an `outcome` message. */
const boardRequestSchema = z.discriminatedUnion('type', [
  /** Creates a card if `card` is absent. */
  z.object({ type: z.literal('save'), card: z.optional(cardIdSchema), draft: cardDraftSchema }),
  z.object({ type: z.literal('note'), card: cardIdSchema, text: z.string() }),
  z.object({ type: z.literal('move'), card: cardIdSchema, to: statusSchema }),
  z.object({
    type: z.literal('start'),
    cards: z.array(cardIdSchema).check(z.minLength(1)),
    manual: z.optional(z.boolean()),
  }),
  z.object({ type: z.literal('accept'), cards: z.array(cardIdSchema).check(z.minLength(1)) }),
  z.object({ type: z.literal('resolve'), card: cardIdSchema, to: z.optional(statusSchema) }),
  z.object({ type: z.literal('dispatch'), card: cardIdSchema }),
  z.object({ type: z.literal('openChanges'), card: cardIdSchema, path: z.optional(z.string()) }),
]);
export type BoardRequest = z.infer<typeof boardRequestSchema>;

export const fromBoardSchema = z.discriminatedUnion('type', [
  /** Also sent to switch to the project at `root`. */
  z.object({ type: z.literal('ready'), root: z.optional(z.string()) }),
  /** The host answers with `details` or `flow`, and again whenever the board changes. */
  z.object({ type: z.literal('watch'), card: z.optional(cardIdSchema), flow: z.boolean() }),
  /** An absent `text` declines the confirmation. */
  z.object({ type: z.literal('answer'), text: z.optional(z.string()) }),
  z.object({ type: z.literal('import') }),
  z.object({
    type: z.literal('onRun'),
    run: z.string(),
    action: z.enum(['cancel', 'answer', 'showDiagram', 'showTrace']),
  }),
  boardRequestSchema,
]);
export type FromBoardMessage = z.infer<typeof fromBoardSchema>;
