import { formatDuration } from '../base/duration';
import { formatTruncatedList } from '../base/truncate';
import { formatEnglish, type Translate } from '../base/translate';
import type { Card } from './card';
import { findDependencyCycle } from './transitions';
import type { BoardSettings } from '../project/board-settings';
import { isFinalStatus, type CardStatus, getStatusLabel, CARD_STATUSES } from '../project/card-enums';

const MAX_PULL_REQUEST_COUNT = 10;
const WEEK_MS = 7 * 86_400_000;

export interface BoardAlert {
  severity: 'critical' | 'warning' | 'info';
  code: string;
  card?: string;
  message: string;
}

export interface BoardMetrics {
  counts: Record<CardStatus, number>;
  /** The time from a card's start to Done. Absent until a card has reached Done. */
  leadTimeMs?: { mean: number; median: number };
  /** Cards accepted in the last seven days, and in the last 28. */
  throughput: { week: number; month: number };
}

export function computeBoardMetrics(cards: Card[], now: number): BoardMetrics {
  const counts = Object.fromEntries(CARD_STATUSES.map((state) => [state, 0])) as BoardMetrics['counts'];
  for (const { status } of cards) counts[status]++;
  const leadTimesMs = cards
    .flatMap(({ startedAt, finishedAt }) => (startedAt && finishedAt ? finishedAt - startedAt : []))
    .sort((a, b) => a - b);
  const median = ((leadTimesMs[(leadTimesMs.length - 1) >> 1] ?? 0) + (leadTimesMs[leadTimesMs.length >> 1] ?? 0)) / 2;
  const countAcceptedWithin = (periodMs: number): number =>
    cards.filter(({ status, since }) => status === 'accepted' && since > now - periodMs).length;
  return {
    counts,
    leadTimeMs:
      leadTimesMs.length > 0 ? { mean: leadTimesMs.reduce((a, b) => a + b) / leadTimesMs.length, median } : undefined,
    throughput: { week: countAcceptedWithin(WEEK_MS), month: countAcceptedWithin(4 * WEEK_MS) },
  };
}

/** Returns the time since the last activity on a dispatched card, or 0 if the card is not dispatched. */
export function getIdleMs({ dispatch, history }: Card, now: number): number {
  return dispatch ? now - Math.max(dispatch.at, history.at(-1)?.at ?? 0) : 0;
}

export function listBoardAlerts(
  cards: Card[],
  settings: BoardSettings,
  idleTimeoutMs: number,
  now: number,
): BoardAlert[] {
  const openCards = cards.filter(({ status, integrityError }) => !isFinalStatus(status) || integrityError);
  const dependenciesById = new Map(openCards.map(({ id, needs: dependenciesById }) => [id, dependenciesById]));
  const staleAfterMs: Partial<Record<CardStatus, number>> = {
    doing: settings.staleDoingMs,
    returned: settings.staleDoingMs,
    review: settings.staleReviewMs,
    test: settings.staleReviewMs,
  };
  const alerts: BoardAlert[] = [];
  for (const card of openCards) {
    const { id, status, since, integrityError, block, dispatch } = card;
    const addAlert = (severity: BoardAlert['severity'], code: string, message: string): unknown =>
      alerts.push({ severity, code, card: id, message });
    // Two clones can each add part of a dependency cycle. Only the card with the highest id reports it.
    const cyclePath =
      card.needs.some((dependencyId) => dependencyId <= id) &&
      findDependencyCycle(id, (cardId) => (cardId <= id ? (dependenciesById.get(cardId) ?? []) : []));
    if (integrityError) addAlert('critical', integrityError.kind, integrityError.message);
    if (cyclePath) addAlert('critical', 'cycle', `These cards need each other: ${cyclePath.join(' → ')}.`);
    if (block)
      addAlert(
        'warning',
        block.isReturnLimitReached ? 'breaker' : 'blocked',
        `${block.isReturnLimitReached ? `Changes requested ${card.defects.length} times` : 'Blocked'}: ${block.reason}`,
      );
    if (now - since > (staleAfterMs[status] ?? Infinity))
      addAlert('warning', 'stale', `${getStatusLabel(status)} for ${formatDuration(now - since)}.`);
    if (dispatch && getIdleMs(card, now) > idleTimeoutMs)
      addAlert('warning', 'silent', `No output from ${dispatch.role} for ${formatDuration(getIdleMs(card, now))}.`);
    if (status === 'done') addAlert('info', 'awaits-acceptance', 'The card is waiting for you to accept it.');
  }
  for (const [role, { wip }] of settings.roles) {
    const activeCardIds = openCards
      .filter(({ owner, status }) => owner === role && status === 'doing')
      .map(({ id }) => id);
    if (activeCardIds.length > wip)
      alerts.push({
        severity: 'critical',
        code: 'wip-limit',
        message: `${role} is over its limit of ${wip}: ${formatTruncatedList(activeCardIds, 8)}.`,
      });
  }
  return alerts;
}

/**
 * Returns the pull requests named in a blocked card's reason or later notes. URLs must be on github.com, because card
 * text is untrusted.
 */
export function listPullRequests({ block, history, since }: Card): string[] {
  if (!block || block.isReturnLimitReached) return [];
  const text = [
    block.reason,
    ...history.flatMap((step) => (step.type === 'noted' && step.at >= since ? (step.text ?? '') : [])),
  ].join('\n');
  const matches = text.matchAll(/https:\/\/github\.com\/[\w.-]+\/[\w.-]+\/pull\/\d+|(?<=\bPR ?#)\d+/gi);
  return [...new Set(Array.from(matches, ([request]) => request))].slice(0, MAX_PULL_REQUEST_COUNT);
}

/**
 * Counts the cards in each status, in the order of `CARD_STATUSES`, at `pointCount` evenly spaced times up to `now`.
 */
export function computeCumulativeFlow(cards: Card[], now: number, pointCount = 60): { at: number; counts: number[] }[] {
  const startTime = cards.reduce((earliest, { createdAt }) => Math.min(earliest, createdAt || now), now - 1);
  const intervalMs = (now - startTime) / (pointCount - 1);
  const flow = Array.from({ length: pointCount }, (_, i) => ({
    at: Math.round(startTime + i * intervalMs),
    counts: CARD_STATUSES.map(() => 0),
  }));
  for (const card of cards) {
    const moves = [
      ...card.history.filter(({ to, isUnapplied }) => to && !isUnapplied),
      { at: card.since, to: card.status },
    ];
    for (const { at, counts } of flow) {
      const state = moves.findLast((step) => step.at <= at)?.to;
      if (state) counts[CARD_STATUSES.indexOf(state)] = (counts[CARD_STATUSES.indexOf(state)] ?? 0) + 1;
    }
  }
  return flow;
}

export function describeMetrics(
  { counts, leadTimeMs, throughput }: BoardMetrics,
  t: Translate = formatEnglish,
): string[] {
  const statusCounts = CARD_STATUSES.filter((state) => counts[state] > 0).map(
    (state) => `${t(getStatusLabel(state))} ${counts[state]}`,
  );
  return [
    statusCounts.join(' · ') || t('No cards.'),
    leadTimeMs
      ? t('Lead time: median {0}, mean {1}', formatDuration(leadTimeMs.median), formatDuration(leadTimeMs.mean))
      : t('Lead time: no card is done yet'),
    t('Accepted: {0} in 7 days, {1} in 28', throughput.week, throughput.month),
  ];
}
