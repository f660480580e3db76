// Preloaded into the CLI through NODE_OPTIONS. It injects one fault before a step of a checkout update.
// INJECTED_FAULT is the JSON of an `InjectedFault`, which injected-faults.ts describes.
const childProcess = process.getBuiltinModule('node:child_process');
const fs = process.getBuiltinModule('node:fs');
const path = process.getBuiltinModule('node:path');

const { stepPattern, occurrence = 1, action, command } = JSON.parse(process.env.INJECTED_FAULT);
// Child processes, the watchdog included, run without faults.
delete process.env.NODE_OPTIONS;
const { appendFileSync } = fs;
let matchCount = 0;
let watchdog;

function recordStep(step) {
  if (!new RegExp(stepPattern).test(step) || ++matchCount !== occurrence) return;
  appendFileSync(path.join(process.env.MARKS, 'injected'), `${JSON.stringify(step)}\n`);
  if (action === 'run-command') return void childProcess.execSync(command, { stdio: 'pipe' });
  if (action === 'fail-write') throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
  if (action === 'kill-with-watchdog') watchdog.kill('SIGKILL');
  process.kill(process.pid, 'SIGKILL');
}

for (const name of ['renameSync', 'rmSync']) {
  const original = fs[name];
  fs[name] = (...args) => {
    if (watchdog) recordStep(`${name} ${args.filter((arg) => typeof arg === 'string').join(' ')}`);
    return original(...args);
  };
}

const { spawn } = childProcess;
childProcess.spawn = (program, args, options) => {
  if (watchdog) recordStep(`spawn ${program} ${args.join(' ')}`);
  const child = spawn(program, args, options);
  if (args.some((arg) => arg.endsWith('watchdog-checkout.js'))) watchdog = child;
  return child;
};
