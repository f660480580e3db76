import { toNameKey } from '../base/name-key';
import { formatEnglish, type Translate } from '../base/translate';
import type { AgentGraph } from './graph';
import { type EdgeType, getNodeId, toNodeKey, type NodeKind } from './kinds';
import { sortUnique } from '../base/lists';

// Reverse lookups in the graph. An unknown name is not an error: the result reports that it does not exist.

/** Returns the id of the node that `rawId` names, ignoring case, `@` and `.md`. Returns `rawId` if there is none. */
function resolveNodeId(graph: AgentGraph, kind: NodeKind, rawId: string): string {
  return graph.hasNode(kind, rawId)
    ? rawId
    : (graph.listIds(kind).find((id) => toNameKey(id) === toNameKey(rawId.trim())) ?? rawId);
}

function listNeighborKeys(graph: AgentGraph, endpoint: 'from' | 'to', key: string, ...types: EdgeType[]): string[] {
  return graph.findEdges(endpoint, key, ...types).map((edge) => edge[endpoint === 'from' ? 'to' : 'from']);
}

const toSortedIds = (keys: string[]): string[] => sortUnique(keys.map(getNodeId));

function resolveAgent(
  graph: AgentGraph,
  agent: string,
): { key: string; summary: { agent: string; exists: boolean; kind: unknown } } {
  const key = toNodeKey('agent', resolveNodeId(graph, 'agent', agent));
  const node = graph.getNode(key);
  return { key, summary: { agent, exists: node !== undefined, kind: node?.fields.kind ?? null } };
}

type AgentSummary = ReturnType<typeof resolveAgent>['summary'];

export function queryAgentSkills(graph: AgentGraph, agent: string): AgentSummary & { skills: string[] } {
  const { key, summary } = resolveAgent(graph, agent);
  return { ...summary, skills: toSortedIds(listNeighborKeys(graph, 'from', key, 'may_invoke_skill')) };
}

/** `paths` are the globs that trigger `agent`. The globs in `scope` trigger nothing. */
export function queryAgentPaths(
  graph: AgentGraph,
  agent: string,
): AgentSummary & Record<'rules' | 'paths' | 'scope', string[]> {
  const { key, summary } = resolveAgent(graph, agent);
  const rules = listNeighborKeys(graph, 'to', key, 'activates_agent', 'consults_domain_agent').filter((neighborKey) =>
    neighborKey.startsWith('rule:'),
  );
  const paths = toSortedIds(rules.flatMap((rule) => listNeighborKeys(graph, 'to', rule, 'matches_rule')));
  return {
    ...summary,
    rules: toSortedIds(rules),
    paths,
    scope: toSortedIds(listNeighborKeys(graph, 'to', key, 'scopes_agent')),
  };
}

export function queryAgentGuardrails(
  graph: AgentGraph,
  agent: string,
): AgentSummary & { guardrails: { id: string; value: unknown; enforced_by: string[] }[] } {
  const { key, summary } = resolveAgent(graph, agent);
  const guardrails = Object.entries(graph.getNode(key)?.fields.guardrails ?? {}).map(
    ([id, value]: [string, unknown]) => ({
      id,
      value,
      enforced_by: toSortedIds(listNeighborKeys(graph, 'from', toNodeKey('guardrail', id), 'enforced_by_workflow')),
    }),
  );
  return { ...summary, guardrails };
}

/** Returns the criteria covered by the test named exactly `test`, or else by any test whose name contains it. */
export function queryTestCriteria(
  graph: AgentGraph,
  test: string,
): { test: string; criteria: { spec: string; id: string; status: string | null; test: string }[] } {
  const matchesTest = (name: string): boolean =>
    graph.hasNode('test', test) ? name === test : name.toLowerCase().includes(test.toLowerCase());
  const criteria = graph.sources.specs.flatMap((spec) =>
    spec.criteria.flatMap(({ name: id, status = null, tests }) =>
      tests.filter(({ name }) => matchesTest(name)).map(({ name }) => ({ spec: spec.name, id, status, test: name })),
    ),
  );
  return { test, criteria };
}

export function queryTaskUsage(
  graph: AgentGraph,
  task: string,
): { task: string; exists: boolean; workflows: string[]; agents: string[] } {
  const key = toNodeKey('task', resolveNodeId(graph, 'task', task));
  const [workflows, agents] = [
    listNeighborKeys(graph, 'to', key, 'uses_task'),
    listNeighborKeys(graph, 'to', key, 'may_run_task'),
  ];
  return {
    task,
    exists: graph.getNode(key) !== undefined,
    workflows: toSortedIds(workflows),
    agents: toSortedIds(agents),
  };
}

export function queryAgentTasks(
  graph: AgentGraph,
  agent: string,
): AgentSummary & Record<'tasks' | 'workflows', string[]> {
  const { key, summary } = resolveAgent(graph, agent);
  return {
    ...summary,
    tasks: toSortedIds(listNeighborKeys(graph, 'from', key, 'may_run_task')),
    workflows: toSortedIds(listNeighborKeys(graph, 'to', key, 'uses_agent')),
  };
}

export interface CoverageRatio {
  count: number;
  of: number;
}

export function computeGraphCoverage(
  graph: AgentGraph,
): Record<'rules_with_a_skill' | 'specs_with_a_test' | 'criteria_with_a_test' | 'tasks_in_a_workflow', CoverageRatio> {
  const { rules, specs } = graph.sources;
  const computeRatio = <T>(items: T[], isCovered: (item: T) => boolean): CoverageRatio => ({
    count: items.filter(isCovered).length,
    of: items.length,
  });
  const isTested = ({ tests }: { tests: unknown[] }): boolean => tests.length > 0;
  return {
    rules_with_a_skill: computeRatio(rules, ({ entries }) => entries.some(({ skills }) => skills.length > 0)),
    specs_with_a_test: computeRatio(specs, ({ criteria }) => criteria.some(isTested)),
    criteria_with_a_test: computeRatio(
      specs.flatMap(({ criteria }) => criteria),
      isTested,
    ),
    tasks_in_a_workflow: computeRatio(
      graph.listIds('task'),
      (id) => graph.findEdges('to', toNodeKey('task', id), 'uses_task').length > 0,
    ),
  };
}

/** Returns one line per coverage ratio with a non-zero total. */
export function describeCoverage(graph: AgentGraph, t: Translate = formatEnglish): string[] {
  const labels: Record<string, string> = {
    rules_with_a_skill: t('rules with a skill'),
    specs_with_a_test: t('specs with a test'),
    criteria_with_a_test: t('criteria with a test'),
    tasks_in_a_workflow: t('tasks in a workflow'),
  };
  return Object.entries(computeGraphCoverage(graph)).flatMap(([metric, { count, of }]) =>
    of > 0 ? t('{0} of {1} {2} ({3}%)', count, of, labels[metric] ?? metric, Math.round((100 * count) / of)) : [],
  );
}
