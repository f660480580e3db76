import { evaluateExpression, isSimulated } from '../plan/expression';
import type { StageOutput, SetAction, Stage, WorkDefinition } from '../plan/plan';
import { SIMULATED_VALUE, type Value, getOwnValue, type ValueMap } from '../plan/value';
import type { InputRequest, MergeSide } from '../journal/input-request';

/** What a job's executor needs to know about its stage. */
export interface JobStage {
  /** The id in the stage's own workflow file. */
  id: string;
  kind: Stage['kind'];
  /** Every declared input, including those that have no value in `Job.inputs`. */
  inputNames: string[];
}

export function toJobStage({ id, kind, inputs }: Stage): JobStage {
  return { id, kind, inputNames: inputs.map(({ name }) => name) };
}

/** One attempt at a stage's work, its rollback, or the merge that it starts from. It holds only JSON data. */
export interface Job {
  /** Identifies the stage's execution in the run: its id, with its subworkflow path, item index and iteration. */
  key: string;
  stage: JobStage;
  work: WorkDefinition;
  inputs: ValueMap;
  outputs: StageOutput[];
  /**
   * Changes if the job's definition, inputs or upstream state change. Excludes limits such as `timeout` and `retries`.
   */
  fingerprint: string;
  /** Starts at 1, and counts retries, repairs and continuations after a question. */
  attempt: number;
  /** The number of retries used so far. */
  retryCount: number;
  /** The commit to start from and the workspace to use, if the run uses worktrees. */
  checkout?: { commit: string; workspaceKey: string };
  /** Set for a repair attempt, in which the agent continues from its own `commit` with `feedback` on the failure. */
  repair?: { count: number; feedback: string; commit?: string };
  /** The agent's earlier questions, with the user's answers. */
  dialogue?: { question: string; answer: string }[];
  /** Additional prompt text, which is not part of `fingerprint`. */
  background?: string;
  remainingBudgetUsd?: number;
  /** The job runs the stage's `rollback` command. */
  rollback?: boolean;
  /** The job is never executed: it represents the stage while the user answers its `ask` condition. */
  isCondition?: boolean;
  /** `sides` are in declaration order. `work` is the conflict resolver's, and runs only if `byAgent` is true. */
  merge?: { sides: MergeSide[]; byAgent: boolean };
}

/** `commit` holds the files at the end of the attempt, and `saved` is a backup ref to that commit. */
export type JobResult = { summary?: string; commit?: string; saved?: string } & (
  | { status: 'succeeded'; outputs: ValueMap }
  /** `feedback` is set if an agent can repair the failure. */
  | { status: 'failed'; reason: string; feedback?: string }
  | { status: 'waiting'; ask: InputRequest }
);

export function createFailedResult(reason: string, summary?: string): JobResult & { status: 'failed' } {
  return { status: 'failed', reason, summary };
}

/** Evaluates the expressions of a `set` stage in order. Each can read `inputs` and the earlier outputs. */
export function evaluateSet({ values }: SetAction, inputs: ValueMap, isDryRun = false): JobResult {
  const outputs: ValueMap = {};
  const lookUpValue = (name: string): Value | undefined =>
    getOwnValue(Object.hasOwn(outputs, name) ? outputs : inputs, name);
  for (const [name, expression] of values) {
    const result =
      isDryRun && isSimulated(expression, lookUpValue)
        ? { value: SIMULATED_VALUE }
        : evaluateExpression(expression, lookUpValue);
    if ('error' in result) return createFailedResult(result.error);
    outputs[name] = result.value;
  }
  return { status: 'succeeded', outputs };
}
