import * as z from 'zod/mini';
import { isolationSchema } from '../project/config';
import {
  commandSchema,
  commandListSchema,
  createIntegerSchema,
  durationSchema,
  type ParsedFields,
  booleanSchema,
  isRecord,
  scalarOrListSchema,
  scalarSchema,
  textSchema,
} from '../base/fields';
import { VALUE_TYPES } from '../plan/value';

/** Ids and value names become file names, so they contain no path separator and never start with a dot. */
export const NAME_PATTERN = /^(?!__proto__$)[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,99}$/u;
export const NAME_RULE = 'Use up to 100 letters, digits, "_", "-" and ".", starting with a letter or digit.';

const map = z.record(z.string(), z.unknown(), 'a map of names');
const list = z.array(z.unknown(), 'a list of stages, each starting with "- "');
const stages = list.check(z.minLength(1, 'a list of at least one stage'));
export const declarations = z.union([z.string(), z.array(z.unknown()), map], 'a list or a map of names');
export const valueType = z.enum(VALUE_TYPES);

export const STAGE_TYPES = ['fork', 'join', 'conditional', 'loop', 'approval'] as const;

const access = z.enum(['read', 'write']);
const commonKeys = { id: scalarSchema, name: textSchema, description: textSchema, needs: scalarOrListSchema };
const typedKeys = { type: z.enum(STAGE_TYPES), ...commonKeys };
const jumpKeys = {
  ask: textSchema,
  goto: z.union([scalarSchema, map, z.array(z.unknown())], 'a stage or a list of jumps'),
  on_failure: z.union([scalarSchema, map], 'a stage or a jump'),
  on_skip: scalarSchema,
};
export const jumpShape = { when: scalarSchema, to: scalarSchema, fail: textSchema, max: createIntegerSchema(1) };
const executionKeys = {
  ...jumpKeys,
  condition: scalarSchema,
  continue_on_error: booleanSchema,
  timeout: durationSchema,
  for_each: textSchema,
  as: textSchema,
};
const dataKeys = { inputs: declarations, outputs: declarations };
const workKeys = {
  ...commonKeys,
  ...executionKeys,
  ...dataKeys,
  retries: createIntegerSchema(0),
  idempotent: booleanSchema,
  checks: commandListSchema,
  rollback: commandSchema,
};

const agentKeys = { agent: textSchema, task: textSchema, runner: textSchema, model: textSchema };
const VARIANTS_EXPECTATION = 'a list of two or more variants';
const variantKeys = {
  variants: z.array(z.unknown(), VARIANTS_EXPECTATION).check(z.minLength(2, VARIANTS_EXPECTATION)),
  context: scalarSchema,
};

/** The keys that a variant may override. */
export const variantShape = { id: scalarSchema, ...agentKeys, workflow: textSchema };

/** The keys of a fork whose organizer chooses the workers. */
export const organizerKeys = {
  organizer: textSchema,
  tasks: scalarOrListSchema,
  max_workers: createIntegerSchema(1),
  access,
  ...dataKeys,
};

/** The schemas of the keys that each form of stage accepts. */
export const stageShapes = {
  command: { run: commandSchema, ...workKeys },
  agent: {
    ...agentKeys,
    instructions: textSchema,
    access,
    repairs: createIntegerSchema(0),
    ...variantKeys,
    ...workKeys,
  },
  approval: {
    ...typedKeys,
    message: textSchema,
    inputs: declarations,
    condition: scalarSchema,
    continue_on_error: booleanSchema,
    ...jumpKeys,
  },
  card: {
    card: z.enum(['hand-in', 'consults', 'verdict']),
    ...commonKeys,
    condition: scalarSchema,
    timeout: durationSchema,
  },
  set: { set: map, ...commonKeys, ...executionKeys },
  workflow: { workflow: textSchema, ...variantKeys, ...commonKeys, ...executionKeys, ...dataKeys },
  group: { stages, ...commonKeys, ...executionKeys },
  loop: {
    ...typedKeys,
    stages,
    until: scalarSchema,
    max_turns: createIntegerSchema(1),
    counter: textSchema,
    ...executionKeys,
  },
  conditional: {
    ...typedKeys,
    condition: scalarSchema,
    if_true: list,
    if_false: list,
    continue_on_error: booleanSchema,
  },
  fork: {
    ...typedKeys,
    parallel_tasks: stages,
    workers: stages,
    organizer_decision: textSchema,
    condition: scalarSchema,
    ...organizerKeys,
  },
  join: {
    ...typedKeys,
    wait_for: scalarOrListSchema,
    merge_strategy: z.enum(['all_success', 'any_success', 'majority']),
    early: booleanSchema,
    timeout: durationSchema,
    organizer: textSchema,
    organizer_merges: scalarOrListSchema,
    outputs: declarations,
    continue_on_error: booleanSchema,
  },
};

export type StageForm = keyof typeof stageShapes;

/**
 * Maps a distinguishing key to its stage form, for stages without `type`. If several are present, the first listed
 * wins.
 */
export const FORM_KEYS: Record<string, StageForm> = {
  run: 'command',
  task: 'agent',
  agent: 'agent',
  instructions: 'agent',
  set: 'set',
  card: 'card',
  workflow: 'workflow',
  until: 'loop',
  stages: 'group',
  parallel_tasks: 'fork',
  workers: 'fork',
  if_true: 'conditional',
  if_false: 'conditional',
  // A stage with only `goto` is an empty `set` stage.
  goto: 'set',
};

export function inferStageForm(raw: Record<string, unknown>): StageForm | undefined {
  for (const key in FORM_KEYS) if (key in raw) return FORM_KEYS[key];
  return undefined;
}

export const REQUIRED_KEYS: Partial<Record<StageForm, string[]>> = {
  command: ['run'],
  card: ['card'],
  workflow: ['workflow'],
  group: ['stages'],
  loop: ['stages'],
  conditional: ['condition'],
};

/** Each of these forms requires any one of its keys. If all are missing, the first is reported. */
export const ONE_OF_KEYS: Partial<Record<StageForm, string[]>> = {
  agent: ['task', 'instructions'],
  set: ['set', 'goto'],
};

export function listRequiredKeys(form: StageForm, raw: unknown): string[] {
  const keys = ONE_OF_KEYS[form];
  if (!keys) return REQUIRED_KEYS[form] ?? [];
  return keys.some((key) => isRecord(raw) && raw[key]) ? [] : keys.slice(0, 1);
}

/** Converts the union `A | B` to the intersection `A & B`. */
type Intersection<U> = (U extends unknown ? (part: U) => void : never) extends (all: infer I) => void ? I : never;
/** The fields that a stage of any form may have. */
export type StageFields = ParsedFields<Intersection<(typeof stageShapes)[StageForm]>>;

export const fileShape = { workflow: map };

export const workflowShape = {
  id: scalarSchema,
  name: textSchema,
  description: textSchema,
  version: scalarSchema,
  organizer: textSchema,
  isolation: isolationSchema,
  inputs: declarations,
  stages,
};

export const declarationShapes = {
  input: { optional: booleanSchema },
  output: { type: valueType, description: textSchema, one_of: scalarOrListSchema },
  runInput: { type: valueType, default: z.unknown(), optional: booleanSchema, description: textSchema },
};
