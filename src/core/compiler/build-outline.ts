import type { Project } from '../project/project';
import { unwrapStage } from '../plan/stage-ids';
import { describeJump } from './jumps';
import type { BranchDecision, PlanOutline, OutlineEdge, OutlineStage } from '../plan/outline';
import {
  type StageBlock,
  type ChoiceStage,
  formatCommand,
  type ConditionalStage,
  type Plan,
  type Stage,
  getStageWork,
} from '../plan/plan';

/** An edge whose target is not known yet. */
type DanglingEdge = Omit<OutlineEdge, 'to'>;

/** Where edges enter and leave a stage or a block. */
interface Ports {
  entries: string[];
  exits: DanglingEdge[];
}

interface NestingContext {
  /** The ids of the enclosing workflow calls, each followed by a slash. */
  prefix: string;
  /** The outline id of the enclosing stage. */
  parent?: string;
  /** The branch or variant of `parent` that contains the stage. */
  arm?: BranchDecision;
}

/** Flattens `plan`, with the workflows that it calls, to the stages and edges that views draw. */
export function buildOutline(project: Project, plan: Plan): PlanOutline {
  const outline: PlanOutline = { id: plan.id, name: plan.name, file: plan.file, stages: [], edges: [] };

  const connectPorts = (exits: DanglingEdge[], entries: string[]): void => {
    for (const { from, ...rest } of exits) for (const to of entries) outline.edges.push({ from, to, ...rest });
  };

  const addBlock = (block: StageBlock, nesting: NestingContext): Ports => {
    const ports: Ports[] = [];
    for (const stage of block) {
      const stagePorts = addStage(stage, nesting);
      ports.push(stagePorts);
      // The branches already connect a fork to its join.
      const predecessors = stage.after.filter((predecessor) => stage.kind !== 'join' || predecessor.kind !== 'fork');
      for (const predecessor of predecessors) connectPorts(ports[predecessor.index]?.exits ?? [], stagePorts.entries);
    }
    return {
      entries: block.flatMap(({ after, index }) => (after.length ? [] : (ports[index]?.entries ?? []))),
      exits: block.flatMap(({ next, index }) => (next.length ? [] : (ports[index]?.exits ?? []))),
    };
  };

  const addStage = (outerStage: Stage, nesting: NestingContext): Ports => {
    const { prefix } = nesting;
    const stage = unwrapStage(outerStage);
    const outlineStage = toOutlineStage(project, outerStage, nesting);
    const { id, outputs } = outlineStage;
    outline.stages.push(outlineStage);
    const stagePorts = { entries: [id], exits: [{ from: id, ...(outputs.length > 0 && { artifacts: outputs }) }] };
    if (stage.kind === 'conditional' || stage.kind === 'choice') {
      const exits = listBranches(stage).flatMap(([guard, block]) => {
        const arm = addBlock(block, { prefix, parent: id, arm: guard });
        connectPorts([{ from: id, guard }], arm.entries);
        return arm.entries.length > 0 ? arm.exits : [{ from: id, guard }];
      });
      return { entries: [id], exits };
    }
    const bodyPorts =
      stage.kind === 'workflow'
        ? addBlock(stage.plan.body, { prefix: `${id}/`, parent: id })
        : addBlock('body' in stage ? stage.body : [], { prefix, parent: id });
    if (stage.kind === 'loop') {
      const back = { loop: id, maxTurns: stage.maxTurns };
      connectPorts(
        bodyPorts.exits.map(({ from, guard }) => ({ from, guard, back })),
        bodyPorts.entries,
      );
    }
    return bodyPorts.entries.length > 0 ? bodyPorts : stagePorts;
  };

  addBlock(plan.body, { prefix: '' });
  return outline;
}

function listBranches(stage: ConditionalStage | ChoiceStage): [BranchDecision, StageBlock][] {
  if (stage.kind === 'choice') return [...stage.variants];
  return [
    [true, stage.ifTrue],
    [false, stage.ifFalse],
  ];
}

function getOutlineKind(stage: Stage): OutlineStage['kind'] {
  if (stage.kind === 'work') return stage.work.action.kind;
  return stage.kind === 'each' ? 'group' : stage.kind === 'choice' ? 'conditional' : stage.kind;
}

function toOutlineStage(project: Project, outerStage: Stage, { prefix, parent, arm }: NestingContext): OutlineStage {
  const stage = unwrapStage(outerStage);
  const action = getStageWork(stage)?.action;
  return {
    id: prefix + stage.id,
    kind: getOutlineKind(stage),
    parent,
    arm,
    name: stage.name,
    note: stage.note,
    ...(action?.kind === 'agent' && { agent: action.agent, task: action.task }),
    ...(action?.kind === 'command' && { command: formatCommand(action.command) }),
    ...(action?.kind === 'card' && { command: action.step }),
    ...(stage.kind === 'workflow' && { workflow: stage.plan.id }),
    ...(stage.kind === 'loop' && { until: stage.until?.source }),
    ...(stage.kind === 'choice' && { task: stage.task, variants: [...stage.variants.keys()] }),
    ...(outerStage.kind === 'each' && { forEach: outerStage.list.name }),
    ...(stage.kind === 'join' && {
      strategy: stage.strategy,
      branches: stage.branches.map(({ id }) => prefix + id),
      implied: stage.implied || undefined,
    }),
    condition: (stage.kind === 'conditional' ? stage.guard : (outerStage.condition ?? stage.condition))?.source,
    ask: outerStage.ask,
    jumps: outerStage.jumps?.map(describeJump),
    inputs: stage.inputs.map(({ name }) => name),
    outputs: stage.outputs.map(({ name }) => name),
    file: stage.range.file,
    ...project.getPosition(stage.range),
    endLine: project.getPosition({ file: stage.range.file, start: stage.range.end - 1 }).line,
  };
}
