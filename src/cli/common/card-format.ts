import { describeVerdicts, describeCheckResult } from '../../core/board/acceptance';
import { type Card, getAssignee, getCardLevel, type CardHistoryEntry, getCardTier } from '../../core/board/card';
import { type CardProgress, type CardSummary, describeCardProgress } from '../../core/board/overview';
import { CARD_TYPES, getStatusLabel } from '../../core/project/card-enums';
import { describeDiff } from '../../core/board/submission';
import { formatTable } from './terminal';

export function formatCardLine({ id, status, title }: Card): string {
  return `${id}  ${getStatusLabel(status)}  ${title}`;
}

export function formatCardTable(cards: CardSummary[]): string {
  const formatAnnotations = ({ attentionReason, waitsFor, imported, progress }: CardSummary): string =>
    (attentionReason ? ` [${attentionReason}]` : waitsFor.length > 0 ? ` [needs ${waitsFor.join(', ')}]` : '') +
    (progress?.isQueued || progress?.stage ? ` [${describeCardProgress(progress)}]` : '') +
    (imported ? ' [imported]' : '');
  return formatTable(
    cards.map((card) => [
      card.id,
      getStatusLabel(card.status),
      card.owner,
      `T${card.tier}`,
      card.title + formatAnnotations(card),
    ]),
  );
}

function formatHistoryLine({ at, by, type, from, to, text, imported, isUnapplied }: CardHistoryEntry): string {
  const action =
    type === 'moved' && to
      ? `${from ? `${getStatusLabel(from)} ` : ''}→ ${getStatusLabel(to)}`
      : type === 'resolved' && to
        ? `resolved as ${getStatusLabel(to)}`
        : type;
  const annotations = `${imported ? ' (imported)' : ''}${isUnapplied ? ' (conflicting)' : ''}`;
  return `${new Date(at).toLocaleString('sv').slice(0, 16)}  ${by}  ${action}${annotations}${text ? `: ${text}` : ''}`;
}

export function formatCardDetails(card: Card, progress?: CardProgress): string {
  const { submission, integrityError, sprint, hours } = card;
  const formatSection = (heading: string, items: (string | undefined)[]): string[] => {
    const lines = items.flatMap((item) => (item ? `  ${item.replaceAll('\n', '\n    ')}` : []));
    return lines.length > 0 ? ['', heading, ...lines] : [];
  };
  const attributes = [
    `type ${card.type} (${CARD_TYPES[card.type].name})`,
    getCardLevel(card),
    `tier ${getCardTier(card)}`,
    `owner ${card.owner}`,
    `with ${getAssignee(card)}`,
    sprint,
    hours && `${hours} h`,
  ];
  return [
    formatCardLine(card),
    attributes.filter(Boolean).join(' · '),
    ...formatSection('Needs Attention', [integrityError?.message, progress?.startError]),
    ...formatSection('Run', [
      progress && describeCardProgress(progress),
      progress?.run && `batuta trace ${progress.run}`,
    ]),
    ...formatSection('Description', [card.description]),
    ...formatSection('Contract', [card.contract]),
    ...formatSection('Criteria', card.criteria),
    ...formatSection('In scope', card.inScope),
    ...formatSection('Out of scope', card.outOfScope),
    ...formatSection('Open questions', card.questions),
    ...formatSection('Needs', card.needs),
    ...formatSection(
      'Defects',
      card.defects.map(({ id, text }) => `${id}: ${text}`),
    ),
    ...formatSection(
      'Submitted',
      submission
        ? [submission.summary, submission.report, describeDiff(submission.files), ...formatSubmissionLines(card)]
        : [],
    ),
    ...formatSection('Verdicts', describeVerdicts(card)),
    ...formatSection('History', card.history.map(formatHistoryLine)),
  ].join('\n');
}

export function formatSubmissionLines({ submission }: Card): string[] {
  const { files = [], drift = [], evidence = [] } = submission ?? {};
  return [
    ...files.map(
      ({ path, added, removed }) =>
        `${path} +${added} −${removed}${drift.includes(path) ? ' (outside its scope)' : ''}`,
    ),
    ...(evidence.length > 0 ? evidence.map(describeCheckResult) : ['No check was run.']),
  ];
}
