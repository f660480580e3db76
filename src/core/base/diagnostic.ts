/** A range of a file, in UTF-16 offsets. `file` is relative to the project root, with forward slashes. */
export interface SourceRange {
  file: string;
  start: number;
  end: number;
}

export type Severity = 'error' | 'warning' | 'hint';

export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

/** A quick fix in the editor, and `--fix` in the CLI. */
export interface QuickFix {
  title: string;
  /** The edits to apply to the diagnostic's file. */
  edits?: TextEdit[];
  /** A new file to create. */
  create?: { file: string; text: string };
  /** True if "fix all" may apply the fix without review. False for a fix that guesses the author's intent. */
  safe?: boolean;
}

export interface Diagnostic extends SourceRange {
  rule: string;
  severity: Severity;
  message: string;
  fixes?: QuickFix[];
}

/** A diagnostic with one-based line and column numbers instead of offsets. */
export interface LocatedDiagnostic {
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  rule: string;
  severity: Severity;
  message: string;
}

const createDiagnosticFactory =
  (severity: Severity) =>
  (range: SourceRange, rule: string, message: string, fixes?: QuickFix[]): Diagnostic => ({
    ...range,
    rule,
    severity,
    message,
    fixes,
  });

export const createError = createDiagnosticFactory('error');
export const createWarning = createDiagnosticFactory('warning');
export const createHint = createDiagnosticFactory('hint');

export function isError({ severity }: { severity: Severity }): boolean {
  return severity === 'error';
}

export function formatDiagnostic({ file, line, column, severity, message }: LocatedDiagnostic): string {
  return `${file}:${line}:${column}: ${severity}: ${message}`;
}
