import type { McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { type Board, resolveCardStatus } from '../app/board/board';
import {
  serializeBoardError,
  serializeCard,
  serializeCardDetails,
  serializeCardPage,
  serializeMcpDispatch,
} from '../app/board/board-json';
import { readSubmissionPatch } from '../app/board/submission-patch';
import { createCard, addCardNote, listCards } from '../app/board/cards';
import { dispatchCard } from '../app/board/dispatch';
import { moveByToken } from '../app/board/move';
import { openBoard } from '../app/board/open-board';
import { openProject } from '../app/project/open';
import { CARD_TYPES } from '../core/project/card-enums';
import { isBoardError } from '../core/base/errors/operation-error';
import { formatMcpError } from './advice';
import { toToolResult, toClientError, createStringSchema } from './tools';

/** Limits a result's size, because an agent's host rejects one that would fill its context window. */
const PAGE_SIZE = 100;
const CARD_ID_SHAPE = { id: createStringSchema("The card's id, such as T0007 or T0007-k3f9.") };
const createStringListSchema = (description: string): z.ZodOptional<z.ZodArray<z.ZodString>> =>
  z.array(z.string()).optional().describe(description);
const CARD_TYPE_LABELS = Object.entries(CARD_TYPES).map(([type, { name }]) => `${type} ${name}`);

/** Registers the board tools for agents. No tool starts, approves or accepts a card: only the user may. */
export function addBoardTools(server: McpServer, root: string): void {
  function registerTool<Shape extends z.ZodRawShape>(
    name: string,
    access: 'read' | 'write',
    description: string,
    shape: Shape,
    handler: (board: Board, args: z.output<z.ZodObject<Shape>>) => object | Promise<object>,
  ): void {
    const inputSchema: z.ZodObject = z.strictObject(shape);
    const annotations = { readOnlyHint: access === 'read', destructiveHint: false, openWorldHint: false };
    server.registerTool(name, { description, inputSchema, annotations }, async (args) => {
      try {
        const board = await openBoard(openProject(root));
        return toToolResult(await handler(board, args as z.output<z.ZodObject<Shape>>));
      } catch (error) {
        if (!isBoardError(error)) throw toClientError(error);
        return {
          ...toToolResult(serializeBoardError(error, formatMcpError(error))),
          isError: true,
        };
      }
    });
  }

  registerTool(
    'card_create',
    'write',
    'Adds a card to To do, where it waits for the user to start it.',
    {
      title: createStringSchema('One deliverable.'),
      type: createStringSchema(`One of: ${CARD_TYPE_LABELS.join(', ')}.`).optional(),
      owner: createStringSchema('The role that does the work.').optional(),
      description: createStringSchema('What to do, and why.').optional(),
      criteria: createStringListSchema('What must be true when it is done.'),
      in_scope: createStringListSchema(
        'The files, folders or globs that it may change, from the top of the repository.',
      ),
      out_of_scope: createStringListSchema('Those that it may not.'),
      needs: createStringListSchema('The ids of cards that have to be accepted first.'),
      contract: createStringSchema('An interface or preconditions to honour.').optional(),
      sprint: createStringSchema("The card's sprint.").optional(),
      hours: z.number().positive().optional(),
      level: z.enum(['L1', 'L2']).optional(),
    },
    async (board, { in_scope: inScope, out_of_scope: outOfScope, ...rest }) => {
      const { card, warnings } = await createCard(board, { ...rest, inScope, outOfScope });
      return serializeCardDetails(card, { warnings });
    },
  );
  registerTool(
    'card_list',
    'read',
    `The cards, ${PAGE_SIZE} at a time, each with its state and its assignee. If there are more, "next" is the start of the next page.`,
    {
      status: createStringSchema('Only those in this state.').optional(),
      from: createStringSchema('The card to start at, such as the "next" of the call before.').optional(),
    },
    (board, { status, from }) => {
      const [expectedStatus, ids] = [status && resolveCardStatus(status), board.store.listCardIds()];
      const cards = listCards(board, from ? ids.slice(ids.indexOf(board.resolveCardId(from))) : ids)
        .filter((card) => !expectedStatus || card.status === expectedStatus)
        .take(PAGE_SIZE + 1)
        .toArray();
      return serializeCardPage(cards.slice(0, PAGE_SIZE), cards[PAGE_SIZE]?.id);
    },
  );
  registerTool(
    'card_show',
    'read',
    'A card with its history.',
    {
      ...CARD_ID_SHAPE,
      diff: z.boolean().optional().describe('Also give the changes that were submitted, as a patch.'),
    },
    async (board, { id, diff }) => {
      const card = board.getCard(id);
      return serializeCardDetails(card, { patch: diff ? await readSubmissionPatch(board, card) : undefined });
    },
  );
  registerTool(
    'card_note',
    'write',
    'Adds a note to a card.',
    { ...CARD_ID_SHAPE, text: createStringSchema('The note.') },
    async (board, args) => serializeCard(await addCardNote(board, args.id, args.text)),
  );
  registerTool(
    'card_dispatch',
    'write',
    'Assigns the card to an agent: gives the next role a prompt and a token for one move. The user must have started the card with --manual.',
    CARD_ID_SHAPE,
    async (board, { id }) => serializeMcpDispatch(await dispatchCard(board, id)),
  );
  registerTool(
    'card_move',
    'write',
    "Makes the one move that a token is for. Submitting work runs the project's checks.",
    {
      ...CARD_ID_SHAPE,
      to: createStringSchema('review, test, done, returned or blocked.'),
      token: createStringSchema('The token from the assignment.'),
      text: createStringSchema(
        'A summary of what was done, or the reason for requesting changes or blocking.',
      ).optional(),
      report: createStringSchema('The path of the report that a card of tier 1 owes.').optional(),
    },
    async (board, { id, token, to, text, report }) =>
      serializeCard(await moveByToken(board, id, token, { to: resolveCardStatus(to), text, report })),
  );
}
