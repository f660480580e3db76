import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { BoardRequestOutcome } from '../../src/protocol/board';
import { Icon, IconButton } from '../shared/controls';
import { t } from '../shared/l10n';
import { useOutcomes } from './host';

const SUCCESS_TIMEOUT_MS = 4000;

/** Shows and announces the outcome of the last request. Errors and warnings stay until dismissed. */
export function Notice(): VNode {
  const [outcome, setOutcome] = useState<BoardRequestOutcome>();
  useOutcomes(setOutcome);
  const { status, message, warnings = [] } = outcome ?? {};
  const tone = status === 'refused' ? 'error' : warnings.length > 0 ? 'warning' : 'good';
  useEffect(() => {
    const timer = tone === 'good' ? setTimeout(() => setOutcome(undefined), SUCCESS_TIMEOUT_MS) : undefined;
    return () => clearTimeout(timer);
  }, [outcome, tone]);
  return (
    <div role="status">
      {message && (
        <div class={`notice mark ${tone}`}>
          <Icon name={tone === 'good' ? 'check' : tone} />
          <p class="prose">{[message, ...warnings].join('\n')}</p>
          <IconButton icon="close" label={t('Dismiss')} onClick={() => setOutcome(undefined)} />
        </div>
      )}
    </div>
  );
}

export function BrokenConfig(): VNode {
  return (
    <div class="notice mark warning" role="alert">
      <Icon name="warning" />
      <p class="prose">{t('Fix {0} to change cards. Its errors are in Problems.', '.batuta/config.yaml')}</p>
    </div>
  );
}
