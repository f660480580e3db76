import type { Size } from './geometry';

const COLUMN_GAP = 14;
const LANE_WIDTH = 48;
/**
 * The weight of a lane that continues from the row above. Stages move instead of it, so that a long edge is straight.
 */
const LANE_WEIGHT = 1e6;
const MAX_ALIGNMENT_SHIFT = 20;

/** A position in a row: a stage, or a lane reserved for edges that pass through the row. */
export interface RowSlot extends Size {
  row: number;
  /** The x coordinate of the slot's center. */
  x: number;
  /** Breaks ties between slots that have the same preferred position. */
  order: number;
  /** The slots in the previous row that have an edge to this one. */
  above: Set<RowSlot>;
  /** `outgoing` and `incoming` count the slot's links. */
  outgoing: number;
  incoming: number;
}

export interface RowLayout<Link> {
  rows: RowSlot[][];
  slots: Map<string, RowSlot>;
  /** The slots that each link runs through, from its source to its target. */
  tracks: Map<Link, RowSlot[]>;
}

/**
 * Assigns each node in `sizes` to the first row below all its predecessors, centered under them. One pass suffices
 * because `sizes` is in topological order. It also keeps branches in declaration order, unlike crossing minimization.
 */
export function arrangeRows<Link extends { from: string; to: string }>(
  sizes: Map<string, Size>,
  links: Link[],
  laneWidth = LANE_WIDTH,
): RowLayout<Link> {
  const slots = new Map<string, RowSlot>();
  for (const [id, size] of sizes) slots.set(id, createSlot(size, 0, slots.size));

  const spans = links
    .flatMap((link) => {
      const from = slots.get(link.from);
      const to = slots.get(link.to);
      return from && to && from.order < to.order ? [{ link, from, to }] : [];
    })
    .sort((a, b) => a.to.order - b.to.order);
  for (const { from, to } of spans) {
    to.row = Math.max(to.row, from.row + 1);
    from.outgoing++;
    to.incoming++;
  }

  const rows: RowSlot[][] = [];
  for (const slot of slots.values()) (rows[slot.row] ??= []).push(slot);

  // Edges with a common endpoint share lanes. Otherwise a stage that all others depend on would widen every row.
  const lanes = { leaving: new Map<RowSlot, RowSlot[]>(), arriving: new Map<RowSlot, RowSlot[]>() };
  const tracks = new Map<Link, RowSlot[]>();
  for (const { link, from, to } of spans) {
    const [lanesByOwner, owner] = from.outgoing >= to.incoming ? [lanes.leaving, from] : [lanes.arriving, to];
    const sharedLanes = lanesByOwner.get(owner) ?? [];
    lanesByOwner.set(owner, sharedLanes);
    const track = [from];
    for (let row = from.row + 1; row < to.row; row++) {
      const lane = sharedLanes[row] ?? createSlot({ width: laneWidth, height: 0 }, row, to.order);
      if (!sharedLanes[row]) rows[row]?.push(lane);
      sharedLanes[row] = lane;
      track.push(lane);
    }
    track.push(to);
    track.reduce((upper, lower) => {
      lower.above.add(upper);
      return lower;
    });
    tracks.set(link, track);
  }

  for (const row of rows) {
    positionRow(row);
    alignRow(row);
  }
  return { rows, slots, tracks };
}

function createSlot({ width, height }: Size, row: number, order: number): RowSlot {
  return { width, height, row, order, x: 0, above: new Set(), outgoing: 0, incoming: 0 };
}

/**
 * Sets each slot's `x` to the mean of its predecessors'. Overlapping slots form a block, centered on their preferred
 * positions.
 */
function positionRow(row: RowSlot[]): void {
  for (const slot of row) slot.x = [...slot.above].reduce((sum, { x }) => sum + x, 0) / (slot.above.size || 1);
  row.sort((a, b) => a.x - b.x || a.order - b.order);

  // A block's `pull` is the weighted sum of the distances from its slots' packed positions to their preferred ones.
  const blocks: { count: number; weight: number; pull: number }[] = [];
  const getShift = ({ pull, weight }: { pull: number; weight: number }): number => pull / weight;
  let offset = 0;
  for (const slot of row) {
    const packedX = offset + slot.width / 2;
    const weight = isLane(slot) && [...slot.above].every(isLane) ? LANE_WEIGHT : 1;
    const block = { count: 1, weight, pull: (slot.x - packedX) * weight };
    slot.x = packedX;
    offset += slot.width + COLUMN_GAP;
    for (let left = blocks.at(-1); left && getShift(left) > getShift(block); left = blocks.at(-1)) {
      block.count += left.count;
      block.weight += left.weight;
      block.pull += left.pull;
      blocks.pop();
    }
    blocks.push(block);
  }

  let start = 0;
  for (const block of blocks) {
    for (const slot of row.slice(start, start + block.count)) slot.x = Math.round(slot.x + getShift(block));
    start += block.count;
  }
}

/** Shifts `row` by at most `MAX_ALIGNMENT_SHIFT` if that makes an edge straight. */
function alignRow(row: RowSlot[]): void {
  let shift = Infinity;
  for (const slot of row) {
    for (const { x } of slot.above) if (Math.abs(x - slot.x) < Math.abs(shift)) shift = x - slot.x;
  }
  if (Math.abs(shift) <= MAX_ALIGNMENT_SHIFT) for (const slot of row) slot.x += shift;
}

function isLane({ height }: RowSlot): boolean {
  return height === 0;
}
