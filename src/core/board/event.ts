import * as z from 'zod/mini';
import { CARD_TYPES, type CardType, CARD_STATUSES } from '../project/card-enums';

/** The version of the event format. A card that has an event of a later version is read-only. */
export const BOARD_VERSION = 1;
export const CARD_ID_PATTERN = /^T\d{4,9}-[a-z0-9]{4}$/;

const stringListSchema = z.array(z.string());
const statusSchema = z.enum(CARD_STATUSES);

/** A card's editable fields. Dependencies are stored separately, because changes to them commute. */
const contentSchema = z.object({
  title: z.string(),
  /** A is code, B architecture, C docs, D ops, E the user's own work, F a summary and G environment setup. */
  type: z.enum(Object.keys(CARD_TYPES) as CardType[]),
  /** The role that does the work. */
  owner: z.string(),
  /** The acceptance criteria. */
  criteria: stringListSchema,
  /** Paths or globs relative to the repository root, each with an optional `# reason`. */
  inScope: stringListSchema,
  outOfScope: stringListSchema,
  /** Open questions, which must be answered before the card is assigned to an agent. */
  questions: stringListSchema,
  description: z.optional(z.string()),
  /** An interface or preconditions that the work must honour. */
  contract: z.optional(z.string()),
  sprint: z.optional(z.string()),
  /** The estimated effort. */
  hours: z.optional(z.number()),
  /** The size of the change: L1 is a light task, and L2 is standard development. Derived if absent. */
  level: z.optional(z.enum(['L1', 'L2'])),
  /** How strictly the work is verified: tier 1 requires a report, and tier 3 may skip QA. Derived if absent. */
  tier: z.optional(z.literal([1, 2, 3])),
});
export type CardContent = z.infer<typeof contentSchema>;

/** Returns only the content fields of `card`, without its status and history. */
export function getCardContent(card: CardContent): CardContent {
  return contentSchema.parse(card);
}

/** `blob` is the git object id of the new content. `added` and `removed` are line counts. */
const changedFileSchema = z.object({ path: z.string(), blob: z.string(), added: z.number(), removed: z.number() });
export type ChangedFile = z.infer<typeof changedFileSchema>;

/** The result of a check command that Batuta ran on the git tree `tree`. */
const checkRecordSchema = z.object({
  command: z.string(),
  exitCode: z.number(),
  tree: z.string(),
  /** Whether the check also fails on the target branch, without the card's change. */
  failsOnTarget: z.optional(z.boolean()),
});
export type CheckRecord = z.infer<typeof checkRecordSchema>;

/** A review by a domain or skill that the agent graph requires. `askedBy` lists the rules and globs that matched. */
const requiredReviewSchema = z.object({
  name: z.string(),
  askedBy: z.array(z.object({ rule: z.string(), glob: z.string(), path: z.string() })),
});
export type RequiredReview = z.infer<typeof requiredReviewSchema>;

/** `by` is a role, or the name of a required review. */
const verdictSchema = z.object({ by: z.string(), agrees: z.boolean(), text: z.string() });
export type ReviewVerdict = z.infer<typeof verdictSchema>;

/** The diff and check results that Batuta recorded when the work was submitted. */
const submissionSchema = z.object({
  /** Absent outside git, where there is no diff. */
  trees: z.optional(z.object({ from: z.string(), to: z.string() })),
  files: z.array(changedFileSchema),
  /** Files changed since the dispatch that are outside the card's scope. */
  drift: stringListSchema,
  /** The result of each check command. */
  evidence: z.array(checkRecordSchema),
  /** The path of the author's report, which a tier 1 card requires. */
  report: z.optional(z.string()),
  /** Set if a run did the work: its commit (based on `trees.from`), target branch and required reviews. */
  run: z.optional(z.object({ commit: z.string(), target: z.string(), consults: z.array(requiredReviewSchema) })),
});
export type CardSubmission = z.infer<typeof submissionSchema>;

const historyRecordSchema = z.object({
  at: z.number(),
  by: z.string(),
  from: z.optional(statusSchema),
  to: z.optional(statusSchema),
  text: z.optional(z.string()),
});
export type HistoryRecord = z.infer<typeof historyRecordSchema>;

const changeSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('created'),
    content: contentSchema,
    /** The ids of the cards that this one depends on. */
    needs: stringListSchema,
    /** The status and history imported from another board, which are unverified. */
    imported: z.optional(z.object({ status: statusSchema, history: z.array(historyRecordSchema) })),
  }),
  z.object({
    type: z.literal('edited'),
    content: z.partial(contentSchema),
    /** The names of the content fields that the edit unsets. */
    cleared: stringListSchema,
    addNeeds: stringListSchema,
    removeNeeds: stringListSchema,
  }),
  z.object({ type: z.literal('noted'), text: z.string() }),
  /** The card was assigned to an agent in `role`, which needs the token with this hash to move it. */
  z.object({ type: z.literal('dispatched'), role: z.string(), tokenHash: z.string() }),
  z.object({
    type: z.literal('moved'),
    from: statusSchema,
    to: statusSchema,
    /** A summary, or the reason. */
    text: z.optional(z.string()),
    /** Whether the move is a return, even if the return limit changed `to` to `blocked`. */
    isReturn: z.optional(z.boolean()),
    submission: z.optional(submissionSchema),
    verdicts: z.optional(z.array(verdictSchema)),
    /** The run and stage that made the move, so that a resume does not repeat it. */
    stage: z.optional(z.string()),
  }),
  /** The user resolved a conflict or corruption. `ignores` has the hash of each corrupted line to skip. */
  z.object({
    type: z.literal('resolved'),
    to: statusSchema,
    ignores: stringListSchema,
    content: z.optional(contentSchema),
  }),
]);
export type CardChange = z.infer<typeof changeSchema>;

export const cardEventSchema = z.object({
  version: z.number(),
  card: z.string(),
  /** The hashes of the card's latest events when this one was written. */
  parents: stringListSchema,
  at: z.number(),
  /** A role, `SYSTEM_ACTOR` for automatic changes, or `ANONYMOUS_ACTOR` if no role was authenticated. */
  by: z.string(),
  change: changeSchema,
});
export type CardEvent = z.infer<typeof cardEventSchema>;

export const ANONYMOUS_ACTOR = 'anyone';
export const SYSTEM_ACTOR = 'batuta';
