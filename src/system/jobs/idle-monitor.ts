import type { AgentActivity } from '../../core/journal/entry';

/** Reports `silent` when an agent produces no output for `timeoutMs`, and `heard` when its output resumes. */
export class IdleMonitor {
  private readonly timer: NodeJS.Timeout;
  private isIdle = false;
  private isSuspended = false;

  constructor(
    timeoutMs: number,
    private readonly report: (activity: AgentActivity) => void,
  ) {
    this.timer = setTimeout(() => {
      this.isIdle = !this.isSuspended;
      if (this.isIdle) report({ type: 'silent', ms: timeoutMs });
    }, timeoutMs);
  }

  readonly recordActivity = (): void => {
    if (this.isIdle) this.report({ type: 'heard' });
    this.isIdle = false;
    this.timer.refresh();
  };

  /** Suspends idle detection while `wait` is pending, such as while the agent waits for user input. */
  async suspendMonitoring<T>(wait: () => Promise<T>): Promise<T> {
    this.recordActivity();
    this.isSuspended = true;
    try {
      return await wait();
    } finally {
      this.isSuspended = false;
      this.recordActivity();
    }
  }

  close(): void {
    this.recordActivity();
    clearTimeout(this.timer);
  }
}
