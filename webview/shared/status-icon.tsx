import type { VNode } from 'preact';
import type { ExecutionStatus } from '../../src/core/journal/report';
import { Icon } from './controls';
import './status-icon.css';

const STATUS_ICONS: Record<ExecutionStatus, string> = {
  pending: 'circle-large',
  running: 'sync',
  waiting: 'watch',
  succeeded: 'pass',
  failed: 'error',
  skipped: 'debug-step-over',
  cancelled: 'circle-slash',
  interrupted: 'debug-disconnect',
};

export function StatusIcon({ status }: { status: ExecutionStatus }): VNode {
  return (
    <span class={`stage-icon ${status}`}>
      <Icon name={STATUS_ICONS[status]} />
    </span>
  );
}
