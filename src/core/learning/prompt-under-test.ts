import { OperationError } from '../base/errors/operation-error';
import { toNameKey } from '../base/name-key';
import type { ResourceEntry, Project } from '../project/project';
import { isRecord } from '../base/fields';
import type { StageSpan } from '../trace/trace';
import { compileWorkflow } from '../compiler/compile';
import {
  type AgentAction,
  type ShellCommand,
  type StageOutput,
  type Plan,
  type Stage,
  walkWorkDefinitions,
  getStageWork,
} from '../plan/plan';
import type { ValueMap } from '../plan/value';
import type { CaseFile } from './cases';
import { ORCHESTRATION_TARGET } from './lightning';

/** A prompt to optimize, and how to run it in a trial, which is one run on one evaluation case. */
export interface PromptUnderTest {
  entry: ResourceEntry;
  /** The agent, runner and model that run the prompt. The agent that critiques the prompt uses the same runner. */
  agentOptions: Pick<AgentAction, 'agent' | 'runner' | 'model'>;
  /** Returns the YAML data of a workflow that runs the prompt with the named `inputs`. */
  createWorkflow(inputs: string[]): { organizer?: string; stages: unknown[] };
  /** The checks of the stage that uses the prompt. They score cases from past runs. */
  checks: ShellCommand[];
  /** If set, only runs of this workflow use the prompt. */
  workflowId?: string;
  /** Lists the inputs and the starting commit of each use of the prompt among a past run's `stages`. */
  listInvocations(stages: StageSpan[]): { inputs: ValueMap; from?: string }[];
}

function compilePlans(project: Project, files = project.listResources('workflows').map(({ file }) => file)): Plan[] {
  return files.flatMap((file) => compileWorkflow(project, file).plan ?? []);
}

/**
 * Resolves `targetName` to the prompt of a task, or of an organizer: the agent that splits a fork's work and merges its
 * results. `workflowFile` limits the search to one workflow.
 */
export function resolvePromptUnderTest(
  project: Project,
  targetName: string,
  overrides: Partial<CaseFile>,
  workflowFile?: string,
): PromptUnderTest {
  const plans = compilePlans(project, workflowFile === undefined ? undefined : [workflowFile]);
  return toNameKey(targetName) === ORCHESTRATION_TARGET
    ? resolveOrganizerPrompt(project, plans)
    : resolveTaskPrompt(project, targetName, overrides, plans, workflowFile);
}

const toOutputDeclarations = (outputs: StageOutput[]): object[] =>
  outputs.map(({ name, type, description }) => ({ [name]: { type, description } }));

function resolveTaskPrompt(
  project: Project,
  task: string,
  overrides: Partial<CaseFile>,
  plans: Plan[],
  referrerFile = '',
): PromptUnderTest {
  const entry = project.findResource('tasks', task, referrerFile);
  if (!entry) {
    const names = [...project.listResources('tasks').map(({ name }) => name), ORCHESTRATION_TARGET];
    throw new OperationError('task-not-found', { name: task, candidates: names });
  }
  const isTargetTask = (name: string | undefined): boolean =>
    name !== undefined && project.findResource('tasks', name, referrerFile) === entry;
  const firstUsage = plans
    .flatMap((plan) => [...walkWorkDefinitions(plan)])
    .find(({ work: { action } }) => action.kind === 'agent' && isTargetTask(action.task));
  const { agent, runner, model, access } = (firstUsage?.work.action ?? {}) as Partial<AgentAction>;
  const agentOptions = { agent: overrides.agent ?? agent, runner, model };
  const outputs = toOutputDeclarations(overrides.outputs ?? firstUsage?.stage.outputs ?? []);
  return {
    entry,
    agentOptions,
    createWorkflow: (inputs) => ({
      stages: [{ id: 'trial', ...agentOptions, task: entry.name, access, inputs, outputs }],
    }),
    checks: firstUsage?.work.checks ?? [],
    listInvocations: (stages) =>
      stages
        .filter(({ stage }) => stage.kind === 'agent' && isTargetTask(stage.task))
        .map(({ stage }) => ({ inputs: stage.inputs ?? {}, from: stage.from })),
  };
}

/** A trial runs only the organizer's fork and join, because other stages may have side effects such as a deployment. */
function resolveOrganizerPrompt(project: Project, plans: Plan[]): PromptUnderTest {
  const hasOrganizer = (stage: Stage): boolean =>
    stage.kind === 'join' && (stage.work ?? (stage.fork && getStageWork(stage.fork))) !== undefined;
  const organizerPlans = plans.filter(({ body }) => body.some(hasOrganizer));
  const [plan] = organizerPlans;
  const join = plan?.body.find(hasOrganizer);
  const fork = join?.fork;
  if (!plan || !join || !fork) throw new OperationError('organizer-not-found', {});
  if (organizerPlans.length > 1)
    throw new OperationError('organizer-ambiguous', { workflowIds: organizerPlans.map(({ id }) => id) });
  const { agent = '' } = (getStageWork(fork) ?? getStageWork(join))?.action as AgentAction;
  const entry = project.findResource('agents', agent, plan.file);
  if (!entry) throw new OperationError('organizer-definition-missing', { agent });
  const yaml = project.readYaml(plan.file);
  const { organizer, stages } = (yaml.data as { workflow: { organizer?: string; stages: unknown[] } }).workflow;
  const containsStage = (index: number, { range }: Stage): boolean => {
    const { start, end } = yaml.getRange(['workflow', 'stages', index]);
    return start <= range.start && range.start < end;
  };
  const removePreconditions = (raw: unknown): unknown =>
    isRecord(raw) ? { ...raw, needs: undefined, condition: undefined } : raw;
  const trialStages = stages
    .filter((_, index) => containsStage(index, fork) || containsStage(index, join))
    .map(removePreconditions);
  return {
    entry,
    agentOptions: { agent },
    createWorkflow: () => ({ organizer, stages: trialStages }),
    checks: [],
    workflowId: plan.id,
    listInvocations(spans) {
      const ids = [fork.id, ...(join.kind === 'join' ? join.branches.map(({ id }) => id) : [])];
      const matchingStages = spans.filter(({ stage }) => ids.includes(stage.id)).map(({ stage }) => stage);
      const inputs = Object.fromEntries(matchingStages.flatMap((stage) => Object.entries(stage.inputs ?? {})));
      return matchingStages.length > 0 ? [{ inputs, from: matchingStages[0]?.from }] : [];
    },
  };
}
