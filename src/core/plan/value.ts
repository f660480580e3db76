import { type ExactNumber, isExactNumber, parseExactJson, parseNumber, stringifyExactJson } from '../base/exact-json';
import { MAX_DATA_DEPTH, isTooDeep } from '../base/limits';
import { truncateText } from '../base/truncate';

export type Value = string | number | ExactNumber | boolean | null | Value[] | { [key: string]: Value };
export type ValueMap = Record<string, Value>;

export const VALUE_TYPES = ['text', 'number', 'boolean', 'json', 'file'] as const;
export type ValueType = (typeof VALUE_TYPES)[number];

/** The built-in input: the stage's working directory, unless a stage produces a value of this name. */
export const CODEBASE_INPUT = 'codebase';

/** The placeholder for a value that a dry run cannot compute. */
export const SIMULATED_VALUE = '<simulated>';

export type Result<T> = { value: T } | { error: string };

/** Returns `values[name]`, ignoring inherited properties: names come from the user, and one may be `constructor`. */
export function getOwnValue<T>(values: Record<string, T>, name: string): T | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}

export function stringifyValue(value: Value): string {
  return typeof value === 'string' ? value : stringifyExactJson(value);
}

/** Formats `value` for display, with JSON indented. */
export function formatValue(value: Value): string {
  return typeof value === 'string' ? value : stringifyExactJson(value, 2);
}

/** Formats `value` as truncated JSON, for use in a message. */
export function quoteValue(value: Value): string {
  return truncateText(stringifyExactJson(value), 100);
}

const NESTING_ERROR = { error: `nests deeper than the limit of ${MAX_DATA_DEPTH} levels` };

/** Converts `value` to `type`, parsing it if it is text. The error completes the sentence "The value …". */
export function convertValue(value: Value, type: ValueType): Result<Value> {
  if (isTooDeep(value)) return NESTING_ERROR;
  const createTypeError = (expected: string): Result<Value> => ({
    error: `must be ${expected}, but is ${quoteValue(value)}`,
  });
  const trimmedText = typeof value === 'string' ? value.trim() : '';
  switch (type) {
    case 'text':
      return { value: stringifyValue(value) };
    case 'file':
      return trimmedText ? { value: trimmedText } : createTypeError('a path');
    case 'number': {
      const number = typeof value === 'number' || isExactNumber(value) ? value : parseNumber(trimmedText);
      return number !== undefined && Number.isFinite(Number(number)) ? { value: number } : createTypeError('a number');
    }
    case 'boolean':
      if (typeof value === 'boolean') return { value };
      return /^(true|false)$/i.test(trimmedText)
        ? { value: trimmedText.toLowerCase() === 'true' }
        : createTypeError('true or false');
    case 'json':
      try {
        const parsed = typeof value === 'string' ? (parseExactJson(trimmedText) as Value) : value;
        return isTooDeep(parsed) ? NESTING_ERROR : { value: parsed };
      } catch {
        return createTypeError('JSON');
      }
  }
}

/** Matches `value` against `choices`, ignoring case, and converts the match to `type`. */
export function matchChoice(choices: string[], value: Value, type: ValueType): Result<Value> {
  const choice = choices.find((candidate) => candidate.toLowerCase() === stringifyValue(value).trim().toLowerCase());
  if (choice !== undefined) return convertValue(choice, type);
  return { error: `must be one of ${choices.join(', ')}, but is ${quoteValue(value)}` };
}
