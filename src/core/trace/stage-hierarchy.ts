import { getStageId } from '../journal/entry';
import type { PlanOutline, OutlineStage } from '../plan/outline';
import { MAIN_LANE } from './trace';

/**
 * Lists the item and iteration suffixes of the execution `key`, longest first: `[2]#3`, `[2]`, and the empty string.
 */
export function listKeySuffixes(key: string): string[] {
  let suffix = key.slice(getStageId(key).length);
  const suffixes = [suffix];
  while (suffix) {
    suffix = suffix.slice(0, Math.max(suffix.lastIndexOf('['), suffix.lastIndexOf('#')));
    suffixes.push(suffix);
  }
  return suffixes;
}

/** Derives the parent and the swimlane of each stage execution from a run's outline. */
export class StageHierarchy {
  private readonly stagesById: Map<string, OutlineStage>;
  private readonly branchIds: Set<string>;

  constructor(outline?: PlanOutline) {
    this.stagesById = new Map(outline?.stages.map((stage) => [stage.id, stage]));
    this.branchIds = new Set(outline?.stages.flatMap(({ branches = [] }) => branches));
  }

  findStage(key: string): OutlineStage | undefined {
    return this.stagesById.get(getStageId(key));
  }

  /** Lists the possible keys of the execution that contains `key`, innermost first. */
  listParentKeys(key: string): string[] {
    const { id = '', parent, forEach } = this.findStage(key) ?? {};
    const suffixes = listKeySuffixes(key);
    return [
      ...(forEach === undefined ? [] : suffixes.slice(1).map((suffix) => id + suffix)),
      ...(parent === undefined ? [] : suffixes.map((suffix) => parent + suffix)),
    ];
  }

  /**
   * A branch or an item has its own lane, which all iterations of a loop share. Any other stage inherits the lane of
   * `parent`.
   */
  getLane(key: string, parent?: { key: string; lane: string }): string {
    const id = getStageId(key);
    const isItem = parent !== undefined && getStageId(parent.key) === id;
    return isItem || this.branchIds.has(id) ? key.replace(/#\d+/g, '') : (parent?.lane ?? MAIN_LANE);
  }
}
