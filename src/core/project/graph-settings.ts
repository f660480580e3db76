import * as z from 'zod/mini';
import { type FieldReader, scalarOrListSchema, textSchema } from '../base/fields';
import { normalizeUserPath } from '../base/paths';

const GATE_KINDS = ['automated', 'bot', 'human'] as const;

/** A review that a change must pass. */
interface GateSettings {
  id: string;
  kind: (typeof GATE_KINDS)[number];
  description?: string;
  /** The ids of the gates that follow this one. */
  leadsTo: string[];
}

export interface GraphSettings {
  directories: { agents: string; skills: string; specs: string; actions: string };
  /** The path of the exported files, without the extension. */
  output: string;
  /** The ids of the routing rules that must have a domain agent or a skill. */
  criticalRules: string[];
  /** The rule that requires specs. Defaults to the rule whose glob is the specs directory. */
  specRule?: string;
  /** Each executable guardrail, with the GitHub Actions workflow that enforces it. */
  guardrails: Record<string, string>;
  /** The purpose of each GitHub Actions workflow, by file name. */
  workflowRoles: Record<string, string>;
  gates: GateSettings[];
  /** False if `gates` has the defaults. */
  hasCustomGates: boolean;
  /** The id of the agent that routes work to others. An agent that its manifest mentions is not reported as unused. */
  orchestrator: string;
  /** The name of the MCP server. */
  serverName: string;
  /** The URI at which the MCP server offers the graph. */
  resourceUri: string;
}

export const DEFAULT_GRAPH_DIRECTORIES = {
  agents: '.agents',
  skills: '.skills',
  specs: 'docs/specs',
  actions: '.github/workflows',
};

const DEFAULT_GATES: GateSettings[] = [
  { id: 'ci', kind: 'automated', leadsTo: ['human-review'] },
  { id: 'human-review', kind: 'human', leadsTo: [] },
];

const textMapSchema = z.record(z.string(), textSchema, 'a map from names to text');
export const graphShapes = {
  graph: {
    agents_folder: textSchema,
    skills_folder: textSchema,
    specs_folder: textSchema,
    actions_folder: textSchema,
    output: textSchema,
    critical_rules: scalarOrListSchema,
    spec_rule: textSchema,
    guardrails: textMapSchema,
    workflow_roles: textMapSchema,
    gates: z.record(z.string(), z.unknown(), 'a map of names'),
    orchestrator: textSchema,
    server_name: textSchema,
    resource_uri: z
      .string('a URI')
      .check(z.regex(/^[a-z][a-z\d+.-]*:\/\/[\w./-]+$/, 'a URI, such as batuta://agent-graph')),
  },
  gate: { kind: z.enum(GATE_KINDS), description: textSchema, leads_to: scalarOrListSchema },
};

type PathKey = `${keyof GraphSettings['directories']}_folder` | 'output';

export function readGraphSettings(reader: FieldReader, raw: unknown): GraphSettings {
  const graph = reader.readFields(['graph'], raw ?? {}, graphShapes.graph, 'the graph');
  /** Reports a path that is absolute or has a `..` or `.git` segment, and returns `defaultPath` instead. */
  const readPath = (key: PathKey, defaultPath: string): string => {
    const path = normalizeUserPath(graph[key] ?? defaultPath);
    if (!/^\/|^[a-z]:|(^|\/)\.(\.|git)(\/|$)/i.test(path)) return path;
    reader.report(reader.yaml.getRange(['graph', key]), 'bad-value', `"${key}" must be a path inside the project.`);
    return defaultPath;
  };
  const gateIds = Object.keys(graph.gates ?? {});
  const gates = Object.entries(graph.gates ?? {}).map(([id, rawGate]): GateSettings => {
    const path = ['graph', 'gates', id];
    const {
      kind = 'automated',
      description,
      leads_to,
    } = reader.readFields(path, rawGate ?? {}, graphShapes.gate, 'a gate');
    const successors = reader.readNames([...path, 'leads_to'], leads_to);
    for (const { word, range } of successors.filter((successor) => !gateIds.includes(successor.word)))
      reader.reportUnknownName(range, 'bad-value', `No gate is named "${word}".`, word, gateIds);
    return { id, kind, description, leadsTo: successors.map(({ word }) => word) };
  });
  return {
    directories: {
      agents: readPath('agents_folder', DEFAULT_GRAPH_DIRECTORIES.agents),
      skills: readPath('skills_folder', DEFAULT_GRAPH_DIRECTORIES.skills),
      specs: readPath('specs_folder', DEFAULT_GRAPH_DIRECTORIES.specs),
      actions: readPath('actions_folder', DEFAULT_GRAPH_DIRECTORIES.actions),
    },
    output: readPath('output', 'docs/_meta/agent-graph.generated'),
    criticalRules: reader.readNames(['graph', 'critical_rules'], graph.critical_rules).map(({ word }) => word),
    specRule: graph.spec_rule,
    guardrails: graph.guardrails ?? {},
    workflowRoles: graph.workflow_roles ?? {},
    gates: graph.gates ? gates : DEFAULT_GATES,
    hasCustomGates: graph.gates !== undefined,
    orchestrator: graph.orchestrator ?? 'orchestrator',
    serverName: graph.server_name ?? 'batuta',
    resourceUri: graph.resource_uri ?? 'batuta://agent-graph',
  };
}
