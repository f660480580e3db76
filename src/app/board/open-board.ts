import type { Project } from '../../core/project/project';
import { reconcileCards } from './card-run-store';
import { Board } from './board';
import { loadBoardIfMissing } from './share';

/**
 * Opens the board for one command: loads a fresh clone's cards, and reconciles cards whose run or merge was
 * interrupted.
 */
export async function openBoard(project: Project): Promise<Board> {
  const board = new Board(project);
  await loadBoardIfMissing(board);
  await reconcileCards(board);
  return board;
}
