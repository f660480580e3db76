import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { spawn as crossSpawn } from 'cross-spawn';
import type { ShellCommand } from '../../core/plan/plan';
import { getSystemErrorCode } from '../fs/text';
import { killChild, killTaggedProcesses, getProcessTag, mayHaveChildren, terminateDetachedProcesses } from './kill';
import { OutputPipes } from './output-pipes';
import { ABORTED_RESULT, type ProcessResult } from './process-result';
import { ProcessRegistry } from './process-registry';
import { addCliToPath } from './cli-command';
import { startWatchdog } from './watchdog';

/** How long a process has to clean up after SIGTERM. */
const TERMINATION_TIMEOUT_MS = 2000;

export interface LaunchRequest {
  command: ShellCommand;
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The whole input, as text or a file descriptor, or a callback that receives the stdin stream. */
  stdin?: string | number | ((stream: Writable) => void);
  signal: AbortSignal;
  /** Receives the process's output streams. */
  log: { follow: (stream: Readable) => void };
  /**
   * Receives the streams of a program that replies on stdout. Its stdout is then separate from stderr, and is not
   * logged.
   */
  listen?: (stdout: Readable, stderr: Readable) => void;
  /** Called for each chunk of output. */
  onOutput?: () => void;
}

export type LaunchOptions = Partial<Omit<LaunchRequest, 'command' | 'cwd' | 'log'>>;

interface SpawnedProcess {
  child: ChildProcess;
  exited: Promise<ProcessResult>;
  outputStreams: Readable[];
}

/**
 * Spawns a run's processes, and ensures that none outlives its stage or the process that owns the run. `session` is
 * that owner's id.
 */
export class Supervisor {
  /** Created on the first launch. If this process dies, the watchdog kills the process groups in the registry. */
  private crashGuard?: { watchdog: ChildProcess; registry: ProcessRegistry };
  private launchCount = 0;
  private readonly pipes = new OutputPipes();
  // VS Code sets this variable for its helper processes. It would make an Electron app that a stage starts run as plain
  // Node.
  private readonly env = addCliToPath({ ...process.env, ELECTRON_RUN_AS_NODE: undefined });

  constructor(
    private readonly registryDirectory: string,
    private readonly session: string,
  ) {}

  /** Resolves once the process and all its descendants have exited. */
  async run(request: LaunchRequest): Promise<ProcessResult> {
    const { stdin, signal, onOutput } = request;
    if (signal.aborted) return ABORTED_RESULT;
    const { registry } = (this.crashGuard ??= {
      registry: new ProcessRegistry(this.registryDirectory, this.session),
      watchdog: startWatchdog('watchdog.js', [this.registryDirectory, this.session]),
    });
    // Tags are matched as substrings, so the final "." keeps launch 1 from matching launch 10.
    const [tagName, tagValue] = [getProcessTag(this.session), `${++this.launchCount}.`];
    const { child, exited, outputStreams } = this.spawnProcess(request, { [tagName]: tagValue });
    const { pid } = child;
    if (pid === undefined) return exited;

    const unregisterProcess = registry.register(pid);
    const closed = Promise.all([
      exited,
      ...outputStreams.map((stream) => new Promise((resolve) => stream.once('close', resolve))),
    ]);
    for (const stream of outputStreams) {
      if (onOutput) stream.on('data', onOutput);
      // Otherwise Node would first shut down the socket's unused writable side.
      stream.on('end', () => stream.destroy());
    }
    // A program may exit without reading its input.
    const input = child.stdin?.on('error', () => undefined);
    if (typeof stdin === 'string') input?.end(stdin);
    if (typeof stdin === 'function' && input) stdin(input);
    let termination: Promise<void> | undefined;
    const terminate = (): void => {
      killChild(child, 'SIGTERM');
      const detachedTermination = terminateDetachedProcesses(`${tagName}=${tagValue}`, pid);
      termination = waitWithTimeout(Promise.allSettled([detachedTermination, closed])).then(() =>
        killChild(child, 'SIGKILL'),
      );
    };
    signal.addEventListener('abort', terminate);
    const result = await exited;
    signal.removeEventListener('abort', terminate);
    await termination;
    if (mayHaveChildren(pid)) {
      killChild(child, 'SIGKILL');
      await killTaggedProcesses(`${tagName}=${tagValue}`);
    }
    unregisterProcess();
    if (!outputStreams.every((stream) => stream.readableEnded)) await waitWithTimeout(closed);
    for (const stream of outputStreams) stream.destroy();
    return { ...result, isAborted: termination !== undefined };
  }

  /** Closes the watchdog's stdin, after which it kills any remaining process and exits. */
  close(): void {
    this.pipes.close();
    this.crashGuard?.registry.close();
    this.crashGuard?.watchdog.stdin?.end();
  }

  private spawnProcess(
    { command, cwd, env, stdin, log, listen }: LaunchRequest,
    tagEnv: NodeJS.ProcessEnv,
  ): SpawnedProcess {
    const input = typeof stdin === 'number' ? stdin : stdin === undefined ? 'ignore' : 'pipe';
    const pipe = listen ? undefined : this.pipes.acquire();
    let child: ChildProcess;
    let exited: SpawnedProcess['exited'];
    const outputStreams: Readable[] = [];
    try {
      child = spawnCommand(command, {
        cwd,
        env: { ...this.env, ...env, ...tagEnv },
        stdio: [input, pipe?.writeFd ?? 'pipe', pipe?.writeFd ?? 'pipe'],
        detached: process.platform !== 'win32',
        windowsHide: true,
      });
      exited = waitForExit(child, command);
    } finally {
      // Resumed, so that the pipe is read to EOF even if the spawn failed.
      if (pipe) outputStreams.push(pipe.openReader().resume());
    }
    const { pid, stdout, stderr } = child;
    if (pid !== undefined && stdout && stderr) {
      outputStreams.push(stdout, stderr);
      listen?.(stdout, stderr);
    }
    for (const stream of outputStreams) if (!listen || stream === stderr) log.follow(stream);
    return { child, exited, outputStreams };
  }
}

function spawnCommand(command: ShellCommand, options: SpawnOptions): ChildProcess {
  if (typeof command === 'string') return spawn(command, { ...options, shell: true });
  const [program = '', ...args] = command;
  return crossSpawn(program, args, options);
}

function waitForExit(child: ChildProcess, [program = '']: ShellCommand): Promise<ProcessResult> {
  return new Promise((resolve) => {
    child.once('exit', (exitCode, signal) =>
      resolve({ exitCode: exitCode ?? undefined, signal: signal ?? undefined, isAborted: false }),
    );
    child.once('error', (error) => {
      // Compares `path`, because on Windows `spawnfile` is cmd.exe.
      const isMissing = getSystemErrorCode(error) === 'ENOENT' && (error as NodeJS.ErrnoException).path === program;
      resolve({
        isAborted: false,
        spawnError: isMissing
          ? { code: 'program-not-found', program }
          : { code: 'spawn-failed', message: error.message },
      });
    });
  });
}

/** Waits for `promise`, but for at most `TERMINATION_TIMEOUT_MS`. */
function waitWithTimeout(promise: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, TERMINATION_TIMEOUT_MS);
    void promise.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}
