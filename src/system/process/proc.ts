import { readFileSync } from 'node:fs';

/** Reads `/proc/<pid>/<name>`. Returns an empty string if the process has exited or belongs to another user. */
export function readProcFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

/**
 * Returns fields 3, 5 and 22 of `/proc/<pid>/stat`: the state letter, the process group and the start time in ticks.
 */
export function readProcStat(pid: number): { state?: string; group?: string; start?: string } {
  const stat = readProcFile(pid, 'stat');
  // The fields follow the program's name, which can contain spaces and parentheses.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return { state: fields[0], group: fields[2], start: fields[19] };
}
