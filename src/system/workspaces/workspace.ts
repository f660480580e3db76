import { hash } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join, posix } from 'node:path';
import { isBuildOutput, isDependencyPath } from '../../core/project/build-output';
import { isDependencyFile } from '../../core/project/setup';
import { readByteRange } from '../fs/byte-range';
import { getStats, writeGeneratedFile } from '../fs/text';
import { type Git, toNulTerminatedList } from '../git/git';
import {
  addFiles,
  addUntrackedFiles,
  copyIndex,
  type IndexEntry,
  listIndexEntries,
  removeIndexEntries,
  clearIndexFlagsAndListSubmodules,
} from '../git/trees';
import type { FileBackup, RunWorkspaceStore } from './workspace-store';
import { deleteIgnoredFiles, deletePaths, listIgnoredFiles } from './ignored-files';
import { migrateLinkedWorktree } from './linked-worktrees';
import { formatIgnorePatterns, ProvidedFiles } from './provided-files';
import { saveStageCommits } from './stage-commits';
import { writeStageRepository } from './stage-repository';
import { checkOutSubmodules, recordSubmodules, toGitlinks } from './submodules';

const LOSSLESS_FILTER = /^(lfs|git-crypt(-.+)?|crypt)$/;

/** An agent's `git clean -x` deletes the `.gitignore` that keeps its inputs and outputs out of the change. */
const EXCLUDE_AGENT_IO_ARG = '--exclude=**/.batuta/io/';

/** A workspace's persistent state, stored in a JSON file beside its directory. */
export interface WorkspaceMetadata {
  /** The workspace key that it was last assigned to. */
  lane?: string;
  /** The commit that was checked out. */
  head?: string;
  /** The last tree that was checked out or saved. Files that match it need no backup. */
  safe?: string;
  /** The signature of each ignored file that needs no backup. */
  ignored?: Record<string, string | undefined>;
  /** A digest of the inputs of its last successful setup, and the tree that the setup ran on. */
  setUp?: string;
  setUpTree?: string;
  /** The digest of each provided file or directory, as the setup left it. */
  providedDigests?: Record<string, string>;
  /** The provided files that are copies of the user's. */
  carried?: string[];
  /** For a merge, the digest of each conflicted file as the merge wrote it. */
  conflicts?: Record<string, string>;
}

/** The files of a workspace, and the changes that its tree cannot hold. */
export interface WorkspaceCapture {
  tree: string;
  /** Refs of the stash entries that the stage left, or the backup of its repository if git cannot read that. */
  unmergedRefs: string[];
  /** The submodules that were edited. They were moved to the backup, and are unchanged in `tree`. */
  submoduleBackup?: FileBackup;
}

/**
 * One of a run's workspaces. Batuta reads and writes its files through the user's repository and a private index, so the
 * user's filters apply and nothing that a stage does to its own `.git` changes the result. Whatever replaces or removes
 * its files saves them first.
 */
export class Workspace {
  /** The stage's own repository. */
  readonly git: Git;
  /** The user's repository, with this working tree and the private index. */
  readonly files: Git;
  readonly provided: ProvidedFiles;
  /** Undefined until it is fully checked out. */
  metadata?: WorkspaceMetadata;
  private readonly indexPath: string;
  private isOpen = false;
  /** The entries of the tree that was checked out. */
  private checkedOut?: { tree?: string; entries: IndexEntry[] };
  /** A digest of the stage's index as it was written, to tell whether the stage has changed it. */
  private stageIndexDigest?: string;

  constructor(
    private readonly store: RunWorkspaceStore,
    readonly path: string,
  ) {
    this.indexPath = `${path}.index`;
    // If its `.git` is deleted, git must not look further up.
    this.git = store.git.withDirectory(path, { GIT_CEILING_DIRECTORIES: store.path });
    this.files = store.git.withDirectory(path, {
      GIT_DIR: store.repository.gitDir,
      GIT_WORK_TREE: path,
      GIT_INDEX_FILE: this.indexPath,
    });
    this.provided = new ProvidedFiles(path);
    const metadataText = readByteRange(`${path}.json`, 0).toString();
    if (metadataText && existsSync(path)) this.metadata = JSON.parse(metadataText) as WorkspaceMetadata;
  }

  get entries(): IndexEntry[] {
    return this.checkedOut?.entries ?? [];
  }

  updateMetadata(changes: WorkspaceMetadata): void {
    this.metadata = { ...this.metadata, ...changes };
    writeGeneratedFile(`${this.path}.json`, JSON.stringify(this.metadata));
  }

  /** Loads the state of a workspace that an earlier process created. */
  async open(): Promise<void> {
    if (this.isOpen || !this.metadata) return;
    // Only a killed process can have left a lock.
    rmSync(`${this.indexPath}.lock`, { force: true });
    if (getStats(join(this.path, '.git'))?.isFile() && this.metadata.head === undefined) {
      this.updateMetadata({ head: await migrateLinkedWorktree(this.store, this.path, this.indexPath) });
      await clearIndexFlagsAndListSubmodules(this.files);
    }
    this.checkedOut = { entries: await listIndexEntries(this.files) };
    this.isOpen = true;
  }

