import type { Project } from '../project/project';
import { type FencedBlock, readFence } from './fences';
import { findSpanIndex, findLineEnd, type TextSpan } from './spans';

/** A heading and its section. `start` and `end` cover the heading line only. */
export interface MarkdownHeading extends TextSpan {
  level: number;
  title: string;
  titleStart: number;
  /** The offset of the next heading of any level. */
  bodyEnd: number;
  /** The offset of the next heading of the same or a higher level. */
  sectionEnd: number;
  parent?: MarkdownHeading;
  children: MarkdownHeading[];
}

export interface MarkdownOutline {
  text: string;
  /** The offset at which the front matter ends, or 0 if there is none. */
  bodyStart: number;
  /** A synthetic level-0 heading for the whole file. */
  root: MarkdownHeading;
  headings: MarkdownHeading[];
  /** Fenced blocks, and HTML comments with the `language` "comment". */
  fences: FencedBlock[];
}

/** Returns the cached headings and fences of `file`. Uses a regex scan, because a full parse takes ten times longer. */
export function getMarkdownOutline(project: Project, file: string): MarkdownOutline {
  return project.parseCached(file, scanOutline);
}

export function findEnclosingFence({ fences }: MarkdownOutline, offset: number): FencedBlock | undefined {
  const fence = fences[findSpanIndex(fences, offset)];
  return fence && offset < fence.end ? fence : undefined;
}

/** Returns the heading of the innermost section that contains `offset`. */
export function getEnclosingSection({ headings, root }: MarkdownOutline, offset: number): MarkdownHeading {
  return headings[findSpanIndex(headings, offset)] ?? root;
}

/** Returns the first level-1 heading of at most 80 characters. A longer one is usually an unfenced YAML comment. */
export function findTitleHeading({ headings }: MarkdownOutline): MarkdownHeading | undefined {
  return headings.find(({ level, title }) => level === 1 && title.length <= 80);
}

/**
 * Matches a block marker at the start of a line. Groups: 1, a heading's hashes; 2, the start of an HTML comment; 3, a
 * setext underline; 4, a code fence, which may follow a list marker.
 */
const BLOCK_MARKER_PATTERN =
  /^(?: {0,3}(?:(#{1,6})(?!\S)|(<!--)|(={2,}|-{2,})[ \t]*$)|[ \t]*(?:[-*+] |\d{1,9}[.)] )?(`{3,}|~{3,}))/gm;

function scanOutline(_file: string, rawText: string): MarkdownOutline {
  // Normalize no-break spaces, which are common in pasted text.
  const text = rawText.replaceAll('\u00a0', ' ');
  const bodyStart = findFrontMatterEnd(text);
  const root = createHeading(text, 0, 0, 0, 0);
  const outline: MarkdownOutline = { text, bodyStart, root, headings: [], fences: [] };
  BLOCK_MARKER_PATTERN.lastIndex = bodyStart;
  for (let match = BLOCK_MARKER_PATTERN.exec(text); match; match = BLOCK_MARKER_PATTERN.exec(text)) {
    const start = match.index;
    const markerEnd = BLOCK_MARKER_PATTERN.lastIndex;
    let block: FencedBlock | undefined;
    if (match[1])
      appendHeading(outline, createHeading(text, match[1].length, start, markerEnd, findLineEnd(text, markerEnd)));
    else if (match[2]) block = readComment(text, start);
    else if (match[3]) addSetextHeading(outline, start, match[3].startsWith('=') ? 1 : 2);
    else if (match[4]) block = readFence(text, start, markerEnd - match[4].length, match[4]);
    if (!block) continue;
    outline.fences.push(block);
    BLOCK_MARKER_PATTERN.lastIndex = block.end;
  }
  return outline;
}

/** Returns the end offset of the front matter, or 0. A leading `---` that no YAML key follows is a thematic break. */
function findFrontMatterEnd(text: string): number {
  if (!/^---[ \t]*\r?\n(?:[ \t]*\r?\n|# .*\r?\n){0,20}[\w"'-][^\s:]{0,80}(?: \w+)?:\s/.test(text)) return 0;
  const closingMatch = /\n(?:---|\.\.\.)[ \t]*(?=\r?\n|$)|\n(?:```|## )/.exec(text);
  return closingMatch && /^\n[-.]/.test(closingMatch[0]) ? closingMatch.index + closingMatch[0].length : 0;
}

function readComment(text: string, start: number): FencedBlock {
  const closingOffset = text.indexOf('-->', start);
  return {
    start,
    end: closingOffset < 0 ? text.length : closingOffset + 3,
    language: 'comment',
    isMalformed: closingOffset < 0,
  };
}

function createHeading(text: string, level: number, start: number, markerEnd: number, end: number): MarkdownHeading {
  const rawTitle = text.slice(markerEnd, end).trimStart();
  const trimmedTitle = rawTitle.trimEnd();
  const title = trimmedTitle.endsWith('#') ? trimmedTitle.replace(/ #{1,9}$/, '') : trimmedTitle;
  const titleStart = end - rawTitle.length;
  const textEnd = text.length;
  return {
    level,
    title,
    titleStart,
    start,
    end,
    bodyEnd: textEnd,
    sectionEnd: textEnd,
    parent: undefined,
    children: [],
  };
}

/**
 * Adds the line above `underlineOffset` as a heading, if it is one short line after a blank line. Dashes directly after
 * a paragraph are treated as a thematic break.
 */
function addSetextHeading(outline: MarkdownOutline, underlineOffset: number, level: number): void {
  const { text, bodyStart, fences } = outline;
  const start = text.lastIndexOf('\n', underlineOffset - 2) + 1;
  if (underlineOffset - start < 3 || underlineOffset - start > 100 || start < (fences.at(-1)?.end ?? bodyStart)) return;
  const end = findLineEnd(text, start);
  const followsBlankLine = start === 0 || /\n\r?\n$/.test(text.slice(Math.max(0, start - 3), start));
  if (followsBlankLine && /^(?![-\s#>*+|<=]|\d+[.)] ).*[^.]$/.test(text.slice(start, end)))
    appendHeading(outline, createHeading(text, level, start, start, end));
}

function appendHeading({ headings, root }: MarkdownOutline, heading: MarkdownHeading): void {
  let parent = headings[headings.length - 1] ?? root;
  parent.bodyEnd = heading.start;
  while (parent.parent && parent.level >= heading.level) {
    parent.sectionEnd = heading.start;
    parent = parent.parent;
  }
  heading.parent = parent;
  parent.children.push(heading);
  headings.push(heading);
}
