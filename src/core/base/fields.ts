import * as z from 'zod/mini';
import { isExactNumber } from './exact-json';
import { type Diagnostic, createError, type QuickFix, type SourceRange } from './diagnostic';
import { parseDuration } from './duration';
import { findGlobError } from './globs';
import { type SymbolReference, createRenameEdit } from './reference';
import { findClosestMatch, formatSuggestion } from './suggest';
import type { YamlPath, YamlSource } from './yaml';

export type FieldSchemas = Record<string, z.ZodMiniType>;
export type ParsedFields<S extends FieldSchemas> = { [K in keyof S]?: z.output<S[K]> };

/** Each schema's `error` completes the sentence "… must be". */
export const scalarSchema = z.union([z.string(), z.number(), z.boolean()], 'text');
export const textSchema = z.string('text').check(z.trim(), z.minLength(1, 'text'));
export const booleanSchema = z.boolean('true or false');
export const createIntegerSchema = (minimum: number): z.ZodMiniInt =>
  z.int(`a whole number, ${minimum} or more`).check(z.gte(minimum, `a whole number, ${minimum} or more`));
export const scalarOrListSchema = z.union([scalarSchema, z.array(scalarSchema)], 'a name or a list of names');
export const commandSchema = z.union(
  [
    scalarSchema,
    z.array(scalarSchema).check(
      z.minLength(1, 'a command'),
      z.refine(([program]) => program !== '', 'a command'),
    ),
  ],
  'a shell command, or a list of a program and its arguments (quote text that contains ": ")',
);
export const commandListSchema = z.union([scalarSchema, z.array(commandSchema)], 'a command or a list of commands');
const DURATION_DESCRIPTION = 'a duration with its unit, such as 30s, 10m or 1h30m (24 days at most)';
export const durationSchema = z.pipe(
  z.string(DURATION_DESCRIPTION).check(z.refine((value) => parseDuration(value) !== undefined, DURATION_DESCRIPTION)),
  z.transform((value) => parseDuration(value) ?? 0),
);

/** Lists the allowed values of an enum or boolean `schema`. Returns an empty list for any other schema. */
export function listSchemaChoices(schema: z.ZodMiniType | undefined): string[] {
  if (schema instanceof z.ZodMiniEnum) return Object.keys(schema.def.entries);
  return schema === booleanSchema ? ['true', 'false'] : [];
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isExactNumber(value);
}

/** The source text of a scalar, and its range. */
interface LocatedName {
  word: string;
  range: SourceRange;
}

/**
 * Validates a YAML file's maps key by key and collects diagnostics, so that one error neither hides nor causes others.
 */
export class FieldReader {
  readonly diagnostics: Diagnostic[] = [];
  /** The tasks, agents, workflows and stages that the file names. */
  readonly references: SymbolReference[] = [];

  constructor(readonly yaml: YamlSource) {}

  report(range: SourceRange, rule: string, message: string, fixes?: QuickFix[]): void {
    this.diagnostics.push(createError(range, rule, message, fixes));
  }

  /** Reports that `name` is not in `candidates`, with the closest candidate as a suggestion and a quick fix. */
  reportUnknownName(range: SourceRange, rule: string, message: string, name: string, candidates: string[]): void {
    this.report(
      range,
      rule,
      message + formatSuggestion(name, candidates),
      this.createSpellingFixes(range, name, candidates),
    );
  }

