import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { listFiles, PackageManager } from '@vscode/vsce';
import { REPOSITORY_ROOT } from '../../test/support/sandbox';
import { TEMP_ROOT, createTempDirectory } from '../measure/temp-directory';

const VSCE_PATH = path.join(REPOSITORY_ROOT, 'node_modules/@vscode/vsce/vsce');
const VSCE_FLAGS = ['--no-dependencies', '--allow-missing-repository', '--no-rewrite-relative-links', '--skip-license'];

/**
 * Packages the extension in `cwd` and returns the .vsix path. vsce runs in a subprocess, because it prints to stdout.
 */
export function buildVsix(cwd: string): string {
  const vsix = path.join(createTempDirectory(), 'extension.vsix');
  execFileSync(process.execPath, [VSCE_PATH, 'package', ...VSCE_FLAGS, '--out', vsix], { cwd, stdio: 'pipe' });
  return vsix;
}

/**
 * Packages Batuta with the benchmarks' copy of the build, after `instrument` has modified it. Returns the .vsix path.
 */
export async function buildBatutaVsix(instrument?: (dist: string) => void): Promise<string> {
  const stagingDirectory = createTempDirectory();
  for (const file of await listFiles({ cwd: REPOSITORY_ROOT, packageManager: PackageManager.None })) {
    const source = file.startsWith('dist/') ? TEMP_ROOT : REPOSITORY_ROOT;
    fs.cpSync(path.join(source, file), path.join(stagingDirectory, file));
  }
  instrument?.(path.join(stagingDirectory, 'dist'));
  return buildVsix(stagingDirectory);
}
