import { normalizeUserPath } from '../base/paths';
import type { CardContent, HistoryRecord, CardSubmission, ReviewVerdict } from './event';
import { USER_ROLE, type CardStatus } from '../project/card-enums';

export interface CardHistoryEntry extends HistoryRecord {
  type: 'created' | 'edited' | 'noted' | 'dispatched' | 'moved' | 'resolved';
  /** The run and stage that produced this entry. */
  stage?: string;
  /** Whether the entry was imported from another board. */
  imported?: boolean;
  /** Whether the event was not applied, because it conflicts with another event or follows a corrupted one. */
  isUnapplied?: boolean;
}

/** The fold of a card's events. Times are milliseconds since the epoch. */
export interface Card extends CardContent {
  /** The card number and a random suffix, such as "T0007-k3f9". Two clones can assign the same number. */
  id: string;
  status: CardStatus;
  /** The ids of the cards that have to be accepted first. */
  needs: string[];
  createdAt: number;
  /** When the card entered its current status. */
  since: number;
  /** When the card first entered `doing`. */
  startedAt?: number;
  /** When the card entered `done`, or `accepted` if it skipped that. Any other move clears it. */
  finishedAt?: number;
  /** Set while the card is blocked. `from` is the status that it had before. */
  block?: { from: CardStatus; reason: string; isReturnLimitReached: boolean };
  /** The current assignment to an agent, whose single-use token is still unused. */
  dispatch?: { role: string; tokenHash: string; at: number };
  /** The latest submission. */
  submission?: CardSubmission & { summary: string; verdicts?: ReviewVerdict[] };
  /** The reason of each return, oldest first. Their count is compared with the return limit. */
  defects: { id: string; text: string }[];
  /** Whether the card was imported from another board, so that its earlier history is unverified. */
  imported?: boolean;
  /**
   * Set if the log has conflicting events (`rival`), is corrupted (`damaged`) or has a newer format (`newer`). The card
   * keeps its last consistent state and cannot move until the error is resolved.
   */
  integrityError?: { kind: 'rival' | 'damaged' | 'newer'; message: string };
  history: CardHistoryEntry[];
  /** Changes with every event except a note. A user's decision applies only to the version that they saw. */
  version: string;
}

/** Returns the part of `id` before its suffix: "T0007" for "T0007-k3f9". */
export function getCardNumber(id: string): string {
  return id.slice(0, id.indexOf('-'));
}

/**
 * Returns the size of the change: L1 is a light task, and L2 is standard development, the default for code (type A).
 */
export function getCardLevel({ level, type }: CardContent): 'L1' | 'L2' {
  return level ?? (type === 'A' ? 'L2' : 'L1');
}

/** Returns the explicit or derived tier. Tier 1 requires a report, and tier 3 may skip QA. */
export function getCardTier(card: CardContent): 1 | 2 | 3 {
  const { tier, contract, hours = 0 } = card;
  if (tier) return tier;
  if (contract || hours > 4) return 1;
  return getCardLevel(card) === 'L1' || (hours > 0 && hours <= 1.5) ? 3 : 2;
}

/** Returns the role that acts next on the card. */
export function getAssignee({ status, owner, block }: Pick<Card, 'status' | 'owner' | 'block'>): string {
  if (block) return block.isReturnLimitReached ? 'architect' : getAssignee({ status: block.from, owner });
  const assigneeByStatus: Partial<Record<CardStatus, string>> = {
    review: 'reviewer',
    test: 'qa',
    doing: owner,
    returned: owner,
  };
  return assigneeByStatus[status] ?? USER_ROLE;
}

/** Returns the normalized path or glob of a scope `entry`, without its trailing `# reason`. */
export function parseScopePath(entry: string): string {
  return normalizeUserPath(entry.replace(/\s+#.*$/s, '').trim()).normalize('NFC');
}
