import type { VNode } from 'preact';
import type { StageDetails, StageReport } from '../../src/core/journal/report';
import { getBaseName } from '../../src/core/base/paths';
import type { OutlineStage } from '../../src/core/plan/outline';
import { formatValue } from '../../src/core/plan/value';
import { getRunStatusLabel } from '../../src/protocol/labels';
import { IconButton, LinkButton } from '../shared/controls';
import { LogTail, Section, Text } from '../shared/details';
import { t } from '../shared/l10n';
import {
  describeActivity,
  joinLabels,
  KIND_NAMES,
  describeProgress,
  describeStageRules,
  describeUsage,
  getStageSubtitle,
  getStageTitle,
} from './captions';
import { host, openSource } from './host';
import { StageIcon } from './stage-icon';

interface DetailsProps {
  stage: OutlineStage;
  report?: StageReport;
  /** Absent until the host answers. */
  details?: StageDetails;
  /** The key of the execution that the user selected. If absent, the host selects one. */
  selectedKey?: string;
  now: number;
  onSelectExecution: (key: string | undefined) => void;
  onClose: () => void;
}

export function Details({ stage, report, details, selectedKey, now, onSelectExecution, onClose }: DetailsProps): VNode {
  const { keys = [], execution, source, prompt, log } = details ?? {};
  const displayedReport = keys.length > 1 ? (execution ?? report) : (report ?? execution);
  const reason = displayedReport?.reason ?? execution?.reason;
  const activity = describeActivity(report, Infinity);
  const outputs = Object.entries(execution?.outputs ?? {});
  return (
    <aside class="details" aria-label={t('Details of {0}', stage.id)}>
      <header>
        <StageIcon stage={stage} status={displayedReport?.status} />
        <h2 class="truncate" title={stage.id}>
          {getStageTitle(stage)}
        </h2>
        {keys.length > 1 && (
          <select
            aria-label={t('Execution')}
            value={selectedKey ?? ''}
            onChange={(event) => onSelectExecution(event.currentTarget.value || undefined)}
          >
            <option value="">{joinLabels(selectedKey ? undefined : execution?.key, t('automatic'))}</option>
            {keys.map((key) => (
              <option key={key} value={key}>
                {key}
              </option>
            ))}
          </select>
        )}
        <IconButton icon="close" label={t('Close details')} onClick={onClose} />
      </header>
      <div class="details-body" key={stage.id}>
        <section>
          {displayedReport && (
            <p>
              {joinLabels(
                getRunStatusLabel(displayedReport.status, t),
                describeProgress(displayedReport, now),
                describeUsage(displayedReport.usage),
              )}
            </p>
          )}
          <p class="muted">
            {joinLabels(getStageSubtitle(stage), ...describeStageRules(stage, report)) || KIND_NAMES[stage.kind]}
          </p>
          {stage.note && stage.kind !== 'approval' && <p class="muted">{stage.note}</p>}
          {activity && <p>{activity}</p>}
          {reason && <p class={displayedReport?.status === 'failed' ? 'reason failure' : 'reason'}>{reason}</p>}
          {execution?.saved && (
            <p class="muted">{t('Edits that are not in the result are saved in {0}', execution.saved)}</p>
          )}
        </section>
        {execution?.summary && (
          <Section title={t('Summary')}>
            <p>{execution.summary}</p>
          </Section>
        )}
        {!!execution?.denials?.length && (
          <Section title={t('Denied tool calls')}>
            <Text label={t('Denied tool calls')} text={execution.denials.join('\n')} />
          </Section>
        )}
        {outputs.length > 0 && (
          <Section title={t('Outputs')}>
            {outputs.map(([name, value]) => (
              <div key={name}>
                <p>{name}</p>
                <Text label={name} text={formatValue(value)} />
              </div>
            ))}
          </Section>
        )}
        {log && execution && (
          <Section
            title={t('Log')}
            link={
              <LinkButton label={t('Open Log')} onClick={() => host.post({ type: 'openLog', key: execution.key })} />
            }
          >
            <LogTail key={execution.key} text={log} />
          </Section>
        )}
        {prompt && (
          <Section title={t('Prompt')}>
            <Text label={t('Prompt')} text={prompt} />
          </Section>
        )}
        <Section
          title={t('Source')}
          link={<LinkButton label={formatLocation(stage)} onClick={() => openSource(stage)} />}
        >
          {source && <Text label={t('Source')} text={source} />}
        </Section>
      </div>
    </aside>
  );
}

function formatLocation({ file, line }: OutlineStage): string {
  return `${getBaseName(file)}:${line}`;
}
