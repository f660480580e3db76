import { applyLintConfig } from '../lint/lint-config';
import { type Diagnostic, createError, createWarning } from '../base/diagnostic';
import { formatTruncatedList } from '../base/truncate';
import { findClosestMatch, formatSuggestion } from '../base/suggest';
import { getSettingSource } from './build';
import { getExportPath, EXPORT_FORMAT_NAMES, EXPORT_FORMATS, isExportCurrent, parseGraphExport } from './export';
import { normalizeGraphPath } from './glob';
import type { AgentGraph } from './graph';
import { getNodeId, toNodeKey, getNodeKind, NODE_KINDS, NODE_LIST_NAMES, type NodeKind } from './kinds';
import { compareStrings, deduplicateStrings, listNames } from '../base/lists';
import { type ManifestName, resolveSourceRange, type ManifestSource, getFileStartRange } from './manifest';

/** The file access that graph validation needs. */
export interface ValidationContext {
  /** Returns undefined if `file` does not exist. */
  readFile: (file: string) => string | undefined;
  /** Absent when the project's files cannot be listed. */
  matchesAnyFile?: (glob: string) => boolean;
}

interface GraphIssue {
  createDiagnostic: typeof createError;
  source: ManifestSource;
  rule: string;
  message: string;
}
type GraphCheck = (graph: AgentGraph, context: ValidationContext) => Iterable<GraphIssue>;

const AUTONOMY_VALUES = ['activate', 'consult_post', 'invoke_skill'];
const AGENT_TYPES = ['operational', 'domain', 'specialist'];
/** The most files to read while following the scripts that one CI workflow runs. */
const MAX_SCRIPT_COUNT = 50;

const createIssue = (
  createDiagnostic: typeof createError,
  source: ManifestSource,
  rule: string,
  message: string,
): GraphIssue => ({
  createDiagnostic,
  source,
  rule,
  message,
});

function createMissingNodeIssue(
  graph: AgentGraph,
  kind: NodeKind,
  { name, source }: ManifestName,
  createDiagnostic: typeof createError,
): GraphIssue {
  return createIssue(
    createDiagnostic,
    source,
    'graph-reference',
    `No ${kind} is named "${name}".${formatSuggestion(name, graph.listIds(kind))}`,
  );
}

const checkReferences: GraphCheck = function* (graph) {
  const { agents, rules } = graph.sources;
  for (const { to, type, via, source } of graph.danglingEdges) {
    // A manifest's unknown skill stops nothing from being routed.
    const createDiagnostic = type === 'may_invoke_skill' && via === 'manifest' ? createWarning : createError;
    if (source) yield createMissingNodeIssue(graph, getNodeKind(to), { name: getNodeId(to), source }, createDiagnostic);
  }
  for (const specialist of agents.flatMap(({ specialists }) => specialists))
    if (!graph.hasNode('agent', specialist.name))
      yield createMissingNodeIssue(graph, 'agent', specialist, createWarning);
  const agentsByName = Map.groupBy(agents, ({ name }) => name);
  for (const { name, source } of rules.flatMap(({ entries }) => entries)) {
    const manifests = agentsByName.get(name) ?? [];
    if (manifests.length > 0 && manifests.every(({ stem }) => stem !== name))
      yield createIssue(
        createError,
        source,
        'graph-reference',
        `The router looks for ${name}.agent.yaml, but this agent is in ${manifests[0]?.file ?? ''}. Rename that file.`,
      );
  }
};

