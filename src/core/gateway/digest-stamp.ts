import { hashText } from '../board/log';

const NOTICE = 'Written by batuta init, which updates this file until you edit it.';
const STAMP_PATTERN = /^(?:#|<!--) Written by batuta init\b.* ([0-9a-f]{12})(?: -->)?$/m;

/** Normalizes line endings, which git and editors change without a user's edit. */
export const normalizeLineEndings = (text: string): string => `${text.replaceAll('\r\n', '\n').trimEnd()}\n`;

const computeTextDigest = (text: string): string => hashText(normalizeLineEndings(text)).slice(0, 12);

/** Appends a comment with the digest of `text`, so that any clone can detect whether `file` was edited. */
export function appendDigestStamp(file: string, text: string): string {
  const note = `${NOTICE} ${computeTextDigest(text)}`;
  return `${text}\n${file.endsWith('.toml') ? `# ${note}` : `<!-- ${note} -->`}\n`;
}

export function matchesDigestStamp(text: string): boolean {
  const normalizedText = normalizeLineEndings(text);
  return STAMP_PATTERN.exec(normalizedText)?.[1] === computeTextDigest(normalizedText.replace(STAMP_PATTERN, ''));
}
