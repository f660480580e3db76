import assert from 'node:assert/strict';
import fs from 'node:fs';
import { register } from 'tsx/esm/api';
import type { ChatModel } from '../../../src/core/agent/chat';
import type { RunnerConfig } from '../../../src/core/project/config';
import { Supervisor } from '../../../src/system/process/supervisor';
import { RUNNERS } from '../../../src/system/runners';
import type { AgentSession, TurnResult } from '../../../src/system/runners/common/session';
import { registerEditorModels } from '../../../src/system/runners/vscode-lm';
import { Sandbox } from '../../support/sandbox';

// The fake agent replies with the `message-N` words that it has received, and never ends a turn whose last word is
// `message-hang`. It appends to the marker file `started` at the start of each turn.
const FAKE_AGENT = `
import fs from 'node:fs';
import { createInterface } from 'node:readline';
const protocol = process.argv[2];
const print = (event) => console.log(JSON.stringify(event));
const mark = (name) => fs.appendFileSync(process.env.MARKS + '/' + name, 'set\\n');
const words = [];
function createReply(prompt) {
  words.push(...prompt.match(/message-\\w+/g));
  mark('started');
  return words.at(-1) === 'message-hang' ? undefined : { status: 'done', summary: [...new Set(words)].join(' ') };
}
mark('processes');
if (protocol.startsWith('acp')) {
  const send = (message) => print({ jsonrpc: '2.0', ...message });
  let promptId;
  createInterface(process.stdin).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    if (method === 'initialize') send({ id, result: { protocolVersion: 1 } });
    if (method === 'session/new') send({ id, result: { sessionId: 's' } });
    if (method === 'session/cancel' && protocol === 'acp') send({ id: promptId, result: { stopReason: 'cancelled' } });
    if (method !== 'session/prompt') return;
    promptId = id;
    const reply = createReply(params.prompt[0].text);
    if (!reply) return;
    const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: JSON.stringify(reply) } };
    send({ method: 'session/update', params: { sessionId: 's', update } });
    send({ id, result: { stopReason: 'end_turn' } });
  });
} else {
  const reply = createReply(fs.readFileSync(0, 'utf8'));
  if (!reply) setInterval(() => undefined, 1000);
  else if (protocol === 'command') fs.writeFileSync(process.env.BATUTA_RESULT, JSON.stringify(reply));
  else if (protocol === 'claude') print({ type: 'result', subtype: 'success', is_error: false, structured_output: reply });
  else {
    print({ type: 'item.completed', item: { id: 'i', type: 'agent_message', text: JSON.stringify(reply) } });
    print({ type: 'turn.completed', usage: { input_tokens: 1, cached_input_tokens: 0, output_tokens: 1 } });
  }
}
`;

function createFakeModel(sandbox: Sandbox): ChatModel {
  return {
    name: 'Fake',
    aliases: ['fake'],
    maxInputTokens: 100_000,
    count: (text) => Promise.resolve(text.length),
    send({ prompt }, signal, onChunk) {
      const words = prompt.match(/message-\w+/g)!;
      sandbox.appendMarker('started');
      onChunk();
      const text = JSON.stringify({ status: 'done', summary: [...new Set(words)].join(' ') });
      if (words.at(-1) !== 'message-hang') return Promise.resolve({ text, calls: [] });
      return new Promise((resolve) => signal.addEventListener('abort', () => resolve({ error: 'Cancelled.' })));
    },
  };
}

const getSummary = (result: TurnResult) => ('value' in result ? result.value.summary : result);

describe('an agent session', () => {
  let sandbox: Sandbox;
  let supervisor: Supervisor;
  let session: AgentSession;

  function startSession(type: RunnerConfig['type'], protocol: string = type): void {
    sandbox = new Sandbox({ 'agent.mjs': FAKE_AGENT });
    supervisor = new Supervisor(sandbox.temporaryDirectory, 'test');
    if (type === 'vscode-lm') registerEditorModels(() => Promise.resolve([createFakeModel(sandbox)]));
    session = RUNNERS[type].startSession({
      config: { type, command: [process.execPath, sandbox.resolvePath('agent.mjs'), protocol] },
      access: 'write',
      outputs: [],
      allowedCommands: [],
      workingDirectory: sandbox.root,
      projectRoot: sandbox.root,
      tempDirectory: fs.mkdtempSync(`${sandbox.temporaryDirectory}/temp-`),
      signal: new AbortController().signal,
      log: { writeLine() {}, writeHeading() {}, tail: '', lastLine: '' },
      requestPermission: () => Promise.resolve(false),
      runProcess: (command, options) =>
        supervisor.run({
          signal: new AbortController().signal,
          ...options,
          command,
          cwd: sandbox.root,
          env: { ...sandbox.env, ...options?.env },
          log: { follow: (stream) => stream.resume() },
        }),
    });
  }

  async function interruptHangingTurn(): Promise<TurnResult> {
    const result = session.sendMessage('message-hang');
    await sandbox.waitForMarker('started');
    await session.interruptTurn();
    return result;
  }

  // Two runners load their modules with `import()`, which the CommonJS hook does not cover.
  before(() => void register());

  afterEach(async () => {
    await session.close();
    supervisor.close();
  });

  for (const type of ['claude', 'codex', 'acp', 'vscode-lm', 'command'] as const) {
    it(`of ${type} runs a second turn that knows the first`, async () => {
      startSession(type);
      assert.equal(getSummary(await session.sendMessage('message-1')), 'message-1');
      assert.equal(getSummary(await session.sendMessage('message-2')), 'message-1 message-2');
    });

    it(`of ${type} continues after an interrupted turn`, async () => {
      startSession(type);
      assert.deepEqual(await interruptHangingTurn(), { isInterrupted: true });
      assert.equal(getSummary(await session.sendMessage('message-2')), 'message-hang message-2');
    });
  }

  it('keeps the process of an ACP agent that cancels its prompt', async () => {
    startSession('acp');
    await interruptHangingTurn();
    await session.sendMessage('message-2');
    assert.equal(sandbox.readMarkerLines('processes').length, 1);
  });

  it('replaces the process of an ACP agent that ignores the cancellation', async () => {
    startSession('acp', 'acp-without-cancel');
    assert.deepEqual(await interruptHangingTurn(), { isInterrupted: true });
    assert.equal(getSummary(await session.sendMessage('message-2')), 'message-hang message-2');
    assert.equal(sandbox.readMarkerLines('processes').length, 2);
  });

  it("emits the agent's text, usage and heartbeats", async () => {
    startSession('codex');
    const eventNames = new Set<string>();
    for (const name of ['activity', 'heartbeat', 'text'] as const) session.events.on(name, () => eventNames.add(name));
    await session.sendMessage('message-1');
    assert.deepEqual([...eventNames].sort(), ['activity', 'heartbeat', 'text']);
  });

  it('rejects a message during a turn and after close, which interrupts the turn', async () => {
    startSession('command');
    const result = session.sendMessage('message-hang');
    await assert.rejects(session.sendMessage('message-2'), /a turn is running/);
    await session.close();
    assert.deepEqual(await result, { isInterrupted: true });
    await assert.rejects(session.sendMessage('message-2'), /the session is closed/);
  });
});
