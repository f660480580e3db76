import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getStats, readOrDefault } from '../fs/text';

/** Formats gitignore patterns that match exactly `paths`, which are relative to the top of a checkout. */
export function formatIgnorePatterns(paths: string[]): string {
  const escapePath = (path: string): string =>
    path.replace(/[\\*?[ \n]/g, (char) => (char === '\n' ? '?' : `\\${char}`));
  return paths.map((path) => `/${escapePath(path)}\n`).join('');
}

/**
 * The files that `setup` and `carry` put in a workspace, which are no stage's work. They are listed in a file of
 * gitignore patterns beside the workspace, because a stage may edit `.gitignore`. A directory's path ends with `/`.
 */
export class ProvidedFiles {
  readonly listPath: string;

  constructor(private readonly directory: string) {
    this.listPath = `${directory}.provided`;
  }

  /** The `git ls-files` options that exclude the provided files. */
  get excludeArgs(): string[] {
    return existsSync(this.listPath) ? [`--exclude-from=${this.listPath}`] : [];
  }

  readPatterns(): string {
    return readOrDefault(() => readFileSync(this.listPath, 'utf8'), '');
  }

  list(): string[] {
    const patterns = this.readPatterns().split('\n').filter(Boolean);
    return [...new Set(patterns)].map((pattern) => pattern.slice(1).replace(/\\(.)/g, '$1'));
  }

  write(paths: string[]): void {
    writeFileSync(this.listPath, formatIgnorePatterns(paths));
  }

  /** Removes from `paths` those that are provided, or are inside a provided directory. */
  excludeProvidedPaths(paths: string[]): string[] {
    const entries = paths.length > 0 ? this.list() : [];
    return paths.filter(
      (path) => !entries.some((entry) => (entry.endsWith('/') ? path.startsWith(entry) : path === entry)),
    );
  }

  /**
   * Lists the provided files that were modified after the list was written, without entering paths that `isSkipped`.
   */
  listModified(isSkipped: (path: string) => boolean): string[] {
    const listTime = statSync(this.listPath, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    return this.list()
      .flatMap((entry) => this.listFiles(entry, isSkipped))
      .filter((path) => (this.readStats(path)?.mtimeMs ?? 0) > listTime);
  }

  /** Returns a digest for each of `entries` that changes when a file in it is written, added, moved or deleted. */
  computeDigests(entries: string[], isSkipped: (path: string) => boolean): Record<string, string> {
    const computeDigest = (entry: string): string => {
      const digest = createHash('sha256');
      for (const path of this.listFiles(entry, isSkipped)) {
        // Not ctime: it changes when pnpm or uv links the same file into another workspace.
        const { size, mtimeMs, mode, ino } = this.readStats(path) ?? {};
        digest.update(JSON.stringify([path, size, mtimeMs, mode, ino]));
      }
      return digest.digest('hex');
    };
    return Object.fromEntries(entries.map((entry) => [entry, computeDigest(entry)]));
  }

  private readStats(path: string): Stats | undefined {
    return getStats(join(this.directory, path));
  }

  private listFiles(path: string, isSkipped: (path: string) => boolean): string[] {
    if (isSkipped(path)) return [];
    if (!path.endsWith('/')) return [path];
    return readOrDefault(() => readdirSync(join(this.directory, path), { withFileTypes: true }), []).flatMap((entry) =>
      this.listFiles(`${path}${entry.name}${entry.isDirectory() ? '/' : ''}`, isSkipped),
    );
  }
}
