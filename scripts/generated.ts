import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { CONFIG_KEY_DESCRIPTIONS, WORKFLOW_KEY_DESCRIPTIONS } from '../src/core/language/glossary';
import { DEFAULT_RULE_SEVERITIES } from '../src/core/project/lint-rules';
import { configShapes } from '../src/core/project/config';
import type { FieldSchemas } from '../src/core/base/fields';
import {
  declarationShapes,
  jumpShape,
  ONE_OF_KEYS,
  REQUIRED_KEYS,
  type StageForm,
  stageShapes,
  valueType,
  variantShape,
  workflowShape,
} from '../src/core/compiler/schema';

export const REPOSITORY_ROOT = path.resolve(__dirname, '..');

/**
 * Converts `shape` to a strict object schema. The parser validates one level at a time, but a JSON schema must nest.
 */
function buildObjectSchema(
  shape: FieldSchemas,
  glossary: Record<string, string>,
  required: string[] = [],
): z.ZodMiniType {
  const fields = Object.entries(shape).map(([key, schema]) => {
    if (!glossary[key]) throw new Error(`The key "${key}" is not in the glossary.`);
    const field = required.includes(key) ? z.clone(schema) : z.optional(z.nullable(schema));
    return [key, field.register(z.globalRegistry, { description: glossary[key] })];
  });
  return z.strictObject(Object.fromEntries(fields));
}

const registerSchemaId = (id: string, schema: z.ZodMiniType) => schema.register(z.globalRegistry, { id });

function buildDeclarationsSchema(id: string, shape: FieldSchemas): z.ZodMiniType {
  const map = z.record(
    z.string(),
    z.nullable(z.union([buildObjectSchema(shape, WORKFLOW_KEY_DESCRIPTIONS), ...('type' in shape ? [valueType] : [])])),
  );
  const withName = buildObjectSchema({ name: z.string(), ...shape }, WORKFLOW_KEY_DESCRIPTIONS, ['name']);
  return registerSchemaId(id, z.union([z.string(), map, z.array(z.union([z.string(), withName, map]))]));
}

function buildWorkflowSchema(): z.ZodMiniType {
  const stages = z.array(z.lazy(() => stage));
  const jump = registerSchemaId('jump', buildObjectSchema(jumpShape, WORKFLOW_KEY_DESCRIPTIONS));
  const nested: FieldSchemas = {
    ...{ stages, parallel_tasks: stages, workers: stages, if_true: stages, if_false: stages },
    variants: z.array(buildObjectSchema(variantShape, WORKFLOW_KEY_DESCRIPTIONS)).check(z.minLength(2)),
    goto: z.union([z.string(), jump, z.array(z.union([z.string(), jump]))]),
    on_failure: z.union([z.string(), jump]),
    inputs: buildDeclarationsSchema('inputs', declarationShapes.input),
    outputs: buildDeclarationsSchema('outputs', declarationShapes.output),
  };
  const buildStageSchema = (form: StageForm, required = REQUIRED_KEYS[form] ?? [], isFragment = false) => {
    const shape = Object.fromEntries(
      Object.entries(stageShapes[form]).map(([key, schema]) => [key, nested[key] ?? schema]),
    );
    const hasTypeKey = 'type' in shape && !isFragment;
    return buildObjectSchema({ ...shape, ...(hasTypeKey && { type: z.literal(form) }) }, WORKFLOW_KEY_DESCRIPTIONS, [
      ...(hasTypeKey ? ['type'] : []),
      ...required,
    ]);
  };
  const fragments = (['fork', 'join'] as const).map((form) =>
    buildObjectSchema({ [form]: buildStageSchema(form, undefined, true) }, WORKFLOW_KEY_DESCRIPTIONS, [form]),
  );
  const stage: z.ZodMiniType = registerSchemaId(
    'stage',
    z.union([
      ...(Object.keys(stageShapes) as StageForm[]).flatMap(
        (form) => ONE_OF_KEYS[form]?.map((key) => buildStageSchema(form, [key])) ?? buildStageSchema(form),
      ),
      ...fragments,
    ]),
  );
  const inputs = buildDeclarationsSchema('runInputs', declarationShapes.runInput);
  return buildObjectSchema(
    { workflow: buildObjectSchema({ ...workflowShape, inputs, stages }, WORKFLOW_KEY_DESCRIPTIONS, ['stages']) },
    WORKFLOW_KEY_DESCRIPTIONS,
    ['workflow'],
  );
}

function buildConfigSchema(): z.ZodMiniType {
  const { config, runner, agent, limits, rules, board, role, tests, graph, gate } = configShapes;
  const sections = {
    runners: z.record(z.string(), buildObjectSchema(runner, CONFIG_KEY_DESCRIPTIONS, ['type'])),
    agents: z.record(z.string(), buildObjectSchema(agent, CONFIG_KEY_DESCRIPTIONS, ['runner'])),
    limits: buildObjectSchema(limits, CONFIG_KEY_DESCRIPTIONS),
    board: buildObjectSchema(
      { ...board, roles: z.record(z.string(), z.nullable(buildObjectSchema(role, CONFIG_KEY_DESCRIPTIONS))) },
      CONFIG_KEY_DESCRIPTIONS,
    ),
    tests: buildObjectSchema(tests, CONFIG_KEY_DESCRIPTIONS),
    graph: buildObjectSchema(
      { ...graph, gates: z.record(z.string(), z.nullable(buildObjectSchema(gate, CONFIG_KEY_DESCRIPTIONS))) },
      CONFIG_KEY_DESCRIPTIONS,
    ),
    rules: buildObjectSchema(
      rules,
      Object.fromEntries(Object.keys(DEFAULT_RULE_SEVERITIES).map((rule) => [rule, readRuleSummary(rule)])),
    ),
  };
  return buildObjectSchema({ ...config, ...sections }, CONFIG_KEY_DESCRIPTIONS);
}

/** Returns the first paragraph of the documentation page of `rule`. */
function readRuleSummary(rule: string): string {
  return fs
    .readFileSync(path.join(REPOSITORY_ROOT, `docs/rules/${rule}.md`), 'utf8')
    .split('\n\n')[1]!
    .replaceAll('\n', ' ');
}

function renderRuleIndex(): string {
  const rows = Object.entries(DEFAULT_RULE_SEVERITIES).map(
    ([rule, severity]) => `| [${rule}](${rule}.md) | ${severity} | ${readRuleSummary(rule)} |`,
  );
  return [
    '# Rules',
    '',
    '<!-- Written by `npm run generate`. -->',
    '',
    '| Rule | Severity | Finds |',
    '| --- | --- | --- |',
    ...rows,
    '',
  ].join('\n');
}

/** Returns the content of each generated file, by path. */
export function generateFiles(): Record<string, string> {
  const formatJsonSchema = (title: string, schema: z.ZodMiniType) =>
    `${JSON.stringify({ title, ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }) }, undefined, 2)}\n`;
  return {
    'schemas/workflow.schema.json': formatJsonSchema('A Batuta workflow', buildWorkflowSchema()),
    'schemas/config.schema.json': formatJsonSchema("Batuta's config", buildConfigSchema()),
    'docs/rules/README.md': renderRuleIndex(),
  };
}
