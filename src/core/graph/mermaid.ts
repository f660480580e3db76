import { escapeMermaidText } from '../base/mermaid';
import type { AgentGraph, GraphNode } from './graph';
import { type EdgeType, toNodeKey, getNodeKind } from './kinds';
import { compareStrings } from '../base/lists';

const ARROWS: Partial<Record<EdgeType, string>> = {
  activates_agent: '-->',
  consults_domain_agent: '-.->|consults|',
  requires_human_review: '-->',
  uses_agent: '-->',
  calls_flow: '-->|calls|',
};

/** The diagram's subgraphs. `open` and `close` are the brackets that select a Mermaid node shape. */
const GROUPS: [id: string, title: string, holds: (node: GraphNode) => boolean, open: string, close: string][] = [
  ['rules', 'Rules', ({ kind }) => kind === 'rule', '[', ']'],
  ['flows', 'Workflows', ({ kind }) => kind === 'flow', '[', ']'],
  ['agents', 'Agents', ({ kind, fields }) => kind === 'agent' && fields.kind !== 'domain', '(', ')'],
  ['domains', 'Domain agents', ({ kind, fields }) => kind === 'agent' && fields.kind === 'domain', '{{', '}}'],
  ['gates', 'Review gates', ({ kind }) => kind === 'gate', '[', ']'],
];

/** Encodes `key` as an identifier that is valid in Mermaid and LikeC4, and unique: `a-b` and `a_b` stay distinct. */
export function toDiagramIdentifier(key: string): string {
  return key
    .replace(':', ' ')
    .replace(/[^a-z\d]/gi, (char) => (char === '-' ? '__' : `_${char.charCodeAt(0).toString(16)}_`))
    .replace('_20_', '_');
}

/** Renders an overview of the rules, workflows, triggered agents and gates. Other nodes are omitted for legibility. */
export function toMermaid(graph: AgentGraph): string {
  const edges = graph.edges.filter(({ type, from }) => ARROWS[type] && getNodeKind(from) !== 'agent');
  const edgesByTarget = Map.groupBy(edges, ({ to }) => to);
  const isVisible = (node: GraphNode): boolean => {
    const key = toNodeKey(node.kind, node.id);
    return graph.getNode(key) === node && (node.kind !== 'agent' || edgesByTarget.has(key));
  };
  const groups = GROUPS.flatMap(([group, title, includesNode, ...shape]) => {
    const lines = graph.nodes
      .filter((node) => includesNode(node) && isVisible(node))
      .map(({ kind, id, fields }) => {
        const [open, close] = kind === 'gate' && fields.kind === 'human' ? ['[[', ']]'] : shape;
        return `    ${toDiagramIdentifier(toNodeKey(kind, id))}${open}"${escapeMermaidText(id)}"${close}`;
      });
    return lines.length > 0 ? [`  subgraph ${group}["${title}"]`, ...lines, '  end'] : [];
  });
  const arrows = edges.map(
    ({ from, to, type }) => `  ${toDiagramIdentifier(from)} ${ARROWS[type] ?? ''} ${toDiagramIdentifier(to)}`,
  );
  return `${['flowchart LR', ...groups, ...arrows.sort(compareStrings)].join('\n')}\n`;
}
