import { listEpisodes, type Transition } from '../../core/learning/episodes';
import { readLightningConfig, type OptimizationTarget } from '../../core/learning/lightning';
import { toNameKey } from '../../core/base/name-key';
import type { Project } from '../../core/project/project';
import type { DurationEstimates } from '../../core/journal/entry';
import type { Trace } from '../../core/trace/trace';
import { RunStore } from '../../system/storage/run-store';
import { TracedRun } from '../runs/traced-run';
import { createMasker } from '../project/secrets';

/**
 * Lists the reinforcement learning steps (state, action, reward) of `trace`. `expected` is the baseline for durations.
 */
export function listTraceTransitions(project: Project, trace: Trace, expected?: DurationEstimates): Transition[] {
  return listEpisodes(trace, { targets: readLightningConfig(project).targets, expected }).flatMap(
    ({ transitions }) => transitions,
  );
}

/** Lists the target's transitions from every ended run, oldest first. */
export function listTargetTransitions(project: Project, { name }: OptimizationTarget): Transition[] {
  const masker = createMasker(project.root);
  return [...RunStore.getInstance(project.root).iterateFinishedRuns()].reverse().flatMap(({ directory }) => {
    const tracedRun = new TracedRun(directory, masker);
    return listTraceTransitions(project, tracedRun.getTrace(), tracedRun.run.view.expected).filter(
      ({ target }) => toNameKey(target) === toNameKey(name),
    );
  });
}

export const toJsonLines = (records: object[]): string =>
  records.map((record) => `${JSON.stringify(record)}\n`).join('');
