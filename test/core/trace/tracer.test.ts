import assert from 'node:assert/strict';
import { SecretMasker } from '../../../src/core/base/secrets';
import { describeCostliest, describeSlowest } from '../../../src/core/trace/contributors';
import { computeTraceMetrics } from '../../../src/core/trace/metrics';
import type { Trace } from '../../../src/core/trace/trace';
import { Tracer } from '../../../src/core/trace/tracer';
import {
  createCommandStage,
  compileStages,
  createForkStage,
  createJoinStage,
  MAIN_WORKFLOW_PATH,
  EngineHarness,
} from '../../support/in-memory';

const HEADER = {
  type: 'run',
  version: 1,
  id: 'run',
  workflow: 'main',
  file: MAIN_WORKFLOW_PATH,
  project: '',
  inputs: {},
  at: 0,
} as const;

/** An engine harness with a manual clock, which timestamps each journal event. */
class TimedHarness {
  run: EngineHarness;
  private readonly times: number[] = [];
  private now = 0;
  private readonly plan;

  constructor(
    stages,
    private readonly options = {},
    workflowFields = {},
  ) {
    this.plan = compileStages(stages, workflowFields);
    this.run = new EngineHarness(this.plan, options);
  }

  /** Sets the clock to `seconds`, which becomes the time of subsequent events, and returns the run. */
  advanceTo(seconds: number) {
    while (this.times.length < this.run.journalEvents.length) this.times.push(this.now);
    this.now = seconds * 1000;
    return this.run;
  }

  resume(seconds: number) {
    this.run = new EngineHarness(this.plan, { ...this.options, journal: this.advanceTo(seconds).journalEvents });
  }

  buildTrace(status = this.run.ended ?? 'running', masker?: SecretMasker): Trace {
    const tracer = new Tracer(HEADER, masker);
    this.advanceTo(this.now / 1000).journalEvents.forEach((event, i) => tracer.apply({ ...event, at: this.times[i] }));
    return tracer.buildTrace(status as never, this.now);
  }
}

/** Formats each span of the given `kinds` as `name start-end`, followed by `*` if it is on the critical path. */
function formatSpans({ spans }: Trace, ...kinds: string[]) {
  return spans
    .filter(({ kind }) => kinds.includes(kind))
    .map(({ kind, name, parent, start, end, critical }) => {
      const label = kind === 'stage' || parent === undefined ? name : `${spans[parent].name} ${name}`;
      return `${label} ${start / 1000}-${end / 1000}${critical ? ' *' : ''}`;
    });
}

const findSpan = (trace: Trace, name: string) => trace.spans.find((span) => span.name === name)!;
const createUsageEvent = (key: string, costUsd?: number) => ({
  type: 'usage',
  key,
  usage: { inputTokens: 10, cachedTokens: 1, outputTokens: 2, costUsd },
});

