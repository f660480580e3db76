import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { isMap, isScalar, isSeq, parseDocument, visit } from 'yaml';
import { YamlFile } from '../../../src/core/base/yaml';
import { generateMutatedText } from '../../support/mutation';
import { REPOSITORY_ROOT } from '../../support/sandbox';

const SYNTAX_SAMPLE = `# A comment with ] and | in it
plain: 1.10 # as typed
empty:
list:
  - 007
  -
  - key: "quoted" # }
  - [a, { b: , c }, d: e, 'it''s', ] # ]
literal: | # header
  one

  two
folded: >-
  three
last: { x: [1, 2] }
`;
const EDGE_CASES = [
  'a: 1e999',
  ' ---',
  'a: >2\n    ',
  'a: |+\n\n  ',
  '\ta',
  '...\na: 1',
  '\n\uFEFF',
  '1.0: a',
  's:\n- [a] b: c',
  'a: [\n  b\n]',
  '{ __proto__: a, constructor: b }',
  'a: 1\na: 2',
  'a: 1\n---\nb: 2',
  '[~, Null, TRUE, no, 0x1F, 0o7, -.5, +1e3, .inf, .NaN, 1_000, "1", -]',
];
const workflowsDirectory = path.join(REPOSITORY_ROOT, 'templates/workflows');
const SAMPLES = fs
  .readdirSync(workflowsDirectory)
  .map((name) => fs.readFileSync(path.join(workflowsDirectory, name), 'utf8'));

/** Compares the data and source ranges of a `YamlFile` with those of `parseDocument`. */
function assertMatchesDocument(text: string) {
  const [file, document] = [new YamlFile('a.yaml', text), parseDocument(text, { merge: true, logLevel: 'error' })];
  visit(document, {
    Scalar: (part, node) => void (part === 'key' && typeof node.value === 'number' && (node.value = node.source)),
  });
  if (document.errors.length > 0) return assert.ok(file.syntaxError, 'A broken file was accepted.');
  if (file.syntaxError) return assert.match(text, /[*!]|<</);
  assert.deepEqual(file.data, document.toJS() ?? undefined);
  const compareNode = (node, keyPath, part) => {
    const { start, end } = file.getRange(keyPath, part);
    assert.equal(start, node.range[0]);
    assert.match(text.slice(Math.min(end, node.range[1]), Math.max(end, node.range[1])), /^(\s|#[^\n]*)*$/);
    if (isScalar(node) && typeof node.value === 'number' && !part)
      assert.equal(file.getScalarText(keyPath, 0), node.source);
    if (isSeq(node)) node.items.forEach((item, i) => compareNode(item, [...keyPath, i], undefined));
    for (const { key, value } of isMap(node) && !part ? node.items : []) {
      if (!isScalar(key) || typeof key.value !== 'string') continue;
      compareNode(key, [...keyPath, key.value], 'key');
      if (value) compareNode(value, [...keyPath, key.value], undefined);
    }
  };
  if (file.data !== undefined) compareNode(document.contents, [], undefined);
}

describe('a YAML file', () => {
  it('has the data and source ranges of the YAML document', () => {
    for (const text of [SYNTAX_SAMPLE, SYNTAX_SAMPLE.replaceAll('\n', '\r\n'), ...EDGE_CASES, ...SAMPLES])
      assertMatchesDocument(text);
  });

  it('keeps a key that looks like a number as it was typed', () =>
    assert.deepEqual(new YamlFile('a.yaml', '1.10: a\n010: b').data, { '1.10': 'a', '010': 'b' }));

  it('places a merged value where it is written', () => {
    const text = 'a: &a { x: one }\nb: &b { <<: *a, y: two }\nc:\n  <<: [*b, { z: three }]\n  y: four';
    const getSourceText = (key: string) => {
      const { start, end } = new YamlFile('a.yaml', text).getRange(['c', key]);
      return text.slice(start, end);
    };
    assert.deepEqual(['x', 'y', 'z'].map(getSourceText), ['one', 'four', 'three']);
  });

  it('has them after slips of the keyboard too', () =>
    fc.assert(
      fc.property(
        generateMutatedText(SYNTAX_SAMPLE, SYNTAX_SAMPLE.replaceAll('\n', '\r\n'), SAMPLES[0]),
        assertMatchesDocument,
      ),
      {
        seed: 11,
        numRuns: 500 * Number(process.env.FUZZ ?? 1),
      },
    ));
});
