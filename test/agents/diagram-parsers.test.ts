import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { Sandbox } from '../support/sandbox';
import { installParsers, type DiagramParser } from './support/parsers';

const SPECIAL_IDS = [
  'say "hi"',
  "it's",
  `"both" 'kinds'`,
  '"""',
  "'''",
  'list[0] (all)',
  '"] --> x["',
  '{braces} }',
  'back\\slash\\n\\',
  '\\"',
  '`ticks`',
  'end',
  'direction LR',
  '<b>bold</b>',
  '%% comment',
  '%%{init: {}}%%',
  '#1 #quot; &amp;',
  '// not /* a comment',
  'style x fill:#fff;',
  'coordenação',
  '代理',
  '🎻 ok',
  '1st',
  'a-b',
  'a_b',
  'a b',
  'a__b',
  'a.b',
  'a:b',
  'a/b',
];

const sortItems = <T>(items: T[]): T[] => items.toSorted();
const toAgentId = (id: string): string => `${id}!`;
const toGlob = (id: string): string => `src/${id}/**`;
const GATE_LINKS = SPECIAL_IDS.slice(1).map((id, i) => [SPECIAL_IDS[i], id]);

/**
 * Creates a glob, rule, agent, skill and gate for each id. The rule and the gate share the id, to test for collisions.
 */
function createSpecialIdProject(): Sandbox {
  const rules = SPECIAL_IDS.map((id) => ({ id, paths: [toGlob(id)], agents: [{ id: toAgentId(id), skills: [id] }] }));
  const gates = SPECIAL_IDS.map((id, i) => [id, { kind: i % 2 ? 'human' : 'bot', leads_to: SPECIAL_IDS[i + 1] }]);
  const sandbox = new Sandbox({
    '.agents/choreography.yaml': stringify({
      rules: [...rules, { id: 'advice', paths: ['docs/**'], agents: [{ id: '}} law', type: 'domain' }] }],
    }),
    '.agents/domain/law.agent.yaml': stringify({ id: '}} law' }),
    '.aios-core/agents/dev.md': 'You are a careful developer.',
    '.aios-core/tasks/build.md': 'Build it.',
  });
  SPECIAL_IDS.forEach((id, i) =>
    sandbox.write({
      [`.agents/a${i}.agent.yaml`]: stringify({ id: toAgentId(id) }),
      [`.skills/s${i}.skill.yaml`]: stringify({ id }),
    }),
  );
  return sandbox
    .writeConfig({ graph: { gates: Object.fromEntries(gates) } })
    .writeWorkflow([{ agent: 'dev', task: 'build' }]);
}

describe('the diagrams, read by their own tools', () => {
  let parse: DiagramParser;
  let sandbox: Sandbox;
  before(async () => {
    parse = await installParsers();
    sandbox = createSpecialIdProject();
  });

  async function exportGraph(format: string): Promise<string> {
    const { code, stdout, stderr } = await sandbox.runCli('graph', 'export', '--format', format);
    assert.equal(code, 0, stderr);
    return stdout;
  }

  it('Mermaid reads every id of the overview as its text', async () => {
    const { errors, nodes, edges } = parse('mermaid', await exportGraph('mermaid'));
    assert.deepEqual(errors, []);
    assert.deepEqual(
      sortItems(nodes),
      sortItems([...SPECIAL_IDS, ...SPECIAL_IDS.map(toAgentId), ...SPECIAL_IDS, 'advice', '}} law', 'main', 'dev']),
    );
    const unlabeledEdges = [...SPECIAL_IDS.map((id) => [id, toAgentId(id)]), ...GATE_LINKS, ['main', 'dev']];
    assert.deepEqual(
      sortItems(edges),
      sortItems([...unlabeledEdges.map((endpoints) => [...endpoints, '']), ['advice', '}} law', 'consults']]),
    );
  });

  it('LikeC4 reads every node and edge of the graph, and computes its views', async () => {
    const { errors, nodes, edges, views = [] } = parse('likec4', await exportGraph('likec4'));
    assert.deepEqual(errors, []);
    const keys = [
      ...SPECIAL_IDS.flatMap((id) => [
        `path:${toGlob(id)}`,
        `rule:${id}`,
        `agent:${toAgentId(id)}`,
        `skill:${id}`,
        `gate:${id}`,
      ]),
      ...['path:docs/**', 'rule:advice', 'agent:}} law', 'domain:}} law', 'flow:main', 'agent:dev', 'task:build'],
    ];
    assert.deepEqual(sortItems(nodes), sortItems(keys.map((key) => `batuta_${key}`)));
    const graph: { edges: Record<string, string>[] } = JSON.parse(await exportGraph('json'));
    assert.deepEqual(
      sortItems(edges),
      sortItems(graph.edges.map(({ from, to, type }) => [`batuta_${from}`, `batuta_${to}`, type])),
    );
    // LikeC4 adds an index of its own.
    const exportedViews = views.filter(({ id }) => id !== 'index').map(({ title, size }) => `${title}: ${size}`);
    const overview = `Agent graph: ${3 * SPECIAL_IDS.length + 4}`;
    assert.deepEqual(
      sortItems(exportedViews),
      sortItems([overview, ...SPECIAL_IDS.map((id) => `${id}: 4`), 'advice: 3', 'main: 3']),
    );
  });

  it("Mermaid reads every stage's name on a workflow's page", async () => {
    const pageSandbox = new Sandbox().writeWorkflow(
      SPECIAL_IDS.map((name, i) => ({ id: `step${i}`, name, run: 'true' })),
    );
    const { code, stderr } = await pageSandbox.runCli('doc', 'main');
    assert.equal(code, 0, stderr);
    const [, diagram] = /^```mermaid\n(.*?)^```$/ms.exec(pageSandbox.read('docs/workflows/main.md')) ?? assert.fail();
    const { errors, nodes, edges } = parse('mermaid', diagram);
    assert.deepEqual([errors, nodes, edges.length], [[], SPECIAL_IDS, SPECIAL_IDS.length - 1]);
  });

  it('Mermaid rejects a label whose quotes are left as they are', async () => {
    const unescapedDiagram = (await exportGraph('mermaid')).replaceAll('#34;', '"');
    assert.match(parse('mermaid', unescapedDiagram).errors.join(), /^Error at line/);
  });

  it('LikeC4 rejects a title whose quotes are left as they are, and an edge that leads nowhere', async () => {
    const text = await exportGraph('likec4');
    assert.notDeepEqual(parse('likec4', text.replaceAll('\\"', '"')).errors, []);
    assert.match(parse('likec4', text.replace(']-> ', ']-> missing_')).errors.join(), /missing_/);
  });
});
