import type { Board } from '../../app/board/board';
import { CardScheduler } from '../../app/card-runs/card-scheduler';
import { computeProgressByCard } from '../../app/card-runs/progress';
import { isRunStorageError } from '../../core/engine/ports';
import type { LiveRun } from '../../core/engine/run-executor';
import { type Card, getCardNumber } from '../../core/board/card';
import { getStatusLabel } from '../../core/project/card-enums';
import { formatErrorWithFindings } from '../../core/base/errors/operation-error';
import type { RunView } from '../../core/journal/view';
import { formatCliError } from './advice';
import { InputPrompter } from './input-prompter';
import { formatEventLine } from './progress';
import { EXIT_CODES, stripControlCharacters, printToStderr } from './terminal';

/**
 * Runs queued cards in this process until none is left, and returns the exit code. The result includes the card of
 * `endedRun`.
 */
export async function runQueuedCards(board: Board, endedRun?: LiveRun): Promise<number> {
  const liveRuns = endedRun ? [endedRun] : [];
  const failedCardIds: string[] = [];
  const getCardId = ({ header }: RunView): string => header.card?.id ?? '';
  let bufferedLines: string[] | undefined;
  const printLine = (line: string): void => {
    if (bufferedLines) bufferedLines.push(line);
    else printToStderr(line);
  };
  const prompter = new InputPrompter({
    // Other requests persist until answered, but a permission request would expire while this command occupies the
    // terminal.
    requestKind: 'permission',
    suspendOutput(task) {
      const lines: string[] = (bufferedLines = []);
      return task().finally(() => {
        bufferedLines = undefined;
        for (const line of lines) printToStderr(line);
      });
    },
  });
  const scheduler = new CardScheduler(board, {
    onRun(liveRun) {
      liveRuns.push(liveRun);
      prompter.addRun(liveRun);
      liveRun.done.catch((error: unknown) => {
        if (!isRunStorageError(error)) return;
        failedCardIds.push(getCardId(liveRun.view));
        printLine(stripControlCharacters(`${getCardNumber(getCardId(liveRun.view))} ${error.message}`));
      });
    },
    onEntry(entry, view) {
      const line = formatEventLine(entry, view, false);
      if (line !== undefined) printLine(`${getCardNumber(getCardId(view))} ${line}`);
      prompter.onEntry(entry, view);
    },
    onStartError(cardId, error) {
      failedCardIds.push(cardId);
      printLine(stripControlCharacters(`${cardId} was not started. ${formatErrorWithFindings(error, formatCliError)}`));
    },
  });
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => {
      scheduler.stop();
      for (const liveRun of liveRuns) liveRun.cancel();
    });
  await scheduler.startQueuedCards();
  await scheduler.waitUntilIdle();

  const progressByCard = computeProgressByCard(board);
  const cards = [...new Set(liveRuns.map(({ view }) => getCardId(view)))].map((id) => board.store.getCard(id));
  const isWaiting = ({ id }: Card): boolean => progressByCard.get(id)?.status === 'waiting';
  for (const card of cards) {
    const { id, status, block } = card;
    if (isWaiting(card)) printToStderr(`${id} waits for you: batuta answer ${progressByCard.get(id)?.run ?? ''}`);
    else if (status === 'done') printToStderr(`${id} is Done. To see it and merge it: batuta card accept ${id}`);
    else if (block?.isReturnLimitReached)
      printToStderr(`${id} reached the return limit. To continue: batuta card move ${id} --to returned --reason "…"`);
    else if (block)
      printToStderr(
        stripControlCharacters(
          `${id} is ${getStatusLabel(status)}: ${block.reason}\nTo continue: batuta card start ${id}`,
        ),
      );
  }
  const hasFailed = failedCardIds.length > 0 || cards.some(({ block }) => block);
  return hasFailed ? EXIT_CODES.failed : cards.some(isWaiting) ? EXIT_CODES.waiting : EXIT_CODES.done;
}
