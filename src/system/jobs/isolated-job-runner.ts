import { mkdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { wrapInCodeFence } from '../../core/base/code-fence';
import { createFailedResult, type Job, type JobResult } from '../../core/engine/job';
import { formatTruncatedList } from '../../core/base/truncate';
import { type AgentAction, type CardAction, type CommandAction, formatCommand } from '../../core/plan/plan';
import { stringifyValue } from '../../core/plan/value';
import { listPathChanges } from '../git/trees';
import { addCliToPath } from '../process/cli-command';
import { formatProcessFailure } from '../process/process-result';
import type { EnvironmentFactory } from '../workspaces/environment';
import type { FileBackup, RunWorkspaceStore } from '../workspaces/workspace-store';
import { mergeSides, type ConflictResolver } from '../workspaces/merge';
import { WorkspacePool } from '../workspaces/pool';
import { reservePortRange } from '../workspaces/ports';
import { isSetupInput, setUpWorkspace, type WorkspaceSetup, type SetupRunner } from '../workspaces/setup';
import type { Workspace } from '../workspaces/workspace';
import { runAttempt } from './attempt';
import { CheckWorkspace } from './check-workspace';
import { launchProcess, type JobContext } from './job-context';

/** Creates a job's context for `directory`, calls `callback` with it, then disposes of it. */
export type JobContextProvider = <T>(directory: string, callback: (context: JobContext) => Promise<T>) => Promise<T>;

export interface IsolationOptions {
  workspaceSetup: WorkspaceSetup;
  createEnvironment: EnvironmentFactory;
  /** The commit that the run's work is based on: the user's snapshot, or a card's target. */
  baseCommit: string;
  /** Returns an error message if a workspace, after its setup, is not usable by an agent with write access. */
  validateWorkspace?: (context: JobContext) => string | undefined;
}

/** Executes jobs in workspaces, and commits the files that they change. */
export class IsolatedJobRunner {
  readonly pool: WorkspacePool;

  constructor(
    private readonly store: RunWorkspaceStore,
    private readonly options: IsolationOptions,
  ) {
    this.pool = new WorkspacePool(store);
  }

  async runJob(
    job: Job,
    { commit, workspaceKey }: NonNullable<Job['checkout']>,
    action: AgentAction | CommandAction | CardAction,
    withJobContext: JobContextProvider,
  ): Promise<JobResult> {
    const { workspaceSetup } = this.options;
    const isReadOnly = action.kind === 'agent' && action.access === 'read';
    const startCommit = (isReadOnly ? undefined : job.repair?.commit) ?? commit;
    const { workspace, saved } = await this.pool.acquireWorkspace(workspaceKey, startCommit);
    const directory = join(workspace.path, workspaceSetup.projectPath);
    const runInContext = async (context: JobContext): Promise<JobResult> => {
      if (saved) context.report({ type: 'setAside', saved });
      const runSetupCommand: SetupRunner = (command) => {
        context.log.writeHeading(`setup: ${formatCommand(command)}`);
        return launchProcess(context, command).then(formatProcessFailure);
      };
      if (action.kind === 'card') {
        const checkWorkspace = new CheckWorkspace(this.store, workspace, workspaceSetup, directory, runSetupCommand);
        return runAttempt({ ...context, checkWorkspace }, action);
      }
      const isWritingAgent = action.kind === 'agent' && !isReadOnly;
      const setupError = await setUpWorkspace(workspace, workspaceSetup, runSetupCommand);
      if (setupError !== undefined) {
        // An agent can repair a manifest that an earlier stage broke, but not a failure caused by the machine.
        if (!isWritingAgent || !(await this.isSetupChanged(startCommit))) return createFailedResult(setupError);
        const notice = `# The setup fails\n\n${setupError} The output ends with:\n\n${wrapInCodeFence(context.log.tail)}`;
        context = { ...context, job: { ...job, background: [job.background, notice].filter(Boolean).join('\n\n') } };
      } else if (isWritingAgent) {
        const errorMessage = this.options.validateWorkspace?.(context);
        if (errorMessage !== undefined) return createFailedResult(errorMessage);
      }
      return this.recordResult(context, workspace, commit, isReadOnly, await runAttempt(context, action));
    };
    return this.runInWorkspace(withJobContext, workspace, directory, runInContext).finally(() =>
      this.pool.returnWorkspace(workspace),
    );
  }

  runMergeJob(
    { key, work: { action } }: Job,
    { sides, byAgent }: NonNullable<Job['merge']>,
    withJobContext: JobContextProvider,
  ): Promise<JobResult> {
    const resolveWithAgent: ConflictResolver = async (workspace, files) => {
      const result = await this.runInWorkspace(withJobContext, workspace, workspace.path, (context) =>
        runAttempt(context, action as AgentAction, { files }),
      );
      return result.status === 'succeeded'
        ? undefined
        : result.status === 'failed'
          ? result.reason
          : result.ask.message;
    };
    return mergeSides(this.store, key, sides, byAgent ? resolveWithAgent : undefined);
  }

  async saveResultRef(resultCommit: string): Promise<void> {
    await this.store.updateRef('result', resultCommit);
  }

  /** Ignores errors, since a leftover workspace does not affect the result. `batuta clean` retries and reports them. */
  async removeSpareWorkspaces(resultCommit: string): Promise<void> {
    await this.pool.removeSpareWorkspaces(resultCommit).catch(() => undefined);
  }

  /** Calls `callback` with a job context for `directory`, which has the workspace's environment and port range. */
  private async runInWorkspace(
    withJobContext: JobContextProvider,
    { path }: Workspace,
    directory: string,
    callback: (context: JobContext) => Promise<JobResult>,
  ): Promise<JobResult> {
    mkdirSync(directory, { recursive: true });
    const ports = await reservePortRange(path);
    const env = addCliToPath({
      ...this.options.createEnvironment(path),
      PWD: directory,
      BATUTA_PORT: String(ports.firstPort),
    });
    return withJobContext(directory, (context) => callback({ ...context, env })).finally(ports.release);
  }

  /** Commits the workspace's files on `parent`, and reports the changes that the commit excludes. */
  private async recordResult(
    { job, report }: JobContext,
    workspace: Workspace,
    parent: string,
    isReadOnly: boolean,
    result: JobResult,
  ): Promise<JobResult> {
    const { tree, unmergedRefs, submoduleBackup } = await workspace.capture(
      isReadOnly ? [] : this.listFileOutputs(job, result),
    );
    const [commitResult, ignoredBackup] = await Promise.all([
      workspace.commit(tree, [parent], job.key),
      job.work.action.kind === 'agent' ? workspace.backUpIgnoredFiles(job.key) : workspace.skipIgnoredFiles(),
    ]);
    for (const saved of unmergedRefs) report({ type: 'setAside', saved });
    if (ignoredBackup) report({ type: 'ignoredFiles', ...ignoredBackup });
    if (!isReadOnly)
      return { ...(submoduleBackup ? failSubmoduleEdit(result, submoduleBackup) : result), ...commitResult };
    const reportEdit = (paths: string[], location: string): void =>
      report({
        type: 'denied',
        name: 'Edit',
        detail: `${formatTruncatedList(paths)} (read-only, so left out; saved in ${location})`,
      });
    if (submoduleBackup) reportEdit(submoduleBackup.paths, submoduleBackup.directory);
    if (commitResult) {
      const changes = await listPathChanges(this.store.git, parent, commitResult.commit);
      reportEdit(
        changes.map(({ path }) => path),
        commitResult.saved,
      );
    }
    return result;
  }

  private async isSetupChanged(commit: string): Promise<boolean> {
    const { baseCommit, workspaceSetup } = this.options;
    return (await listPathChanges(this.store.git, baseCommit, commit)).some(({ path }) =>
      isSetupInput(workspaceSetup, path),
    );
  }

  private listFileOutputs({ outputs }: Job, result: JobResult): string[] {
    const files =
      result.status === 'succeeded'
        ? outputs.filter(({ type }) => type === 'file').map(({ name }) => result.outputs[name] ?? '')
        : [];
    return files.map((file) => posix.join(this.options.workspaceSetup.projectPath, stringifyValue(file)));
  }
}

/**
 * Fails `result` because a submodule was edited. It has no repair feedback: an agent would repeat the edit, or finish
 * without it.
 */
function failSubmoduleEdit(result: JobResult, { paths, directory }: FileBackup): JobResult {
  const reason = `The changes inside the submodule ${formatTruncatedList(paths)} cannot be merged, because they belong to another repository. They are saved in ${directory}. Push them to that repository first: a change of a submodule to a commit that its remote has can be merged.`;
  return createFailedResult(result.status === 'failed' ? `${result.reason} ${reason}` : reason, result.summary);
}
