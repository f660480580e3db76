import assert from 'node:assert/strict';
import { buildGraph } from '../../../src/core/graph/project-resources';
import { explainRouting, routePaths } from '../../../src/core/graph/explain';
import { EXPORT_FORMATS, toGraphExport } from '../../../src/core/graph/export';
import { compileGlob, createAnyFileMatcher } from '../../../src/core/graph/glob';
import {
  computeGraphCoverage,
  queryTestCriteria,
  queryAgentGuardrails,
  queryAgentPaths,
  queryAgentSkills,
  queryTaskUsage,
} from '../../../src/core/graph/queries';
import { validateGraph } from '../../../src/core/graph/validate';
import { CHOREOGRAPHY_PATH, SHOP_PROJECT_FILES } from '../../support/choreography';
import { createInMemoryProject } from '../../support/in-memory';

const EXPORT_FILE = 'docs/_meta/agent-graph.generated.json';
const buildTestGraph = (files = SHOP_PROJECT_FILES) => buildGraph(createInMemoryProject(files));
const listEdges = (files) =>
  toGraphExport(buildTestGraph(files)).edges.map(({ from, type, to, via }) =>
    `${from} ${type} ${to} ${via ?? ''}`.trim(),
  );

describe('the agent graph', () => {
  it('has every kind of edge, with where it comes from', () =>
    assert.deepEqual(listEdges(SHOP_PROJECT_FILES), [
      'rule:always activates_agent agent:qa',
      'rule:payments activates_agent agent:backend',
      'rule:specs activates_agent agent:backend',
      'agent:backend blocked_by_guardrail guardrail:no-secrets manifest',
      'spec:refunds blocked_by_guardrail guardrail:no-secrets',
      'agent:backend consults_domain_agent agent:finance manifest',
      'rule:payments consults_domain_agent agent:finance',
      'guardrail:no-secrets enforced_by_workflow workflow:checks.yaml',
      'path:** matches_rule rule:always',
      'path:**/*.sql matches_rule rule:payments',
      'path:docs/specs/** matches_rule rule:specs',
      'path:src/billing/** matches_rule rule:payments',
      'agent:backend may_invoke_skill skill:review-schema payments',
      'agent:backend may_invoke_skill skill:run-tests manifest',
      'spec:refunds requires_harness harness:refunds',
      'gate:ci requires_human_review gate:human-review',
      'rule:payments requires_skill skill:review-schema payments',
      'rule:specs requires_spec spec:refunds',
      'path:src/** scopes_agent agent:backend manifest',
      'harness:refunds validated_by agent:qa',
      'spec:refunds verified_by_test test:LedgerTests 1.10',
      'spec:refunds verified_by_test test:RefundTests 1.10',
    ]));

  it('is the same from files with CRLF, listed in any order, or with its rules spread over several', () => {
    const [firstPart, ...remainingParts] =
      SHOP_PROJECT_FILES[CHOREOGRAPHY_PATH].split(/(?= {2}- id: (?:specs|always))/);
    const splitFiles = {
      ...SHOP_PROJECT_FILES,
      [CHOREOGRAPHY_PATH]: firstPart,
      '.agents/choreography.zz.yml': `rules:\n${remainingParts.join('')}`,
    };
    const reorderedFiles = Object.fromEntries(
      Object.entries(splitFiles)
        .reverse()
        .map(([file, text]) => [file, text.replaceAll('\n', '\r\n')]),
    );
    for (const { print } of Object.values(EXPORT_FORMATS))
      assert.equal(print(buildTestGraph(reorderedFiles)), print(buildTestGraph()));
  });

  it("covers a project's own workflows, tasks and personas, with no .agents folder", () => {
    const files = {
      '.aios-core/agents/dev.md': '# Dev\n\n```yaml\ndependencies:\n  tasks:\n    - build.md\n```\n',
      '.aios-core/tasks/build.md': '# Build',
      '.aios-core/tasks/idle.md': '# Idle',
      '.aios-core/workflows/a.yaml': 'workflow: { id: ship, stages: [{ agent: dev, task: build }, { workflow: b }] }',
      '.aios-core/workflows/b.yaml': 'workflow: { stages: [run: make] }',
      'squads/x/tasks/build.md': '# Their build',
      'squads/x/workflows/theirs.yaml': 'workflow:\n  sequence:\n    - agent: dev\n      task: build\n',
    };
    assert.deepEqual(listEdges(files), [
      'flow:ship calls_flow flow:b',
      'agent:dev may_run_task task:build',
      'flow:ship uses_agent agent:dev',
      'flow:theirs uses_agent agent:dev',
      'flow:ship uses_task task:build',
      'flow:theirs uses_task task:squads/x/build',
    ]);
    assert.deepEqual(queryTaskUsage(buildTestGraph(files), 'Build.md'), {
      task: 'Build.md',
      exists: true,
      workflows: ['ship'],
      agents: ['dev'],
    });
    assert.deepEqual(computeGraphCoverage(buildTestGraph(files)).tasks_in_a_workflow, { count: 2, of: 3 });
  });

  it('matches globs as a router does', () => {
    const CASES = {
      'a/**': ['a/b/.c', '!a'],
      '**/x': ['x', 'a/b/x', '!ax'],
      '*.ts': ['a.ts', '!a/b.ts', '!A.TS'],
      './a/[id]/{b}?': ['a/[id]/{b}?', '!a/i/b1'],
      'a**z': ['a/b/z'],
    };
    for (const [glob, paths] of Object.entries(CASES))
      for (const path of paths)
        assert.equal(compileGlob(glob).test(path.replace('!', '')), !path.startsWith('!'), `${glob} ${path}`);
  });

  it('explains a path from its glob to the gates, with the line of each link', () =>
    assert.deepEqual(
      explainRouting(buildTestGraph(), ['src/billing/a.sql']).explanation.replaceAll(CHOREOGRAPHY_PATH, '').split('\n'),
      [
        'Rules: payments. Agents: backend. Domains: finance. Skills: review-schema.',
        'glob src/billing/**  :4',
        '  rule payments  :2',
        '    agent backend  :7',
        '      skill review-schema  :9',
        '      guardrail no-secrets  .agents/backend.agent.yaml:7',
        '        workflow checks.yaml  .batuta/config.yaml:3',
        '    domain finance  :10',
        'glob **/*.sql  :5',
        '  rule payments (as above)  :2',
        'glob **  :17',
        '  rule always (only on a pull request)  :15',
        '    agent qa  :18',
        'glob src/**  .agents/backend.agent.yaml:3',
        '  agent backend (in its scope, which activates nobody)  .agents/backend.agent.yaml:3',
        'gate ci (automated, then human-review)',
        'gate human-review (human)',
      ],
    ));

  it("applies a pull request's rules only to one", () =>
    assert.deepEqual(
      [false, true].map(
        (isPullRequest) => routePaths(buildTestGraph(), ['README.md'], isPullRequest).operational_agents,
      ),
      [[], ['qa']],
    ));

  it('answers backwards', () => {
    const graph = buildTestGraph();
    const { rules, paths, scope } = queryAgentPaths(graph, '@Backend');
    assert.deepEqual(
      [rules, paths, scope],
      [['payments', 'specs'], ['**/*.sql', 'docs/specs/**', 'src/billing/**'], ['src/**']],
    );
    assert.deepEqual(queryAgentSkills(graph, 'nobody'), { agent: 'nobody', exists: false, kind: null, skills: [] });
    assert.deepEqual(queryAgentGuardrails(graph, 'backend').guardrails.map(Object.values), [
      ['no-secrets', true, ['checks.yaml']],
      ['may_merge', false, []],
      ['max_files', 40, []],
    ]);
    assert.deepEqual(queryTestCriteria(graph, 'ledger').criteria, [
      { spec: 'refunds', id: '1.10', status: null, test: 'LedgerTests' },
    ]);
    assert.deepEqual(Object.values(computeGraphCoverage(graph)).map(Object.values), [
      [1, 3],
      [1, 1],
      [1, 2],
      [0, 0],
    ]);
  });
});

