import { randomInt } from 'node:crypto';
import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { OperationError } from '../../core/base/errors/operation-error';
import type { JournalEntry, RunHeader } from '../../core/journal/entry';
import { isFinished, type ExecutionStatus } from '../../core/journal/report';
import { createIgnoredDirectory } from '../fs/ignored-directory';
import { getRelativePath } from '../fs/paths';
import { readByteRange } from '../fs/byte-range';
import { readOrDefault } from '../fs/text';
import { findRepository } from '../git/repository';
import { parseExactJson } from '../../core/base/exact-json';
import { parseJsonLine } from '../fs/json-lines';
import { RunDirectory } from './run-directory';
import { compareStrings } from '../../core/base/lists';

export interface RunSummary {
  id: string;
  workflow: string;
  file: string;
  status: ExecutionStatus;
  /** The id of the card that the run works on. */
  card?: string;
  /** Whether the run's stages execute in workspaces. */
  isolated: boolean;
  startedAt: number;
  endedAt?: number;
}

interface JournalMetadata {
  size: number;
  header?: RunHeader & { at: number };
  lastEntry?: JournalEntry;
}

const METADATA_READ_BYTES = 16_384;

/** Stores a project's runs in the git directory, where `git stash`, `git clean` and `git switch` do not affect them. */
export class RunStore {
  /** The project's directory, relative to the repository root. */
  projectPath = '';
  private gitStoreDirectory?: string;
  private readonly fallbackDirectory: string;
  private readonly metadataCache = new Map<string, JournalMetadata>();

  private static readonly instancesByRoot = new Map<string, RunStore>();

  /** Returns the process-wide store for `root`, so that its cache of journal metadata is shared. */
  static getInstance(root: string): RunStore {
    const store = RunStore.instancesByRoot.get(root) ?? new RunStore(root);
    RunStore.instancesByRoot.set(root, store);
    // The user may run `git init` while this process is running.
    if (!store.gitStoreDirectory) store.locateRepository();
    return store;
  }

  /**
   * `trials` are the runs of a prompt optimization. They are stored separately, so that they are neither listed nor
   * used for statistics.
   */
  constructor(
    private readonly root: string,
    private readonly kind: 'runs' | 'trials' = 'runs',
  ) {
    this.fallbackDirectory = join(root, '.batuta', kind);
    this.locateRepository();
  }

  /** Returns the path of the directory `name` beside the runs directory, where it cannot be mistaken for a run. */
  getSiblingDirectory(name: string): string {
    return join(dirname(this.gitStoreDirectory ?? this.fallbackDirectory), name);
  }

  /**
   * Creates the directory of a new run. Its id is the UTC time and four random base-36 digits: "20270131-140500-k3f9".
   */
  create(): RunDirectory {
    if (!this.gitStoreDirectory) createIgnoredDirectory(this.fallbackDirectory);
    const timestamp = new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
    const suffix = randomInt(36 ** 3, 36 ** 4).toString(36);
    const path = join(this.gitStoreDirectory ?? this.fallbackDirectory, `${timestamp}-${suffix}`);
    // Private, because journals and logs contain the stages' values and output.
    const createdPath = mkdirSync(path, { recursive: true, mode: 0o700 });
    return createdPath === undefined ? this.create() : new RunDirectory(path);
  }

  /** Returns the directory for the full run `id`. It need not exist. */
  getRunDirectory(id: string): RunDirectory {
    return new RunDirectory(join(this.gitStoreDirectory ?? this.fallbackDirectory, id));
  }

  /** Finds a run by its `id`, or by a unique prefix or suffix of it. Throws if none or several match. */
  find(id: string): RunDirectory {
    if (/^[\w-]+$/.test(id) && this.summarizeRun(this.getRunDirectory(id))) return this.getRunDirectory(id);
    const candidates = this.listRunDirectories().filter((run) => id && (run.id.startsWith(id) || run.id.endsWith(id)));
    const matches = candidates.filter((run) => this.summarizeRun(run));
    const [firstMatch, secondMatch] = matches;
    if (firstMatch && !secondMatch) return firstMatch;
    const corruptRun = firstMatch
      ? undefined
      : candidates.find((run) => this.readJournalMetadata(run).size > 0 && !this.readJournalMetadata(run).header);
    if (corruptRun) throw corruptRun.createCorruptHeaderError();
    throw firstMatch
      ? new OperationError('run-id-ambiguous', { id, runCount: matches.length })
      : new OperationError('run-not-found', { id });
  }

