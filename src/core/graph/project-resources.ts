import { listReferences } from '../compiler/references';
import type { ResourceEntry, Project, ResourceKind } from '../project/project';
import type { SymbolReference } from '../base/reference';
import { addManifestEdges, createUnlinkedGraph } from './build';
import type { AgentGraph } from './graph';
import { type EdgeType, toNodeKey } from './kinds';
import { getFileStartRange } from './manifest';

const NODE_KIND_BY_RESOURCE = { agents: 'agent', tasks: 'task', workflows: 'flow' } as const;
const WORKFLOW_EDGE_TYPES: Partial<Record<SymbolReference['kind'], EdgeType>> = {
  task: 'uses_task',
  agent: 'uses_agent',
  workflow: 'calls_flow',
};

/** Builds the complete graph: the manifests, and the project's personas, tasks and workflows. */
export function buildGraph(project: Project): AgentGraph {
  const graph = createUnlinkedGraph(project);
  addProjectResources(graph);
  addManifestEdges(graph);
  return graph;
}

/**
 * Adds the project's personas, tasks and workflows. Workflows are `flow` nodes, because `workflow` means GitHub
 * Actions.
 */
function addProjectResources(graph: AgentGraph): void {
  const { project } = graph;
  const keysByFile = new Map<string, string>();
  const usedKeys = new Set<string>();
  const addResource = (resourceKind: ResourceKind, { name, file, resourceRoot }: ResourceEntry): void => {
    const kind = NODE_KIND_BY_RESOURCE[resourceKind];
    const baseId = resourceKind === 'workflows' ? project.getWorkflowId(file) : name.normalize('NFC');
    // Different resource roots may use the same name.
    const id = usedKeys.has(toNodeKey(kind, baseId)) ? `${resourceRoot}/${name}` : baseId;
    usedKeys.add(toNodeKey(kind, id));
    keysByFile.set(file, toNodeKey(kind, id));
    const readError = resourceKind !== 'tasks' && project.getReadError(file);
    if (readError) graph.sources.readErrors.push(readError);
    const personaFields = {
      name: null,
      kind: 'operational',
      skills: [],
      consults: { domain: [], specialists: [] },
      paths: [],
      guardrails: {},
    };
    // A persona and a manifest with the same name are one agent.
    if (!graph.hasNode(kind, id))
      graph.addNode(kind, id, { id, manifest: file, ...(kind === 'agent' && personaFields) }, getFileStartRange(file));
  };
  for (const resourceKind of Object.keys(NODE_KIND_BY_RESOURCE) as ResourceKind[])
    for (const entry of project.listResources(resourceKind)) addResource(resourceKind, entry);

  const resolveTargetKey = ({ kind, name, range }: SymbolReference): string | undefined => {
    const file =
      kind === 'workflow'
        ? project.findWorkflows(name, range.file)[0]
        : project.findResource(kind === 'task' ? 'tasks' : 'agents', name, range.file)?.file;
    return (
      keysByFile.get(file ?? '') ??
      (kind === 'agent' && graph.hasNode('agent', name) ? toNodeKey('agent', name) : undefined)
    );
  };
  for (const resourceKind of ['workflows', 'agents'] as const) {
    for (const { file } of project.listResources(resourceKind)) {
      for (const reference of listReferences(project, file)) {
        const type = resourceKind === 'agents' ? 'may_run_task' : WORKFLOW_EDGE_TYPES[reference.kind];
        // The linter reports unresolved references.
        const target = type && !reference.defines && resolveTargetKey(reference);
        if (target) graph.addEdge(type, keysByFile.get(file) ?? '', target, reference.range);
      }
    }
  }
}
