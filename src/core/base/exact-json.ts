/** `JSON.rawJSON` and the reviver's context are in Node 22, and not yet in TypeScript's ES2024 library. */
const json = JSON as unknown as {
  rawJSON(text: string): object;
  isRawJSON(value: unknown): boolean;
  parse(text: string, reviver: (key: string, value: unknown, context?: { source?: string }) => unknown): unknown;
};

/**
 * A JSON number that a double would change, kept as its source text. `JSON.stringify` writes it unquoted.
 * It extends `String` because `structuredClone` throws on raw JSON, but copies a string object as a string object.
 */
export class ExactNumber extends String {
  toJSON(): object {
    return json.rawJSON(this.toString());
  }
}

/** Also true for a copy from another thread, which has lost its class. */
export function isExactNumber(value: unknown): value is ExactNumber {
  return value instanceof String;
}

/** True for what `ExactNumber.toJSON` returns, which a replacer must pass on unchanged. */
export function isRawJson(value: unknown): boolean {
  return json.isRawJSON(value);
}

const DECIMAL_PATTERN = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;
/** A number in JSON text that has enough digits, or a large enough exponent, to be changed by a double. */
const LONG_NUMBER_PATTERN = /(?:^|[:,[\s])(-?\d(?:[\d.]{15}|[\d.]{0,14}[eE][+-]?\d{3})[\d.eE+-]*)/g;

/** Returns the same text for all spellings of one decimal value. */
export function normalizeDecimal(text: string): string {
  const [, sign, integer = '', fraction = '', exponent = '0'] = DECIMAL_PATTERN.exec(text) ?? [];
  const digits = (integer + fraction).replace(/^0+/, '');
  let length = digits.length;
  while (digits[length - 1] === '0') length--;
  if (length === 0) return '0';
  const scale = Number(exponent) - fraction.length + digits.length - length;
  return `${sign === '-' ? '-' : ''}${digits.slice(0, length)}e${scale}`;
}

/** Parses a decimal number, to a double only if that prints as the same value. Returns undefined for other text. */
export function parseNumber(text: string): number | ExactNumber | undefined {
  const [match, sign, integer = '', fraction, exponent] = DECIMAL_PATTERN.exec(text) ?? [];
  if (match === undefined) return undefined;
  const double = Number(text);
  // From 1e21, a double prints with an exponent, which a consumer of integers does not accept.
  const limit = fraction === undefined && exponent === undefined ? 1e21 : Infinity;
  if (Math.abs(double) < limit && normalizeDecimal(String(double)) === normalizeDecimal(text)) return double;
  const suffix = `${fraction ? `.${fraction}` : ''}${exponent ? `e${exponent}` : ''}`;
  return new ExactNumber(`${sign === '-' ? '-' : ''}${integer.replace(/^0+/, '') || '0'}${suffix}`);
}

/** `JSON.parse`, with an `ExactNumber` for each number that a double would change. */
export function parseExactJson(text: string): unknown {
  // A reviver makes parsing several times slower, so it is used only where it changes the result.
  if (![...text.matchAll(LONG_NUMBER_PATTERN)].some(([, source = '']) => isExactNumber(parseNumber(source))))
    return JSON.parse(text);
  return json.parse(text, (_key, value, context) =>
    typeof value === 'number' ? (parseNumber(context?.source ?? '') ?? value) : value,
  );
}

/** `JSON.stringify` for data that may have been copied from another thread. */
export function stringifyExactJson(data: unknown, indent?: number): string {
  return JSON.stringify(
    data,
    (_key, value: unknown) => (isExactNumber(value) ? json.rawJSON(String(value)) : value),
    indent,
  );
}

/** True for a double so large that several integers round to it. */
export function isUnsafeInteger(value: unknown): value is number {
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}
