import { addAncestor, type StageBlock, type Stage } from '../plan/plan';

/**
 * Sorts `block` topologically, otherwise keeping its order, and sets each stage's `index`, `next`, `ancestors` and
 * workspace. Returns the stages of a cycle, if there is one, after breaking it so that the block can be drawn.
 */
export function sortBlock(block: StageBlock): Stage[] {
  const sorted = new Set<Stage>();
  let cycle: Stage[] = [];
  for (const start of block) {
    // A chain can be thousands long, so the depth-first walk keeps its own stack.
    const stack = sorted.has(start) ? [] : [{ stage: start, remaining: new Set(start.after).values() }];
    const visited = new Set([start]);
    for (let frame = stack.at(-1); frame; frame = stack.at(-1)) {
      const dependency = frame.remaining.next().value;
      if (!dependency) {
        frame.stage.after = [...new Set(frame.stage.after)].filter((stage) => sorted.has(stage));
        sorted.add(frame.stage);
        stack.pop();
      } else if (sorted.has(dependency)) continue;
      else if (visited.has(dependency))
        cycle = stack.slice(stack.findIndex(({ stage }) => stage === dependency)).map(({ stage }) => stage);
      else {
        visited.add(dependency);
        stack.push({ stage: dependency, remaining: new Set(dependency.after).values() });
      }
    }
  }

  for (const [index, stage] of [...sorted].entries()) {
    block[index] = stage;
    stage.index = index;
    for (const predecessor of stage.after) {
      predecessor.next.push(stage);
      addAncestor(stage, predecessor);
    }
  }
  assignWorkspaces(block);
  return cycle;
}

/**
 * Partitions `block` into chains of sequential stages that share a workspace, so that ignored files such as build
 * output persist along a chain. A branch always starts a new chain, and a join continues its fork's chain.
 */
function assignWorkspaces(block: StageBlock): void {
  const chainTails = new Set<Stage>();
  for (const stage of block) {
    const isBranch = stage.fork !== undefined && stage.kind !== 'join';
    const candidates = isBranch ? [] : stage.after.filter((predecessor) => chainTails.has(predecessor));
    const previousStage =
      candidates.find(({ workspaceOwner }) => !workspaceOwner) ??
      candidates.find((predecessor) => !predecessor.join) ??
      candidates[0];
    if (previousStage) chainTails.delete(previousStage);
    stage.workspaceOwner = previousStage ? previousStage.workspaceOwner : stage.index === 0 ? undefined : stage;
    chainTails.add(stage);
  }
  for (const stage of chainTails) stage.isLastInWorkspace = stage.workspaceOwner !== undefined;
}
