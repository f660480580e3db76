import { existsSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { computeDigest } from '../../core/base/digest';
import type { UnresolvedFile } from '../../core/journal/unresolved';
import { findDroppedHunk, type MergeVersions } from '../../core/base/dropped-hunks';
import { getStats, writeGeneratedFile } from '../fs/text';
import { type Git, toNulTerminatedList } from '../git/git';
import { diffLines } from '../git/line-diff';
import { mergeTrees } from '../git/trees';

const DEFAULT_MARKER_SIZE = 7;

/** A file in the git directory that exists from the start of an agent's turn until its staging has been reviewed. */
const AGENT_TURN_FILE = 'BATUTA_AGENT_TURN';

/** Maps each conflicted path to a digest of the file as `git merge` wrote it. This record is stored on disk. */
export type ConflictDigests = Record<string, string>;

/** A merge of the commits `ours` and `theirs`, which was started in `git.directory`. */
export interface PendingMerge {
  git: Git;
  ours: string;
  theirs: string;
  digests: ConflictDigests;
}

interface UnmergedEntry {
  mode: string;
  blob: string;
  stage: number;
  path: string;
}

/** The index entries of one conflicted path. A side that lacks the path has none. */
type ConflictStages = Partial<Record<'base' | 'ours' | 'theirs', UnmergedEntry>>;

/** An editor may change line endings, the BOM, the final newline and trailing whitespace when it saves. */
const LINE_SPLITTERS: ((content: Buffer) => string[])[] = [
  (content) => content.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [],
  (content) => splitLines(decodeText(content)),
  (content) => splitLines(decodeText(content).trimEnd()).map((line) => line.trimEnd()),
];

/** Computes the digests of the unmerged files in `git.directory`. Call it directly after `git merge`. */
export async function computeConflictDigests(git: Git): Promise<ConflictDigests> {
  const entries = (await git.readFields(['ls-files', '-z', '--unmerged'])).map(parseIndexEntry);
  return Object.fromEntries(entries.map(({ path }) => [path, computeContentDigest(git, path)]));
}

/**
 * Lists the conflicted files that are unresolved. The user overrides every reason but `markers` by staging the file.
 * An agent's staging overrides only `unchanged`, and is otherwise undone here.
 */
export async function listUnresolvedFiles(merge: PendingMerge): Promise<UnresolvedFile[]> {
  const { git } = merge;
  const [stages, stagedPaths, turnFile] = await Promise.all([
    rebuildStages(merge),
    listStagedPaths(merge),
    getAgentTurnFile(git),
  ]);
  const userDigests = existsSync(turnFile)
    ? (JSON.parse(readFileSync(turnFile, 'utf8')) as ConflictDigests)
    : undefined;
  const files: UnresolvedFile[] = [];
  for (const path of Object.keys(merge.digests)) {
    const contentDigest = computeContentDigest(git, path);
    const finding = await inspectFile(merge, path, stages);
    if (!finding) continue;
    const isStagedByUser = !userDigests || userDigests[path] === contentDigest;
    const canOverride = finding.reason === 'unchanged' || (finding.reason !== 'markers' && isStagedByUser);
    if (canOverride && stagedPaths.has(path)) continue;
    const presentSides = (['ours', 'theirs'] as const).filter((side) => stages.get(path)?.[side]);
    files.push({ path, contentDigest, isEdited: contentDigest !== merge.digests[path], presentSides, ...finding });
  }
  if (userDigests) {
    await restoreStages(merge, files, stages);
    rmSync(turnFile, { force: true });
  }
  return files;
}

/** Records what the user has staged, on disk, so that an agent's `git add` is told apart even after a crash. */
export async function beginAgentTurn(merge: PendingMerge): Promise<void> {
  const entries = [...(await listStagedPaths(merge))].map((path) => [path, computeContentDigest(merge.git, path)]);
  writeGeneratedFile(await getAgentTurnFile(merge.git), JSON.stringify(Object.fromEntries(entries)));
}

/** Stages, for the user, those of `files` whose content has not changed since it was inspected. */
export async function stageConfirmedFiles({ git }: PendingMerge, files: UnresolvedFile[]): Promise<void> {
  const input = toNulTerminatedList(listUnmodifiedPaths(git, files));
  await git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input });
}

