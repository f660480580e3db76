import { truncateText } from '../base/truncate';

/** Returns the first line of prose in the Markdown `text`, truncated to 160 characters. */
export function extractSummaryLine(text: string): string {
  const body = text.replace(/^---\r?\n\w+:[^]*?\n---\r?\n/, '');
  return truncateText(/^(?:\*\*|> )?\p{L}.*/mu.exec(body)?.[0].replace(/\*\*|^> /g, '') ?? '', 160);
}
