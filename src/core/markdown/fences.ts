import { findLineEnd, type TextSpan } from './spans';

export interface FencedBlock extends TextSpan {
  /** The first word of the info string, in lower case. Empty if there is none. */
  language: string;
  /**
   * True if the block is unclosed or contains another opening fence, so that it does not end where the author intended.
   */
  isMalformed: boolean;
}

const LIST_MARKER_PATTERN = /^ *(?:[-*+]|\d{1,9}[.)]) {1,4}/;
const MAX_LOOKBEHIND_LENGTH = 2000;

/**
 * Parses the fenced block that `marker` opens at `markerOffset`, on the line at `start`. Returns undefined if that is
 * not a fence in CommonMark.
 */
export function readFence(text: string, start: number, markerOffset: number, marker: string): FencedBlock | undefined {
  const openingLineEnd = findLineEnd(text, markerOffset);
  const infoString = text.slice(markerOffset + marker.length, openingLineEnd).trim();
  if (marker.startsWith('`') && infoString.includes('`')) return undefined;
  const listIndent = getListContentIndent(text, start, markerOffset);
  if (markerOffset - start > listIndent + 3) return undefined;

  const language = /^\w*/.exec(infoString)?.[0].toLowerCase() ?? '';
  let isMalformed = false;
  // A fence in a list item ends with the item, so every line is examined. Elsewhere, skip to the next `marker`.
  const findNextCandidate = (offset: number): number => text.indexOf(listIndent > 0 ? '\n' : marker, offset);
  for (let candidateOffset = findNextCandidate(openingLineEnd); candidateOffset >= 0;) {
    const lineStart = listIndent > 0 ? candidateOffset + 1 : text.lastIndexOf('\n', candidateOffset) + 1;
    const end = findLineEnd(text, Math.max(lineStart, candidateOffset));
    const line = text.slice(lineStart, end);
    const indent = line.search(/\S/);
    const startsWithMarker = line.startsWith(marker, indent);
    if (indent >= 0 && indent < listIndent && !line.startsWith('\t'))
      return { start, end: lineStart - 1, language, isMalformed: isMalformed || startsWithMarker };
    if (startsWithMarker && indent <= listIndent + 3) {
      if (/^[`~]+$/.test(line.trim())) return { start, end, language, isMalformed };
      isMalformed = true;
    }
    candidateOffset = findNextCandidate(end);
  }
  return { start, end: text.length, language, isMalformed: true };
}

/** Returns the content indentation of the list item that encloses the fence at `markerOffset`, or 0 outside a list. */
function getListContentIndent(text: string, start: number, markerOffset: number): number {
  let indent = markerOffset - start;
  if (indent === 0 || text.slice(start, markerOffset).trim() !== '') return indent;
  const lines = text.slice(Math.max(0, start - MAX_LOOKBEHIND_LENGTH), start).split('\n');
  for (const line of lines.reverse()) {
    const lineIndent = line.search(/\S/);
    if (lineIndent < 0 || lineIndent >= indent) continue;
    const listIndent = LIST_MARKER_PATTERN.exec(line)?.[0].length;
    if (listIndent !== undefined && listIndent <= markerOffset - start) return listIndent;
    if (lineIndent === 0) return 0;
    indent = lineIndent;
  }
  return start > MAX_LOOKBEHIND_LENGTH ? indent : 0;
}
