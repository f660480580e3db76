import type { ExecutionStatus } from '../journal/report';
import { type TokenUsage, formatCost } from '../journal/usage';
import { formatDuration } from '../base/duration';
import { formatEnglish, type Translate } from '../base/translate';
import { type Card, getAssignee, getCardTier } from './card';
import { getIdleMs } from './health';
import { listUserTargets, listUnmetDependencies } from './transitions';
import { type CardType, isFinalStatus, type CardStatus } from '../project/card-enums';
import { computeDiffSize } from './submission';

/** The progress of a card's automated run. `ms` and `usage` are totals over all attempts. */
export interface CardProgress {
  /** The id of the latest attempt's run. */
  run?: string;
  status?: ExecutionStatus;
  /** The key of the stage execution that is running or waiting. */
  stage?: string;
  /** The last tool call, or the pending prompt to the user. */
  activity?: string;
  ms: number;
  usage?: TokenUsage;
  /** Whether the card is queued: its start is authorized, but the board's rules do not allow it yet. */
  isQueued?: boolean;
  /** The error that prevented the card from starting. */
  startError?: string;
  /** A check fails on the target too, and the user has to decide whether the author must fix it. */
  awaitsCheckDecision?: boolean;
}

export function describeCardProgress(
  { run, status, stage, activity, ms, usage, isQueued }: CardProgress,
  t: Translate = formatEnglish,
): string {
  const stateLabel = isQueued ? t('Queued') : status === 'running' || status === 'waiting' ? stage : undefined;
  const seconds = Math.round(ms / 1000) * 1000;
  return [stateLabel, run && formatDuration(seconds || ms), usage && formatCost(usage, t), activity]
    .filter(Boolean)
    .join(' · ');
}

/** Returns `card` with `progress` attached. A start error or a waiting run replaces its `attentionReason`. */
export function addCardProgress(
  card: CardSummary,
  progress: CardProgress | undefined,
  t: Translate = formatEnglish,
): CardSummary {
  if (!progress || isFinalStatus(card.status)) return card;
  const attentionReason = progress.startError
    ? t('Not started: {0}', progress.startError)
    : progress.status === 'waiting'
      ? t('Run: action required')
      : card.attentionReason;
  // Only the card's run can submit its work.
  const targets =
    card.status === 'doing' ? card.targets.filter((to) => to !== 'review' && to !== 'done') : card.targets;
  return { ...card, progress, attentionReason, targets };
}

/** The fields of a card that lists and the board display. */
export interface CardSummary {
  id: string;
  title: string;
  status: CardStatus;
  type: CardType;
  owner: string;
  /** The role that acts next. */
  assignee: string;
  /** How strictly the work is verified: tier 1 requires a report, and tier 3 may skip QA. */
  tier: 1 | 2 | 3;
  sprint?: string;
  /** When the card entered its current status. */
  since: number;
  /** The ids of the dependencies that are not accepted yet. */
  waitsFor: string[];
  /** The reason that the card is blocked. */
  blocked?: string;
  /** The file count and line counts of the latest submission. */
  diff?: { files: number; added: number; removed: number };
  /** The reason that the card needs the user's attention. */
  attentionReason?: string;
  /** Set if the card's log has conflicting events (`rival`), is corrupted (`damaged`) or has a newer format. */
  integrityErrorKind?: 'rival' | 'damaged' | 'newer';
  imported?: boolean;
  progress?: CardProgress;
  /** The statuses to which the user can move the card. */
  targets: CardStatus[];
}

/** Summarizes `card` in isolation, so `waitsFor` lists all of its dependencies. See `filterUnmetDependencies`. */
export function summarizeCard(
  card: Card,
  idleTimeoutMs: number,
  now: number,
  t: Translate = formatEnglish,
): CardSummary {
  const { id, title, status, type, owner, sprint, since, block, submission, integrityError, imported } = card;
  return {
    id,
    title,
    status,
    type,
    owner,
    assignee: getAssignee(card),
    tier: getCardTier(card),
    sprint,
    since,
    waitsFor: card.needs,
    blocked: block?.reason,
    diff: submission?.trees && computeDiffSize(submission.files),
    attentionReason: getAttentionReason(card, getIdleMs(card, now) > idleTimeoutMs ? idleTimeoutMs : undefined, t),
    integrityErrorKind: integrityError?.kind,
    imported,
    targets: listUserTargets(card),
  };
}

/** Removes the accepted dependencies from `summary.waitsFor`. Returns the same object if there are none. */
export function filterUnmetDependencies(
  summary: CardSummary,
  getSummary: (id: string) => CardSummary | undefined,
): CardSummary {
  const waitsFor = listUnmetDependencies({ needs: summary.waitsFor }, (dependencyId) => {
    const dependency = getSummary(dependencyId);
    return dependency?.integrityErrorKind ? undefined : dependency?.status;
  });
  return waitsFor.length === summary.waitsFor.length ? summary : { ...summary, waitsFor };
}

/** Returns the most serious reason. `idleMs` is the idle timeout if the card's agent has exceeded it. */
function getAttentionReason(
  { integrityError, status, block, defects }: Card,
  idleMs: number | undefined,
  t: Translate,
): string | undefined {
  if (integrityError)
    return { rival: t('Conflicting changes'), damaged: t('Corrupted'), newer: t('Needs a newer Batuta') }[
      integrityError.kind
    ];
  if (block) return block.isReturnLimitReached ? t('Changes requested {0} times', defects.length) : t('Blocked');
  if (status === 'done') return t('Ready to accept');
  return idleMs === undefined ? undefined : t('No output for {0}', formatDuration(idleMs));
}
