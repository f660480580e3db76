import type { Project } from '../project/project';
import { type GlobMatcher, compileGlob } from './glob';
import { type Edge, type EdgeType, toNodeKey, type NodeKind } from './kinds';
import type { ManifestSource } from './manifest';
import type { GraphSources } from './sources';

export interface GraphNode {
  kind: NodeKind;
  id: string;
  /** The node's properties in the JSON export. */
  fields: Record<string, unknown>;
  /** Absent for a node that comes from a default setting. */
  source?: ManifestSource;
}

export interface GraphEdge extends Edge {
  source?: ManifestSource;
}

/** The graph of a project's agents, rules, skills and related nodes. Created by `buildGraph`. */
export class AgentGraph {
  /** Includes every agent and rule, even if two have the same id. */
  readonly nodes: GraphNode[] = [];
  readonly edges: GraphEdge[] = [];
  /** Edges whose target node does not exist. */
  readonly danglingEdges: GraphEdge[] = [];
  private readonly nodesByKey = new Map<string, GraphNode>();
  private readonly edgeIdentities = new Set<string>();
  private readonly globMatchers = new Map<string, GlobMatcher>();
  private edgeIndex?: Record<'from' | 'to', Map<string, GraphEdge[]>>;

  constructor(
    readonly project: Project,
    readonly sources: GraphSources,
  ) {}

  /** Adds a node. If several have the same key, edges refer to the first. */
  addNode(kind: NodeKind, id: string, fields: Record<string, unknown>, source?: ManifestSource): void {
    const node = { kind, id, fields, source };
    const isNew = !this.hasNode(kind, id);
    if (isNew) this.nodesByKey.set(toNodeKey(kind, id), node);
    if (isNew || kind === 'agent' || kind === 'rule') this.nodes.push(node);
  }

  /** Adds an edge. Call this only after every node has been added. */
  addEdge(type: EdgeType, from: string, to: string, source?: ManifestSource, via?: string): void {
    const identity = `${type}\n${from}\n${to}\n${via ?? ''}`;
    if (!this.nodesByKey.has(to)) this.danglingEdges.push({ from, to, type, via, source });
    else if (this.nodesByKey.has(from) && !this.edgeIdentities.has(identity))
      this.edges.push({ from, to, type, via, source });
    this.edgeIdentities.add(identity);
  }

  getNode(key: string): GraphNode | undefined {
    return this.nodesByKey.get(key);
  }

  hasNode(kind: NodeKind, id: string): boolean {
    return this.nodesByKey.has(toNodeKey(kind, id));
  }

  listIds(kind: NodeKind): string[] {
    return this.nodes.flatMap((node) => (node.kind === kind ? node.id : []));
  }

  /** Returns the edges of the given `types` whose `endpoint` is `key`. */
  findEdges(endpoint: 'from' | 'to', key: string, ...types: EdgeType[]): GraphEdge[] {
    this.edgeIndex ??= {
      from: Map.groupBy(this.edges, ({ from }) => from),
      to: Map.groupBy(this.edges, ({ to }) => to),
    };
    return (this.edgeIndex[endpoint].get(key) ?? []).filter(({ type }) => types.includes(type));
  }

  matchesGlob(glob: string, path: string): boolean {
    let matcher = this.globMatchers.get(glob);
    if (!matcher) this.globMatchers.set(glob, (matcher = compileGlob(glob)));
    return matcher.test(path);
  }
}
