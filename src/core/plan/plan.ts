import type { SourceRange } from '../base/diagnostic';
import type { Expression, VariableReference } from './expression';
import type { MergeStrategy } from './outline';
import { CODEBASE_INPUT, type Value, type ValueType } from './value';

/** A compiled workflow: the input of the engine and of the diagram. */
export interface Plan {
  id: string;
  name?: string;
  description?: string;
  file: string;
  /** True if the source file uses the AIOS or BMAD dialect. */
  isTranslated?: boolean;
  /** Whether stages run in git worktrees or in the project directory. If set, it overrides the project's config. */
  isolation?: 'worktree' | 'none';
  inputs: RunInput[];
  /** The agent work that runs when the user delegates a merge conflict. */
  conflictResolver: WorkDefinition;
  body: StageBlock;
}

/** Sibling stages, in topological order. */
export type StageBlock = Stage[];

export interface LocatedName {
  name: string;
  range: SourceRange;
}

export interface StageInput extends LocatedName {
  optional: boolean;
}

export interface StageOutput extends LocatedName {
  type: ValueType;
  description?: string;
  /** The allowed values. */
  oneOf?: string[];
}

export interface RunInput extends StageInput, StageOutput {
  default?: Value;
}

/** A shell line, or a program and its arguments. */
export type ShellCommand = string | string[];

export interface AgentAction {
  kind: 'agent';
  agent?: string;
  task?: string;
  /** The text of the agent's definition file. */
  persona?: string;
  /** The text of the task file, followed by the stage's `instructions`. */
  instructions: string;
  access: 'read' | 'write';
  /** Overrides the agent's configured runner. */
  runner?: string;
  /** Overrides the runner's model. */
  model?: string;
  /** Set for an action that Batuta defines itself. It selects the key order of the fingerprint's input. */
  origin?: 'organizer' | 'requiredReview';
}

export interface SetAction {
  kind: 'set';
  values: [name: string, expression: Expression][];
}

export interface CommandAction {
  kind: 'command';
  command: ShellCommand;
}

/** A board operation in a card's run. */
export interface CardAction {
  kind: 'card';
  step: 'hand-in' | 'verdict';
}

export type StageAction = CommandAction | AgentAction | SetAction | CardAction | { kind: 'approval'; message: string };

/** The action that a stage executes outside the engine, with its checks and retry policy. */
export interface WorkDefinition {
  action: StageAction;
  /** Commands that must pass after the action for the attempt to succeed. */
  checks: ShellCommand[];
  /** The timeout of each attempt. */
  timeoutMs: number;
  retries: number;
  /** The maximum number of repair attempts, in which the agent receives feedback on its last attempt. */
  repairs: number;
  /** A resume may rerun the interrupted command without the user's confirmation. */
  idempotent: boolean;
  /** Undoes a succeeded stage if the run fails. */
  rollback?: ShellCommand;
}

/** A transfer of control to a stage other than the next. */
export interface StageJump {
  on: 'succeeded' | 'failed' | 'skipped';
  when?: Expression;
  /** A stage id, or `END_TARGET`. Absent if the jump fails its stage with the reason in `fail`. */
  to?: LocatedName;
  fail?: string;
  /** Set on a backward jump: the loop whose next iteration it starts, at most `maxCount` times. */
  loop?: LoopStage;
  maxCount: number;
}

/** The jump target that ends the workflow. */
export const END_TARGET = 'end';

export interface StageBase {
  id: string;
  range: SourceRange;
  /** Absent if the id is generated. */
  idRange?: SourceRange;
  /** The keys present in the YAML, to distinguish explicit values from defaults. */
  declaredKeys?: string[];
  name?: string;
  note?: string;
  condition?: Expression;
  /** A yes-or-no question for the user. The stage is skipped if the answer is no. */
  ask?: string;
  /** The first matching jump is taken. */
  jumps?: StageJump[];
  continueOnError: boolean;
  /** The maximum wait of a join, or the maximum total duration of a composite stage. */
  timeoutMs?: number;
  inputs: StageInput[];
  outputs: StageOutput[];

  /** The stage's index in its block. */
  index: number;
  /** The direct predecessors in the same block. */
  after: Stage[];
  /** The direct successors in the same block. */
  next: Stage[];
  /** A bit set of the direct and transitive predecessors, by `index`. */
  ancestors: bigint;
  /**
   * The first stage of the chain whose workspace this stage shares. If absent, the stage uses its block's workspace.
   */
  workspaceOwner?: Stage;
  /** True if no later stage reuses this stage's workspace. */
  isLastInWorkspace: boolean;
  /** The fork that this branch or join belongs to. */
  fork?: Stage;
  /** The join that evaluates this branch's result. */
  join?: JoinStage;
}

interface WorkStage extends StageBase {
  kind: 'work';
  work: WorkDefinition;
}

/** A fork. Its branches and its join follow it in the same block. */
export interface ForkStage extends StageBase {
  kind: 'fork';
  /**
   * The work of the organizer: an agent that selects the fork's branches, called workers, at run time. Absent if the
   * branches are declared.
   */
  work?: WorkDefinition;
  workerCatalog?: WorkerCatalog;
}

/** The tasks and agents that an organizer may select, and the limits on its workers. */
export interface WorkerCatalog {
  maxWorkerCount: number;
  access: AgentAction['access'];
  tasks: CatalogEntry[];
  agents: CatalogEntry[];
}

/** A task or an agent that an organizer may select. */
export interface CatalogEntry {
  name: string;
  /** One line, for the organizer's prompt. */
  summary: string;
  /** The task's instructions, or the agent's persona. */
  text: string;
}

