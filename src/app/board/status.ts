import { type BoardAlert, listBoardAlerts, type BoardMetrics, computeBoardMetrics } from '../../core/board/health';
import { checkSprintClose, type GateCheck, checkSprintStart } from '../../core/board/sprint';
import { isFinalStatus } from '../../core/project/card-enums';
import { formatTruncatedList } from '../../core/base/truncate';
import { listChangedFiles } from '../../system/git/diff';
import { Git } from '../../system/git/git';
import type { Board } from './board';
import { computeCardDiff } from './card-diff';
import { syncPullRequests } from './pull-requests';

export interface BoardStatus extends BoardMetrics {
  health: 'good' | 'warning' | 'critical';
  alerts: BoardAlert[];
}

/** Computes the board's metrics and alerts. As a side effect, unblocks each card whose pull requests were merged. */
export async function getBoardStatus(board: Board): Promise<BoardStatus> {
  const initialCards = board.store.listCards();
  const pullRequestAlerts = (await Promise.all(initialCards.map((card) => syncPullRequests(board, card)))).flat();
  const cards = pullRequestAlerts.length > 0 ? board.store.listCards() : initialCards;
  const now = Date.now();
  const alerts = [
    ...listBoardAlerts(cards, board.settings, board.project.config.limits.silenceMs, now),
    ...pullRequestAlerts,
  ];
  for (const card of cards.filter(({ status }) => !isFinalStatus(status))) {
    // A dispatched card's diff is computed now, without waiting for its next move.
    const drift =
      card.dispatch && card.status === 'doing'
        ? (await computeCardDiff(board, card, board.store.readStartAuthorization(card.id)?.work, cards)).drift
        : card.submission?.drift;
    if (drift?.length)
      alerts.push({
        severity: 'warning',
        code: 'drift',
        card: card.id,
        message: `Changed outside its scope: ${formatTruncatedList(drift, 8)}.`,
      });
  }
  const sortedAlerts = (['critical', 'warning', 'info'] as const).flatMap((severity) =>
    alerts.filter((alert) => alert.severity === severity),
  );
  const maxSeverity = sortedAlerts[0]?.severity ?? 'info';
  return {
    health: maxSeverity === 'info' ? 'good' : maxSeverity,
    ...computeBoardMetrics(cards, now),
    alerts: sortedAlerts,
  };
}

/** Runs the checks for starting or closing sprint `name`. Records nothing: sprints have no stored status. */
export async function checkSprintGate(board: Board, action: 'start' | 'close', name: string): Promise<GateCheck[]> {
  const { project, store, settings } = board;
  const uncommittedPaths = store.repository ? await listChangedFiles(new Git(store.repository.top)) : [];
  const repository = { uncommittedPaths, hasText: (file: string): boolean => project.readText(file).trim() !== '' };
  return action === 'start'
    ? checkSprintStart(name, store.listCards(), repository)
    : checkSprintClose(name, store.listCards(), repository, settings);
}
