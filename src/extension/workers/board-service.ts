import { Board } from '../../app/board/board';
import { getCardSummary, listCards } from '../../app/board/cards';
import { getCardReadiness } from '../../app/board/dispatch';
import { type BoardStatus, getBoardStatus, checkSprintGate } from '../../app/board/status';
import { getCardRunState } from '../../app/board/card-run-store';
import { computeProgressByCard, type RunOpener } from '../../app/card-runs/progress';
import { describeReadiness } from '../../core/board/readiness';
import { describeMetrics, computeCumulativeFlow, computeBoardMetrics } from '../../core/board/health';
import { type CardProgress, type CardSummary, filterUnmetDependencies } from '../../core/board/overview';
import type { GateCheck } from '../../core/board/sprint';
import { isFinalStatus, USER_ROLE } from '../../core/project/card-enums';
import type { Project } from '../../core/project/project';
import type { CardDetails, CumulativeFlow } from '../../protocol/board';
import { t } from './worker-data';

const isOpen = ({ status, integrityErrorKind }: CardSummary): boolean =>
  !integrityErrorKind && status !== 'done' && !isFinalStatus(status);

/** For each card command, the predicate for the cards that it accepts. */
const CARD_FILTERS = {
  // A card that was started in another clone still needs a start authorization in this one.
  start: (card, board) =>
    isOpen(card) &&
    (card.status === 'todo' ||
      !board.store.readStartAuthorization(card.id) ||
      (card.status === 'blocked' && getCardRunState(board, card.id) !== undefined)),
  accept: ({ targets }) => targets.includes('accepted'),
  move: ({ targets }) => targets.length > 0,
  note: () => true,
  resolve: ({ integrityErrorKind }) => Boolean(integrityErrorKind),
  dispatch: (card) => isOpen(card) && card.assignee !== USER_ROLE,
} satisfies Record<string, (card: CardSummary, board: Board) => boolean>;

export type CardCommandName = keyof typeof CARD_FILTERS;

export type CardChoice = Pick<CardSummary, 'id' | 'title' | 'status' | 'owner' | 'targets'>;

export interface CardSummaryBatch {
  /** Maps the id of a card that does not exist to `undefined`, and omits a card whose file could not be read. */
  summaries: Map<string, CardSummary | undefined>;
  readErrors: string[];
}

/** Queries on a project's board. The board store caches each card until its file changes. */
export class BoardService {
  private cachedBoard?: Board;

  constructor(
    private readonly project: Project,
    private readonly findRun: RunOpener,
  ) {}

  listCardIds(): string[] {
    return this.getBoard().store.listCardIds();
  }

  /** Returns the ids of the cards that depend directly on any of `cardIds`. */
  listDependentIds(cardIds: string[]): string[] {
    const { store } = this.getBoard();
    const dependencyIds = new Set(cardIds);
    return store.listCardIds().filter((id) => {
      try {
        return store.getCard(id).needs.some((dependencyId) => dependencyIds.has(dependencyId));
      } catch {
        // The card's dependencies are unknown. `getCardSummaries` reports the read error.
        return true;
      }
    });
  }

  getCardSummaries(cardIds: string[]): CardSummaryBatch {
    const board = this.getBoard();
    const errorsById = new Map<string, string>();
    const tryGetSummary = (id: string): CardSummary | undefined => {
      try {
        return getCardSummary(board, id, t);
      } catch (error) {
        errorsById.set(id, (error as Error).message);
        return undefined;
      }
    };
    const summaries: CardSummaryBatch['summaries'] = new Map();
    for (const id of cardIds) {
      const summary = tryGetSummary(id);
      if (!errorsById.has(id)) summaries.set(id, summary && filterUnmetDependencies(summary, tryGetSummary));
    }
    return { summaries, readErrors: [...errorsById.values()] };
  }

  getCardProgress(): Map<string, CardProgress> {
    return computeProgressByCard(this.getBoard(), this.findRun);
  }

  getCardDetails(cardId: string): CardDetails {
    const board = this.getBoard();
    const card = board.store.getCard(cardId);
    const { dispatch, ...publicFields } = card;
    // Type E is the user's own work, which is never assigned to an agent.
    const isAssignable = card.type !== 'E' && card.status !== 'done' && !isFinalStatus(card.status);
    const readiness = isAssignable ? getCardReadiness(board, card) : undefined;
    const handoff = readiness && { status: readiness.status, lines: describeReadiness(readiness) };
    return { card: publicFields, dispatchedTo: dispatch?.role, handoff };
  }

  listCardChoices(commandName: CardCommandName): CardChoice[] {
    const board = this.getBoard();
    const cards = [...listCards(board)].filter((card) => CARD_FILTERS[commandName](card, board));
    return cards.map(({ id, title, status, owner, targets }) => ({ id, title, status, owner, targets }));
  }

  getFlow(): CumulativeFlow {
    const [cards, now] = [this.getBoard().store.listCards(), Date.now()];
    return { points: computeCumulativeFlow(cards, now), metrics: describeMetrics(computeBoardMetrics(cards, now), t) };
  }

  checkStatus(): Promise<BoardStatus> {
    return getBoardStatus(this.getBoard());
  }

  checkSprintGate(gate: 'start' | 'close', sprintName: string): Promise<GateCheck[]> {
    return checkSprintGate(this.getBoard(), gate, sprintName);
  }

  private getBoard(): Board {
    return (this.cachedBoard ??= new Board(this.project)).relocate();
  }
}