  /**
   * Checks out `tree`, by default that of `head`, with HEAD detached at `head`. Ignored files stay. Returns the ref or the
   * directory of any edits that it had to save first.
   */
  async checkOut(head: string, tree?: string): Promise<string | undefined> {
    // A workspace with no metadata is an interrupted checkout, or one that the user deleted.
    if (!existsSync(this.path)) this.metadata = undefined;
    const backupLocation = this.metadata ? await this.saveUnrecordedEdits() : await this.createDirectory();
    tree ??= await this.store.resolveTree(head);
    const source = await this.store.readSource();
    // Saving has put new files in the index, so this removes them.
    await Promise.all([this.restoreFiles(tree), writeStageRepository(source, this.path, head)]);
    if (this.checkedOut?.tree !== tree) this.checkedOut = { tree, entries: await listIndexEntries(this.files) };
    if (this.metadata && this.metadata.safe !== tree) {
      // A checkout leaves a nested repository behind. Git lists one as a directory.
      const paths = await this.files.readFields([
        'ls-files',
        '-z',
        '--others',
        '--exclude-standard',
        ...this.provided.excludeArgs,
      ]);
      await deletePaths(
        this.path,
        paths.filter((path) => path.endsWith('/')),
      );
    }
    await this.updateStageIndex();
    const isSubmoduleReplaced = await checkOutSubmodules(source.top, this.path, toGitlinks(this.entries));
    this.updateMetadata({ head, safe: tree, ...(isSubmoduleReplaced && { setUp: undefined }) });
    return backupLocation;
  }

  /** Resets the tracked files to `tree`, saving nothing. */
  async restoreFiles(tree: string): Promise<void> {
    await this.files.run(['read-tree', '--reset', '-u', tree]);
  }

  /** Writes anew the files that have a clean filter, which may have left some of their content out of `tree`. */
  async restoreFilteredFiles(tree: string): Promise<void> {
    const { config } = await this.store.readSource();
    const filters = config.flatMap(({ key }) => /^filter\.([\w-]+)\.(clean|process)$/.exec(key)?.[1] ?? []);
    const pathspecs = filters.filter((name) => !LOSSLESS_FILTER.test(name)).map((name) => `:(attr:filter=${name})`);
    if (pathspecs.length === 0) return;
    const gitlinks = toGitlinks(this.entries);
    const paths = await this.files.readFields(['ls-files', '-z', '--', ...pathspecs]);
    await deletePaths(
      this.path,
      paths.filter((path) => !gitlinks.has(path)),
    );
    await this.restoreFiles(tree);
    await this.updateStageIndex();
  }

  /** Gives the stage's repository the private index, and has it ignore the provided files. */
  async updateStageIndex(): Promise<void> {
    const gitDir = join(this.path, '.git');
    await copyIndex(this.indexPath, join(gitDir, 'index'));
    appendFileSync(join(gitDir, 'info', 'exclude'), `\n${this.provided.readPatterns()}`);
    this.stageIndexDigest = this.computeStageIndexDigest();
  }

  /** Writes the tree of its files, with those that the stage force-added and the ignored ones at `includedPaths`. */
  async capture(includedPaths: string[] = []): Promise<WorkspaceCapture> {
    await this.open();
    const { files, provided } = this;
    const [unmergedRefs, stagedEntries] = await Promise.all([
      saveStageCommits(this.store, this.git),
      this.listStagedEntries(),
      files.run(['add', '--update']),
    ]);
    const nestedRepositories = await addUntrackedFiles(files, [...provided.excludeArgs, EXCLUDE_AGENT_IO_ARG]);
    if (stagedEntries) await this.applyStagedPaths(new Set(stagedEntries.map(({ path }) => path)));
    await this.addIgnoredPaths(includedPaths);
    const editedSubmodules = await recordSubmodules(
      files,
      {
        initialGitlinks: toGitlinks(this.entries),
        stagedGitlinks: toGitlinks(stagedEntries ?? []),
        nestedRepositories,
      },
      provided.excludeArgs,
    );
    const submoduleBackup = await this.store.backUpFiles(this.path, editedSubmodules, 'submodule');
    await deletePaths(this.path, editedSubmodules);
    for (const path of editedSubmodules) mkdirSync(join(this.path, path));
    return { tree: await files.readText(['write-tree']), unmergedRefs, submoduleBackup };
  }

  /** Commits `tree`, which was just captured, under a ref of the run. Returns nothing if it equals its only parent. */
  async commit(tree: string, parents: string[], name: string): Promise<{ commit: string; saved: string } | undefined> {
    const isUnchanged = parents.length === 1 && tree === (await this.store.resolveTree(parents[0] ?? ''));
    const commit = isUnchanged ? undefined : await this.store.createCommit(tree, parents, name);
    const result = commit === undefined ? undefined : { commit, saved: await this.store.retainCommit(commit, name) };
    this.updateMetadata({ safe: tree });
    return result;
  }

