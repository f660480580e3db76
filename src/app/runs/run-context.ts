import { posix } from 'node:path';
import { OperationError } from '../../core/base/errors/operation-error';
import type { RunHeader } from '../../core/journal/entry';
import { walkWorkDefinitions } from '../../core/plan/plan';
import { Git, checkGitVersion } from '../../system/git/git';
import { findRepository, type Repository } from '../../system/git/repository';
import { getProcessTag } from '../../system/process/kill';
import { RUNNERS } from '../../system/runners';
import type { RunDirectory } from '../../system/storage/run-directory';
import { IsolatedJobRunner } from '../../system/jobs/isolated-job-runner';
import type { RunContext } from '../../system/jobs/job-runner';
import { createEnvironmentFactory } from '../../system/workspaces/environment';
import { RunWorkspaceStore } from '../../system/workspaces/workspace-store';
import { listFilesToCopy, listIgnoredHooks } from '../../system/workspaces/setup';
import { createMasker } from '../project/secrets';
import type { ValidatedWorkflow } from '../workflows/load';
import type { RunView } from '../../core/journal/view';

/**
 * Returns the repository that a new run creates its worktrees from, or undefined if it runs without isolation. If no
 * `isolationMode` is set, a run is isolated only if it has agents and its project is in a git repository that does not
 * ignore it.
 */
export async function findIsolationRepository(
  { project, plan }: ValidatedWorkflow,
  isolationMode = plan.isolation ?? project.config.isolation,
): Promise<Repository | undefined> {
  const hasAgents = (): boolean => [...walkWorkDefinitions(plan)].some(({ work }) => work.action.kind === 'agent');
  if (isolationMode === 'none' || (isolationMode === undefined && !hasAgents())) return undefined;
  const repository = findRepository(project.root);
  const git = new Git(project.root);
  const isIgnored =
    repository?.top !== project.root &&
    repository &&
    (await git.readText(['check-ignore', '.'], { allowsExitCodeOne: true }));
  if (!repository || isIgnored) {
    if (isolationMode === undefined) return undefined;
    throw new OperationError('isolation-requires-git', { directory: project.root });
  }
  const version = await git.readText(['version']);
  if (checkGitVersion(version)) throw new OperationError('git-version-unsupported', { version });
  return repository;
}

/**
 * Returns undefined for a run without isolation. `ownerId` tags git processes, so that the next owner can terminate any
 * that outlive this one.
 */
export function openWorkspaceStore(
  projectRoot: string,
  { id, at, isolation }: RunHeader & { at: number },
  ownerId?: string,
): RunWorkspaceStore | undefined {
  if (!isolation) return undefined;
  const repositoryRoot = findRepository(projectRoot)?.top ?? projectRoot;
  return new RunWorkspaceStore(
    isolation.home,
    new Git(repositoryRoot, ownerId === undefined ? {} : { [getProcessTag(ownerId)]: 'git' }),
    {
      id,
      at,
    },
  );
}

/**
 * Creates the context that the run's jobs share. The context's `session` is `ownerId`, the id of this process's
 * ownership of the run.
 */
export async function createRunContext(
  { project: { root, config }, card }: ValidatedWorkflow,
  view: RunView,
  runDirectory: RunDirectory,
  ownerId: string,
  runners = RUNNERS,
): Promise<RunContext> {
  const { header } = view;
  const workspaceStore = openWorkspaceStore(root, header, ownerId);
  const copiedPaths = workspaceStore ? await listFilesToCopy(root, config.carry) : [];
  const isolation =
    workspaceStore &&
    new IsolatedJobRunner(workspaceStore, {
      workspaceSetup: {
        top: workspaceStore.repository.top,
        projectPath: header.project,
        copiedFiles: [
          ...copiedPaths.map((path) => posix.join(header.project, path)),
          ...(await listIgnoredHooks(await workspaceStore.readSource())),
        ],
        commands: config.setup,
      },
      createEnvironment: await createEnvironmentFactory(workspaceStore.repository.top, root, config.setup),
      baseCommit: card?.base ?? header.isolation?.snapshot ?? '',
      validateWorkspace: card?.validateWorkspace,
    });
  return {
    root,
    config,
    run: runDirectory,
    session: ownerId,
    masker: createMasker(root, copiedPaths),
    runners,
    isolation,
    cardStageHandler: card?.createStageHandler(view),
  };
}
