import { isRecord } from '../../base/fields';
import { getBaseName } from '../../base/paths';

/** Manifests below these directories belong to sample data or third-party code, unless a workspace lists them. */
const AUXILIARY_DIRECTORY =
  /(^|\/)(\.[^/]+|node_modules|vendor|third[_-]?party|_*(tests?|fixtures?|mocks?)_*|testdata|e2e|examples?|samples?|demos?|templates?|playgrounds?|bench(marks?)?|fuzz|docs?|website|dist|build)\//i;

/** The files of a fresh checkout. Paths are relative to the repository root, which is the empty string. */
export class SourceTree {
  private readonly pathSet: Set<string>;

  constructor(
    readonly paths: string[],
    readonly projectDirectory: string,
    private readonly readFile: (path: string) => string,
  ) {
    this.pathSet = new Set(paths);
  }

  has(directory: string, ...names: string[]): boolean {
    return names.some((name) => this.pathSet.has(joinPath(directory, name)));
  }

  /** Returns the empty string for a missing file. */
  read(directory: string, name: string): string {
    return this.has(directory, name) ? this.readFile(joinPath(directory, name)) : '';
  }

  /** Returns an empty record for a missing or malformed file. */
  parse(directory: string, name: string, parser: (text: string) => unknown): Record<string, unknown> {
    try {
      return getTable(parser(this.read(directory, name).replace(/^\uFEFF/, '')));
    } catch {
      return {};
    }
  }

  /** Lists the files at any depth below `directory`, relative to it. */
  listFiles(directory: string): string[] {
    if (directory === '') return this.paths;
    return this.paths.filter((path) => isWithin(directory, path)).map((path) => path.slice(directory.length + 1));
  }

  /** Lists the project's directories that have a file with one of `names`, parents before children. */
  findDirectories(...names: string[]): string[] {
    const manifests = this.paths.filter(
      (path) => names.includes(getBaseName(path)) && isWithin(this.projectDirectory, path),
    );
    return [...new Set(manifests.map(getParentDirectory))].sort();
  }

  /** True if `directory` is in tests, examples, docs, build output or third-party code. */
  isAuxiliary(directory: string): boolean {
    return AUXILIARY_DIRECTORY.test(`${getRelativePath(this.projectDirectory, directory)}/`);
  }
}

/** Returns the record at `keys` in `value`, or an empty one. */
export function getTable(value: unknown, ...keys: string[]): Record<string, unknown> {
  const table = keys.reduce((parent, key) => (isRecord(parent) ? parent[key] : undefined), value);
  return isRecord(table) ? table : {};
}

export function getStrings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
}

export function joinPath(directory: string, path: string): string {
  return directory === '' ? path : `${directory}/${path}`;
}

export function getParentDirectory(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf('/'), 0));
}

/** Lists the directories above `directory`, nearest first. */
export function listAncestors(directory: string): string[] {
  const parent = getParentDirectory(directory);
  return directory === '' ? [] : [parent, ...listAncestors(parent)];
}

export function isWithin(directory: string, path: string): boolean {
  return directory === '' || path === directory || path.startsWith(`${directory}/`);
}

export function getRelativePath(from: string, to: string): string {
  const splitPath = (path: string): string[] => path.split('/').filter(Boolean);
  const [fromSegments, toSegments] = [splitPath(from), splitPath(to)];
  let commonCount = 0;
  while (commonCount < fromSegments.length && fromSegments[commonCount] === toSegments[commonCount]) commonCount++;
  return [...fromSegments.slice(commonCount).map(() => '..'), ...toSegments.slice(commonCount)].join('/');
}
