import { formatTruncatedList } from '../base/truncate';
import { formatEnglish, type Translate } from '../base/translate';
import type { AgentGraph } from './graph';
import { getNodeId, toNodeKey, getNodeKind, type NodeKind } from './kinds';
import { deduplicateStrings, listNames, sortUnique } from '../base/lists';
import { type ManifestName, resolveSourceRange, type ManifestSource } from './manifest';
import type { RoutingRule, RuleEntry } from './sources';

/**
 * The rules, agents and skills that a change triggers. The keys are those of the router script that choreography files
 * were first written for, whose clients expect them.
 */
export interface RoutingResult {
  matched_rules: string[];
  operational_agents: string[];
  domain_consults: string[];
  skills: string[];
}

export interface SourceLocation {
  file: string;
  line: number;
  column: number;
}

/** One node in the chain from a glob to a gate. */
export interface ExplanationStep {
  kind: NodeKind;
  id: string;
  note?: string;
  /** The location of the declaration that creates this step. */
  at?: SourceLocation;
  /** The steps that this one triggers. */
  then: ExplanationStep[];
  /** True if the glob matches, but triggers no agent for this change. */
  isIdle?: boolean;
}

export interface RoutingExplanation extends RoutingResult {
  chain: ExplanationStep[];
  /** The chain as text. */
  explanation: string;
}

const isForPullRequests = ({ when }: RoutingRule): boolean => [when].flat().includes('pull_request');

export function locateSource({ project }: AgentGraph, source: ManifestSource): SourceLocation {
  return { file: source.file, ...project.getPosition(resolveSourceRange(project, source)) };
}

/** Applies every rule that matches one of `paths`. A pull-request-only rule applies only if `isPullRequest` is set. */
export function routePaths(graph: AgentGraph, paths: string[], isPullRequest = false): RoutingResult {
  const rules = graph.sources.rules.filter(
    (rule) =>
      (isPullRequest || !isForPullRequests(rule)) &&
      rule.paths.some(({ name }) => paths.some((path) => graph.matchesGlob(name, path))),
  );
  const entries = rules.flatMap((rule) => rule.entries);
  return {
    matched_rules: deduplicateStrings(listNames(rules)),
    operational_agents: sortUnique(listNames(entries.filter(({ type }) => type !== 'domain'))),
    domain_consults: sortUnique(listNames(entries.filter(({ type }) => type === 'domain'))),
    skills: sortUnique(listNames(entries.flatMap(({ skills }) => skills))),
  };
}

/**
 * Routes `paths`, and adds the reasons: a tree for each matching rule glob, then the matching agent scopes, then the
 * gates.
 */
