import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { OperationError } from '../../core/base/errors/operation-error';
import { deduplicateStrings } from '../../core/base/lists';
import type { Project } from '../../core/project/project';
import { type LocatedDiagnostic, isError } from '../../core/base/diagnostic';
import { compileWorkflow } from '../../core/compiler/compile';
import { buildOutline } from '../../core/compiler/build-outline';
import type { PlanOutline } from '../../core/plan/outline';
import type { Plan } from '../../core/plan/plan';
import { getRelativePath } from '../../system/fs/paths';
import { listTraceExportWarnings } from '../project/trace-outbox';
import type { CardRef } from '../../core/journal/entry';
import type { RunView } from '../../core/journal/view';
import type { CardStageHandler, JobContext } from '../../system/jobs/job-context';

export interface PlanResult {
  /** Absent if the file could not be compiled at all. */
  outline?: PlanOutline;
  findings: LocatedDiagnostic[];
}

/** A workflow with no errors. */
export interface ValidatedWorkflow {
  project: Project;
  plan: Plan;
  warnings: LocatedDiagnostic[];
  card?: CardRunBinding;
}

/** The card that a run belongs to, with the board operations that the run needs. */
export interface CardRunBinding extends CardRef {
  /** Assigns the run `runId` to the card, before any stage starts. Throws if the card cannot be claimed. */
  claim(runId: string): Promise<void>;
  createStageHandler(view: RunView): CardStageHandler;
  /** Returns an error message if the card's checks could not run in a workspace that is set up. */
  validateWorkspace?: (context: JobContext) => string | undefined;
  /** Updates the card to match the result of the finished run. */
  syncCardWithRun(view: RunView): Promise<void>;
}

/** Returns the file of the workflow that `target` names, which is an id or a path relative to `cwd`. */
export function findWorkflow(project: Project, target: string, cwd: string): string {
  const path = resolve(cwd, target);
  const isPath = /\.ya?ml$/i.test(target) && statSync(path, { throwIfNoEntry: false })?.isFile();
  const files = isPath ? [getRelativePath(project.root, path)] : project.findWorkflows(target);
  const [file] = files;
  if (file !== undefined && files.length === 1) return file;
  const options = { findings: project.configDiagnostics.map((diagnostic) => project.locateDiagnostic(diagnostic)) };
  if (files.length > 1)
    throw new OperationError(
      'workflow-name-ambiguous',
      { name: target, workflowCount: files.length, fileNames: files },
      options,
    );
  if (project.listResources('workflows').length === 0)
    throw new OperationError('project-has-no-workflows', { name: target }, options);
  throw new OperationError('workflow-not-found', { name: target, candidates: [...project.listWorkflowIds()] }, options);
}

/** Compiles `file` and returns its outline and diagnostics, even if it has errors. */
export function planWorkflow(project: Project, file: string): PlanResult {
  const { plan, diagnostics } = compileWorkflow(project, file);
  return {
    outline: plan && buildOutline(project, plan),
    findings: diagnostics.map((diagnostic) => project.locateDiagnostic(diagnostic)),
  };
}

/** Compiles `file` for running. Throws if any diagnostic is an error. */
export function loadWorkflow(project: Project, file: string): ValidatedWorkflow {
  const { plan, diagnostics } = compileWorkflow(project, file);
  const findings = diagnostics.map((diagnostic) => project.locateDiagnostic(diagnostic));
  const errors = findings.filter(isError);
  if (plan && errors.length === 0)
    return { project, plan, warnings: [...findings, ...listTraceExportWarnings(project)] };
  const [firstFile = file, ...otherFiles] = deduplicateStrings(errors.map((diagnostic) => diagnostic.file));
  throw errors.length === 1
    ? new OperationError('workflow-has-error', { file: firstFile }, { findings })
    : new OperationError(
        'workflow-has-errors',
        { paths: [firstFile, ...otherFiles], errorCount: errors.length },
        { findings },
      );
}
