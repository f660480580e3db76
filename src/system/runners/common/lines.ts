import type { Readable } from 'node:stream';

/** Several times the length of an agent CLI's longest event, which is a tool result that contains an image. */
const MAX_LINE_LENGTH = 16_000_000;
const OMITTED_LINE_PLACEHOLDER = '[a line too long to read was left out]';

/** Calls `onLine` for each line of `stream`. Unlike `readline`, it does not buffer a line beyond `MAX_LINE_LENGTH`. */
export function readLines(stream: Readable, onLine: (line: string) => void): void {
  let line: string | undefined = '';
  const emitLine = (): void => {
    onLine(line ?? OMITTED_LINE_PLACEHOLDER);
    line = '';
  };
  stream.setEncoding('utf8');
  stream.on('data', (text: string) => {
    for (const [i, segment] of text.split('\n').entries()) {
      if (i > 0) emitLine();
      line = line === undefined || line.length + segment.length > MAX_LINE_LENGTH ? undefined : line + segment;
    }
  });
  stream.on('end', () => line === '' || emitLine());
}
