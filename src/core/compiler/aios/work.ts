import { stringify } from 'yaml';
import { createWarning } from '../../base/diagnostic';
import { parseDuration } from '../../base/duration';
import { isRecord } from '../../base/fields';
import { formatSuggestion } from '../../base/suggest';
import type { TranslatedNode, TranslationContext } from './translated-node';
import { getNodeEntries, listNodeItems, toScalarText, AiosStep, type SourceNode } from './steps';
import { listNamedItems, PLACEHOLDER_PATTERN, type StepOutput, type OutputScope, type ValueResolver } from './values';
import { listNames } from '../../base/lists';
import type { Project } from '../../project/project';
import { parseCount } from './control';

/** The agent stage that a step translates to. */
export interface TranslatedWork {
  stage: TranslatedNode;
  /** The stage's outputs, as later steps reference them. */
  stepOutputs: StepOutput[];
  /** The `outputs` map of `stage`, which later conditions may extend. */
  outputs: StepOutput['outputs'];
  /** Approval stages that run before `stage`. */
  stopStages: TranslatedNode[];
}

interface TaskReference {
  name: string;
  node: SourceNode;
}

/** Matches the keys that are of no use in the agent's prompt. */
const OMITTED_KEY_PATTERN = /^(id|step|phase|meta|duration(_estimate)?|estimated_(time|duration))$/;
/** The workflow-level keys that are copied into every agent's prompt. */
const WORKFLOW_CONTEXT_KEYS = [
  'name',
  'description',
  'config',
  'veto_conditions',
  'guardrails',
  'constraints',
  'rules',
];

/** Converts `tasks/x.md`, `./squads/a/tasks/x.md` and `*x` to the task name `x`. */
export const normalizeTaskName = (rawName: string): string => rawName.replace(/^(.*\/)?tasks\/|^\*|\.md$/gi, '');

/**
 * Returns the agents that `step` names. A top-level step without any uses the workflow's agent. A nested step uses one
 * agent of its phase: the one whose persona mentions the step's task, else the one at the step's index, else the first.
 */
export function resolveStepAgents(step: AiosStep, project: Project): SourceNode[] {
  const node = step.peekKey('agent', 'agents', 'executor');
  // If the agents have descriptions or assistants, the key stays unconsumed so that it appears in the prompt.
  const hasOnlyNames = listNodeItems(node).every(({ value }) => !isRecord(value));
  if (hasOnlyNames) step.consumeKey('agent', 'agents', 'executor');
  const agentNodes = listNodeItems(node).flatMap((agentNode) => {
    const keys = getNodeEntries(agentNode);
    return isRecord(agentNode.value)
      ? listNodeItems(['primary', 'lead', 'agent', 'id', 'name'].map((key) => keys.get(key)).find(Boolean))
      : agentNode;
  });
  const { parent } = step;
  if (agentNodes.length > 0 || !parent) return agentNodes;
  if (!parent.parent)
    return listNodeItems(parent.peekKey('agent', 'entry_agent', 'orchestrator')).filter(({ value }) =>
      toScalarText(value),
    );
  const phaseAgents = resolveStepAgents(parent, project);
  const task = normalizeTaskName(step.getText('task', 'task_file') ?? '');
  const includesTask = ({ value }: SourceNode): boolean => {
    const persona = project.findResource('agents', String(value).replace(/^@/, ''), '');
    return task !== '' && persona !== undefined && project.readText(persona.file).includes(task);
  };
  const agentAtSameIndex =
    phaseAgents.length === parent.children.length ? phaseAgents[parent.children.indexOf(step)] : undefined;
  return [
    (phaseAgents.length > 1 ? phaseAgents.find(includesTask) : undefined) ?? agentAtSameIndex ?? phaseAgents[0] ?? [],
  ].flat();
}

export class WorkTranslator {
  constructor(
    private readonly context: TranslationContext,
    private readonly values: ValueResolver,
  ) {}

