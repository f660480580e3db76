import type { UserAnswer } from '../journal/input-request';
import type { AgentActivity, PermissionDecision } from '../journal/entry';
import type { RunPorts } from './ports';
import type { StageTimers } from './stage-timers';

/** The pending permission requests of running agents. `stepEngine` treats a job that waits for one as running. */
export class PermissionRequests {
  /** By request id, which the journal stores as `fingerprint`. */
  private readonly resolvers = new Map<string, (decision: PermissionDecision) => void>();

  constructor(
    private readonly ports: Pick<RunPorts, 'clock' | 'requestInbox'>,
    private readonly timeoutMs: number,
    private readonly stageTimers: StageTimers,
    private readonly reportActivity: (key: string, activity: AgentActivity) => void,
  ) {}

  /**
   * Suspends the timeout of stage `key` until the request is answered, times out, or is withdrawn by `signal`. The last
   * two resolve to `lapsed`.
   */
  request(key: string, detail: string, signal: AbortSignal): Promise<PermissionDecision> {
    if (signal.aborted || this.timeoutMs === 0) return Promise.resolve('lapsed');
    return new Promise((resolve) => {
      const fingerprint = this.ports.requestInbox.createRequestId();
      const restartStageTimer = this.stageTimers.suspend(key);
      const expireRequest = (): void => resolveRequest('lapsed');
      const cancelTimeout = this.ports.clock.setTimer(this.timeoutMs, expireRequest);
      const resolveRequest = (decision: PermissionDecision): void => {
        this.resolvers.delete(fingerprint);
        cancelTimeout();
        signal.removeEventListener('abort', expireRequest);
        restartStageTimer();
        this.reportActivity(key, { type: 'decided', fingerprint, decision });
        resolve(decision);
      };
      signal.addEventListener('abort', expireRequest);
      this.resolvers.set(fingerprint, resolveRequest);
      this.reportActivity(key, { type: 'requested', fingerprint, detail });
    });
  }

  /** Returns false if no pending request has `requestId`. */
  applyAnswer(requestId: string, { choice }: UserAnswer): boolean {
    const resolveRequest = this.resolvers.get(requestId);
    resolveRequest?.(choice === 'yes' ? 'granted' : 'denied');
    return resolveRequest !== undefined;
  }

  close(): void {
    for (const resolveRequest of this.resolvers.values()) resolveRequest('lapsed');
  }
}
