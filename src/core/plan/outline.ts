import { formatTruncatedList } from '../base/truncate';

export type MergeStrategy = 'all_success' | 'any_success' | 'majority';

/** The branch that a conditional takes, or the name of the selected variant. */
export type BranchDecision = boolean | string;

/**
 * A plan as plain data, with nested stages flattened. Printed by `batuta plan`, stored in journals and drawn in
 * diagrams.
 */
export interface PlanOutline {
  id: string;
  name?: string;
  file: string;
  /** Each stage comes after its parent and after the stages that it waits for. */
  stages: OutlineStage[];
  edges: OutlineEdge[];
}

export interface OutlineStage {
  /** Stages of a called workflow are prefixed with the caller's id: `smoke/lint`. */
  id: string;
  /** A group, loop or workflow contains the stages whose `parent` is its id, and has no edges itself. */
  kind:
    'command' | 'agent' | 'set' | 'card' | 'approval' | 'fork' | 'join' | 'conditional' | 'group' | 'loop' | 'workflow';
  /** The id of the enclosing group, loop, workflow or conditional. */
  parent?: string;
  /** The branch of the parent conditional that contains this stage. */
  arm?: BranchDecision;
  name?: string;
  /** The stage's description, a fork's `organizer_decision`, or an approval's message. */
  note?: string;
  /** The agent's name. In a fork or a join, the organizer. */
  agent?: string;
  task?: string;
  /** The command line, or the step of a card stage. */
  command?: string;
  /** The id of the called workflow. */
  workflow?: string;
  condition?: string;
  until?: string;
  ask?: string;
  /** A description of each jump. */
  jumps?: string[];
  /** The variant names, if this conditional represents a stage with `variants`. */
  variants?: string[];
  /** The name of the list that `for_each` iterates over. */
  forEach?: string;
  strategy?: MergeStrategy;
  /** A join's branches. */
  branches?: string[];
  /** True for a join that the compiler inserted. */
  implied?: boolean;
  inputs: string[];
  outputs: string[];
  file: string;
  /** 1-based. */
  line: number;
  column: number;
  endLine: number;
}

export interface OutlineEdge {
  from: string;
  to: string;
  /** The edge is taken only if the conditional `from` makes this decision. */
  guard?: BranchDecision;
  /** Set on a back edge: the id of the loop, and its maximum iteration count. */
  back?: { loop: string; maxTurns: number };
  /** The names of the values passed along this edge. */
  artifacts?: string[];
}

/** Returns a one-line description of a stage. */
export function describeStage({
  agent,
  task,
  command,
  workflow,
  strategy,
  condition,
  until,
  ask,
  jumps = [],
  variants,
  forEach,
  outputs,
}: OutlineStage): string {
  return [
    command?.replace(/\n[^]*/, ' …'),
    workflow ?? strategy,
    agent && `@${agent.replace(/^@/, '')}`,
    task,
    forEach && `for each of ${forEach}`,
    condition && `if ${condition}`,
    until && `until ${until}`,
    variants && `one of ${formatTruncatedList(variants)}`,
    ask && `asks "${ask}"`,
    outputs.length > 0 && `→ ${formatTruncatedList(outputs)}`,
    ...jumps.map((jump) => `(${jump})`),
  ]
    .filter(Boolean)
    .join(' ');
}
