import type { ValueLookup } from '../plan/expression';
import { listSetVariables, isPredecessor, getStageWork } from '../plan/plan';
import { CODEBASE_INPUT, type Result, type Value, getOwnValue, type ValueMap } from '../plan/value';
import type { BlockFrame, ExecutionState, StageOutcome } from './state';

/** Returns the execution that contains this one, or undefined at the top level of its workflow file. */
function getEnclosingExecution({ frame }: ExecutionState): ExecutionState | undefined {
  return frame.owner?.stage.kind === 'workflow' ? undefined : frame.owner;
}

/**
 * Returns a lookup of the values visible to `execution`. Only predecessors' outputs are visible, so timing never
 * affects a value.
 */
export function createScopeLookup(execution: ExecutionState): ValueLookup {
  return (name) => {
    for (let scope: ExecutionState | undefined = execution; scope; scope = getEnclosingExecution(scope)) {
      const { stage, frame } = scope;
      const latestOutput = frame.producedValues.get(name)?.findLast(({ producer }) => isPredecessor(producer, stage));
      if (latestOutput) return latestOutput.value;
      const initialValue = getOwnValue(frame.initialValues, name);
      // A value from the previous iteration must not replace one that this iteration failed to produce.
      const isOutdated = (): boolean =>
        frame.owner?.stage.kind === 'loop' && findFailedProducers(execution, name).length > 0;
      if (initialValue !== undefined) return isOutdated() ? undefined : initialValue;
    }
    return undefined;
  };
}

/** Returns the failed predecessors of `execution` that declare the output `name`. */
export function findFailedProducers(execution: ExecutionState, name: string): ExecutionState[] {
  const failedExecutions: ExecutionState[] = [];
  for (let scope: ExecutionState | undefined = execution; scope; scope = getEnclosingExecution(scope)) {
    for (const { producer, failedExecution } of scope.frame.failedProducers)
      if (isPredecessor(producer, scope.stage) && hasOutput(failedExecution, name))
        failedExecutions.push(failedExecution);
  }
  return failedExecutions;
}

function hasOutput({ stage }: ExecutionState, name: string): boolean {
  return stage.outputs.some((output) => output.name === name);
}

/** Records a finished stage's outputs, or its failure to produce them, in its frame for its successors. */
export function publishOutputs(execution: ExecutionState, { status, outputs = {} }: StageOutcome): void {
  const { frame, stage } = execution;
  // A fork's output is its organizer's selection, which only its workers read.
  if (status === 'skipped' || stage.kind === 'fork') return;
  if (status !== 'succeeded') return void frame.failedProducers.push({ producer: stage, failedExecution: execution });
  for (const childFrame of execution.frames)
    for (const { failedExecution } of childFrame.failedProducers)
      frame.failedProducers.push({ producer: stage, failedExecution });
  for (const [name, value] of Object.entries(outputs)) {
    const earlierOutputs = frame.producedValues.get(name);
    if (earlierOutputs) earlierOutputs.push({ producer: stage, value });
    else frame.producedValues.set(name, [{ producer: stage, value }]);
  }
}

/** Returns the initial values of a loop iteration, except those that a failed stage should have replaced. */
export function getRetainedValues({ initialValues, failedProducers }: BlockFrame): ValueMap {
  return Object.fromEntries(
    Object.entries(initialValues).filter(
      ([name]) => !failedProducers.some(({ failedExecution }) => hasOutput(failedExecution, name)),
    ),
  );
}

/** Returns the last value of each output that the frame's stages produced. */
export function collectFrameOutputs({ executions }: BlockFrame): ValueMap {
  const values: ValueMap = {};
  for (const { outcome, stage } of executions)
    if (outcome?.status === 'succeeded' && stage.kind !== 'fork') Object.assign(values, outcome.outputs);
  return values;
}

/**
 * Resolves the stage's declared inputs, and the item of each enclosing `for_each`. Fails if a required input is
 * missing.
 */
export function resolveStageInputs(execution: ExecutionState): Result<ValueMap> {
  const lookup = createScopeLookup(execution);
  const inputs: ValueMap = {};
  const resolveInput = (name: string): Value | undefined => {
    const value = lookup(name);
    if (value !== undefined) inputs[name] = value;
    return value;
  };
  for (const { name, optional } of execution.stage.inputs) {
    if (resolveInput(name) !== undefined || optional || name === CODEBASE_INPUT) continue;
    return { error: `The input "${name}" was never produced. Mark it optional if the stage can do without it.` };
  }
  const action = getStageWork(execution.stage)?.action;
  if (action?.kind === 'set') for (const { name } of listSetVariables(action)) resolveInput(name);
  else
    for (let scope = getEnclosingExecution(execution); scope; scope = getEnclosingExecution(scope))
      if (scope.stage.kind === 'each') resolveInput(scope.stage.item);
  return { value: inputs };
}
