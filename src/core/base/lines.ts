export interface TextPosition {
  line: number;
  column: number;
}

/** Returns a function that converts an offset in `text` to a one-based line and column. */
export function createPositionLookup(text: string): (offset: number) => TextPosition {
  const lineStarts = [0];
  for (
    let newlineOffset = text.indexOf('\n');
    newlineOffset >= 0;
    newlineOffset = text.indexOf('\n', newlineOffset + 1)
  )
    lineStarts.push(newlineOffset + 1);
  return (offset) => {
    let [low, high] = [0, lineStarts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (lineStarts[low] ?? 0) + 1 };
  };
}
