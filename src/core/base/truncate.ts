import { formatEnglish, type Translate } from './translate';

/** Truncates `text` to `maxLength` at a word boundary, because a partial secret would not be detected and masked. */
export function truncateText(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength).replace(/(?<![!-~])[!-~]+$/, '')}…`;
}

/** Joins the first `maxCount` of `names` with commas, and appends the number omitted: "a, b, c and 2 more". */
export function formatTruncatedList(names: string[], maxCount = 3, t: Translate = formatEnglish): string {
  const listedNames = names.slice(0, maxCount).join(', ');
  return names.length > maxCount ? t('{0} and {1} more', listedNames, names.length - maxCount) : listedNames;
}

/** Breaks each line of `text` at spaces so that it fits `width` characters. A longer word stays whole. */
export function wrapText(text: string, width: number): string {
  return text.replace(new RegExp(`(?=.{${width + 1}})(.{1,${width}}|\\S+) +`, 'g'), '$1\n');
}

/** Keeps the first line of `text`, and as many of its last lines as fit in about `maxLength` characters. */
export function truncateMiddle(text: string, maxLength: number): string {
  const firstLineEnd = text.indexOf('\n');
  if (text.length <= maxLength || firstLineEnd < 0) return truncateText(text, maxLength);
  const firstLine = truncateText(text.slice(0, firstLineEnd), maxLength / 2);
  // Keep whole words only, as `truncateText` does.
  const tail = text.slice(firstLine.length - maxLength);
  return `${firstLine}\n…\n${tail.replace(tail.includes('\n') ? /^.*\n/ : /^\S*/, '')}`;
}
