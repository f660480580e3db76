import { execFileSync } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';

const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK;
/** Creating FIFOs spawns `mkfifo`, so they are created in batches. */
const FIFO_NAMES = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];

export interface OutputPipe {
  /** The descriptor to pass to the child process as stdout and stderr. */
  writeFd: number;
  /** Closes `writeFd` and returns the read end. Call it after the child has spawned, or has failed to. */
  openReader: () => Readable;
}

/**
 * A pool of FIFOs, each of which carries a process's stdout and stderr in write order. Node's `pipe` stdio is one
 * socket per stream, and Linux does not let a script open a socket as /dev/stdout or /dev/stderr.
 */
export class OutputPipes {
  /** One descriptor per idle FIFO. The FIFOs are unlinked, so these keep them alive. */
  private readonly idleFds: number[] = [];
  private canCreatePipes = process.platform === 'linux';

  /** Returns an idle pipe, or undefined if the platform cannot provide one. */
  acquire(): OutputPipe | undefined {
    if (this.idleFds.length === 0 && this.canCreatePipes) this.createPipes();
    const pipeFd = this.idleFds.pop();
    if (pipeFd === undefined) return undefined;
    const writeFd = reopenFd(pipeFd, constants.O_WRONLY);
    return { writeFd, openReader: () => this.createReader(pipeFd, writeFd) };
  }

  close(): void {
    this.canCreatePipes = false;
    for (const pipeFd of this.idleFds.splice(0)) closeSync(pipeFd);
  }

  private createReader(pipeFd: number, writeFd: number): Readable {
    // The reader is opened first, because one that never had a writer receives no EOF.
    const reader = new Socket({ fd: reopenFd(pipeFd, READ_FLAGS), writable: false });
    closeSync(writeFd);
    return reader.once('close', () => {
      // Without EOF a writer may remain, and reusing the pipe would put its output in another stage's log.
      if (reader.readableEnded && this.canCreatePipes) this.idleFds.push(pipeFd);
      else closeSync(pipeFd);
    });
  }

  private createPipes(): void {
    try {
      this.idleFds.push(...openUnlinkedFifos());
      // Some sandboxes that emulate Linux cannot reopen a descriptor through /proc.
      for (const pipeFd of this.idleFds.slice(0, 1)) closeSync(reopenFd(pipeFd, READ_FLAGS));
    } catch {
      this.close();
    }
  }
}

function reopenFd(pipeFd: number, flags: number): number {
  return openSync(`/proc/self/fd/${pipeFd}`, flags);
}

function openUnlinkedFifos(): number[] {
  // The project directory may be on a network share or a Windows drive, which cannot hold a FIFO.
  const directory = mkdtempSync(join(tmpdir(), 'batuta-pipes-'));
  try {
    execFileSync('mkfifo', FIFO_NAMES, { cwd: directory, stdio: 'ignore' });
    return FIFO_NAMES.map((name) => openSync(join(directory, name), READ_FLAGS));
  } finally {
    rmSync(directory, { recursive: true });
  }
}
