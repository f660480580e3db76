import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Board } from '../../src/app/board/board';
import { startCards } from '../../src/app/card-runs/decisions';
import type { CardSummary } from '../../src/core/board/overview';
import { getStatusLabel } from '../../src/core/project/card-enums';
import type { Sandbox } from '../../test/support/sandbox';
import { type ProcessOptions, runProcess } from '../measure/process';
import type { BenchmarkTrial } from '../measure/subject';
import { CLI_PATH } from './build';
import { CARD_COUNT, createCardContent } from './large-board';

/** The board operations under measurement. Each method sets up one trial. */
export interface CardCommands {
  create(): BenchmarkTrial;
  /** Moves an in-progress card that no earlier trial has moved. */
  move(to: 'blocked' | 'review'): BenchmarkTrial;
  list(format: 'text' | 'json'): BenchmarkTrial;
}

/** Starts `count` manual cards, one for each later `move`, and returns the commands for Batuta's board. */
export async function createBatutaCommands(project: Sandbox, board: Board, count: number): Promise<CardCommands> {
  const todoCards = board.store.listCards().filter(({ status }) => status === 'todo');
  const ids = todoCards.slice(-count).map(({ id }) => id);
  const startedCards = await startCards(board, ids, { confirm: async () => true }, { manual: true });
  const buildProcessOptions = (...args: string[]): ProcessOptions => ({
    args: [CLI_PATH, 'card', ...args],
    cwd: project.root,
    env: project.env,
    viaFile: true,
  });

  return {
    create() {
      const { title, owner, description, criteria, inScope } = createCardContent(CARD_COUNT);
      const listFlags = [...criteria.flatMap((criterion) => ['--criteria', criterion]), '--in-scope', inScope[0]!];
      return {
        ...buildProcessOptions(
          'create',
          '--title',
          title,
          '--assignee',
          owner,
          '--description',
          description!,
          ...listFlags,
        ),
        verify() {
          const [id, ...extraIds] = board.store.listCardIds().slice(CARD_COUNT);
          const createdCard = board.store.getCard(id!);
          assert.deepEqual([createdCard.title, createdCard.criteria, extraIds], [title, criteria, []]);
          // Delete the card, so that every trial has a board of the same size.
          for (const file of [`cards/${id}.jsonl`, `known/${id}`]) fs.rmSync(path.join(board.store.directory, file));
        },
      };
    },
    move(to) {
      const { id, inScope } = startedCards.pop()!;
      const { token } = JSON.parse(runProcess(buildProcessOptions('dispatch', id))!.stdout);
      const isSubmission = to === 'review';
      if (isSubmission) fs.appendFileSync(project.resolvePath(inScope[0]!), `// ${id}\n`);
      return {
        ...buildProcessOptions(
          'move',
          id,
          '--to',
          to,
          '--token',
          token,
          isSubmission ? '--summary' : '--reason',
          'As the card says.',
        ),
        verify() {
          const { status, submission } = board.store.getCard(id);
          assert.equal(status, to);
          if (!isSubmission) return;
          assert.deepEqual(
            submission?.files.map((file) => [file.path, file.added]),
            [[inScope[0], 1]],
          );
          // Revert the edit, so that the next submission contains only its own change.
          project.runGit('checkout', '--', inScope[0]!);
        },
      };
    },
    list: (format) => ({
      ...buildProcessOptions('list', ...(format === 'json' ? ['--json'] : [])),
      verify({ stdout }) {
        const listedCards =
          format === 'json'
            ? (JSON.parse(stdout) as CardSummary[]).map(({ id, status }) => [id, getStatusLabel(status)])
            : stdout
                .trimEnd()
                .split('\n')
                .map((line) => line.split(/ {2,}/, 2));
        assert.equal(listedCards.length, CARD_COUNT);
        assert.deepEqual(
          listedCards,
          board.store.listCards().map(({ id, status }) => [id, getStatusLabel(status)]),
        );
      },
    }),
  };
}
