import { mkdirSync } from 'node:fs';
import { listPathChanges, removeFromTree } from '../git/trees';
import type { RunWorkspaceStore } from '../workspaces/workspace-store';
import { setUpWorkspaceForChecks, type WorkspaceSetup, type SetupRunner } from '../workspaces/setup';
import { hasHook } from '../workspaces/stage-repository';
import type { Workspace } from '../workspaces/workspace';

/** The workspace of a submission, in which checks run on exactly one tree at a time. */
export class CheckWorkspace {
  private tree = '';

  constructor(
    private readonly store: RunWorkspaceStore,
    private readonly workspace: Workspace,
    private readonly setup: WorkspaceSetup,
    /** The project's directory in the workspace. */
    private readonly directory: string,
    private readonly runSetupCommand: SetupRunner,
  ) {}

  /**
   * Makes the workspace equal to a fresh, set-up checkout of `tree`, with its difference from the commit `head` staged.
   * Resolves to an error message if the setup fails.
   */
  async prepare(head: string, tree?: string): Promise<string | undefined> {
    this.tree = tree ?? (await this.store.resolveTree(head));
    // Without a ref, the user's `git gc --prune=now` would delete a rewritten or merged tree while it is checked.
    if (tree !== undefined)
      await this.store.updateRef('checked', await this.store.createCommit(tree, [head], 'Checked files'));
    await this.workspace.checkOut(head, this.tree);
    await this.workspace.restoreFilteredFiles(this.tree);
    await this.workspace.deleteIgnoredFiles();
    mkdirSync(this.directory, { recursive: true });
    return setUpWorkspaceForChecks(this.workspace, this.setup, this.runSetupCommand);
  }

  async hasHook(name: string): Promise<boolean> {
    return hasHook(await this.store.readSource(), name);
  }

  /**
   * Returns the prepared tree as the checks have rewritten it, and the submodules that they edited. A new file is part of
   * it only if `isInScope` and not build output: checks also leave reports behind.
   */
  async capture(isInScope: (path: string) => boolean): Promise<{ tree: string; editedSubmodules: string[] }> {
    const { store, workspace } = this;
    const { tree, submoduleBackup } = await workspace.capture();
    workspace.updateMetadata({ safe: tree });
    await workspace.skipIgnoredFiles();
    const editedSubmodules = submoduleBackup?.paths ?? [];
    if (tree === this.tree) return { tree, editedSubmodules };
    const isBuildOutput = workspace.createBuildOutputPredicate();
    const leftoverPaths = (await listPathChanges(store.git, this.tree, tree))
      .filter(({ path, status }) => status === 'added' && (!isInScope(path) || isBuildOutput(path)))
      .map(({ path }) => path);
    return { tree: await removeFromTree(store.git, tree, leftoverPaths), editedSubmodules };
  }

  /** Commits `tree` on `parent` under a ref of the run. Returns undefined if `parent` has that tree already. */
  async commit(tree: string, parent: string, name: string): Promise<string | undefined> {
    if (tree === (await this.store.resolveTree(parent))) return undefined;
    const commit = await this.store.createCommit(tree, [parent], name);
    await this.store.retainCommit(commit, name);
    return commit;
  }
}
