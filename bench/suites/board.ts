import { runComparison } from '../measure/comparison';
import type { BenchmarkSubject, BenchmarkTrial } from '../measure/subject';
import { computeSum } from '../measure/stats';
import { dependencies } from '../peers/board/package.json';
import { formatInteger } from '../report/format';
import { type SuiteResult, type PerformanceTarget, PEER_TARGET, createTimeRow } from '../report/rows';
import { createBacklogCommands } from '../subjects/backlog';
import { createLargeBoard, CARD_COUNT } from '../subjects/large-board';
import { createBatutaCommands, type CardCommands } from '../subjects/card-commands';

const ROUND_COUNT = 7;
/** Two kinds of move, each with one extra run that counts syncs. */
const MOVE_COUNT = 2 * (ROUND_COUNT + 1);

const CASES: [label: string, prepare: (commands: CardCommands) => BenchmarkTrial, goal?: PerformanceTarget][] = [
  ['Create a card', (commands) => commands.create(), PEER_TARGET],
  ['Move a card to blocked', (commands) => commands.move('blocked'), PEER_TARGET],
  // backlog.md has no submission step, so it only changes the status here too.
  ['Submit a card, with its diff', (commands) => commands.move('review'), PEER_TARGET],
  ['List the cards', (commands) => commands.list('text'), PEER_TARGET],
  ['List the cards as JSON', (commands) => commands.list('json')],
];

export async function runBenchmarks(): Promise<SuiteResult> {
  const { project, board } = await createLargeBoard();
  const ourCommands = await createBatutaCommands(project, board, MOVE_COUNT);
  const cards = board.store.listCards();
  const baselineCommands = await createBacklogCommands(cards);
  const comparisons = CASES.map(([label, prepare]) => {
    const createSubject = (name: string, commands: CardCommands): BenchmarkSubject => ({
      name,
      prepare: () => prepare(commands),
    });
    return runComparison(`${label}, at ${formatInteger(CARD_COUNT)} cards`, ROUND_COUNT, {
      ours: [createSubject('Batuta', ourCommands)],
      baselines: [createSubject(`backlog.md ${dependencies['backlog.md']}`, baselineCommands)],
    });
  });
  const eventCount = computeSum(cards.map(({ history }) => history.length));
  const rows = comparisons.map(({ title, ours, baselines }, i) =>
    createTimeRow(title, 'wallMs', ours[0]!, baselines, CASES[i]![2]),
  );
  return { rows: [...rows, { label: 'Events on that board', ours: formatInteger(eventCount) }], comparisons };
}
