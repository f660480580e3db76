import type { ValueMap } from '../plan/value';

/** One side of a merge. */
export interface MergeSide {
  commit: string;
  /** The key of the stage that produced `commit`. */
  name: string;
}

export interface MergeConflict {
  /** The directory of the worktree in which the merge is in progress. */
  folder: string;
  /** The paths that still conflict, relative to `folder`. */
  files: string[];
  ours: MergeSide;
  theirs: MergeSide;
}

/** A request for user input that a stage waits for. */
export type InputRequest =
  /** `commit` holds the files to approve, if the run uses worktrees. */
  | { kind: 'approval'; message: string; inputs: ValueMap; commit?: string }
  | { kind: 'conflict'; message: string; conflict: MergeConflict }
  /**
   * `question` is an agent's, and `condition` is a stage's `ask`. `quota` and `model` report a provider's usage limit
   * or an unavailable model. `budget` asks to renew an exhausted budget.
   */
  | { kind: 'question' | 'condition' | 'quota' | 'model' | 'budget'; message: string }
  /** The only kind that is requested during an attempt. It expires when that attempt ends. */
  | { kind: 'permission'; message: string };

export interface UserAnswer {
  /**
   * `yes` continues. `no` fails the stage, skips it for a condition, or denies a permission. `agent` delegates a
   * conflict to an agent.
   */
  choice: 'yes' | 'no' | 'agent';
  /** The reply to a question, or a comment. */
  text?: string;
}

/** An input request or a warning for the user. Only an input request blocks its stage. */
export type AttentionItem = { key: string; since: number } & (
  (InputRequest & { fingerprint: string }) | { kind: 'silence' | 'denial' | 'ignoredFiles'; message: string }
);

export type PendingRequest = Extract<AttentionItem, { fingerprint: string }>;

export function isPendingRequest(item: AttentionItem): item is PendingRequest {
  return 'fingerprint' in item;
}
