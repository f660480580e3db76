import { isRecord } from '../../base/fields';
import type { TranslatedNode } from './translated-node';
import {
  getNodeEntries,
  listNodeItems,
  normalizeStepName,
  toScalarText,
  type AiosStep,
  reserveUniqueName,
  type SourceNode,
} from './steps';

/** An output of a step, which later steps may reference. */
export interface StepOutput {
  /** The name as a CEL identifier. */
  name: string;
  /** The name as it appears in the original file. */
  rawName: string;
  /** The output declarations of the step's stage. A condition may add a field that it reads. */
  outputs: Record<string, TranslatedNode>;
  step: AiosStep;
}

/** The outputs produced before a step, oldest first. */
export type OutputScope = StepOutput[];

/** Matches `{path}`, `{{path}}`, `${path}` and `{{path|fallback}}`. Groups: 1, the path; 2, the fallback. */
export const PLACEHOLDER_PATTERN = /\$?\{\{?\s*([^{}|]+?)\s*(?:\|([^{}]*))?\}\}?/g;
/** Matches a dotted name such as `review.score`. */
const PATH_PATTERN = /^[\p{L}_][\p{L}\p{N}_-]*(\.[\p{L}\p{N}_-]+)*$/u;
/** Matches the names that denote a loop counter, such as `iteration` and `current_attempt_number`. */
const COUNTER_PATTERN = /^(current_?)?(iteration|attempt|round)(_?(count|number))?$/i;

const stripParenthetical = (rawName: string): string => rawName.replace(/\s*\(.*\)$/s, '').trim();
/** Strips the directory, extension and trailing parenthetical: `docs/prd.md (draft)` becomes `prd`. */
export const getNameStem = (rawName: string): string =>
  stripParenthetical(rawName)
    .replace(/^.*\/(?=.)/s, '')
    .replace(/(?<=.)\.[a-z]{1,5}$/i, '');

/** Converts `rawName` to an identifier that is valid in a CEL condition. `codebase` is a reserved input name. */
function toValueName(rawName: string): string {
  const name = getNameStem(rawName)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/\W+/g, '_')
    .replace(/^_+|_+$/g, '')
    .slice(0, 60);
  return /^[a-z]/i.test(name) && name !== 'codebase' ? name : `value_${name}`;
}

/**
 * Returns the names in a list of inputs or outputs, each with its description or options as `detail`. The text `a + b`
 * is two names, unless the `+` is inside parentheses.
 */
export function listNamedItems(node: SourceNode | undefined): { name: string; detail?: unknown; node: SourceNode }[] {
  return listNodeItems(node).flatMap((item) => {
    const [text, keys] = [toScalarText(item.value), getNodeEntries(item)];
    if (text) return text.split(/\s+\+\s+(?![^(]*\))/).map((name) => ({ name, node: item }));
    const itemName =
      Array.isArray(node?.value) &&
      ['name', 'id', 'file', 'artifact', 'path'].map((key) => toScalarText(keys.get(key)?.value)).find(Boolean);
    return itemName
      ? [{ name: itemName, detail: item.value, node: item }]
      : [...keys].map(([name, valueNode]) => ({ name, detail: valueNode.value, node: valueNode }));
  });
}

/** Resolves the names in a workflow to config values, run inputs and step outputs. */
export class ValueResolver {
  readonly runInputs: Record<string, TranslatedNode> = {};
  /** The file's name for the loop counter. Set on its first use. */
  counter?: string;
  private readonly config: unknown;

  constructor(
    root: AiosStep,
    private readonly hasLoops: boolean,
  ) {
    this.config = root.peekKey('config')?.value;
    for (const { name, detail } of listNamedItems(root.consumeKey('inputs'))) {
      // `required: [a, b]` and `optional: [c]`
      const isGroup = /^(required|optional)$/.test(name) && typeof detail === 'object';
      for (const input of isGroup ? listNamedItems({ value: detail, path: [] }) : [{ name, detail }])
        this.declareRunInput(input.name, input.detail, isGroup && name === 'optional');
    }
  }

