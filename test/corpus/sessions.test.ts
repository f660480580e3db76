import assert from 'node:assert/strict';
import { SecretMasker } from '../../src/core/base/secrets';
import { computeTraceMetrics } from '../../src/core/trace/metrics';
import { readTranscript } from '../../src/system/storage/transcript-reader';
import { resolveCorpusPath } from '../support/corpus';

describe('recorded transcripts on disk', () => {
  for (const [runner, expectedTool, expectedCost] of [
    ['claude', 'Write', '0.0024'],
    ['codex', 'exec_command', undefined],
  ])
    it(`reads every record of ${runner}'s, and comes to its own totals`, async () => {
      const trace = await readTranscript(
        resolveCorpusPath('recordings/transcripts', `${runner}.jsonl`),
        new SecretMasker(),
      );
      const { usage } = computeTraceMetrics(trace);
      assert.deepEqual(trace.notices, []);
      assert.deepEqual(
        trace.spans.map(({ kind }) => kind),
        ['stage', 'attempt', 'tool', 'waiting', 'stage', 'attempt'],
      );
      assert.deepEqual(
        [trace.status, trace.spans[0].stage?.summary, trace.spans[2].name],
        ['succeeded', 'Done.', expectedTool],
      );
      assert.deepEqual([usage?.inputTokens, usage?.outputTokens, usage?.costUsd?.toFixed(4)], [300, 60, expectedCost]);
    });
});
