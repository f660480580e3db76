import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type CardStatus, CARD_STATUSES } from '../../src/core/project/card-enums';
import type { CumulativeFlow } from '../../src/protocol/board';
import './flow.css';
import { getCardStatusLabel } from '../../src/protocol/labels';
import { t } from '../shared/l10n';
import { COLUMNS } from './groups';
import { formatTime } from './history';

const CHART_HEIGHT_PX = 180;

/** An SVG hatch pattern for each status, so that the bands are distinguishable without color. */
const HATCH_PATHS: Record<CardStatus, string> = {
  todo: '',
  doing: 'M0 8L8 0',
  returned: 'M0 0L8 8',
  blocked: 'M0 0L8 8M0 8L8 0',
  review: 'M4 0V8',
  test: 'M0 4H8',
  done: 'M3 4h2M4 3v2',
  accepted: 'M4 0V8M0 4H8',
  cancelled: 'M0 6l4 -4l4 4',
};

/** A cumulative flow chart: card counts by status over time, with finished work at the bottom. */
export function FlowChart({ flow: { points, metrics } }: { flow: CumulativeFlow }): VNode {
  const figure = useRef<HTMLElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(figure.current?.clientWidth ?? 0));
    if (figure.current) observer.observe(figure.current);
    return () => observer.disconnect();
  }, []);
  const sumCounts = (counts: number[], states: CardStatus[]): number =>
    states.reduce((total, state) => total + (counts[CARD_STATUSES.indexOf(state)] ?? 0), 0);
  const maxCount = Math.max(1, ...points.map(({ counts }) => sumCounts(counts, COLUMNS)));
  const computeBandEdge = (states: CardStatus[]): string[] =>
    points.map(
      ({ counts }, i) =>
        `${(i / (points.length - 1)) * width},${CHART_HEIGHT_PX * (1 - sumCounts(counts, states) / maxCount)}`,
    );
  const visibleStates = COLUMNS.filter((state) => points.some(({ counts }) => sumCounts(counts, [state]) > 0));
  const [first, middle, last] = [points[0], points[points.length >> 1], points.at(-1)];
  return (
    <figure ref={figure} class="flow">
      <p class="muted small">{t('Cards: {0}', maxCount)}</p>
      <svg
        width={width}
        height={CHART_HEIGHT_PX}
        role="img"
        aria-label={t('Cards by state over time. The table below has the figures.')}
      >
        {visibleStates.map((state, i) => (
          <g key={state} class={state}>
            <pattern id={`hatch-${state}`} width="8" height="8" patternUnits="userSpaceOnUse">
              <rect width="8" height="8" />
              <path d={HATCH_PATHS[state]} />
            </pattern>
            <polygon
              points={[
                ...computeBandEdge(visibleStates.slice(i)),
                ...computeBandEdge(visibleStates.slice(i + 1)).reverse(),
              ].join(' ')}
              fill={`url(#hatch-${state})`}
            >
              <title>{getCardStatusLabel(state, t)}</title>
            </polygon>
          </g>
        ))}
      </svg>
      <p class="axis muted small">
        <span>{first && formatTime(first.at)}</span>
        <span>{t('now')}</span>
      </p>
      <table>
        <thead>
          <tr>
            {[t('State'), t('Start'), t('Midpoint'), t('Current')].map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {visibleStates.map((state) => (
            <tr key={state}>
              <th scope="row">
                <svg class={state} width="24" height="16" aria-hidden="true">
                  <polygon points="0,0 24,0 24,16 0,16" fill={`url(#hatch-${state})`} />
                </svg>
                {getCardStatusLabel(state, t)}
              </th>
              {[first, middle, last].map((point, i) => (
                <td key={i}>{sumCounts(point?.counts ?? [], [state])}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {metrics.slice(1).map((line) => (
        <p key={line}>{line}</p>
      ))}
    </figure>
  );
}
