import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { readLines } from '../../src/system/runners/common/lines';

async function collectLines(chunks: Buffer[]) {
  const [stream, lines] = [Readable.from(chunks, { objectMode: false }), [] as string[]];
  readLines(stream, (line) => lines.push(line));
  await once(stream, 'end');
  return lines;
}

describe("the lines of an agent's output", () => {
  it('are whole however the bytes arrive, the last with no newline included', async () => {
    const bytes = [...Buffer.from('ação\n\nlast')].map((byte) => Buffer.of(byte));
    assert.deepEqual(await collectLines(bytes), ['ação', '', 'last']);
  });

  it('leave out one that is far too long, and go on after it', async () => {
    const oversizedChunks = Array<Buffer>(20).fill(Buffer.alloc(1e6, 'x'));
    const [placeholder, ...remainingLines] = await collectLines([...oversizedChunks, Buffer.from('x\nnext\n')]);
    assert.deepEqual([placeholder.slice(0, 99), remainingLines], ['[a line too long to read was left out]', ['next']]);
  });
});
