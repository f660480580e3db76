import { McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { version } from '../../package.json';
import {
  listGraphReadErrors,
  memoizeGraphBuilder,
  resolveGraphPath,
  expandGraphPaths,
  assertGraphComplete,
  requireUsableGraph,
} from '../app/graph/graph';
import {
  serializeAgentGuardrails,
  serializeAgentPaths,
  serializeAgentSkills,
  serializeCoverage,
  serializeExplanation,
  serializeRouting,
  serializeTaskUsage,
  serializeTestCriteria,
} from '../app/graph/graph-json';
import { createProjectLoader } from '../app/project/open';
import { explainRouting, routePaths } from '../core/graph/explain';
import { EXPORT_FORMATS } from '../core/graph/export';
import type { AgentGraph } from '../core/graph/graph';
import { buildGraph } from '../core/graph/project-resources';
import {
  computeGraphCoverage,
  queryTestCriteria,
  queryAgentGuardrails,
  queryAgentPaths,
  queryAgentSkills,
  queryTaskUsage,
} from '../core/graph/queries';
import { formatDiagnostic } from '../core/base/diagnostic';
import { createStringSchema, toClientError, toToolResult } from './tools';

const PATH_SHAPE = { path: createStringSchema("A file's path in the project. The file need not exist.") };
const AGENT_SHAPE = { agent: createStringSchema("The agent's id.") };

const getCachedGraph = memoizeGraphBuilder((project) => requireUsableGraph(buildGraph(project)));

export function createGraphServer(root: string): McpServer {
  // `getCurrentProject` checks the source files on each request, so that no result is stale.
  const getCurrentProject = createProjectLoader(root);
  const { serverName, resourceUri } = getCurrentProject().config.graph;
  const server = new McpServer({ name: serverName, version });

  async function queryGraph<T>(query: (graph: AgentGraph) => T | Promise<T>): Promise<T> {
    try {
      return await query(getCachedGraph(getCurrentProject()));
    } catch (error) {
      throw toClientError(error);
    }
  }

  function registerTool<Shape extends z.ZodRawShape>(
    name: string,
    description: string,
    shape: Shape,
    handler: (graph: AgentGraph, args: z.output<z.ZodObject<Shape>>) => object | Promise<object>,
  ): void {
    const inputSchema: z.ZodObject = z.object(shape);
    server.registerTool(
      name,
      { description, inputSchema, annotations: { readOnlyHint: true, openWorldHint: false } },
      (args) =>
        queryGraph(async (graph) => {
          const readErrors = listGraphReadErrors(graph).map(formatDiagnostic);
          const result = {
            ...(await handler(graph, args as z.output<z.ZodObject<Shape>>)),
            ...(readErrors.length > 0 && { could_not_read: readErrors }),
          };
          return toToolResult(result);
        }),
    );
  }

  registerTool(
    'agents_for_path',
    'The rules, agents, domain agents and skills that a change to this file triggers.',
    PATH_SHAPE,
    async (graph, { path }) => serializeRouting(routePaths(graph, await expandGraphPaths(graph.project, [path])), path),
  );
  registerTool(
    'explain_path',
    'Why a change to this file triggers its agents: the chain from glob to rule, agent, skill, guardrail and gate, with the line of each link.',
    PATH_SHAPE,
    async (graph, { path }) =>
      serializeExplanation(explainRouting(graph, await expandGraphPaths(graph.project, [path])), path),
  );
  registerTool(
    'explain_change',
    'The same as explain_path for all the files of a diff or a branch.',
    {
      paths: z.array(PATH_SHAPE.path),
      pull_request: z.boolean().optional().describe('Also apply the rules that are only for pull requests.'),
    },
    (graph, { paths, pull_request }) =>
      serializeExplanation(
        explainRouting(
          graph,
          paths.map((path) => resolveGraphPath(graph.project, path)),
          pull_request,
        ),
      ),
  );
  registerTool(
    'skills_for_agent',
    'The skills that an agent may invoke, by its manifest or by a rule.',
    AGENT_SHAPE,
    (graph, { agent }) => serializeAgentSkills(queryAgentSkills(graph, agent)),
  );
  registerTool(
    'paths_for_agent',
    'The rules and globs that trigger an agent, and the globs of its own scope.',
    AGENT_SHAPE,
    (graph, { agent }) => serializeAgentPaths(queryAgentPaths(graph, agent)),
  );
  registerTool(
    'guardrails_for_agent',
    "An agent's guardrails, and the CI workflows that enforce them.",
    AGENT_SHAPE,
    (graph, { agent }) => serializeAgentGuardrails(queryAgentGuardrails(graph, agent)),
  );
  registerTool(
    'criteria_for_test',
    "The specs' acceptance criteria that a test covers.",
    { test: createStringSchema("The test's filter, or a part of it.") },
    (graph, { test }) => serializeTestCriteria(queryTestCriteria(graph, test)),
  );
  registerTool(
    'workflows_for_task',
    'The workflows that use a task, and the agents that may run it.',
    { task: createStringSchema("The task's name.") },
    (graph, { task }) => serializeTaskUsage(queryTaskUsage(graph, task)),
  );
  registerTool(
    'coverage',
    'How many rules have a skill, how many specs and criteria have a test, and how many tasks are in a workflow.',
    {},
    (graph) => serializeCoverage(computeGraphCoverage(graph)),
  );

  const mimeType = 'application/json';
  server.registerResource(
    'agent-graph',
    resourceUri,
    { description: 'Every node and edge of the agent graph.', mimeType },
    ({ href }) =>
      queryGraph((graph) => {
        assertGraphComplete(graph);
        return { contents: [{ uri: href, mimeType, text: EXPORT_FORMATS.json.print(graph) }] };
      }),
  );
  return server;
}
