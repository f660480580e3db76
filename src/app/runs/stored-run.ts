import { stripVTControlCharacters } from 'node:util';
import { OperationError } from '../../core/base/errors/operation-error';
import { type JournalEntry, JOURNAL_VERSION } from '../../core/journal/entry';
import type { RunReport, ExecutionStatus } from '../../core/journal/report';
import { getRunStatus, summarizeRun } from '../../core/journal/summarize';
import { RunView } from '../../core/journal/view';
import { isValidEntry } from '../../core/journal/validate-entry';
import { readByteRange } from '../../system/fs/byte-range';
import { killOwnerProcesses } from '../../system/process/process-registry';
import { JournalWriter } from '../../system/storage/journal';
import { JsonLinesReader } from '../../system/fs/json-lines';
import type { RunDirectory } from '../../system/storage/run-directory';
import { RunStore } from '../../system/storage/run-store';

const LOG_TAIL_BYTES = 16_384;

/** The id under which this process owns a run, and the writer of the run's journal. */
export interface AcquiredRunLock {
  ownerId: string;
  journal: JournalWriter;
}

/** A run read from disk, regardless of which process owns it. Any number of processes can read one concurrently. */
export class StoredRun {
  readonly view: RunView;
  private readonly journalReader: JsonLinesReader<JournalEntry>;
  private hasOwner: boolean;
  private cachedReport?: RunReport;

  /** `onEntry` receives every entry of the journal, starting with the header. */
  constructor(
    readonly directory: RunDirectory,
    private readonly onEntry?: (entry: JournalEntry) => void,
  ) {
    this.journalReader = new JsonLinesReader(directory.journalPath, isValidEntry);
    this.hasOwner = directory.getOwnerId() !== undefined;
    const entries = this.journalReader.iterateRecords();
    const header = entries.next().value as JournalEntry | undefined;
    if (header?.type !== 'run') throw directory.createCorruptHeaderError();
    if (header.version > JOURNAL_VERSION) {
      throw new OperationError('journal-version-unsupported', { runId: directory.id });
    }
    this.view = new RunView(header);
    this.apply(header);
    for (const entry of entries) this.apply(entry);
  }

  /** Reads new journal entries. Returns whether the journal or the ownership changed. */
  refresh(): boolean {
    // Check the owner first: it journals the run's end before it releases the lock, so an ended run never appears
    // interrupted.
    const [hadOwner, previousOffset] = [this.hasOwner, this.journalReader.offset];
    this.hasOwner = this.directory.getOwnerId() !== undefined;
    for (const entry of this.journalReader.iterateRecords()) this.apply(entry);
    const hasChanged = this.journalReader.offset > previousOffset || this.hasOwner !== hadOwner;
    if (hasChanged) this.cachedReport = undefined;
    return hasChanged;
  }

  get status(): ExecutionStatus {
    return getRunStatus(this.view, this.hasOwner);
  }

  getReport(): RunReport {
    return (this.cachedReport ??= summarizeRun(this.view, this.hasOwner));
  }

  /** The number of journal bytes read so far. */
  get bytesRead(): number {
    return this.journalReader.offset;
  }

  /** The 1-based numbers of the journal's lines that could not be read. */
  get corruptLineNumbers(): number[] {
    return this.journalReader.corruptLineNumbers;
  }

  /** Reads the last `LOG_TAIL_BYTES` of the log of execution `key`. */
  readLogTail(key: string): string {
    return stripVTControlCharacters(readByteRange(this.directory.getLogPath(key), -LOG_TAIL_BYTES).toString());
  }

  /** Reads the prompt of the latest attempt of execution `key`. Empty unless it is an agent stage. */
  readPrompt(key: string): string {
    return readByteRange(this.directory.getPromptPath(key, this.view.executions.get(key)?.attempt ?? 1), 0).toString();
  }

  /**
   * Makes this process the run's owner, and reads the remaining entries. Throws if the run is locked or its journal is
   * corrupt.
   */
  async acquireLock(): Promise<AcquiredRunLock> {
    const { directory, journalReader } = this;
    // A dead owner's watchdog terminates its processes, unless the watchdog was killed too.
    for (const deadOwnerId of directory.listDeadOwnerIds())
      await killOwnerProcesses(directory.path, deadOwnerId, false);
    const ownerId = directory.claimOwnership();
    if (ownerId === undefined) throw new OperationError('run-locked', { runId: directory.id });
    this.refresh();
    const [corruptLineNumber] = journalReader.corruptLineNumbers;
    if (corruptLineNumber === undefined)
      return { ownerId, journal: new JournalWriter(directory.journalPath, journalReader.offset) };
    directory.releaseOwnership(ownerId);
    throw new OperationError('journal-line-corrupted', { lineNumber: corruptLineNumber, path: directory.journalPath });
  }

  private apply(entry: JournalEntry): void {
    this.view.apply(entry);
    this.onEntry?.(entry);
  }
}

export function openRun(root: string, runId: string, onEntry?: (entry: JournalEntry) => void): StoredRun {
  return new StoredRun(new RunStore(root).find(runId), onEntry);
}