export interface JoinStage extends StageBase {
  kind: 'join';
  strategy: MergeStrategy;
  /** Cancels the unfinished branches as soon as they can no longer change the join's result. */
  early: boolean;
  /** The compiler inserted this join, which is not in the workflow file. */
  implied: boolean;
  branches: Stage[];
  /** The organizer's work. If absent, each output is a summary of the branches. */
  work?: WorkDefinition;
}

export interface ConditionalStage extends StageBase {
  kind: 'conditional';
  guard: Expression;
  ifTrue: StageBlock;
  ifFalse: StageBlock;
}

/** A stage with `variants`. One variant runs, selected by the results of earlier runs. */
export interface ChoiceStage extends StageBase {
  kind: 'choice';
  /** The default task of the variants. */
  task?: string;
  /** Variant statistics are kept separately for each value of this expression. */
  context?: Expression;
  variants: Map<string, StageBlock>;
}

export interface GroupStage extends StageBase {
  kind: 'group';
  body: StageBlock;
}

export interface LoopStage extends StageBase {
  kind: 'loop';
  body: StageBlock;
  /** If absent, only a jump starts another iteration. */
  until?: Expression;
  maxTurns: number;
  /** The name of the value that holds the iteration number. */
  counter?: string;
}

/** A stage with `for_each`. `body` contains the declared stage, under the same id. */
export interface EachStage extends StageBase {
  kind: 'each';
  body: StageBlock;
  list: LocatedName;
  /** The name under which `body` reads the current item. */
  item: string;
  /** Set if the items are workers that an organizer selected. The join then evaluates each as a branch. */
  workerCatalog?: WorkerCatalog;
  /** Set when each item is a required review: its body runs this action, with the item's `agent`. */
  reviewAction?: AgentAction;
}

export interface CallStage extends StageBase {
  kind: 'workflow';
  plan: Plan;
}

export type Stage =
  WorkStage | ForkStage | JoinStage | ConditionalStage | ChoiceStage | GroupStage | LoopStage | EachStage | CallStage;

/** Returns the blocks nested in `stage`. A called workflow's body is excluded, because it has its own ids and names. */
export function listChildBlocks(stage: Stage): StageBlock[] {
  if (stage.kind === 'conditional') return [stage.ifTrue, stage.ifFalse];
  if (stage.kind === 'choice') return [...stage.variants.values()];
  return 'body' in stage ? [stage.body] : [];
}

export function* walkStages(block: StageBlock): Generator<Stage> {
  for (const stage of block) {
    yield stage;
    for (const childBlock of listChildBlocks(stage)) yield* walkStages(childBlock);
  }
}

export function getStageWork(stage: Stage): WorkDefinition | undefined {
  return 'work' in stage ? stage.work : undefined;
}

/** Yields each work definition in `plan` and in the workflows that it calls, with its outline id. */
export function* walkWorkDefinitions(
  plan: Pick<Plan, 'body'>,
  prefix = '',
): Generator<{ id: string; stage: Stage; work: WorkDefinition }> {
  for (const stage of walkStages(plan.body)) {
    const work = getStageWork(stage);
    if (work) yield { id: prefix + stage.id, stage, work };
    if (stage.kind === 'workflow') yield* walkWorkDefinitions(stage.plan, `${prefix}${stage.id}/`);
  }
}

/** Returns the variables that a `set` action reads, excluding those that an earlier entry of `values` defines. */
export function listSetVariables({ values }: SetAction): VariableReference[] {
  return values.flatMap(([, { variables }], i) =>
    variables.filter((variable) => !values.some(([name], j) => j < i && name === variable.name)),
  );
}

/** Returns the values that `stage` reads before it starts. */
export function listStageReads(stage: Stage): (LocatedName & { optional?: boolean; type?: ValueType })[] {
  const action = getStageWork(stage)?.action;
  return [
    ...(stage.condition?.variables ?? []),
    ...(stage.kind === 'conditional' ? stage.guard.variables : []),
    ...((stage.kind === 'choice' && stage.context?.variables) || []),
    ...(action?.kind === 'set' ? listSetVariables(action) : []),
    ...(stage.kind === 'each' && !stage.workerCatalog ? [{ ...stage.list, type: 'json' as const }] : []),
    // A called workflow declares the types of its inputs.
    ...stage.inputs
      .filter(({ name }) => name !== CODEBASE_INPUT)
      .map((input) => ({
        ...input,
        type: stage.kind === 'workflow' ? stage.plan.inputs.find(({ name }) => name === input.name)?.type : undefined,
      })),
  ];
}

/** Returns whether `later` waits for `earlier`, directly or transitively. Both must be in one block. */
export function isPredecessor(earlier: Stage, later: Stage): boolean {
  return ((later.ancestors >> BigInt(earlier.index)) & 1n) === 1n;
}

/** Adds `predecessor` and its ancestors to the ancestors of `stage`. Both must be in one block. */
export function addAncestor(stage: Stage, predecessor: Stage): void {
  stage.ancestors |= predecessor.ancestors | (1n << BigInt(predecessor.index));
}

export function createStageBase(range: SourceRange): StageBase {
  return {
    id: '',
    range,
    continueOnError: false,
    inputs: [],
    outputs: [],
    index: 0,
    after: [],
    next: [],
    ancestors: 0n,
    isLastInWorkspace: false,
  };
}

export function formatCommand(command: ShellCommand): string {
  if (typeof command === 'string') return command.trim();
  return command.map((argument) => (/^[\w@%+=:,./-]+$/.test(argument) ? argument : JSON.stringify(argument))).join(' ');
}
