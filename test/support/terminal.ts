import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { CLI_PATH, type Sandbox } from './sandbox';

// Python's standard library makes a real pseudo-terminal, on Linux and macOS alike.
const PTY_SCRIPT = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';
const OUTPUT_TIMEOUT_MS = 30_000;

let pythonPath: string | undefined;

/** Resolves the interpreter once, because `python3` can be a version manager's shim that is slow to start. */
function resolvePythonPath(): string {
  pythonPath ??= execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();
  return pythonPath;
}

/** Spawns the CLI with `args` in a pseudo-terminal, and returns functions that read its output and type input. */
export function spawnInTerminal(sandbox: Sandbox, ...args: string[]) {
  const env = { ...sandbox.env, TERM: 'xterm' };
  const child = spawn(resolvePythonPath(), ['-I', '-S', '-c', PTY_SCRIPT, process.execPath, CLI_PATH, ...args], {
    cwd: sandbox.root,
    env,
  });
  let screen = '';
  let consumedLength = 0;
  let isClosed = false;
  const done = once(child, 'close').then(([code]) => {
    isClosed = true;
    return code;
  });
  child.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
  const waitForOutput = async (pattern: RegExp) => {
    const hasMatch = () => pattern.test(screen.slice(consumedLength));
    const signal = AbortSignal.timeout(OUTPUT_TIMEOUT_MS);
    while (!hasMatch() && !isClosed && !signal.aborted)
      await Promise.race([once(child.stdout, 'data', { signal }), done]).catch(() => undefined);
    if (!hasMatch()) throw new Error(`The terminal never showed ${pattern}. It shows:\n${screen}`);
    consumedLength = screen.length;
  };
  return {
    waitForOutput,
    screen: () => screen,
    type: (keys: string) => child.stdin.write(keys),
    answer: (question: RegExp, text: string) => waitForOutput(question).then(() => child.stdin.write(`${text}\r`)),
    done,
  };
}
