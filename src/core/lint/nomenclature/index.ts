import type { Project } from '../../project/project';
import type { Diagnostic } from '../../base/diagnostic';
import type { DocumentKind } from '../../project/documents';
import { checkBareWorkflow } from './bare-workflow';
import { checkFileName } from './file-name';
import { checkMissingSteps } from './missing-steps';
import { checkStepNumbering } from './step-numbering';
import { checkStoryWorkflow } from './story-workflow';
import { checkTaskWorkflowMisuse } from './task-workflow-misuse';
import { checkWorkflowDoc } from './workflow-doc';

type NomenclatureRule = (project: Project, file: string, kind: DocumentKind) => Diagnostic[];

const RULES_BY_KIND: Record<DocumentKind, NomenclatureRule[]> = {
  task: [checkFileName, checkBareWorkflow, checkTaskWorkflowMisuse, checkMissingSteps, checkStepNumbering],
  'task-doc': [checkFileName, checkBareWorkflow, checkTaskWorkflowMisuse, checkStepNumbering],
  workflow: [checkFileName, checkTaskWorkflowMisuse],
  'workflow-doc': [checkFileName, checkTaskWorkflowMisuse, checkWorkflowDoc],
  story: [checkTaskWorkflowMisuse, checkStoryWorkflow],
  agent: [checkTaskWorkflowMisuse],
  stray: [checkFileName],
  config: [],
};

/** Files such as README.md describe their directory, and are never a task or a task's doc. */
const INDEX_FILE_PATTERN = /\/(?:readme|index|_index|changelog)(?:\.[\w-]+)?\.md$/i;

/**
 * Checks the naming convention: a "workflow" spans several tasks, and a "task workflow" is the steps of one task. Also
 * checks file names, step numbers and the documents that describe tasks and workflows.
 */
export function checkNomenclature(project: Project, file: string, kind: DocumentKind): Diagnostic[] {
  if (project.getReadError(file)) return [];
  const rules = INDEX_FILE_PATTERN.test(file) ? [checkTaskWorkflowMisuse] : RULES_BY_KIND[kind];
  return rules.flatMap((rule) => rule(project, file, kind)).sort((a, b) => a.start - b.start);
}