/** Replaces those of `files` that have not changed since they were inspected by one side's version, and stages it. */
export async function checkOutSide(
  merge: PendingMerge,
  files: UnresolvedFile[],
  side: 'ours' | 'theirs',
): Promise<void> {
  const { git } = merge;
  const stages = await rebuildStages(merge);
  for (const path of listUnmodifiedPaths(git, files)) {
    const entry = stages.get(path)?.[side];
    const isDirectory = getStats(join(git.directory, path))?.isDirectory();
    if (entry) {
      await git.run(['update-index', '--add', '--replace', '--cacheinfo', entry.mode, entry.blob, path]);
      if (!isDirectory) await git.run(['checkout-index', '--force', '--index', '--', path]);
    } else {
      await git.run(['update-index', '--force-remove', '--', path]);
      if (!isDirectory) rmSync(join(git.directory, path), { force: true });
    }
  }
}

function listUnmodifiedPaths(git: Git, files: UnresolvedFile[]): string[] {
  return files.flatMap(({ path, contentDigest }) => (computeContentDigest(git, path) === contentDigest ? path : []));
}

/** Reads one version of a conflicted file as a checkout would write it. It is empty if that side lacks the file. */
export async function readConflictVersion(
  merge: Omit<PendingMerge, 'digests'>,
  path: string,
  version: keyof ConflictStages,
): Promise<Buffer> {
  return readEntry(merge.git, (await rebuildStages(merge)).get(path)?.[version]);
}

/** Returns true if `git merge --abort`, `git reset --hard` or `git stash` has taken the changes of `theirs` out. */
export async function isMergeAborted({ git, ours, theirs, digests }: PendingMerge): Promise<boolean> {
  if (await git.readText(['rev-parse', '--quiet', '--verify', 'MERGE_HEAD'], { allowsExitCodeOne: true })) return false;
  const isCommitted = (await git.readText(['rev-list', '--max-count=1', theirs, '^HEAD'])) === '';
  if (isCommitted) return false;
  const { tree } = await mergeTrees(git, ours, theirs);
  const [mergedPaths, modifiedPaths, untrackedPaths] = await Promise.all([
    git.readFields(['diff-tree', '-r', '-z', '--name-only', ours, tree]),
    listModifiedPaths(git, ours),
    git.readFields(['ls-files', '-z', '--others']),
  ]);
  const changedPaths = new Set([...modifiedPaths, ...untrackedPaths]);
  const cleanPaths = mergedPaths.filter((path) => !Object.hasOwn(digests, path));
  return cleanPaths.some((path) => !changedPaths.has(path)) || !mergedPaths.some((path) => changedPaths.has(path));
}

/** Classifies `path` by its content alone, ignoring the index. Returns undefined if it is resolved. */
async function inspectFile(
  { git, theirs: theirsCommit, digests }: PendingMerge,
  path: string,
  allStages: Map<string, ConflictStages>,
): Promise<Pick<UnresolvedFile, 'reason' | 'line'> | undefined> {
  const stages = allStages.get(path) ?? {};
  const stats = getStats(join(git.directory, path));
  if (!stats) return isDeletionValid(git, stages, allStages) ? undefined : { reason: 'deleted' };
  const isUnchanged = computeContentDigest(git, path) === digests[path];
  if (stats.isDirectory()) {
    // A submodule, or a directory that the other side has at this path.
    if (isUnchanged) return { reason: 'unchanged' };
    return stages.ours?.mode.startsWith('100') && stages.theirs ? { reason: 'deleted' } : undefined;
  }
  const file = join(git.directory, path);
  const result = stats.isSymbolicLink() ? readlinkSync(file, 'buffer') : readFileSync(file);
  const [base, ours, theirs, markerSize] = await Promise.all([
    readEntry(git, stages.base),
    readEntry(git, stages.ours),
    readEntry(git, stages.theirs),
    readMarkerSize(git, path),
  ]);
  const versions = { base, ours, theirs, result };
  if (hasConflictMarkers(versions, markerSize, theirsCommit)) return { reason: 'markers' };
  if (isUnchanged) return { reason: 'unchanged' };
  if (result.equals(ours) || result.equals(theirs)) return undefined;
  if (decodeText(result).includes('\0')) return result.equals(base) ? { reason: 'base' } : undefined;
  const lineIndex = await findDroppedLineIndex(git, versions);
  return lineIndex === undefined ? undefined : { reason: 'base', line: lineIndex + 1 };
}

