import TinyQueue from 'tinyqueue';
import {
  type AgentActivity,
  type BudgetUse,
  type FinalStatus,
  type DurationEstimates,
  type JournalEvent,
  type FinishedEvent,
  type LoopLimit,
  RESULT_KEY,
} from '../journal/entry';
import {
  type AgentAction,
  type StageBlock,
  type StageJump,
  type Plan,
  type Stage,
  createStageBase,
} from '../plan/plan';
import type { Value, ValueMap } from '../plan/value';
import type { UserAnswer } from '../journal/input-request';
import type { Bandit, VariantHistory } from './bandit';
import type { Job, JobResult } from './job';
import { ResumeCache } from './resume-cache';
import { type StageRank, rankStages } from './priority';

/** An input of `stepEngine`. */
export type RunEvent =
  | { type: 'start' }
  | { type: 'result'; key: string; result: JobResult }
  | { type: 'activity'; key: string; activity: AgentActivity }
  | { type: 'answer'; key: string; fingerprint: string; answer: UserAnswer }
  | { type: 'timeout'; key: string }
  | { type: 'cancel' };

/** An output of `stepEngine`, which `RunExecutor` applies. */
export type EngineEffect =
  | { type: 'record'; event: JournalEvent }
  /** Starts `job` once every earlier event is durable. The executor must respond with a `result` event. */
  | { type: 'perform'; job: Job }
  | { type: 'stop'; key: string }
  /** Replaces the timer of `key`, or clears it if `ms` is undefined. */
  | { type: 'timer'; key: string; ms?: number }
  /** No further stage will use this workspace. */
  | { type: 'release'; workspaceKey: string }
  /** The run cannot progress until the user answers a request. */
  | { type: 'pause' }
  | { type: 'end'; status: FinalStatus };

export interface RunOptions {
  inputs: ValueMap;
  /** The maximum number of commands and agents that run concurrently. */
  parallel: number;
  budget?: BudgetUse;
  /** The commit that the run starts from. Undefined for a run without worktree isolation. */
  snapshot?: string;
  resumeCache?: ResumeCache;
  /** Stage durations estimated from earlier runs. */
  expected?: DurationEstimates;
  /** If undefined, a stage with variants selects its first variant. */
  variantHistory?: VariantHistory;
  /** In a dry run, a condition on a simulated value takes every branch. */
  dryRun?: boolean;
}

export interface StageOutcome extends Omit<FinishedEvent, 'type' | 'key'> {
  /** The failures that caused this outcome. A skipped stage with `causes` was blocked by a failure. */
  causes?: ExecutionState[];
  /** Set if `reason` comes from a loop that reached `max_turns`: this stage or a nested one. */
  loopLimit?: LoopLimit;
  /** The outcome is reused from before the resume. */
  isCached?: boolean;
}

/** The state, other than values, that propagates along the plan's edges. */
export interface UpstreamState {
  /** The commit that holds the files, if the run uses worktrees. */
  commit?: string;
  /**
   * The serial of the latest upstream result, or 0 if there is none. Serials number a run's results from 1 in order of
   * arrival, so a rerun gets a higher one.
   */
  lastResultSerial: number;
  /** The serial of the latest upstream result of an agent with write access and no worktree, or 0 if there is none. */
  lastEditSerial: number;
}

/** One execution of a stage. */
export interface ExecutionState {
  stage: Stage;
  frame: BlockFrame;
  /** Unique in the run: `frame.prefix`, the stage's id, and `frame.suffix`. */
  key: string;
  /** `open` is a composite stage that waits for its nested stages. */
  phase: 'pending' | 'queued' | 'running' | 'waiting' | 'open' | 'done';
  /** While `pending`, the number of unfinished predecessors. While `open`, the number of unfinished frames. */
  pendingCount: number;
  /** The frames of a composite stage. A loop keeps only that of its current iteration. */
  frames: BlockFrame[];
  /** The state at the stage's start. */
  inputState: UpstreamState;
  /** In a composite stage, the merge of its frames once they have all finished. A loop updates it each iteration. */
  mergedState?: UpstreamState;
  /** The state passed to the stage's successors, once it is done. */
  outputState?: UpstreamState;
  outcome?: StageOutcome;
  job?: Job;
  /** Set once the stage has been requested to stop. */
  stopReason?: string;
  hasTimer?: boolean;
  hasTimedOut?: boolean;
  /** In a loop, the current iteration, starting at 1. */
  iteration?: number;
  /** The jump that targets this stage or a stage nested in it. */
  incomingJump?: PendingJump;
  /** The stage failed, and one of its jumps handled the failure. */
  isFailureHandled?: boolean;
  /** In a loop, the number of times that each backward jump has been taken. */
  backwardJumpCounts?: Map<StageJump, number>;
  /** In a join, the number of branches with each outcome so far. */
  branchCounts?: BranchCounts;
}

