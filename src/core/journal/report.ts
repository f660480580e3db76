import type { BranchDecision } from '../plan/outline';
import type { ValueMap } from '../plan/value';
import type { AttentionItem } from './input-request';
import type { TokenUsage } from './usage';

export type ExecutionStatus =
  'pending' | 'running' | 'waiting' | 'succeeded' | 'failed' | 'skipped' | 'cancelled' | 'interrupted';

const UNFINISHED_STATUSES: ExecutionStatus[] = ['pending', 'running', 'waiting', 'interrupted'];

export function isFinished(status: ExecutionStatus): boolean {
  return !UNFINISHED_STATUSES.includes(status);
}

/** A run as every front end shows it. Times are milliseconds since the epoch. */
export interface RunReport {
  id: string;
  workflow: string;
  status: ExecutionStatus;
  dryRun?: boolean;
  startedAt: number;
  endedAt?: number;
  /** The end time estimated from earlier runs. */
  dueAt?: number;
  error?: string;
  usage?: TokenUsage;
  /** One report for each stage of the outline, in outline order. */
  stages: StageReport[];
  outputs: ValueMap;
  /** The input requests and warnings for the user. */
  needs: AttentionItem[];
  /** The run's result has file changes, which are in its worktrees until the user applies them. */
  changed?: boolean;
}

export interface StageReport {
  id: string;
  status: ExecutionStatus;
  startedAt?: number;
  endedAt?: number;
  /** The reason that the stage failed, was skipped or was cancelled. */
  reason?: string;
  usage?: TokenUsage;
  /** The attempt number, set only if greater than 1. */
  attempt?: number;
  /** The current or last iteration of a loop. */
  turn?: number;
  /** The item counts of a `for_each`. */
  items?: { done: number; total: number; failed?: number };
  decision?: BranchDecision;
  /** The branches that a join still waits for, once its fork has started. */
  waitingFor?: string[];
  /** A running agent's latest tool call. */
  activity?: string;
  /** The result is reused from before the resume. */
  kept?: boolean;
  rollback?: 'running' | 'succeeded' | 'failed';
}

/** One execution of a stage. A stage in a loop or a `for_each` has several. */
export interface ExecutionReport {
  /** The stage id with its item index and iteration: `docs[2]`, `fix#3`. */
  key: string;
  status: ExecutionStatus;
  attempt: number;
  startedAt?: number;
  endedAt?: number;
  reason?: string;
  /** The agent's summary of its work. */
  summary?: string;
  outputs?: ValueMap;
  usage?: TokenUsage;
  /** A backup ref to this execution's edits that are not in the run's result. */
  saved?: string;
  /** Tool calls that the agent was not permitted to make. */
  denials?: string[];
}

export interface StageDetails {
  stage: string;
  /** The stage's YAML in the current workflow file. */
  source?: string;
  /** The keys of the stage's executions, ordered by item index and iteration. */
  keys: string[];
  /** The requested execution. Defaults to a waiting, failed or running one, and otherwise to the last. */
  execution?: ExecutionReport;
  /** The exact prompt that the agent received. */
  prompt?: string;
  /** The end of the log; `openLog` shows all of it. */
  log?: string;
}