const checkRules: GraphCheck = function* (graph) {
  const { rules, agents, choreographies } = graph.sources;
  const { criticalRules, specRule, directories } = graph.project.config.graph;
  if (choreographies.length === 0 && agents[0])
    yield createIssue(
      createError,
      agents[0].source,
      'graph-rule',
      `No rule triggers any agent: ${directories.agents}/choreography.yaml is missing.`,
    );
  for (const { name, when, paths, entries, source } of rules) {
    const typo = [when ?? []]
      .flat()
      .find((trigger) => trigger !== 'pull_request' && findClosestMatch(trigger, ['pull_request']));
    if (typo)
      yield createIssue(
        createWarning,
        source,
        'graph-rule',
        `"when: ${typo}" is ignored, so the rule always applies. Did you mean "pull_request"?`,
      );
    if (paths.length === 0) yield createIssue(createError, source, 'graph-rule', `The rule "${name}" has no paths.`);
    if (entries.length === 0) yield createIssue(createError, source, 'graph-rule', `The rule "${name}" has no agents.`);
    if (criticalRules.includes(name) && !entries.some(({ type, skills }) => type === 'domain' || skills.length > 0))
      yield createIssue(
        createError,
        source,
        'graph-rule',
        `The rule "${name}" is critical, so it needs a domain agent or a skill.`,
      );
  }
  for (const [key, names] of Object.entries({ critical_rules: criticalRules, spec_rule: [specRule ?? []].flat() }))
    for (const name of names)
      if (!graph.hasNode('rule', name))
        yield createMissingNodeIssue(graph, 'rule', { name, source: getSettingSource(key) }, createWarning);
};

const checkRuleEntries: GraphCheck = function* (graph) {
  for (const { name, type, autonomy, source } of graph.sources.rules.flatMap((rule) => rule.entries)) {
    const kind = graph.getNode(toNodeKey('agent', name))?.fields.kind as string | undefined;
    if (!AGENT_TYPES.includes(type))
      yield createIssue(
        createWarning,
        source,
        'graph-entry',
        `Unknown type "${type}".${formatSuggestion(type, AGENT_TYPES)}`,
      );
    else if (kind && (kind === 'domain') !== (type === 'domain'))
      yield createIssue(
        createWarning,
        source,
        'graph-entry',
        `"${name}" is listed as ${type}, but its folder makes it ${kind}.`,
      );
    for (const unknownAutonomy of autonomy.filter((value) => !AUTONOMY_VALUES.includes(value.name)))
      yield createIssue(
        createWarning,
        unknownAutonomy.source,
        'graph-entry',
        `Unknown autonomy "${unknownAutonomy.name}".${formatSuggestion(unknownAutonomy.name, AUTONOMY_VALUES)}`,
      );
  }
};

const checkDuplicateIds: GraphCheck = function* ({ sources: { agents, skills, rules, specs } }) {
  const lists: [string, ManifestName[]][] = [
    ...Object.entries({ agent: agents, skill: skills, rule: rules, spec: specs }),
    ...specs.map((spec): [string, ManifestName[]] => ['criterion', spec.criteria]),
  ];
  for (const [kind, items] of lists)
    for (const [name, [first, ...duplicates]] of Map.groupBy(items, (item) => item.name))
      for (const { source } of duplicates)
        yield createIssue(
          createWarning,
          source,
          'graph-repeated-id',
          `Another ${kind} is named "${name}", in ${first?.source.file ?? ''}.`,
        );
};

/**
 * Reports skills and agents that nothing refers to. Any mention in the orchestrator agent's manifest counts for an
 * agent.
 */
const checkOrphans: GraphCheck = function* (graph) {
  const { agents, skills, rules } = graph.sources;
  const { orchestrator } = graph.project.config.graph;
  const ruleEntries = rules.flatMap((rule) => rule.entries);
  const invokedSkills = new Set(listNames([...agents, ...ruleEntries].flatMap((invoker) => invoker.skills)));
  for (const { name, source } of skills.filter((skill) => !skill.hasActivation && !invokedSkills.has(skill.name)))
    yield createIssue(
      createWarning,
      source,
      'graph-orphan',
      `No rule or agent names the skill "${name}", and it has no "activation".`,
    );
  const orchestratorWords = agents.flatMap(({ name, file }) =>
    name === orchestrator ? graph.project.readText(file).split(/[^\p{L}\p{N}_-]+/u) : [],
  );
  const referencedAgents = new Set([
    orchestrator,
    ...orchestratorWords,
    ...listNames([...ruleEntries, ...agents.flatMap((agent) => [...agent.domains, ...agent.specialists])]),
  ]);
  for (const { name, source } of agents)
    if (!referencedAgents.has(name) && graph.findEdges('to', toNodeKey('agent', name), 'uses_agent').length === 0)
      yield createIssue(
        createWarning,
        source,
        'graph-orphan',
        `No rule, agent or workflow triggers "${name}", nor does the orchestrator name it.`,
      );
};

