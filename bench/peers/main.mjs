// One run of a peer: node main.mjs <adapter> <options as JSON> <shape> <its argument as JSON>.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeSync } from 'node:fs';

const [adapter, options, shape, argument] = process.argv.slice(2);
const engine = await (await import(`./${adapter}.mjs`)).createEngine(JSON.parse(options));

let stages = 0;
const withStageCount =
  (task) =>
  async (...args) => {
    const result = await task(...args);
    stages++;
    return result;
  };
const createRange = (length) => Array.from({ length }, (_, i) => i);
const increment = withStageCount((n) => n + 1);

async function execute([program, ...args]) {
  const [code] = await once(spawn(program, args, { stdio: 'ignore' }), 'close');
  assert.equal(code, 0);
}

/** Each shape builds a workflow, and returns a function that runs it and returns its result. */
const shapes = {
  chain: (length) => engine.chain(createRange(length).map(() => increment)),
  fanOut: (width) =>
    engine.fanOut(
      createRange(width),
      increment,
      withStageCount((results) => results.length),
    ),
  branches: (branches) =>
    engine.branches(branches.map((commands) => commands.map((command) => withStageCount(() => execute(command))))),
};

const invoke = shapes[shape](JSON.parse(argument));
const start = performance.now();
const result = await invoke();
writeSync(1, JSON.stringify({ runMs: performance.now() - start, stages, result }));
// A timer that the engine left behind should not count against it.
process.exit(0);
