import type { ChangedFile } from '../../core/board/event';
import { OperationError } from '../../core/base/errors/operation-error';
import type { Git } from './git';

export async function diffTrees(git: Git, from: string, to: string): Promise<ChangedFile[]> {
  const fields = await git.readFields([
    'diff-tree',
    '-r',
    '-z',
    '--no-renames',
    '--ignore-submodules=none',
    '--raw',
    '--numstat',
    from,
    to,
  ]);
  // The output has two `--raw` fields per file, followed by one `--numstat` field per file.
  const fileCount = fields.length / 3;
  return fields.slice(2 * fileCount).map((numstat, i) => {
    const [added, removed] = numstat.split('\t').map((lines) => Number(lines) || 0);
    const [, mode, , blob] = fields[2 * i]?.split(' ') ?? [];
    return {
      path: fields[2 * i + 1] ?? '',
      blob: `${mode ?? ''}:${blob ?? ''}`,
      added: added ?? 0,
      removed: removed ?? 0,
    };
  });
}

/**
 * Lists the tracked and unignored files, relative to `git.directory`. Includes deleted files that are still in the
 * index.
 */
export function listUnignoredFiles(git: Git): Promise<string[]> {
  return git.readFields(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
}

/** Lists the files under `git.directory` that differ from `base` or are untracked, relative to that directory. */
export async function listChangedFiles(git: Git, base = 'HEAD'): Promise<string[]> {
  const hasCommit = await git.readText(['rev-parse', '--quiet', '--verify', '--end-of-options', base], {
    allowsExitCodeOne: true,
  });
  if (!hasCommit && base !== 'HEAD') throw new OperationError('revision-not-found', { revision: base });
  const trackedFilesArgs = hasCommit
    ? ['diff', '-z', '--name-only', '--no-renames', '--relative', '--merge-base', '--end-of-options', base, '--']
    : ['ls-files', '-z'];
  const pathLists = await Promise.all([
    git.readFields(trackedFilesArgs),
    git.readFields(['ls-files', '-z', '--others', '--exclude-standard']),
  ]);
  return [...new Set(pathLists.flat())];
}

const MAX_PATCH_LENGTH = 200_000;
const MAX_TEXT_FILE_BYTES = 2_000_000;
const MAX_BINARY_FILE_COUNT = 200;

/**
 * Returns a patch for display. One over `MAX_PATCH_LENGTH` is truncated, and ends with the command that prints all of
 * it.
 */
export async function createPatch(git: Git, from: string, to: string): Promise<string> {
  const sections = await listPatchSections(git, ['--find-renames', '--end-of-options', from, to]);
  const forcedTextSections = sections.some((section) => /^Binary files /m.test(section))
    ? await diffBinaryFilesAsText(git, from, to)
    : [];
  const getHeader = (section: string): string => section.slice(0, section.indexOf('\n'));
  const forcedTextHeaders = new Set(forcedTextSections.map(getHeader));
  const patch = [
    ...sections.filter((section) => !forcedTextHeaders.has(getHeader(section))),
    ...forcedTextSections,
  ].join('\n');
  return patch.length <= MAX_PATCH_LENGTH
    ? patch
    : `${patch.slice(0, patch.lastIndexOf('\n', MAX_PATCH_LENGTH))}\n… It is cut here. For all of it: git diff ${from} ${to}`;
}

async function listPatchSections(git: Git, args: string[]): Promise<string[]> {
  const patch = await git.readText([
    '--literal-pathspecs',
    'diff-tree',
    '-r',
    '--patch',
    '--ignore-submodules=none',
    ...args,
  ]);
  return patch.split(/\n(?=diff --git )/);
}

/**
 * Returns text diffs of the UTF-8 files that git treats as binary. An attribute or one NUL byte would otherwise hide a
 * change from reviewers.
 */
async function diffBinaryFilesAsText(git: Git, from: string, to: string): Promise<string[]> {
  const numstatLines = await git.readFields(['diff-tree', '-r', '-z', '--no-renames', '--numstat', from, to]);
  const paths = numstatLines.flatMap((line) => /^-\t-\t(.*)/s.exec(line)?.[1] ?? []).slice(0, MAX_BINARY_FILE_COUNT);
  const treeEntries = await git.readFields(['--literal-pathspecs', 'ls-tree', '-r', '-l', '-z', to, '--', ...paths]);
  const smallFilePaths = treeEntries.flatMap((line) => {
    const [, size, path = ''] = /(\d+)\t(.*)/s.exec(line) ?? [];
    return Number(size) <= MAX_TEXT_FILE_BYTES ? path : [];
  });
  const sections =
    smallFilePaths.length > 0 ? await listPatchSections(git, ['--text', from, to, '--', ...smallFilePaths]) : [];
  return sections.filter((section) => !section.includes('\uFFFD')).map((section) => section.replaceAll('\0', '␀'));
}