/** A jump that has been taken and has not yet reached the stage with id `to`. */
interface PendingJump {
  to: string;
  /** For a backward jump, the loop whose next iteration contains the target. */
  loop?: Stage;
  /** Describes the failure that triggered the jump, for the prompt of the target's agent. */
  failure?: string;
}

export interface BranchCounts {
  succeeded: number;
  failed: number;
  /** Failed under `continue_on_error`. */
  tolerated: number;
  pending: number;
}

/** One execution of a block: the workflow's body, a branch, a `for_each` item or a loop iteration. */
export interface BlockFrame {
  /** The composite stage that opened the frame. Undefined for the frame of the root execution. */
  owner?: ExecutionState;
  /** The path of the enclosing subworkflow stages, such as `build/`. */
  prefix: string;
  /** The enclosing item indexes and iterations, such as `[0]#2`. */
  suffix: string;
  depth: number;
  /** The estimated work between the end of this frame and the end of the run. */
  remainingWorkMs: number;
  inputState: UpstreamState;
  /** Identifies the workspace of the frame's stages, except for those in a branch with its own workspace. */
  workspaceKey: string;
  /** The action of a worker that an organizer selected. */
  workerAction?: AgentAction;
  /** Stages of this frame are skipped until this jump reaches its target. */
  pendingJump?: PendingJump;
  /** Indexed by `Stage.index`. */
  executions: ExecutionState[];
  unfinishedCount: number;
  /** The run's inputs, the item of a `for_each`, or the outputs of the previous iteration. */
  initialValues: ValueMap;
  /** By output name, in order of completion. */
  producedValues: Map<string, { producer: Stage; value: Value }[]>;
  /**
   * Stages in this frame whose outputs are missing. `failedExecution` is the producer, or the nested stage that failed.
   */
  failedProducers: { producer: Stage; failedExecution: ExecutionState }[];
}

interface QueueItem {
  execution: ExecutionState;
  /** The estimated duration from the job's start to the end of the run. The highest starts first. */
  priority: number;
  /** Breaks ties, lowest first: the enqueue order, or -1 for an attempt after the first. */
  order: number;
}

export interface RunState {
  plan: Plan;
  options: RunOptions;
  resumeCache: ResumeCache;
  ranks: Map<Stage, StageRank>;
  /** The variant selector of each stage that has variants, by stage id. */
  bandits: Map<string, Bandit>;
  /** A synthetic group stage that contains the workflow's body. */
  rootExecution?: ExecutionState;
  /** The effects of the step in progress. */
  effects: EngineEffect[];
  /** The executions whose predecessors have all finished, and that have yet to begin. */
  ready: ExecutionState[];
  /** Stages to cancel once `ready` is empty, so that a resume first restores all of their cached results. */
  pendingCancellations: Set<ExecutionState>;
  /** The executions that have a running job or a timer, by key. */
  active: Map<string, ExecutionState>;
  /** The executions that wait for the user's answer, by key. */
  waiting: Map<string, ExecutionState>;
  /** The number of jobs that have no result yet. */
  runningJobCount: number;
  /** The jobs that wait for a slot. `writers` are agents with write access and no worktree, which run one at a time. */
  queues: { writers: TinyQueue<QueueItem>; others: TinyQueue<QueueItem> };
  nextQueueOrder: number;
  /** The executions that the current step has queued. */
  newlyQueued: ExecutionState[];
  /** The number of running jobs that count toward `options.parallel`. */
  busySlotCount: number;
  isWriterRunning: boolean;
  /** Finished stages that have a rollback, oldest first. */
  rollbackStack: ExecutionState[];
  isCancelled: boolean;
  /** Set once every stage is done. Rollbacks may still be running. */
  finalOutcome?: { status: FinalStatus; reason?: string; loopLimit?: LoopLimit };
}

export function comparePriority(left: QueueItem, right: QueueItem): number {
  return right.priority - left.priority || left.order - right.order;
}

