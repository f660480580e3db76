import { t } from '../shared/l10n';
import type { TraceLayout, PlacedSpan } from './layout';

export const KEYS_HELP = t(
  'Arrows move between spans. Enter shows details. C follows the critical path. Plus and minus zoom, F fits the span and 0 fits all. Shift with Left or Right pans. Slash searches.',
);

/** Returns the element of the sorted `indexes` after or before `from`, wrapping around at the ends. */
export function findAdjacentIndex(indexes: number[], from: number | undefined, direction: 1 | -1): number | undefined {
  if (direction > 0) return indexes.find((index) => index > (from ?? -1)) ?? indexes[0];
  return indexes.findLast((index) => index < (from ?? Infinity)) ?? indexes.at(-1);
}

/** Returns the index of the span to which `key` moves the selection `from`, or `undefined` for other keys. */
export function findSpanForKey(
  key: string,
  { rows, placed }: TraceLayout,
  from: PlacedSpan | undefined,
  pageRowCount: number,
): number | undefined {
  const findInRow = (row: number): number | undefined =>
    findNearestSpan(rows[Math.min(Math.max(row, 0), rows.length - 1)]?.spans ?? [], from?.span.start ?? 0)?.index;
  const row = from?.row ?? -1;
  const findSibling = (offset: number): number | undefined => {
    const spans = rows[row]?.spans ?? [];
    return from ? (spans[spans.indexOf(from) + offset] ?? from).index : findInRow(0);
  };
  switch (key) {
    case 'ArrowLeft':
      return findSibling(-1);
    case 'ArrowRight':
      return findSibling(1);
    case 'ArrowUp':
      return findInRow(row - 1);
    case 'ArrowDown':
      return findInRow(row + 1);
    case 'PageUp':
      return findInRow(row - pageRowCount);
    case 'PageDown':
      return findInRow(row + pageRowCount);
    case 'Home':
      return rows[0]?.spans[0]?.index;
    case 'End':
      return rows.at(-1)?.spans.at(-1)?.index;
    case 'c':
    case 'C': {
      const path = placed.filter(({ span }) => span.critical && span.kind !== 'stage').map(({ index }) => index);
      return findAdjacentIndex(path, from?.index, key === 'c' ? 1 : -1);
    }
    default:
      return undefined;
  }
}

/** Returns the span nearest to `time`. Of two spans that meet at `time`, returns the later one. */
function findNearestSpan(spans: PlacedSpan[], time: number): PlacedSpan | undefined {
  const getDistance = ({ span }: PlacedSpan): number => Math.max(span.start - time, time - span.end, 0);
  return spans.reduce<PlacedSpan | undefined>(
    (nearestSpan, candidate) =>
      !nearestSpan || getDistance(candidate) <= getDistance(nearestSpan) ? candidate : nearestSpan,
    undefined,
  );
}
