import type { Card } from '../../core/board/card';
import { describeReadiness } from '../../core/board/readiness';
import { isOperationError, OperationError } from '../../core/base/errors/operation-error';
import { renderFileMap } from '../../core/gateway/file-map';
import { buildTriageInstructions } from '../../core/gateway/instructions';
import {
  extractCardIds,
  formatTriageLabels,
  type TriageLevel,
  parseTriage,
  type PlannedCard,
} from '../../core/gateway/triage';
import { deduplicateStrings } from '../../core/base/lists';
import { truncateText } from '../../core/base/truncate';
import type { Result } from '../../core/plan/value';
import { listSourceFiles } from '../../system/fs/walk';
import { listUnignoredFiles } from '../../system/git/diff';
import { Git } from '../../system/git/git';
import type { Board } from '../board/board';
import { createCards, type CreatedCard } from '../board/cards';
import { getCardReadiness } from '../board/dispatch';
import { assertOutsideStage } from '../project/user-prompts';
import { assertValidConfig } from '../project/open';

const MAX_INPUT_LENGTH = 20_000;
const MAX_FILE_MAP_LENGTH = 10_000;
const MAX_FILE_COUNT = 5000;

/** Sends a prompt to the editor's language model or to a runner, and resolves to the response text. */
export type TriageModel = (instructions: string, inputs: Record<string, string>) => Promise<string>;

export interface RequestResult {
  /** Absent, like `labels`, if the request referenced existing cards and so was not classified. */
  level?: TriageLevel;
  labels?: string;
  answer?: string;
  cards: Card[];
  warnings: string[];
}

/** Resolves `request` to the cards that it references, to a direct answer, or to new cards. Starts no card. */
export async function triageRequest(
  board: Board,
  request: string,
  model: TriageModel,
  background = '',
): Promise<RequestResult> {
  if (!request.trim()) throw new OperationError('request-empty', {});
  if (/^\s*\/\w+\s*$/.test(request)) throw new OperationError('request-is-command', { request: request.trim() });
  // "The T1000 sensor" is not a card reference, unless the board has a card with that number.
  const isCardId = (id: string): boolean =>
    /^T0/i.test(id) ||
    board.store.listCardIds().some((existingId) => existingId.toLowerCase().startsWith(id.toLowerCase()));
  const referencedIds = deduplicateStrings(
    extractCardIds(request)
      .filter(isCardId)
      .map((id) => board.resolveCardId(id)),
  );
  if (referencedIds.length > 0) return { cards: referencedIds.map((id) => board.getCard(id)), warnings: [] };
  if (request.length > MAX_INPUT_LENGTH) throw new OperationError('request-too-long', { limit: MAX_INPUT_LENGTH });
  assertOutsideStage('request-inside-stage');
  assertValidConfig(board.project);

  const files = renderFileMap(await listRepositoryFiles(board), request, MAX_FILE_MAP_LENGTH) || 'None yet.';
  const inputs = { request, files, ...(background && { background: truncateText(background, MAX_INPUT_LENGTH) }) };
  const queryModel = (extraInputs = {}): Promise<string> =>
    model(buildTriageInstructions(board.settings), board.mask({ ...inputs, ...extraInputs }));
  const reply = await queryModel();
  const firstResult = await applyTriageReply(board, reply);
  const finalResult =
    'value' in firstResult
      ? firstResult
      : await applyTriageReply(
          board,
          await queryModel({ rejected: truncateText(reply, MAX_INPUT_LENGTH), fault: firstResult.error }),
        );
  if ('value' in finalResult) return finalResult.value;
  throw new OperationError('triage-response-invalid', { reason: finalResult.error });
}

async function listRepositoryFiles({ store, project }: Board): Promise<string[]> {
  return store.repository
    ? listUnignoredFiles(new Git(store.repository.top))
    : listSourceFiles(project.root, MAX_FILE_COUNT);
}

/** Parses `reply` and creates its cards. A returned error is the feedback for the model's next attempt. */
async function applyTriageReply(board: Board, reply: string): Promise<Result<RequestResult>> {
  const triage = parseTriage(reply);
  if ('error' in triage) return triage;
  const { value } = triage;
  const { level } = value;
  if (value.level === 'L0')
    return {
      value: { level, labels: formatTriageLabels(level, 0), answer: board.mask(value.answer), cards: [], warnings: [] },
    };
  try {
    const created = await createPlannedCards(board, value.level, value.cards);
    return {
      value: {
        level,
        labels: formatTriageLabels(level, created.length),
        cards: created.map(({ card }) => card),
        warnings: created.flatMap(({ card, warnings }) => warnings.map((warning) => `${card.id}: ${warning}`)),
      },
    };
  } catch (error) {
    const isInvalidReply = isOperationError(error) && (error.refused !== undefined || error.kind === 'input');
    if (isInvalidReply) return { error: error.message };
    throw error;
  }
}

function createPlannedCards(board: Board, level: 'L1' | 'L2', plannedCards: PlannedCard[]): Promise<CreatedCard[]> {
  const cardInputs = plannedCards.map(({ scope, owner, description, needs, ...rest }) => ({
    ...rest,
    level,
    inScope: scope,
    owner: owner ?? undefined,
    description: description ?? undefined,
    after: needs?.map((position) => position - 1),
  }));
  return createCards(board, cardInputs, (card) => {
    const readiness = getCardReadiness(board, card);
    if (readiness.status !== 'ready')
      throw new OperationError(`card-${readiness.status}`, {
        cardId: `"${card.title}"`,
        details: describeReadiness(readiness).join(' '),
        missingFieldNames: readiness.missing,
      });
  });
}
