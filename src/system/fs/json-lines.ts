import { appendFileSync } from 'node:fs';
import { parseExactJson } from '../../core/base/exact-json';
import { readByteRange } from './byte-range';

const NEWLINE = 0x0a;

/**
 * Incrementally reads an append-only JSON Lines file. A last line with no newline is not read: it is still being
 * written, or a crash truncated it.
 */
export class JsonLinesReader<T> {
  /** The byte offset after the last complete line that was read. */
  offset = 0;
  /** The 1-based numbers of complete lines that failed parsing or validation. */
  readonly corruptLineNumbers: number[] = [];
  private lineCount = 0;

  constructor(
    private readonly path: string,
    private readonly isValidRecord: (record: object) => boolean = () => true,
  ) {}

  /** Returns the records appended since the last read. */
  read(): T[] {
    return [...this.iterateRecords()];
  }

  /** Like `read`, but parses each record lazily. */
  *iterateRecords(): Generator<T> {
    const bytes = readByteRange(this.path, this.offset);
    for (let start = 0, end; (end = bytes.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      const line = bytes.toString('utf8', start, end);
      this.offset += end + 1 - start;
      this.lineCount++;
      const record = parseJsonLine(line, parseExactJson);
      if (record && this.isValidRecord(record)) yield record as T;
      else if (line.trim()) this.corruptLineNumbers.push(this.lineCount);
    }
  }
}

/** Returns undefined unless `line` is a JSON object. */
export function parseJsonLine(line: string, parse: (text: string) => unknown = JSON.parse): object | undefined {
  try {
    return line.startsWith('{') ? (parse(line) as object) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Appends `record` to a file that several processes write. The leading newline separates it from a line that a crash
 * truncated.
 */
export function appendJsonLine(path: string, record: object): void {
  appendFileSync(path, `\n${JSON.stringify(record)}\n`);
}
