import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { LineChange } from '../../core/base/dropped-hunks';
import type { Git } from './git';

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm;

/** These override the user's diff settings. */
const DIFF_OPTIONS = [
  '--no-index',
  '--no-ext-diff',
  '--no-textconv',
  '--no-color',
  '--text',
  '--no-indent-heuristic',
  '--unified=0',
  '--inter-hunk-context=0',
];

/** Compares two lists of lines with `git diff`. Git sees only a number for each distinct line, never its content. */
export async function diffLines(
  git: Git,
  oldLines: string[],
  newLines: string[],
  algorithm: 'histogram' | 'myers',
): Promise<LineChange[]> {
  const lineIds = new Map([...oldLines, ...newLines].map((line, index) => [line, `${index}\n`]));
  const [oldText = '', newText = ''] = [oldLines, newLines].map((lines) =>
    lines.map((line) => lineIds.get(line)).join(''),
  );
  if (oldText === newText) return [];
  const directory = await mkdtemp(join(tmpdir(), 'batuta-diff-'));
  try {
    await Promise.all([writeFile(join(directory, 'old'), oldText), writeFile(join(directory, 'new'), newText)]);
    const patch = await git
      .withDirectory(directory, { GIT_DIFF_OPTS: undefined })
      .readText(['diff', ...DIFF_OPTIONS, `--diff-algorithm=${algorithm}`, 'old', 'new'], { allowsExitCodeOne: true });
    return [...patch.matchAll(HUNK_HEADER)].map(([, oldStart, oldCount, newStart, newCount]) => {
      const [start, end] = parseRange(oldStart, oldCount);
      return { start, end, addedLines: newLines.slice(...parseRange(newStart, newCount)) };
    });
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

/** A hunk header counts lines from 1, and identifies an empty range by the line before it. */
function parseRange(lineNumber = '', lineCount = '1'): [start: number, end: number] {
  const start = Number(lineNumber) - (lineCount === '0' ? 0 : 1);
  return [start, start + Number(lineCount)];
}
