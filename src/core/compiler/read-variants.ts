import type { SourceRange } from '../base/diagnostic';
import type { ParsedFields } from '../base/fields';
import type { YamlPath } from '../base/yaml';
import { readName, readNames } from './declarations';
import { toSafeId } from '../plan/stage-ids';
import { type StageBlock, type ChoiceStage, type Stage, type StageBase, createStageBase } from '../plan/plan';
import type { WorkflowContext } from './read-stages';
import { type StageFields, variantShape } from './schema';

type VariantFields = ParsedFields<typeof variantShape>;

/** Reads a stage with `variants`. Each variant is a copy of the stage with some keys overridden. */
export function readChoice(
  context: WorkflowContext,
  path: YamlPath,
  fields: StageFields,
  base: StageBase,
): ChoiceStage {
  const { reader } = context;
  const variants = new Map<string, StageBlock>();
  for (const [i, raw] of (fields.variants ?? []).entries()) {
    const variantPath = [...path, 'variants', i];
    const variantFields = reader.readFields(variantPath, raw, variantShape, 'a variant');
    const range = reader.yaml.getRange(variantPath);
    const [id] = readNames(reader, [...variantPath, 'id'], variantFields.id);
    // Variant statistics are stored under this name, so it must not depend on the list order.
    const name = id
      ? readName(reader, id.name, id.range).name
      : toSafeId(Object.values(variantFields).join('-')) || 'as-written';
    if (variants.has(name))
      reader.report(range, 'repeated-id', `Another variant is named "${name}". Give one an "id".`);
    const getKeyRange = (key: string): SourceRange =>
      reader.yaml.getRange([...(key in variantFields ? variantPath : path), key]);
    const variantBase = {
      ...createStageBase(range),
      inputs: base.inputs,
      outputs: base.outputs,
      timeoutMs: base.timeoutMs,
    };
    variants.set(name, [buildVariantStage(context, path, fields, variantFields, variantBase, getKeyRange)]);
  }
  return { ...base, inputs: [], timeoutMs: undefined, kind: 'choice', task: fields.task, variants };
}

function buildVariantStage(
  { reader, workReader, compileCall }: WorkflowContext,
  path: YamlPath,
  fields: StageFields,
  variantFields: VariantFields,
  base: StageBase,
  getKeyRange: (key: string) => SourceRange,
): Stage {
  const workflow = variantFields.workflow ?? (variantFields.task === undefined ? fields.workflow : undefined);
  if (workflow === undefined)
    return {
      ...base,
      kind: 'work',
      work: workReader.readWork(path, fields, workReader.readAgentAction(getKeyRange, { ...fields, ...variantFields })),
    };
  const unsupportedKeys = [
    ...['task', 'agent', 'runner', 'model'].filter((key) => key in variantFields),
    ...['checks', 'rollback'].filter((key) => key in fields),
  ];
  for (const key of unsupportedKeys)
    reader.report(
      getKeyRange(key),
      'bad-value',
      `"${key}" cannot apply to the variant that calls "${workflow}". Put it in that workflow.`,
    );
  const plan = compileCall(workflow, getKeyRange('workflow'));
  return plan ? { ...base, kind: 'workflow', plan } : { ...base, kind: 'group', body: [] };
}
