import { Bandit, toContextKey } from './bandit';
import {
  evaluateCondition,
  evaluateExpression,
  type Expression,
  isSimulated,
  type ValueLookup,
} from '../plan/expression';
import type {
  AgentAction,
  CallStage,
  ChoiceStage,
  ConditionalStage,
  WorkerCatalog,
  EachStage,
  GroupStage,
  LoopStage,
} from '../plan/plan';
import {
  convertValue,
  type Result,
  quoteValue,
  SIMULATED_VALUE,
  type Value,
  getOwnValue,
  type ValueMap,
} from '../plan/value';
import { getStageId, type StartedEvent } from '../journal/entry';
import { createWorkerAction, parseWorkers } from './organizer';
import { getRetainedValues, resolveStageInputs, createScopeLookup, collectFrameOutputs } from './scope';
import {
  type BlockFrame,
  type ExecutionState,
  getExecution,
  openFrame,
  type StageOutcome,
  allowsSuccessors,
  recordEvent,
  type RunState,
} from './state';

/** A stage that contains other stages. */
export type CompositeStage = ConditionalStage | ChoiceStage | GroupStage | LoopStage | EachStage | CallStage;

const MAX_ITEM_COUNT = 100_000;

const createFailure = (reason: string): StageOutcome => ({ status: 'failed', reason });

/** Returns undefined in a dry run if `condition` reads a simulated value. */
export function evaluateStageCondition(
  state: RunState,
  condition: Expression,
  lookup: ValueLookup,
): Result<boolean> | undefined {
  return state.options.dryRun && isSimulated(condition, lookup) ? undefined : evaluateCondition(condition, lookup);
}

/** Opens the frames of `stage`. Returns its outcome, or undefined while it has frames to wait for. */
export function enterCompositeStage(
  state: RunState,
  execution: ExecutionState,
  stage: CompositeStage,
): StageOutcome | undefined {
  const { key } = execution;
  switch (stage.kind) {
    case 'group':
      recordEvent(state, { type: 'started', key });
      openFrame(state, stage.body, {}, execution);
      break;
    case 'loop':
      recordEvent(state, { type: 'started', key });
      startIteration(state, execution, stage, {});
      break;
    case 'conditional': {
      const decision = evaluateStageCondition(state, stage.guard, createScopeLookup(execution));
      if (decision && 'error' in decision) return createFailure(decision.error);
      recordEvent(state, { type: 'started', key, decision: decision?.value });
      for (const [armCondition, arm] of [[true, stage.ifTrue] as const, [false, stage.ifFalse] as const]) {
        if (arm.length > 0 && decision?.value !== !armCondition) openFrame(state, arm, {}, execution);
      }
      break;
    }
    case 'choice': {
      const choice = resolveChoice(state, execution, stage);
      if ('error' in choice) return createFailure(choice.error);
      recordEvent(state, { type: 'started', key, ...choice.value });
      for (const [name, body] of stage.variants)
        if ((choice.value.decision ?? name) === name) openFrame(state, body, {}, execution);
      break;
    }
    case 'each': {
      const items = stage.workerCatalog
        ? resolveWorkers(state, execution, stage.workerCatalog)
        : resolveItems(state, execution, stage);
      if ('error' in items) return createFailure(items.error);
      recordEvent(state, { type: 'started', key, items: items.value.length });
      for (const [index, { item, action }] of items.value.entries()) {
        openFrame(state, stage.body, { [stage.item]: item }, execution, `[${index}]`).workerAction = action;
      }
      break;
    }
    case 'workflow': {
      const inputs = resolveSubworkflowInputs(execution, stage);
      if ('error' in inputs) return createFailure(inputs.error);
      recordEvent(state, { type: 'started', key });
      openFrame(state, stage.plan.body, inputs.value, execution);
    }
  }
  return execution.pendingCount === 0 ? leaveCompositeStage(state, execution, stage) : undefined;
}

/**
 * Returns the outcome of `stage` after all its frames succeeded and were merged, or undefined if another iteration
 * starts.
 */
