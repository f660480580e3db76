import assert from 'node:assert/strict';
import { buildGraph } from '../../../src/core/graph/project-resources';
import { compileGlob } from '../../../src/core/graph/glob';
import { lintFile } from '../../../src/core/lint/lint';
import { CONFIG_FILE } from '../../../src/core/project/config';
import { YamlFile } from '../../../src/core/base/yaml';
import { compileWorkflow } from '../../../src/core/compiler/compile';
import { convertValue } from '../../../src/core/plan/value';
import { CHOREOGRAPHY_PATH } from '../../support/choreography';
import { MAIN_WORKFLOW_PATH, createInMemoryProject, formatWorkflowYaml } from '../../support/in-memory';

const repeatLines = (count: number, createLine: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => createLine(i)).join('');
const createNestedList = (depth: number, inner = '') => '['.repeat(depth) + inner + ']'.repeat(depth);
const ALIAS_BOMB = `l0: &l0 []\n${repeatLines(12, (i) => `l${i + 1}: &l${i + 1} [${`*l${i},`.repeat(9)}]\n`)}`;

function assertOnlyLimit(diagnostics, message: RegExp) {
  assert.deepEqual(
    diagnostics.map(({ rule }) => rule),
    ['limit'],
  );
  assert.match(diagnostics[0].message, message);
}

describe('the size limits', () => {
  const cases: [string, string, RegExp][] = [
    ['aliases of empty lists', ALIAS_BOMB, /aliases written out/],
    ['aliases of a long text', `a: &a ${'x'.repeat(10_000)}\nb: [${'*a,'.repeat(500)}]`, /aliases written out/],
    [
      'merges of merges',
      `l0: &l0 {a: 1}\n${repeatLines(40, (i) => `l${i + 1}: &l${i + 1} {<<: [*l${i}, *l${i}]}\n`)}`,
      /aliases written out/,
    ],
    ['many aliases', `a: &a 1\nb: [${'*a,'.repeat(10_001)}]`, /10000 aliases/],
    ['deep lists', createNestedList(100_000), /200 levels/],
    ['depth made of aliases', `a: &a ${createNestedList(150)}\nb: ${createNestedList(150, '*a')}`, /200 levels/],
    ['many keys', repeatLines(11_000, (i) => `k${i}: 1\n`), /10000 keys/],
    ['many lists', `[${'[],'.repeat(100_001)}]`, /100000 lists/],
    ['many tokens', `a:${'\n'.repeat(800_000)}`, /tokens/],
  ];
  for (const [caseName, text, message] of cases)
    it(`refuse ${caseName}`, () => assertOnlyLimit([new YamlFile('a.yaml', text).syntaxError], message));

  it('let ordinary aliases and merges be', () => {
    const { data } = new YamlFile('a.yaml', 'a: &a { x: 1 }\nb: { <<: *a, y: 2 }\nc: *a');
    assert.deepEqual(data, { a: { x: 1 }, b: { x: 1, y: 2 }, c: { x: 1 } });
  });

  it('keep an alias bomb from the translator, the config and the graph', () => {
    const aiosText = `${ALIAS_BOMB}sequence: [{ agent: dev, notes: *l12 }]`;
    assertOnlyLimit(lintFile(createInMemoryProject({ [MAIN_WORKFLOW_PATH]: aiosText }), MAIN_WORKFLOW_PATH), /aliases/);
    assertOnlyLimit(
      createInMemoryProject({ [CONFIG_FILE]: `${ALIAS_BOMB}isolation: *l12` }).configDiagnostics,
      /aliases/,
    );
    assertOnlyLimit(
      buildGraph(createInMemoryProject({ [CHOREOGRAPHY_PATH]: `${ALIAS_BOMB}rules: *l12` })).sources.readErrors,
      /aliases/,
    );
  });

  it('refuse too many AIOS steps, and too long a chain of calls', () => {
    assertOnlyLimit(
      lintFile(
        createInMemoryProject({ [MAIN_WORKFLOW_PATH]: `sequence:\n${'- agent: dev\n'.repeat(501)}` }),
        MAIN_WORKFLOW_PATH,
      ),
      /501 steps/,
    );
    const files = { [MAIN_WORKFLOW_PATH]: formatWorkflowYaml([{ workflow: 'w0' }]) };
    for (let i = 0; i < 60; i++)
      files[`.aios-core/workflows/w${i}.yaml`] = formatWorkflowYaml([{ workflow: `w${i + 1}` }]);
    assertOnlyLimit(compileWorkflow(createInMemoryProject(files), MAIN_WORKFLOW_PATH).diagnostics, /50 levels/);
  });

  it('refuse a JSON value that nests too deeply', () => {
    assert.ok('value' in convertValue(createNestedList(200), 'json'));
    assert.deepEqual(convertValue(createNestedList(50_000), 'json'), {
      error: 'nests deeper than the limit of 200 levels',
    });
  });

  it("refuse many wildcards in the config, and match them in a choreography's glob", () => {
    const glob = `${'*a'.repeat(30)}*b*a`;
    assertOnlyLimit(
      createInMemoryProject({ [CONFIG_FILE]: `board: { docs: '${glob}' }` }).configDiagnostics,
      /wildcards/,
    );
    assert.ok(compileGlob(glob).test(`${'a'.repeat(100)}ba`));
    assert.ok(!compileGlob(glob).test(`b${'a'.repeat(100)}`));
  });
});
