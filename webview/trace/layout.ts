import TinyQueue from 'tinyqueue';
import type { TraceSpan } from '../../src/core/trace/trace';

/** A span with its index in the trace and its row on the timeline. */
export interface PlacedSpan {
  span: TraceSpan;
  index: number;
  row: number;
}

export interface SpanRow {
  lane: string;
  isFirstInLane: boolean;
  /** Sorted by time, and non-overlapping. */
  spans: PlacedSpan[];
}

export interface TraceLayout {
  rows: SpanRow[];
  /** In the trace's order. */
  placed: PlacedSpan[];
}

/** A span with its child spans in the same lane, which are drawn below it. */
interface Block extends PlacedSpan {
  children: Block[];
  /** The number of rows that the span and its descendants occupy. */
  height: number;
  /** The block's row, relative to the first row available to it and its siblings. */
  offset: number;
}

/** Assigns each span a row in its lane, below its parent if that is in the same lane, so that no two overlap. */
export function computeTraceLayout(spans: TraceSpan[]): TraceLayout {
  const blocks = spans.map((span, index): Block => ({ span, index, row: 0, children: [], height: 1, offset: 0 }));
  const rootBlocks: Block[] = [];
  for (const block of blocks) {
    const parent = blocks[block.span.parent ?? -1];
    (parent?.span.lane === block.span.lane ? parent.children : rootBlocks).push(block);
  }
  // A span follows its parent in `spans`, so heights are computed in reverse order, and rows in forward order.
  for (const block of blocks.toReversed()) block.height = 1 + packBlocks(block.children);
  const rows: SpanRow[] = [];
  for (const [lane, laneBlocks] of Map.groupBy(rootBlocks, ({ span }) => span.lane)) {
    const height = packBlocks(laneBlocks);
    for (const block of laneBlocks) block.row = rows.length + block.offset;
    for (let i = 0; i < height; i++) rows.push({ lane, isFirstInLane: i === 0, spans: [] });
  }
  for (const block of blocks) {
    for (const child of block.children) child.row = block.row + 1 + child.offset;
    rows[block.row]?.spans.push(block);
  }
  for (const row of rows) row.spans.sort(compareByTime);
  return { rows, placed: blocks };
}

const compareByTime = (a: PlacedSpan, b: PlacedSpan): number => a.span.start - b.span.start || a.span.end - b.span.end;

/** Sets each block's `offset` to the first track that is free at its start. Returns the total number of rows. */
function packBlocks(blocks: Block[]): number {
  if (blocks.length < 2) return blocks[0]?.height ?? 0;
  const tracks: Block[][] = [];
  const freeTracks = new TinyQueue<number>([], (a, b) => a - b);
  const busyTracks = new TinyQueue<{ track: number; end: number }>([], (a, b) => a.end - b.end);
  for (const block of blocks.toSorted(compareByTime)) {
    while ((busyTracks.peek()?.end ?? Infinity) <= block.span.start) freeTracks.push(busyTracks.pop()?.track ?? 0);
    const track = freeTracks.pop() ?? tracks.length;
    (tracks[track] ??= []).push(block);
    busyTracks.push({ track, end: block.span.end });
  }
  let height = 0;
  for (const track of tracks) {
    for (const block of track) block.offset = height;
    height += track.reduce((maxHeight, block) => Math.max(maxHeight, block.height), 0);
  }
  return height;
}
