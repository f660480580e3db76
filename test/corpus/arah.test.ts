import assert from 'node:assert/strict';
import fs from 'node:fs';
import { toCanonicalJson } from '../../src/core/base/canonical-json';
import { resolveCorpusPath } from '../support/corpus';
import { connectMcpClient } from '../support/mcp';
import { Sandbox } from '../support/sandbox';

describe("Arah's agent graph", () => {
  const readRecording = (name: string) => JSON.parse(fs.readFileSync(resolveCorpusPath('arah-expected', name), 'utf8'));
  const toCanonicalSet = (items: unknown[]) => new Set(items.map(toCanonicalJson));
  const subtractItems = (items: unknown[], excludedItems: unknown[]) =>
    [...toCanonicalSet(items)]
      .filter((itemJson) => !toCanonicalSet(excludedItems).has(itemJson))
      .map((itemJson) => JSON.parse(itemJson));
  let sandbox: Sandbox;
  let expectedGraph;

  before(() => {
    sandbox = new Sandbox();
    fs.cpSync(resolveCorpusPath('arah'), sandbox.root, { recursive: true });
    expectedGraph = readRecording('agent-graph.expected.json');
    // Reproduce as configuration the values that Arah's exporter hard-codes.
    const listEdgeEndpoints = (type: string) =>
      expectedGraph.edges
        .filter((edge) => edge.type === type)
        .map(({ from, to }) => [from.split(':')[1], to.split(':')[1]]);
    const successorByGate = Object.fromEntries(listEdgeEndpoints('requires_human_review'));
    sandbox.writeConfig({
      graph: {
        critical_rules: [
          'identity-privacy',
          'monetization',
          'infra-deploy',
          'core-control-plane',
          'federation-handoff',
        ],
        guardrails: Object.fromEntries(listEdgeEndpoints('enforced_by_workflow')),
        workflow_roles: Object.fromEntries(
          expectedGraph.nodes.workflows.flatMap(({ id, role }) => (role ? [[id, role]] : [])),
        ),
        gates: Object.fromEntries(
          expectedGraph.nodes.review_gates.map(({ id, ...gate }) => [id, { ...gate, leads_to: successorByGate[id] }]),
        ),
      },
    });
  });

  it("has the original's edges, but for those that its parser got wrong", async () => {
    const { edges } = await sandbox.runCliJson('graph', 'export');
    const [missingEdges, extraEdges] = [
      subtractItems(expectedGraph.edges, edges),
      subtractItems(edges, expectedGraph.edges),
    ];
    assert.deepEqual(
      [edges.length, toCanonicalSet(edges).size, missingEdges.length, extraEdges.length],
      [612, 612, 3, 9],
    );
    assert.deepEqual(new Set([...missingEdges, ...extraEdges].map(({ type }) => type)), new Set(['verified_by_test']));
  });

  it("has the original's nodes, but for what its parser got wrong", async () => {
    const { nodes } = await sandbox.runCliJson('graph', 'export');
    // Arah's export stores every guardrail value as a string.
    for (const agent of nodes.agents)
      for (const key in agent.guardrails) agent.guardrails[key] = String(agent.guardrails[key]);
    const differingIdsByKind = Object.keys(expectedGraph.nodes).map((nodeKind) => [
      nodeKind,
      subtractItems(nodes[nodeKind], expectedGraph.nodes[nodeKind]).map(({ id }) => id),
    ]);
    const { tests, ...otherDifferences } = Object.fromEntries(differingIdsByKind.filter(([, ids]) => ids.length > 0));
    assert.deepEqual(otherDifferences, {
      skills: expectedGraph.nodes.skills.filter(({ description }) => /^[|>]/.test(description)).map(({ id }) => id),
      specs: ['FASE55-monetization', 'water-bodies-curation'],
    });
    assert.equal(tests.length, 8);
    const countNodesByKind = (nodesByKind) =>
      Object.fromEntries(Object.entries(nodesByKind).map(([nodeKind, items]) => [nodeKind, items.length]));
    assert.deepEqual(countNodesByKind(nodes), { ...countNodesByKind(expectedGraph.nodes), tests: 22 });
  });

  it('has no error, and reports the two agents that share an id', async () => {
    const { errors, findings } = await sandbox.runCliJson('graph', 'validate');
    assert.deepEqual(
      [errors, findings.filter(({ rule }) => rule === 'graph-repeated-id').map(({ file }) => file)],
      [[], ['.agents/specialists/flutter.agent.yaml']],
    );
  });

  it('gives the recorded answers over MCP, and understands the "./" that the original did not', async () => {
    const { client, call } = await connectMcpClient(sandbox);
    const { calls } = readRecording('graph-queries.json');
    try {
      for (const { tool, arguments: args, result } of calls) {
        const unprefixedCall = calls.find(
          (otherCall) => otherCall.tool === tool && `./${otherCall.arguments.path}` === args.path,
        );
        const expectedResult = { ...(unprefixedCall?.result ?? result), ...args, explanation: undefined };
        assert.deepEqual({ ...(await call(tool, args)), explanation: undefined }, expectedResult);
      }
      assert.ok(calls.length > 30);
    } finally {
      await client.close();
    }
  });
});
