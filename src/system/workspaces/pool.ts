import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { MAIN_WORKSPACE_KEY } from '../../core/engine/state';
import type { RunWorkspaceStore } from './workspace-store';
import { unregisterLinkedWorktrees } from './linked-worktrees';
import { Workspace } from './workspace';

/** At this count, an idle workspace is reassigned even if its key is still in use. Only its ignored files are lost. */
const MAX_WORKSPACE_COUNT = 16;

/**
 * Assigns a workspace to each workspace key of a run. Checkout and setup are slow, so the workspace of a released key
 * is reused.
 */
export class WorkspacePool {
  /** Ordered from least to most recently used. */
  private readonly idleWorkspaces = new Set<Workspace>();
  private readonly releasedKeys = new Set<string | undefined>();
  private readonly paths: Set<string>;

  constructor(private readonly store: RunWorkspaceStore) {
    const existingWorkspaces = store.listWorkspaceDirectories().map((path) => new Workspace(store, path));
    for (const workspace of existingWorkspaces)
      if (workspace.metadata?.lane !== undefined) this.idleWorkspaces.add(workspace);
    this.paths = new Set([...this.idleWorkspaces].map(({ path }) => path));
  }

  /**
   * Returns a workspace at `commit`, exclusive to the caller until `returnWorkspace`. `saved` locates any edits that
   * were backed up first.
   */
  async acquireWorkspace(workspaceKey: string, commit: string): Promise<{ workspace: Workspace; saved?: string }> {
    const candidates = [...this.idleWorkspaces];
    const matchingWorkspace = candidates.find(({ metadata }) => metadata?.lane === workspaceKey);
    const findSpareWorkspace = (): Workspace | undefined =>
      candidates.find(({ metadata }) => this.releasedKeys.has(metadata?.lane)) ??
      (this.paths.size >= MAX_WORKSPACE_COUNT
        ? candidates.find(({ metadata }) => metadata?.lane !== MAIN_WORKSPACE_KEY)
        : undefined);
    const reusedWorkspace = matchingWorkspace ?? findSpareWorkspace();
    const workspace = reusedWorkspace ?? new Workspace(this.store, this.allocatePath());
    this.idleWorkspaces.delete(workspace);
    this.releasedKeys.delete(workspaceKey);
    const saved = await workspace.checkOut(commit);
    if (reusedWorkspace && !matchingWorkspace) await reusedWorkspace.deleteIgnoredFiles();
    workspace.updateMetadata({ lane: workspaceKey });
    return { workspace, saved };
  }

  returnWorkspace(workspace: Workspace): void {
    this.idleWorkspaces.add(workspace);
  }

  /** Marks `workspaceKey` as finished, so that its workspace can be reassigned. */
  releaseKey(workspaceKey: string): void {
    this.releasedKeys.add(workspaceKey);
  }

  /** Checks out `resultCommit` in the run's main workspace, and removes the others. Call it after the run succeeds. */
  async removeSpareWorkspaces(resultCommit: string): Promise<void> {
    const idleByPath = new Map([...this.idleWorkspaces].map((workspace) => [workspace.path, workspace]));
    const workspaces = this.store
      .listWorkspaceDirectories()
      .map((path) => idleByPath.get(path) ?? new Workspace(this.store, path));
    await Promise.all(
      workspaces.map((workspace) =>
        workspace.metadata?.lane === MAIN_WORKSPACE_KEY ? workspace.checkOut(resultCommit) : workspace.remove(),
      ),
    );
  }

  private allocatePath(): string {
    for (let suffix = 1; ; suffix++) {
      const path = join(this.store.path, `${basename(this.store.path).slice(-4)}-${suffix}`);
      if (this.paths.has(path)) continue;
      this.paths.add(path);
      return path;
    }
  }
}

/** Removes all of a run's workspaces. Returns their count, and the locations of the edits that were backed up first. */
export async function removeWorkspaces(store: RunWorkspaceStore): Promise<{ removed: number; saved: string[] }> {
  const directories = store.listWorkspaceDirectories();
  const saved: string[] = [];
  for (const path of directories) saved.push(...[(await new Workspace(store, path).remove()) ?? []].flat());
  await rm(store.path, { recursive: true, force: true });
  unregisterLinkedWorktrees(store);
  return { removed: directories.length, saved };
}
