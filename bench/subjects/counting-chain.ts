import { runComparison, type ComparisonResult } from '../measure/comparison';
import { createRange } from '../measure/stats';
import { createBatutaSubject } from './batuta';
import { createPeerSubjects } from './peers';

/** Compares Batuta with its peers on a chain of `length` stages, each of which increments the previous value. */
export async function runChainComparison(title: string, roundCount: number, length: number): Promise<ComparisonResult> {
  const stages = createRange(length).map((i) => ({ id: `s${i}`, set: { n: i === 0 ? '1' : 'n + 1' } }));
  return runComparison(title, roundCount, {
    ours: [
      createBatutaSubject(() => ({ workflow: { stages }, keys: stages.map(({ id }) => id), outputs: { n: length } })),
    ],
    baselines: await createPeerSubjects(() => ({ shape: 'chain', argument: length, stages: length, result: length })),
  });
}
