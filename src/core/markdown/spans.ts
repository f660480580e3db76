/** A half-open range of UTF-16 offsets. */
export interface TextSpan {
  start: number;
  end: number;
}

/** Returns the end offset of the line that contains `offset`, excluding a carriage return. */
export function findLineEnd(text: string, offset: number): number {
  const newlineOffset = text.indexOf('\n', offset);
  const end = newlineOffset < 0 ? text.length : newlineOffset;
  return end > offset && text[end - 1] === '\r' ? end - 1 : end;
}

/** Returns the index of the last of the sorted `spans` that starts at or before `offset`, or -1. */
export function findSpanIndex(spans: readonly TextSpan[], offset: number): number {
  let [low, high] = [-1, spans.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((spans[middle]?.start ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Returns the span's end offset, excluding trailing whitespace. */
export function getTrimmedEnd(text: string, { start, end }: TextSpan): number {
  while (end > start && text.charCodeAt(end - 1) <= 32) end--;
  return end;
}
