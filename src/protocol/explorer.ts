import * as z from 'zod/mini';
import type { ExplanationStep } from '../core/graph/explain';
import type { Edge } from '../core/graph/kinds';
import type { LocatedDiagnostic } from '../core/base/diagnostic';

export interface ExplorerNode {
  key: string;
  /** The node's name, kind, status and description, omitting those that it lacks. */
  facts: string[];
  hasSource: boolean;
}

export interface ExplorerGraph {
  nodes: ExplorerNode[];
  edges: Edge[];
  coverage: string[];
  /** The diagnostics of source files that could not be read. */
  faults: LocatedDiagnostic[];
}

/** The links from a changed path to the agents that it triggers. */
export interface TriggerChain {
  /** The path or the change that the chain explains. */
  subject: string;
  summary: string;
  steps: ExplanationStep[];
}

export type ToExplorerMessage =
  | { type: 'graph'; root: string; graph: ExplorerGraph }
  /**
   * If `asked` is true, the user requested the chain and the webview reveals it. Otherwise it refreshes the displayed
   * chain.
   */
  | { type: 'chain'; chain: TriggerChain; asked: boolean };

export const fromExplorerSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('explain'), path: z.string() }),
  z.object({ type: z.literal('openNode'), key: z.string() }),
  z.object({ type: z.literal('openSource'), file: z.string(), line: z.int(), column: z.int() }),
]);
export type FromExplorerMessage = z.infer<typeof fromExplorerSchema>;
