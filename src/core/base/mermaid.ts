/**
 * Replaces special characters in `text` with entities, so that a label is never parsed as Mermaid syntax or HTML.
 * "direction LR" is syntax even inside quotes.
 */
export function escapeMermaidText(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/[^\p{L}\p{N} _.,/-]|(?<=direction) /gu, (char) => `#${char.codePointAt(0) ?? 32};`);
}
