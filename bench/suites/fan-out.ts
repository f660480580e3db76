import { runComparison } from '../measure/comparison';
import { createRange } from '../measure/stats';
import { formatInteger } from '../report/format';
import { type SuiteResult, createMemoryRow, PEER_TARGET, createTimeRows } from '../report/rows';
import { createBatutaSubject, type Workload } from '../subjects/batuta';
import { createPeerSubjects } from '../subjects/peers';

const SIZES = [
  { width: 1000, rounds: 5 },
  { width: 10_000, rounds: 3 },
];

/** The equivalent of the peers' Send and foreach: one stage per input item, then one that consumes all results. */
function createForEachWorkload(width: number): Workload {
  const items = createRange(width);
  const stages = [
    { id: 'each', for_each: 'items', as: 'item', set: { results: 'item + 1' } },
    { id: 'join', set: { count: 'size(results)' } },
  ];
  return {
    workflow: { inputs: { items: { type: 'json' } }, stages },
    flags: ['--input', `items=${JSON.stringify(items)}`],
    keys: [...items.map((i) => `each[${i}]`), 'join'],
    outputs: { results: items.map((i) => i + 1), count: width },
  };
}

/** A fork with `width` explicit branches. It has no target, because the peers parse no file of that many stages. */
function createForkWorkload(width: number): Workload {
  const branches = createRange(width).map((i) => ({ id: `b${i}`, set: { [`result${i}`]: `${i} + 1` } }));
  const stages = [
    { type: 'fork', parallel_tasks: branches },
    { id: 'join', type: 'join' },
  ];
  return {
    workflow: { stages },
    keys: [...branches.map(({ id }) => id), 'join'],
    outputs: Object.fromEntries(createRange(width).map((i) => [`result${i}`, i + 1])),
  };
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const suiteResult: Required<SuiteResult> = { rows: [], comparisons: [] };
  for (const { width, rounds } of SIZES) {
    const fanOut = runComparison(`Fan-out of ${formatInteger(width)}`, rounds, {
      ours: [
        createBatutaSubject(() => createForEachWorkload(width), 'Batuta, for_each'),
        createBatutaSubject(() => createForkWorkload(width), 'Batuta, fork'),
      ],
      baselines: await createPeerSubjects(() => ({
        shape: 'fanOut',
        argument: width,
        stages: width + 1,
        result: width,
      })),
    });
    const { title, ours, baselines } = fanOut;
    suiteResult.comparisons.push(fanOut);
    suiteResult.rows.push(
      ...createTimeRows(title, ours[0]!, baselines, PEER_TARGET),
      createMemoryRow(title, ours[0]!, baselines),
      ...createTimeRows(`${title} as a fork`, ours[1]!, baselines),
      createMemoryRow(`${title} as a fork`, ours[1]!, baselines),
    );
  }
  return suiteResult;
}
