import { useEffect, useState } from 'preact/hooks';
import type { StageReport, ExecutionStatus } from '../../src/core/journal/report';
import { formatDuration } from '../../src/core/base/duration';

export function isActive(status: ExecutionStatus | undefined): boolean {
  return status === 'running' || status === 'waiting';
}

/** Returns the host's time. While `isTicking`, the component renders again every second. */
export function useHostTime(clockOffset: number, isTicking: boolean): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    if (!isTicking) return;
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, [isTicking]);
  return Date.now() + clockOffset;
}

export type TimedStatus = Pick<StageReport, 'status' | 'startedAt' | 'endedAt'>;

/** Formats a stage's duration. An active stage shows whole seconds, so that the digits do not flicker. */
export function formatElapsed({ status, startedAt, endedAt }: TimedStatus, now: number): string | undefined {
  // An interrupted stage has no recorded end time.
  if (startedAt === undefined || status === 'interrupted') return undefined;
  if (!isActive(status)) return endedAt === undefined ? undefined : formatDuration(endedAt - startedAt);
  const seconds = Math.floor((now - startedAt) / 1000);
  return seconds > 0 ? formatDuration(seconds * 1000) : undefined;
}
