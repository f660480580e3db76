import { findEnclosingFence, type MarkdownOutline, getMarkdownOutline } from '../markdown/outline';
import type { Project } from '../project/project';
import { type Diagnostic, type QuickFix, createWarning } from '../base/diagnostic';
import { findClosestMatch, formatSuggestion } from '../base/suggest';
import { DEFAULT_RULE_SEVERITIES } from '../project/lint-rules';

/**
 * Matches a comment such as `# batuta-disable-line rule-a, rule-b`. Groups: 1, the directive; 2, the words after it.
 */
const DIRECTIVE_PATTERN =
  /(?:<!--|#)[ \t]*batuta-(disable-next-line|disable-line|disable-file|disable|enable)(?![\w-])((?:[ \t,]+[A-Za-z]\w*(?:-\w+)*)*)/g;
const MAX_LOOKBEHIND_LENGTH = 2000;

interface SuppressedRange {
  start: number;
  end: number;
  /** The suppressed rules. Empty means all rules. */
  rules: string[];
  /** True until a `batuta-enable` comment ends the range. */
  open?: boolean;
}

const getLineStart = (text: string, offset: number): number =>
  offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;

function getLineEnd(text: string, offset: number): number {
  const end = text.indexOf('\n', offset);
  return end < 0 ? text.length : end - Number(text[end - 1] === '\r');
}

const isMarkdown = (file: string): boolean => /\.md$/i.test(file);

/** True if `offset` is in a code block or inline code, where a directive is an example and has no effect. */
function isInCode(outline: MarkdownOutline, offset: number): boolean {
  const { text } = outline;
  const fence = findEnclosingFence(outline, offset);
  if (fence) return fence.language !== 'comment';
  const line = text.slice(Math.max(getLineStart(text, offset), offset - MAX_LOOKBEHIND_LENGTH), offset);
  return (line.match(/`+/g)?.length ?? 0) % 2 === 1 && text.slice(offset, getLineEnd(text, offset)).includes('`');
}

function listDirectiveComments(project: Project, file: string): RegExpExecArray[] {
  const text = project.readText(file);
  const comments = text.includes('batuta-') ? [...text.matchAll(DIRECTIVE_PATTERN)] : [];
  return comments.filter(({ index }) => !isMarkdown(file) || !isInCode(getMarkdownOutline(project, file), index));
}

/** Reports unknown rule names in the directive comments of `file`, since they suppress nothing. */
export function checkDirectiveRuleNames(project: Project, file: string): Diagnostic[] {
  const rules = Object.keys(DEFAULT_RULE_SEVERITIES);
  return listDirectiveComments(project, file).flatMap(({ 0: commentText, 2: names = '', index }) =>
    [...names.matchAll(/[^\s,]+/g)].flatMap(({ 0: name, index: offset }, wordIndex) => {
      // Words after the first may be a free-text reason, so they are reported only if they resemble a rule name.
      if (rules.includes(name) || (wordIndex > 0 && !(name.includes('-') && findClosestMatch(name, rules)))) return [];
      const start = index + commentText.length - names.length + offset;
      const message = `No rule is named "${name}".${formatSuggestion(name, rules)}`;
      return createWarning({ file, start, end: start + name.length }, 'bad-value', message);
    }),
  );
}

/** Removes the `diagnostics` that directive comments in `file` suppress. */
export function removeSuppressedDiagnostics(project: Project, file: string, diagnostics: Diagnostic[]): Diagnostic[] {
  const text = project.readText(file);
  if (diagnostics.length === 0 || !text.includes('batuta-disable')) return diagnostics;
  const ranges: SuppressedRange[] = [];
  for (const { 1: directive, 2: names = '', index } of listDirectiveComments(project, file)) {
    const rules = names.split(/[\s,]+/).filter(Boolean);
    const createLineRange = (offset: number): SuppressedRange => ({
      start: getLineStart(text, offset),
      end: getLineEnd(text, offset),
      rules,
    });
    if (directive === 'disable-line') ranges.push(createLineRange(index));
    else if (directive === 'disable-file') ranges.push({ start: 0, end: Infinity, rules });
    else if (directive === 'disable') {
      const ruleGroups = rules.length > 0 ? rules.map((rule) => [rule]) : [[]];
      ranges.push(
        ...ruleGroups.map((ruleGroup) => ({
          start: getLineStart(text, index),
          end: Infinity,
          rules: ruleGroup,
          open: true,
        })),
      );
    } else if (directive === 'enable') {
      const endedRanges = ranges.filter(
        (range) => range.open && (rules.length === 0 || rules.includes(range.rules[0] ?? '')),
      );
      for (const range of endedRanges) Object.assign(range, { end: index, open: false });
    } else {
      // Skip to the next non-blank line, because formatters insert a blank line after a comment.
      const nonWhitespacePattern = /\S/g;
      nonWhitespacePattern.lastIndex = getLineEnd(text, index);
      ranges.push(createLineRange(nonWhitespacePattern.exec(text)?.index ?? index));
    }
  }
  return diagnostics.filter(
    ({ start, rule }) =>
      !ranges.some(
        (range) =>
          range.start <= start && start <= range.end && (range.rules.length === 0 || range.rules.includes(rule)),
      ),
  );
}

/** Returns quick fixes that insert a comment to suppress the diagnostic, without changing how `text` parses. */
export function createSuppressionFixes(text: string, { file, start, rule }: Diagnostic): QuickFix[] {
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const formatComment = (directive: string): string =>
    isMarkdown(file) ? `<!-- batuta-${directive} ${rule} -->` : `# batuta-${directive} ${rule}`;
  const createInsertionFix = (title: string, offset: number, insertedText: string): QuickFix => ({
    title,
    edits: [{ start: offset, end: offset, text: insertedText }],
  });
  const separator = (text.endsWith('\n') ? '' : eol) + (isMarkdown(file) ? eol : '');
  const fileFix = createInsertionFix(
    `Ignore ${rule} in this file`,
    text.length,
    separator + formatComment('disable-file') + eol,
  );

  const [lineStart, lineEndOffset] = [getLineStart(text, start), getLineEnd(text, start)];
  const line = text.slice(lineStart, lineEndOffset);
  const title = `Ignore ${rule} on this line`;
  // A comment on its own line would split a paragraph, list or table, or become part of a YAML block scalar.
  if (isMarkdown(file) && !line.startsWith('#'))
    return [createInsertionFix(title, lineEndOffset, ` ${formatComment('disable-line')}`), fileFix];
  const indent = /^(\s*)(#|- |[\w-]+:)/.exec(line)?.[1];
  return indent === undefined
    ? [fileFix]
    : [createInsertionFix(title, lineStart, indent + formatComment('disable-next-line') + eol), fileFix];
}
