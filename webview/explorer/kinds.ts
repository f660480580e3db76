import type { NodeKind } from '../../src/core/graph/kinds';
import { t } from '../shared/l10n';

export const NODE_KIND_DISPLAY: Record<NodeKind, { singular: string; plural: string; icon: string }> = {
  path: { singular: t('Glob'), plural: t('Globs'), icon: 'regex' },
  rule: { singular: t('Rule'), plural: t('Rules'), icon: 'law' },
  flow: { singular: t('Workflow'), plural: t('Workflows'), icon: 'type-hierarchy-sub' },
  spec: { singular: t('Spec'), plural: t('Specs'), icon: 'book' },
  harness: { singular: t('Harness'), plural: t('Harnesses'), icon: 'checklist' },
  domain: { singular: t('Domain'), plural: t('Domains'), icon: 'mortar-board' },
  agent: { singular: t('Agent'), plural: t('Agents'), icon: 'hubot' },
  skill: { singular: t('Skill'), plural: t('Skills'), icon: 'tools' },
  task: { singular: t('Task'), plural: t('Tasks'), icon: 'tasklist' },
  test: { singular: t('Test'), plural: t('Tests'), icon: 'beaker' },
  guardrail: { singular: t('Guardrail'), plural: t('Guardrails'), icon: 'shield' },
  workflow: { singular: t('CI workflow'), plural: t('CI workflows'), icon: 'github-action' },
  gate: { singular: t('Gate'), plural: t('Gates'), icon: 'pass' },
};
