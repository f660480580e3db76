import { type LocatedDiagnostic, formatDiagnostic, isError } from '../diagnostic';
import { formatTruncatedList } from '../truncate';
import { formatSuggestion } from '../suggest';
import { formatEnglish, type Translate } from '../translate';
import { ERROR_CATALOG, type ErrorCode } from './catalog';
import type { ErrorKind } from './definition';

const MAX_LISTED_PATHS = 10;
const MAX_LISTED_FINDINGS = 3;

/** The union of the parameter names that the `{placeholders}` of `Template` require. */
type Placeholder<Template> = Template extends `${string}{${infer Name}}${infer Rest}`
  ? (Name extends ` ${string}` ? never : Name extends 'suggestion' ? 'candidates' : Name) | Placeholder<Rest>
  : never;

/** A nested error, or text that has no code, such as a program's output. */
type ErrorCause = { code: ErrorCode; parameters: object } | string;

/** `{suggestion}` is computed from `name` and `candidates`. `…State` and `…States` hold labels of card states. */
type ParameterType<Name> = Name extends 'cause'
  ? ErrorCause
  : Name extends 'limit' | `${string}${'Count' | 'Number' | 'Seconds'}`
    ? number
    : Name extends 'paths' | 'candidates' | `${string}${'Ids' | 'Keys' | 'Names' | 'States' | 'Lines'}`
      ? string[]
      : string;

/** Parameters that only a front end's advice uses. */
interface AdviceParameters {
  'card-incomplete': 'missingFieldNames';
  'card-ambiguous': 'missingFieldNames';
  'card-conflicted': 'missingFieldNames';
  'rerun-unconfirmed': 'runId' | 'stageIds';
}

type ParameterName<Code extends ErrorCode> =
  | Placeholder<(typeof ERROR_CATALOG)[Code]['template']>
  | (Code extends keyof AdviceParameters ? AdviceParameters[Code] : never);

type ErrorParameters = { [Code in ErrorCode]: { [Name in ParameterName<Code>]: ParameterType<Name> } };

/** An error as plain data. */
export type ErrorDescriptor = { [Code in ErrorCode]: { code: Code; parameters: ErrorParameters[Code] } }[ErrorCode];

/** What a front end appends to a message, by error code. */
export type AdviceTable = { [Code in ErrorCode]?: (parameters: ErrorParameters[Code], t: Translate) => string };

/** An expected failure of an operation. Anything else that is thrown is a bug or an I/O failure. */
export class OperationError<Code extends ErrorCode = ErrorCode> extends Error {
  readonly kind: ErrorKind;
  /** The published `refused` code, if a board rule was violated. */
  readonly refused: string | undefined;
  /** The diagnostics that caused the error, such as those of an invalid workflow. */
  readonly findings: LocatedDiagnostic[];
  /** The roles that are allowed to perform the operation. */
  readonly who: string[];

  constructor(
    readonly code: Code,
    readonly parameters: ErrorParameters[Code],
    { findings = [], who = [] }: { findings?: LocatedDiagnostic[]; who?: string[] } = {},
  ) {
    super(formatError({ code, parameters }));
    this.kind = ERROR_CATALOG[code].kind;
    this.refused = ERROR_CATALOG[code].refused;
    this.findings = findings;
    this.who = who;
  }
}

export function isOperationError(error: unknown): error is OperationError {
  return error instanceof OperationError;
}

export function hasErrorCode<Code extends ErrorCode>(error: unknown, ...codes: Code[]): error is OperationError<Code> {
  return isOperationError(error) && codes.some((code) => code === error.code);
}

export function isBoardError(error: unknown): error is OperationError & { refused: string } {
  return isOperationError(error) && error.refused !== undefined;
}

/** Converts a caught `error` to the `cause` parameter of another. */
export function toErrorCause(error: unknown): ErrorCause {
  return isOperationError(error) ? { code: error.code, parameters: error.parameters } : (error as Error).message;
}

/** Translates the template of `code` with `t`, and fills in `parameters`. */
export function formatError({ code, parameters }: Exclude<ErrorCause, string>, t: Translate = formatEnglish): string {
  const values = parameters as Record<string, ErrorCause | number | string[]>;
  const formatPlaceholder = (_: string, name: string): string => {
    if (name === 'suggestion') return formatSuggestion(values.name as string, values.candidates as string[], t);
    const value = values[name] ?? '';
    if (name.endsWith('State')) return t(value as string);
    if (!Array.isArray(value)) return typeof value === 'object' ? formatError(value, t) : String(value);
    if (name === 'paths') return formatTruncatedList(value, MAX_LISTED_PATHS, t);
    if (name.endsWith('States')) return value.map((label) => t(label)).join(', ');
    return value.join(name.endsWith('Lines') ? '\n' : ', ');
  };
  return t(ERROR_CATALOG[code].template)
    .replace(/\{(\w+)\}/g, formatPlaceholder)
    .trim();
}

/** Returns the message of `error`, followed by its entry in `adviceTable` and by `allowedRoles`. */
export function formatErrorWithAdvice<Code extends ErrorCode>(
  error: OperationError<Code>,
  adviceTable: AdviceTable,
  t: Translate = formatEnglish,
  allowedRoles = error.who,
): string {
  const message = formatError(error, t);
  const advice = adviceTable[error.code]?.(error.parameters, t);
  const roles = allowedRoles.length > 0 && t('Allowed roles: {0}.', allowedRoles.join(', '));
  return [message, advice, roles].filter(Boolean).join(message.includes('\n') ? '\n' : ' ');
}

/** Returns the message of `error`, as `formatMessage` gives it, followed by its first findings of error severity. */
export function formatErrorWithFindings(
  error: Error,
  formatMessage: (error: OperationError) => string = formatError,
): string {
  if (!isOperationError(error)) return error.message;
  const findings = error.findings.filter(isError).slice(0, MAX_LISTED_FINDINGS);
  return [formatMessage(error), ...findings.map(formatDiagnostic)].join(' ');
}
