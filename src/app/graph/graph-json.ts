import type { RoutingExplanation, RoutingResult, ExplanationStep } from '../../core/graph/explain';
import type { AgentGraph } from '../../core/graph/graph';
import type {
  computeGraphCoverage,
  queryTestCriteria,
  queryAgentGuardrails,
  queryAgentPaths,
  CoverageRatio,
  queryAgentSkills,
  queryAgentTasks,
  queryTaskUsage,
} from '../../core/graph/queries';
import { type LocatedDiagnostic, formatDiagnostic } from '../../core/base/diagnostic';
import { type DiagnosticJson, serializeDiagnostic } from '../workflows/workflow-json';

// The public JSON format of graph queries. Scripts read these keys, so no internal type may appear in an output type.

interface RoutingJson {
  path?: string;
  matched_rules: string[];
  operational_agents: string[];
  domain_consults: string[];
  skills: string[];
}

export function serializeRouting(routing: RoutingResult, path?: string): RoutingJson {
  return {
    path,
    matched_rules: routing.matched_rules,
    operational_agents: routing.operational_agents,
    domain_consults: routing.domain_consults,
    skills: routing.skills,
  };
}

interface ExplanationJson extends RoutingJson {
  explanation: string;
}

export function serializeExplanation(explanation: RoutingExplanation, path?: string): ExplanationJson {
  return { ...serializeRouting(explanation, path), explanation: explanation.explanation };
}

interface ChainStepJson {
  kind: string;
  id: string;
  note?: string;
  at?: { file: string; line: number; column: number };
  then: ChainStepJson[];
  isIdle?: boolean;
}

function serializeChainStep(step: ExplanationStep): ChainStepJson {
  return {
    kind: step.kind,
    id: step.id,
    note: step.note,
    at: step.at && { file: step.at.file, line: step.at.line, column: step.at.column },
    then: step.then.map(serializeChainStep),
    isIdle: step.isIdle,
  };
}

interface DetailedExplanationJson extends ExplanationJson {
  paths: string[];
  chain: ChainStepJson[];
}

/** `path` is the argument that expanded to `paths`, if there was exactly one. */
export function serializeDetailedExplanation(
  explanation: RoutingExplanation,
  paths: string[],
  path?: string,
): DetailedExplanationJson {
  const { path: pathArgument, explanation: text, ...routing } = serializeExplanation(explanation, path);
  return { path: pathArgument, paths, ...routing, chain: explanation.chain.map(serializeChainStep), explanation: text };
}

interface AgentSkillsJson {
  agent: string;
  exists: boolean;
  kind: unknown;
  skills: string[];
}

export function serializeAgentSkills(result: ReturnType<typeof queryAgentSkills>): AgentSkillsJson {
  return {
    agent: result.agent,
    exists: result.exists,
    kind: result.kind,
    skills: result.skills,
  };
}

interface AgentPathsJson {
  agent: string;
  exists: boolean;
  kind: unknown;
  rules: string[];
  paths: string[];
  scope: string[];
}

export function serializeAgentPaths(result: ReturnType<typeof queryAgentPaths>): AgentPathsJson {
  return {
    agent: result.agent,
    exists: result.exists,
    kind: result.kind,
    rules: result.rules,
    paths: result.paths,
    scope: result.scope,
  };
}

interface AgentGuardrailsJson {
  agent: string;
  exists: boolean;
  kind: unknown;
  guardrails: { id: string; value: unknown; enforced_by: string[] }[];
}

export function serializeAgentGuardrails(result: ReturnType<typeof queryAgentGuardrails>): AgentGuardrailsJson {
  return {
    agent: result.agent,
    exists: result.exists,
    kind: result.kind,
    guardrails: result.guardrails.map((guardrail) => ({
      id: guardrail.id,
      value: guardrail.value,
      enforced_by: guardrail.enforced_by,
    })),
  };
}

interface AgentJson extends AgentPathsJson, AgentSkillsJson, AgentGuardrailsJson {
  tasks: string[];
  workflows: string[];
}

export function serializeAgent(
  result: ReturnType<typeof queryAgentPaths> &
    ReturnType<typeof queryAgentSkills> &
    ReturnType<typeof queryAgentGuardrails> &
    ReturnType<typeof queryAgentTasks>,
): AgentJson {
  return {
    ...serializeAgentPaths(result),
    ...serializeAgentSkills(result),
    ...serializeAgentGuardrails(result),
    tasks: result.tasks,
    workflows: result.workflows,
  };
}

interface TestCriteriaJson {
  test: string;
  criteria: { spec: string; id: string; status: string | null; test: string }[];
}

export function serializeTestCriteria(result: ReturnType<typeof queryTestCriteria>): TestCriteriaJson {
  return {
    test: result.test,
    criteria: result.criteria.map((criterion) => ({
      spec: criterion.spec,
      id: criterion.id,
      status: criterion.status,
      test: criterion.test,
    })),
  };
}

interface TaskUsageJson {
  task: string;
  exists: boolean;
  workflows: string[];
  agents: string[];
}

export function serializeTaskUsage(result: ReturnType<typeof queryTaskUsage>): TaskUsageJson {
  return {
    task: result.task,
    exists: result.exists,
    workflows: result.workflows,
    agents: result.agents,
  };
}

interface RatioJson {
  count: number;
  of: number;
}

function serializeRatio(ratio: CoverageRatio): RatioJson {
  return {
    count: ratio.count,
    of: ratio.of,
  };
}

interface CoverageJson {
  rules_with_a_skill: RatioJson;
  specs_with_a_test: RatioJson;
  criteria_with_a_test: RatioJson;
  tasks_in_a_workflow: RatioJson;
}

export function serializeCoverage(coverage: ReturnType<typeof computeGraphCoverage>): CoverageJson {
  return {
    rules_with_a_skill: serializeRatio(coverage.rules_with_a_skill),
    specs_with_a_test: serializeRatio(coverage.specs_with_a_test),
    criteria_with_a_test: serializeRatio(coverage.criteria_with_a_test),
    tasks_in_a_workflow: serializeRatio(coverage.tasks_in_a_workflow),
  };
}

interface GraphValidationJson {
  ok: boolean;
  rules: number;
  skills: number;
  errors: string[];
  warnings: string[];
  findings: DiagnosticJson[];
}

export function serializeGraphValidation(
  graph: AgentGraph,
  diagnostics: LocatedDiagnostic[],
  isValid: boolean,
): GraphValidationJson {
  return {
    ok: isValid,
    rules: graph.sources.rules.length,
    skills: graph.listIds('skill').length,
    errors: diagnostics.filter(({ severity }) => severity === 'error').map(formatDiagnostic),
    warnings: diagnostics.filter(({ severity }) => severity === 'warning').map(formatDiagnostic),
    findings: diagnostics.map(serializeDiagnostic),
  };
}