  /** Translates `step` to an agent stage. `parallelOutputs` are the outputs of the steps that may run concurrently. */
  translateWork(
    step: AiosStep,
    id: string,
    agent: SourceNode | undefined,
    scope: OutputScope,
    parallelOutputs: OutputScope,
  ): TranslatedWork {
    const { context, values } = this;
    const stopStages: TranslatedNode[] = [];
    let persona =
      toScalarText(agent?.value) && values.substituteSettings(toScalarText(agent?.value) ?? '').replace(/^@/, '');
    if (agent && persona?.includes('{')) {
      stopStages.push(
        context.createStopStage(
          step,
          agent,
          `The agent "${persona}" is not named until it runs, so "${id}" would have no persona.`,
        ),
      );
      persona = undefined;
    }
    const task = this.resolveTask(step, stopStages);
    const timeout = this.readTimeout(step, stopStages);
    const retryKeys = ['retries', 'retry', 'max_retries', 'retry_max'];
    const retries = parseCount(step.peekKey(...retryKeys), values);
    if (retries !== undefined) step.consumeKey(...retryKeys);
    const inputs = this.resolveInputs(step, scope);
    const outputs: StepOutput['outputs'] = {};
    const stepOutputs = this.listDeclaredOutputs(step).map(([rawName, declaration]) =>
      values.declareOutput(step, outputs, rawName, declaration, parallelOutputs),
    );
    // The advisor assumes that a stage without an `inputs` list may read any file.
    const listsInputs = inputs.length > 0 || step.peekKey('creates') !== undefined;
    const stage = context.createNode(
      step.node,
      {
        id,
        name: step.getText('name', 'phase_name'),
        agent: persona,
        task: task?.name,
        timeout,
        retries,
        inputs: listsInputs ? inputs : undefined,
        outputs,
      },
      { agent, task: task?.node },
    );
    return { stage, stepOutputs, outputs, stopStages };
  }

