import type { Ref, VNode } from 'preact';
import { IconButton } from '../shared/controls';
import { t } from '../shared/l10n';
import '../shared/search.css';

interface ToolbarProps {
  searchInput: Ref<HTMLInputElement>;
  query: string;
  /** The indexes of the matching spans. Absent while the search is empty. */
  matches?: number[];
  /** The index of the selected span. */
  selected?: number;
  onQuery: (query: string) => void;
  onStep: (direction: 1 | -1) => void;
  /** A `factor` of 0 shows the whole trace. */
  onZoom: (factor: number) => void;
  onPan: (fraction: number) => void;
}

const LEGEND = {
  critical: t('critical path'),
  attempt: t('work'),
  tool: t('tool call'),
  queued: t('queued'),
  waiting: t('waiting for user input'),
};

export function Toolbar({
  searchInput,
  query,
  matches,
  selected = -1,
  onQuery,
  onStep,
  onZoom,
  onPan,
}: ToolbarProps): VNode {
  return (
    <div class="toolbar">
      <div class="search" role="search">
        <input
          ref={searchInput}
          type="search"
          placeholder={t('Search spans')}
          aria-label={t('Search spans')}
          value={query}
          onInput={(event) => onQuery(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (event.key === 'Enter') onStep(event.shiftKey ? -1 : 1);
          }}
        />
        <IconButton icon="arrow-up" label={t('Previous match')} onClick={() => onStep(-1)} />
        <IconButton icon="arrow-down" label={t('Next match')} onClick={() => onStep(1)} />
        <span class="found muted" role="status">
          {matches && describeMatches(matches.length, matches.indexOf(selected))}
        </span>
      </div>
      <div class="legend muted" aria-hidden="true">
        {Object.entries(LEGEND).map(([kind, label]) => (
          <span key={kind}>
            <i class={`bar ${kind}`} />
            {label}
          </span>
        ))}
      </div>
      <div class="zoom">
        <IconButton icon="chevron-left" label={t('Pan left')} onClick={() => onPan(-0.25)} />
        <IconButton icon="chevron-right" label={t('Pan right')} onClick={() => onPan(0.25)} />
        <IconButton icon="zoom-out" label={t('Zoom out')} onClick={() => onZoom(0.5)} />
        <IconButton icon="zoom-in" label={t('Zoom in')} onClick={() => onZoom(2)} />
        <IconButton icon="screen-full" label={t('Fit all')} onClick={() => onZoom(0)} />
      </div>
    </div>
  );
}

function describeMatches(count: number, position: number): string {
  if (count === 0) return t('No results');
  return position < 0 ? t('{0} found', count) : t('{0} of {1}', position + 1, count);
}
