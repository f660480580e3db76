import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { isCommandAllowed } from '../../../src/core/agent/command-allowlist';
import { ChatHistory } from '../../../src/core/agent/history';
import {
  readFileFromLine,
  replaceInFile,
  searchFiles,
  writeFileText,
} from '../../../src/system/runners/vscode-lm/files';
import { Sandbox } from '../../support/sandbox';

describe('the allow-list', () => {
  const allowedCommands = ['npm test', 'make a && make b'];

  it('takes a command as written, or with plain arguments', () => {
    for (const commandLine of ['npm test', ' npm test -- --grep "a b" src/é.ts', 'make a && make b'])
      assert.ok(isCommandAllowed(commandLine, allowedCommands), commandLine);
  });

  it('takes nothing that a shell would make more of', () => {
    const suffixes = [
      's',
      '; x',
      ' && x',
      ' | x',
      ' & x',
      '\nx',
      ' $(x)',
      ' `x`',
      ' > x',
      ' <(x)',
      ' "$X"',
      ' %X%',
      ' \\',
      ' *',
    ];
    for (const commandLine of ['make a', 'X=1 npm test', ...suffixes.map((suffix) => `npm test${suffix}`)])
      assert.ok(!isCommandAllowed(commandLine, allowedCommands), commandLine);
  });
});

describe("a model's file tools", () => {
  it('keep the line ends and the byte order mark of a file', () => {
    const sandbox = new Sandbox({ whole: '\uFEFFa\r\nb\r\n', part: 'a\r\n(b)\r\n', mixed: 'a\r\nb\nc\nd\n' });
    writeFileText(sandbox.resolvePath('whole'), 'c\nd\n');
    replaceInFile(sandbox.resolvePath('part'), '\n(b)', '\nc');
    replaceInFile(sandbox.resolvePath('mixed'), 'b\nc', 'x\ny');
    assert.deepEqual(
      ['whole', 'part', 'mixed'].map((file) => sandbox.read(file)),
      ['\uFEFFc\r\nd\r\n', 'a\r\nc\r\n', 'a\r\nx\ny\nd\n'],
    );
  });

  it('say that a long line is cut, and show a match far along it', async () => {
    const sandbox = new Sandbox({ 'long.txt': `${'x'.repeat(50_000)}needle` });
    assert.match(readFileFromLine(sandbox.resolvePath('long.txt')), /This line is cut short/);
    assert.match(
      await searchFiles(sandbox.root, sandbox.root, 'needle', new AbortController().signal),
      /^long.txt:1: x+needle$/,
    );
  });
});

describe("a conversation's history", () => {
  const model = { count: (text: string) => Promise.resolve(text.length) };
  const createRound = (result: string, text = '') => ({ text, calls: [{ id: 'c', name: 'read', input: {}, result }] });

  it('gives up old results before new ones', async () => {
    const history = new ChatHistory(model, 1000);
    for (const letter of 'ab') await history.add(createRound(letter.repeat(600)));
    assert.deepEqual(
      history.rounds.map(({ calls }) => calls[0]!.result.slice(0, 5)),
      ['[Left', 'bbbbb'],
    );
  });

  it('remembers the earlier rounds after one that is too large', async () => {
    for (const largeRound of [createRound('r'.repeat(5000)), createRound('Written.', 't'.repeat(5000))]) {
      const history = new ChatHistory(model, 1000);
      await history.add(createRound('Written.', 'My plan.'));
      await history.add(largeRound);
      assert.deepEqual([history.rounds.length, history.rounds[0]!.text], [2, 'My plan.']);
    }
  });

  it('always fits, and always holds something of the last round', () =>
    fc.assert(
      fc.asyncProperty(
        fc.integer({ min: 200, max: 3000 }),
        fc.array(fc.tuple(fc.nat(5000), fc.nat(500))),
        async (maxTokens, sizes) => {
          const history = new ChatHistory(model, maxTokens);
          for (const [resultLength, textLength] of sizes) {
            await history.add(createRound('r'.repeat(resultLength), 't'.repeat(textLength)));
            assert.ok(history.tokens <= maxTokens && history.rounds.length > 0);
          }
        },
      ),
    ));
});
