import { closeSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { JsonLinesReader } from '../fs/json-lines';
import { getProcessStartTime } from './identity';
import { killGroup, killTaggedProcesses, getProcessTag } from './kill';

/** `pid` is the leader of a new process group, and `ended` is the pid of one that has exited. */
type RegistryRecord = { pid: number; start?: string } | { ended: number };

function getRegistryPath(directory: string, session: string): string {
  return join(directory, `processes-${session}.jsonl`);
}

/**
 * Records the running process groups of a run's owner on disk, so that another process can kill them if the owner dies.
 * `session` is the owner id.
 */
export class ProcessRegistry {
  private readonly fd: number;
  private isClosed = false;

  constructor(directory: string, session: string) {
    this.fd = openSync(getRegistryPath(directory, session), 'a');
  }

  /** Registers process group `pid`. Returns a callback that unregisters it. */
  register(pid: number): () => void {
    // Windows has no process groups, and its job objects terminate children with their parent.
    if (process.platform !== 'win32') this.appendRecord({ pid, start: getProcessStartTime(pid) });
    return () => this.appendRecord({ ended: pid });
  }

  close(): void {
    closeSync(this.fd);
    this.isClosed = true;
  }

  private appendRecord(record: RegistryRecord): void {
    if (!this.isClosed) writeSync(this.fd, `${JSON.stringify(record)}\n`);
  }
}

/**
 * Kills every remaining process of the owner `session`, and deletes its registry. A group with no leader is killed only
 * if `hasOwnerJustExited`.
 */
export async function killOwnerProcesses(
  directory: string,
  session: string,
  hasOwnerJustExited: boolean,
): Promise<void> {
  const startTimesByPid = new Map<number, string | undefined>();
  for (const record of new JsonLinesReader<RegistryRecord>(getRegistryPath(directory, session)).read()) {
    if ('ended' in record) startTimesByPid.delete(record.ended);
    else startTimesByPid.set(record.pid, record.start);
  }
  for (const [pid, start] of startTimesByPid) {
    // A group can outlive its leader, but its id may eventually be reused.
    const currentStartTime = getProcessStartTime(pid);
    if (currentStartTime === undefined ? hasOwnerJustExited : currentStartTime === start) killGroup(pid, 'SIGKILL');
  }
  await killTaggedProcesses(`${getProcessTag(session)}=`);
  rmSync(getRegistryPath(directory, session), { force: true });
}
