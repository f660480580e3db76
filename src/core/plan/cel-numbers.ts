import type { Environment } from '@marcbachmann/cel-js';
import { ExactNumber, isExactNumber, isUnsafeInteger, normalizeDecimal, parseExactJson } from '../base/exact-json';
import { isRecord } from '../base/fields';
import type { Value } from './value';

type Operand = number | bigint | ExactNumber;

/** From this magnitude, a double prints with an exponent and no longer passes for an exact integer. */
const MIN_EXPONENT_NOTATION = 1e21;

const DOUBLE_OPERATORS: Record<string, (left: number, right: number) => number> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
  '%': (left, right) => left % right,
};

/** Exact integer arithmetic. An operator returns undefined if its result is not an integer. */
const INTEGER_OPERATORS: Record<string, (left: bigint, right: bigint) => bigint | undefined> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  '/': (left, right) => (right !== 0n && left % right === 0n ? left / right : undefined),
  '%': (left, right) => (right === 0n ? undefined : left % right),
};

const ORDER_OPERATORS: Record<string, (left: number, right: number) => boolean> = {
  '<': (left, right) => left < right,
  '<=': (left, right) => left <= right,
  '>': (left, right) => left > right,
  '>=': (left, right) => left >= right,
};

const isLargeInteger = (value: unknown): value is number =>
  isUnsafeInteger(value) && Math.abs(value) < MIN_EXPONENT_NOTATION;

const isSameDecimal = (left: ExactNumber, right: ExactNumber): boolean =>
  normalizeDecimal(String(left)) === normalizeDecimal(String(right));

function toInteger(operand: Operand): bigint | undefined {
  if (typeof operand === 'bigint') return operand;
  return typeof operand === 'number' && Number.isSafeInteger(operand) ? BigInt(operand) : undefined;
}

/**
 * CEL keeps integers and doubles apart, but a stage's number is a double, and `n + 1` has to work.
 * A fraction with more digits than a double has the type `decimal`, so that it is unchanged unless it is an operand.
 */
export function registerNumberOperators(cel: Environment): void {
  cel.registerType('decimal', ExactNumber);
  const decimalPairs = [
    ['decimal', 'decimal'],
    ['decimal', 'double'],
    ['decimal', 'int'],
    ['double', 'decimal'],
    ['int', 'decimal'],
  ];
  for (const [operator, apply] of Object.entries(DOUBLE_OPERATORS)) {
    const calculate = (left: Operand, right: Operand): number | bigint => {
      const [leftInteger, rightInteger] = [toInteger(left), toInteger(right)];
      const result =
        leftInteger === undefined || rightInteger === undefined
          ? undefined
          : INTEGER_OPERATORS[operator]?.(leftInteger, rightInteger);
      if (result === undefined) return apply(Number(left), Number(right));
      return Number.isSafeInteger(Number(result)) ? Number(result) : result;
    };
    for (const types of [['double', 'int'], ['int', 'double'], ...decimalPairs])
      cel.registerOperator(`${types.join(` ${operator} `)}: double`, calculate);
  }
  for (const [operator, apply] of Object.entries(ORDER_OPERATORS)) {
    const compare = (left: Operand, right: Operand): boolean => {
      if (isExactNumber(left) && isExactNumber(right) && Number(left) === Number(right) && !isSameDecimal(left, right))
        throw new Error(`${String(left)} and ${String(right)} are too close to be ordered`);
      return apply(Number(left), Number(right));
    };
    for (const types of decimalPairs) cel.registerOperator(types.join(` ${operator} `), compare);
  }
  cel.registerOperator('decimal == decimal', isSameDecimal);
  for (const type of ['double', 'int'])
    cel.registerOperator(`decimal == ${type}`, (left: Operand, right: Operand) => Number(left) === Number(right));
  cel.registerOperator(
    '-decimal: decimal',
    (operand: ExactNumber) => new ExactNumber(`-${String(operand)}`.replace('--', '')),
  );
  cel.registerFunction('double(decimal): double', (operand: ExactNumber) => Number(operand));
  cel.registerFunction('string(decimal): string', (operand: ExactNumber) => String(operand));
  cel.registerFunction('int(decimal): int', (operand: ExactNumber) =>
    BigInt(/^(-?\d+)\.\d+$/.exec(String(operand))?.[1] ?? Math.trunc(Number(operand))),
  );
}

/** Converts each integer above 2^53 to a CEL `int`. Returns `value` itself if it has none. */
export function toCelValue(value: unknown): unknown {
  if (isLargeInteger(value) || (isExactNumber(value) && /^-?\d+$/.test(String(value)))) return BigInt(String(value));
  if (!Array.isArray(value) && !isRecord(value)) return value;
  const entries = Object.entries(value as object).map(([key, item]): [string, unknown] => [key, toCelValue(item)]);
  if (entries.every(([key, item]) => item === (value as Record<string, unknown>)[key])) return value;
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

/** Converts an expression's result to a value that is the same after a round trip through the journal. */
export function convertCelResult(result: unknown): Value {
  if (typeof result === 'string' || typeof result === 'boolean') return result;
  const replaceNumber = (_key: string, item: unknown): unknown => {
    // A `uint` is an object that wraps a bigint.
    const primitive: unknown = item instanceof Object ? item.valueOf() : item;
    if (typeof primitive === 'bigint') return new ExactNumber(primitive).toJSON();
    if (typeof item === 'number' && !Number.isFinite(item))
      throw new Error(`${item} is not a number that can be stored`);
    if (isLargeInteger(item))
      throw new Error(
        `${item} is a floating-point result above 2^53, and may be rounded. Convert the operands with int()`,
      );
    return item;
  };
  return parseExactJson(JSON.stringify(result, replaceNumber)) as Value;
}
