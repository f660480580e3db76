import { lstatSync, mkdirSync, readFileSync, type Stats, statSync } from 'node:fs';
import { dirname } from 'node:path';
import writeAtomically from 'write-file-atomic';
import { MAX_INPUT_SIZE_MIB } from '../../core/base/limits';
import type { Result } from '../../core/plan/value';

const utf8Decoder = new TextDecoder('utf-8', { fatal: true });

export function getSystemErrorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Returns the result of `read`, or `fallback` if it throws because a path does not exist. */
export function readOrDefault<T, F>(read: () => T, fallback: F): T | F {
  try {
    return read();
  } catch (error) {
    if (getSystemErrorCode(error) === 'ENOENT' || getSystemErrorCode(error) === 'ENOTDIR') return fallback;
    throw error;
  }
}

/**
 * Reads a UTF-8 file. Returns undefined if `path` does not exist. An error message completes the sentence "The file …".
 */
export function readText(path: string): Result<string> | undefined {
  try {
    const stats = readOrDefault(() => statSync(path), undefined);
    if (!stats) return getStats(path) && { error: 'is a link that leads nowhere' };
    if (!stats.isFile()) return { error: 'is not a regular file' };
    if (stats.size > MAX_INPUT_SIZE_MIB * 2 ** 20)
      return { error: `is larger than the limit of ${MAX_INPUT_SIZE_MIB} MiB` };
    return { value: utf8Decoder.decode(readFileSync(path)) };
  } catch (error) {
    if (getSystemErrorCode(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA')
      return { error: 'is not UTF-8 text. Save it as UTF-8' };
    return { error: `cannot be read: ${(error as Error).message}` };
  }
}

/**
 * Atomically replaces the text of a user's file. Preserves its owner, its mode and the byte order mark that `readText`
 * strips.
 */
export function rewriteText(path: string, text: string, options: { fsync?: boolean } = {}): void {
  const hasByteOrderMark = readOrDefault(() => readFileSync(path, 'utf8'), '').startsWith('\uFEFF');
  mkdirSync(dirname(path), { recursive: true });
  writeAtomically.sync(path, hasByteOrderMark ? `\uFEFF${text}` : text, options);
}

/** Atomically replaces a file that Batuta generates, without syncing it to disk. */
export function writeGeneratedFile(path: string, text: string | Buffer): void {
  mkdirSync(dirname(path), { recursive: true });
  writeAtomically.sync(path, text, { fsync: false });
}

/** Returns the stats of `path` itself, without following a symbolic link, or undefined if it does not exist. */
export function getStats(path: string): Stats | undefined {
  return readOrDefault(() => lstatSync(path), undefined);
}