export function leaveCompositeStage(
  state: RunState,
  execution: ExecutionState,
  stage: CompositeStage,
): StageOutcome | undefined {
  const { frames } = execution;
  if (stage.kind === 'each') {
    const itemOutputs = frames.map(collectFrameOutputs);
    // An item without the output contributes null, so that each list has the same indexes as the items.
    const outputEntries = stage.outputs.map(({ name }) => [
      name,
      itemOutputs.map((values) => getOwnValue(values, name) ?? null),
    ]);
    return { status: 'succeeded', outputs: Object.fromEntries(outputEntries) as ValueMap };
  }
  const outputs: ValueMap = {};
  for (const frame of frames)
    Object.assign(outputs, stage.kind === 'loop' ? getRetainedValues(frame) : {}, collectFrameOutputs(frame));
  if (stage.kind === 'workflow') return collectSubworkflowOutputs(stage, outputs);
  return stage.kind === 'loop' ? finishIteration(state, execution, stage, outputs) : { status: 'succeeded', outputs };
}

/** Returns a failed outcome if `frames` contain a failure that no join or jump handles. */
export function findUnhandledFailure(frames: BlockFrame[]): StageOutcome | undefined {
  const causes = frames.flatMap(({ executions }) =>
    executions.filter((execution) => !allowsSuccessors(execution) && !execution.stage.join),
  );
  const primaryCause = causes.find(({ outcome }) => outcome?.status === 'failed') ?? causes[0];
  if (!primaryCause) return undefined;
  const { reason = '', loopLimit } = primaryCause.outcome ?? {};
  // The reason of a composite stage or an implied join already names the stage that failed.
  const isReasonQualified =
    (primaryCause.frames.length > 0 && primaryCause.outcome?.causes && !primaryCause.hasTimedOut) ||
    (primaryCause.stage.kind === 'join' && primaryCause.stage.implied);
  return { status: 'failed', reason: isReasonQualified ? reason : `${primaryCause.key}: ${reason}`, causes, loopLimit };
}

function startIteration(state: RunState, execution: ExecutionState, stage: LoopStage, previousOutputs: ValueMap): void {
  const iteration = (execution.iteration = (execution.iteration ?? 0) + 1);
  recordEvent(state, { type: 'turn', key: execution.key, turn: iteration });
  execution.frames = [];
  openFrame(
    state,
    stage.body,
    stage.counter ? { ...previousOutputs, [stage.counter]: iteration } : previousOutputs,
    execution,
    `#${iteration}`,
  );
}

/**
 * Ends the loop or starts its next iteration. A pending jump overrides `until`: a backward jump to this loop repeats
 * it, and any other jump exits it.
 */
function finishIteration(
  state: RunState,
  execution: ExecutionState,
  stage: LoopStage,
  outputs: ValueMap,
): StageOutcome | undefined {
  const outerLookup = createScopeLookup(execution);
  const { pendingJump } = execution.frames[0] ?? {};
  const isBackwardJump = pendingJump?.loop === stage;
  const exitCondition =
    pendingJump || !stage.until
      ? { value: !isBackwardJump }
      : evaluateStageCondition(state, stage.until, (name) =>
          Object.hasOwn(outputs, name) ? outputs[name] : outerLookup(name),
        );
  if (exitCondition && 'error' in exitCondition) {
    return {
      ...createFailure(exitCondition.error),
      causes: execution.frames.flatMap(({ failedProducers }) =>
        failedProducers.map(({ failedExecution }) => failedExecution),
      ),
    };
  }
  if (exitCondition?.value !== false) return { status: 'succeeded', outputs };
  if (execution.stopReason !== undefined) return createFailure(execution.stopReason);
  if (execution.iteration === stage.maxTurns) {
    const unmetCondition = pendingJump
      ? `The loop still jumps back to "${pendingJump.to}"`
      : `"${stage.until?.source ?? ''}" is still false`;
    return {
      ...createFailure(
        `${unmetCondition} after ${stage.maxTurns} iterations. Raise "max_turns", or resume with --rerun.`,
      ),
      loopLimit: { code: 'loop-limit', condition: pendingJump ? undefined : stage.until?.source },
    };
  }
  execution.incomingJump = pendingJump && { ...pendingJump, loop: undefined };
  startIteration(state, execution, stage, outputs);
  return undefined;
}

/**
 * Selects the stage's variant. A resume reuses the previous one unless it failed. A dry run selects none, and runs them
 * all.
 */
