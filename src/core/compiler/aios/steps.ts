import { isRecord, listItemsWithPaths } from '../../base/fields';
import type { YamlPath } from '../../base/yaml';
import { toSafeId } from '../../plan/stage-ids';
import { END_TARGET } from '../../plan/plan';

/** A value in the original file, with its YAML path. */
export interface SourceNode {
  value: unknown;
  path: YamlPath;
}

/** The keys that may hold a workflow's steps, in order of precedence. */
const ROOT_LIST_KEYS = ['sequence', 'phases', 'steps', 'tasks', 'agent_sequence'];
/** The keys that may hold the children of a step. */
const NESTED_LIST_KEYS = [
  'sub_phases',
  'phases',
  'steps',
  'tasks',
  'sequence',
  'sub_steps',
  'parallel',
  'parallel_steps',
  'parallel_tasks',
];
const MAX_STEP_DEPTH = 20;

export const toScalarText = (value: unknown): string | undefined =>
  typeof value === 'string' || typeof value === 'number'
    ? String(value).trim().normalize('NFC') || undefined
    : undefined;

/** Strips case and separators, so that `QA Review`, `qa-review` and `qa_review` compare equal. */
export const normalizeStepName = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');

export function getNodeEntries({ value, path }: SourceNode): Map<string, SourceNode> {
  return new Map(
    Object.entries(isRecord(value) ? value : {}).map(([key, part]) => [key, { value: part, path: [...path, key] }]),
  );
}

export function listNodeItems(node: SourceNode | undefined): SourceNode[] {
  return node ? listItemsWithPaths(node.path, node.value ?? undefined).map(([path, value]) => ({ path, value })) : [];
}

/** A step or a phase of an AIOS workflow. Tracks which keys were consumed, so that no key is silently dropped. */
export class AiosStep {
  /** The stage id, which `readSteps` assigns. It stays '' for the root. */
  id = '';
  children: AiosStep[] = [];
  /** True if the children are declared under a `parallel…` key. */
  isFork = false;
  readonly keys: Map<string, SourceNode>;
  private readonly consumedKeys = new Set<string>();

  /** `label` is the step's key, if the steps are declared as a map. */
  constructor(
    readonly node: SourceNode,
    readonly parent?: AiosStep,
    public label?: string,
  ) {
    // Normalizes keys: `Agent` and `depends-on` become `agent` and `depends_on`.
    this.keys = new Map(
      [...getNodeEntries(node)].map(([key, childNode]) => [
        key.replace(/(?<=[a-z])(?=[A-Z])|-/g, '_').toLowerCase(),
        childNode,
      ]),
    );
  }

  /** Returns the node of the first of `keys` that has a non-null value. */
  peekKey(...keys: string[]): SourceNode | undefined {
    return keys
      .map((key) => this.keys.get(key))
      .find((childNode) => childNode !== undefined && childNode.value !== null);
  }

  /** Like `peekKey`, and marks the matching key as consumed. */
  consumeKey(...keys: string[]): SourceNode | undefined {
    const matchingNode = this.peekKey(...keys);
    for (const [key, childNode] of this.keys) if (childNode === matchingNode) this.consumedKeys.add(key);
    return matchingNode;
  }

  getText(...keys: string[]): string | undefined {
    return keys.map((key) => toScalarText(this.peekKey(key)?.value)).find(Boolean);
  }

  isConsumed(key: string): boolean {
    return this.consumedKeys.has(key);
  }

  get unconsumedEntries(): [string, SourceNode][] {
    return [...this.keys].filter(([key, { value }]) => !this.consumedKeys.has(key) && value !== null);
  }

  /** The normalized names by which other steps may reference this step. */
  get names(): string[] {
    return [this.getText('id'), this.label, this.getText('step'), this.getText('name'), this.id].flatMap((name) =>
      name ? normalizeStepName(name) : [],
    );
  }

  /** The enclosing steps, outermost first, followed by this step. */
  get ancestry(): AiosStep[] {
    return [...(this.parent?.ancestry ?? []), this];
  }

  get isEnd(): boolean {
    return this.keys.has('workflow_end') || this.getText('meta') === 'end';
  }

  *walkSteps(): Generator<AiosStep> {
    yield this;
    for (const child of this.children) yield* child.walkSteps();
  }
}

/**
 * Returns a root step that contains every step, with the keys inside and beside `workflow:`. Returns undefined if
 * `data` has no steps.
 */
