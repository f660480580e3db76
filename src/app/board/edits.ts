import type { Card } from '../../core/board/card';
import { listEditedFields } from '../../core/board/revisions';
import { isFinalStatus } from '../../core/project/card-enums';
import { getCardRunState } from './card-run-store';
import type { Board } from './board';

/** Lists the fields that differ from what the agents of the card's current attempt were given. */
export function listEditsSinceAttempt({ store }: Board, id: string): string[] {
  return listEditedFields(store.readCardLog(id), ({ to }) => to === 'doing');
}

/** Lists the fields that differ from what the reviewers of a manual card's last submission were given. */
export function listEditsSinceSubmission({ store }: Board, id: string): string[] {
  return listEditedFields(store.readCardLog(id), ({ submission }) => submission !== undefined);
}

/** Lists the edited fields that keep the work done so far on `card` from being accepted. */
export function listBlockingEdits(board: Board, { id, status }: Card): string[] {
  const runState = getCardRunState(board, id);
  const hasCurrentAttempt =
    runState !== undefined && runState.phase !== 'queued' && status !== 'returned' && !isFinalStatus(status);
  return hasCurrentAttempt ? listEditsSinceAttempt(board, id) : [];
}
