import {
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import writeAtomically from 'write-file-atomic';
import { hasErrorCode, OperationError } from '../../core/base/errors/operation-error';
import { createIgnoredDirectory } from '../fs/ignored-directory';
import { getStats, getSystemErrorCode, readOrDefault } from '../fs/text';
import { getCurrentBranch, containsCommit, toBranchRef, resolveBranchHead } from './branches';
import { Git } from './git';
import type { Repository } from './repository';

/** The content of an `index.lock` that a transaction holds, which distinguishes it from one that git created. */
const INDEX_LOCK_CONTENT = 'batuta\n';

/** How long git waits for a ref's lock, which the git process of a killed update holds until it has exited. */
const REF_LOCK_TIMEOUT_MS = 1500;

export interface BranchUpdate {
  branch: string;
  from: string;
  to: string;
  reflogMessage: string;
}

/** The signatures of the file that is replaced, and of the staged file that replaces it. Either can be absent. */
export interface FileSwap {
  path: string;
  oldSignature?: string;
  newSignature?: string;
}

interface TransactionManifest {
  swaps: FileSwap[];
  branchUpdate?: BranchUpdate;
}

/** Identifies a version of a file across renames. Undefined if `path` does not exist. */
export function getSignature(path: string): string | undefined {
  const stats = getStats(path);
  return stats && (stats.isDirectory() ? 'directory' : `${stats.ino} ${stats.size} ${stats.mtimeMs}`);
}

/**
 * Moves the branch only if it is still at `from`. The user's `reference-transaction` hook applies. Git commits only if
 * this process outlives that hook, so that the branch cannot move after a recovery has restored the files.
 */
export async function updateBranchRef(git: Git, { branch, from, to, reflogMessage }: BranchUpdate): Promise<void> {
  const settings = ['core.filesRefLockTimeout', 'reftable.lockTimeout'].flatMap((key) => [
    '-c',
    `${key}=${REF_LOCK_TIMEOUT_MS}`,
  ]);
  await git.run([...settings, 'update-ref', '-m', reflogMessage, '--stdin'], {
    asUser: true,
    input: `start\nupdate ${toBranchRef(branch)} ${to} ${from}\nprepare\n`,
    confirmation: { prompt: 'prepare: ok\n', reply: 'commit\n' },
  });
}

function moveFile(source: string, destination: string): void {
  mkdirSync(dirname(destination), { recursive: true });
  renameSync(source, destination);
}

function findUnusedBackupPath(path: string): string {
  for (let count = 1; ; count++) {
    const backupPath = `${path}.batuta-backup${count > 1 ? `-${count}` : ''}`;
    if (!getStats(backupPath)) return backupPath;
  }
}

/**
 * Replaces files of a checkout all at once or not at all. New files are first written to a staging directory on the same
 * file system, so a full disk fails before any change. The swap only renames, and a manifest lets `recover` finish or
 * undo it after a kill. The caller must hold the checkout lock.
 */
export class CheckoutTransaction {
  readonly directory: string;
  /** Contains each new file, at the same relative path as in the checkout. */
  readonly stagingDirectory: string;
  /** The index to install once the branch has moved. */
  readonly stagedIndex: string;
  private readonly indexLock: string;
  private readonly manifestPath: string;
  private readonly git: Git;

  constructor(private readonly repository: Repository) {
    const { top, gitDir } = repository;
    const isSameDevice = statSync(top).dev === statSync(gitDir).dev;
    this.directory = isSameDevice ? join(gitDir, 'batuta-update') : join(top, '.batuta-update');
    this.stagingDirectory = join(this.directory, 'new');
    this.manifestPath = join(this.directory, 'manifest.json');
    this.stagedIndex = join(gitDir, 'index.batuta');
    this.indexLock = join(gitDir, 'index.lock');
    this.git = new Git(top);
  }

  begin(): void {
    createIgnoredDirectory(this.directory);
    for (const name of ['new', 'old']) mkdirSync(join(this.directory, name));
  }

  /** Takes git's own lock, so that no git command of the user's commits or switches branches during the update. */
  lockIndex(): void {
    // A link appears with its whole content. An empty lock that a kill or a full disk left would look like git's own.
    writeFileSync(this.indexLockSource, INDEX_LOCK_CONTENT);
    try {
      linkSync(this.indexLockSource, this.indexLock);
    } catch (error) {
      if (getSystemErrorCode(error) === 'EEXIST')
        throw new OperationError('git-index-locked', { path: this.indexLock });
      // The file system has no hard links.
      writeFileSync(this.indexLock, INDEX_LOCK_CONTENT, { flag: 'wx' });
    }
  }

  /** Swaps the files in, then moves the branch. If either fails, it restores the files and throws. */
  async commit(manifest: TransactionManifest): Promise<void> {
    writeAtomically.sync(this.manifestPath, JSON.stringify(manifest));
    try {
      this.swapFiles(manifest.swaps);
      await this.publishBranch(manifest);
    } catch (error) {
      this.restoreFiles(manifest.swaps);
      throw error;
    }
    await this.finish(manifest);
  }

  /** Finishes an interrupted transaction if every file was swapped in, and else undoes it. Removes its files. */
  async recover(): Promise<void> {
    const manifest = readOrDefault(
      () => JSON.parse(readFileSync(this.manifestPath, 'utf8')) as TransactionManifest,
      undefined,
    );
    if (manifest) {
      const isPublished =
        existsSync(this.swappedMarker) &&
        (await this.publishBranch(manifest).then(
          () => true,
          () => false,
        ));
      if (isPublished) await this.finish(manifest);
      else this.restoreFiles(manifest.swaps);
    }
    for (const path of [this.stagedIndex, `${this.stagedIndex}.lock`, this.indexLockSource])
      rmSync(path, { force: true });
    if (this.hasIndexLock()) rmSync(this.indexLock);
    // A git process of a killed update can still be writing to the staging directory.
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 5 });
  }

  private get indexLockSource(): string {
    return `${this.stagedIndex}-lock`;
  }

  /** False if the user deleted the lock after a crash. The index and HEAD may then have changed. */
  private hasIndexLock(): boolean {
    return readOrDefault(() => readFileSync(this.indexLock, 'utf8'), '') === INDEX_LOCK_CONTENT;
  }

  /** The staging directory is renamed to this path once every file is swapped in, which needs no disk space. */
  private get swappedMarker(): string {
    return join(this.directory, 'swapped');
  }

  private getBackupPath(index: number): string {
    return join(this.directory, 'old', String(index));
  }

  /** `swaps` lists the deletions first, since a new file can replace a directory, and the reverse. */
  private swapFiles(swaps: FileSwap[]): void {
    for (const [index, { path, oldSignature, newSignature }] of swaps.entries()) {
      const target = join(this.repository.top, path);
      if (oldSignature) renameSync(target, this.getBackupPath(index));
      else if (getStats(target)?.isDirectory()) rmdirSync(target);
      // Checked after the rename, so that a save cannot fall between the check and the replacement.
      if (getSignature(this.getBackupPath(index)) !== oldSignature || getStats(target))
        throw new OperationError('file-modified-during-update', { path });
      if (newSignature) moveFile(join(this.stagingDirectory, path), target);
      else this.removeEmptyParents(target);
    }
    renameSync(this.stagingDirectory, this.swappedMarker);
  }

  private async publishBranch({ branchUpdate }: TransactionManifest): Promise<void> {
    if (!branchUpdate) return;
    try {
      if (!this.hasIndexLock()) throw new OperationError('git-index-lock-deleted', { path: this.indexLock });
      await updateBranchRef(this.git, branchUpdate);
    } catch (error) {
      // An earlier process may have moved it, or this call may have been interrupted after it did.
      const branchHead = await resolveBranchHead(this.git, branchUpdate.branch);
      if (branchHead === undefined || !(await containsCommit(this.git, branchHead, branchUpdate.to))) throw error;
    }
  }

  private async finish({ swaps, branchUpdate }: TransactionManifest): Promise<void> {
    if (branchUpdate && existsSync(this.stagedIndex)) await this.installIndex(branchUpdate);
    // A program that had a replaced file open has written to its backup.
    for (const [index, { path, oldSignature }] of swaps.entries())
      if (![undefined, oldSignature].includes(getSignature(this.getBackupPath(index))))
        moveFile(this.getBackupPath(index), findUnusedBackupPath(join(this.repository.top, path)));
    rmSync(this.manifestPath);
  }

  private async installIndex({ branch, from, to }: BranchUpdate): Promise<void> {
    if (this.hasIndexLock()) renameSync(this.stagedIndex, join(this.repository.gitDir, 'index'));
    else if ((await getCurrentBranch(this.git)) === branch && (await resolveBranchHead(this.git, branch)) === to)
      await this.git.run(['read-tree', '-m', '-i', from, to]).catch((error: unknown) => {
        // The user has staged another version of a changed file, which stays.
        if (!hasErrorCode(error, 'git-command-failed')) throw error;
      });
  }

  /** A file that the user saved after it was swapped in stays, and the version before it is kept beside it. */
  private restoreFiles(swaps: FileSwap[]): void {
    if (existsSync(this.swappedMarker)) renameSync(this.swappedMarker, this.stagingDirectory);
    for (const [index, { path, newSignature }] of [...swaps.entries()].reverse()) {
      const [target, backup] = [join(this.repository.top, path), this.getBackupPath(index)];
      if (newSignature && getSignature(target) === newSignature) {
        rmSync(target);
        if (!getStats(backup)) this.removeEmptyParents(target);
      }
      if (!getStats(backup)) continue;
      moveFile(backup, getStats(target) ? findUnusedBackupPath(target) : target);
    }
    rmSync(this.manifestPath);
  }

  private removeEmptyParents(path: string): void {
    const keptDirectories = [this.repository.top, process.cwd()];
    try {
      for (let directory = dirname(path); !keptDirectories.includes(directory); directory = dirname(directory))
        rmdirSync(directory);
    } catch {
      // The directory is not empty.
    }
  }
}
