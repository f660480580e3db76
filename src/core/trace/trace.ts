import type { ExecutionStatus } from '../journal/report';
import type { TokenUsage } from '../journal/usage';
import type { OutlineStage } from '../plan/outline';
import type { ValueMap } from '../plan/value';

/** The timeline of a run or of an agent's transcript. Times are milliseconds since the epoch. */
export interface Trace {
  id: string;
  title: string;
  status: ExecutionStatus;
  start: number;
  end: number;
  /** Ordered so that each span follows its parent. */
  spans: TraceSpan[];
  /** The maximum number of concurrent commands and agents. */
  slots?: number;
  /** Warnings for the user, such as about records that could not be read. */
  notices: string[];
}

export interface TraceSpan {
  /** A stage contains stages, or its own queued, attempt and waiting spans. An attempt contains tool calls. */
  kind: 'stage' | 'queued' | 'attempt' | 'waiting' | 'tool' | 'merge';
  name: string;
  /** The swimlane: the branch or item that the span belongs to. */
  lane: string;
  /** The index of the parent in `Trace.spans`. */
  parent?: number;
  start: number;
  end: number;
  status: ExecutionStatus;
  /** True if the span is on the critical path: the causal chain of stages that ended last. */
  critical?: boolean;
  /** A tool call's argument, the message of a prompt to the user, or a failure reason. */
  detail?: string;
  usage?: TokenUsage;
  runner?: string;
  model?: string;
  /** A tool call's id. */
  call?: string;
  stage?: TracedStage;
}

export interface TracedStage extends Pick<OutlineStage, 'id' | 'kind' | 'agent' | 'task' | 'command'> {
  /** Identifies the execution: the stage's id with its item and iteration suffixes, as in `review[2]#3`. */
  key: string;
  /** The declared inputs that the journal has a value for. Secrets are masked, as in `outputs`. */
  inputs?: ValueMap;
  outputs?: ValueMap;
  summary?: string;
  /** The commit that the stage started from. */
  from?: string;
  /** The variant that was selected, if the stage has alternative definitions. */
  variant?: string;
  /** The value of the stage's `context` expression. Variants are ranked separately for each value. */
  context?: string;
  /** The user's decision at the first approval after this stage. */
  approved?: boolean;
}

export type StageSpan = TraceSpan & { stage: TracedStage };

export const MAIN_LANE = 'main';

export const isStageSpan = (span: TraceSpan): span is StageSpan => span.stage !== undefined;

export const getDurationMs = ({ start, end }: Pick<TraceSpan, 'start' | 'end'>): number => end - start;
