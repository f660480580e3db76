import {
  exportGraph,
  listGraphReadErrors,
  memoizeGraphBuilder,
  listProjectFiles,
  createValidationContext,
  requireUsableGraph,
} from '../../app/graph/graph';
import { buildRoutingGraph } from '../../core/graph/build';
import { buildGraph } from '../../core/graph/project-resources';
import { explainRouting, locateSource, routePaths, summarizeRouting } from '../../core/graph/explain';
import { normalizeGraphPath } from '../../core/graph/glob';
import type { AgentGraph } from '../../core/graph/graph';
import { toNodeKey } from '../../core/graph/kinds';
import { describeCoverage } from '../../core/graph/queries';
import { type ValidationContext, validateGraph } from '../../core/graph/validate';
import type { Project } from '../../core/project/project';
import type { LocatedDiagnostic } from '../../core/base/diagnostic';
import type { ExplorerGraph, ToExplorerMessage } from '../../protocol/explorer';
import { t } from './worker-data';

/** The changed `paths` whose triggered agents are explained. `subject` is their display label. */
export interface ChangeSet {
  subject: string;
  paths: string[];
  isPullRequest?: boolean;
}

function toExplorerGraph(graph: AgentGraph): ExplorerGraph {
  const nodes = graph.nodes
    .filter((node) => graph.getNode(toNodeKey(node.kind, node.id)) === node)
    .map(({ kind, id, fields, source }) => ({
      key: toNodeKey(kind, id),
      facts: [fields.name, fields.kind, fields.status, fields.role, fields.description].filter(
        (fact) => typeof fact === 'string',
      ),
      hasSource: source !== undefined,
    }));
  const edges = graph.edges.map(({ from, to, type, via }) => ({ from, to, type, via }));
  return { nodes, edges, coverage: describeCoverage(graph, t), faults: listGraphReadErrors(graph) };
}

type AgentChain = Extract<ToExplorerMessage, { type: 'chain' }>['chain'];

/** Queries on a project's agent graph, which is rebuilt only after the project changes. */
export class GraphService {
  private readonly getGraph = memoizeGraphBuilder(buildGraph);
  private readonly getRoutingGraph = memoizeGraphBuilder(buildRoutingGraph);
  private validationContext?: ValidationContext;

  constructor(private readonly project: Project) {}

  assertGraphUsable(): void {
    requireUsableGraph(this.getGraph(this.project));
  }

  exportGraph(withLikeC4: boolean): ReturnType<typeof exportGraph> {
    return exportGraph(requireUsableGraph(this.getGraph(this.project)), withLikeC4);
  }

  getExplorerGraph(): ExplorerGraph {
    return toExplorerGraph(this.getGraph(this.project));
  }

  getTriggeredAgents(file: string): { agents: string[]; summary: string } {
    const routing = routePaths(this.getRoutingGraph(this.project), [normalizeGraphPath(file)]);
    return {
      agents: [...routing.operational_agents, ...routing.domain_consults],
      summary: summarizeRouting(routing, t),
    };
  }

  explainChange({ subject, paths, isPullRequest }: ChangeSet): AgentChain {
    const explanation = explainRouting(this.getRoutingGraph(this.project), paths, isPullRequest, t);
    return { subject, summary: summarizeRouting(explanation, t), steps: explanation.chain };
  }

  findNodeSource(nodeKey: string): ReturnType<typeof locateSource> | undefined {
    const graph = this.getGraph(this.project);
    const source = graph.getNode(nodeKey)?.source;
    return source && locateSource(graph, source);
  }

  /** Listing the project's files runs git, so it is done only if `files.haveChanged` and `files.isTrusted`. */
  async validateGraph(files: { isTrusted: boolean; haveChanged: boolean }): Promise<LocatedDiagnostic[]> {
    const { project } = this;
    const context =
      (files.haveChanged ? undefined : this.validationContext) ??
      createValidationContext(project, files.isTrusted ? await listProjectFiles(project) : undefined);
    this.validationContext = context;
    return validateGraph(this.getGraph(project), context).map((diagnostic) => project.locateDiagnostic(diagnostic));
  }
}
