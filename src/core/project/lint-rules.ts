import type { Severity } from '../base/diagnostic';

/**
 * The default severity of each rule. Each has a page in docs/rules. The engine rejects a workflow that has an error,
 * even if the config overrides that rule's severity.
 */
export const DEFAULT_RULE_SEVERITIES = {
  'bare-workflow': 'warning',
  'task-workflow-misuse': 'warning',
  'file-name': 'warning',
  'missing-steps': 'warning',
  'step-numbering': 'warning',
  'story-workflow': 'warning',
  'workflow-doc': 'hint',
  'could-fork': 'hint',

  'unknown-task': 'error',
  'unknown-agent': 'warning',
  'unknown-workflow': 'error',
  'unknown-stage': 'error',
  'unknown-name': 'error',
  'unknown-runner': 'error',
  'near-output': 'warning',
  'repeated-id': 'error',
  'repeated-output': 'error',
  'fork-join': 'error',
  cycle: 'error',
  'bad-expression': 'error',

  'graph-reference': 'error',
  'graph-rule': 'error',
  'graph-entry': 'warning',
  'graph-repeated-id': 'warning',
  'graph-orphan': 'warning',
  'graph-glob': 'warning',
  'graph-guardrail': 'warning',
  'graph-export': 'warning',

  'yaml-syntax': 'error',
  'unknown-key': 'error',
  'missing-key': 'error',
  'bad-value': 'error',
  'bad-name': 'error',
  'no-stages': 'error',
  'other-dialect': 'warning',
  limit: 'error',
  'unreadable-file': 'error',
} satisfies Record<string, Severity>;

export function getDefaultSeverity(rule: string): Severity | undefined {
  return (DEFAULT_RULE_SEVERITIES as Partial<Record<string, Severity>>)[rule];
}
