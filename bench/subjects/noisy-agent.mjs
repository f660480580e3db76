// An agent that prints as fast as it is read: noisy-agent.mjs <command | claude> <rounds>. A round is over 10 kB.
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';

const [format, roundCount] = process.argv.slice(2);

const generateLines = (count) => 'compiling src/módulo.ts: nothing to report here ✔\n'.repeat(count);
const [assistantText, toolOutput] = [generateLines(40), generateLines(150)];
const formatEvent = (type, id, block) =>
  `${JSON.stringify({ type, message: { id, content: [block], usage: { input_tokens: 1 } } })}\n`;

function formatRound(n) {
  const text = `${assistantText}round ${n} used ${process.env.DEPLOY_TOKEN}\n`;
  if (format === 'command') return toolOutput + text;
  return (
    formatEvent('assistant', `msg_${n}`, { type: 'text', text }) +
    formatEvent('assistant', `msg_${n}`, {
      type: 'tool_use',
      id: `call_${n}`,
      name: 'Bash',
      input: { command: `make ${n}` },
    }) +
    formatEvent('user', undefined, { type: 'tool_result', tool_use_id: `call_${n}`, content: toolOutput })
  );
}

let byteCount = 0;
for (let n = 0; n < Number(roundCount); n++) {
  const text = formatRound(n);
  byteCount += Buffer.byteLength(text);
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}
if (format === 'claude') console.log(JSON.stringify({ type: 'result', structured_output: { status: 'done' } }));
appendFileSync(`${process.env.MARKS}/bytes`, `${byteCount}\n`);
appendFileSync(`${process.env.MARKS}/owners`, `${process.ppid}\n`);
