import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createTempDirectory } from './temp-directory';

export const PROCESS_TIMEOUT_MS = 60_000;
/** The value of a metric that cannot be measured for a program. */
export const UNMEASURED = NaN;
const PROBE_PATH = path.join(__dirname, 'probe.cjs');
/** Only PATH and what BENCH_INHERIT names, since a variable such as NODE_EXTRA_CA_CERTS slows every start. */
const INHERITED_ENV = Object.fromEntries(
  ['PATH', ...(process.env.BENCH_INHERIT?.split(',') ?? [])].map((name) => [name, process.env[name]]),
);

export interface ProcessOptions {
  /** Whether the program is a native binary, into which the probe cannot be preloaded. */
  native?: boolean;
  /** The script or native program, and its arguments. */
  args: string[];
  cwd: string;
  env?: Record<string, string>;
  /** The expected exit code, 0 by default. A linter that reports findings exits with another code. */
  exitCode?: number;
  /** Sends stdout through a file, for a program that exits before a pipe has drained. */
  viaFile?: boolean;
}

export interface ProcessResult {
  stdout: string;
  stderr: string;
  /** In milliseconds since the epoch. */
  startedAt: number;
  wallMs: number;
  peakMB: number;
  /** When the last sync through node:fs completed, in milliseconds since the epoch. */
  syncedAt?: number;
}

/** Runs a process, under the `tracer` command if given. Returns `undefined` on timeout, and throws if it fails. */
export function runProcess(options: ProcessOptions, tracer: string[] = []): ProcessResult | undefined {
  const { native, args, cwd, env, exitCode = 0, viaFile } = options;
  const directory = createTempDirectory();
  const [probeFile, stdoutFile] = [path.join(directory, 'probe.json'), path.join(directory, 'stdout')];
  const output = viaFile ? fs.openSync(stdoutFile, 'w') : 'pipe';
  const [program, ...programArgs] = [
    ...tracer,
    ...(native ? [] : [process.execPath, '--require', PROBE_PATH]),
    ...args,
  ];
  const [startedAt, start] = [Date.now(), performance.now()];
  const { error, status, signal, stdout, stderr } = spawnSync(program!, programArgs, {
    cwd,
    env: { ...INHERITED_ENV, ...env, BENCH_PROBE: probeFile },
    stdio: ['ignore', output, 'pipe'],
    encoding: 'utf8',
    maxBuffer: Infinity,
    timeout: PROCESS_TIMEOUT_MS,
    // Unlike SIGKILL, SIGTERM lets the tracer forward the signal.
    killSignal: tracer.length > 0 ? 'SIGTERM' : 'SIGKILL',
  });
  const wallMs = performance.now() - start;
  if (output !== 'pipe') fs.closeSync(output);
  if ((error as NodeJS.ErrnoException | undefined)?.code === 'ETIMEDOUT') return undefined;
  if (error) throw error;
  if (status !== exitCode) throw new Error(`${args[0]} ended with ${status ?? signal}:\n${stderr.slice(-2000)}`);
  const probeMetrics = native ? { peakMB: UNMEASURED } : JSON.parse(fs.readFileSync(probeFile, 'utf8'));
  return { stdout: viaFile ? fs.readFileSync(stdoutFile, 'utf8') : stdout, stderr, startedAt, wallMs, ...probeMetrics };
}
