import type { ProjectConfig } from '../../core/project/config';
import type { AgentActivity, PermissionDecision } from '../../core/journal/entry';
import type { Job, JobResult } from '../../core/engine/job';
import type { SecretMasker } from '../../core/base/secrets';
import type { CardAction, ShellCommand } from '../../core/plan/plan';
import type { ProcessResult } from '../process/process-result';
import type { LaunchOptions, Supervisor } from '../process/supervisor';
import type { RunnerRegistry } from '../runners/common/session';
import type { RunDirectory } from '../storage/run-directory';
import type { CheckWorkspace } from './check-workspace';
import { runCheckExclusively } from './checks';
import type { StageIoDirectory } from './stage-io-directory';
import type { StageLog } from './stage-log';

/** The callbacks through which a job communicates with the process that owns its run. */
export interface JobCallbacks {
  report: (activity: AgentActivity) => void;
  /** Requests the user's permission for the tool call in `detail`. Aborting `signal` withdraws the request. */
  requestPermission: (detail: string, signal: AbortSignal) => Promise<PermissionDecision>;
}

/** The dependencies and directories with which one job executes. */
export interface JobContext extends JobCallbacks {
  job: Job;
  run: RunDirectory;
  config: ProjectConfig;
  masker: SecretMasker;
  supervisor: Supervisor;
  runners: RunnerRegistry;
  /** The stage's working directory. */
  directory: string;
  /** The project's directory in the user's checkout. */
  projectRoot: string;
  ioDirectory: StageIoDirectory;
  log: StageLog;
  signal: AbortSignal;
  cardStageHandler?: CardStageHandler;
  /** The environment of the job's workspace. Absent when the run works in place. */
  env?: NodeJS.ProcessEnv;
  /** Set only for the stage that submits a card's work. */
  checkWorkspace?: CheckWorkspace;
}

/** Executes the `card` stages of a card's run. */
export type CardStageHandler = (context: JobContext, action: CardAction) => Promise<JobResult>;

/** Runs a process in the stage's working directory. */
export function launchProcess(
  { job, run, supervisor, directory, ioDirectory, log, signal, env: workspaceEnv }: JobContext,
  command: ShellCommand,
  options: LaunchOptions = {},
): Promise<ProcessResult> {
  const env = {
    ...workspaceEnv,
    BATUTA_RUN: run.id,
    // In a called workflow, this is the stage's id within that workflow's own file.
    BATUTA_STAGE: job.stage.id,
    BATUTA_INPUTS: ioDirectory.inputs,
    BATUTA_OUTPUTS: ioDirectory.outputs,
    ...options.env,
  };
  return supervisor.run({
    ...options,
    command,
    cwd: directory,
    env,
    log,
    signal: options.signal ? AbortSignal.any([signal, options.signal]) : signal,
  });
}

/** Like `launchProcess`, but holds the repository's check lock while `command` runs. */
export function launchCheck(context: JobContext, command: ShellCommand): Promise<ProcessResult> {
  return runCheckExclusively(context, (env) => launchProcess(context, command, { env }));
}
