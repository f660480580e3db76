import { createRunState } from '../../src/core/engine/state';
import { stepEngine } from '../../src/core/engine/step';
import { Tracer } from '../../src/core/trace/tracer';
import { MAIN_WORKFLOW_PATH } from './in-memory';

/**
 * Runs `plan` on the real engine with a virtual clock and returns its trace. `simulateJob` supplies each job's outcome.
 */
export function runWithVirtualClock({ plan, outline }, options, simulateJob: (job) => { ms: number; result?: object }) {
  const state = createRunState(plan, { inputs: {}, parallel: 4, ...options });
  const tracer = new Tracer({
    type: 'run',
    version: 1,
    id: 'run',
    workflow: plan.id,
    file: MAIN_WORKFLOW_PATH,
    project: '',
    inputs: {},
    at: 0,
  });
  tracer.apply({ type: 'session', outline, inputs: {}, parallel: state.options.parallel, at: 0 });
  const eventQueue = [{ at: 0, event: { type: 'start' } as object }];
  for (
    let queuedEvent = eventQueue.shift();
    queuedEvent;
    queuedEvent = eventQueue.sort((a, b) => a.at - b.at).shift()
  ) {
    for (const effect of stepEngine(state, queuedEvent.event as never)) {
      if (effect.type === 'record') tracer.apply({ ...effect.event, at: queuedEvent.at });
      if (effect.type === 'end') return tracer.buildTrace(effect.status, queuedEvent.at);
      if (effect.type !== 'perform') continue;
      const { ms, result = { status: 'succeeded', outputs: {} } } = simulateJob(effect.job);
      eventQueue.push({ at: queuedEvent.at + ms, event: { type: 'result', key: effect.job.key, result } });
    }
  }
  throw new Error('The run is stuck.');
}
