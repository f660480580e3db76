import type { Project } from '../../core/project/project';
import type { JournalEvent, PermissionSet } from '../../core/journal/entry';
import type { Job } from '../../core/engine/job';
import { subtractPermissions } from '../../core/journal/permissions';
import { computePermissions } from '../../core/compiler/permissions';
import { isError } from '../../core/base/diagnostic';
import { compileWorkflow } from '../../core/compiler/compile';
import { createProjectLoader } from '../project/open';

interface PermissionSample {
  project: Project;
  /** Undefined if the workflow does not compile. */
  permissions?: PermissionSet;
}

/**
 * Detects permissions that are added to the config or the workflow during an exposure: an interval in which an agent
 * runs, or a command that may execute what an agent wrote. It compares the files' content at both ends of the interval.
 */
export class PermissionMonitor {
  private readonly getCurrentProject: () => Project;
  private readonly exposedJobs = new Set<Job>();
  private lastSample?: PermissionSample;
  private startSample?: PermissionSample;

  constructor(
    projectRoot: string,
    private readonly workflowFile: string,
    private hasAgentRun: boolean,
  ) {
    this.getCurrentProject = createProjectLoader(projectRoot);
  }

  /** Returns the event to journal before `job` starts, if it begins an exposure. */
  onJobScheduled(job: Job): JournalEvent | undefined {
    const { kind } = job.work.action;
    if (kind === 'set' || job.merge?.byAgent === false) return undefined;
    this.hasAgentRun ||= kind === 'agent';
    if (!this.hasAgentRun || this.exposedJobs.add(job).size > 1) return undefined;
    this.startSample = this.takeSample();
    return { type: 'exposureStarted' };
  }

  /** Returns the event to journal once the processes of `job` have exited, if that ends an exposure. */
  onJobFinished(job: Job): JournalEvent | undefined {
    if (!this.exposedJobs.delete(job) || this.exposedJobs.size > 0) return undefined;
    const endSample = this.takeSample();
    if (endSample && endSample === this.startSample) return { type: 'exposureEnded', added: {} };
    const permissions = endSample?.permissions;
    const added = permissions && subtractPermissions(permissions, this.startSample?.permissions ?? {});
    return { type: 'exposureEnded', added };
  }

  /** Recompiles only if a file that the last sample read has changed. Returns undefined on an I/O error. */
  private takeSample(): PermissionSample | undefined {
    try {
      const project = this.getCurrentProject();
      if (project === this.lastSample?.project) return this.lastSample;
      const { plan, diagnostics } = compileWorkflow(project, this.workflowFile);
      const permissions = plan && !diagnostics.some(isError) ? computePermissions(project.config, plan) : undefined;
      return (this.lastSample = { project, permissions });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).syscall === undefined) throw error;
      return undefined;
    }
  }
}
