import { OperationError } from '../../core/base/errors/operation-error';
import type { RawInputs } from '../../core/journal/entry';
import { createError } from '../../core/base/diagnostic';
import type { Plan, RunInput } from '../../core/plan/plan';
import {
  convertValue,
  type Result,
  SIMULATED_VALUE,
  type Value,
  getOwnValue,
  type ValueMap,
} from '../../core/plan/value';
import { resolveFile } from '../../system/jobs/stage-io-directory';
import type { ValidatedWorkflow } from './load';

/** Returns the required inputs of `plan` that have no default and are absent from `rawInputs`. */
export function listMissingInputs(plan: Plan, rawInputs: RawInputs): RunInput[] {
  return plan.inputs.filter(
    (input) => !input.optional && input.default === undefined && !Object.hasOwn(rawInputs, input.name),
  );
}

/** Parses `text` as the input's type. The error completes the sentence "The input …". */
export function parseInput(root: string, { type }: RunInput, text: string): Result<Value> {
  return type === 'file' ? resolveFile(root, text) : convertValue(text, type);
}

export function assertInputsDeclared({ id, inputs }: Plan, rawInputs: RawInputs): void {
  const names = inputs.map(({ name }) => name);
  const unknownName = Object.keys(rawInputs).find((name) => !names.includes(name));
  if (unknownName === undefined) return;
  throw names.length > 0
    ? new OperationError('input-not-found', { workflowId: id, name: unknownName, candidates: names })
    : new OperationError('input-unexpected', { workflowId: id, name: unknownName });
}

/** Returns the run's input values. A missing input throws, or is simulated if `isDryRun` is set. */
export function bindInputs(
  { project, plan, warnings }: ValidatedWorkflow,
  rawInputs: RawInputs,
  isDryRun = false,
): ValueMap {
  const missing = listMissingInputs(plan, rawInputs);
  if (missing.length > 0 && !isDryRun) {
    const findings = missing.map(({ name, type, range }) => {
      const message = `No earlier stage produces "${name}". Pass it with --input ${name}=<${type === 'boolean' ? 'true|false' : type}>.`;
      return project.locateDiagnostic(createError(range, 'missing-input', message));
    });
    throw new OperationError(
      'inputs-missing',
      { inputNames: missing.map(({ name }) => name) },
      { findings: [...warnings, ...findings] },
    );
  }
  const values: ValueMap = Object.fromEntries(missing.map(({ name }) => [name, SIMULATED_VALUE]));
  for (const input of plan.inputs) {
    const text = getOwnValue(rawInputs, input.name);
    const parsed = text === undefined ? { value: input.default } : parseInput(project.root, input, text);
    if ('error' in parsed) throw new OperationError('input-invalid', { name: input.name, reason: parsed.error });
    if (parsed.value !== undefined) values[input.name] = parsed.value;
  }
  return values;
}
