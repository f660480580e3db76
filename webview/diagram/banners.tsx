import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { isPendingRequest, type AttentionItem } from '../../src/core/journal/input-request';
import { formatDiagnostic, isError, type LocatedDiagnostic } from '../../src/core/base/diagnostic';
import { Icon, LinkButton } from '../shared/controls';
import './banners.css';
import { t } from '../shared/l10n';
import { host, openSource } from './host';

/** Shows the most severe finding, and the others when expanded. */
export function FindingsBanner({ findings }: { findings: LocatedDiagnostic[] }): VNode | null {
  const [expanded, setExpanded] = useState(false);
  const sorted = findings.toSorted((a, b) => Number(isError(b)) - Number(isError(a)));
  const [mostSevere] = sorted;
  if (!mostSevere) return null;
  return (
    <section class={`banner findings ${mostSevere.severity} ${expanded ? 'expanded' : ''}`} aria-label={t('Problems')}>
      <ul>
        {(expanded ? sorted : [mostSevere]).map((finding, index) => (
          <li key={index}>
            <button type="button" class="finding" title={formatDiagnostic(finding)} onClick={() => openSource(finding)}>
              <Icon name={finding.severity} />
              <span class="screen-reader-only">
                {{ error: t('error'), warning: t('warning'), hint: t('hint') }[finding.severity]}
              </span>
              <span class="truncate">{finding.message}</span>
              <span class="finding-place muted">{t('line {0}', finding.line)}</span>
            </button>
          </li>
        ))}
      </ul>
      {sorted.length > 1 && (
        <LinkButton
          label={expanded ? t('Less') : t('{0} more', sorted.length - 1)}
          onClick={() => setExpanded(!expanded)}
        />
      )}
    </section>
  );
}

export function RunErrorBanner({ message }: { message: string }): VNode {
  return (
    <div class="banner error" role="alert">
      <Icon name="error" />
      <p>{message}</p>
    </div>
  );
}

/** Shows the first item of a run that needs the user's attention. */
export function AttentionBanner({ needs }: { needs: AttentionItem[] }): VNode | null {
  const [attentionItem] = needs;
  if (!attentionItem) return null;
  const { key, message } = attentionItem;
  return (
    <div class="banner warning" role="alert">
      <Icon name="warning" />
      <p>
        {key}: {message}
        {needs.length > 1 && ` ${t('(and {0} more)', needs.length - 1)}`}
      </p>
      {isPendingRequest(attentionItem) ? (
        <LinkButton label={t('Answer…')} onClick={() => host.post({ type: 'act', action: 'answer', key })} />
      ) : (
        <LinkButton label={t('Show Log')} onClick={() => host.post({ type: 'openLog', key })} />
      )}
    </div>
  );
}
