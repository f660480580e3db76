import { OperationError } from '../../core/base/errors/operation-error';
import type { Project } from '../../core/project/project';
import { type CardRef, type JournalEvent, type RawInputs, getStageId } from '../../core/journal/entry';
import { ResumeCache } from '../../core/engine/resume-cache';
import { PermissionHistory } from '../../core/journal/permissions';
import { computePermissions } from '../../core/compiler/permissions';
import { previewResume, type ResumeOptions, type ResumePreview } from '../../core/engine/resume';
import type { RunOptions } from '../../core/engine/state';
import { type RunInput, walkWorkDefinitions } from '../../core/plan/plan';
import type { LiveRun } from '../../core/engine/run-executor';
import { RunLock } from './run-lock';
import { listMissingInputs, assertInputsDeclared } from '../workflows/inputs';
import { executeRun, createRunOptions, assertRunnersAvailable, type RunRequest } from './start';
import { openRun } from './stored-run';
import { loadWorkflow, type ValidatedWorkflow } from '../workflows/load';

export interface ResumeRequest extends RunRequest {
  /**
   * The ids or keys of stages to run again regardless of their state. Listing an interrupted command confirms its
   * rerun.
   */
  rerun: string[];
  /** Called if the run belongs to a card. Returns the card's workflow with its hooks. */
  loadCardWorkflow: (project: Project, card: CardRef) => Promise<ValidatedWorkflow>;
  /** The callbacks below may prompt the user, so the run lock is released while they run. */
  isInteractive?: boolean;
  /** Prompts for inputs that the edited workflow file requires and the run lacks. */
  promptForInputs?: (missingInputs: RunInput[]) => Promise<RawInputs>;
  /** Shows the user `changes` that widen the run's permissions. Absent if the user cannot be prompted. */
  confirmPermissions?: (changes: string[]) => Promise<boolean>;
  /**
   * Shows `preview`. The run resumes only on true, which must come from the user if `preview.unsafeRerunKeys` is not
   * empty.
   */
  confirm: (preview: ResumePreview, validatedWorkflow: ValidatedWorkflow) => Promise<boolean>;
}

/**
 * Recompiles the workflow, and runs every stage without a reusable result. `answeredEvent` is the user's answer to a
 * pending request.
 */
export async function resumeRun(
  project: Project,
  runId: string,
  request: ResumeRequest,
  answeredEvent?: JournalEvent & { type: 'answered' },
): Promise<LiveRun> {
  const resumeCache = new ResumeCache();
  const permissionHistory = new PermissionHistory();
  const run = openRun(project.root, runId, (entry) => {
    resumeCache.applyEvent(entry);
    permissionHistory.apply(entry);
  });
  const { directory, view } = run;
  const runLock = new RunLock(run, await run.acquireLock());
  try {
    if (answeredEvent && view.pendingRequests.get(answeredEvent.key)?.fingerprint !== answeredEvent.fingerprint)
      throw createPromptExpiredError(answeredEvent.key);
    if (answeredEvent) resumeCache.applyEvent(answeredEvent);
    const { card, workflow } = view.header;
    const validatedWorkflow = card
      ? await request.loadCardWorkflow(project, card)
      : loadWorkflow(project, resolveWorkflowFile(project, view.outline.file, workflow));
    const { plan } = validatedWorkflow;
    assertInputsDeclared(plan, request.inputs);
    if (!request.createJobExecutor) assertRunnersAvailable(validatedWorkflow);
    const stageIds = [...walkWorkDefinitions(plan)].map((work) => work.id);
    for (const stage of request.rerun) {
      if (stageIds.includes(getStageId(stage))) resumeCache.invalidateStage(stage);
      else throw new OperationError('rerun-stage-not-found', { name: stage, candidates: stageIds });
    }
    const inputs = { ...view.inputs, ...request.inputs };
    const confirmResume = async (): Promise<RunOptions> => {
      const changes = permissionHistory.listUnconfirmedChanges(
        computePermissions(validatedWorkflow.project.config, plan),
      );
      if (changes.length > 0) await requirePermissionConfirmation(directory.id, changes, request);
      Object.assign(inputs, await request.promptForInputs?.(listMissingInputs(plan, inputs)));
      const options: ResumeOptions = {
        ...createRunOptions(validatedWorkflow, { ...request, inputs }),
        resumeCache,
        snapshot: view.header.isolation?.snapshot,
      };
      const preview = previewResume(plan, options);
      if (!(await request.confirm(preview, validatedWorkflow)))
        throw createRerunUnconfirmedError(directory.id, preview.unsafeRerunKeys);
      return options;
    };
    const options = await (request.isInteractive ? runLock.runUnlocked(confirmResume) : confirmResume());
    await validatedWorkflow.card?.claim(directory.id);
    return await executeRun(validatedWorkflow, { ...request, inputs }, options, {
      ownerId: runLock.acquiredLock.ownerId,
      runDirectory: directory,
      view,
      openJournal: () => runLock.acquiredLock.journal,
      hasAgentRun: permissionHistory.hasAgentRun,
      precedingEvents: answeredEvent && [answeredEvent],
    });
  } catch (error) {
    runLock.release();
    throw error;
  }
}

async function requirePermissionConfirmation(
  runId: string,
  changes: string[],
  { confirmPermissions }: ResumeRequest,
): Promise<void> {
  if (confirmPermissions) {
    if (await confirmPermissions(changes)) return;
    throw new OperationError('permission-changes-declined', {});
  }
  throw new OperationError('permission-changes-unconfirmed', {
    runId,
    changeLines: changes.map((change) => `  ${change}`),
  });
}

/** Returns `file`, or if that is missing, the file of the only workflow with `workflowId`. */
function resolveWorkflowFile(project: Project, file: string, workflowId: string): string {
  if (project.readText(file) || project.getReadError(file)) return file;
  const [movedFile, duplicateFile] = project.findWorkflows(workflowId);
  if (movedFile !== undefined && duplicateFile === undefined) return movedFile;
  throw new OperationError('run-workflow-missing', { file });
}

export function createPromptExpiredError(key: string): OperationError {
  return new OperationError('prompt-expired', { stageKey: key });
}

function createRerunUnconfirmedError(runId: string, unsafeRerunKeys: string[]): OperationError {
  return new OperationError('rerun-unconfirmed', {
    runId,
    stageKeys: unsafeRerunKeys,
    stageIds: [...new Set(unsafeRerunKeys.map(getStageId))],
  });
}