function resolveChoice(
  state: RunState,
  execution: ExecutionState,
  stage: ChoiceStage,
): Result<Pick<StartedEvent, 'decision' | 'context'>> {
  const { resumeCache, options } = state;
  const names = [...stage.variants.keys()];
  const previousVariant = names.find((name) => name === resumeCache.selectedVariants.get(execution.key));
  if (options.dryRun) return { value: { decision: previousVariant } };
  const contextResult = stage.context && evaluateExpression(stage.context, createScopeLookup(execution));
  if (contextResult && 'error' in contextResult) return contextResult;
  const context = contextResult && toContextKey(contextResult.value);
  return {
    value: { decision: previousVariant ?? selectVariant(state, getStageId(execution.key), names, context), context },
  };
}

function selectVariant(state: RunState, stageId: string, variants: string[], context?: string): string | undefined {
  const { variantHistory } = state.options;
  if (!variantHistory) return variants[0];
  const bandit = state.bandits.get(stageId) ?? new Bandit(getOwnValue(variantHistory, stageId) ?? []);
  state.bandits.set(stageId, bandit);
  return bandit.choose(variants, context);
}

interface IterationItem {
  item: Value;
  /** Replaces the action of the item's stage, for a worker or a required review. */
  action?: AgentAction;
}

/** Returns one item for each worker that the fork's organizer agent selected from `catalog`. */
function resolveWorkers(
  state: RunState,
  { stage, frame }: ExecutionState,
  catalog: WorkerCatalog,
): Result<IterationItem[]> {
  const selectedWorkers = stage.fork && getExecution(frame, stage.fork).outcome?.outputs?.workers;
  if (state.options.dryRun && selectedWorkers === SIMULATED_VALUE) return { value: [{ item: SIMULATED_VALUE }] };
  // Validate again: a resume reuses the selection, and a task that it names may have been deleted.
  const workers = parseWorkers(catalog, selectedWorkers);
  if ('error' in workers) return workers;
  return {
    value: workers.value.map((worker) => ({ item: worker.instructions, action: createWorkerAction(catalog, worker) })),
  };
}

function resolveItems(
  state: RunState,
  execution: ExecutionState,
  { list, reviewAction }: EachStage,
): Result<IterationItem[]> {
  const value = createScopeLookup(execution)(list.name);
  if (value === undefined) return { error: `The list "${list.name}" was never produced.` };
  if (state.options.dryRun && value === SIMULATED_VALUE) return { value: [{ item: SIMULATED_VALUE }] };
  const parsed = convertValue(value, 'json');
  const items = 'value' in parsed ? parsed.value : value;
  if (!Array.isArray(items)) return { error: `"${list.name}" must be a JSON list, but is ${quoteValue(value)}.` };
  const createAction = (item: Value): AgentAction | undefined =>
    reviewAction && { ...reviewAction, agent: (item as { agent?: string } | null)?.agent };
  if (items.length <= MAX_ITEM_COUNT) return { value: items.map((item) => ({ item, action: createAction(item) })) };
  return { error: `"${list.name}" has ${items.length} items, and the limit is ${MAX_ITEM_COUNT}.` };
}

function resolveSubworkflowInputs(execution: ExecutionState, { plan }: CallStage): Result<ValueMap> {
  const stageInputs = resolveStageInputs(execution);
  if ('error' in stageInputs) return stageInputs;
  const inputs = stageInputs.value;
  for (const { name, type, default: defaultValue } of plan.inputs) {
    const value = getOwnValue(inputs, name);
    if (value === undefined && defaultValue !== undefined) inputs[name] = defaultValue;
    // Convert only strings: any other value keeps its type.
    if (typeof value !== 'string' || value === SIMULATED_VALUE || type === 'json') continue;
    const conversion = convertValue(value, type);
    if ('error' in conversion) return { error: `The input "${name}" of "${plan.id}" ${conversion.error}.` };
    inputs[name] = conversion.value;
  }
  return { value: inputs };
}

function collectSubworkflowOutputs(stage: CallStage, producedValues: ValueMap): StageOutcome {
  const outputs: ValueMap = {};
  for (const { name } of stage.outputs) {
    const value = getOwnValue(producedValues, name);
    if (value === undefined) return createFailure(`The workflow "${stage.plan.id}" ended without producing "${name}".`);
    outputs[name] = value;
  }
  return { status: 'succeeded', outputs };
}
