import { CONFIG_FILE } from '../project/config';
import type { Project } from '../project/project';
import { getBaseName } from '../base/paths';
import { normalizeGraphPath } from './glob';
import { AgentGraph } from './graph';
import { toNodeKey } from './kinds';
import { deduplicateStrings, listNames } from '../base/lists';
import { type ManifestName, type ManifestSource, getFileStartRange } from './manifest';
import { readGraphSources, type GraphSources } from './sources';

/** Returns the source of the setting at `path` under the config's `graph` key. */
export function getSettingSource(...path: string[]): ManifestSource {
  return { file: CONFIG_FILE, path: ['graph', ...path] };
}

/** Builds the graph without personas, tasks and workflows, which do not affect routing. `buildGraph` includes them. */
export function buildRoutingGraph(project: Project): AgentGraph {
  const graph = createUnlinkedGraph(project);
  addManifestEdges(graph);
  return graph;
}

/** Creates a graph with the nodes that the manifests and the config declare, and no edges. */
export function createUnlinkedGraph(project: Project): AgentGraph {
  const graph = new AgentGraph(project, readGraphSources(project));
  normalizeSkillNames(graph.sources);
  addAgents(graph);
  addRules(graph);
  addSpecs(graph);
  addGuardrailsAndGates(graph);
  return graph;
}

/** Adds the edges that the manifests and the config declare. Every node must already be in `graph`. */
export function addManifestEdges(graph: AgentGraph): void {
  linkAgents(graph);
  linkRules(graph);
  linkSpecs(graph);
  linkGuardrailsAndGates(graph);
}

/** Replaces each reference to a skill by its file stem with the skill's id. */
function normalizeSkillNames({ skills, rules, agents }: GraphSources): void {
  const ids = new Map([
    ...skills.map(({ stem, name }) => [stem, name] as const),
    ...skills.map(({ name }) => [name, name] as const),
  ]);
  for (const invoker of [...agents, ...rules.flatMap(({ entries }) => entries)])
    for (const skill of invoker.skills) skill.name = ids.get(skill.name) ?? skill.name;
}

/** Groups the items of all `owners` by name, each with its owner. */
function groupItemsByName<Owner, Item extends ManifestName>(
  owners: Owner[],
  getItems: (owner: Owner) => Item[],
): Map<string, (Item & { owner: Owner })[]> {
  return Map.groupBy(
    owners.flatMap((owner) => getItems(owner).map((item) => ({ owner, ...item }))),
    ({ name }) => name,
  );
}

const listOwnerNames = (usages: { owner: ManifestName }[] = []): string[] =>
  deduplicateStrings(usages.map(({ owner }) => owner.name));

function addAgents(graph: AgentGraph): void {
  const { agents, skills } = graph.sources;
  // Specialists are added last, so that a duplicate id resolves to the other agent.
  for (const agent of agents.toSorted((a, b) => Number(a.kind === 'specialist') - Number(b.kind === 'specialist'))) {
    const { name: id, kind, source } = agent;
    const fields = {
      id,
      name: agent.title ?? null,
      kind,
      manifest: agent.file,
      skills: listNames(agent.skills),
      consults: { domain: listNames(agent.domains), specialists: listNames(agent.specialists) },
      paths: listNames(agent.scope),
      guardrails: Object.fromEntries(agent.guardrails.map(({ name, value }) => [name, value])),
    };
    graph.addNode('agent', id, fields, source);
  }
  for (const { name: id, description = null, file, source } of skills)
    graph.addNode('skill', id, { id, description, manifest: file }, source);
}

function addRules(graph: AgentGraph): void {
  const { rules, agents } = graph.sources;
  for (const { name: id, when, paths, entries, source } of rules) {
    const ruleAgents = entries.map(({ name, type, autonomy, skills }) => ({
      id: name,
      type,
      kind: type,
      autonomy: listNames(autonomy),
      skills: listNames(skills),
    }));
    graph.addNode('rule', id, { id, when, paths: listNames(paths), agents: ruleAgents }, source);
  }
  const [rulesByGlob, agentsByGlob] = [
    groupItemsByName(rules, ({ paths }) => paths),
    groupItemsByName(agents, ({ scope }) => scope),
  ];
  for (const [pattern, [firstUsage]] of [...rulesByGlob, ...agentsByGlob])
    graph.addNode(
      'path',
      pattern,
      { pattern, rules: listOwnerNames(rulesByGlob.get(pattern)), agents: listOwnerNames(agentsByGlob.get(pattern)) },
      firstUsage?.source,
    );
  for (const [id, usages] of groupItemsByName(rules, ({ entries }) => entries.filter(({ type }) => type === 'domain')))
    graph.addNode(
      'domain',
      id,
      { id, agent: id, rules: listOwnerNames(usages) },
      graph.getNode(toNodeKey('agent', id))?.source ?? usages[0]?.source,
    );
}

