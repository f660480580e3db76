import type { VNode } from 'preact';
import { formatCost, formatTokens } from '../../src/core/journal/usage';
import { formatDuration } from '../../src/core/base/duration';
import type { StageContents } from '../../src/core/trace/display';
import { getDurationMs, type TraceSpan, type Trace } from '../../src/core/trace/trace';
import { getRunStatusLabel } from '../../src/protocol/labels';
import { joinLabels } from '../diagram/captions';
import { IconButton, LinkButton } from '../shared/controls';
import { LogTail, Section, Text } from '../shared/details';
import { LOCALE, t } from '../shared/l10n';
import { StatusIcon } from '../shared/status-icon';
import { formatTokenBreakdown } from './summary';
import { formatOffset } from './range';
import { SPAN_KIND_LABELS } from './span-labels';

interface DetailsProps {
  trace: Trace;
  span: TraceSpan;
  /** The span of the stage that `span` is, or belongs to. */
  stageSpan?: TraceSpan;
  contents?: StageContents;
  onZoom: () => void;
  onOpenLog?: (key: string) => void;
  onClose: () => void;
}

export function Details({ trace, span, stageSpan, contents = {}, onZoom, onOpenLog, onClose }: DetailsProps): VNode {
  const { kind, name, status, detail, usage } = span;
  const stage = stageSpan?.stage;
  const isWork = kind === 'stage' || kind === 'attempt';
  const formatTraceOffset = (time: number): string => formatOffset(time - trace.start);
  return (
    <aside class="details" aria-label={t('Details of {0}', name)}>
      <header>
        <StatusIcon status={status} />
        <h2 class="truncate" title={name}>
          {stageSpan && stageSpan !== span ? `${name} · ${stageSpan.name}` : name}
        </h2>
        <IconButton icon="zoom-in" label={t('Zoom to this span')} onClick={onZoom} />
        <IconButton icon="close" label={t('Close details')} onClick={onClose} />
      </header>
      <div class="details-body">
        <section>
          <p>
            {joinLabels(
              getRunStatusLabel(status, t),
              formatDuration(getDurationMs(span)),
              span.critical && t('on the critical path'),
            )}
          </p>
          <p class="muted">
            {t(
              'From {0} to {1} · started at {2}',
              formatTraceOffset(span.start),
              formatTraceOffset(span.end),
              new Date(span.start).toLocaleTimeString(LOCALE),
            )}
          </p>
          <p class="muted">
            {joinLabels(
              SPAN_KIND_LABELS[kind],
              t('lane {0}', span.lane),
              ...(isWork
                ? [stage?.agent, stage?.task && t('task {0}', stage.task), stage?.variant, span.runner, span.model]
                : []),
            )}
          </p>
          {usage && (
            <p>
              {joinLabels(formatCost(usage, t), formatTokens(usage) && t('tokens: {0}', formatTokenBreakdown(usage)))}
            </p>
          )}
          {detail && <p class={status === 'failed' ? 'reason failure' : 'reason'}>{detail}</p>}
        </section>
        {isWork && (
          <>
            {stage?.summary && (
              <Section title={t('Summary')}>
                <p>{stage.summary}</p>
              </Section>
            )}
            {stage?.command && (
              <Section title={t('Command')}>
                <Text label={t('Command')} text={stage.command} />
              </Section>
            )}
            <Values title={t('Inputs')} values={contents.inputs} />
            <Values title={t('Outputs')} values={contents.outputs} />
          </>
        )}
        {contents.log && stage && (
          <Section
            title={t('End of the log')}
            link={onOpenLog && <LinkButton label={t('Open Log')} onClick={() => onOpenLog(stage.key)} />}
          >
            <LogTail key={stage.key} text={contents.log} />
          </Section>
        )}
      </div>
    </aside>
  );
}

function Values({ title, values }: { title: string; values: StageContents['inputs'] }): VNode | null {
  if (!values) return null;
  return (
    <Section title={title}>
      {values.map(([name, text]) => (
        <div key={name}>
          <p>{name}</p>
          <Text label={name} text={text} />
        </div>
      ))}
    </Section>
  );
}
