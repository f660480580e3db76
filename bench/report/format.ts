export function formatInteger(value: number): string {
  return Math.round(value).toLocaleString('en-US');
}

export function formatMs(value: number): string {
  return `${formatInteger(value)} ms`;
}

export function formatRatio(ratio: number, digits = 2): string {
  return `${ratio.toFixed(digits)}x`;
}

export function formatSyncCount(syncs: number | undefined): string {
  return syncs === undefined ? 'not counted' : formatInteger(syncs);
}

export function formatMarkdownTable(header: string[], rows: string[][]): string {
  const widths = header.map((title, i) => Math.max(title.length, 3, ...rows.map((row) => row[i]?.length ?? 0)));
  const formatRow = (cells: string[]): string =>
    `| ${widths.map((width, i) => (cells[i] ?? '').padEnd(width)).join(' | ')} |`;
  return [header, widths.map((width) => '-'.repeat(width)), ...rows].map(formatRow).join('\n');
}
