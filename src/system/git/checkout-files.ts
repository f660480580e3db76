import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Git } from './git';
import { findRepository } from './repository';
import { getRelativePath } from '../fs/paths';

const MAX_DEPTH_WITHOUT_GIT = 3;
/** Installed packages have manifests and tests of their own, and a project may not ignore them. */
const INSTALLED_FILE = /(^|\/)(node_modules|site-packages)\//;

export interface CheckoutFiles {
  /** The absolute directory to which `projectDirectory` and `paths` are relative. */
  top: string;
  projectDirectory: string;
  paths: string[];
}

/** Lists the repository's files that exist and are not ignored. Without git, it lists the upper levels of `root`. */
export function listCheckoutFiles(root: string): CheckoutFiles {
  const top = findRepository(root)?.top;
  if (top !== undefined) {
    const listFiles = (...flags: string[]): string[] =>
      new Git(top)
        .runSync(['ls-files', '-z', ...flags], '')
        .toString()
        .split('\0')
        .slice(0, -1);
    try {
      const paths = new Set(listFiles('--cached', '--others', '--exclude-standard'));
      for (const path of listFiles('--deleted')) paths.delete(path);
      return {
        top,
        projectDirectory: getRelativePath(top, root),
        paths: [...paths].filter((path) => !INSTALLED_FILE.test(path)),
      };
    } catch {
      // Git is missing or refuses the repository, which `doctor` and `init` must survive.
    }
  }
  return { top: root, projectDirectory: '', paths: walkDirectory(root, MAX_DEPTH_WITHOUT_GIT) };
}

function walkDirectory(directory: string, depth: number): string[] {
  try {
    return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
      if (!entry.isDirectory()) return [entry.name];
      if (depth === 0 || /^(\.|(node_modules|venv|target)$)/.test(entry.name)) return [];
      return walkDirectory(join(directory, entry.name), depth - 1).map((path) => `${entry.name}/${path}`);
    });
  } catch {
    return [];
  }
}
