import { getCardNumber } from '../core/board/card';
import type { CardReadiness } from '../core/board/readiness';
import { CARD_TYPES, type CardType, type CardStatus, getStatusLabel, CARD_STATUSES } from '../core/project/card-enums';
import { EDGE_LABELS, type Edge } from '../core/graph/kinds';
import type { AttentionItem } from '../core/journal/input-request';
import type { ExecutionStatus } from '../core/journal/report';
import type { Translate } from '../core/base/translate';

// Localized labels for the core's enum values, shared by the extension host and the webviews.

/** Lists the strings that this file passes to `t` indirectly, which a scan of the source for literals would miss. */
export const listCoreLabels = (): string[] => [
  ...CARD_STATUSES.map(getStatusLabel),
  ...Object.values(CARD_TYPES).map(({ name }) => name),
  ...Object.values(EDGE_LABELS).flat(),
];

export const getCardStatusLabel = (state: CardStatus, t: Translate): string => t(getStatusLabel(state));

export const getCardTypeLabel = (type: CardType, t: Translate): string => t(CARD_TYPES[type].name);

export const getEdgeLabel = (type: Edge['type'], isOutgoing: boolean, t: Translate): string =>
  t(EDGE_LABELS[type][isOutgoing ? 0 : 1]);

const STATUS_LABELS: Record<ExecutionStatus, (t: Translate) => string> = {
  pending: (t) => t('pending'),
  running: (t) => t('running'),
  waiting: (t) => t('waiting'),
  succeeded: (t) => t('succeeded'),
  failed: (t) => t('failed'),
  skipped: (t) => t('skipped'),
  cancelled: (t) => t('cancelled'),
  interrupted: (t) => t('interrupted'),
};

export const getRunStatusLabel = (status: ExecutionStatus, t: Translate): string => STATUS_LABELS[status](t);

export function getReadinessLabel(status: CardReadiness['status'], t: Translate): string {
  const labels = { incomplete: t('incomplete'), ambiguous: t('ambiguous'), conflicted: t('conflicted') };
  return status === 'ready' ? t('ready') : labels[status];
}

export function getHealthLabel(health: 'good' | 'warning' | 'critical', t: Translate): string {
  return { good: t('good'), warning: t('warning'), critical: t('critical') }[health];
}

/** A trace stores `kind` as an arbitrary string, so an unknown kind is returned unchanged. */
export function getAttentionLabel(kind: string, t: Translate): string {
  const labels: Partial<Record<string, string>> = {
    approval: t('approval'),
    question: t('question'),
    condition: t('condition'),
    conflict: t('conflict'),
    quota: t('quota'),
    model: t('model'),
    permission: t('permission'),
    budget: t('budget'),
    silence: t('idle'),
    denial: t('permission denied'),
    ignoredFiles: t('ignored files'),
  } satisfies Record<AttentionItem['kind'], string>;
  return labels[kind] ?? kind;
}

/** Returns a run's display name: the card number for a card's run, since those all share one workflow. */
export function getRunName({ card, workflow }: { card?: string; workflow: string }): string {
  return card ? getCardNumber(card) : workflow;
}