  /** After a capture, backs up the ignored files that are new or changed, build output aside. */
  async backUpIgnoredFiles(name: string): Promise<FileBackup | undefined> {
    const ignored = await this.listIgnoredFiles();
    const paths = Object.keys(ignored).filter((path) => ignored[path] !== this.metadata?.ignored?.[path]);
    const backup = await this.store.backUpFiles(this.path, paths, name);
    this.updateMetadata({ ignored });
    return backup;
  }

  /** After a capture, records that the ignored files are a command's output, which needs no backup. */
  async skipIgnoredFiles(): Promise<void> {
    this.updateMetadata({ ignored: await this.listIgnoredFiles() });
  }

  /** After a checkout, which has backed them up, deletes the ignored files that were not provided. */
  deleteIgnoredFiles(): Promise<void> {
    return deleteIgnoredFiles(this);
  }

  createBuildOutputPredicate(): (path: string) => boolean {
    const manifests = this.entries.filter(({ path }) => isDependencyFile(path));
    const packageDirectories = new Set(manifests.map(({ path }) => posix.dirname(path)));
    return (path) => isBuildOutput(path, packageDirectories);
  }

  /** Returns the ref or the directory of any edits that it had to save. */
  async remove(): Promise<string | undefined> {
    const backupLocation = this.metadata ? await this.saveUnrecordedEdits() : undefined;
    // Git deletes files three times as fast as Node. To an index that does not exist, every file is untracked.
    const git = this.files.withDirectory(this.path, { GIT_INDEX_FILE: `${this.path}.no-index` });
    rmSync(`${this.path}.json`, { force: true });
    await git.run(['clean', '--quiet', '--force', '--force', '-d', '-x']).catch(() => undefined);
    await this.deleteDirectory();
    return backupLocation;
  }

  /** Saves the edits that no stage result includes: those of a killed stage, or the user's. */
  private async saveUnrecordedEdits(): Promise<string | undefined> {
    const { tree, unmergedRefs, submoduleBackup } = await this.capture();
    const name = `unsaved-${basename(this.path)}`;
    const ignoredBackup = await this.backUpIgnoredFiles(name);
    const { head = '', safe } = this.metadata ?? {};
    const ref = tree === safe ? undefined : (await this.commit(tree, [head], name))?.saved;
    const locations = [ref, ...unmergedRefs, submoduleBackup?.directory, ignoredBackup?.directory];
    return locations.filter(Boolean).join(', ') || undefined;
  }

  private listIgnoredFiles(): Promise<Record<string, string | undefined>> {
    return listIgnoredFiles(this, this.createBuildOutputPredicate());
  }

  /** Undefined if the stage has not written to its index, or has left it unreadable. */
  private async listStagedEntries(): Promise<IndexEntry[] | undefined> {
    const isChanged =
      existsSync(join(this.path, '.git', 'index')) && this.computeStageIndexDigest() !== this.stageIndexDigest;
    return isChanged ? listIndexEntries(this.git).catch(() => undefined) : undefined;
  }

  /** For files that git ignores, follows the stage's `git add --force` and `git rm --cached`. */
  private async applyStagedPaths(stagedPaths: Set<string>): Promise<void> {
    const { files, provided } = this;
    // What the setup generated can be added. Installed dependencies and the user's own ignored files cannot.
    const dependencyArgs = provided
      .list()
      .filter(isDependencyPath)
      .map((path) => `--exclude=${formatIgnorePatterns([path]).trimEnd()}`);
    const [untrackedPaths, trackedPaths] = await Promise.all([
      files.readFields(['ls-files', '-z', '--others', ...dependencyArgs, EXCLUDE_AGENT_IO_ARG]),
      files.readFields(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']),
    ]);
    const addedPaths = untrackedPaths.filter(
      (path) => stagedPaths.has(path) && !this.metadata?.carried?.includes(path),
    );
    if (addedPaths.length > 0) await addFiles(files, toNulTerminatedList(addedPaths));
    await removeIndexEntries(
      files,
      trackedPaths.filter((path) => !stagedPaths.has(path)),
    );
  }

  private async addIgnoredPaths(paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    const input = await this.files.run(['check-ignore', '-z', '--stdin'], {
      input: toNulTerminatedList(paths),
      allowsExitCodeOne: true,
    });
    const args = ['--literal-pathspecs', 'add', '--force', '--pathspec-from-file=-', '--pathspec-file-nul'];
    if (input.length > 0) await this.files.run(args, { input });
  }

  private computeStageIndexDigest(): string {
    return hash('sha256', readByteRange(join(this.path, '.git', 'index'), 0));
  }

  private async createDirectory(): Promise<undefined> {
    await this.deleteDirectory();
    this.store.createDirectory();
    mkdirSync(this.path, { mode: 0o700 });
    this.isOpen = true;
  }

  private async deleteDirectory(): Promise<void> {
    this.metadata = this.checkedOut = undefined;
    const { path, indexPath, provided } = this;
    for (const target of [`${path}.json`, provided.listPath, indexPath, `${indexPath}.lock`, path])
      // Windows holds on to the files of a process that has just ended.
      await rm(target, { recursive: true, force: true, maxRetries: 5 });
  }
}