function addSpecs(graph: AgentGraph): void {
  const { specs } = graph.sources;
  for (const { name: id, status = null, file, harness, guardrails, criteria, source } of specs) {
    const acceptance = criteria.map((criterion) => ({
      id: criterion.name,
      status: criterion.status ?? null,
      covered_by: criterion.coveredBy,
      evidence: criterion.evidence,
    }));
    const agents = listNames(harness);
    graph.addNode(
      'spec',
      id,
      { id, status, manifest: file, harness_agents: agents, guardrails: listNames(guardrails), acceptance },
      source,
    );
    graph.addNode('harness', id, { id, spec: id, agents }, { file, path: ['harness'] });
  }
  const qualifiedCriteria = specs.flatMap((spec) =>
    spec.criteria.map((criterion) => ({ ...criterion, name: `${spec.name}:${criterion.name}` })),
  );
  for (const [id, usages] of groupItemsByName(qualifiedCriteria, ({ tests }) => tests))
    graph.addNode('test', id, { id, covers: listOwnerNames(usages) }, usages[0]?.source);
}

function addGuardrailsAndGates(graph: AgentGraph): void {
  const { agents, specs, actions } = graph.sources;
  const { guardrails, workflowRoles, gates, hasCustomGates } = graph.project.config.graph;
  for (const id of Object.keys(guardrails))
    graph.addNode('guardrail', id, { id, executable: true }, getSettingSource('guardrails', id));
  for (const { name: id, source } of [...agents, ...specs].flatMap((owner) => owner.guardrails))
    graph.addNode('guardrail', id, { id, executable: false }, source);
  for (const path of actions) {
    const id = getBaseName(path);
    graph.addNode('workflow', id, { id, path, role: workflowRoles[id] ?? null }, getFileStartRange(path));
  }
  // The default gates are omitted if the project has no routing rules.
  for (const { id, kind, description = null } of hasCustomGates || graph.sources.rules.length > 0 ? gates : [])
    graph.addNode('gate', id, { id, kind, description }, hasCustomGates ? getSettingSource('gates', id) : undefined);
}

function linkAgents(graph: AgentGraph): void {
  for (const { name, scope, domains, skills, guardrails } of graph.sources.agents) {
    const agent = toNodeKey('agent', name);
    for (const glob of scope)
      graph.addEdge('scopes_agent', toNodeKey('path', glob.name), agent, glob.source, 'manifest');
    for (const domain of domains)
      graph.addEdge('consults_domain_agent', agent, toNodeKey('agent', domain.name), domain.source, 'manifest');
    for (const skill of skills)
      graph.addEdge('may_invoke_skill', agent, toNodeKey('skill', skill.name), skill.source, 'manifest');
    for (const guardrail of guardrails.filter(({ value }) => value === true || value === 'true'))
      graph.addEdge(
        'blocked_by_guardrail',
        agent,
        toNodeKey('guardrail', guardrail.name),
        guardrail.source,
        'manifest',
      );
  }
}

function linkRules(graph: AgentGraph): void {
  const { rules, specs } = graph.sources;
  for (const { name, paths, entries } of rules) {
    const rule = toNodeKey('rule', name);
    for (const glob of paths) graph.addEdge('matches_rule', toNodeKey('path', glob.name), rule, glob.source);
    for (const entry of entries) {
      const agent = toNodeKey('agent', entry.name);
      graph.addEdge(entry.type === 'domain' ? 'consults_domain_agent' : 'activates_agent', rule, agent, entry.source);
      for (const skill of entry.skills) {
        graph.addEdge('requires_skill', rule, toNodeKey('skill', skill.name), skill.source, name);
        if (graph.hasNode('skill', skill.name))
          graph.addEdge('may_invoke_skill', agent, toNodeKey('skill', skill.name), skill.source, name);
      }
    }
  }
  const { specRule, directories } = graph.project.config.graph;
  const matchingSpecRule = rules.find(({ name, paths }) =>
    specRule === undefined
      ? paths.some((glob) => normalizeGraphPath(glob.name) === `${directories.specs}/**`)
      : name === specRule,
  );
  if (matchingSpecRule)
    for (const spec of specs)
      graph.addEdge(
        'requires_spec',
        toNodeKey('rule', matchingSpecRule.name),
        toNodeKey('spec', spec.name),
        spec.source,
      );
}

function linkSpecs(graph: AgentGraph): void {
  for (const { name, harness, criteria, guardrails, source } of graph.sources.specs) {
    const spec = toNodeKey('spec', name);
    graph.addEdge('requires_harness', spec, toNodeKey('harness', name), source);
    for (const agent of harness)
      graph.addEdge('validated_by', toNodeKey('harness', name), toNodeKey('agent', agent.name), agent.source);
    for (const criterion of criteria)
      for (const test of criterion.tests)
        graph.addEdge('verified_by_test', spec, toNodeKey('test', test.name), test.source, criterion.name);
    for (const guardrail of guardrails)
      graph.addEdge('blocked_by_guardrail', spec, toNodeKey('guardrail', guardrail.name), guardrail.source);
  }
}

function linkGuardrailsAndGates(graph: AgentGraph): void {
  const { guardrails, gates } = graph.project.config.graph;
  for (const [id, workflow] of Object.entries(guardrails))
    graph.addEdge(
      'enforced_by_workflow',
      toNodeKey('guardrail', id),
      toNodeKey('workflow', getBaseName(workflow)),
      getSettingSource('guardrails', id),
    );
  for (const { id, leadsTo } of gates)
    for (const nextGateId of leadsTo.filter((gateId) => graph.hasNode('gate', gateId)))
      graph.addEdge('requires_human_review', toNodeKey('gate', id), toNodeKey('gate', nextGateId));
}
