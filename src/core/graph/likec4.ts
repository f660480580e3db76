import type { AgentGraph } from './graph';
import { EDGE_LABELS, getNodeId, toNodeKey, getNodeKind, NODE_KINDS } from './kinds';
import { deduplicateStrings, sortUnique } from '../base/lists';
import { toDiagramIdentifier } from './mermaid';

const quoteText = (text: string, escapePattern: RegExp): string =>
  `"${text.replace(/\s+/g, ' ').replace(escapePattern, '\\$&')}"`;
/** LikeC4 unescapes `\/` a second time, which would drop a backslash that comes before a slash. */
const quoteString = (text: string): string => quoteText(text, /["\\]|(?<=\\)\//g);
/** Also escapes slashes, which LikeC4 treats as path separators in a view title. */
const quoteViewTitle = (text: string): string => quoteText(text, /["\\/]/g);

/** Renders `graph` as a LikeC4 model, with an overview and one view per rule and workflow. */
export function toLikeC4(graph: AgentGraph): string {
  const keys = sortUnique(graph.nodes.map(({ kind, id }) => toNodeKey(kind, id)));
  // Kinds are prefixed because some, such as "path" and "rule", are reserved in LikeC4.
  const toElementKind = (kind: string): string => `batuta_${kind}`;
  const renderBlock = (header: string, lines: string[]): string[] => [
    `${header} {`,
    ...lines.map((line) => `  ${line}`),
    '}',
  ];
  const relations = graph.edges
    .filter(({ from, to }) => from !== to)
    .map(
      ({ from, to, type, via }) =>
        `${toDiagramIdentifier(from)} -[${type}]-> ${toDiagramIdentifier(to)} ${quoteString(EDGE_LABELS[type][0] + (via ? ` (${via})` : ''))}`,
    );
  const overviewKeys = deduplicateStrings(
    graph.edges.flatMap(({ from, to }) =>
      ['rule', 'flow', 'gate'].includes(getNodeKind(from)) && ['agent', 'gate'].includes(getNodeKind(to))
        ? [from, to]
        : [],
    ),
  );
  const views = keys
    .filter((key) => getNodeKind(key) === 'rule' || getNodeKind(key) === 'flow')
    .flatMap((key) =>
      renderBlock(`view view_${toDiagramIdentifier(key)}`, [
        `title ${quoteViewTitle(getNodeId(key))}`,
        `include -> ${toDiagramIdentifier(key)} ->`,
        `include ${toDiagramIdentifier(key)}`,
        'autoLayout LeftRight',
      ]),
    );
  return `${[
    ...renderBlock('specification', [
      ...NODE_KINDS.map((kind) => `element ${toElementKind(kind)}`),
      ...Object.keys(EDGE_LABELS).map((type) => `relationship ${type}`),
    ]),
    ...renderBlock('model', [
      ...keys.map(
        (key) => `${toDiagramIdentifier(key)} = ${toElementKind(getNodeKind(key))} ${quoteString(getNodeId(key))}`,
      ),
      ...relations.sort(),
    ]),
    ...renderBlock('views', [
      ...renderBlock('view agent_graph', [
        'title "Agent graph"',
        ...overviewKeys.sort().map((key) => `include ${toDiagramIdentifier(key)}`),
        'autoLayout LeftRight',
      ]),
      ...views,
    ]),
  ].join('\n')}\n`;
}
