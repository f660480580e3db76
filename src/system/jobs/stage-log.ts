import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import type { SecretMasker } from '../../core/base/secrets';

const TAIL_LENGTH = 8000;

/**
 * A stage's log file, with secrets masked. It is created on the first write, and only the last `TAIL_LENGTH` characters
 * stay in memory.
 */
export class StageLog {
  private fd?: number;
  private tailBuffer = '';
  private writeError?: Error;

  constructor(
    private readonly path: string,
    private readonly masker: SecretMasker,
  ) {}

  writeLine(text: string): void {
    this.write(
      `${this.tailBuffer === '' || this.tailBuffer.endsWith('\n') ? '' : '\n'}${this.masker.maskText(text.trimEnd())}\n`,
    );
  }

  /** Starts a new section of the log, and resets `tail`. */
  writeHeading(text: string): void {
    this.writeLine(`— ${text} —`);
    this.tailBuffer = '';
  }

  follow(stream: Readable): void {
    const maskChunk = this.masker.createStreamMasker();
    stream.setEncoding('utf8');
    stream.on('data', (text: string) => this.write(maskChunk(text))).on('end', () => this.write(maskChunk('', true)));
  }

  get tail(): string {
    return stripVTControlCharacters(this.tailBuffer).trim();
  }

  get lastLine(): string {
    return this.tail.split('\n').at(-1)?.slice(-300) ?? '';
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    if (this.writeError) throw this.writeError;
  }

  /**
   * Writes synchronously, which throttles the process to the disk's speed, so that its output does not accumulate in
   * memory.
   */
  private write(text: string): void {
    if (!text) return;
    this.tailBuffer = (text.length < TAIL_LENGTH ? this.tailBuffer + text : text).slice(-TAIL_LENGTH);
    try {
      if (this.fd === undefined) {
        mkdirSync(dirname(this.path), { recursive: true });
        this.fd = openSync(this.path, 'a');
      }
      writeFileSync(this.fd, text);
    } catch (error) {
      // Deferred to `close`: a throw in a stream callback would crash the process that owns the run.
      this.writeError ??= error as Error;
    }
  }
}
