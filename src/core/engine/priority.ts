import { type DurationEstimates, RESULT_KEY } from '../journal/entry';
import { computeMedian } from '../base/lists';
import { type StageBlock, listChildBlocks, type Plan, type Stage, getStageWork } from '../plan/plan';
import { getOwnValue } from '../plan/value';

/**
 * The length in milliseconds of the critical path to the end of a stage's block, from the stage's start and from its
 * end.
 */
export interface StageRank {
  fromStart: number;
  fromEnd: number;
}

/** Relative durations by action kind, used until a run has been timed: an agent's turn outlasts most commands. */
const DEFAULT_WEIGHTS = { set: 0, approval: 0, command: 1, card: 1, agent: 5 };

/** Computes the rank of every stage in `plan`, including those of its subworkflows. */
export function rankStages(plan: Plan, durationEstimates: DurationEstimates = {}): Map<Stage, StageRank> {
  const ranks = new Map<Stage, StageRank>();
  const medianMs = computeMedian(
    Object.entries(durationEstimates).flatMap(([id, { ms }]) => (id === RESULT_KEY ? [] : ms)),
  );

  /**
   * `prefix` is the path of the enclosing subworkflows. Without its own estimate, a stage takes the median of all
   * estimates.
   */
  const estimateDuration = (stage: Stage, prefix: string): number => {
    if (stage.kind === 'workflow') return rankBlock(stage.plan.body, `${prefix}${stage.id}/`);
    const work = getStageWork(stage);
    if (!work) return Math.max(0, ...listChildBlocks(stage).map((block) => rankBlock(block, prefix)));
    const defaultWeight = DEFAULT_WEIGHTS[work.action.kind];
    return defaultWeight && (getOwnValue(durationEstimates, prefix + stage.id)?.ms ?? medianMs ?? defaultWeight);
  };

  const rankBlock = (block: StageBlock, prefix: string): number => {
    let criticalPathMs = 0;
    for (const stage of block.toReversed()) {
      const fromEnd = stage.next.reduce((maxMs, successor) => Math.max(maxMs, ranks.get(successor)?.fromStart ?? 0), 0);
      const fromStart = estimateDuration(stage, prefix) + fromEnd;
      ranks.set(stage, { fromStart, fromEnd });
      criticalPathMs = Math.max(criticalPathMs, fromStart);
    }
    return criticalPathMs;
  };

  rankBlock(plan.body, '');
  return ranks;
}
