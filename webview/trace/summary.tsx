import type { VNode } from 'preact';
import { formatCost, formatCount, formatTokens, type TokenUsage } from '../../src/core/journal/usage';
import { formatDuration } from '../../src/core/base/duration';
import { describeCostliest, describeSlowest } from '../../src/core/trace/contributors';
import { computeTraceMetrics } from '../../src/core/trace/metrics';
import type { Trace } from '../../src/core/trace/trace';
import { getRunStatusLabel } from '../../src/protocol/labels';
import { joinLabels } from '../diagram/captions';
import { Icon } from '../shared/controls';
import { LOCALE, t } from '../shared/l10n';
import { StatusIcon } from '../shared/status-icon';

export function formatTokenBreakdown({ inputTokens, outputTokens, cachedTokens }: TokenUsage): string {
  return t(
    '{0} in · {1} out · {2} cached',
    formatCount(inputTokens),
    formatCount(outputTokens),
    formatCount(cachedTokens),
  );
}

/** The trace's header: its status, time, concurrency, token and cost metrics. */
export function TraceSummary({ trace }: { trace: Trace }): VNode {
  const { wall, critical, concurrency, usage } = computeTraceMetrics(trace);
  const [slowest, costliest] = [describeSlowest(trace, t), describeCostliest(trace, t)];
  const tokens = usage && formatTokens(usage);
  const hasAgents = usage !== undefined || trace.spans.some(({ stage }) => stage?.kind === 'agent');
  const unreported = hasAgents
    ? { value: t('unknown'), note: t('not reported') }
    : { value: t('none'), note: t('no agent ran') };
  const parts = { [t('work')]: critical.work, [t('queued')]: critical.queued, [t('waiting')]: critical.waiting };
  const breakdown = Object.entries(parts).map(([name, ms]) => `${formatDuration(ms).replace(/^0ms$/, '0')} ${name}`);
  return (
    <header class="summary">
      <div class="subject">
        <h1 class="truncate" title={trace.title}>
          {trace.title}
        </h1>
        <StatusIcon status={trace.status} />
        <span role="status" data-trace-status={trace.status}>
          {getRunStatusLabel(trace.status, t)}
        </span>
        <span class="muted truncate">{trace.id}</span>
      </div>
      <dl class="figures">
        <Metric
          name={t('Wall time')}
          value={formatDuration(wall)}
          note={new Date(trace.start).toLocaleString(LOCALE)}
        />
        <Metric
          name={t('Critical path')}
          value={formatDuration(critical.work + critical.queued + critical.waiting)}
          note={joinLabels(...breakdown)}
          keepsNote
        />
        <Metric
          name={t('Concurrency')}
          value={`${concurrency.mean.toFixed(1)}×`}
          note={
            trace.slots ? t('peak {0} of {1} slots', concurrency.peak, trace.slots) : t('peak {0}', concurrency.peak)
          }
        />
        <Metric
          name={t('Tokens')}
          {...(tokens
            ? { value: formatCount(usage.inputTokens + usage.outputTokens), note: formatTokenBreakdown(usage) }
            : unreported)}
        />
        <Metric name={t('Cost')} {...(usage?.costUsd === undefined ? unreported : { value: formatCost(usage, t) })} />
      </dl>
      {slowest && (
        <p class="verdict">
          <b>{t('Most time:')}</b> {slowest}.{' '}
          {costliest && (
            <>
              <b>{t('Most cost:')}</b> {costliest}.
            </>
          )}
        </p>
      )}
      {trace.notices.map((notice) => (
        <p key={notice} class="notice" role="note">
          <Icon name="warning" />
          {notice}
        </p>
      ))}
    </header>
  );
}

interface MetricProps {
  name: string;
  value: string;
  note?: string;
  /** Whether `note` stays visible in a narrow panel. */
  keepsNote?: boolean;
}

function Metric({ name, value, note, keepsNote }: MetricProps): VNode {
  return (
    <div class={keepsNote ? 'explained' : ''} data-figure={name} title={note ?? ''}>
      <dt class="muted">{name}</dt>
      <dd class="value">{value}</dd>
      {note && <dd class="note muted">{note}</dd>}
    </div>
  );
}
