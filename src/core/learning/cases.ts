import * as z from 'zod/mini';
import type { Diagnostic } from '../base/diagnostic';
import { commandListSchema, FieldReader, listItemsWithPaths, scalarOrListSchema, textSchema } from '../base/fields';
import type { YamlFile } from '../base/yaml';
import { readName, readOutputs } from '../compiler/declarations';
import { compileExpression } from '../plan/expression';
import type { ShellCommand, StageOutput } from '../plan/plan';
import { declarations } from '../compiler/schema';
import { stringifyValue } from '../plan/value';
import { readYamlValue } from '../plan/yaml-value';

/** The inputs on which to evaluate a prompt, and the checks that score the result. */
export interface EvaluationCase {
  inputs: Record<string, string>;
  checks: ShellCommand[];
  /** CEL conditions on the case's inputs and outputs. */
  expect: string[];
  /** The commit to start from, for a case from a past run. */
  from?: string;
}

export interface CaseFile {
  cases: EvaluationCase[];
  /** Overrides the agent of the stage that runs the task. */
  agent?: string;
  /** Overrides the outputs of that stage. */
  outputs?: StageOutput[];
  diagnostics: Diagnostic[];
}

const shapes = {
  file: { agent: textSchema, outputs: declarations, cases: z.array(z.unknown(), 'a list of cases') },
  case: {
    name: textSchema,
    inputs: z.record(z.string(), z.unknown(), 'a map of names'),
    checks: commandListSchema,
    expect: scalarOrListSchema,
  },
};

export function readCases(yaml: YamlFile): CaseFile {
  if (yaml.syntaxError) return { cases: [], diagnostics: [yaml.syntaxError] };
  const reader = new FieldReader(yaml);
  const rootFields = reader.readFields([], yaml.data, shapes.file, 'a file of cases', ['cases']);
  const cases = listItemsWithPaths(['cases'], rootFields.cases).map(([path, raw]): EvaluationCase => {
    const fields = reader.readFields(path, raw, shapes.case, 'a case');
    const inputs = Object.entries(fields.inputs ?? {}).map(([name, value]): [string, string] => [
      readName(reader, name, yaml.getRange([...path, 'inputs', name], 'key')).name,
      stringifyValue(readYamlValue(reader, [...path, 'inputs', name], value)),
    ]);
    const expect = reader.readNames([...path, 'expect'], fields.expect).map(({ word, range }) => {
      const compiled = compileExpression(word, range, true, yaml.text.slice(range.start, range.end));
      if (!('source' in compiled)) reader.diagnostics.push(compiled);
      return word;
    });
    return {
      inputs: Object.fromEntries(inputs),
      checks: reader.readCommands([...path, 'checks'], fields.checks),
      expect,
    };
  });
  const outputs = rootFields.outputs === undefined ? undefined : readOutputs(reader, ['outputs'], rootFields.outputs);
  return { cases, agent: rootFields.agent, outputs, diagnostics: reader.diagnostics };
}
