import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Git } from '../../src/system/git/git';
import { CheckWorkspace } from '../../src/system/jobs/check-workspace';
import { createEnvironmentFactory } from '../../src/system/workspaces/environment';
import { RunWorkspaceStore } from '../../src/system/workspaces/workspace-store';
import { setUpWorkspace, type WorkspaceSetup } from '../../src/system/workspaces/setup';
import { Workspace } from '../../src/system/workspaces/workspace';
import type { Sandbox } from './sandbox';

const ORIGINAL_ENVIRONMENT = { ...process.env };

/** The global git config of a user. Submodules are cloned from local paths. */
export const GLOBAL_CONFIG = '[user]\nname = User\nemail = user@example.invalid\n[protocol "file"]\nallow = always\n';

/** Replaces `process.env` with `env`, for code that is tested in this process. The default restores the original. */
export function setEnvironment(env: NodeJS.ProcessEnv = ORIGINAL_ENVIRONMENT): void {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
}

/** Runs `script` in `cwd` and returns its output. Throws if any of its commands fails. */
export function runShell({ root, env }: { root: string; env: NodeJS.ProcessEnv }, script: string, cwd = root): string {
  return execFileSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
}

/** One workspace of the repository in `sandbox`, driven in this process as a run drives it. */
export class TestWorkspace {
  readonly home: RunWorkspaceStore;
  readonly worktree: Workspace;
  readonly provisions: WorkspaceSetup;
  /** The commit that was last checked out. */
  head = '';
  setupCount = 0;
  private env: NodeJS.ProcessEnv = {};

  constructor(
    private readonly sandbox: Sandbox,
    provisions: Partial<WorkspaceSetup> = {},
    name = 'first',
  ) {
    setEnvironment(sandbox.env);
    this.home = new RunWorkspaceStore(path.join(sandbox.env.BATUTA_HOME, 'run'), new Git(sandbox.root), {
      id: 'run',
      at: 0,
    });
    this.worktree = new Workspace(this.home, path.join(this.home.path, name));
    this.provisions = { top: sandbox.root, projectPath: '', copiedFiles: [], commands: [], ...provisions };
  }

  /** Checks out `revision` and sets the workspace up, as for an agent. */
  async checkOut(revision = 'HEAD'): Promise<this> {
    const { root } = this.sandbox;
    this.head = this.sandbox.runGit('rev-parse', revision);
    this.env = (await createEnvironmentFactory(root, root, []))(this.worktree.path);
    await this.worktree.checkOut(this.head);
    assert.equal(await setUpWorkspace(this.worktree, this.provisions, this.runSetupCommand), undefined);
    return this;
  }

  runShell(script: string): string {
    return runShell({ root: this.worktree.path, env: this.env }, script);
  }

  readFile(file: string): string {
    return fs.readFileSync(path.join(this.worktree.path, file), 'utf8');
  }

  hasFile(file: string): boolean {
    return fs.existsSync(path.join(this.worktree.path, file));
  }

  /** Runs `script`, if any, and records the result as an agent's. `changes` has a line such as `A\tpath` for each file. */
  async runAgent(script = '') {
    this.runShell(script);
    const capture = await this.worktree.capture();
    const committed = await this.worktree.commit(capture.tree, [this.head], 'agent');
    const ignoredBackup = await this.worktree.backUpIgnoredFiles('agent');
    const changes = this.sandbox.runGit('diff-tree', '-r', '--name-status', this.head, capture.tree);
    return { ...capture, commit: committed?.commit, ignoredBackup, changes: changes.split('\n').filter(Boolean) };
  }

  /** Prepares the workspace for checks on `tree`, by default that of `head`. */
  async prepareChecks(tree?: string): Promise<CheckWorkspace> {
    const { home, worktree, provisions } = this;
    const checkWorkspace = new CheckWorkspace(home, worktree, provisions, worktree.path, this.runSetupCommand);
    assert.equal(await checkWorkspace.prepare(this.head, tree), undefined);
    return checkWorkspace;
  }

  private readonly runSetupCommand = async (command: string | string[]): Promise<undefined> => {
    this.setupCount++;
    this.runShell(String(command));
  };
}
