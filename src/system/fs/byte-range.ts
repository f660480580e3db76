import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { readOrDefault } from './text';

/**
 * Reads up to `length` bytes from offset `start`, which counts from the end if negative. Returns an empty buffer if
 * `path` does not exist.
 */
export function readByteRange(path: string, start: number, length = Infinity): Buffer {
  const fd = readOrDefault(() => openSync(path, 'r'), undefined);
  if (fd === undefined) return Buffer.alloc(0);
  try {
    const { size } = fstatSync(fd);
    const position = start < 0 ? Math.max(0, size + start) : start;
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(length, size - position)));
    return buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, position));
  } finally {
    closeSync(fd);
  }
}
