import type { BranchDecision, PlanOutline } from '../plan/outline';
import type { ValueMap } from '../plan/value';
import type { UserAnswer, InputRequest } from './input-request';
import type { TokenUsage } from './usage';

export const JOURNAL_VERSION = 1;

/** The key of the run's last merge, which belongs to no stage. */
export const RESULT_KEY = '@result';

export type FinalStatus = 'succeeded' | 'failed' | 'cancelled';

/** Run inputs before parsing. A resume parses them again, with the workflow file's current types and defaults. */
export type RawInputs = Record<string, string>;

/** The run's card. `base` is the commit of the card's target branch that the run's configuration is read from. */
export interface CardRef {
  id: string;
  base: string;
  /** The usage of the card's earlier attempts, which share one budget with this run. */
  spentBefore?: BudgetUse;
}

export interface BudgetUse {
  usd: number;
  tokens: number;
}

/**
 * By stage id: the typical duration of one execution (`ms`), and the typical number of executions per run (`times`).
 */
export type DurationEstimates = Record<string, { ms: number; times: number }>;

/** A journal's first line. */
export interface RunHeader {
  type: 'run';
  version: number;
  id: string;
  workflow: string;
  file: string;
  /** The project's directory relative to its repository root. Empty if it is the root. */
  project: string;
  inputs: RawInputs;
  card?: CardRef;
  /** Absent if the run has no worktree isolation. */
  isolation?: {
    /** The commit of the user's files, uncommitted changes included. */
    snapshot: string;
    /** The directory that contains the run's worktrees. */
    home: string;
  };
}

export interface StartedEvent {
  type: 'started';
  key: string;
  /** Absent for a composite stage. */
  attempt?: number;
  /** The commit that an agent starts from. */
  from?: string;
  /** The branch that a conditional takes, or the selected variant. */
  decision?: BranchDecision;
  /** The context key that the variant was selected for. */
  context?: string;
  /** The item count of a `for_each`. */
  items?: number;
}

export interface FinishedEvent {
  type: 'finished';
  key: string;
  status: FinalStatus | 'skipped';
  reason?: string;
  summary?: string;
  outputs?: ValueMap;
  /**
   * A digest of the definition, task text and inputs of a completed job. A resume reuses the result if it is unchanged.
   */
  fingerprint?: string;
  /** The stage's job had started when the stage was stopped. */
  attempted?: boolean;
  /** The commit of the stage's files, if the run uses worktrees. */
  commit?: string;
  /** A backup ref to edits that are not in the run's result. */
  saved?: string;
}

/** The decision on a permission request. `lapsed` means that it expired or was withdrawn without an answer. */
export type PermissionDecision = 'granted' | 'denied' | 'lapsed';

/**
 * What a run may execute, write and copy under one owner: JSON-encoded values by setting, such as `allow` or
 * `stages.build.checks`. A resume compares these, so a setting's name and encoding must stay stable.
 */
export type PermissionSet = Record<string, string[]>;

/** An event that a running job reports. */
export type AgentActivity =
  | { type: 'tool'; call: string; name: string; detail: string }
  | { type: 'toolEnded'; call: string; failed: boolean }
  | { type: 'denied'; name: string; detail: string }
  /** The agent waits for the user's permission. `fingerprint` is the unique id of the request. */
  | { type: 'requested'; fingerprint: string; detail: string }
  | { type: 'decided'; fingerprint: string; decision: PermissionDecision }
  /** The job has produced no output for `ms` milliseconds. */
  | { type: 'silent'; ms: number }
  /** The job produced output again after `silent`. */
  | { type: 'heard' }
  /** `saved` backs up worktree edits that belong to no stage result: those of a killed attempt or of the user. */
  | { type: 'setAside'; saved: string }
  /** An agent wrote files that git ignores. They are not in the result, and `directory` has a copy of each. */
  | { type: 'ignoredFiles'; paths: string[]; directory: string }
  | { type: 'usage'; usage: TokenUsage; runner?: string; model?: string };

/** An event in a run's journal. `key` is a stage id with its item index and iteration: `docs[2]`, `fix#3`. */
export type JournalEvent =
  | RunHeader
  /** A process became the run's owner: at its start, and at each resume. It is unrelated to an agent's session. */
  | {
      type: 'session';
      outline: PlanOutline;
      inputs: RawInputs;
      parallel?: number;
      expected?: DurationEstimates;
      permissions?: PermissionSet;
    }
  /** From here to `exposureEnded`, an agent, or code that one wrote, may edit the config and the workflow. */
  | { type: 'exposureStarted' }
  /** `added` is what those files gained in the interval. It is absent if they no longer compile. */
  | { type: 'exposureEnded'; added?: PermissionSet }
  /** The stage is ready, and waits for a slot. */
  | { type: 'queued'; key: string }
  | StartedEvent
  /** A loop starts iteration number `turn`, counted from 1. */
  | { type: 'turn'; key: string; turn: number }
  | { type: 'retrying'; key: string; reason: string; saved?: string; repair?: boolean }
  | { type: 'asked'; key: string; fingerprint: string; ask: InputRequest; saved?: string }
  | { type: 'answered'; key: string; fingerprint: string; answer: UserAnswer }
  /** The stage stopped waiting, because the answer to another stage's request also applies to it. */
  | { type: 'released'; key: string }
  /** No job is running, and a stage waits for user input. */
  | { type: 'paused' }
  | { type: 'merged'; key: string; fingerprint: string; commit: string }
  /** The timeout of a join or a composite stage expired. */
  | { type: 'timedOut'; key: string; ms: number }
  | FinishedEvent
  /** A result from before the resume is reused. `outdated` means that an upstream stage has run again since. */
  | { type: 'kept'; key: string; outdated?: boolean }
  | ({ key: string } & AgentActivity)
  /** Every stage is done. `blamed` has the keys of the unhandled failures, which a resume reruns. */
  | { type: 'settled'; outputs: ValueMap; blamed: string[]; commit?: string }
  | { type: 'rollback'; key: string; status: 'running' | 'succeeded' | 'failed'; reason?: string }
  | { type: 'ended'; status: FinalStatus; reason?: string; loopLimit?: LoopLimit };

/** Identifies a failure caused by a loop that reached `max_turns`. Journals of earlier versions lack it. */
export interface LoopLimit {
  code: 'loop-limit';
  /** The source of the loop's `until`. Absent for a loop that a jump repeats. */
  condition?: string;
}

/**
 * A line of the journal. `at` is in milliseconds since the epoch. If `outputs` or `inputs` contain a secret, they are
 * stored intact for a resume, and `masked` is the copy to display.
 */
export type JournalEntry = JournalEvent & { at: number; masked?: ValueMap };

/** Returns the execution `key` without its item index and iteration: `docs[2]` gives `docs`. */
export function getStageId(key: string): string {
  const suffixIndex = key.search(/[[#]/);
  return suffixIndex < 0 ? key : key.slice(0, suffixIndex);
}
