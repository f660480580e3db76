import { join } from 'node:path';
import { type Command, Option } from '@commander-js/extra-typings';
import {
  listChangedGraphPaths,
  exportGraph,
  listGraphReadErrors,
  listProjectFiles,
  openGraph,
  openRoutingGraph,
  expandGraphPaths,
  assertGraphComplete,
  createValidationContext,
} from '../../app/graph/graph';
import {
  serializeAgent,
  serializeCoverage,
  serializeDetailedExplanation,
  serializeGraphValidation,
  serializeTaskUsage,
  serializeTestCriteria,
} from '../../app/graph/graph-json';
import { OperationError } from '../../core/base/errors/operation-error';
import { explainRouting } from '../../core/graph/explain';
import { EXPORT_FORMAT_NAMES, EXPORT_FORMATS } from '../../core/graph/export';
import type { AgentGraph } from '../../core/graph/graph';
import type { NodeKind } from '../../core/graph/kinds';
import {
  computeGraphCoverage,
  queryTestCriteria,
  describeCoverage,
  queryAgentGuardrails,
  queryAgentPaths,
  queryAgentSkills,
  queryAgentTasks,
  queryTaskUsage,
} from '../../core/graph/queries';
import { validateGraph } from '../../core/graph/validate';
import { isError } from '../../core/base/diagnostic';
import { openCurrentProject, jsonOption } from '../common/options';
import {
  EXIT_CODES,
  stripControlCharacters,
  printToStdout,
  printDiagnostics,
  printJson,
  printToStderr,
  printDiagnosticsToStderr,
} from '../common/terminal';

/**
 * Prints `data` as JSON, or the result of `formatLines`. Warns and sets a failure exit code if `graph` is incomplete.
 */
function printQueryResult(
  graph: AgentGraph,
  flags: { json?: boolean },
  data: object,
  formatLines: () => string[],
): void {
  const readErrors = listGraphReadErrors(graph);
  if (flags.json) printJson(data);
  else printToStdout(stripControlCharacters(formatLines().join('\n')));
  if (readErrors.length === 0) return;
  printDiagnosticsToStderr(readErrors);
  printToStderr('The answer leaves out what could not be read.');
  process.exitCode = EXIT_CODES.failed;
}

const formatSections = (itemsByHeading: Record<string, string[]>): string[] =>
  Object.entries(itemsByHeading).flatMap(([heading, items]) =>
    items.length > 0 ? [heading, ...items.map((item) => `  ${item}`)] : [`${heading}: none`],
  );

function throwNodeNotFound(graph: AgentGraph, kind: NodeKind, name: string): never {
  throw new OperationError(
    'graph-node-not-found',
    { kind, name, candidates: [...graph.listIds(kind)] },
    { findings: listGraphReadErrors(graph) },
  );
}

