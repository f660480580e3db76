import { listNames } from '../base/lists';
import { type SourceRange, createWarning } from '../base/diagnostic';
import { type FieldReader, type ParsedFields, isRecord, listItemsWithPaths, type FieldSchemas } from '../base/fields';
import { findPortabilityError } from '../base/paths';
import type { YamlPath } from '../base/yaml';
import type { StageInput, LocatedName, StageOutput, RunInput } from '../plan/plan';
import { declarationShapes, NAME_PATTERN, NAME_RULE, type StageFields, valueType } from './schema';
import { convertValue, type Value, type ValueType } from '../plan/value';
import { readYamlValue } from '../plan/yaml-value';

interface Declaration<S extends FieldSchemas> extends LocatedName {
  path: YamlPath;
  fields: ParsedFields<S>;
}

export function readName(reader: FieldReader, rawName: string, range: SourceRange): LocatedName {
  const name = rawName.normalize('NFC');
  if (!NAME_PATTERN.test(name)) reader.report(range, 'bad-name', `"${name}" cannot be a name. ${NAME_RULE}`);
  return { name, range };
}

/** Reads names that refer to declarations elsewhere, without validating their syntax. */
export function readNames(reader: FieldReader, path: YamlPath, raw: StageFields['needs']): LocatedName[] {
  return reader.readNames(path, raw).map(({ word, range }): LocatedName => ({ name: word.normalize('NFC'), range }));
}

export function readInputs(reader: FieldReader, path: YamlPath, raw: unknown): StageInput[] {
  return readDeclarations(reader, path, raw, declarationShapes.input, 'an input').map(
    ({ name, range, fields }): StageInput => ({
      name,
      range,
      optional: fields.optional ?? false,
    }),
  );
}

export function readOutputs(reader: FieldReader, path: YamlPath, raw: unknown): StageOutput[] {
  return readDeclarations(reader, path, raw, declarationShapes.output, 'an output').map(
    ({ name, range, path, fields }): StageOutput => ({
      name,
      range,
      type: fields.type ?? 'text',
      description: fields.description,
      oneOf: fields.one_of === undefined ? undefined : listNames(readNames(reader, [...path, 'one_of'], fields.one_of)),
    }),
  );
}

export function readRunInputs(reader: FieldReader, path: YamlPath, raw: unknown): RunInput[] {
  return readDeclarations(reader, path, raw, declarationShapes.runInput, 'an input').map(
    ({ name, range, path, fields }) => {
      const rawDefault = fields.default as Value | undefined;
      const type = fields.type ?? inferDefaultType(rawDefault);
      const input: RunInput = {
        name,
        range,
        type,
        optional: fields.optional ?? false,
        description: fields.description,
      };
      if (rawDefault === undefined || rawDefault === null) return input;
      const defaultPath = [...path, 'default'];
      const parsed = convertValue(
        typeof rawDefault === 'object'
          ? readYamlValue(reader, defaultPath, rawDefault)
          : reader.yaml.getScalarText(defaultPath, rawDefault),
        type,
      );
      if ('value' in parsed) return { ...input, default: parsed.value };
      reader.report(reader.yaml.getRange(defaultPath), 'bad-value', `The default of "${name}" ${parsed.error}.`);
      return input;
    },
  );
}

function inferDefaultType(value: Value | undefined): ValueType {
  if (typeof value === 'number') return 'number';
  if (typeof value === 'boolean') return 'boolean';
  return typeof value === 'object' ? 'json' : 'text';
}

/** Accepts `[a, b]`, `{ a: number }`, `{ a: { type: number } }`, and lists of such maps or of `{ name: a, … }`. */
function readDeclarations<S extends FieldSchemas>(
  reader: FieldReader,
  path: YamlPath,
  raw: unknown,
  shape: S,
  subject: string,
): Declaration<S>[] {
  const { yaml } = reader;
  const declarations = new Map<string, Declaration<S>>();
  const spellings = new Map<string, string>();
  const addDeclaration = (rawName: string, range: SourceRange, itemPath: YamlPath, details: unknown): void => {
    const { name } = readName(reader, rawName, range);
    const isTypeShorthand = typeof details === 'string' && 'type' in shape;
    const fields = reader.readFields(
      itemPath,
      isTypeShorthand ? { type: reader.readValue(itemPath, details, valueType) ?? null } : (details ?? {}),
      shape,
      subject,
    );
    if (declarations.has(name)) reader.report(range, 'repeated-id', `"${name}" is listed twice. Remove one.`);
    const portabilityError = NAME_PATTERN.test(name) && findPortabilityError(name, spellings);
    if (portabilityError)
      reader.diagnostics.push(
        createWarning(range, 'bad-name', `${portabilityError}, and values are passed as files. Rename it.`),
      );
    spellings.set(name.toLowerCase(), name);
    declarations.set(name, { name, range, path: itemPath, fields });
  };
  for (const [itemPath, item] of listItemsWithPaths(path, raw)) {
    if (typeof item === 'string') addDeclaration(item, yaml.getRange(itemPath), itemPath, {});
    else if (!isRecord(item)) reader.report(yaml.getRange(itemPath), 'bad-value', `Expected the name of ${subject}.`);
    else if (Array.isArray(raw) && typeof item.name === 'string' && !valueType.safeParse(item.name).success) {
      const { name, ...details } = item;
      addDeclaration(name, yaml.getRange([...itemPath, 'name']), itemPath, details);
    } else {
      for (const [name, details] of Object.entries(item))
        addDeclaration(name, yaml.getRange([...itemPath, name], 'key'), [...itemPath, name], details);
    }
  }
  return [...declarations.values()];
}
