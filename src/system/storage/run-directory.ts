import { createHash, randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { InboxRequest } from '../../core/engine/ports';
import { OperationError } from '../../core/base/errors/operation-error';
import { isDeviceName } from '../../core/base/paths';
import { isProcessAlive, type ProcessIdentity, getCurrentProcessIdentity } from '../process/identity';
import { appendJsonLine, JsonLinesReader } from '../fs/json-lines';
import { getSystemErrorCode, readOrDefault } from '../fs/text';

interface OwnershipClaim extends ProcessIdentity {
  /** The owner id: random, and new each time that a process claims the run. It is unrelated to an agent session. */
  session: string;
}

/** The directory of one run, with its journal, logs, ownership claims and requests. */
export class RunDirectory {
  readonly id: string;
  readonly journalPath: string;

  constructor(readonly path: string) {
    this.id = basename(path);
    this.journalPath = join(path, 'journal.jsonl');
  }

  /** Creates the error for a journal whose first line, which identifies the workflow, is unreadable. */
  createCorruptHeaderError(): OperationError {
    return new OperationError('journal-header-corrupted', { path: this.journalPath });
  }

  getLogPath(key: string): string {
    return join(this.path, 'logs', `${toSafeFileName(key)}.log`);
  }

  getPromptPath(key: string, attempt: number): string {
    return join(this.path, 'logs', `${toSafeFileName(key)}.prompt-${attempt}.md`);
  }

  /**
   * Claims the run and returns the new owner id, or undefined if a live process owns it. Claims are appended and the
   * first live one wins, so there is no stale lock to break.
   */
  claimOwnership(): string | undefined {
    const session = randomBytes(8).toString('hex');
    this.appendRecord('owners.jsonl', { session, ...getCurrentProcessIdentity() });
    if (this.getOwnerId() === session) return session;
    this.releaseOwnership(session);
    return undefined;
  }

  /** Does nothing if the run directory was deleted, since the claim was deleted with it. */
  releaseOwnership(session: string): void {
    readOrDefault(() => this.appendRecord('owners.jsonl', { released: session }), undefined);
  }

  /** Returns the run directory or its owners file if that is missing. Other processes then see no owner. */
  findMissingPath(): string | undefined {
    const ownersFile = join(this.path, 'owners.jsonl');
    const isMissing = (path: string): boolean => !readOrDefault(() => statSync(path), undefined);
    return isMissing(ownersFile) ? (isMissing(this.path) ? this.path : ownersFile) : undefined;
  }

  /** Returns the owner id of the live process that owns the run, if any. */
  getOwnerId(): string | undefined {
    return this.listUnreleasedClaims().find(isProcessAlive)?.session;
  }

  /** Lists the owner ids whose process died without releasing the run. */
  listDeadOwnerIds(): string[] {
    return this.listUnreleasedClaims()
      .filter((candidate) => !isProcessAlive(candidate))
      .map(({ session }) => session);
  }

  /** Appends `request` for the owner with the id `session`, so that a late request never reaches the next owner. */
  sendRequest(session: string, request: InboxRequest): void {
    this.appendRecord('requests.jsonl', { session, ...request });
  }

  /** Returns a function that reads the requests sent to the owner `session` since its previous call. */
  createRequestReader(session: string): () => InboxRequest[] {
    const reader = new JsonLinesReader<InboxRequest & { session: string }>(join(this.path, 'requests.jsonl'));
    return () => {
      try {
        return reader.read().filter((request) => request.session === session);
      } catch (error) {
        // The stages that exhausted the file descriptors report that error, and the next call reads these requests.
        if (getSystemErrorCode(error) === 'EMFILE') return [];
        throw error;
      }
    };
  }

  private listUnreleasedClaims(): OwnershipClaim[] {
    const records = new JsonLinesReader<OwnershipClaim | { released: string }>(join(this.path, 'owners.jsonl')).read();
    const releasedSessions = new Set(records.map((record) => ('released' in record ? record.released : '')));
    return records.filter(
      (record): record is OwnershipClaim => 'session' in record && !releasedSessions.has(record.session),
    );
  }

  private appendRecord(file: string, record: object): void {
    appendJsonLine(join(this.path, file), record);
  }
}

/**
 * Returns `key` if it is a simple lower-case name. Otherwise sanitizes it and appends a hash, so that names are
 * distinct on case-insensitive file systems too.
 */
export function toSafeFileName(key: string): string {
  if (/^[a-z0-9][a-z0-9_-]{0,59}$/.test(key) && !isDeviceName(key)) return key;
  const stem = key.replace(/[^\w-]+/g, '_').slice(0, 60);
  return `${isDeviceName(stem) ? `${stem}_` : stem}.${createHash('sha256').update(key).digest('hex').slice(0, 10)}`;
}
