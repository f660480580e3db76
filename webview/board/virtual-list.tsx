import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';

const OVERSCAN_PX = 150;

export interface VirtualRow {
  key: string;
  height: number;
}

interface VirtualListProps<T> {
  rows: T[];
  /** The key of a row that is rendered even when out of view, so that it can take or keep the focus. */
  pinnedKey?: string;
  renderRow: (row: T, bounds: { top: number; height: number }) => VNode;
}

/** A scrolling list that renders only the visible rows. */
export function VirtualList<T extends VirtualRow>({ rows, pinnedKey, renderRow }: VirtualListProps<T>): VNode {
  const [scrollTop, setScrollTop] = useState(0);
  const [viewHeight, setViewHeight] = useState(window.innerHeight);
  useLayoutEffect(() => {
    const onResize = (): void => setViewHeight(window.innerHeight);
    window.addEventListener('resize', onResize);
    return () => window.removeEventListener('resize', onResize);
  }, []);
  const { placed, total } = useMemo(() => {
    let bottom = 0;
    const positionedRows = rows.map((row) => ({ row, top: (bottom += row.height) - row.height }));
    return { placed: positionedRows, total: bottom };
  }, [rows]);
  // After the list shrinks, the browser clamps the scroll position only after rendering, so it is clamped here too.
  const from = Math.min(scrollTop, Math.max(0, total - viewHeight)) - OVERSCAN_PX;
  const to = scrollTop + viewHeight + OVERSCAN_PX;
  const visibleRows = placed.filter(({ row, top }) => row.key === pinnedKey || (top + row.height > from && top < to));
  return (
    <div class="rows" role="none" onScroll={({ currentTarget }) => setScrollTop(currentTarget.scrollTop)}>
      <div role="none" style={{ height: `${total}px` }}>
        {visibleRows.map(({ row, top }) => renderRow(row, { top, height: row.height }))}
      </div>
    </div>
  );
}