  /** Lists the runs, newest first. Reads only the first and last entry of each journal that changed. */
  list(): RunSummary[] {
    return this.listRunDirectories()
      .flatMap((directory) => this.summarizeRun(directory) ?? [])
      .sort((a, b) => b.startedAt - a.startedAt);
  }

  /** Lazily yields the finished runs, newest first, with their journal sizes. `workflow` filters them by name. */
  *iterateFinishedRuns(workflow?: string): Generator<{ directory: RunDirectory; bytes: number }> {
    for (const directory of this.listRunDirectories().sort((a, b) => compareStrings(b.id, a.id))) {
      const run = this.summarizeRun(directory);
      if (run && isFinished(run.status) && run.workflow === (workflow ?? run.workflow))
        yield { directory, bytes: this.metadataCache.get(directory.journalPath)?.size ?? 0 };
    }
  }

  private locateRepository(): void {
    const repository = findRepository(this.root);
    this.projectPath = repository ? getRelativePath(repository.top, this.root) : '';
    this.gitStoreDirectory = repository && join(repository.commonDir, 'batuta', this.kind);
  }

  /** Includes the runs from before a `git init`, which stay in `fallbackDirectory`. */
  listRunDirectories(): RunDirectory[] {
    const storeDirectories = [this.gitStoreDirectory ?? [], this.fallbackDirectory].flat();
    return storeDirectories.flatMap((storeDirectory) =>
      readOrDefault(() => readdirSync(storeDirectory), []).map((id) => new RunDirectory(join(storeDirectory, id))),
    );
  }

  /** Returns undefined if the journal has no header, or the run belongs to another project in the repository. */
  private summarizeRun(run: RunDirectory): RunSummary | undefined {
    let { header, lastEntry } = this.readJournalMetadata(run);
    // The owner writes `ended` before it releases the run, so with neither an end nor an owner the journal is read
    // again.
    const hasOwner = lastEntry?.type !== 'ended' && run.getOwnerId() !== undefined;
    if (lastEntry?.type !== 'ended' && !hasOwner) ({ header, lastEntry } = this.readJournalMetadata(run));
    if (!header || (header.project !== this.projectPath && !run.path.startsWith(this.fallbackDirectory)))
      return undefined;
    const status =
      lastEntry?.type === 'ended'
        ? lastEntry.status
        : lastEntry?.type === 'paused'
          ? 'waiting'
          : hasOwner
            ? 'running'
            : 'interrupted';
    const { workflow, file, at: startedAt } = header;
    return {
      id: run.id,
      workflow,
      file,
      status,
      card: header.card?.id,
      isolated: !!header.isolation,
      startedAt,
      endedAt: hasOwner ? undefined : lastEntry?.at,
    };
  }

  private readJournalMetadata({ journalPath }: RunDirectory): JournalMetadata {
    const size = readOrDefault(() => statSync(journalPath).size, 0);
    const cachedMetadata = this.metadataCache.get(journalPath);
    if (cachedMetadata?.size === size) return cachedMetadata;
    const readLines = (start: number, length?: number): string[] =>
      readByteRange(journalPath, start, length).toString().split('\n').slice(0, -1);
    const firstEntry = parseJsonLine(readLines(0, METADATA_READ_BYTES)[0] ?? readLines(0)[0] ?? '', parseExactJson) as
      JournalEntry | undefined;
    const lastEntry = parseJsonLine(readLines(-METADATA_READ_BYTES).at(-1) ?? '', parseExactJson) as
      JournalEntry | undefined;
    const metadata = { size, header: firstEntry?.type === 'run' ? firstEntry : undefined, lastEntry };
    this.metadataCache.set(journalPath, metadata);
    return metadata;
  }
}
