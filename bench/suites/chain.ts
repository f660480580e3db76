import { type SuiteResult, PEER_TARGET, createTimeRows } from '../report/rows';
import { runChainComparison } from '../subjects/counting-chain';

export async function runBenchmarks(): Promise<SuiteResult> {
  const chain = await runChainComparison('Chain of 1,000', 3, 1000);
  return { rows: createTimeRows(chain.title, chain.ours[0]!, chain.baselines, PEER_TARGET), comparisons: [chain] };
}
