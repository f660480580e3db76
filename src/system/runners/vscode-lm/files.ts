import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { resolveContainedPath } from '../../fs/contained-path';
import { getRelativePath } from '../../fs/paths';
import { readText, rewriteText } from '../../fs/text';
import { listSourceFiles } from '../../fs/walk';

// Implements the file tools. Callers pass paths from `resolveContainedPath`, and return error messages to the model.

const MAX_READ_LENGTH = 40_000;
const MAX_ENTRY_COUNT = 1000;
const MAX_SEARCHED_FILE_COUNT = 20_000;
const MAX_MATCH_COUNT = 100;
const MAX_EXCERPT_LENGTH = 200;
const FILES_PER_BATCH = 50;

function readTextOrThrow(path: string): string {
  const text = readText(path) ?? { error: 'does not exist' };
  if ('error' in text) throw new Error(`The file ${text.error}.`);
  return text.value;
}

export function readFileFromLine(path: string, firstLine = 1): string {
  const remainingText = readTextOrThrow(path)
    .split('\n')
    .slice(firstLine - 1)
    .join('\n');
  if (remainingText.length <= MAX_READ_LENGTH) return remainingText;
  const lines = remainingText.slice(0, MAX_READ_LENGTH).split('\n');
  const returnedLines =
    lines.length > 1 ? lines.slice(0, -1) : [`${lines.join('')}\n[This line is cut short. Search it.]`];
  return `${returnedLines.join('\n')}\n[There is more: read from line ${firstLine + returnedLines.length}.]`;
}

export function listDirectory(path: string): string {
  const names = readdirSync(path, { withFileTypes: true })
    .filter(({ name }) => name !== '.git')
    .map((entry) => entry.name + (entry.isDirectory() ? '/' : ''));
  const truncationNotice = names.length > MAX_ENTRY_COUNT ? [`[And ${names.length - MAX_ENTRY_COUNT} more.]`] : [];
  return [...names.slice(0, MAX_ENTRY_COUNT), ...truncationNotice].join('\n');
}

/**
 * Searches the files at `path` for the literal `query`. It takes no regular expression, since backtracking would block
 * the extension host.
 */
export async function searchFiles(
  workingDirectory: string,
  path: string,
  query: string,
  signal: AbortSignal,
): Promise<string> {
  const files = statSync(path).isDirectory()
    ? listSourceFiles(path, MAX_SEARCHED_FILE_COUNT).map((file) => join(path, file))
    : [path];
  const [realDirectory, lowerCaseQuery] = [
    resolveContainedPath(workingDirectory, '.') ?? workingDirectory,
    query.toLowerCase(),
  ];
  const matches: string[] = [];
  for (const [fileIndex, file] of files.entries()) {
    if (fileIndex % FILES_PER_BATCH === 0) await setImmediate(undefined, { signal });
    const text = resolveContainedPath(workingDirectory, file) === undefined ? undefined : readText(file);
    for (const [lineIndex, line] of (text && 'value' in text ? text.value.split('\n') : []).entries()) {
      const matchOffset = line.toLowerCase().indexOf(lowerCaseQuery);
      if (matchOffset < 0) continue;
      if (matches.length === MAX_MATCH_COUNT) return `${matches.join('\n')}\n[There are more. Narrow the search.]`;
      matches.push(`${getRelativePath(realDirectory, file)}:${lineIndex + 1}: ${extractExcerpt(line, matchOffset)}`);
    }
  }
  if (files.length >= MAX_SEARCHED_FILE_COUNT) matches.push('[Not every file was searched. Name a smaller folder.]');
  return matches.join('\n') || 'No match.';
}

function extractExcerpt(line: string, matchOffset: number): string {
  const start = line.length > MAX_EXCERPT_LENGTH ? Math.max(0, matchOffset - MAX_EXCERPT_LENGTH / 2) : 0;
  return line.slice(start, start + MAX_EXCERPT_LENGTH).trim();
}

/** Converts `newText` to CRLF if most lines of `fileText` end with it. A model writes LF whatever the file uses. */
function matchLineEndings(fileText: string, newText: string): string {
  const isCrlf = fileText.split('\r\n').length > fileText.split(/(?<!\r)\n/).length;
  return isCrlf ? newText.replace(/\r?\n/g, '\r\n') : newText;
}

function saveFile(path: string, text: string): string {
  rewriteText(path, text, { fsync: false });
  return 'Written.';
}

export function writeFileText(path: string, text: string): string {
  const existingText = readText(path);
  return saveFile(path, existingText && 'value' in existingText ? matchLineEndings(existingText.value, text) : text);
}

export function replaceInFile(path: string, oldText: string, replacement: string): string {
  const text = readTextOrThrow(path);
  const escapedLines = oldText.split(/\r?\n/).map((line) => line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const segments = text.split(new RegExp(escapedLines.join('\\r?\\n')));
  if (segments.length !== 2)
    throw new Error(`"old" must occur once in the file, and it occurs ${segments.length - 1} times.`);
  return saveFile(path, segments.join(matchLineEndings(text, replacement)));
}
