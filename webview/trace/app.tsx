import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { StageContents } from '../../src/core/trace/display';
import { getDurationMs, type Trace } from '../../src/core/trace/trace';
import { createSearchMatcher } from '../shared/search';
import './app.css';
import { Details } from './details';
import { TraceSummary } from './summary';
import { findAdjacentIndex } from './keys';
import { computeTraceLayout } from './layout';
import { padRange, panRange, type TimeRange, revealSpan, getFullRange, clampRange, zoomRange } from './range';
import { Timeline } from './timeline';
import { Toolbar } from './toolbar';
import { describeSpan, listSearchFields, findStageIndex } from './span-labels';

interface AppProps {
  trace: Trace;
  /** `getContents` and `onInspect` take the index of a stage's span. */
  getContents: (span: number) => StageContents | undefined;
  onInspect?: (span: number | undefined) => void;
  onOpenLog?: (key: string) => void;
}

/** The trace view, in the editor and in an exported file. */
export function App({ trace, getContents, onInspect, onOpenLog }: AppProps): VNode {
  const layout = useMemo(() => computeTraceLayout(trace.spans), [trace]);
  const fullRange = useMemo(() => getFullRange(trace), [trace]);
  const summary = useMemo(() => <TraceSummary trace={trace} />, [trace]);
  const [customRange, setRange] = useState<TimeRange>();
  const [index, setIndex] = useState<number>();
  const [isOpen, setOpen] = useState(false);
  const [query, setQuery] = useState('');
  const searchInput = useRef<HTMLInputElement>(null);
  const scroller = useRef<HTMLDivElement>(null);

  const matches = useMemo(() => {
    const matchesQuery = createSearchMatcher(query);
    return matchesQuery && trace.spans.flatMap((span, i) => (matchesQuery(listSearchFields(span)) ? i : []));
  }, [trace, query]);
  const matchSet = useMemo(() => matches && new Set(matches), [matches]);
  const selected = layout.placed[index ?? -1];
  const inspectedIndex = isOpen ? findStageIndex(trace, index) : undefined;
  useEffect(() => onInspect?.(inspectedIndex), [inspectedIndex]);

  const updateRange = (change: (range: TimeRange) => TimeRange): void =>
    setRange((range) => clampRange(fullRange, change(range ?? fullRange)));
  const onPan = (fraction: number): void => updateRange((range) => panRange(range, fraction));
  const onZoomTo = (span: TimeRange): void => updateRange(() => padRange(span));
  // Without a pointer position, zooming is anchored on the selected span if it is in view.
  const findSelectionAnchor = (range: TimeRange): number | undefined => {
    const fraction =
      selected && (selected.span.start + getDurationMs(selected.span) / 2 - range.start) / getDurationMs(range);
    return fraction !== undefined && fraction >= 0 && fraction <= 1 ? fraction : undefined;
  };
  /**
   * A `factor` of 0 shows the whole trace. `anchor` is the point that stays fixed, from 0 at the left to 1 at the
   * right.
   */
  const onZoom = (factor: number, anchor?: number): void =>
    updateRange((range) => (factor === 0 ? fullRange : zoomRange(range, factor, anchor ?? findSelectionAnchor(range))));
  const selectSpan = (nextIndex: number | undefined): void => {
    const span = trace.spans[nextIndex ?? -1];
    if (!span) return;
    setIndex(nextIndex);
    updateRange((range) => revealSpan(range, span));
  };
  const closeDetails = (): void => {
    setOpen(false);
    scroller.current?.focus();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const isInSearchInput = event.target === searchInput.current;
    if (event.key === 'Escape' && !(isInSearchInput && query)) closeDetails();
    else if ((event.key === '/' && !isInSearchInput) || (event.key === 'f' && (event.ctrlKey || event.metaKey))) {
      event.preventDefault();
      searchInput.current?.select();
      searchInput.current?.focus();
    }
  };

  return (
    <div class="trace" onKeyDown={onKeyDown}>
      {summary}
      <Toolbar
        {...{ searchInput, query, matches, onZoom, onPan }}
        selected={index}
        onQuery={setQuery}
        onStep={(direction) => selectSpan(findAdjacentIndex(matches ?? [], index, direction))}
      />
      {/* The focus stays in the search field, so the match that it went to has to be said. */}
      <p class="screen-reader-only" aria-live="polite">
        {useMemo(() => selected && matchSet?.has(selected.index) && describeSpan(trace, selected.span), [index])}
      </p>
      <main>
        <Timeline
          {...{ scroller, trace, layout, selected, onZoom, onZoomTo, onPan }}
          range={customRange ?? fullRange}
          matches={matchSet}
          onSelect={selectSpan}
          onOpen={() => setOpen(true)}
        />
        {isOpen && selected && (
          <Details
            trace={trace}
            span={selected.span}
            stageSpan={trace.spans[inspectedIndex ?? -1]}
            contents={inspectedIndex === undefined ? undefined : getContents(inspectedIndex)}
            onZoom={() => onZoomTo(selected.span)}
            onOpenLog={onOpenLog}
            onClose={closeDetails}
          />
        )}
      </main>
    </div>
  );
}
