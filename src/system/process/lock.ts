import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ErrorCode } from '../../core/base/errors/catalog';
import { OperationError } from '../../core/base/errors/operation-error';
import { getPidNamespace, isProcessAlive, getCurrentProcessIdentity } from './identity';

const POLL_INTERVAL_MS = 25;
const HEARTBEAT_INTERVAL_MS = 2_000;
const HEARTBEAT_TIMEOUT_MS = 15_000;

export interface LockOptions {
  /** Aborting it rejects a call that still waits for the lock. */
  signal?: AbortSignal;
  /** Called once if the lock is not free. */
  onWait?: () => void;
}

/**
 * Runs `action` while no other caller on this machine holds the lock in `directory`. A claim is an empty file whose name
 * identifies its process, so the lock is free as soon as that process dies, and never expires while a laptop sleeps. A
 * process in a container or a sandbox cannot be looked up, so its claim holds for as long as it keeps touching the file.
 */
export async function withLock<T>(
  directory: string,
  action: () => Promise<T>,
  { signal, onWait }: LockOptions = {},
): Promise<T> {
  const { pid, start } = getCurrentProcessIdentity();
  // The timestamp only orders the waiting callers. Exclusion does not depend on it.
  const claim = [
    Date.now(),
    randomBytes(4).toString('hex'),
    pid,
    Buffer.from(start).toString('hex'),
    getPidNamespace(),
  ].join('-');
  const claimPath = join(directory, claim);
  mkdirSync(directory, { recursive: true });
  const heartbeat = setInterval(
    () => utimes(claimPath, new Date(), new Date(), () => undefined),
    HEARTBEAT_INTERVAL_MS,
  ).unref();
  try {
    for (let attempt = 0; ; attempt++) {
      writeFileSync(claimPath, '');
      const otherClaims = listLiveClaims(directory).filter((name) => name !== claim);
      if (otherClaims.length === 0) return await action();
      // Of competing claims, only the oldest stays. The others are withdrawn until their next attempt.
      if (otherClaims.some((name) => name < claim)) rmSync(claimPath, { force: true });
      if (attempt === 0) onWait?.();
      await sleep(POLL_INTERVAL_MS, undefined, { signal });
    }
  } finally {
    clearInterval(heartbeat);
    rmSync(claimPath, { force: true });
  }
}

/** Like `withLock`, but throws the error `timeoutCode` if the lock is not acquired within `timeoutMs`. */
export async function withLockTimeout<T>(
  directory: string,
  action: () => T | Promise<T>,
  { timeoutMs, timeoutCode }: { timeoutMs: number; timeoutCode: Extract<ErrorCode, `${string}-lock-timeout`> },
): Promise<T> {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    return await withLock(directory, async () => action(), { signal });
  } catch (error) {
    throw signal.aborted && (error as Error).cause === signal.reason
      ? new OperationError(timeoutCode, { timeoutSeconds: timeoutMs / 1000 })
      : error;
  }
}

/** Lists the claims of live processes in `directory`, and deletes the others. */
function listLiveClaims(directory: string): string[] {
  return readdirSync(directory).filter((name) => {
    const [, , pid, start = '', namespace] = name.split('-');
    const stats = statSync(join(directory, name), { throwIfNoEntry: false });
    // A waiting process withdraws its claim and writes it again, so one that is gone must not be deleted.
    if (!stats) return false;
    const isLive =
      namespace === getPidNamespace()
        ? isProcessAlive({ pid: Number(pid), start: Buffer.from(start, 'hex').toString() })
        : Date.now() - stats.mtimeMs < HEARTBEAT_TIMEOUT_MS;
    if (!isLive) rmSync(join(directory, name), { force: true });
    return isLive;
  });
}