  /**
   * Builds the agent's instructions from the unconsumed keys of `step`, so it must be called after all other readers.
   */
  buildInstructions(step: AiosStep, hints: string[]): string {
    const { context, values } = this;
    const renderEntries = (keys: [string, SourceNode][]): string =>
      values
        .substituteSettings(
          stringify(Object.fromEntries(keys.map(([key, { value }]) => [key, value])), {
            lineWidth: 0,
            aliasDuplicateObjects: false,
          }),
        )
        .trim();
    const listPromptEntries = (sourceStep: AiosStep): [string, SourceNode][] =>
      sourceStep.unconsumedEntries.filter(([key]) => !OMITTED_KEY_PATTERN.test(key));
    const workflowEntries = [...context.root.keys].filter(([key]) => WORKFLOW_CONTEXT_KEYS.includes(key));
    const parts: [string, [string, SourceNode][]][] = [
      ['Your step says', listPromptEntries(step)],
      ...step.ancestry
        .slice(1, -1)
        .reverse()
        .map((phase): (typeof parts)[number] => [`It is part of "${phase.id}"`, listPromptEntries(phase)]),
      ['The workflow is', workflowEntries],
    ];
    const text = parts.flatMap(([heading, keys]) => (keys.length > 0 ? `${heading}:\n\n${renderEntries(keys)}` : []));
    return [
      `Do the step "${step.id}" of a workflow, and no other.`,
      ...text,
      ...hints,
      ...(step.peekKey('elicit')?.value === true
        ? ['This step is worked out with a person. Where it needs their choice, end with a question.']
        : []),
      ...(step.peekKey('checkpoint', 'veto_conditions', 'gate')
        ? ['End as done only if its gate is met. If a veto applies, end with a question.']
        : []),
      ...(text.some((part) => /\{\w/.test(part))
        ? ['A name in braces stands for your input of that name, where you have one.']
        : []),
    ].join('\n\n');
  }

  /**
   * Returns the task file that `step` names. If `task` or `task_file` names a missing one, reports it and appends an
   * approval to `stopStages`.
   */
  private resolveTask(step: AiosStep, stopStages: TranslatedNode[]): TaskReference | undefined {
    const { project, original, diagnostics, references } = this.context;
    const toTaskReferences = (taskNode: SourceNode | undefined): TaskReference[] => {
      const text = toScalarText(taskNode?.value);
      return taskNode && text ? [{ name: normalizeTaskName(text), node: taskNode }] : [];
    };
    // `uses` and `action` may instead name a template, or be prose.
    const existingTask = ['task_file', 'task', 'uses', 'action']
      .flatMap((key) => toTaskReferences(step.peekKey(key)))
      .find(({ name }) => project.findResource('tasks', name, original.file));
    const [missingTask] = toTaskReferences(step.peekKey('task_file', 'task'));
    if (existingTask || !missingTask || /\s/.test(missingTask.name)) return existingTask;
    const { name, node } = missingTask;
    const range = original.getRange(node.path);
    const hint = formatSuggestion(
      name,
      project.listResources('tasks').map((entry) => entry.name),
    );
    references.push({ kind: 'task', name, range });
    diagnostics.push(
      createWarning(range, 'unknown-task', `No task is named "${name}", so the run stops here to ask.${hint}`),
    );
    const message = `No task is named "${name}". Run "${step.id}" from its description alone?`;
    stopStages.push(
      this.context.createNode(node, { id: this.context.reserveId(`${step.id}-ask`), type: 'approval', message }),
    );
    return undefined;
  }

  /** Returns the step's timeout as a duration such as `30m`. If it is invalid, appends an approval to `stopStages`. */
  readTimeout(step: AiosStep, stopStages: TranslatedNode[]): string | undefined {
    const node = step.consumeKey('timeout', 'timeout_ms', 'timeout_seconds', 'timeout_minutes');
    if (!node) return undefined;
    const text = this.values
      .substituteSettings(toScalarText(node.value) ?? '')
      .replace(/\s*(m|s|h)(inute|econd|our)s?\b/gi, '$1');
    // AIOS timeouts are in milliseconds. The unit of a number below 10,000 is ambiguous.
    const unit = /_(ms|s|m)[a-z]*$/.exec(String(node.path.at(-1)))?.[1] ?? (Number(text) >= 10_000 ? 'ms' : '');
    const duration = /^\d+$/.test(text) ? text + unit : text;
    if (parseDuration(duration) !== undefined) return duration;
    stopStages.push(
      this.context.createStopStage(
        step,
        node,
        `"timeout" is "${text}", which has no unit that Batuta knows, so the usual limit would hold.`,
      ),
    );
    return undefined;
  }

  /** Returns the inputs of `step`. All are optional, because a producing step may have been skipped. */
  private resolveInputs(step: AiosStep, scope: OutputScope): TranslatedNode[] {
    const { values } = this;
    const declaredInputs = ['requires', 'inputs', 'input', 'updates', 'depends_on'].flatMap((key) =>
      listNamedItems(step.peekKey(key)),
    );
    const resolvePlaceholders = (text: string, mayBeNew: boolean): (string | undefined)[] =>
      [...values.substituteSettings(text).matchAll(PLACEHOLDER_PATTERN)].map(([, path = '', fallback]) =>
        values.resolve(scope, path, { fallback, mayBeNew: mayBeNew || /^inputs?\./.test(path) }),
      );
    const names = [
      ...declaredInputs.flatMap(({ name, detail }) => {
        const source = toScalarText(isRecord(detail) ? detail.from : detail) ?? name;
        const stepOutputs =
          [source, name]
            .map((candidateName) => values.findOutputs(scope, candidateName))
            .find(({ length }) => length > 0) ?? [];
        return [
          ...(stepOutputs.length > 0 ? listNames(stepOutputs) : [values.resolve(scope, source)]),
          ...resolvePlaceholders(source, true),
        ];
      }),
      // Prose may contain unrelated braces, so only placeholders that resolve to an existing name count.
      ...['notes', 'description', 'action', 'creates'].flatMap((key) =>
        resolvePlaceholders(step.getText(key) ?? '', key === 'action'),
      ),
    ];
    return [...new Set(names)].flatMap((name) => (name ? [{ [name]: { optional: true } }] : []));
  }

  /** Returns the name and declaration of each entry in `creates` and `outputs`, except those marked as optional. */
  private listDeclaredOutputs(step: AiosStep): [string, TranslatedNode][] {
    const isOptional = ({ name, detail }: ReturnType<typeof listNamedItems>[number]): boolean =>
      /\((optional|if |se )/i.test(name) || (isRecord(detail) && detail.optional === true);
    const listRequiredNames = (...keys: string[]): ReturnType<typeof listNamedItems> =>
      listNamedItems(step.peekKey(...keys)).filter((declaration) => !isOptional(declaration));
    const isFile = (name: string): boolean => /^[\w./-]+\.[a-z]{1,5}$/i.test(name);
    return [
      ...listRequiredNames('creates').map(({ name }): [string, TranslatedNode] => [
        name,
        isFile(name) ? { type: 'file', description: `Where you wrote ${name}.` } : { description: `Where ${name} is.` },
      ]),
      ...listRequiredNames('outputs', 'output').map(({ name, detail }): [string, TranslatedNode] => {
        const description =
          toScalarText(detail) ??
          new AiosStep({ value: detail, path: [] }).getText('description') ??
          (/\.\w/.test(name) ? `Where you wrote ${name}.` : undefined);
        return [name, description === undefined ? {} : { description }];
      }),
    ];
  }
}