const checkGlobs: GraphCheck = function* ({ sources: { rules, agents } }, { matchesAnyFile }) {
  for (const { name, source } of [...rules.flatMap(({ paths }) => paths), ...agents.flatMap(({ scope }) => scope)]) {
    const hint = /[?{[!]/.test(name) ? ' Only * and ** are wildcards here.' : '';
    if (matchesAnyFile?.(name) === false)
      yield createIssue(createWarning, source, 'graph-glob', `No file matches "${name}".${hint}`);
  }
};

/** A CI workflow counts as enforcing a guardrail if it, or a script that it runs, contains the guardrail's id. */
const checkGuardrailEnforcement: GraphCheck = function* (graph, { readFile }) {
  for (const { from, to, source } of graph.edges.filter(({ type }) => type === 'enforced_by_workflow')) {
    const files = new Set([graph.getNode(to)?.fields.path as string]);
    let isNamed = false;
    for (const file of files) {
      const text = readFile(file) ?? '';
      isNamed ||= text.includes(getNodeId(from));
      for (const word of text.split(/[^\w./-]+/))
        if (files.size < MAX_SCRIPT_COUNT && /\.(sh|ps1|py|rb|[cm]?[jt]s)$/.test(word) && !/^\/|\.\./.test(word))
          files.add(normalizeGraphPath(word));
    }
    if (!isNamed && source)
      yield createIssue(
        createWarning,
        source,
        'graph-guardrail',
        `Neither ${getNodeId(to)} nor a script that it runs names "${getNodeId(from)}".`,
      );
  }
};

const checkSavedExports: GraphCheck = function* (graph, { readFile }) {
  const hint = 'Run "batuta graph export".';
  for (const format of EXPORT_FORMAT_NAMES) {
    const file = getExportPath(graph, format);
    const [savedText, [choreography]] = [readFile(file), graph.sources.choreographies];
    if (savedText === undefined) {
      if (format === 'json' && choreography)
        yield createIssue(
          createWarning,
          getFileStartRange(choreography),
          'graph-export',
          `${file} is missing. ${hint}`,
        );
      continue;
    }
    const exportError = format === 'json' && findExportError(savedText);
    if (exportError) yield createIssue(createError, getFileStartRange(file), 'graph-export', `${exportError} ${hint}`);
    else if (!isExportCurrent(format, savedText, EXPORT_FORMATS[format].print(graph)))
      yield createIssue(
        createWarning,
        getFileStartRange(file),
        'graph-export',
        `This export no longer matches its sources. ${hint}`,
      );
  }
};

function findExportError(savedText: string): string | undefined {
  const exported = parseGraphExport(savedText);
  if (!exported) return 'This export is not a graph in JSON.';
  const keys = new Set(
    NODE_KINDS.flatMap((kind) =>
      (exported.nodes[NODE_LIST_NAMES[kind]] ?? []).map(({ id, pattern }) => toNodeKey(kind, String(id ?? pattern))),
    ),
  );
  const danglingKeys = deduplicateStrings(exported.edges.flatMap(({ from, to }) => [from, to])).filter(
    (key) => !keys.has(key),
  );
  return danglingKeys.length > 0
    ? `This export has edges to ${formatTruncatedList(danglingKeys)}, with no such node.`
    : undefined;
}

/** Returns the diagnostics of `graph`, sorted by file. */
export function validateGraph(graph: AgentGraph, context: ValidationContext): Diagnostic[] {
  const { project, sources } = graph;
  // Declarations in an unreadable file would be reported as missing, so the cross-file checks are skipped if there is
  // one.
  const checks = [
    checkRuleEntries,
    checkDuplicateIds,
    checkGlobs,
    checkGuardrailEnforcement,
    ...(sources.readErrors.length > 0 ? [] : [checkReferences, checkRules, checkOrphans, checkSavedExports]),
  ];
  const diagnosticsFromChecks = checks
    .flatMap((check) => [...check(graph, context)])
    .map(({ createDiagnostic, source, rule, message }) =>
      createDiagnostic(resolveSourceRange(project, source), rule, message),
    );
  return [...Map.groupBy([...sources.readErrors, ...diagnosticsFromChecks], ({ file }) => file)]
    .sort(([a], [b]) => compareStrings(a, b))
    .flatMap(([file, diagnostics]) => applyLintConfig(project, file, diagnostics));
}