export function createRunState(plan: Plan, options: RunOptions): RunState {
  return {
    plan,
    options,
    resumeCache: options.resumeCache ?? new ResumeCache(),
    ranks: rankStages(plan, options.expected),
    bandits: new Map(),
    effects: [],
    ready: [],
    pendingCancellations: new Set(),
    active: new Map(),
    waiting: new Map(),
    runningJobCount: 0,
    queues: { writers: new TinyQueue([], comparePriority), others: new TinyQueue([], comparePriority) },
    nextQueueOrder: 0,
    newlyQueued: [],
    busySlotCount: 0,
    isWriterRunning: false,
    rollbackStack: [],
    isCancelled: false,
  };
}

/**
 * Creates a frame for `block`, and marks the stages without predecessors as ready. `keySuffix` distinguishes its
 * execution keys from those of sibling frames.
 */
export function openFrame(
  state: RunState,
  block: StageBlock,
  initialValues: ValueMap,
  owner?: ExecutionState,
  keySuffix = '',
): BlockFrame {
  const parentFrame = owner?.frame;
  const frame: BlockFrame = {
    owner,
    prefix: (parentFrame?.prefix ?? '') + (owner?.stage.kind === 'workflow' ? `${owner.stage.id}/` : ''),
    suffix: (parentFrame?.suffix ?? '') + keySuffix,
    depth: parentFrame ? parentFrame.depth + 1 : 0,
    remainingWorkMs: owner ? owner.frame.remainingWorkMs + (state.ranks.get(owner.stage)?.fromEnd ?? 0) : 0,
    inputState: owner
      ? (owner.mergedState ?? owner.inputState)
      : { commit: state.options.snapshot, lastResultSerial: 0, lastEditSerial: 0 },
    workspaceKey: owner
      ? owner.stage.kind === 'each'
        ? owner.key + keySuffix
        : getWorkspaceKey(owner)
      : MAIN_WORKSPACE_KEY,
    pendingJump: owner?.incomingJump?.to === owner?.stage.id ? undefined : owner?.incomingJump,
    executions: [],
    unfinishedCount: block.length,
    initialValues,
    producedValues: new Map(),
    failedProducers: [],
  };
  frame.executions = block.map((stage) => {
    const key = frame.prefix + stage.id + frame.suffix;
    const execution: ExecutionState = {
      stage,
      frame,
      key,
      phase: 'pending',
      pendingCount: stage.after.length,
      frames: [],
      inputState: frame.inputState,
    };
    if (execution.pendingCount === 0) state.ready.push(execution);
    return execution;
  });
  if (owner) {
    owner.frames.push(frame);
    owner.pendingCount++;
  }
  return frame;
}

export function createRootExecution(state: RunState): ExecutionState {
  const { body, file } = state.plan;
  const rootStage: Stage = { ...createStageBase({ file, start: 0, end: 0 }), id: RESULT_KEY, kind: 'group', body };
  const rootExecution = getExecution(openFrame(state, [rootStage], {}), rootStage);
  rootExecution.phase = 'open';
  openFrame(state, body, state.options.inputs, rootExecution);
  return rootExecution;
}

/** The workspace of every stage outside a `for_each` item or a branch with its own workspace. */
export const MAIN_WORKSPACE_KEY = '@main';

export function getWorkspaceKey({ stage, frame }: ExecutionState): string {
  return stage.workspaceOwner ? getExecution(frame, stage.workspaceOwner).key : frame.workspaceKey;
}

/** Returns the execution of `stage`, which must belong to the frame's block. */
export function getExecution({ executions }: BlockFrame, stage: Stage): ExecutionState {
  return executions[stage.index] as ExecutionState;
}

/**
 * Whether the successors of a finished execution may run: it succeeded, was skipped without being blocked, or its
 * failure is tolerated or handled.
 */
export function allowsSuccessors({ outcome, stage, isFailureHandled = false }: ExecutionState): boolean {
  if (outcome?.status === 'skipped') return !outcome.causes;
  return (
    outcome?.status === 'succeeded' || (outcome?.status === 'failed' && (stage.continueOnError || isFailureHandled))
  );
}

/** Applies `event` to the resume cache, and emits the effect that journals it. */
export function recordEvent(state: RunState, event: JournalEvent): void {
  state.resumeCache.applyEvent(event);
  state.effects.push({ type: 'record', event });
}

/** Replaces the timer of `execution`, or clears it if `timeoutMs` is undefined. */
export function setTimer(state: RunState, execution: ExecutionState, timeoutMs: number | undefined): void {
  if (timeoutMs === undefined && !execution.hasTimer) return;
  execution.hasTimer = timeoutMs !== undefined;
  if (execution.hasTimer) state.active.set(execution.key, execution);
  state.effects.push({ type: 'timer', key: execution.key, ms: timeoutMs });
}
