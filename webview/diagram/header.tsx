import type { VNode } from 'preact';
import { formatCost } from '../../src/core/journal/usage';
import type { FromDiagramMessage } from '../../src/protocol/diagram';
import { getRunStatusLabel } from '../../src/protocol/labels';
import { Button, IconButton } from '../shared/controls';
import { ZoomButtons } from '../shared/drawing/frame';
import { t } from '../shared/l10n';
import { joinLabels, describeUsage } from './captions';
import { describeTimeLeft } from '../../src/core/journal/describe';
import { formatElapsed, isActive } from './clock';
import type { Camera } from '../shared/drawing/camera';
import { host } from './host';
import { StatusIcon } from '../shared/status-icon';
import type { DiagramRun } from './state';

interface HeaderProps {
  name: string;
  run?: DiagramRun;
  now: number;
  hasErrors: boolean;
  /** Absent while no diagram is shown. */
  camera?: Camera;
  isListView: boolean;
  onToggleList: () => void;
}

export function Header({ name, run, now, hasErrors, camera, isListView, onToggleList }: HeaderProps): VNode {
  const metricsText =
    run &&
    joinLabels(
      formatElapsed(run, now),
      run.dueAt !== undefined && describeTimeLeft(run.dueAt - now, t),
      run.usage && formatCost(run.usage, t),
    );
  return (
    <header class="header">
      <div class="header-subject">
        <h1 class="truncate" title={name}>
          {name}
        </h1>
        <div class="run-summary">
          {run && <StatusIcon status={run.status} />}
          <span role="status" data-run-status={run?.status}>
            {run ? joinLabels(run.dryRun && t('dry run'), getRunStatusLabel(run.status, t)) : ''}
          </span>
          <span class="muted truncate" title={describeUsage(run?.usage) ?? ''}>
            {metricsText && `· ${metricsText}`}
          </span>
        </div>
      </div>
      <div class="header-actions">
        <Actions run={run} hasErrors={hasErrors} />
        <div class="header-tools">
          {run && !run.dryRun && (
            <IconButton
              icon="pulse"
              label={t('Show trace')}
              onClick={() => host.post({ type: 'act', action: 'showTrace' })}
            />
          )}
          {camera && <ZoomButtons camera={camera} />}
          <IconButton
            key="toggle"
            icon={isListView ? 'type-hierarchy' : 'list-tree'}
            label={isListView ? t('Show as diagram') : t('Show as list')}
            onClick={onToggleList}
          />
        </div>
      </div>
    </header>
  );
}

function Actions({ run, hasErrors }: Pick<HeaderProps, 'run' | 'hasErrors'>): VNode {
  const createActionHandler = (action: Extract<FromDiagramMessage, { type: 'act' }>['action']) => () =>
    host.post({ type: 'act', action });
  if (isActive(run?.status))
    return <Button icon="debug-stop" label={t('Cancel')} onClick={createActionHandler('cancel')} />;

  const disabledReason = hasErrors ? t('Fix the errors in the workflow first') : undefined;
  const isResumable = run && !run.dryRun && ['failed', 'cancelled', 'interrupted'].includes(run.status);
  const isApplicable = run?.changed && run.status === 'succeeded';
  return (
    <>
      {isResumable && (
        <Button
          icon="debug-continue"
          label={t('Resume')}
          primary
          disabledReason={disabledReason}
          onClick={createActionHandler('resume')}
        />
      )}
      {run?.changed && <Button icon="diff-multiple" label={t('Review')} onClick={createActionHandler('diff')} />}
      {isApplicable && <Button icon="check" label={t('Apply')} primary onClick={createActionHandler('apply')} />}
      <Button
        icon="play"
        label={t('Run')}
        primary={!isResumable && !isApplicable}
        disabledReason={disabledReason}
        onClick={createActionHandler('run')}
      />
      {!run?.changed && (
        <Button
          icon="beaker"
          label={t('Dry Run')}
          disabledReason={disabledReason}
          onClick={createActionHandler('dryRun')}
        />
      )}
    </>
  );
}
