import { MERGE_RESULTS_PROMPT, SPLIT_WORK_PROMPT } from '../agent/builtin-prompts';
import type { YamlPath } from '../base/yaml';
import { readNames } from './declarations';
import {
  type WorkerCatalog,
  type EachStage,
  type ForkStage,
  type JoinStage,
  type LocatedName,
  type Stage,
  type StageBase,
  createStageBase,
} from '../plan/plan';
import type { WorkflowContext } from './read-stages';
import { organizerKeys, type StageFields } from './schema';

/**
 * Returns the stage's organizer, or else the workflow's: the agent that splits a fork's work and merges a join's
 * results.
 */
function readOrganizer(
  { reader, organizer }: WorkflowContext,
  path: YamlPath,
  fields: StageFields,
): LocatedName | undefined {
  return readNames(reader, [...path, 'organizer'], fields.organizer)[0] ?? organizer;
}

/**
 * Reads a fork. Its branches are either listed in `workers` or `parallel_tasks`, or selected by the organizer at run
 * time.
 */
export function readFork(context: WorkflowContext, path: YamlPath, fields: StageFields, base: StageBase): ForkStage {
  const { project, reader, workReader } = context;
  const getKeyRange = (key: string): LocatedName['range'] => reader.yaml.getRange([...path, key], 'key');
  const fork: ForkStage = { ...base, note: fields.organizer_decision ?? base.note, kind: 'fork' };
  if ('workers' in fields || 'parallel_tasks' in fields) {
    if (fields.workers && fields.parallel_tasks)
      reader.report(getKeyRange('workers'), 'bad-value', 'Use "workers" or "parallel_tasks", not both.');
    for (const key of Object.keys(organizerKeys).filter((name) => name in fields)) {
      reader.report(
        getKeyRange(key),
        'unknown-key',
        `"${key}" is for a fork whose organizer chooses the workers. Put it on a branch.`,
      );
    }
    return fork;
  }
  const organizer = readOrganizer(context, path, fields);
  if (fields.organizer_decision === undefined) {
    reader.report(
      fork.range,
      'missing-key',
      'Add "parallel_tasks", or an "organizer_decision" for the organizer to split the work.',
    );
  } else if (!organizer) {
    reader.report(
      getKeyRange('organizer_decision'),
      'missing-key',
      'Add "organizer" to the workflow: it names the agent that decides.',
    );
  } else {
    const allowedTasks = readNames(reader, [...path, 'tasks'], fields.tasks);
    fork.workerCatalog = workReader.buildWorkerCatalog(
      allowedTasks,
      fields.max_workers ?? project.config.limits.workers,
      fields.access ?? 'write',
    );
    fork.work = {
      ...workReader.createOrganizerWork(organizer, `${SPLIT_WORK_PROMPT}\n\n${fields.organizer_decision}`),
      repairs: 1,
    };
    if (fork.workerCatalog.tasks.length === 0)
      reader.report(fork.range, 'unknown-task', 'The organizer has no tasks to choose from. Add some.');
  }
  return fork;
}

export function readBranches(
  context: WorkflowContext,
  path: YamlPath,
  fields: StageFields,
  fork: ForkStage,
  readItem: (path: YamlPath, raw: unknown) => Stage[],
): Stage[] {
  if (fork.workerCatalog) return [createWorkersStage(context, path, fields, fork, fork.workerCatalog)];
  const key = fields.workers ? 'workers' : 'parallel_tasks';
  return (fields[key] ?? []).flatMap((item, i) => {
    const stages = readItem([...path, key, i], item);
    const [firstStage] = stages;
    if (!firstStage) return [];
    // A fork that is itself a branch needs a block of its own for its join.
    const isNestedFork = firstStage.kind === 'fork' || firstStage.kind === 'join';
    const branch: Stage = isNestedFork
      ? { ...createStageBase(firstStage.range), kind: 'group', body: stages }
      : firstStage;
    branch.fork = fork;
    return [branch];
  });
}

/**
 * Creates the single branch of a fork whose organizer selects the workers. The branch runs once per worker, with that
 * worker's task.
 */
function createWorkersStage(
  { workReader }: WorkflowContext,
  path: YamlPath,
  fields: StageFields,
  fork: ForkStage,
  workerCatalog: WorkerCatalog,
): EachStage {
  const { range, inputs } = fork;
  // The outputs declared on the fork are produced by each worker.
  const outputs = fork.outputs.splice(0);
  const work = workReader.readWork(path, {}, { kind: 'agent', instructions: '', access: fields.access ?? 'write' });
  const worker: Stage = { ...createStageBase(range), inputs, outputs, kind: 'work', work };
  return {
    ...createStageBase(range),
    fork,
    workerCatalog,
    kind: 'each',
    body: [worker],
    list: { name: 'workers', range },
    item: 'assignment',
  };
}

export function readJoin(context: WorkflowContext, path: YamlPath, fields: StageFields, base: StageBase): JoinStage {
  const mergedNames = readNames(context.reader, [...path, 'organizer_merges'], fields.organizer_merges);
  const organizer = readOrganizer(context, path, fields);
  const hasOrganizerWork = organizer && mergedNames.length > 0 && base.outputs.length > 0;
  return {
    ...base,
    kind: 'join',
    // A branch may have been skipped, or have failed without failing the join.
    inputs: mergedNames.map((input) => ({ ...input, optional: true })),
    strategy: fields.merge_strategy ?? 'all_success',
    early: fields.early ?? false,
    implied: false,
    branches: [],
    work: hasOrganizerWork ? context.workReader.createOrganizerWork(organizer, MERGE_RESULTS_PROMPT) : undefined,
  };
}
