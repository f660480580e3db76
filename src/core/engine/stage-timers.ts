import type { Clock } from './ports';

interface Timer {
  /** A time from `Clock.getMonotonicTime`. */
  deadline: number;
  cancel: () => void;
}

/** The timeouts of a run's stages, by stage key. */
export class StageTimers {
  private readonly timers = new Map<string, Timer>();

  constructor(
    private readonly clock: Clock,
    private readonly onTimeout: (key: string) => void,
  ) {}

  /** Replaces the timer of `key`, or clears it if `timeoutMs` is undefined. */
  set(key: string, timeoutMs: number | undefined): void {
    this.timers.get(key)?.cancel();
    if (timeoutMs === undefined) {
      this.timers.delete(key);
      return;
    }
    const deadline = this.clock.getMonotonicTime() + timeoutMs;
    this.timers.set(key, { deadline, cancel: this.clock.setTimer(timeoutMs, () => this.onTimeout(key)) });
  }

  /** Suspends the timer of `key`. Returns a function that restarts it with its remaining time. */
  suspend(key: string): () => void {
    const timer = this.timers.get(key);
    const remainingMs = Math.max(0, (timer?.deadline ?? 0) - this.clock.getMonotonicTime());
    timer?.cancel();
    return () => {
      if (timer && this.timers.get(key) === timer) this.set(key, remainingMs);
    };
  }

  close(): void {
    for (const key of this.timers.keys()) this.set(key, undefined);
  }
}