export function readSteps(data: unknown, isTask: (name: string) => boolean): AiosStep | undefined {
  const root = new AiosStep({ value: data, path: [] });
  for (const [key, childNode] of new AiosStep(root.consumeKey('workflow') ?? { value: {}, path: [] }).keys)
    root.keys.set(key, childNode);
  const lists = ROOT_LIST_KEYS.map((key) => ({ key, steps: readChildSteps(root, key, isTask) }));
  if (!root.peekKey('sequence')) lists.push({ key: 'sequence', steps: readNamedSequences(root, isTask) });
  const primaryList = lists.find(({ steps }) => steps.some(hasWork));
  if (!primaryList) return undefined;
  const otherLists = lists.filter((list) => list !== primaryList);
  root.consumeKey(primaryList.key);
  root.children = primaryList.steps;
  if (primaryList.key === 'agent_sequence')
    for (const { keys, node } of primaryList.steps) if (keys.delete('action')) keys.set('agent', node);
  for (const { key, steps } of otherLists) if (mergeStepDetails(root, steps)) root.consumeKey(key);
  const usedNames = new Set([END_TARGET]);
  for (const step of [...root.walkSteps()].slice(1)) {
    const [agent, action] = [
      step.getText('agent', 'executor'),
      step.getText('task', 'action', 'creates', 'updates', 'validates'),
    ];
    const name =
      step.getText('id') ??
      step.label ??
      step.getText('step', 'name') ??
      ([agent, action].filter(Boolean).join('-') || step.getText('meta'));
    step.id = reserveUniqueName(usedNames, toStepId(name ?? 'step'));
  }
  return root;
}

/** Reads the `…_sequence` lists of a BMAD file. There is one per project type, and the user selects one. */
function readNamedSequences(root: AiosStep, isTask: (name: string) => boolean): AiosStep[] {
  const sequences = [...root.keys].filter(
    ([key, { value }]) => /(?<!^agent)_sequence$/.test(key) && Array.isArray(value),
  );
  return sequences.map(([key, node]) => {
    const step = readStep(node, root, key, isTask);
    if (sequences.length > 1)
      step.keys
        .set('condition', { ...node, value: 'it is the one to follow' })
        .set('next', { ...node, value: END_TARGET });
    return step;
  });
}

/** Converts `name` to a stage id of at most 60 characters, without `.md` or leading and trailing punctuation. */
export function toStepId(name: string): string {
  return (
    toSafeId(name.replace(/\.md$/i, ''))
      .slice(0, 60)
      .replace(/^[^\p{L}\p{N}]+|[-.]+$/gu, '') || 'step'
  );
}

/** The last suffix used for each stem, so that many steps with one name do not each count up from 1. */
const lastSuffixCache = new WeakMap<Set<string>, Map<string, number>>();

/** Returns `stem`, with a numeric suffix if it is in `usedNames`, and adds the result to that set. */
export function reserveUniqueName(usedNames: Set<string>, stem: string, separator = '-'): string {
  const lastSuffixes = lastSuffixCache.get(usedNames) ?? new Map<string, number>();
  let [name, suffix] = [stem, lastSuffixes.get(stem) ?? 1];
  while (usedNames.has(name)) name = `${stem}${separator}${++suffix}`;
  lastSuffixCache.set(usedNames, lastSuffixes.set(stem, suffix));
  usedNames.add(name);
  return name;
}

const EXECUTOR_KEYS = ['agent', 'agents', 'executor', 'task', 'task_file', 'uses', 'workflow', 'script'];
const WORK_KEYS = [...EXECUTOR_KEYS, 'action', 'notes', 'description', 'command'];

/** Returns false for a phase that is only a title, or a preset that only names steps. */
function hasWork(step: AiosStep): boolean {
  return step.children.length > 0 || step.peekKey(...WORK_KEYS) !== undefined;
}

/**
 * Some files list their steps twice, briefly and in detail. Copies missing keys from `details` into the matching
 * children of `root`, and returns whether every executable detail matched.
 */
function mergeStepDetails(root: AiosStep, details: AiosStep[]): boolean {
  const executableDetails = details.filter(
    (detail) => detail.children.length > 0 || detail.peekKey('agent', 'agents', 'executor', 'task', 'task_file'),
  );
  const matchingSteps = executableDetails.map((detail) =>
    root.children.find((step) => step.names.some((name) => detail.names.includes(name))),
  );
  for (const [i, matchingStep] of matchingSteps.entries()) {
    if (matchingStep) matchingStep.label ??= executableDetails[i]?.label;
    for (const [key, childNode] of executableDetails[i]?.keys ?? [])
      if (matchingStep && !matchingStep.keys.has(key) && !(key === 'on_success' && matchingStep.keys.has('next')))
        matchingStep.keys.set(key, childNode);
  }
  return matchingSteps.every(Boolean);
}

