import { toCanonicalJson } from '../base/canonical-json';
import { isRecord } from '../base/fields';
import type { AgentGraph } from './graph';
import { type EdgeType, NODE_KINDS, NODE_LIST_NAMES, type NodeKind } from './kinds';
import { toLikeC4 } from './likec4';
import { compareStrings } from '../base/lists';
import { toMermaid } from './mermaid';

export interface GraphExport {
  version: 1;
  generator: string;
  sources: string[];
  stats: Record<string, number>;
  nodes: Record<string, Record<string, unknown>[]>;
  edges: { from: string; to: string; type: EdgeType; via?: string }[];
}

export function toGraphExport(graph: AgentGraph): GraphExport {
  const { agents, skills, specs, actions } = graph.project.config.graph.directories;
  const nodesByKind = Map.groupBy(graph.nodes, ({ kind }) => kind);
  const listNodeFields = (kind: NodeKind): Record<string, unknown>[] => {
    const nodes = nodesByKind.get(kind) ?? [];
    return (kind === 'rule' || kind === 'gate' ? nodes : nodes.toSorted((a, b) => compareStrings(a.id, b.id))).map(
      ({ fields }) => fields,
    );
  };
  // The Batuta-specific `tasks` and `flows` lists are omitted if they are empty.
  const kinds = NODE_KINDS.filter((kind) => nodesByKind.has(kind) || (kind !== 'task' && kind !== 'flow'));
  const lists = kinds.map((kind) => [NODE_LIST_NAMES[kind], listNodeFields(kind)] as const);
  const edges = graph.edges
    .map(({ from, to, type, via }) => ({ from, to, type, via }))
    .sort(
      (a, b) =>
        compareStrings(a.type, b.type) ||
        compareStrings(a.from, b.from) ||
        compareStrings(a.to, b.to) ||
        compareStrings(a.via ?? '', b.via ?? ''),
    );
  return {
    version: 1,
    generator: 'batuta',
    sources: [
      `${agents}/choreography*.yaml`,
      `${agents}/**/*.agent.yaml`,
      `${skills}/*.skill.yaml`,
      `${specs}/**/*.spec.yaml`,
      `${actions}/*.{yml,yaml}`,
    ],
    stats: { ...Object.fromEntries(lists.map(([list, nodes]) => [list, nodes.length])), edges: edges.length },
    nodes: Object.fromEntries(lists),
    edges,
  };
}

export const EXPORT_FORMATS = {
  json: {
    extension: 'json',
    print: (graph: AgentGraph): string => `${JSON.stringify(toGraphExport(graph), undefined, 2)}\n`,
  },
  mermaid: { extension: 'mmd', print: toMermaid },
  likec4: { extension: 'c4', print: toLikeC4 },
};
export type ExportFormat = keyof typeof EXPORT_FORMATS;
export const EXPORT_FORMAT_NAMES = Object.keys(EXPORT_FORMATS) as ExportFormat[];

export function getExportPath({ project }: AgentGraph, format: ExportFormat): string {
  return `${project.config.graph.output}.${EXPORT_FORMATS[format].extension}`;
}

/** Returns undefined unless `text` is a JSON graph export. */
export function parseGraphExport(
  text: string,
): (Pick<GraphExport, 'nodes' | 'edges'> & Record<string, unknown>) | undefined {
  const data = parseJsonObject(text);
  const { nodes, edges } = data;
  const areLists =
    isRecord(nodes) && [...Object.values(nodes), edges].every((list) => Array.isArray(list) && list.every(isRecord));
  return areLists ? (data as ReturnType<typeof parseGraphExport>) : undefined;
}

/** Returns whether `text` is valid JSON with other content, as opposed to a corrupt export. */
export function isUnrelatedJson(text: string): boolean {
  const keys = Object.keys(parseJsonObject(text));
  return keys.length > 0 && !keys.includes('nodes');
}

function parseJsonObject(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text)) as Record<string, unknown>;
  } catch {
    return {};
  }
}

/**
 * Returns whether `savedText` is equivalent to `currentText`, ignoring line endings and, in JSON, order and formatting.
 */
export function isExportCurrent(format: ExportFormat, savedText: string, currentText: string): boolean {
  if (savedText.replaceAll('\r\n', '\n') === currentText) return true;
  return format === 'json' && normalizeExport(savedText) === normalizeExport(currentText);
}

function normalizeExport(text: string): string | undefined {
  const exported = parseGraphExport(text);
  if (!exported) return undefined;
  const { version, stats, nodes, edges } = exported;
  return Object.entries({ ...nodes, edges, header: [{ version, stats }] })
    .flatMap(([list, items]) => items.map((item) => list + toCanonicalJson(item)))
    .sort()
    .join('\n');
}
