// An ACP agent for tests, which never exits on its own. Its task holds a JSON list of steps. It logs each permission
// to $MARKS/log. A step is `{ ask: <tool call> }`, `{ say }`, `{ stopReason }`, `{ error }`, `{ exit }` or `{ hang }`.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const sessionId = 'only';
const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ kind, optionId: kind, name: kind }));
const pendingRequests = new Map();

async function prompt(text) {
  const steps = JSON.parse(/^```steps\n(.*)/m.exec(text)?.[1] ?? '[{ "say": "{\\"status\\":\\"done\\"}" }]');
  for (const [id, { ask, say, stopReason, error, exit, hang }] of steps.entries()) {
    if (say) {
      const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: say } };
      send({ method: 'session/update', params: { sessionId, update } });
    }
    if (ask) {
      const toolCall = { toolCallId: `call-${id}`, ...ask };
      send({ id, method: 'session/request_permission', params: { sessionId, toolCall, options } });
      const { outcome } = await new Promise((resolve) => pendingRequests.set(id, resolve));
      appendFileSync(`${process.env.MARKS}/log`, `${outcome.optionId}\n`);
    }
    if (hang) await new Promise(() => undefined);
    if (exit) process.exit(exit);
    if (error) return { error };
    if (stopReason) return { result: { stopReason } };
  }
  return { result: { stopReason: 'end_turn' } };
}

setInterval(() => undefined, 1000);
// The optional argument is a delay in milliseconds that simulates a real agent's startup.
if (process.argv[2]) await new Promise((resolve) => setTimeout(resolve, Number(process.argv[2])));
console.log('A banner, which is no message.');
createInterface(process.stdin).on('line', async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method === 'initialize') send({ id, result: { protocolVersion: 1 } });
  else if (method === 'session/new') send({ id, result: { sessionId } });
  else if (method === 'session/prompt') send({ id, ...(await prompt(params.prompt[0].text)) });
  else pendingRequests.get(id)?.(result);
});
