// The minimal Node baseline for running a command repeatedly: node spawn-loop.mjs <count> <command as JSON>.
import { spawn } from 'node:child_process';
import { once } from 'node:events';

const [count, command] = process.argv.slice(2).map((text) => JSON.parse(text));
const shell = typeof command === 'string';
const [program, ...args] = shell ? [command] : command;

let succeeded = 0;
const start = performance.now();
for (let i = 0; i < count; i++) {
  const [code] = await once(spawn(program, args, { shell, stdio: 'ignore' }), 'close');
  if (code === 0) succeeded++;
}
console.log(JSON.stringify({ runMs: performance.now() - start, succeeded }));
