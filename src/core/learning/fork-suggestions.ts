import { computeSum } from '../base/lists';
import type { Project } from '../project/project';
import { type Diagnostic, type TextEdit, createHint } from '../base/diagnostic';
import { formatDuration } from '../base/duration';
import { formatTruncatedList } from '../base/truncate';
import { unwrapStage } from '../plan/stage-ids';
import {
  type StageBlock,
  listChildBlocks,
  listStageReads,
  type Plan,
  type Stage,
  walkStages,
  getStageWork,
} from '../plan/plan';
import { CODEBASE_INPUT, getOwnValue } from '../plan/value';
import type { DurationEstimates } from '../journal/entry';

/** Returns the stage duration estimates from the earlier runs of `workflow`. */
export type DurationLookup = (workflow: string) => DurationEstimates;

/** Returns a `could-fork` hint for each group of consecutive stages that could be the branches of a fork. */
export function suggestForks(project: Project, plan: Plan, getDurations: DurationLookup): Diagnostic[] {
  const { file } = plan;
  if (plan.isTranslated) return [];
  const jumpTargets = new Set([...walkStages(plan.body)].flatMap(({ jumps = [] }) => jumps.map(({ to }) => to?.name)));
  const text = project.readText(file);
  const groups = [plan.body, ...[...walkStages(plan.body)].flatMap(listChildBlocks)].flatMap((block) =>
    groupIndependentStages(block.filter(({ id, jumps }) => !jumps && !jumpTargets.has(id))),
  );
  const estimates = groups.length > 0 ? getDurations(plan.id) : {};
  return groups.flatMap((group) => {
    const edit = createForkEdit(text, group);
    const [firstStage] = group;
    if (!edit || !firstStage) return [];
    const stageIds = group.map(({ id }) => id);
    const savingMs = estimateSavingMs(group, estimates, project.config.limits.parallel);
    const savingText =
      savingMs === undefined
        ? `Side by side, they would take the time of one, not ${group.length}.`
        : `A fork would save about ${formatDuration(savingMs)} a run.`;
    const message = `${formatTruncatedList(stageIds, 5)} declare no input from each other. ${savingText} Check that none needs another's files.`;
    const firstLine = /^.*/.exec(text.slice(firstStage.range.start, firstStage.range.end))?.[0] ?? '';
    const range = { ...firstStage.range, end: firstStage.range.start + firstLine.length };
    const fix = { title: `Run ${formatTruncatedList(stageIds, 5)} in a fork`, edits: [edit] };
    return createHint(range, 'could-fork', message, [fix]);
  });
}

function groupIndependentStages(block: StageBlock): Stage[][] {
  const groups: Stage[][] = [];
  for (const stage of block.filter(isMovable)) {
    const group = groups.at(-1) ?? [];
    const lastStage = group.at(-1);
    const directlyFollows = lastStage?.next.length === 1 && lastStage.next[0] === stage && stage.after.length === 1;
    if (directlyFollows && group.every((earlier) => isIndependent(stage, earlier))) group.push(stage);
    else groups.push([stage]);
  }
  return groups.filter(({ length }) => length > 1);
}

/** True if `stage` may move into a fork. A stage with `needs` or `rollback` depends on its order, so it may not. */
function isMovable(stage: Stage): boolean {
  const { kind, declaredKeys = [], fork } = unwrapStage(stage);
  const actionKind = kind === 'work' ? getStageWork(unwrapStage(stage))?.action.kind : kind;
  const isOrderIntentional = declaredKeys.includes('needs') || declaredKeys.includes('rollback');
  return (
    ['agent', 'command', 'workflow', 'choice'].includes(actionKind ?? '') && !isOrderIntentional && !fork && !stage.fork
  );
}

/**
 * True if no data flows between the stages. False unless `later` declares its inputs and the outputs of `earlier` are
 * known.
 */
function isIndependent(later: Stage, earlier: Stage): boolean {
  const action = getStageWork(unwrapStage(earlier))?.action;
  const isReadOnly = action?.kind === 'agent' && action.access === 'read';
  const hasCodebaseInput = (stage: Stage): boolean =>
    unwrapStage(stage).inputs.some(({ name }) => name === CODEBASE_INPUT);
  if (
    !unwrapStage(later).declaredKeys?.includes('inputs') ||
    (earlier.outputs.length === 0 && !isReadOnly && !hasCodebaseInput(earlier))
  )
    return false;
  if (hasCodebaseInput(later) && !hasCodebaseInput(earlier) && !isReadOnly) return false;
  const listUsedNames = (stage: Stage): string[] =>
    [...walkStages([stage])].flatMap((nestedStage) =>
      [...listStageReads(nestedStage), ...nestedStage.inputs, ...nestedStage.outputs].map(({ name }) => name),
    );
  const hasDataFlow = (producer: Stage, consumer: Stage): boolean =>
    producer.outputs.some(({ name }) => listUsedNames(consumer).includes(name));
  return !hasDataFlow(earlier, later) && !hasDataFlow(later, earlier);
}

/** Returns the sequential minus the parallel duration of `group`, or undefined if a stage has no estimate. */
function estimateSavingMs(group: Stage[], estimates: DurationEstimates, slotCount: number): number | undefined {
  /** A `choice` takes the mean of its variants, and another container the sum of its stages. NaN means no estimate. */
  const estimateStageMs = (stage: Stage): number => {
    const nestedEstimates = Object.entries(estimates).filter(([id]) =>
      id.startsWith(`${stage.id}${stage.kind === 'choice' ? '.' : '/'}`),
    );
    const estimate = getOwnValue(estimates, stage.id);
    if (estimate)
      return (
        estimate.ms * Math.ceil(Math.max(1, estimate.times) / (stage.kind === 'each' ? slotCount : estimate.times || 1))
      );
    const nestedDurations = nestedEstimates.map(([, { ms }]) => ms);
    return nestedDurations.length === 0
      ? NaN
      : computeSum(nestedDurations) / (stage.kind === 'choice' ? nestedDurations.length : 1);
  };
  const stageDurations = group.map(estimateStageMs);
  const savingMs = computeSum(stageDurations) - Math.max(...stageDurations, computeSum(stageDurations) / slotCount);
  return Number.isNaN(savingMs) ? undefined : Math.round(savingMs);
}

/**
 * Returns an edit that nests `group` under a fork and preserves comments, or undefined for an unsupported YAML layout.
 */
function createForkEdit(text: string, group: Stage[]): TextEdit | undefined {
  const [firstStageStart, end] = [group[0]?.range.start ?? 0, group.at(-1)?.range.end ?? 0];
  // An alias resolves to text elsewhere in the file, which cannot be moved.
  if (group.some(({ range }, i) => range.start < (group[i - 1]?.range.end ?? 0) || text[range.start] === '*'))
    return undefined;
  const start = text.lastIndexOf('\n', firstStageStart) + 1;
  const indent = /^( *)- +$/.exec(text.slice(start, firstStageStart))?.[1];
  if (indent === undefined) {
    const isInFlowSequence = /[[,]\s*$/.test(text.slice(Math.max(0, firstStageStart - 200), firstStageStart));
    return isInFlowSequence
      ? { start: firstStageStart, end, text: `{ type: fork, parallel_tasks: [${text.slice(firstStageStart, end)}] }` }
      : undefined;
  }
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const forkHeader = `${indent}- type: fork${eol}${indent}  parallel_tasks:${eol}`;
  return { start, end, text: forkHeader + text.slice(start, end).replace(/^(?=[^\r\n])/gm, '    ') };
}
