import { type ChildProcess, spawn } from 'node:child_process';
import { join } from 'node:path';

/** A shell waits for stdin to close, so that Node starts only when the script has work to do. */
const WAIT_COMMAND = process.platform === 'win32' ? [] : ['/bin/sh', '-c', 'read -r _; exec "$@"', 'sh'];

/**
 * Starts the bundled `script`, which acts once its stdin closes: when the caller closes it, or when this process dies.
 * It has a process group of its own, and `env` must lack the owner's process tag, so that killing this process spares
 * it.
 */
export function startWatchdog(
  script: string,
  args: string[],
  env: NodeJS.ProcessEnv = { PATH: process.env.PATH, SystemRoot: process.env.SystemRoot },
): ChildProcess {
  const [program = '', ...programArgs] = [...WAIT_COMMAND, process.execPath, join(__dirname, script), ...args];
  const watchdog = spawn(program, programArgs, {
    env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    windowsHide: true,
  });
  // If the watchdog is killed, the next command that needs its work does it.
  watchdog.stdin.on('error', () => undefined);
  watchdog.unref();
  return watchdog;
}
