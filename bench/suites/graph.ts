import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { explainRouting, routePaths } from '../../src/core/graph/explain';
import type { AgentGraph } from '../../src/core/graph/graph';
import type { Sandbox } from '../../test/support/sandbox';
import { runComparison } from '../measure/comparison';
import type { BenchmarkSubject } from '../measure/subject';
import { computeMedian, computePercentile } from '../measure/stats';
import { formatInteger } from '../report/format';
import { type SuiteResult, type ReportRow, createTimeRow } from '../report/rows';
import { CLI_PATH } from '../subjects/build';
import {
  createExportSubject,
  copyCorpusManifests,
  loadGraph,
  replicateManifests,
  samplePaths,
} from '../subjects/graph-project';

const ROUND_COUNT = 31;
const SCALE = 10;
const EXPLAIN_COUNT = 2000;
const MCP_CALL_COUNT = 40;

const formatDistribution = (samples: number[]): string =>
  `p95 ${computePercentile(samples, 0.95).toFixed(2)} ms, median ${computeMedian(samples).toFixed(2)} ms`;

function createEmptyScriptSubject(project: Sandbox): BenchmarkSubject {
  const script = project.write({ '../empty.js': '' }).resolvePath('../empty.js');
  return {
    name: 'empty node',
    prepare: () => ({
      args: [script],
      cwd: project.root,
      env: project.env,
      verify: ({ stdout }) => assert.equal(stdout, ''),
    }),
  };
}

function measureExplainRows(graph: AgentGraph): ReportRow[] {
  const [firstDurationMs, ...samples] = samplePaths(graph, EXPLAIN_COUNT + 1).map(({ path, rule }) => {
    const start = performance.now();
    const { explanation } = explainRouting(graph, [path]);
    const durationMs = performance.now() - start;
    assert(explanation.includes(rule), `The explanation of ${path} leaves out the rule ${rule}.`);
    assert.match(explanation, /\.yaml:\d+/);
    return durationMs;
  });
  return [
    {
      label: `Explain a path once loaded, ${formatInteger(EXPLAIN_COUNT)} different paths`,
      ours: formatDistribution(samples),
    },
    {
      // Each file is parsed for line numbers when an explanation first cites it.
      label: 'The first explain, which parses for line numbers',
      ours: `${firstDurationMs!.toFixed(2)} ms, the slowest after it ${Math.max(...samples).toFixed(2)} ms`,
    },
  ];
}

async function measureMcpRows({ root, env }: Sandbox, graph: AgentGraph): Promise<ReportRow[]> {
  const tools = {
    agents_for_path: (path: string) => ({ path, ...routePaths(graph, [path]) }),
    explain_path: (path: string) => ({ path, ...explainRouting(graph, [path]), chain: undefined }),
  };
  const client = new Client({ name: 'bench', version: '0' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI_PATH, 'mcp'], cwd: root, env }),
  );
  try {
    const rows: ReportRow[] = [];
    for (const [name, getExpectedResult] of Object.entries(tools)) {
      const samples: number[] = [];
      for (const { path } of samplePaths(graph, MCP_CALL_COUNT)) {
        const start = performance.now();
        const { content } = await client.callTool({ name, arguments: { path } });
        samples.push(performance.now() - start);
        assert.deepEqual(content, [{ type: 'text', text: JSON.stringify(getExpectedResult(path)) }]);
      }
      rows.push({ label: `MCP ${name} over stdio, reading the sources each time`, ours: formatDistribution(samples) });
    }
    return rows;
  } finally {
    await client.close();
  }
}

export async function runBenchmarks(): Promise<SuiteResult> {
  const project = copyCorpusManifests();
  const exportComparison = runComparison('Export the graph', ROUND_COUNT, {
    ours: [createExportSubject(project)],
    baselines: [createEmptyScriptSubject(project)],
  });
  const scalingComparison = runComparison(`Export ${SCALE} times the manifests`, ROUND_COUNT, {
    ours: [createExportSubject(replicateManifests(project, SCALE)), createExportSubject(project)],
    baselines: [],
  });
  const graph = loadGraph(project);
  return {
    rows: [
      createTimeRow(exportComparison.title, 'wallMs', exportComparison.ours[0]!, exportComparison.baselines, {
        within: 6,
      }),
      createTimeRow(
        scalingComparison.title,
        'wallMs',
        scalingComparison.ours[0]!,
        [scalingComparison.ours[1]!],
        'cost',
      ),
      ...measureExplainRows(graph),
      ...(await measureMcpRows(project, graph)),
    ],
    comparisons: [exportComparison, scalingComparison],
  };
}
