import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { readProcStat } from './proc';

/** Identifies a process by its pid and its start time, because pids are reused. */
export interface ProcessIdentity {
  pid: number;
  start: string;
}

let cachedIdentity: ProcessIdentity | undefined;

export function getCurrentProcessIdentity(): ProcessIdentity {
  return (cachedIdentity ??= { pid: process.pid, start: getProcessStartTime(process.pid) ?? '' });
}

/** Identifies the set of processes whose pids this process can look up. It has no hyphen. */
export function getPidNamespace(): string {
  if (process.platform !== 'linux') return process.platform;
  return String(statSync('/proc/self/ns/pid', { throwIfNoEntry: false })?.ino);
}

export function isProcessAlive({ pid, start }: ProcessIdentity): boolean {
  return start === (pid === process.pid ? getCurrentProcessIdentity().start : getProcessStartTime(pid));
}

/** Returns the start time of process `pid` in a platform-specific format, or undefined if it is not running. */
export function getProcessStartTime(pid: number): string | undefined {
  if (process.platform === 'linux') {
    // State "Z" is a zombie: a process that has exited, but that its parent has not reaped.
    const { state, start } = readProcStat(pid);
    return state === 'Z' ? undefined : start;
  }
  try {
    // Throws if the pid does not exist, which avoids spawning a program.
    process.kill(pid, 0);
  } catch {
    return undefined;
  }
  const [program, ...args] =
    process.platform === 'win32'
      ? ['powershell', '-NoProfile', '-Command', `(Get-Process -Id ${pid}).StartTime.ToFileTimeUtc()`]
      : ['ps', '-o', 'lstart=', '-p', String(pid)];
  const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
  return spawnSync(program, args, { encoding: 'utf8', env, windowsHide: true }).stdout.trim() || undefined;
}
