import type { VNode } from 'preact';
import type { ExecutionStatus } from '../../src/core/journal/report';
import type { OutlineStage } from '../../src/core/plan/outline';
import { Icon } from '../shared/controls';
import { StatusIcon } from '../shared/status-icon';

const KIND_ICONS: Record<OutlineStage['kind'], string> = {
  command: 'terminal',
  agent: 'hubot',
  set: 'symbol-variable',
  approval: 'person',
  fork: 'type-hierarchy-sub',
  join: 'type-hierarchy-super',
  card: 'project',
  conditional: 'question',
  group: 'layers',
  loop: 'refresh',
  workflow: 'references',
};

/** Shows the icon of the stage's kind while it is pending, and the icon of its status afterwards. */
export function StageIcon({ stage, status }: { stage: OutlineStage; status?: ExecutionStatus }): VNode {
  if (status && status !== 'pending') return <StatusIcon status={status} />;
  return (
    <span class="stage-icon">
      <Icon name={KIND_ICONS[stage.kind]} />
    </span>
  );
}
