/**
 * Maps each node kind to the name of its list in the export, in the order that a change passes through them. A `path`
 * is a glob, a `flow` is a Batuta workflow, and a `workflow` is a GitHub Actions workflow. A `harness` is the agents
 * that validate a spec, a `guardrail` is a named restriction, and a `gate` is a review that a change must pass.
 */
export const NODE_LIST_NAMES = {
  path: 'paths',
  rule: 'rules',
  flow: 'flows',
  spec: 'specs',
  harness: 'harnesses',
  domain: 'domains',
  agent: 'agents',
  skill: 'skills',
  task: 'tasks',
  test: 'tests',
  guardrail: 'guardrails',
  workflow: 'workflows',
  gate: 'review_gates',
} as const;
export type NodeKind = keyof typeof NODE_LIST_NAMES;
export const NODE_KINDS = Object.keys(NODE_LIST_NAMES) as NodeKind[];

/** The forward and reverse label of each edge type. */
export const EDGE_LABELS = {
  matches_rule: ['matches', 'matched by'],
  scopes_agent: ['in the scope of', 'scope'],
  activates_agent: ['activates', 'activated by'],
  consults_domain_agent: ['consults', 'consulted by'],
  may_invoke_skill: ['may invoke', 'invoked by'],
  requires_skill: ['requires skill', 'required by'],
  requires_spec: ['requires spec', 'required by'],
  requires_harness: ['requires harness', 'harness of'],
  validated_by: ['validated by', 'validates'],
  verified_by_test: ['verified by', 'verifies'],
  blocked_by_guardrail: ['bound by', 'binds'],
  enforced_by_workflow: ['enforced by', 'enforces'],
  requires_human_review: ['leads to', 'follows'],
  uses_task: ['uses task', 'used by'],
  uses_agent: ['uses agent', 'used by'],
  calls_flow: ['calls', 'called by'],
  may_run_task: ['may run', 'run by'],
} as const;
export type EdgeType = keyof typeof EDGE_LABELS;

/** An edge between the node keys `from` and `to`. */
export interface Edge {
  from: string;
  to: string;
  type: EdgeType;
  /** What declares the edge: a rule's id, an acceptance criterion's id, or "manifest" for the agent's own file. */
  via?: string;
}

/** Returns the key of a node, such as `agent:backend`. */
export const toNodeKey = (kind: NodeKind, id: string): string => `${kind}:${id}`;
export const getNodeKind = (key: string): NodeKind => key.slice(0, key.indexOf(':')) as NodeKind;
export const getNodeId = (key: string): string => key.slice(key.indexOf(':') + 1);
