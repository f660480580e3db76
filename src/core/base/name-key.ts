/** Normalizes `name` for comparison: `@QA` and `qa.md` both become `qa`. */
export function toNameKey(name: string): string {
  return name
    .normalize('NFC')
    .toLowerCase()
    .replace(/^@|\.md$/g, '');
}
