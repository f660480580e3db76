import { type ChildProcess, execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { readProcFile, readProcStat } from './proc';

const execFileAsync = promisify(execFile);
const MAX_KILL_PASS_COUNT = 10;

/**
 * Returns the name of the environment variable that every process of a run's owner inherits. It identifies descendants
 * that left their process group, as daemons and agents' shells do. The name includes the owner id `session`, so that a
 * nested run keeps both tags.
 */
export function getProcessTag(session: string): string {
  return `BATUTA_SESSION_${session}`;
}

function sendSignal(pid: number, signalName: NodeJS.Signals): void {
  try {
    process.kill(pid, signalName);
  } catch {
    // The process has already exited.
  }
}

/** Sends `signalName` to the process group whose leader is `pid`. On Windows, kills the process tree. */
export function killGroup(pid: number, signalName: NodeJS.Signals): void {
  if (process.platform !== 'win32') sendSignal(-pid, signalName);
  else execFile('taskkill', ['/pid', String(pid), '/T', '/F'], { windowsHide: true }, () => undefined);
}

/**
 * Like `killGroup`, for a child process. On Windows it skips a child that has exited, whose pid may already be reused.
 */
export function killChild({ pid, exitCode, signalCode }: ChildProcess, signalName: NodeJS.Signals): void {
  const hasEnded = exitCode !== null || signalCode !== null;
  if (pid !== undefined && !(hasEnded && process.platform === 'win32')) killGroup(pid, signalName);
}

/**
 * Returns false only if no process was created after `pid`, in which case `pid` has no descendants. The last field of
 * /proc/loadavg is the most recently created pid.
 */
export function mayHaveChildren(pid: number): boolean {
  return process.platform !== 'linux' || !readFileSync('/proc/loadavg', 'utf8').endsWith(` ${pid}\n`);
}

/**
 * Kills every process whose environment contains `tag`. Repeats until none is left, since they may be spawning more.
 */
export async function killTaggedProcesses(tag: string): Promise<void> {
  for (let pass = 0; pass < MAX_KILL_PASS_COUNT; pass++) {
    const pids = await findTaggedProcesses(tag);
    if (pids.length === 0) return;
    for (const pid of pids) sendSignal(pid, 'SIGKILL');
  }
}

/**
 * Sends SIGTERM to each process whose environment contains `tag`, except those in `groupId`, which the caller has
 * signalled.
 */
export async function terminateDetachedProcesses(tag: string, groupId: number): Promise<void> {
  for (const pid of await findTaggedProcesses(tag))
    if ((await getProcessGroupId(pid)) !== groupId) sendSignal(pid, 'SIGTERM');
}

/** Returns NaN if the process has exited. */
async function getProcessGroupId(pid: number): Promise<number> {
  if (process.platform === 'linux') return Number(readProcStat(pid).group);
  const { stdout } = await execFileAsync('ps', ['-o', 'pgid=', '-p', String(pid)]).catch(() => ({ stdout: '' }));
  return parseInt(stdout, 10);
}

async function findTaggedProcesses(tag: string): Promise<number[]> {
  // Windows does not expose a process's environment. There, a job object terminates children with their parent.
  if (process.platform === 'win32') return [];
  if (process.platform !== 'linux') {
    const { stdout } = await execFileAsync('ps', ['-xEww', '-o', 'pid=,command='], { maxBuffer: Infinity });
    return stdout.split('\n').flatMap((line) => (line.includes(tag) ? [parseInt(line, 10)] : []));
  }
  // The reads are synchronous because /proc is in memory, so the thread pool would only add latency.
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0 && readProcFile(pid, 'environ').includes(tag));
}