describe('the trace of a run', () => {
  it('gives each branch a lane, and marks the chain that ended last', () => {
    const harness = new TimedHarness([
      createCommandStage('build'),
      createForkStage(createCommandStage('quick'), {
        id: 'long',
        stages: [createCommandStage('x'), createCommandStage('y')],
      }),
      createJoinStage(),
      createCommandStage('ship'),
    ]);
    for (const [seconds, key] of [
      [1, 'build'],
      [2, 'quick'],
      [3, 'x'],
      [9, 'y'],
      [10, 'ship'],
    ] as const)
      harness.advanceTo(seconds).completeJob(key);
    const trace = harness.buildTrace();
    assert.deepEqual(formatSpans(trace, 'attempt').sort(), [
      'build attempt 1 0-1 *',
      'quick attempt 1 1-2',
      'ship attempt 1 9-10 *',
      'x attempt 1 1-3 *',
      'y attempt 1 3-9 *',
    ]);
    assert.deepEqual(
      ['build', 'quick', 'x', 'y', 'ship'].map((name) => findSpan(trace, name).lane),
      ['main', 'quick', 'long', 'long', 'main'],
    );
    assert.equal(trace.spans[findSpan(trace, 'y').parent!].name, 'long');
    assert.deepEqual(computeTraceMetrics(trace), {
      wall: 10_000,
      critical: { work: 10_000, queued: 0, waiting: 0 },
      work: 11_000,
      busy: 10_000,
      concurrency: { mean: 1.1, peak: 2 },
      usage: undefined,
    });
    assert.equal(describeSlowest(trace), 'y (6s, 60%), x (2s, 20%), build (1s, 10%)');
  });

  it('shows the wait for a slot, and each item in a lane', () => {
    const harness = new TimedHarness([createCommandStage('each', { for_each: 'items' })], {
      parallel: 1,
      inputs: { items: [1, 2] },
    });
    harness.advanceTo(3).completeJob('each[0]');
    harness.advanceTo(4).completeJob('each[1]');
    const trace = harness.buildTrace();
    assert.deepEqual(formatSpans(trace, 'queued', 'attempt'), [
      'each[0] attempt 1 0-3',
      'each[1] queued 0-3 *',
      'each[1] attempt 1 3-4 *',
    ]);
    assert.deepEqual([...new Set(trace.spans.map(({ lane }) => lane))], ['main', 'each[0]', 'each[1]']);
    assert.equal(describeSlowest(trace), 'queueing for a slot (3s, 75%), each (1s, 25%)');
  });

  it('keeps each attempt with its reason, calls and usage', () => {
    const harness = new TimedHarness([createCommandStage('flaky', { retries: 1 }), createCommandStage('next')]);
    harness
      .advanceTo(1)
      .journalEvents.push(
        { type: 'tool', key: 'flaky', call: 'c', name: 'Bash', detail: 'ls' },
        createUsageEvent('flaky', 1),
      );
    harness.advanceTo(2).fail('flaky');
    if (harness.run.timers.has('flaky') && !harness.run.running.has('flaky')) harness.run.expireTimer('flaky');
    harness.advanceTo(3).journalEvents.push(createUsageEvent('flaky', 2));
    harness.run.completeJob('flaky').journalEvents.push(createUsageEvent('next', 1), createUsageEvent('next'));
    harness.advanceTo(4).completeJob('next');
    const trace = harness.buildTrace();
    assert.deepEqual(formatSpans(trace, 'attempt', 'tool').slice(0, 3), [
      'flaky attempt 1 0-2 *',
      'attempt 1 Bash 1-2',
      'flaky attempt 2 2-3 *',
    ]);
    assert.deepEqual(
      [findSpan(trace, 'attempt 1').detail, findSpan(trace, 'Bash').status],
      ['It broke.', 'interrupted'],
    );
    assert.deepEqual(computeTraceMetrics(trace).usage, {
      inputTokens: 40,
      cachedTokens: 4,
      outputTokens: 8,
      costUsd: 4,
      partial: true,
    });
    assert.equal(describeCostliest(trace), 'flaky ($3.00, 75%), next ($1.00, 25%)');
  });

  it("puts a loop's turns in one lane", () => {
    const harness = new TimedHarness([
      { id: 'again', type: 'loop', until: "ok == 'yes'", stages: [createCommandStage('fix', { outputs: ['ok'] })] },
    ]);
    harness.advanceTo(1).completeJob('fix#1', { ok: 'no' });
    harness.advanceTo(3).completeJob('fix#2', { ok: 'yes' });
    const trace = harness.buildTrace();
    assert.deepEqual(formatSpans(trace, 'stage'), ['again 0-3', 'fix#1 0-1 *', 'fix#2 1-3 *']);
    assert.deepEqual(new Set(trace.spans.map(({ lane }) => lane)), new Set(['main']));
    assert.equal(describeSlowest(trace), 'fix (3s, 100%)');
  });

  it('counts one wait for the user across a pause and a resume', () => {
    const harness = new TimedHarness([
      createCommandStage('build'),
      { id: 'ok', type: 'approval', message: 'Ship?' },
      createCommandStage('ship'),
    ]);
    harness.advanceTo(1).completeJob('build');
    harness.advanceTo(5);
    assert.deepEqual(formatSpans(harness.buildTrace('waiting'), 'waiting'), ['ok approval 1-5 *']);
    harness.resume(7);
    harness.advanceTo(9).reply('ok', 'yes');
    harness.advanceTo(10).completeJob('ship');
    const trace = harness.buildTrace();
    assert.deepEqual(formatSpans(trace, 'waiting'), ['ok approval 1-9 *']);
    assert.deepEqual(computeTraceMetrics(trace).critical, { work: 2000, queued: 0, waiting: 8000 });
  });

  it('ends what a crash cut off at its last sign of life', () => {
    const harness = new TimedHarness([createCommandStage('first'), createCommandStage('second')]);
    harness.advanceTo(1).completeJob('first');
    harness.advanceTo(2).journalEvents.push({ type: 'heard', key: 'second' });
    harness.advanceTo(50);
    const interruptedTrace = harness.buildTrace('interrupted');
    assert.deepEqual([interruptedTrace.end, findSpan(interruptedTrace, 'second').status], [2000, 'interrupted']);
    harness.resume(97);
    harness.advanceTo(100).completeJob('second');
    const trace = harness.buildTrace();
    assert.deepEqual(formatSpans(trace, 'stage'), ['first 0-1 *', 'second 1-2 *', 'second 97-100 *']);
    assert.equal(describeSlowest(trace), 'outside any stage (1m 35s, 95%)');
  });

  it('times a merge from its last side, or from the resume since', () => {
    for (const [isResumed, expected] of [
      [false, 'merge 2-9 *'],
      [true, 'merge 8-9 *'],
    ]) {
      const harness = new TimedHarness([createCommandStage('side'), createCommandStage('next')]);
      const { journalEvents: facts } = harness.advanceTo(2);
      facts.push({ type: 'finished', key: 'side', status: 'succeeded' });
      if (isResumed) harness.advanceTo(8).journalEvents.push(facts[0]);
      harness.advanceTo(9).journalEvents.push({ type: 'merged', key: 'next', fingerprint: '', commit: 'c' });
      assert.deepEqual(formatSpans(harness.buildTrace(), 'merge'), [expected]);
    }
  });

  it('masks the secrets in run inputs and commands, and passes over unknown entries', () => {
    const harness = new TimedHarness([{ id: 'login', run: 'login hunter2-hunter2', inputs: ['key'] }], {
      inputs: { key: 'x' },
    });
    harness.run.journalEvents[0].inputs = { key: 'hunter2-hunter2' };
    harness.run.journalEvents.push({ type: 'hologram', key: 'login' }, { type: 'hologram' });
    const { stage } = findSpan(
      harness.buildTrace('running', new SecretMasker([{ name: 'KEY', value: 'hunter2-hunter2' }])),
      'login',
    );
    assert.deepEqual([stage?.inputs, stage?.command], [{ key: '***' }, 'login ***']);
  });
});