export function addGraphCommands(program: Command): void {
  const graphCommand = program
    .command('graph')
    .description('export, check and question the graph of agents, rules, skills and specs');
  graphCommand
    .command('export')
    .description('write the graph as JSON and as a Mermaid diagram')
    .option('--likec4', 'write a LikeC4 model too')
    .addOption(
      new Option('--format <format>', 'print it, and write nothing').choices(EXPORT_FORMAT_NAMES).conflicts('json'),
    )
    .addOption(jsonOption)
    .action(async (flags) => {
      const graph = await openGraph(openCurrentProject());
      const format = flags.json ? 'json' : flags.format;
      if (format) {
        assertGraphComplete(graph);
        return printToStdout(EXPORT_FORMATS[format].print(graph).trimEnd());
      }
      const { written, unchanged } = exportGraph(graph, flags.likec4);
      printToStdout(
        stripControlCharacters(
          [...written.map((file) => `wrote ${file}`), ...unchanged.map((file) => `unchanged ${file}`)].join('\n'),
        ),
      );
    });

  graphCommand
    .command('validate')
    .description('check the rules, the manifests and the export')
    .option('--strict', 'exit 1 on warnings too')
    .addOption(jsonOption)
    .action(async (flags) => {
      const graph = await openGraph(openCurrentProject());
      const { project } = graph;
      const findings = validateGraph(graph, createValidationContext(project, await listProjectFiles(project))).map(
        (diagnostic) => project.locateDiagnostic(diagnostic),
      );
      const errors = findings.filter(isError);
      const warnings = findings.filter(({ severity }) => severity === 'warning');
      const isValid = errors.length + (flags.strict ? warnings.length : 0) === 0;
      if (flags.json) printJson(serializeGraphValidation(graph, findings, isValid));
      else printDiagnostics(findings);
      printToStderr(`Errors: ${errors.length}. Warnings: ${warnings.length}.`);
      process.exitCode = isValid ? EXIT_CODES.done : EXIT_CODES.failed;
    });

  graphCommand
    .command('explain')
    .description('show which agents a change triggers, and why')
    .argument('[paths...]', 'files or folders; by default, what is uncommitted')
    .option('--base <branch>', 'all that has changed since this branch, as a pull request')
    .addOption(jsonOption)
    .action(async (rawPaths, flags) => {
      const graph = openRoutingGraph(openCurrentProject());
      const requestedPaths = await expandGraphPaths(graph.project, rawPaths, process.cwd());
      const changedFilePaths =
        rawPaths.length === 0 || flags.base !== undefined ? await listChangedGraphPaths(graph.project, flags.base) : [];
      const paths = [...new Set([...requestedPaths, ...changedFilePaths])];
      const explanation = explainRouting(graph, paths, flags.base !== undefined);
      const data = serializeDetailedExplanation(explanation, paths, rawPaths.length === 1 ? rawPaths[0] : undefined);
      printQueryResult(graph, flags, data, () => [
        paths.length > 0 ? explanation.explanation : 'There is no file to explain.',
      ]);
    });

  graphCommand
    .command('agent')
    .description('show the paths that trigger an agent, and its skills and guardrails')
    .argument('<agent>')
    .addOption(jsonOption)
    .action(async (agent, flags) => {
      const graph = await openGraph(openCurrentProject());
      const agentDetails = {
        ...queryAgentPaths(graph, agent),
        ...queryAgentSkills(graph, agent),
        ...queryAgentGuardrails(graph, agent),
        ...queryAgentTasks(graph, agent),
      };
      const guardrails = agentDetails.guardrails.map(({ id, value, enforced_by }) =>
        [`${id}: ${JSON.stringify(value)}`, ...enforced_by].join(', enforced by '),
      );
      printQueryResult(graph, flags, serializeAgent(agentDetails), () =>
        agentDetails.exists
          ? formatSections({
              Rules: agentDetails.rules,
              Paths: agentDetails.paths,
              Scope: agentDetails.scope,
              Skills: agentDetails.skills,
              Guardrails: guardrails,
              Tasks: agentDetails.tasks,
              Workflows: agentDetails.workflows,
            })
          : throwNodeNotFound(graph, 'agent', agent),
      );
    });

  graphCommand
    .command('test')
    .description('show the acceptance criteria that a test covers')
    .argument('<test>', "the test's filter, or a part of it")
    .addOption(jsonOption)
    .action(async (test, flags) => {
      const graph = await openGraph(openCurrentProject());
      const testCriteria = queryTestCriteria(graph, test);
      printQueryResult(graph, flags, serializeTestCriteria(testCriteria), () =>
        formatSections({
          Criteria: testCriteria.criteria.map((criterion) => `${criterion.spec} ${criterion.id}: ${criterion.test}`),
        }),
      );
    });

  graphCommand
    .command('task')
    .description('show the workflows and agents that use a task')
    .argument('<task>')
    .addOption(jsonOption)
    .action(async (task, flags) => {
      const graph = await openGraph(openCurrentProject());
      const taskUsage = queryTaskUsage(graph, task);
      printQueryResult(graph, flags, serializeTaskUsage(taskUsage), () =>
        taskUsage.exists
          ? formatSections({ Workflows: taskUsage.workflows, Agents: taskUsage.agents })
          : throwNodeNotFound(graph, 'task', task),
      );
    });

  graphCommand
    .command('coverage')
    .description('count the rules with a skill, the specs with a test and the tasks in use')
    .addOption(jsonOption)
    .action(async (flags) => {
      const graph = await openGraph(openCurrentProject());
      printQueryResult(graph, flags, serializeCoverage(computeGraphCoverage(graph)), () => describeCoverage(graph));
    });

  program
    .command('mcp')
    .description('serve the graph, read-only, to an MCP client over stdio')
    .option('--board', "add the board's tools: create, list, show, note, dispatch and move by token")
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- the SDK would slow every other command's start
    .action(() => void require(join(__dirname, 'mcp.js')));
}