function readChildSteps(parent: AiosStep, key: string, isTask: (name: string) => boolean): AiosStep[] {
  const list = parent.peekKey(key);
  if (!list || parent.ancestry.length > MAX_STEP_DEPTH) return [];
  const items = isRecord(list.value)
    ? [...getNodeEntries(list)]
    : Array.isArray(list.value)
      ? listNodeItems(list).map((childNode) => [undefined, childNode] as const)
      : [];
  // A list of sentences is an instruction, and not a list of steps.
  const isStep = ({ value }: SourceNode): boolean =>
    isRecord(value) || Array.isArray(value) || (typeof value === 'string' && (!parent.parent || isTask(value)));
  if (!items.some(([, childNode]) => isStep(childNode))) return [];
  return items
    .filter(([, { value }]) => value !== null)
    .map(([label, childNode]) => readStep(childNode, parent, label, isTask));
}

function readStep(
  node: SourceNode,
  parent: AiosStep,
  label: string | undefined,
  isTask: (name: string) => boolean,
): AiosStep {
  const entries = [...getNodeEntries(node)];
  const [name, innerNode] = entries[0] ?? [];
  // A map with a single key may be a step and its label, as in `- review: { agent: qa }`.
  const isNamed =
    entries.length === 1 &&
    typeof innerNode?.value === 'object' &&
    innerNode.value !== null &&
    !NESTED_LIST_KEYS.includes(name ?? '') &&
    !/^(agents|checkpoint|routes|condition_check)$/.test(name ?? '');
  if (isNamed && label === undefined) return readStep(innerNode, parent, name, isTask);
  // A first key without a value is the step's label, as in `- workflow_end:` followed by sibling keys.
  const step = new AiosStep(node, parent, label ?? (innerNode?.value === null ? name : undefined));
  if (typeof node.value === 'string') step.keys.set(isTask(node.value) ? 'task' : 'action', node);
  if (Array.isArray(node.value)) step.keys.set('steps', node);
  // Agents that each have a task of their own are steps.
  const agentSteps = readChildSteps(step, 'agents', () => false).filter((childNode) =>
    childNode.peekKey('task', 'task_file', 'tasks', 'action'),
  );
  for (const childNode of agentSteps)
    childNode.keys.set(
      'agent',
      childNode.peekKey('agent', 'id', 'name') ?? { ...childNode.node, value: childNode.label },
    );
  if (agentSteps.length > 0 && agentSteps.length === Object.keys(step.peekKey('agents')?.value ?? []).length) {
    step.keys.delete('agents');
    step.children.push(...agentSteps);
  }
  for (const key of NESTED_LIST_KEYS) {
    const children = readChildSteps(step, key, isTask);
    if (children.length === 0 || !children.some((child) => child.keys.size > 0)) continue;
    step.consumeKey(key);
    step.children.push(...children);
    step.isFork ||= key.startsWith('parallel');
  }
  return step;
}

/** Matches the keys that only order or connect steps, and so describe no work. */
const NON_CONTENT_KEY_PATTERN =
  /^(depends_on|requires|inputs?|checkpoint|gate|on_|next|condition|target|parallel_with|tags)/;

/** Returns whether `step` is a heading, a guidance note or an end marker, and so has no work. */
export function isNoteStep(step: AiosStep): boolean {
  const executor = step.peekKey(...EXECUTOR_KEYS, 'creates', 'outputs', 'routes') ?? step.children[0];
  const hasContent = [...step.keys].some(
    ([key, { value }]) => value && typeof value === 'object' && !NON_CONTENT_KEY_PATTERN.test(key),
  );
  const hasInstructions = step.peekKey('action', 'steps', 'tasks', 'notes') !== undefined || hasContent;
  const isMarker = step.isEnd || step.peekKey('meta') !== undefined || /guidance$|^repeat_/.test(step.label ?? '');
  // A numbered phase with only a description is a heading.
  const isDescribed =
    step.peekKey('phase') === undefined && step.peekKey('description', 'command', 'run') !== undefined;
  return !executor && (isMarker || !(hasInstructions || isDescribed));
}

export function isParallel(step: AiosStep): boolean {
  const hasParallelMode = ['execution', 'mode', 'type', 'execution_mode'].some((key) =>
    /^parallel/i.test(step.getText(key) ?? ''),
  );
  return hasParallelMode || step.peekKey('parallel')?.value === true;
}
