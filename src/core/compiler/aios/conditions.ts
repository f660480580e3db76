import { compileExpression } from '../../plan/expression';
import { listNamedItems, PLACEHOLDER_PATTERN, type OutputScope, type ValueResolver } from './values';
import { toScalarText, type AiosStep } from './steps';

/** Matches one token of an AIOS condition. Groups: 1, a string or number literal; 2, an operator; 3, a dotted name. */
const TOKEN_PATTERN =
  /\s*(?:("[^"\\]*"|'[^'\\]*'|-?\d+(?:\.\d+)?)|([!=]==?|[<>]=?|&&|\|\||[!()])|([\p{L}_][\p{L}\p{N}_.-]*))\s*/guy;
const CEL_KEYWORDS: Partial<Record<string, string>> = {
  and: '&&',
  or: '||',
  not: '!',
  true: 'true',
  false: 'false',
  null: "''",
};

/** Translates `rawCondition` to CEL. Returns undefined if it is prose, or uses a name that the file never defines. */
export function translateCondition(
  rawCondition: string,
  step: AiosStep,
  scope: OutputScope,
  values: ValueResolver,
): string | undefined {
  const source = rawCondition.replace(PLACEHOLDER_PATTERN, '$1');
  const tokens = [...source.matchAll(TOKEN_PATTERN)];
  if (tokens.map(([tokenText]) => tokenText).join('') !== source) return undefined;
  // Two consecutive operands indicate prose. Resolving them would add output fields that nothing reads.
  const isOperand = ([, literal, , word]: RegExpExecArray): boolean =>
    literal !== undefined || (word !== undefined && !/^(and|or|not)$/i.test(word));
  if (tokens.some((token, i) => isOperand(token) && tokens.slice(i + 1, i + 2).some(isOperand))) return undefined;
  const parts = tokens.map(
    ([, literal, operator, word = ''], i) =>
      literal ??
      // `===` and `!==` become `==` and `!=`.
      operator?.slice(0, 2) ??
      CEL_KEYWORDS[word.toLowerCase()] ??
      resolveOperand(word, step, scope, values) ??
      // An unresolved uppercase word after `==` or `!=` is an unquoted string, as in `verdict == GO`.
      (/^[!=]=/.test(tokens[i - 1]?.[2] ?? '') && /^[A-Z_]+$/.test(word) ? `"${word}"` : undefined),
  );
  if (parts.includes(undefined)) return undefined;
  // `NOT a == b` negates the comparison, whereas CEL's `!` would negate only `a`.
  const cel = parts.join(' ').replace(/! (\S+ (?:[!=]=|[<>]=?) (?:"[^"]*"|'[^']*'|\S+))/g, '!($1)');
  return 'source' in compileExpression(cel, { file: '', start: 0, end: 0 }, true) ? cel : undefined;
}

/**
 * Returns the CEL for the name `path`: a config value, else the value bound to that input of `step`, else a value in
 * `scope`.
 */
function resolveOperand(path: string, step: AiosStep, scope: OutputScope, values: ValueResolver): string | undefined {
  const setting = values.getSetting(path);
  if (setting !== undefined) return JSON.stringify(setting);
  // A step's inputs are aliases of the values that they are bound to.
  const boundInput = listNamedItems(step.peekKey('inputs')).find(({ name }) => name === path);
  const [placeholder] = toScalarText(boundInput?.detail)?.matchAll(PLACEHOLDER_PATTERN) ?? [];
  if (placeholder && placeholder[0] === boundInput?.detail)
    return values.resolve(scope, placeholder[1] ?? '', { fallback: placeholder[2], mayBeNew: true });
  return values.resolve(scope, path);
}

/** Formats `rawCondition` as a question for the user. */
export function formatAsQuestion(rawCondition: string): string {
  const words = /^[\p{L}\p{N}_]+$/u.test(rawCondition)
    ? rawCondition.replaceAll('_', ' ')
    : rawCondition.replace(/\s+/g, ' ');
  return `${words.replace(/[.?]$/, '')}?`;
}

/** Returns each variable that `cel` compares with a string literal, and that literal. */
export function listComparisons(cel: string): { name: string; text: string }[] {
  return [...cel.matchAll(/(\w+) [!=]= (?:"([^"]+)"|'([^']+)')/g)].map(
    ([, name = '', doubleQuoted, singleQuoted = '']) => ({
      name,
      text: doubleQuoted ?? singleQuoted,
    }),
  );
}

/** Returns the variables that `cel` uses as booleans. */
export function listBooleanVariables(cel: string): string[] {
  return cel.split(/&&|\|\|/).flatMap((part) => /^[\s!(]*(\w+)[\s)]*$/.exec(part)?.[1] ?? []);
}
