import { parser } from '@lezer/markdown';
import { findEnclosingFence, type MarkdownOutline, getEnclosingSection } from './outline';
import type { TextSpan } from './spans';
import { foldText } from './text-normalization';

/** The text before and after a span within its sentence, normalized with `foldText`. */
export interface SentenceContext {
  before: string;
  after: string;
}

/** Bounds the context read around a span, so that the cost per match does not grow with the line's length. */
const MAX_CONTEXT_LENGTH = 240;
const MAX_BLOCK_LOOKBEHIND = 1500;
const NON_PROSE_NODE_PATTERN = /Code|Link|Image|URL|HTML|Comment|Processing/;

/** True if the span is part of a path, file name, identifier, command or placeholder. */
export function isInsideIdentifier(text: string, { start, end }: TextSpan): boolean {
  const before = /\S*$/.exec(text.slice(Math.max(0, start - 40), start))?.[0] ?? '';
  const after = text.slice(end, end + 3);
  return /(?:[a-z\d][_.]?|[-/\\@#${<=])$|:\/\//i.test(before) || /^(?:[_.]?[a-z\d]|[-/\\}=]\w|[/}(])/i.test(after);
}

/** True if `span` is in running text, and not in code, a link, HTML or a front matter data field. */
export function isProse(outline: MarkdownOutline, span: TextSpan): boolean {
  const { text, bodyStart } = outline;
  if (span.start < bodyStart) return isInDescriptionField(text, span.start);
  if (findEnclosingFence(outline, span.start)) return false;
  const block = getEnclosingBlock(outline, span);
  const source = text.slice(block.start, block.end);
  if (!/[`[<~]|^[\s>]/.test(source) && !/\n(?: {4}|\t)/.test(source)) return true;
  const cursor = parser.parse(source).cursorAt(span.start - block.start, 1);
  do {
    // Brackets without a URL are a checkbox or a note to the agent, so they count as prose.
    const isPlainBrackets =
      cursor.name === 'Link' && cursor.node.getChildren('LinkMark').length < 3 && !cursor.node.getChild('LinkLabel');
    if (NON_PROSE_NODE_PATTERN.test(cursor.name) && !isPlainBrackets) return false;
  } while (cursor.parent());
  return true;
}

/**
 * Returns the rest of the sentence around a span. It may continue on one wrapped line in each direction, and ends at a
 * table cell's boundary. `before` excludes any list, checkbox or heading marker.
 */
export function getSentenceContext(text: string, { start, end }: TextSpan): SentenceContext {
  const lines = text.slice(Math.max(0, start - MAX_CONTEXT_LENGTH), start).split('\n');
  let before = lines.pop() ?? '';
  const previousLine = lines.pop() ?? '';
  if (SOFT_WRAP_PATTERN.test(previousLine) && !/^\s*#/.test(previousLine) && !BLOCK_START_PATTERN.test(before))
    before = `${previousLine} ${before}`;
  const [lineRemainder = '', nextLine = ''] = text.slice(end, end + MAX_CONTEXT_LENGTH).split('\n', 2);
  const continuesOnNextLine =
    SOFT_WRAP_PATTERN.test(`x${lineRemainder}`) && !/^\s*#/.test(before) && /^\s*[a-zà-ú`]/.test(nextLine);
  const splitSentences = (fragment: string): string[] =>
    foldText(fragment)
      .replace(/\s+/g, ' ')
      .split(/[.!?;] |\|/);
  return {
    before: (splitSentences(before).at(-1) ?? '').replace(
      /^[^a-z`]*(?:x\] )?(?=[a-z`]|$)/,
      (prefix) => /\d+[- ]$/.exec(prefix)?.[0] ?? '',
    ),
    after: (splitSentences(continuesOnNextLine ? `${lineRemainder} ${nextLine}` : lineRemainder)[0] ?? '').trimEnd(),
  };
}

/** Matches the end of a line that stops in mid-sentence. */
const SOFT_WRAP_PATTERN = /[a-zà-ú,]\r?$/;
/** Matches the start of a list item, heading, table row, bold label or "key: value" line. */
const BLOCK_START_PATTERN = /^\s*(?:[-+*] |\d+[.)] |[#|]|\*\*|[\w-]+: )/;

/** Returns the smallest range around `span` that parses the same in isolation as in the whole file. */
function getEnclosingBlock(outline: MarkdownOutline, span: TextSpan): TextSpan {
  const { text, bodyStart } = outline;
  const section = getEnclosingSection(outline, span.start);
  const minOffset = Math.max(bodyStart, section.start, span.start - MAX_BLOCK_LOOKBEHIND);
  const lines = text.slice(minOffset, span.start).split('\n');
  let start = span.start + 1;
  for (let i = lines.length - 1; i >= 0; i--) {
    const line = lines[i] ?? '';
    start -= line.length + 1;
    if (/^\s/.test(line) || (line === '' && start < span.start)) continue;
    const previousLine = lines[i - 1] ?? '';
    if (BLOCK_START_PATTERN.test(line) || /^(?:\s*$|#|```|~~~)/.test(previousLine)) break;
  }
  if (lines.length === 1) start = Math.max(start, span.start - MAX_CONTEXT_LENGTH);
  const followingText = text.slice(span.end, span.end + MAX_CONTEXT_LENGTH);
  const blockEndIndex = followingText.search(/\n[ \t]*(?:\r?\n|[-+*] |\d+[.)] |[#|]|```)/);
  return { start, end: span.end + (blockEndIndex < 0 ? followingText.length : blockEndIndex) };
}

/** True if `offset` is in a descriptive front matter field, such as `description`, and outside inline code. */
function isInDescriptionField(text: string, offset: number): boolean {
  const precedingLines = text.slice(Math.max(0, offset - MAX_BLOCK_LOOKBEHIND), offset).split('\n');
  const keyLine = precedingLines.findLast((line) => /^\S/.test(line)) ?? '';
  const isInCodeSpan = (precedingLines.at(-1) ?? '').split('`').length % 2 === 0;
  return !isInCodeSpan && /^(?:description|purpose|summary|descri[cçp]\S+|objetivo|prop[oó]sito):/i.test(keyLine);
}
