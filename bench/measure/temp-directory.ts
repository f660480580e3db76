import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export const TEMP_ROOT = fs.mkdtempSync(path.join(os.tmpdir(), 'batuta-bench-'));
process.on('exit', () => fs.rmSync(TEMP_ROOT, { recursive: true, force: true }));

/** Creates an empty directory that is deleted when this process exits. */
export function createTempDirectory(): string {
  return fs.mkdtempSync(path.join(TEMP_ROOT, 'run-'));
}
