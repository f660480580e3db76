import { execFileSync } from 'node:child_process';

export interface ProcessInfo {
  pid: number;
  parent: number;
  command: string;
}

/** Lists processes with `ps`, because a pid that a sandboxed shell reports belongs to another pid namespace. */
export function listProcesses(): ProcessInfo[] {
  const listing = execFileSync('ps', ['-Aww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' });
  return [...listing.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }));
}

export function listDescendants(rootPid: number): ProcessInfo[] {
  const processes = listProcesses();
  const collectDescendants = (pid: number): ProcessInfo[] =>
    processes.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...collectDescendants(child.pid)]);
  return collectDescendants(rootPid);
}
