import { dirname, isAbsolute, relative, sep } from 'node:path';

/** Returns the path from `from` to `to` with forward slashes, as project files and journals store it. */
export function getRelativePath(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, '/');
}

export function isInside(directory: string, path: string): boolean {
  const pathFromDirectory = relative(directory, path);
  return pathFromDirectory.split(sep)[0] !== '..' && !isAbsolute(pathFromDirectory);
}

/** Converts a Windows drive letter to upper case. VS Code uses lower case, while git and terminals use upper case. */
export function normalizeDriveLetter(path: string): string {
  return path.replace(/^[a-z](?=:[\\/])/, (letter) => letter.toUpperCase());
}

/** Yields `directory`, then each of its ancestors up to the file system root. */
export function* iterateAncestors(directory: string): Generator<string> {
  for (let current = directory, previous = ''; current !== previous; previous = current, current = dirname(current))
    yield current;
}
