import { getBaseName } from '../base/paths';
import { truncateText, formatTruncatedList } from '../base/truncate';

const MAX_MENTIONED_FILE_COUNT = 20;
/** Pairs of directory depth and files listed per directory, from most to least detailed. */
const DETAIL_LEVELS = [
  [Infinity, Infinity],
  [Infinity, 12],
  [4, 6],
  [3, 4],
  [2, 3],
  [1, 3],
] as const;

/**
 * Lists `paths`, one line per directory, in as much detail as fits `maxLength`. Files named in `request` come first.
 */
export function renderFileMap(paths: string[], request: string, maxLength: number): string {
  const sortedPaths = paths.toSorted();
  const requestWords = new Set(request.toLowerCase().match(/[\p{L}\p{N}_-]{3,}/gu));
  const mentionedPaths = sortedPaths.filter((path) =>
    requestWords.has(getBaseName(path).toLowerCase().replace(/\..*/, '')),
  );
  const header =
    mentionedPaths.length > 0
      ? `Named in the request: ${formatTruncatedList(mentionedPaths, MAX_MENTIONED_FILE_COUNT)}\n`
      : '';
  let fileMap = '';
  for (const [depth, maxFileCount] of DETAIL_LEVELS) {
    const filesByDirectory = Map.groupBy(sortedPaths, (path) => path.split('/').slice(0, -1).slice(0, depth).join('/'));
    const lines = [...filesByDirectory].map(([directory, files]) => {
      const names = files.map((file) => file.slice(directory ? directory.length + 1 : 0));
      return `${directory || '.'}/: ${formatTruncatedList(names, maxFileCount)}`;
    });
    fileMap = header + lines.join('\n');
    if (fileMap.length <= maxLength) break;
  }
  return truncateText(fileMap, maxLength);
}
