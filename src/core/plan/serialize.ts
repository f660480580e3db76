import { parseExactJson, stringifyExactJson } from '../base/exact-json';
import {
  addAncestor,
  type StageBlock,
  listChildBlocks,
  type JoinStage,
  type StageJump,
  type LoopStage,
  type Plan,
  type RunInput,
  type Stage,
  type StageBase,
} from './plan';
import type { Value } from './value';

/** An index into `SerializedPlan.stages`. */
type StageIndex = number;

/** A plan as JSON data: it has no cycles, bigints, maps or functions. */
export interface SerializedPlan {
  /** The first is the plan itself. Each workflow that it calls follows once, however many stages call it. */
  workflows: SerializedWorkflow[];
  /** The stages of all those workflows. A stage comes after the stages that it waits for. */
  stages: SerializedStage[];
}

interface SerializedWorkflow extends Omit<Plan, 'inputs' | 'body'> {
  /** A default is JSON text, because `JSON.parse` would round a number that has more digits than a double. */
  inputs: (Omit<RunInput, 'default'> & { defaultJson?: string })[];
  body: StageIndex[];
}

/** The fields that refer to other stages or workflows, as they are serialized. */
interface StageLinks {
  after: StageIndex[];
  next: StageIndex[];
  workspaceOwner?: StageIndex;
  fork?: StageIndex;
  join?: StageIndex;
  jumps?: (Omit<StageJump, 'loop'> & { loop?: StageIndex })[];
  branches: StageIndex[];
  ifTrue: StageIndex[];
  ifFalse: StageIndex[];
  variants: [name: string, body: StageIndex[]][];
  body: StageIndex[];
  /** An index into `SerializedPlan.workflows`. */
  plan: number;
}

type Serialized<T> = T extends StageBase
  ? Omit<T, keyof StageLinks | 'ancestors'> & Pick<StageLinks, keyof T & keyof StageLinks>
  : never;
type SerializedStage = Serialized<Stage>;

function getByIndex<T>(items: T[], index: number, itemName: string): T {
  const item = items[index];
  if (item === undefined) throw new RangeError(`The serialized plan has no ${itemName} at index ${index}.`);
  return item;
}

export function serializePlan(plan: Plan): SerializedPlan {
  const workflowIndexes = new Map([[plan, 0]]);
  const stageIndexes = new Map<Stage, StageIndex>();
  const indexBlock = (block: StageBlock): void => {
    for (const stage of block) {
      stageIndexes.set(stage, stageIndexes.size);
      if (stage.kind === 'workflow' && !workflowIndexes.has(stage.plan))
        workflowIndexes.set(stage.plan, workflowIndexes.size);
      listChildBlocks(stage).forEach(indexBlock);
    }
  };
  // The iterator also visits the called workflows that `indexBlock` adds.
  for (const { body } of workflowIndexes.keys()) indexBlock(body);

  const getStageIndex = (stage: Stage): StageIndex => {
    const index = stageIndexes.get(stage);
    if (index === undefined) throw new Error(`The stage "${stage.id}" is not part of the plan "${plan.id}".`);
    return index;
  };
  const serializeBlock = (block: StageBlock): StageIndex[] => block.map(getStageIndex);
  const serializeStage = (stage: Stage): SerializedStage => {
    const links = {
      ancestors: undefined,
      after: serializeBlock(stage.after),
      next: serializeBlock(stage.next),
      workspaceOwner: stage.workspaceOwner && getStageIndex(stage.workspaceOwner),
      fork: stage.fork && getStageIndex(stage.fork),
      join: stage.join && getStageIndex(stage.join),
      jumps: stage.jumps?.map((jump) => ({ ...jump, loop: jump.loop && getStageIndex(jump.loop) })),
    };
    switch (stage.kind) {
      case 'work':
      case 'fork':
        return { ...stage, ...links };
      case 'join':
        return { ...stage, ...links, branches: serializeBlock(stage.branches) };
      case 'conditional':
        return { ...stage, ...links, ifTrue: serializeBlock(stage.ifTrue), ifFalse: serializeBlock(stage.ifFalse) };
      case 'choice':
        return {
          ...stage,
          ...links,
          variants: [...stage.variants].map(([name, body]) => [name, serializeBlock(body)]),
        };
      case 'group':
      case 'loop':
      case 'each':
        return { ...stage, ...links, body: serializeBlock(stage.body) };
      case 'workflow':
        return { ...stage, ...links, plan: workflowIndexes.get(stage.plan) as number };
    }
  };
  return {
    workflows: [...workflowIndexes.keys()].map((workflow) => ({
      ...workflow,
      inputs: workflow.inputs.map(({ default: defaultValue, ...input }) => ({
        ...input,
        defaultJson: defaultValue === undefined ? undefined : stringifyExactJson(defaultValue),
      })),
      body: serializeBlock(workflow.body),
    })),
    stages: [...stageIndexes.keys()].map(serializeStage),
  };
}

/** The inverse of `serializePlan`. Does not modify `serializedPlan`. */
export function linkPlan(serializedPlan: SerializedPlan): Plan {
  // Stages refer to each other in cycles, so every object is allocated before any is filled in.
  const stages = serializedPlan.stages.map(() => ({}) as Stage);
  const getStage = (index: StageIndex): Stage => getByIndex(stages, index, 'stage');
  const getOptionalStage = (index?: StageIndex): Stage | undefined =>
    index === undefined ? undefined : getStage(index);
  const linkBlock = (indexes: StageIndex[]): StageBlock => indexes.map(getStage);
  const workflows = serializedPlan.workflows.map((workflow): Plan => ({
    ...workflow,
    inputs: workflow.inputs.map(({ defaultJson, ...input }) => ({
      ...input,
      default: defaultJson === undefined ? undefined : (parseExactJson(defaultJson) as Value),
    })),
    body: linkBlock(workflow.body),
  }));

  const linkStage = (stage: SerializedStage): Stage => {
    const links = {
      ancestors: 0n,
      after: linkBlock(stage.after),
      next: linkBlock(stage.next),
      workspaceOwner: getOptionalStage(stage.workspaceOwner),
      fork: getOptionalStage(stage.fork),
      join: getOptionalStage(stage.join) as JoinStage | undefined,
      jumps: stage.jumps?.map((jump) => ({ ...jump, loop: getOptionalStage(jump.loop) as LoopStage | undefined })),
    };
    switch (stage.kind) {
      case 'work':
      case 'fork':
        return { ...stage, ...links };
      case 'join':
        return { ...stage, ...links, branches: linkBlock(stage.branches) };
      case 'conditional':
        return { ...stage, ...links, ifTrue: linkBlock(stage.ifTrue), ifFalse: linkBlock(stage.ifFalse) };
      case 'choice':
        return { ...stage, ...links, variants: new Map(stage.variants.map(([name, body]) => [name, linkBlock(body)])) };
      case 'group':
      case 'loop':
      case 'each':
        return { ...stage, ...links, body: linkBlock(stage.body) };
      case 'workflow':
        return { ...stage, ...links, plan: getByIndex(workflows, stage.plan, 'workflow') };
    }
  };
  for (const [index, serializedStage] of serializedPlan.stages.entries()) {
    const stage = Object.assign(getStage(index), linkStage(serializedStage));
    for (const predecessor of stage.after) addAncestor(stage, predecessor);
  }
  return getByIndex(workflows, 0, 'workflow');
}