/** A deletion is valid if a side made it, or if both sides renamed a file and the other side's name is kept. */
function isDeletionValid(git: Git, stages: ConflictStages, allStages: Map<string, ConflictStages>): boolean {
  if (stages.ours && stages.theirs) return false;
  if (stages.base) return true;
  const { ours, theirs } = stages;
  return allStages.values().some((other) => {
    const entry = ours ? other.theirs : other.ours;
    return entry && entry.blob === (ours ?? theirs)?.blob && getStats(join(git.directory, entry.path));
  });
}

/** A line that looks like a marker is content, not a marker, as many times as the two sides have it. */
function hasConflictMarkers({ ours, theirs, result }: MergeVersions<Buffer>, size: number, commit: string): boolean {
  // Git adds one character where conflicts nest. The label `commit` is a marker's even if the size was changed since.
  const prefixes = [DEFAULT_MARKER_SIZE, size, size + 1].map((count) => `<{${count}}|>{${count}}|\\|{${count}}`);
  const pattern = new RegExp(`^(?:(?:${prefixes.join('|')}) |>+ ${commit}).*`, 'gm');
  const listMarkers = (content: Buffer): string[] => decodeText(content).match(pattern) ?? [];
  const sideMarkers = Map.groupBy([ours, theirs].flatMap(listMarkers), (line) => line);
  return listMarkers(result).some((line) => sideMarkers.get(line)?.pop() === undefined);
}

async function readMarkerSize(git: Git, path: string): Promise<number> {
  const [, , value = ''] = await git.readFields(['check-attr', '-z', 'conflict-marker-size', '--', path]);
  const size = Number.parseInt(value, 10);
  return size > 0 ? size : DEFAULT_MARKER_SIZE;
}

async function findDroppedLineIndex(git: Git, contents: MergeVersions<Buffer>): Promise<number | undefined> {
  const comparedKeys = new Set<string>();
  for (const splitContent of LINE_SPLITTERS) {
    const { base, ours, theirs, result } = contents;
    const versions = {
      base: splitContent(base),
      ours: splitContent(ours),
      theirs: splitContent(theirs),
      result: splitContent(result),
    };
    // Usually every splitter finds the same lines equal, and one comparison is enough.
    const allLines = Object.values(versions).flatMap((lines) => [...lines, undefined]);
    const lineIds = new Map(allLines.map((line, index) => [line, index]));
    const key = allLines.map((line) => lineIds.get(line)).join();
    if (comparedKeys.has(key)) continue;
    comparedKeys.add(key);
    // `git merge` uses histogram, and an editor a variant of Myers. The two draw the bounds of a hunk differently.
    for (const algorithm of ['histogram', 'myers'] as const) {
      const lineIndex = await findDroppedHunk(versions, (oldLines, newLines) =>
        diffLines(git, oldLines, newLines, algorithm),
      );
      if (lineIndex !== undefined) return lineIndex;
    }
  }
  return undefined;
}

