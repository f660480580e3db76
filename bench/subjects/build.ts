import fs from 'node:fs';
import path from 'node:path';
import { REPOSITORY_ROOT } from '../../test/support/sandbox';
import { TEMP_ROOT } from '../measure/temp-directory';

const DIST_COPY_DIRECTORY = path.join(TEMP_ROOT, 'dist');
export const CLI_PATH = path.join(DIST_COPY_DIRECTORY, 'cli.js');

/** Copies the build to `TEMP_ROOT`, so that a concurrent rebuild cannot change what is measured. */
export function copyBuild(): void {
  for (const directory of ['dist', 'templates'])
    fs.cpSync(path.join(REPOSITORY_ROOT, directory), path.join(TEMP_ROOT, directory), { recursive: true });
}