describe("the agent graph's validation", () => {
  /**
   * Applies `changes` to the `SHOP` fixture, exports its graph, applies the result of `getLaterChanges`, and returns
   * the validation diagnostics as `file:line severity rule`.
   */
  function listDiagnostics(changes: object, getLaterChanges: (exportText: string) => object = () => ({})) {
    const omitDeletedFiles = (files) =>
      Object.fromEntries(Object.entries(files).filter(([, text]) => text !== undefined)) as typeof SHOP_PROJECT_FILES;
    const exportText = EXPORT_FORMATS.json.print(
      buildTestGraph(omitDeletedFiles({ ...SHOP_PROJECT_FILES, ...changes })),
    );
    const files = omitDeletedFiles({
      ...SHOP_PROJECT_FILES,
      ...changes,
      [EXPORT_FILE]: exportText,
      ...getLaterChanges(exportText),
    });
    const graph = buildTestGraph(files);
    return validateGraph(graph, {
      readFile: (file) => files[file],
      matchesAnyFile: createAnyFileMatcher(Object.keys(files)),
    })
      .map((diagnostic) => graph.project.locateDiagnostic(diagnostic))
      .map(({ file, line, rule, severity }) => `${file.split('/').at(-1)}:${line} ${severity} ${rule}`);
  }
  const editFile = (file: string, from: string | RegExp, to: string) => ({
    [file]: SHOP_PROJECT_FILES[file].replace(from, to),
  });
  const BACKEND = '.agents/backend.agent.yaml';
  const CONFIG = '.batuta/config.yaml';

  const CASES: [string, object, ...string[]][] = [
    ['nothing in a sound project', {}],
    [
      'a rule with no paths',
      editFile(CHOREOGRAPHY_PATH, '[docs/specs/**]', '[]'),
      'choreography.yaml:12 error graph-rule',
    ],
    ['a rule with no agents', editFile(CHOREOGRAPHY_PATH, '[backend]', ''), 'choreography.yaml:12 error graph-rule'],
    ['a critical rule with no gate', editFile(CONFIG, 'payments', 'specs'), 'choreography.yaml:12 error graph-rule'],
    ['a critical rule that is absent', editFile(CONFIG, 'payments', 'gone'), 'config.yaml:2 warning graph-reference'],
    [
      "a rule's unknown agent",
      editFile(CHOREOGRAPHY_PATH, '[backend]', '[bakend]'),
      'choreography.yaml:14 error graph-reference',
    ],
    [
      "a rule's unknown skill",
      editFile(CHOREOGRAPHY_PATH, 'review-schema', 'review-schema, x'),
      'choreography.yaml:9 error graph-reference',
    ],
    [
      'an agent in a file of another name',
      { '.agents/qa.agent.yaml': undefined, '.agents/test.agent.yaml': 'id: qa' },
      'choreography.yaml:18 error graph-reference',
    ],
    [
      "a manifest's unknown skill",
      editFile(BACKEND, 'run-tests', 'run-tests, x'),
      'backend.agent.yaml:4 warning graph-reference',
    ],
    [
      "a manifest's unknown specialist",
      editFile(BACKEND, 'sql', 'sql, x'),
      'backend.agent.yaml:5 warning graph-reference',
    ],
    ['a workflow that is gone', { '.github/workflows/checks.yaml': undefined }, 'config.yaml:3 error graph-reference'],
    ['a guardrail that nothing enforces', { 'scripts/scan.sh': 'true' }, 'config.yaml:3 warning graph-guardrail'],
    [
      'a type against the folder',
      editFile(CHOREOGRAPHY_PATH, 'type: domain', 'type: Operational'),
      'choreography.yaml:10 warning graph-entry',
    ],
    [
      'an unknown autonomy',
      editFile(CHOREOGRAPHY_PATH, 'activate,', 'activte,'),
      'choreography.yaml:8 warning graph-entry',
    ],
    ['a repeated id', { '.agents/specialists/qa.agent.yaml': 'id: qa' }, 'qa.agent.yaml:1 warning graph-repeated-id'],
    ['a glob that matches nothing', { 'db/schema.sql': undefined }, 'choreography.yaml:5 warning graph-glob'],
    [
      'nothing that a comment turns off',
      { 'db/schema.sql': undefined, ...editFile(CHOREOGRAPHY_PATH, "sql'", "sql' # batuta-disable-line") },
    ],
    [
      'orphans',
      { '.skills/a.skill.yaml': 'id: a', '.agents/b.agent.yaml': 'id: b' },
      'b.agent.yaml:1 warning graph-orphan',
      'a.skill.yaml:1 warning graph-orphan',
    ],
    [
      'no orphan in what is started another way',
      {
        '.skills/a.skill.yaml': 'activation: [cli]',
        '.agents/b.agent.yaml': 'id: b',
        '.agents/orchestrator.agent.yaml': 'routing: { area/x: b }',
      },
    ],
    [
      'only the fault in a broken manifest',
      editFile(BACKEND, 'name: Back end', 'name: "Back end'),
      'backend.agent.yaml:2 error yaml-syntax',
    ],
    [
      'a choreography with no rules',
      editFile(CHOREOGRAPHY_PATH, 'rules:', 'rulez:'),
      'choreography.yaml:1 error bad-value',
    ],
    [
      'a key that is nearly one that it reads',
      editFile(BACKEND, 'skills:', 'Skill:'),
      'backend.agent.yaml:4 error bad-value',
    ],
    [
      'a misspelt trigger',
      editFile(CHOREOGRAPHY_PATH, 'pull_request', 'pull-request'),
      'choreography.yaml:15 warning graph-rule',
    ],
    [
      'a key with two letters swapped',
      editFile(BACKEND, 'guardrails', 'guardrials'),
      'backend.agent.yaml:6 error bad-value',
    ],
    [
      "no slip in another tool's keys",
      { '.agents/qa.agent.yaml': 'id: qa\nscore: 5\npaths: [a]\nspills: 2\nkills: b' },
    ],
    [
      'a guardrail that says yes',
      editFile(BACKEND, 'secrets: true', 'secrets: yes'),
      'backend.agent.yaml:7 error bad-value',
    ],
    ['a ban set to 1', editFile(BACKEND, /\S+secrets: true/, 'no_merge: 1'), 'backend.agent.yaml:7 error bad-value'],
    [
      'a ban set to a map',
      editFile(BACKEND, /\S+secrets: true/, 'no_merge: { enabled: true }'),
      'backend.agent.yaml:7 error bad-value',
    ],
    [
      'a limit that is no number',
      editFile(BACKEND, /\S+secrets: true/, 'max_diff_files: 40 files'),
      'backend.agent.yaml:7 error bad-value',
    ],
    [
      'a guardrail with no space',
      editFile(BACKEND, /guardrails:[^]*/, 'guardrails: { a:true }'),
      'backend.agent.yaml:6 error bad-value',
    ],
    ['guardrails that are not indented', editFile(BACKEND, /\n {2}/g, '\n'), 'backend.agent.yaml:7 error bad-value'],
    [
      'paths that are not indented',
      editFile(BACKEND, /scope: .*/, 'scope:\npaths: [src/**]'),
      'backend.agent.yaml:4 error bad-value',
    ],
    [
      'skills inside the scope',
      editFile(BACKEND, /scope: .*\n/, 'scope:\n  paths: [src/**]\n  '),
      'backend.agent.yaml:5 error bad-value',
    ],
    [
      "an agent's skills on its rule",
      editFile(CHOREOGRAPHY_PATH, '    agents: [backend]', '    agents: [backend]\n    skills: [run-tests]'),
      'choreography.yaml:15 error bad-value',
    ],
    [
      'an item that is indented too far',
      editFile(CHOREOGRAPHY_PATH, "- '**/*.sql'", '  - db/*.sql'),
      'choreography.yaml:4 error bad-value',
    ],
    [
      'a folder that is not there',
      editFile('.batuta/config.yaml', 'graph:', 'graph:\n  specs_folder: doc/specs'),
      'config.yaml:2 error bad-value',
    ],
    ['an empty manifest', { [BACKEND]: '' }, 'backend.agent.yaml:1 error bad-value'],
    [
      'a section of the wrong shape',
      editFile(BACKEND, /scope: .*/, 'scope: [src]'),
      'backend.agent.yaml:3 error bad-value',
    ],
    [
      'a rule with no id',
      editFile(CHOREOGRAPHY_PATH, 'id: specs', 'name: specs'),
      'choreography.yaml:12 error bad-value',
    ],
  ];
  for (const [name, changes, ...expected] of CASES)
    it(`finds ${name}`, () => assert.deepEqual(listDiagnostics(changes), expected));

  it('finds that the choreography is missing', () =>
    assert.ok(listDiagnostics({ [CHOREOGRAPHY_PATH]: undefined }).includes('backend.agent.yaml:1 error graph-rule')));

  it('compares an export by its content', () => {
    const createExportEdit = (change) => (exportText) => ({
      [EXPORT_FILE]: JSON.stringify(change(JSON.parse(exportText))),
    });
    const laterEdits = [
      createExportEdit(({ edges, ...otherFields }) => ({
        generated_at: 'then',
        edges: edges.reverse(),
        ...otherFields,
      })),
      () => editFile(BACKEND, 'Back end', 'Server'),
      () => ({ [EXPORT_FILE]: undefined }),
      () => ({ [EXPORT_FILE]: '{"nodes":' }),
      createExportEdit((graph) => ({ ...graph, nodes: { ...graph.nodes, skills: [] } })),
    ];
    const [staleDiagnostics, invalidDiagnostics] = ['warning', 'error'].map((severity) => [
      `agent-graph.generated.json:1 ${severity} graph-export`,
    ]);
    assert.deepEqual(
      laterEdits.map((getLaterChanges) => listDiagnostics({}, getLaterChanges)),
      [[], staleDiagnostics, ['choreography.yaml:1 warning graph-export'], invalidDiagnostics, invalidDiagnostics],
    );
  });
});
