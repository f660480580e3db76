import { spawn } from 'node:child_process';
import { waitUntil } from '../wait-until';
import { START_TIMEOUT_MS } from './backend';
import type { Command } from './programs';

export interface ServerProcess {
  url: string;
  stop(): Promise<void>;
}

/** Starts code-server, and resolves once it listens. */
export async function startServer([program, ...args]: Command, env: Record<string, string>): Promise<ServerProcess> {
  // A separate process group, so that one signal also terminates the extension host and other child processes.
  const child = spawn(program, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  let hasExited = false;
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  child.on('error', (error) => (output += error.message));
  child.on('close', () => (hasExited = true));

  const killProcessGroup = (): void => {
    try {
      if (child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // The whole group has already ended.
    }
  };
  // Ctrl-C does not reach another group, and Node runs no exit handler when a signal ends it.
  const exitOnSignal = (): never => process.exit(1);
  process
    .prependListener('exit', killProcessGroup)
    .on('SIGINT', exitOnSignal)
    .on('SIGTERM', exitOnSignal)
    .on('SIGHUP', exitOnSignal);
  const stop = async (): Promise<void> => {
    process
      .off('exit', killProcessGroup)
      .off('SIGINT', exitOnSignal)
      .off('SIGTERM', exitOnSignal)
      .off('SIGHUP', exitOnSignal);
    killProcessGroup();
    await waitUntil('code-server to end', () => hasExited);
  };

  try {
    const findServerUrl = (): string | undefined => {
      if (hasExited) throw new Error(`code-server ended before it listened:\n${output}`);
      return /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(output)?.[1];
    };
    return { url: await waitUntil('code-server to listen', findServerUrl, START_TIMEOUT_MS), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
