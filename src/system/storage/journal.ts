import {
  closeSync,
  fdatasync,
  fdatasyncSync,
  fstatSync,
  fsyncSync,
  openSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import type { JournalEntry } from '../../core/journal/entry';
import { getSystemErrorCode, readOrDefault } from '../fs/text';

const FAST_SYNC_THRESHOLD_MS = 10;
const fdatasyncAsync = promisify(fdatasync);

/** Appends entries to a run's journal. Only the process that owns the run may create one. */
export class JournalWriter {
  private readonly fd: number;
  private pendingText = '';
  private isDiskFast = true;

  /**
   * `length` is the byte offset after the journal's last complete line. A partial line left by a crash is truncated.
   */
  constructor(
    private readonly path: string,
    private length: number,
  ) {
    this.fd = openSync(path, 'a');
    // Truncates by path, because Windows does not allow it through a handle that is open for appending.
    truncateSync(path, length);
    if (length === 0) for (const directory of [dirname(path), dirname(dirname(path))]) syncDirectory(directory);
  }

  append(entry: JournalEntry): void {
    this.pendingText += `${JSON.stringify(entry)}\n`;
  }

  /** Writes the appended entries to the file, so that other processes can read them. */
  flush(): void {
    writeFileSync(this.fd, this.pendingText);
    this.length += Buffer.byteLength(this.pendingText);
    this.pendingText = '';
  }

  /** Compares the file at `path` with what this writer wrote. Writes to an unlinked file succeed, so they cannot tell. */
  getFileStatus(): 'intact' | 'deleted' | 'replaced' {
    const stats = readOrDefault(() => statSync(this.path, { bigint: true }), undefined);
    if (!stats) return 'deleted';
    const isSameFile = stats.ino === fstatSync(this.fd, { bigint: true }).ino;
    return isSameFile && Number(stats.size) === this.length ? 'intact' : 'replaced';
  }

  /** Flushes the appended entries and syncs them to disk, so that they survive a power failure. */
  async sync(): Promise<void> {
    this.flush();
    const startTime = performance.now();
    // On a fast disk, the thread pool's overhead equals the sync's. On a slow one, a synchronous call would block other
    // stages.
    if (this.isDiskFast) fdatasyncSync(this.fd);
    else await fdatasyncAsync(this.fd);
    this.isDiskFast = performance.now() - startTime < FAST_SYNC_THRESHOLD_MS;
  }

  close(): void {
    closeSync(this.fd);
  }
}

/** A new file survives a power failure only once its directory is synced. Windows neither needs nor allows that. */
function syncDirectory(directory: string): void {
  if (process.platform === 'win32') return;
  const fd = openSync(directory, 'r');
  try {
    fsyncSync(fd);
  } catch (error) {
    // Some network and shared file systems do not support syncing a directory.
    if (getSystemErrorCode(error) !== 'EINVAL' && getSystemErrorCode(error) !== 'ENOTSUP') throw error;
  } finally {
    closeSync(fd);
  }
}
