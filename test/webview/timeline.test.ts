import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import type { TraceSpan } from '../../src/core/trace/trace';
import { createBars } from '../../webview/trace/bars';
import { computeTraceLayout } from '../../webview/trace/layout';
import { formatOffset, computeTicks, clampRange, zoomRange } from '../../webview/trace/range';

const createSpan = (start: number, end: number, fields = {}): TraceSpan => ({
  kind: 'stage',
  name: '',
  lane: 'main',
  status: 'succeeded',
  start,
  end,
  ...fields,
});

describe('the timeline', () => {
  it('leaves no row empty, no span over another, and each below its holder', () => {
    const spanArbitrary = fc.tuple(fc.nat(), fc.nat(50), fc.nat(50), fc.constantFrom('main', 'side'));
    fc.assert(
      fc.property(fc.array(spanArbitrary, { maxLength: 40 }), (spanInputs) => {
        const spans: TraceSpan[] = [];
        for (const [parentSeed, delay, length, lane] of spanInputs) {
          const parent = parentSeed % (spans.length + 1);
          const { start, end } = spans[parent] ?? { start: 0, end: 100 };
          const spanStart = Math.min(end, start + delay);
          spans.push(
            createSpan(spanStart, Math.min(end, spanStart + length), { lane, parent: spans[parent] && parent }),
          );
        }
        const { rows, placed } = computeTraceLayout(spans);
        for (const row of rows) {
          assert.ok(row.spans.length > 0);
          row.spans.forEach(({ span }, i) =>
            assert.ok(span.lane === row.lane && span.start >= (row.spans[i - 1]?.span.end ?? 0)),
          );
        }
        for (const { span, row } of placed)
          if (spans[span.parent!]?.lane === span.lane) assert.ok(row > placed[span.parent!].row);
      }),
    );
  });

  it('draws a crowd of short spans as one, led by a failure', () => {
    const spans = Array.from({ length: 5000 }, (_, i) => createSpan(i, i + 1, i === 77 && { status: 'failed' }));
    const bars = createBars(computeTraceLayout(spans).rows[0].spans, { range: { start: 0, end: 5000 }, width: 1000 });
    assert.deepEqual(
      bars.map(({ count, lead }) => [count, lead.index]),
      [[5000, 77]],
    );
  });

  it('draws a few narrow spans apart, and a row full of them as a crowd', () => {
    const countBars = (length) => {
      const spans = Array.from({ length }, (_, i) => createSpan(i * 15, (i + 1) * 15));
      return createBars(computeTraceLayout(spans).rows[0].spans, { range: { start: 0, end: 1000 }, width: 1000 })
        .length;
    };
    assert.deepEqual([countBars(20), countBars(60)], [20, 1]);
  });

  it('zooms about a point, stays inside the trace, and labels close ticks apart', () => {
    const fullRange = { start: 0, end: 1000 };
    assert.deepEqual(zoomRange(fullRange, 2, 1), { start: 500, end: 1000 });
    assert.deepEqual(clampRange(fullRange, { start: 900, end: 1100 }), { start: 800, end: 1000 });
    assert.equal(clampRange(fullRange, zoomRange(fullRange, 0.5)), undefined);
    assert.deepEqual(computeTicks({ start: 61_000, end: 61_030 }, 0, 3).map(formatOffset), [
      '1m 1s',
      '1m 1.01s',
      '1m 1.02s',
    ]);
  });
});
