import { type MarkdownOutline, getEnclosingSection } from '../../markdown/outline';
import type { TextEdit } from '../../base/diagnostic';

/** Returns a function that expands an edit of a heading with the edits that update the file's links to that heading. */
export function createEditExpander(outline: MarkdownOutline): (edit: TextEdit) => TextEdit[] {
  const { text } = outline;
  let linkOffsets: Map<string, number[]> | undefined;
  return (edit) => {
    const { title, titleStart, end } = getEnclosingSection(outline, edit.start);
    if (edit.start >= end || title.length > 200) return [edit];
    linkOffsets ??= indexAnchorLinks(text);
    const oldAnchor = toAnchor(title);
    const newAnchor = toAnchor(
      title.slice(0, edit.start - titleStart) + edit.text + title.slice(edit.end - titleStart),
    );
    const offsets = linkOffsets.get(oldAnchor) ?? [];
    // If two headings have the same title, links resolve to the first, so they are updated only once.
    linkOffsets.delete(oldAnchor);
    const linkEdits = offsets.map((start) => ({ start, end: start + oldAnchor.length, text: newAnchor }));
    return [edit, ...linkEdits].sort((a, b) => a.start - b.start);
  };
}

/** Maps each anchor to its offsets in links of the form `[text](#anchor)`. */
function indexAnchorLinks(text: string): Map<string, number[]> {
  const linkOffsets = new Map<string, number[]>();
  for (const { index, 1: anchor = '' } of text.matchAll(/\]\(#([^\s()]{1,200})\)/g)) {
    const offsets = linkOffsets.get(anchor) ?? [];
    offsets.push(index + 3);
    linkOffsets.set(anchor, offsets);
  }
  return linkOffsets;
}

/** Approximates the anchor that GitHub generates for a heading. */
function toAnchor(title: string): string {
  return title
    .toLowerCase()
    .replace(/[^\ufe0f\w à-öø-ÿ-]/g, '')
    .replaceAll(' ', '-');
}
