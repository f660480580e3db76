import { createGlobMatcher } from '../base/globs';
import { describeCheckResult } from './acceptance';
import { type Card, getAssignee, parseScopePath, type CardHistoryEntry, getCardTier } from './card';
import type { CardSubmission } from './event';
import { isFinalStatus, type CardStatus } from '../project/card-enums';

/** Whether a card has enough information for the next role. `status` is the first value that applies. */
export interface CardReadiness {
  status: 'incomplete' | 'ambiguous' | 'conflicted' | 'ready';
  /** The required information that the card lacks. */
  missing: string[];
  /** The card's open questions, and its texts that contain a placeholder such as "TBD". */
  questions: string[];
  /** Messages about a contradictory scope, a cancelled dependency or an invalid log. */
  conflicts: string[];
}

/** Matches "TBD", "TBC", "???", and "to be defined" in Spanish, Portuguese and Chinese. */
const PLACEHOLDER_PATTERN = /\bTB[DC]\b|\?\?\?|\b(a|por) definir(?! ?\w)|待定/i;

/** Checks that `card` is complete and consistent. `assignedStatus` is its status when the next role receives it. */
export function checkReadiness(
  card: Card,
  assignedStatus: CardStatus,
  getStatus: (id: string) => CardStatus | undefined,
): CardReadiness {
  const {
    title,
    description = '',
    contract = '',
    criteria,
    inScope,
    outOfScope,
    type,
    submission,
    integrityError,
  } = card;
  const isUnderReview = assignedStatus === 'review' || assignedStatus === 'test';
  // Each key completes the sentence "The card lacks …". Type A is a code card.
  const isMissingByRequirement = {
    'a title or description long enough to say what to do': title.length + description.length < 5,
    criteria: criteria.length === 0,
    'files in scope': inScope.length === 0 && !isUnderReview && (type === 'A' || getCardTier(card) === 1),
    'a summary of the work': isUnderReview && !submission?.summary,
  };
  const missing = Object.entries(isMissingByRequirement).flatMap(([requirement, isMissing]) =>
    isMissing ? requirement : [],
  );
  const questions = [
    ...card.questions,
    ...[title, description, contract, ...criteria].filter((text) => PLACEHOLDER_PATTERN.test(text)),
  ];
  const isOutOfScope = createGlobMatcher(outOfScope.map(parseScopePath));
  const conflicts = [
    ...inScope
      .map(parseScopePath)
      .filter((path) => isOutOfScope(path))
      .map((path) => `${path} is both in and out of scope.`),
    ...card.needs
      .filter((id) => getStatus(id) === 'cancelled')
      .map((id) => `The card depends on ${id}, which was cancelled.`),
    ...(integrityError ? [integrityError.message] : []),
  ];
  const status =
    missing.length > 0
      ? 'incomplete'
      : questions.length > 0
        ? 'ambiguous'
        : conflicts.length > 0
          ? 'conflicted'
          : 'ready';
  return { status, missing, questions, conflicts };
}

export function describeReadiness({ missing, questions, conflicts }: CardReadiness): string[] {
  return [
    ...missing.map((requirement) => `The card lacks ${requirement}.`),
    ...questions.map((text) => `Open: ${text}`),
    ...conflicts,
  ];
}

const ROLE_INSTRUCTIONS: Record<string, string> = {
  reviewer: 'Review the changes against the criteria. Change no file.',
  qa: 'Test the changes against the criteria. Run only the related tests, with "batuta test". Change nothing but tests.',
};

/** Returns a `batuta card move` command for each of `targets`, starting with the default move. */
export function listExitCommands(
  card: Card,
  targets: CardStatus[],
  token: string,
): { to: CardStatus; command: string }[] {
  const preferredTargets: CardStatus[] =
    card.status === 'doing' && card.type !== 'A' ? ['done', 'review'] : ['review', 'test', 'done'];
  const orderedTargets = [...new Set([...preferredTargets, ...targets])].filter((to) => targets.includes(to));
  return orderedTargets.map((to) => {
    const textOption = to === 'returned' || to === 'blocked' ? '--reason "<why>"' : '--summary "<what you did>"';
    const reportOption =
      card.status === 'doing' && to !== 'blocked' && getCardTier(card) === 1 ? ' --report "<file>"' : '';
    return { to, command: `batuta card move ${card.id} --to ${to} --token ${token} ${textOption}${reportOption}` };
  });
}

/** Formats `items` as a Markdown list under `heading`. Returns an empty string if there are no items. */
export function formatListSection(heading: string, items: string[]): string {
  return items.length > 0 ? `## ${heading}\n\n${items.map((item) => `- ${item}`).join('\n')}` : '';
}

/**
 * Whether an entry is shown as a note. Unblocking a card at the return limit, or reopening it, adds no defect, but its
 * reason is meant for the author.
 */
const isNote = ({ type, from, to }: CardHistoryEntry): boolean =>
  type === 'noted' || (from === 'blocked' && to === 'returned') || (from !== undefined && isFinalStatus(from));

/** Formats the requirements, defects, objections and notes of `card` as Markdown sections, for any role's prompt. */
export function formatCardSections(card: Card): string[] {
  // Only a required review has a space in its name, as in "domain billing".
  const objections = card.submission?.verdicts?.filter(({ by, agrees }) => !agrees && by.includes(' ')) ?? [];
  return [
    card.description ?? '',
    card.contract ? `## Contract\n\n${card.contract}` : '',
    formatListSection('Criteria', card.criteria),
    formatListSection('In scope', card.inScope),
    formatListSection('Out of scope', card.outOfScope),
    formatListSection(
      'Defects found so far',
      card.defects.map(({ id, text }) => `${id}: ${text}`),
    ),
    formatListSection(
      'Objections to the last hand-in',
      objections.map(({ by, text }) => `${by}: ${text}`),
    ),
    formatListSection('Notes', card.history.flatMap((step) => (isNote(step) && step.text) || []).slice(-20)),
  ].filter(Boolean);
}

export function describeSubmission({ files, drift, evidence }: Omit<CardSubmission, 'trees'>): string[] {
  return [
    formatListSection(
      'Changed files',
      files.map(({ path }) => (drift.includes(path) ? `${path} (outside its scope)` : path)),
    ),
    formatListSection('Checks that Batuta ran', evidence.map(describeCheckResult)),
  ].filter(Boolean);
}

export function buildDispatchPrompt(card: Card, exits: ReturnType<typeof listExitCommands>): string {
  const role = getAssignee(card);
  const { submission, block } = card;
  const instruction = block
    ? `The card is blocked: ${block.reason}`
    : card.status === 'doing'
      ? 'Do this work, and change only the files in scope.'
      : ROLE_INSTRUCTIONS[role];
  const isSubmitted = card.status !== 'doing' && submission;
  return [
    `# ${card.id}: ${card.title}`,
    `You are the ${role} for this card. ${instruction ?? ''} Create, start and accept no card.`,
    ...formatCardSections(card),
    isSubmitted &&
      `## Submitted\n\n${submission.summary}${submission.trees ? `\n\nTo see it: git diff ${submission.trees.from} ${submission.trees.to}` : ''}`,
    ...(isSubmitted ? describeSubmission(submission) : []),
    formatListSection(
      'End by running one of these. The token works once',
      exits.map(({ command }) => command),
    ),
    card.status === 'doing' && card.type !== 'A' && 'If you changed code, the card has to go to review.',
  ]
    .filter(Boolean)
    .join('\n\n');
}
