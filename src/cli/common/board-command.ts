import type { Board } from '../../app/board/board';
import { serializeBoardError } from '../../app/board/board-json';
import { openBoard } from '../../app/board/open-board';
import { isBoardError } from '../../core/base/errors/operation-error';
import { formatCliError } from './advice';
import { openCurrentProject } from './options';
import { printJson } from './terminal';

/**
 * Runs `command` on the current project's board, and sets the exit code. With `json`, also prints a board error as
 * JSON.
 */
export async function runBoardCommand(
  { json }: { json?: boolean },
  command: (board: Board) => number | Promise<number>,
): Promise<void> {
  const board = await openBoard(openCurrentProject());
  try {
    process.exitCode = await command(board);
  } catch (error) {
    if (json && isBoardError(error)) printJson(serializeBoardError(error, formatCliError(error)));
    throw error;
  }
}
