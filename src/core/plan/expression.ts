import { type ASTNode, Environment, type ParseError } from '@marcbachmann/cel-js';
import { type Diagnostic, createError, type SourceRange } from '../base/diagnostic';
import { isExactNumber, parseExactJson, parseNumber } from '../base/exact-json';
import { convertCelResult, registerNumberOperators, toCelValue } from './cel-numbers';
import { convertValue, type Result, SIMULATED_VALUE, type Value } from './value';

/** What a variable's position in an expression implies about its type. */
interface VariableUsage {
  type?: 'boolean' | 'number' | 'text';
  /** True for an operand of an ordering or arithmetic operator. Numeric text is then converted to a number. */
  isQuantity?: boolean;
  /** The variable on the other side of the binary operator. */
  otherOperandName?: string;
}

/** A variable that an expression reads. */
export interface VariableReference extends VariableUsage {
  name: string;
  range: SourceRange;
}

/** A validated CEL (Common Expression Language) expression, as plain data. */
export interface Expression {
  source: string;
  variables: VariableReference[];
  /** `source` is a JSON value, not CEL. */
  isLiteral?: boolean;
}

type CompiledProgram = (context: Map<string, unknown>) => unknown;

const programCache = new WeakMap<Expression, CompiledProgram>();

/** Returns the executable form of `expression`, parsing its source on first use. */
function getProgram(expression: Expression): CompiledProgram {
  let program = programCache.get(expression);
  if (!program) {
    const { source, isLiteral } = expression;
    program = isLiteral ? () => toCelValue(parseExactJson(source)) : (celContext ??= setUpCel()).cel.parse(source);
    programCache.set(expression, program);
  }
  return program;
}

function setUpCel(): { cel: Environment; reservedNames: Set<string> } {
  const cel = new Environment({ unlistedVariablesAreDyn: true, homogeneousAggregateLiterals: false });
  const reservedNames = new Set(cel.getDefinitions().variables.map(({ name }) => name));
  registerNumberOperators(cel);
  return { cel, reservedNames };
}

/** Created on first use, because many workflows have no expressions. */
let celContext: ReturnType<typeof setUpCel> | undefined;

/** The CEL macros whose first argument declares a variable, such as `x` in `list.all(x, x > 0)`. */
const BINDING_MACROS = new Set(['all', 'exists', 'exists_one', 'map', 'filter', 'bind']);

/**
 * Parses and type-checks `source`, and returns a diagnostic if it is invalid. `rawText` is the file's text at `range`:
 * `source` with its YAML quotes and line breaks. If `isCondition` is set, the result must be a boolean.
 */