  createSpellingFixes(range: SourceRange, name: string, candidates: string[]): QuickFix[] {
    const closestMatch = findClosestMatch(name, candidates);
    // A value that could not be located has the range of the whole map, which a fix must not replace.
    return closestMatch === undefined || /[\n{]/.test(this.yaml.text.slice(range.start, range.end))
      ? []
      : [{ title: `Change to "${closestMatch}"`, edits: [createRenameEdit(this.yaml.text, range, closestMatch)] }];
  }

  /** Returns the valid fields of the map `raw` at `path`. `description` names the map in messages, as in "a fork". */
  readFields<S extends FieldSchemas>(
    path: YamlPath,
    raw: unknown,
    shape: S,
    description: string,
    requiredKeys: (keyof S)[] = [],
  ): ParsedFields<S> {
    if (!isRecord(raw)) {
      this.report(this.yaml.getRange(path), 'bad-value', `Expected ${description}, written as "key: value" lines.`);
      return {};
    }
    const parsedFields: Record<string, unknown> = {};
    const presentKeys = new Set<keyof S>();
    for (const [rawKey, rawValue] of Object.entries(raw)) {
      const isKnownKey = Object.hasOwn(shape, rawKey);
      if (!isKnownKey) {
        const range = this.yaml.getRange([...path, rawKey], 'key');
        this.reportUnknownName(
          range,
          'unknown-key',
          `Unknown key "${rawKey}" in ${description}.`,
          rawKey,
          Object.keys(shape),
        );
      }
      // A misspelled key is read as its closest match, to avoid follow-on errors.
      const key = isKnownKey ? rawKey : findClosestMatch(rawKey, Object.keys(shape));
      const schema = key === undefined ? undefined : shape[key];
      if (key === undefined || !schema || rawValue === null) continue;
      presentKeys.add(key);
      parsedFields[key] ??= isKnownKey
        ? this.readValue([...path, key], rawValue, schema)
        : schema.safeParse(rawValue).data;
    }
    for (const key of requiredKeys.filter((name) => !presentKeys.has(name))) {
      this.report(this.yaml.getRange(path), 'missing-key', `Add "${String(key)}": ${description} needs it.`);
    }
    return parsedFields as ParsedFields<S>;
  }

  /** Parses `raw` with `schema`. If it is invalid, reports a diagnostic at `path` and returns undefined. */
  readValue<T>(path: YamlPath, raw: unknown, schema: z.ZodMiniType<T>): T | undefined {
    const result = schema.safeParse(raw);
    const issue = result.error?.issues[0];
    if (!issue) return result.data;
    const key = String(path.findLast((segment) => typeof segment === 'string'));
    const range = this.yaml.getRange([...path, ...(issue.path as YamlPath)]);
    if (issue.code === 'invalid_value') {
      const rawText = typeof raw === 'string' ? raw : JSON.stringify(raw);
      const lowerCaseResult = schema.safeParse(rawText.toLowerCase());
      if (lowerCaseResult.success) return lowerCaseResult.data;
      this.reportUnknownName(range, 'bad-value', `Unknown ${key} "${rawText}".`, rawText, issue.values.map(String));
    } else {
      const isQuoted =
        typeof raw === 'string' && /^([1-9]\d*|0|true|false)$/.test(raw) && schema.safeParse(JSON.parse(raw)).success;
      this.report(range, 'bad-value', `"${key}" must be ${issue.message}.${isQuoted ? ' Remove the quotes.' : ''}`);
    }
    return undefined;
  }

  /** Returns `raw` as a shell command line or an argument list, with each scalar as its source text. */
  readCommand(path: YamlPath, raw: z.output<typeof commandSchema>): string | string[] {
    return Array.isArray(raw)
      ? raw.map((argument, index) => this.yaml.getScalarText([...path, index], argument))
      : this.yaml.getScalarText(path, raw);
  }

  readCommands(path: YamlPath, raw: z.output<typeof commandListSchema> | undefined): (string | string[])[] {
    return listItemsWithPaths(path, raw).map(([itemPath, item]) => this.readCommand(itemPath, item));
  }

  readGlobs(path: YamlPath, raw: z.output<typeof scalarOrListSchema> | undefined): string[] {
    return this.readNames(path, raw).map(({ word, range }) => {
      const errorMessage = findGlobError(word);
      if (errorMessage) this.report(range, 'limit', errorMessage);
      return word;
    });
  }

  /** Returns the source text and range of each item of `raw`, which is one scalar or a list. */
  readNames(path: YamlPath, raw: z.output<typeof scalarOrListSchema> | undefined): LocatedName[] {
    return listItemsWithPaths(path, raw).map(([itemPath, item]): LocatedName => ({
      word: this.yaml.getScalarText(itemPath, item),
      range: this.yaml.getRange(itemPath),
    }));
  }
}

/** Normalizes `raw`, which is one item or a list, to pairs of each item's YAML path and the item. */
export function listItemsWithPaths<T>(path: YamlPath, raw: T | T[] | undefined): [YamlPath, T][] {
  if (raw === undefined) return [];
  return Array.isArray(raw) ? raw.map((item, index) => [[...path, index], item]) : [[path, raw]];
}
