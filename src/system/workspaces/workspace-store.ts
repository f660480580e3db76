import { createHash, randomBytes } from 'node:crypto';
import { accessSync, chmodSync, constants, mkdirSync, readdirSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { OperationError } from '../../core/base/errors/operation-error';
import { createIgnoredDirectory } from '../fs/ignored-directory';
import { getWorkspacesDirectory } from '../fs/state-directory';
import { getStats } from '../fs/text';
import type { Git } from '../git/git';
import { getRepository, type Repository } from '../git/repository';
import { commitTree } from '../git/trees';
import { toSafeFileName } from '../storage/run-directory';
import { readSourceRepository, type SourceRepository } from './stage-repository';

/** Copies of files that no commit can hold. Each has its path, relative to the repository, under `directory`. */
export interface FileBackup {
  paths: string[];
  directory: string;
}

/** Creates the directory that holds the workspaces of the repository's runs. Throws if it cannot be written. */
export function createWorkspaceRoot({ top, commonDir }: Repository): string {
  // Short, since many programs on Windows stop at 260 characters of path. With no dot, it cannot be a device's name.
  const name = basename(top)
    .replace(/[^\w-]+/g, '-')
    .slice(0, 20);
  const id = createHash('sha256').update(commonDir).digest('hex').slice(0, 8);
  const directory = join(getWorkspacesDirectory(), `${name}-${id}`);
  try {
    createPrivateDirectory(directory);
    accessSync(directory, constants.W_OK);
  } catch (error) {
    throw new OperationError('workspace-directory-unwritable', { directory, reason: (error as Error).message });
  }
  return directory;
}

/**
 * Restricts `directory` to the user, since workspaces hold source code and copied secrets. It is git-ignored, since the
 * state directory may be inside a repository.
 */
function createPrivateDirectory(directory: string): void {
  createIgnoredDirectory(directory);
  chmodSync(directory, 0o700);
}

/** The directory that holds one run's workspaces, the refs that hold its commits, and its backups. */
export class RunWorkspaceStore {
  private readonly treesByCommit = new Map<string, Promise<string>>();
  private source?: Promise<SourceRepository>;
  readonly repository: Repository;

  constructor(
    readonly path: string,
    /** Runs git in the user's checkout. */
    readonly git: Git,
    private readonly run: { id: string; at: number },
  ) {
    this.repository = getRepository(git.directory);
  }

  private get backupDirectory(): string {
    return join(this.repository.commonDir, 'batuta', 'backups', this.run.id);
  }

  createDirectory(): void {
    createPrivateDirectory(dirname(this.path));
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
  }

  readSource(): Promise<SourceRepository> {
    return (this.source ??= readSourceRepository(this.git, this.repository));
  }

  /** Lists the existing workspace directories. Symbolic links are skipped, never followed. */
  listWorkspaceDirectories(): string[] {
    if (!getStats(this.path)?.isDirectory()) return [];
    return readdirSync(this.path, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? [join(this.path, entry.name)] : [],
    );
  }

  resolveTree(commitId: string): Promise<string> {
    const tree = this.treesByCommit.get(commitId) ?? this.git.readText(['rev-parse', `${commitId}^{tree}`]);
    this.treesByCommit.set(commitId, tree);
    return tree;
  }

  async createCommit(tree: string, parents: string[], message: string): Promise<string> {
    const commitId = await commitTree(this.git, tree, parents, message, this.run.at);
    this.treesByCommit.set(commitId, Promise.resolve(tree));
    return commitId;
  }

  /** Protects `commitId` from garbage collection with a unique ref, which is never overwritten. Returns the ref. */
  retainCommit(commitId: string, name: string): Promise<string> {
    return this.updateRef(`${toSafeFileName(name).replace(/^_+/, '')}-${commitId.slice(0, 8)}`, commitId);
  }

  /** Copies `paths` of the workspace in `source` to a new directory. They stay out of git, since they may be secrets. */
  async backUpFiles(source: string, paths: string[], name: string): Promise<FileBackup | undefined> {
    const existingPaths = paths.filter((path) => getStats(join(source, path)));
    if (existingPaths.length === 0) return undefined;
    const directory = join(this.backupDirectory, `${toSafeFileName(name)}-${randomBytes(3).toString('hex')}`);
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    const options = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE };
    for (const path of existingPaths) await cp(join(source, path), join(directory, path), options);
    return { paths: existingPaths, directory };
  }

  /** Deletes the run's refs and backups, which discards all edits that it saved. */
  async deleteRefsAndBackups(): Promise<void> {
    const input = await this.git.run(['for-each-ref', '--format=delete %(refname)', `refs/batuta/${this.run.id}`]);
    await this.git.run(['update-ref', '--stdin'], { input });
    await rm(this.backupDirectory, { recursive: true, force: true });
  }

  /** Points the run's ref `name` at `commitId`, and returns the full ref. */
  async updateRef(name: string, commitId: string): Promise<string> {
    const ref = `refs/batuta/${this.run.id}/${name}`;
    await this.git.run(['update-ref', ref, commitId]);
    return ref;
  }
}