/** Computes index stages 1 to 3 from the two commits, since `git add` removes them from the index. */
async function rebuildStages({
  git,
  ours,
  theirs,
}: Omit<PendingMerge, 'digests'>): Promise<Map<string, ConflictStages>> {
  const { unmergedEntries } = await mergeTrees(git, ours, theirs);
  // A file that collides with a directory is renamed after its side. Format version 1 called our side HEAD.
  const lines = new Set(unmergedEntries.flatMap((line) => [line, line.replace(`~${ours}`, '~HEAD')]));
  const entries = [...lines].map(parseIndexEntry);
  return new Map(
    [...Map.groupBy(entries, ({ path }) => path)].map(([path, group]) => {
      const [base, ours, theirs] = [1, 2, 3].map((number) => group.find(({ stage }) => stage === number));
      return [path, { base, ours, theirs }];
    }),
  );
}

/** Marks `files` as unmerged in the index again. The working tree is not changed. */
async function restoreStages(
  { git, ours }: PendingMerge,
  files: UnresolvedFile[],
  allStages: Map<string, ConflictStages>,
): Promise<void> {
  const records = files.flatMap(({ path }) => {
    const { base, ours: oursEntry, theirs } = allStages.get(path) ?? {};
    const entries = [base, oursEntry, theirs].filter((entry) => entry !== undefined);
    // Mode 0 removes the path's entries.
    const removal = { mode: '0', blob: '0'.repeat(ours.length), stage: 0 };
    return [removal, ...entries].map(({ mode, blob, stage }) => `${mode} ${blob} ${stage}\t${path}`);
  });
  await git.run(['update-index', '-z', '--index-info'], { input: toNulTerminatedList(records) });
}

/** Lists the conflicted paths whose current content, or whose absence, is staged. */
async function listStagedPaths({ git, digests }: PendingMerge): Promise<Set<string>> {
  const [indexedPaths, modifiedPaths] = await Promise.all([git.readFields(['ls-files', '-z']), listModifiedPaths(git)]);
  const indexedPathSet = new Set(indexedPaths);
  const isTracked = (path: string): boolean =>
    indexedPathSet.has(path) || (getStats(join(git.directory, path))?.isDirectory() ?? true);
  return new Set(Object.keys(digests).filter((path) => isTracked(path) && !modifiedPaths.includes(path)));
}

/** Lists the paths whose content differs from `commit`. Without `commit`, those that differ from the index or are unmerged. */
function listModifiedPaths(git: Git, ...commit: string[]): Promise<string[]> {
  const options = ['-z', '--name-only', '--no-renames', '--no-ext-diff', '--no-relative'];
  return git.readFields(['-c', 'diff.autoRefreshIndex=true', 'diff', ...options, ...commit, '--']);
}

async function getAgentTurnFile(git: Git): Promise<string> {
  return join(await git.readText(['rev-parse', '--absolute-git-dir']), AGENT_TURN_FILE);
}

function parseIndexEntry(field: string): UnmergedEntry {
  const tabIndex = field.indexOf('\t');
  const [mode = '', blob = '', stage] = field.slice(0, tabIndex).split(' ');
  return { mode, blob, stage: Number(stage), path: field.slice(tabIndex + 1) };
}

/** Applies the smudge filter and line-ending conversion, so that the content is comparable with the working tree. */
async function readEntry(git: Git, entry: UnmergedEntry | undefined): Promise<Buffer> {
  if (!entry || entry.mode === '160000') return Buffer.alloc(0);
  const options = entry.mode === '120000' ? ['blob'] : ['--filters', `--path=${entry.path}`];
  return git.run(['cat-file', ...options, entry.blob]);
}

function decodeText(content: Buffer): string {
  const byteOrderMark = content.toString('hex', 0, 2);
  const encoding = byteOrderMark === 'fffe' ? 'utf-16le' : byteOrderMark === 'feff' ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(content);
}

function splitLines(text: string): string[] {
  return text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
}

/** The format is that of the stored `ConflictDigests`, and cannot change. */
function computeContentDigest(git: Git, path: string): string {
  const stats = getStats(join(git.directory, path));
  return computeDigest(
    stats?.isFile() ? `\n${readFileSync(join(git.directory, path), 'latin1')}` : String(stats?.size),
  );
}