  /** Returns the scalar config value at `path`, which may start with `config.`. */
  getSetting(path: string): string | number | boolean | undefined {
    const segments = path.replace(/^config\./, '').split('.');
    const value = segments.reduce<unknown>(
      (parent, segment) => (isRecord(parent) && Object.hasOwn(parent, segment) ? parent[segment] : undefined),
      this.config,
    );
    const isLiteral =
      typeof value === 'string' ? !/\{/.test(value) : typeof value === 'number' || typeof value === 'boolean';
    return isLiteral ? (value as string | number | boolean) : undefined;
  }

  /**
   * Replaces config placeholders in `text`. The config is the author's text; values produced by a run are never
   * substituted.
   */
  substituteSettings(text: string): string {
    return text.replace(PLACEHOLDER_PATTERN, (placeholder, path: string) =>
      String(this.getSetting(path) ?? placeholder),
    );
  }

  /** Returns the output named `rawName`, or else all outputs of the step with that name. */
  findOutputs(scope: OutputScope, rawName: string): StepOutput[] {
    const [fullName, stem] = [normalizeStepName(stripParenthetical(rawName)), normalizeStepName(getNameStem(rawName))];
    const matchingOutput =
      scope.findLast((candidate) => normalizeStepName(stripParenthetical(candidate.rawName)) === fullName) ??
      scope.findLast((candidate) => normalizeStepName(getNameStem(candidate.rawName)) === stem);
    return matchingOutput
      ? [matchingOutput]
      : scope.filter(({ step }) => step.ancestry.some(({ names }) => names.includes(fullName)));
  }

  /**
   * Resolves a placeholder or condition `path` to a value name. The first match wins: the loop counter, an output or
   * its field, `step.output`, then a run input. With `mayBeNew`, an unknown name is declared as a run input whose
   * default is `fallback`.
   */
  resolve(
    scope: OutputScope,
    path: string,
    { fallback, mayBeNew = false }: { fallback?: string; mayBeNew?: boolean } = {},
  ): string | undefined {
    if (!PATH_PATTERN.test(path)) return undefined;
    const segments = path.replace(/^(inputs?|outputs?|steps|phases|context)\./, '').split('.');
    const [first = '', ...rest] = segments;
    if (this.hasLoops && COUNTER_PATTERN.test(path) && (this.counter ??= path) === path)
      return this.declareRunInput(path, { default: 1 });
    const findOutputByStem = (name: string): StepOutput | undefined =>
      scope.findLast((candidate) => normalizeStepName(getNameStem(candidate.rawName)) === normalizeStepName(name));
    const stepOutput = findOutputByStem(first);
    if (stepOutput) return rest.length > 0 ? this.declareFieldOutput(scope, stepOutput, rest) : stepOutput.name;
    const outputOfNamedStep = this.findOutputs(scope, first).find(
      ({ rawName }) => normalizeStepName(getNameStem(rawName)) === normalizeStepName(rest.at(-1) ?? ''),
    );
    if (outputOfNamedStep) return outputOfNamedStep.name;
    const name = toValueName(segments.join('_'));
    if (Object.hasOwn(this.runInputs, name)) return name;
    if (!mayBeNew || /^(config|outputs?|steps|phases)\./.test(path)) return undefined;
    return this.declareRunInput(name, fallback === undefined ? {} : { default: fallback.trim().replace(/^null$/, '') });
  }

  /** Declares an output of `step`. A name that is also in `parallelOutputs` gets a numeric suffix. */
  declareOutput(
    step: AiosStep,
    outputs: StepOutput['outputs'],
    rawName: string,
    declaration: TranslatedNode,
    parallelOutputs: OutputScope,
  ): StepOutput {
    const usedNames = new Set([...parallelOutputs.map(({ name }) => name), ...Object.keys(outputs)]);
    const name = reserveUniqueName(usedNames, toValueName(rawName), '_');
    outputs[name] = declaration;
    return { name, rawName, outputs, step };
  }

  /** Declares a field of `stepOutput` as a separate output, because the layout of the agent's file is unknown. */
  private declareFieldOutput(scope: OutputScope, stepOutput: StepOutput, segments: string[]): string {
    const [firstSegment, ...otherSegments] = segments;
    if (firstSegment && otherSegments.length === 0 && Object.hasOwn(stepOutput.outputs, firstSegment))
      return firstSegment;
    const name = toValueName([stepOutput.name, ...segments].join('_'));
    for (const { outputs, rawName } of scope.filter((candidate) => candidate.name === stepOutput.name))
      outputs[name] ??= { description: `The field ${segments.join('.')} of ${stripParenthetical(rawName)}.` };
    // The default applies if the producing step is skipped.
    return this.declareRunInput(name, { default: '' });
  }

  private declareRunInput(rawName: string, detail: unknown, isOptional = false): string {
    const {
      default: fallback,
      required,
      optional = isOptional || required === false,
      description,
    } = isRecord(detail) ? detail : { description: detail };
    const name = toValueName(rawName);
    const declaration = {
      default: fallback ?? undefined,
      optional: optional === true || undefined,
      description: toScalarText(description),
    };
    this.runInputs[name] ??= Object.fromEntries(Object.entries(declaration).filter(([, value]) => value !== undefined));
    return name;
  }
}
