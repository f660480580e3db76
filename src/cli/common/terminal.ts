import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters, styleText } from 'node:util';
import type { ExecutionStatus } from '../../core/journal/report';
import { type LocatedDiagnostic, formatDiagnostic } from '../../core/base/diagnostic';

type TextStyle = Parameters<typeof styleText>[0];

const INPUT_DRAIN_MS = 50;

export const EXIT_CODES = { done: 0, failed: 1, badInput: 2, waiting: 3 };

const STATUS_ICONS: Record<ExecutionStatus, [string, TextStyle]> = {
  pending: ['·', 'dim'],
  running: ['▶', 'cyan'],
  waiting: ['?', 'yellow'],
  succeeded: ['✓', 'green'],
  failed: ['✗', 'red'],
  skipped: ['-', 'dim'],
  cancelled: ['■', 'yellow'],
  interrupted: ['!', 'yellow'],
};

export function applyStyle(style: TextStyle, text: string, stream: NodeJS.WriteStream = process.stderr): string {
  return stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

export function formatStatusIcon(status: ExecutionStatus, stream?: NodeJS.WriteStream): string {
  const [symbol, style] = STATUS_ICONS[status];
  return applyStyle(style, symbol, stream);
}

/**
 * Keeps only newlines and tabs, so that text from a stage or an agent cannot move the cursor or retitle the terminal.
 */
export function stripControlCharacters(text: string): string {
  return stripVTControlCharacters(text).replace(/(?![\n\t])\p{Cc}/gu, '');
}

/** Prints a line of a command's result. */
export function printToStdout(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  printToStdout(JSON.stringify(value, undefined, 2));
}

export function printDiagnostics(findings: LocatedDiagnostic[]): void {
  const lines = findings.map(
    (finding) =>
      `${stripControlCharacters(formatDiagnostic(finding))} ${applyStyle('dim', `[${finding.rule}]`, process.stdout)}`,
  );
  if (lines.length > 0) printToStdout(lines.join('\n'));
}

/** Prints a line of progress, a warning or an error. */
export function printToStderr(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function printDiagnosticsToStderr(findings: LocatedDiagnostic[]): void {
  for (const finding of findings) printToStderr(stripControlCharacters(formatDiagnostic(finding)));
}

export function formatTable(rows: string[][]): string {
  const measureWidth = (cell: string): number => stripVTControlCharacters(cell).length;
  const columnWidths: number[] = [];
  for (const row of rows)
    row.forEach(
      (cell, columnIndex) => (columnWidths[columnIndex] = Math.max(columnWidths[columnIndex] ?? 0, measureWidth(cell))),
    );
  const padCell = (cell: string, columnIndex: number): string =>
    cell + ' '.repeat((columnWidths[columnIndex] ?? 0) - measureWidth(cell));
  return rows.map((row) => row.map(padCell).join('  ').trimEnd()).join('\n');
}

export function isInteractive(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Resolves to the trimmed reply, or to undefined on Ctrl-C, at the end of input, or when `signal` aborts. */
export async function promptForLine(question: string, signal?: AbortSignal): Promise<string | undefined> {
  // Discard input that was typed before the question was shown.
  process.stdin.setRawMode(true).resume();
  await sleep(INPUT_DRAIN_MS);
  const lineReader = createInterface({ input: process.stdin, output: process.stderr, signal });
  return new Promise((resolve) => {
    let reply: string | undefined;
    lineReader.once('close', () => {
      if (reply === undefined) printToStderr('');
      resolve(reply);
    });
    lineReader.question(`${question} `, (answer) => {
      reply = answer.trim();
      lineReader.close();
    });
  });
}

/** Like `promptForLine`, but exits the process with a failure code if there is no reply. */
export async function promptOrExit(question: string): Promise<string> {
  return (await promptForLine(question)) ?? process.exit(EXIT_CODES.failed);
}

export async function confirmAtTerminal(question: string): Promise<boolean> {
  return /^y(es)?$/i.test(await promptOrExit(`${question} [y/N]`));
}
