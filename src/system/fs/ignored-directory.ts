import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Creates `directory` with its own `.gitignore`, so that git ignores it without a change to the user's ignore files.
 */
export function createIgnoredDirectory(directory: string): void {
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, '.gitignore'), '*\n');
}
