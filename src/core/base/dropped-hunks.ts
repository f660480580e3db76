// Finds the conflict hunks of a three-way merge that a resolution left at the base text. A merge editor writes that
// text for every conflict that the user has not handled, so neither side's edit is in the result.

/** A half-open range of zero-based line indexes. */
interface LineRange {
  start: number;
  end: number;
}

/** Replaces the range in the old text by `addedLines`. */
export interface LineChange extends LineRange {
  addedLines: string[];
}

export type DiffLines = (oldLines: string[], newLines: string[]) => Promise<LineChange[]>;

export type MergeVersions<T> = Record<'base' | 'ours' | 'theirs' | 'result', T>;

/**
 * A conflict's range in the auto-merged text. `sideLines` holds each side's non-blank lines that the base lacks there.
 */
interface ConflictHunk extends LineRange {
  sideLines: string[][];
}

interface ChangeGroup extends LineRange {
  sideChanges: [ours: LineChange[], theirs: LineChange[]];
}

/**
 * The numbers of unchanged lines across which the two sides' changes form one hunk. Git's is 0. An editor's diff
 * algorithm joins changes across a few short lines, and so reports conflicts where git has none.
 */
const MAX_GAP_SIZES = [0, 3];

/** Returns the zero-based line index in `versions.result` of the first dropped hunk, or undefined if there is none. */
export async function findDroppedHunk(versions: MergeVersions<string[]>, diff: DiffLines): Promise<number | undefined> {
  const { base, ours, theirs, result } = versions;
  if (areEqual(result, ours) || areEqual(result, theirs)) return undefined;
  const sideChanges = await Promise.all([diff(base, ours), diff(base, theirs)]);
  for (const maxGapSize of MAX_GAP_SIZES) {
    const { lines, hunks } = mergeNonConflictingChanges(base, groupChanges(sideChanges, maxGapSize));
    if (hunks.length === 0) continue;
    const changes = await diff(lines, result);
    const [hunk] = filterDroppedHunks(lines, hunks, changes);
    if (!hunk) continue;
    const precedingChanges = changes.filter(({ end }) => end <= hunk.start);
    return precedingChanges.reduce((index, change) => index + getSizeDelta(change), hunk.start);
  }
  return areEqual(result, base) ? 0 : undefined;
}

/** Groups the changes of both sides that overlap in the base, or are at most `maxGapSize` lines apart. */
function groupChanges(sideChanges: ChangeGroup['sideChanges'], maxGapSize: number): ChangeGroup[] {
  const entries = ([0, 1] as const).flatMap((side) => sideChanges[side].map((change) => ({ side, change })));
  const groups: ChangeGroup[] = [];
  for (const { side, change } of entries.toSorted((a, b) => a.change.start - b.change.start)) {
    let group = groups.at(-1);
    if (!group || change.start > group.end + maxGapSize) {
      group = { start: change.start, end: change.end, sideChanges: [[], []] };
      groups.push(group);
    }
    group.end = Math.max(group.end, change.end);
    group.sideChanges[side].push(change);
  }
  return groups;
}

/** Applies the changes that do not conflict, and keeps the base text for those that do. */
function mergeNonConflictingChanges(base: string[], groups: ChangeGroup[]): { lines: string[]; hunks: ConflictHunk[] } {
  const hunks: ConflictHunk[] = [];
  const cleanChanges: LineChange[] = [];
  let offset = 0;
  for (const { start, end, sideChanges } of groups) {
    const baseLines = new Set(base.slice(start, end));
    const ours = applyChanges(base, { start, end }, sideChanges[0]);
    const theirs = applyChanges(base, { start, end }, sideChanges[1]);
    if (sideChanges.every((changes) => changes.length > 0) && !areEqual(ours, theirs)) {
      const sideLines = [ours, theirs].map((lines) =>
        lines.filter((line) => line.trim() !== '' && !baseLines.has(line)),
      );
      hunks.push({ start: start + offset, end: end + offset, sideLines });
      continue;
    }
    const change = { start, end, addedLines: sideChanges[0].length > 0 ? ours : theirs };
    cleanChanges.push(change);
    offset += getSizeDelta(change);
  }
  return { lines: applyChanges(base, { start: 0, end: base.length }, cleanChanges), hunks };
}

/** `changes` lead from the auto-merged `lines` to the result. */
function filterDroppedHunks(lines: string[], hunks: ConflictHunk[], changes: LineChange[]): ConflictHunk[] {
  const resolvedHunks = new Set<ConflictHunk>();
  const relocatedLines = new Set<string>();
  for (const change of changes) {
    const editedHunks = findEditedHunks(lines, hunks, change);
    for (const hunk of editedHunks) resolvedHunks.add(hunk);
    const ownLines = new Set(editedHunks.flatMap(({ sideLines }) => sideLines.flat()));
    for (const line of change.addedLines) if (!ownLines.has(line)) relocatedLines.add(line);
  }
  const addedLines = new Set(changes.flatMap((change) => change.addedLines));
  // A resolution may move a side's lines elsewhere, as when it sorts imports.
  const isRelocated = (sideLines: string[]): boolean =>
    sideLines.some((line) => relocatedLines.has(line)) && sideLines.every((line) => addedLines.has(line));
  return hunks.filter((hunk) => !resolvedHunks.has(hunk) && !hunk.sideLines.some(isRelocated));
}

/** Returns the hunks that `change` resolves. An edit of a neighbouring line alone resolves none. */
function findEditedHunks(lines: string[], hunks: ConflictHunk[], change: LineChange): ConflictHunk[] {
  const range = computeSlideRange(lines, change);
  const addedLines = new Set(change.addedLines);
  const adjacentHunks = hunks.filter(({ start, end }) => range.start <= end && start <= range.end);
  const matchingHunks = adjacentHunks.filter(({ sideLines }) => sideLines.flat().some((line) => addedLines.has(line)));
  const isNewInsertion = matchingHunks.length === 0 && getSizeDelta(change) > 0;
  return adjacentHunks.filter((hunk) => {
    const { start, end } = matchingHunks.length > 0 ? change : range;
    return isNewInsertion || matchingHunks.includes(hunk) || (start < hunk.end && hunk.start < end);
  });
}

/** Among repeated lines, an insertion or a deletion has several equivalent positions. Returns the range of all. */
function computeSlideRange(lines: string[], change: LineChange): LineRange {
  const { start, end, addedLines } = change;
  if (start < end && addedLines.length > 0) return change;
  const block = start < end ? lines.slice(start, end) : addedLines;
  let [upCount, downCount] = [0, 0];
  while (start > upCount && lines[start - upCount - 1] === block.at(-1 - (upCount % block.length))) upCount++;
  while (end + downCount < lines.length && lines[end + downCount] === block[downCount % block.length]) downCount++;
  return { start: start - upCount, end: end + downCount };
}

/** Returns `range` of `lines` with `changes` applied. They must be sorted and inside `range`. */
function applyChanges(lines: string[], range: LineRange, changes: LineChange[]): string[] {
  const parts = changes.flatMap(({ start, addedLines }, index) => [
    lines.slice(changes[index - 1]?.end ?? range.start, start),
    addedLines,
  ]);
  return [...parts, lines.slice(changes.at(-1)?.end ?? range.start, range.end)].flat();
}

function getSizeDelta({ start, end, addedLines }: LineChange): number {
  return addedLines.length - (end - start);
}

function areEqual(a: string[], b: string[]): boolean {
  return a.length === b.length && a.every((line, index) => line === b[index]);
}
