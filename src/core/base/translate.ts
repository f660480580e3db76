/**
 * Translates `text` into the user's language, and substitutes `values` for its `{0}` placeholders. The editor passes
 * its own implementation; the CLI, MCP and prompts use `formatEnglish`.
 */
export type Translate = (text: string, ...values: (string | number)[]) => string;

export const formatEnglish: Translate = (text, ...values) =>
  text.replace(/\{(\d)\}/g, (placeholder, index: string) => String(values[Number(index)] ?? placeholder));
