import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { detectPackages } from '../../core/project/packages';
import type { DetectedPackage } from '../../core/project/packages/package';
import { SourceTree } from '../../core/project/packages/source-tree';
import type { Project } from '../../core/project/project';
import { listCheckoutFiles } from '../../system/git/checkout-files';

const MAX_FILE_BYTES = 2_000_000;

/** Returns undefined for anything but a readable regular file of at most `MAX_FILE_BYTES`. */
export function readSourceFile(path: string): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(path, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}

/** Returns the project's packages, with the commands for its checkout as it is, or for a workspace after `setup`. */
export function listPackages(project: Project, target: 'checkout' | 'workspace'): DetectedPackage[] {
  const { top, projectDirectory, paths } = listCheckoutFiles(project.root);
  const textByPath = new Map<string, string>();
  const tree = new SourceTree(paths, projectDirectory, (path) => {
    const text = textByPath.get(path) ?? readSourceFile(join(top, path)) ?? '';
    textByPath.set(path, text);
    return text;
  });
  return detectPackages(tree, {
    isWindows: process.platform === 'win32',
    exists: target === 'checkout' ? (path) => existsSync(join(top, path)) : undefined,
  });
}
