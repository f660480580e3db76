import { type SuiteResult, PEER_TARGET, createTimeRow } from '../report/rows';
import { runChainComparison } from '../subjects/counting-chain';

export async function runBenchmarks(): Promise<SuiteResult> {
  const comparison = await runChainComparison('Start and run one stage', 7, 1);
  return {
    rows: [createTimeRow(comparison.title, 'wallMs', comparison.ours[0]!, comparison.baselines, PEER_TARGET)],
    comparisons: [comparison],
  };
}
