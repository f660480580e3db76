import type { Plan } from '../plan/plan';
import { SIMULATED_VALUE } from '../plan/value';
import type { JournalEvent } from '../journal/entry';
import { evaluateSet, type Job, type JobResult } from './job';
import { createRunState, type RunEvent, type RunOptions } from './state';
import { stepEngine } from './step';

/** Runs `plan` through the engine without executing any job. Returns the events that the run would journal. */
export function simulateRun(plan: Plan, options: RunOptions): JournalEvent[] {
  const resumeCache = options.resumeCache?.copy();
  const state = createRunState(plan, { ...options, resumeCache, budget: undefined, dryRun: true });
  const journalEvents: JournalEvent[] = [];
  const events: RunEvent[] = [{ type: 'start' }];
  for (const event of events) {
    for (const effect of stepEngine(state, event)) {
      if (effect.type === 'record') journalEvents.push(effect.event);
      if (effect.type === 'perform')
        events.push({ type: 'result', key: effect.job.key, result: simulateJob(effect.job) });
    }
  }
  return journalEvents;
}

function simulateJob({ key, work, inputs, outputs, checkout, merge }: Job): JobResult {
  if (work.action.kind === 'set') return evaluateSet(work.action, inputs, true);
  // Assume that merges and agents with write access change tracked files, and that commands do not.
  const isEditingFiles = checkout && (merge ?? (work.action.kind === 'agent' && work.action.access === 'write'));
  return {
    status: 'succeeded',
    outputs: Object.fromEntries(outputs.map(({ name }) => [name, SIMULATED_VALUE])),
    commit: isEditingFiles ? SIMULATED_VALUE + key : undefined,
  };
}
