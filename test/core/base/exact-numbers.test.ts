import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { parseReply } from '../../../src/core/agent/reply';
import { toCanonicalJson } from '../../../src/core/base/canonical-json';
import { parseExactJson } from '../../../src/core/base/exact-json';
import { compileExpression, evaluateExpression } from '../../../src/core/plan/expression';
import { convertValue, type Value, type ValueMap, stringifyValue } from '../../../src/core/plan/value';
import { decodeMessage, encodeMessage } from '../../../src/protocol/wire';

const RECORD = '{"id":9007199254740993,"list":[18446744073709551615,1e999,-1e-999],"ratio":0.1234567890123456789012}';

/** Evaluates the expression `source`, and returns its value as text or its error message. */
function evaluateToText(source: string): string {
  const values = parseExactJson(
    `{"record":${RECORD},"text":"9007199254740993","one":1,"factor":94906267,"even":1234567890123456800}`,
  ) as ValueMap;
  const expression = compileExpression(source, { file: '', start: 0, end: 0 }, false);
  assert.ok('source' in expression, source);
  const result = evaluateExpression(expression, (name) => values[name]);
  return 'value' in result ? stringifyValue(result.value) : result.error;
}

describe('a number that a double would change', () => {
  it('survives serialization, a copy to another thread and a message to a webview', () => {
    const value = parseExactJson(RECORD) as ValueMap;
    assert.equal(JSON.stringify(value), RECORD);
    assert.equal(toCanonicalJson(value), RECORD);
    assert.equal(stringifyValue(structuredClone(value)), RECORD);
    assert.equal(stringifyValue(decodeMessage(encodeMessage(value)) as Value), RECORD);
  });

  it('keeps its digits as a number output, and other numbers stay doubles', () => {
    const integers = fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n }).map(String);
    const property = fc.property(integers, fc.double({ noNaN: true, noDefaultInfinity: true }), (integer, double) => {
      assert.equal(JSON.stringify(convertValue(integer, 'number')), `{"value":${integer}}`);
      assert.equal(JSON.stringify(convertValue(`[${integer}]`, 'json')), `{"value":[${integer}]}`);
      assert.deepEqual(parseExactJson(JSON.stringify([double])), [double + 0]);
    });
    fc.assert(property, { seed: 20, numRuns: 300 });
    assert.deepEqual(parseExactJson('[1.50000000000000000000, 1e3, "9007199254740993"]'), [
      1.5,
      1000,
      '9007199254740993',
    ]);
  });

  it('is exact in an expression, or is an error', () => {
    const expectedResults = {
      record: RECORD,
      'record.id + 1': '9007199254740994',
      'record.id + one + one': '9007199254740995',
      'text + 2': '9007199254740995',
      'record.id == 9007199254740992': 'false',
      'text == 9007199254740993': 'true',
      'even == 1234567890123456800': 'true',
      'record.ratio > 0.1 && 1 > record.ratio': 'true',
      'record.ratio * 2': '0.24691357802469135',
      'string(record.ratio)': '0.1234567890123456789012',
      '0.1234567890123456789012': '0.1234567890123456789012',
      'int(factor) * int(factor)': '9007199515875289',
      '18446744073709551615u': '18446744073709551615',
    };
    for (const [source, expected] of Object.entries(expectedResults))
      assert.equal(evaluateToText(source), expected, source);
    assert.match(evaluateToText('factor * factor'), /may be rounded/);
  });

  it("is exact in an agent's reply, unless the runner has parsed it", () => {
    const text = `{"status":"done","outputs":{"record":${RECORD}}}`;
    const reply = parseReply(text);
    assert.equal('value' in reply && stringifyValue(reply.value.outputs.record), RECORD);
    const roundedReply = parseReply(JSON.parse(text), { mayBeRounded: true });
    assert.match('error' in roundedReply ? roundedReply.error : '', /"record" has an integer above 2\^53/);
  });
});
