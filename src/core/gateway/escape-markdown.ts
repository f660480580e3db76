import { wrapInCodeFence } from '../base/code-fence';

/** Both patterns have one group, so `split` puts the code at odd indexes. */
const CODE_BLOCK = /^```.*\n([^]*?)\n```[ \t]*$/m;
const CODE_SPAN = /(?<!`)(`[^`\n]+`)(?!`)/;

/** Escapes `text` so that it renders literally on one line. Only code spans are preserved. */
export function escapeMarkdownLine(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .trim()
    .split(CODE_SPAN)
    .map((part, i) => (i % 2 === 1 ? part : part.replace(/[!-/:-@[-`{-~]/g, '\\$&')))
    .join('');
}

/** Escapes multi-line `text`, preserving code blocks and spans. The result contains no link, image or HTML. */
export function escapeMarkdownText(text: string): string {
  return text
    .split(CODE_BLOCK)
    .map((part, i) =>
      i % 2 === 1 ? wrapInCodeFence(part) : part.trim().split('\n').map(escapeMarkdownLine).join('  \n'),
    )
    .join('\n\n');
}
