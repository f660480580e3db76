import type { Card } from '../../core/board/card';
import { createPatch } from '../../system/git/diff';
import { Git } from '../../system/git/git';
import type { Board } from './board';

/** Returns the masked patch of the card's latest submission, for a reviewer that cannot run git. */
export async function readSubmissionPatch(board: Board, { submission }: Card): Promise<string | undefined> {
  const { repository } = board.store;
  if (!repository || !submission?.trees) return undefined;
  return board.mask(await createPatch(new Git(repository.top), submission.trees.from, submission.trees.to));
}
