import type { Card } from '../../core/board/card';
import { SYSTEM_ACTOR } from '../../core/board/event';
import { type BoardAlert, listPullRequests } from '../../core/board/health';
import { validateTransition } from '../../core/board/transitions';
import { USER_ROLE, getStatusLabel } from '../../core/project/card-enums';
import { isBoardError } from '../../core/base/errors/operation-error';
import { captureStdout } from '../../system/process/capture';
import { findProgram } from '../../system/runners';
import type { Board } from './board';
import { reloadUnchangedCard } from './cards';

const GH_TIMEOUT_MS = 10_000;

interface PullRequest {
  name: string;
  /** Absent if the lookup failed. */
  state?: string;
  /** NaN unless the pull request is merged. */
  mergedAt: number;
}

async function fetchPullRequest(ghPath: string | undefined, cwd: string, reference: string): Promise<PullRequest> {
  const args = ['pr', 'view', reference, '--json', 'state,mergedAt', '--jq', '.state, .mergedAt'];
  const stdout = ghPath && (await captureStdout(ghPath, args, { cwd, timeoutMs: GH_TIMEOUT_MS }));
  const [state, mergedAt = ''] = stdout ? stdout.trim().split(/\s+/) : [];
  return { name: /^\d+$/.test(reference) ? `PR #${reference}` : reference, state, mergedAt: Date.parse(mergedAt) };
}

/** Unblocks `card` once all the pull requests that it names are merged. Returns alerts about them. */
export async function syncPullRequests(board: Board, card: Card): Promise<BoardAlert[]> {
  const references = card.integrityError ? [] : listPullRequests(card);
  const to = card.block?.from;
  if (references.length === 0 || to === undefined) return [];
  const createAlerts = (severity: BoardAlert['severity'], code: string, message: string): BoardAlert[] => [
    { severity, code, card: card.id, message },
  ];
  const { root } = board.project;
  const ghPath = findProgram('gh', root);
  const pullRequests = await Promise.all(references.map((reference) => fetchPullRequest(ghPath, root, reference)));
  const unknownRequest = pullRequests.find(({ state }) => state === undefined);
  if (unknownRequest)
    return createAlerts(
      'info',
      'pr-unknown',
      `${unknownRequest.name} could not be looked up: gh ${ghPath ? 'failed' : 'is not installed'}.`,
    );
  const closedRequest = pullRequests.find(({ state }) => state === 'CLOSED');
  if (closedRequest)
    return createAlerts('critical', 'pr-closed', `${closedRequest.name} was closed without being merged.`);
  if (pullRequests.some(({ state }) => state !== 'MERGED')) return [];
  const mergedMessage = `${pullRequests.map(({ name }) => name).join(' and ')} ${pullRequests.length > 1 ? 'were' : 'was'} merged`;
  // A pull request merged before the block is only a mention, as in "PR #42 broke the build". GitHub's timestamps have
  // a resolution of one second.
  if (pullRequests.every(({ mergedAt }) => mergedAt + 1000 < card.since))
    return createAlerts('info', 'pr-earlier', `${mergedMessage} before the card was blocked, so it stays blocked.`);
  try {
    await board.write(() => {
      // Restore only the status before the block, because a merged pull request is not a review of this card.
      const move = { to, role: USER_ROLE, text: `${mergedMessage}.` };
      const change = validateTransition(reloadUnchangedCard(board, card), move, board.settings, () =>
        board.store.listCards(),
      );
      board.append(board.store.readCardLog(card.id), SYSTEM_ACTOR, change);
    });
    return createAlerts('info', 'pr-merged', `${mergedMessage}, so it is back ${getStatusLabel(to)}.`);
  } catch (error) {
    if (isBoardError(error)) return createAlerts('warning', 'pr-merged', `${mergedMessage}, but: ${error.message}`);
    throw error;
  }
}