export function compileExpression(
  source: string,
  range: SourceRange,
  isCondition: boolean,
  rawText = source,
): Expression | Diagnostic {
  // YAML quoting and folding only add characters and change white space, so every other character of `source` occurs in
  // `rawText`, in order.
  const toRawOffset = (offset: number): number => {
    let rawOffset = /^[>|].*|^["']/.exec(rawText)?.[0].length ?? 0;
    for (const char of source
      .slice(0, offset + 1)
      .replace(/\s/g, '')
      .split(''))
      rawOffset = rawText.indexOf(char, rawOffset) + 1 || rawOffset;
    return Math.max(0, rawOffset - 1);
  };
  const toSourceRange = ({ start, end } = { start: 0, end: source.length }): SourceRange => ({
    file: range.file,
    start: range.start + toRawOffset(start),
    end: range.start + toRawOffset(Math.max(start, end - 1)) + 1,
  });
  const createDiagnostic = (errorRange: SourceRange, reason: string): Diagnostic =>
    createError(errorRange, 'bad-expression', `Bad ${isCondition ? 'condition' : 'expression'}: ${reason}`);
  const { cel, reservedNames } = (celContext ??= setUpCel());
  try {
    const program = cel.parse(source);
    const variables = [...walkVariables(program.ast, { type: isCondition ? 'boolean' : undefined }, ['cel'])].map(
      ({ node, usage }): VariableReference => ({ name: node.args, range: toSourceRange(node.range), ...usage }),
    );
    const conflictingVariable = variables.find(({ name, type }) =>
      variables.some((other) => other.name === name && type && other.type && other.type !== type),
    );
    if (conflictingVariable) {
      const { name, range } = conflictingVariable;
      return createDiagnostic(
        range,
        `"${name}" is used as values of two types. Convert it where needed: double(${name}), bool(${name}).`,
      );
    }
    const reservedVariable = variables.find(({ name }) => reservedNames.has(name));
    if (reservedVariable && !/\btype\(/.test(source)) {
      return createDiagnostic(
        reservedVariable.range,
        `"${reservedVariable.name}" is a word of CEL. Give the value another name.`,
      );
    }
    const typeCheck = program.check();
    if (typeCheck.error) throw typeCheck.error;
    if (isCondition && typeCheck.type !== 'bool' && typeCheck.type !== 'dyn') {
      return createDiagnostic(
        toSourceRange(),
        `it gives ${String(typeCheck.type)}, not true or false. Compare it with something.`,
      );
    }
    return { source, variables: variables.filter(({ name }) => !reservedNames.has(name)) };
  } catch (cause) {
    const { summary, range } = cause as ParseError;
    const hint = "Write CEL, such as: verdict == 'approve' && !skipped";
    return createDiagnostic(toSourceRange(range), `${summary}. ${hint}`);
  }
}

const LITERAL_TYPES: Record<string, VariableUsage['type']> = {
  boolean: 'boolean',
  number: 'number',
  bigint: 'number',
  string: 'text',
};

/**
 * Infers a variable's usage from the other operand of a binary `operator`. In the AST, `-_` is negation and `value` is
 * a literal.
 */
function inferOperandUsage(operator: string, otherOperand: ASTNode): VariableUsage {
  if (otherOperand.op === '-_') return { type: 'number' };
  if (otherOperand.op === 'value') return { type: LITERAL_TYPES[typeof otherOperand.args] };
  return {
    isQuantity: !['==', '!=', '+'].includes(operator),
    otherOperandName: otherOperand.op === 'id' ? otherOperand.args : undefined,
  };
}

/** Yields the identifiers under `node` that are not in `boundNames`, each with its inferred usage. */
function* walkVariables(
  node: ASTNode,
  usage: VariableUsage,
  boundNames: string[],
): Generator<{ node: ASTNode & { op: 'id' }; usage: VariableUsage }> {
  switch (node.op) {
    case 'value':
      return;
    case 'id':
      if (!boundNames.includes(node.args)) yield { node, usage };
      return;
    case '!_':
    case '-_':
      yield* walkVariables(node.args, { type: node.op === '!_' ? 'boolean' : 'number' }, boundNames);
      return;
    case '&&':
    case '||':
      for (const operand of node.args) yield* walkVariables(operand, { type: 'boolean' }, boundNames);
      return;
    case '?:':
      for (const [i, operand] of node.args.entries())
        yield* walkVariables(operand, i === 0 ? { type: 'boolean' } : usage, boundNames);
      return;
    case 'rcall': {
      const [method, receiver, callArguments] = node.args;
      const innerBoundNames =
        BINDING_MACROS.has(method) && callArguments[0]?.op === 'id'
          ? [...boundNames, callArguments[0].args]
          : boundNames;
      yield* walkVariables(receiver, {}, boundNames);
      for (const operand of callArguments) yield* walkVariables(operand, {}, innerBoundNames);
      return;
    }
    case '.':
    case '.?':
    case '[]':
    case '[?]':
    case 'in':
    case 'call':
    case 'list':
    case 'map':
      for (const operand of node.args.flat())
        if (typeof operand !== 'string') yield* walkVariables(operand, {}, boundNames);
      return;
    default:
      yield* walkVariables(node.args[0], inferOperandUsage(node.op, node.args[1]), boundNames);
      yield* walkVariables(node.args[1], inferOperandUsage(node.op, node.args[0]), boundNames);
  }
}

export type ValueLookup = (name: string) => Value | undefined;

/** Returns whether the expression reads a value that a dry run only simulates. */
export function isSimulated({ variables }: Expression, lookup: ValueLookup): boolean {
  return variables.some(({ name }) => lookup(name) === SIMULATED_VALUE);
}

export function evaluateExpression(expression: Expression, lookup: ValueLookup): Result<Value> {
  const { source, variables } = expression;
  const context = new Map<string, Value>();
  for (const variable of variables) {
    const { name } = variable;
    const value = context.has(name) ? context.get(name) : lookup(name);
    if (value === undefined) continue;
    const conversion =
      typeof value === 'string' ? convertValue(value, inferVariableType(variable, value, lookup)) : { value };
    if ('error' in conversion) return { error: `In "${source}", "${name}" ${conversion.error}.` };
    context.set(name, conversion.value);
  }
  try {
    const program = getProgram(expression);
    // CEL would round a literal that has more digits than a double.
    const literal = parseNumber(source.trim());
    return {
      value:
        literal ?? convertCelResult(program(new Map([...context].map(([name, value]) => [name, toCelValue(value)])))),
    };
  } catch (cause) {
    const { summary, message } = cause as Partial<ParseError>;
    const reason = (summary ?? message ?? '').replace(/^Unknown variable: (.*)/, '"$1" was never produced');
    return { error: `Cannot evaluate "${source}": ${reason}.` };
  }
}

/**
 * Returns the type to convert `text` to. Outputs are text by default, but `count == 3` and `"10" > "9"` must compare
 * numbers.
 */
function inferVariableType(
  { type, isQuantity, otherOperandName }: VariableReference,
  text: string,
  lookup: ValueLookup,
): NonNullable<VariableReference['type']> {
  const otherValue = otherOperandName === undefined ? undefined : lookup(otherOperandName);
  const isNumeric = isQuantity && 'value' in convertValue(text, 'number');
  return type ?? (isNumeric || isExactNumber(otherValue) ? 'number' : (LITERAL_TYPES[typeof otherValue] ?? 'text'));
}

export function evaluateCondition(condition: Expression, lookup: ValueLookup): Result<boolean> {
  const result = evaluateExpression(condition, lookup);
  if ('error' in result) return result;
  const conversion = convertValue(result.value, 'boolean');
  return 'error' in conversion
    ? { error: `"${condition.source}" ${conversion.error}.` }
    : { value: conversion.value === true };
}
