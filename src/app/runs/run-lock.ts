import { OperationError } from '../../core/base/errors/operation-error';
import type { StoredRun, AcquiredRunLock } from './stored-run';

/** This process's lock on a run that it is about to resume. */
export class RunLock {
  private isHeld = true;

  constructor(
    private readonly run: StoredRun,
    public acquiredLock: AcquiredRunLock,
  ) {}

  /**
   * Releases the lock while `prompt` awaits user input, because a locked run is reported as `running`. Throws if the
   * journal grew meanwhile.
   */
  async runUnlocked<T>(prompt: () => Promise<T>): Promise<T> {
    const { run } = this;
    const { bytesRead } = run;
    this.release();
    const answer = await prompt();
    [this.acquiredLock, this.isHeld] = [await run.acquireLock(), true];
    if (run.bytesRead !== bytesRead) throw new OperationError('run-modified', { runId: run.directory.id });
    return answer;
  }

  release(): void {
    if (!this.isHeld) return;
    this.isHeld = false;
    this.acquiredLock.journal.close();
    this.run.directory.releaseOwnership(this.acquiredLock.ownerId);
  }
}
