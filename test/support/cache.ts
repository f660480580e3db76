import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/**
 * Returns the cache path for `toolName`, and creates its parent directory. The cache is outside the repository, so that
 * `npm ci` and fresh clones do not repeat large downloads.
 */
export function getCacheDirectory(toolName: string): string {
  const root = path.resolve(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'batuta-test');
  fs.mkdirSync(root, { recursive: true });
  return path.join(root, toolName);
}