export function explainRouting(
  graph: AgentGraph,
  paths: string[],
  isPullRequest = false,
  t: Translate = formatEnglish,
): RoutingExplanation {
  const createStep = (
    kind: NodeKind,
    { name, source }: { name: string; source?: ManifestSource },
    note?: string,
    then: ExplanationStep[] = [],
  ): ExplanationStep => ({
    kind,
    id: name,
    note,
    at: source && locateSource(graph, source),
    then,
  });
  const matchGlob = (glob: ManifestName): { glob: ManifestName; files?: string }[] => {
    const files = paths.filter((path) => graph.matchesGlob(glob.name, path));
    return files.length > 0 ? [{ glob, files: paths.length > 1 ? formatTruncatedList(files, 3, t) : undefined }] : [];
  };
  const followEdges = (key: string, type: 'blocked_by_guardrail' | 'enforced_by_workflow'): ExplanationStep[] =>
    graph
      .findEdges('from', key, type)
      .map(({ to, source }) =>
        createStep(
          getNodeKind(to),
          { name: getNodeId(to), source },
          undefined,
          followEdges(to, 'enforced_by_workflow'),
        ),
      );
  const createEntryStep = (entry: RuleEntry): ExplanationStep => {
    const isAutonomyMissing = (autonomy: string): boolean =>
      entry.autonomy.length > 0 && !listNames(entry.autonomy).includes(autonomy);
    const isDomain = entry.type === 'domain';
    return createStep(
      isDomain ? 'domain' : 'agent',
      entry,
      !isDomain && isAutonomyMissing('activate') ? t('its autonomy lacks {0}', 'activate') : undefined,
      [
        ...entry.skills.map((skill) =>
          createStep(
            'skill',
            skill,
            isAutonomyMissing('invoke_skill') ? t('its autonomy lacks {0}', 'invoke_skill') : undefined,
          ),
        ),
        ...followEdges(toNodeKey('agent', entry.name), 'blocked_by_guardrail'),
      ],
    );
  };

  const ruleSteps = graph.sources.rules.flatMap((rule) =>
    rule.paths.flatMap(matchGlob).map(({ glob, files }, i) => {
      const isIdle = isForPullRequests(rule) && !isPullRequest;
      const note = i > 0 ? t('as above') : isIdle ? t('only on a pull request') : undefined;
      return {
        ...createStep('path', glob, files, [
          createStep('rule', rule, note, i > 0 ? [] : rule.entries.map(createEntryStep)),
        ]),
        isIdle,
      };
    }),
  );
  const scopes = graph.sources.agents.flatMap((agent) =>
    agent.scope.flatMap(matchGlob).map((match) => ({ ...match, agent })),
  );
  const scopeSteps = [...Map.groupBy(scopes, ({ glob }) => glob.name).values()].flatMap((scopeMatches) =>
    scopeMatches.slice(0, 1).map(({ glob, files }) =>
      createStep(
        'path',
        glob,
        files,
        scopeMatches.map((scopeMatch) =>
          createStep(
            'agent',
            { ...scopeMatch.glob, name: scopeMatch.agent.name },
            t('in its scope, which activates nobody'),
          ),
        ),
      ),
    ),
  );
  const gates = graph.listIds('gate').map((id) => {
    const key = toNodeKey('gate', id);
    const nextGateIds = graph.findEdges('from', key, 'requires_human_review').map(({ to }) => getNodeId(to));
    const { fields, source } = graph.getNode(key) ?? {};
    return createStep(
      'gate',
      { name: id, source },
      [fields?.kind as string, ...(nextGateIds.length > 0 ? [t('then {0}', nextGateIds.join(', '))] : [])].join(', '),
    );
  });
  const routing = routePaths(graph, paths, isPullRequest);
  const chain =
    paths.length > 0
      ? [...ruleSteps, ...scopeSteps.map((chainStep) => ({ ...chainStep, isIdle: true })), ...gates]
      : [];
  return {
    ...routing,
    chain,
    explanation: [summarizeRouting(routing), ...chain.flatMap((chainStep) => renderStepLines(chainStep, ''))].join(
      '\n',
    ),
  };
}

export function summarizeRouting(
  { matched_rules, operational_agents, domain_consults, skills }: RoutingResult,
  t: Translate = formatEnglish,
): string {
  if (matched_rules.length === 0) return t('No rule matches, so no agent is triggered.');
  const parts = {
    [t('Rules')]: matched_rules,
    [t('Agents')]: operational_agents,
    [t('Domains')]: domain_consults,
    [t('Skills')]: skills,
  };
  return Object.entries(parts)
    .flatMap(([label, names]) => (names.length > 0 ? `${label}: ${names.join(', ')}.` : []))
    .join(' ');
}

function renderStepLines({ kind, id, note, at, then }: ExplanationStep, indent: string): string[] {
  const line = `${indent}${kind === 'path' ? 'glob' : kind} ${id}${note ? ` (${note})` : ''}${at ? `  ${at.file}:${at.line}` : ''}`;
  return [line, ...then.flatMap((childStep) => renderStepLines(childStep, `${indent}  `))];
}
