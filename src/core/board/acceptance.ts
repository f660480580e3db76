import { formatTruncatedList } from '../base/truncate';
import { type Card, getCardTier } from './card';
import type { RequiredReview, CheckRecord } from './event';
import { listChangesSinceSubmission, describeDiff, type CardDiff } from './submission';

/**
 * Returns the lines shown to the user before accepting `card`. `currentWork` is the current diff and check results of a
 * manually started card, whose files may have changed since the submission.
 */
export function describeAcceptance(card: Card, currentWork?: CardDiff & { evidence: CheckRecord[] }): string[] {
  const { id, title, submission, history, imported } = card;
  const { files = [], drift = [], summary, report, run } = submission ?? {};
  const { evidence = [] } = currentWork ?? submission ?? {};
  const changedPaths = currentWork && submission ? listChangesSinceSubmission(card, currentWork) : [];
  // If a run did the work, only an approval by one of its stages counts. An imported approval never counts.
  const wasReviewed = history.some(
    ({ from, to, imported, stage }) =>
      from === 'review' && (to === 'test' || to === 'done') && !imported && (!run || stage),
  );
  return [
    `${id} ${title} (tier ${getCardTier(card)})`,
    summary,
    report && `Report: ${report}`,
    submission &&
      `${describeDiff(files)}: ${formatTruncatedList(
        files.map(({ path }) => path),
        8,
      )}`.replace(/: $/, ''),
    ...evidence.map(describeCheckResult),
    submission && evidence.length === 0 && 'No check was run.',
    ...describeVerdicts(card),
    drift.length > 0 && `Outside its scope: ${formatTruncatedList(drift, 8)}`,
    changedPaths.length > 0 && `Changed since submission: ${formatTruncatedList(changedPaths, 8)}`,
    imported && "The card's earlier history was imported, and is unverified.",
    wasReviewed
      ? !run && "The card was started manually, so the reviewer's independence is unverified."
      : card.type !== 'E' && 'The card was not reviewed on this board.',
  ].filter((line): line is string => Boolean(line));
}

export function describeCheckResult({ command, exitCode, failsOnTarget }: CheckRecord): string {
  return `${command}: exit ${exitCode}${failsOnTarget ? ' (failing before this change)' : ''}`;
}

/** Lists the agent graph rules, globs and paths that triggered a required review. */
export function describeReviewTriggers({ askedBy }: RequiredReview): string {
  return askedBy.map(({ rule, glob, path }) => `rule ${rule}, as ${glob} matches ${path}`).join('; ');
}

/** Returns the required reviews of the latest submission that have no verdict yet. */
export function listPendingReviews({ submission }: Pick<Card, 'submission'>): RequiredReview[] {
  return submission?.run?.consults.filter(({ name }) => !submission.verdicts?.some(({ by }) => by === name)) ?? [];
}

/** Returns one line for each verdict on the latest submission, and for each required review that is pending. */
export function describeVerdicts(card: Pick<Card, 'submission'>): string[] {
  const { verdicts = [], run } = card.submission ?? {};
  const verdictLines = verdicts.map(({ by, agrees, text }) => {
    const review = run?.consults.find(({ name }) => name === by);
    const verdictLabel = review ? (agrees ? 'agrees' : 'OBJECTS') : agrees ? 'approves' : 'rejects';
    return `${by} ${verdictLabel}${text ? `: ${text}` : '.'}${review ? ` (Review required by ${describeReviewTriggers(review)}.)` : ''}`;
  });
  return [
    ...verdictLines,
    ...listPendingReviews(card).map(
      (review) => `${review.name} has not answered. (Review required by ${describeReviewTriggers(review)}.)`,
    ),
  ];
}
