import { findEnclosingFence, type MarkdownHeading, type MarkdownOutline } from './outline';
import { findSpanIndex, findLineEnd, type TextSpan } from './spans';
import { type StepLabel, parseStepLabel } from './step-titles';

/** A step that is written as a line, not as a heading. */
export interface StepLine extends TextSpan {
  title: string;
  /** The step's label. Its `numberOffset` is relative to the start of the line. */
  label?: StepLabel;
  /** The end offset of the enclosing list or fenced block. */
  blockEnd: number;
}

/** Matches the start of "1. Read" or "- **Step 1:** Read", also inside a frame of box-drawing characters. */
const NUMBERED_LINE_PATTERN =
  /^(?:[│|║] {1,3}| {0,2})(?:(?:[-*] (?:\[[ x]\] )?)?\*{0,2}(?:step|phase|passo|paso|etapa|fase) |\*{0,2})\d/gim;
const BULLET_PATTERN = /^[-*+] +(?:\[[ xX]\] )?(?=\S)/gm;

/**
 * Lists lines such as "1. Read" and "**Step 1:** Read" in the body of `section`. If both forms occur, the second wins.
 */
export function listNumberedSteps(outline: MarkdownOutline, section: MarkdownHeading): StepLine[] {
  const lines = findMatchSpans(outline, { start: section.end, end: section.bodyEnd }, NUMBERED_LINE_PATTERN);
  return parseLabeledLines(
    outline,
    lines.filter(({ start }) => isInBodyText(outline, start)),
    section.bodyEnd,
  );
}

export function listBulletSteps(outline: MarkdownOutline, section: MarkdownHeading): StepLine[] {
  const { text } = outline;
  return findMatchSpans(outline, { start: section.end, end: section.bodyEnd }, BULLET_PATTERN)
    .filter(({ start }) => isInBodyText(outline, start))
    .map(({ start, end }): StepLine => {
      const titleEnd = findLineEnd(text, end);
      return { start, end: titleEnd, title: text.slice(end, titleEnd).replaceAll('**', ''), blockEnd: section.bodyEnd };
    });
}

/**
 * Lists the steps of the first fenced block in `section` that has any: a YAML `steps:` key or a plain numbered list.
 */
export function listFencedSteps(outline: MarkdownOutline, section: MarkdownHeading): StepLine[] {
  const { fences } = outline;
  for (let i = findSpanIndex(fences, section.end) + 1; ; i++) {
    const fence = fences[i];
    if (!fence || fence.start >= section.bodyEnd) return [];
    const isTextOrYaml = /^(?:|text|txt|ya?ml)$/.test(fence.language);
    const yamlSteps = isTextOrYaml ? listYamlSteps(outline, fence) : [];
    const lines =
      isTextOrYaml && yamlSteps.length === 0
        ? parseLabeledLines(outline, findMatchSpans(outline, fence, NUMBERED_LINE_PATTERN), fence.end)
        : yamlSteps;
    if (lines.length > 0) return lines;
  }
}

/**
 * Lists the entries under a `steps:` key in `block`. Relies on indentation only, as these blocks are rarely valid YAML.
 */
export function listYamlSteps({ text }: MarkdownOutline, block: TextSpan): StepLine[] {
  const source = text.slice(block.start, block.end);
  const keyMatch = /^( {0,8})(?:\w{1,20}_)?(?:steps|phases|passos|pasos|etapas|fases):[ \t]*\r?\n/im.exec(source);
  if (!keyMatch) return [];
  const lines: StepLine[] = [];
  let [start, entryIndent] = [block.start + keyMatch.index + keyMatch[0].length, -1];
  for (const line of text.slice(start, block.end).split('\n')) {
    const indent = line.search(/\S/);
    if (indent >= 0 && line[indent] !== '#') {
      if (entryIndent < 0) entryIndent = indent;
      if (indent < entryIndent || (indent <= (keyMatch[1]?.length ?? 0) && !line.startsWith('- ', indent))) break;
      if (indent === entryIndent) {
        const title = line
          .trim()
          .replace(/^(?:- +)?(?:(?:name|id|step|title|action|nome|nombre): +)?["']?|["':]$/g, '');
        lines.push({ start: start + indent, end: start + line.trimEnd().length, title, blockEnd: 0 });
      }
    }
    start += line.length + 1;
  }
  return lines.map((line): StepLine => ({ ...line, blockEnd: Math.min(start, block.end) }));
}

function isInBodyText(outline: MarkdownOutline, offset: number): boolean {
  return offset >= outline.bodyStart && !findEnclosingFence(outline, offset);
}

/**
 * Parses the lines at `matches` as steps. Drops sub-steps such as "1.1". Lines with the first label word take
 * precedence over other lines, and then unindented lines over indented ones.
 */
function parseLabeledLines({ text }: MarkdownOutline, matches: TextSpan[], blockEnd: number): StepLine[] {
  const lines = matches.flatMap(({ start }): (StepLine & { label: StepLabel })[] => {
    const end = findLineEnd(text, start);
    const label = parseStepLabel(text.slice(start, end));
    return label && !label.number.includes('.') ? [{ start, end, title: label.title, label, blockEnd }] : [];
  });
  const word = lines.find(({ label }) => label.word)?.label.word ?? '';
  const isUnindented = ({ start }: TextSpan): boolean => text[start] !== ' ';
  const sameWordLines = lines.filter(({ label }) => label.word === word);
  return sameWordLines.some(isUnindented) ? sameWordLines.filter(isUnindented) : sameWordLines;
}

function findMatchSpans({ text }: MarkdownOutline, { start, end }: TextSpan, pattern: RegExp): TextSpan[] {
  return Array.from(text.slice(start, end).matchAll(pattern), ({ index, 0: match }) => ({
    start: start + index,
    end: start + index + match.length,
  }));
}
