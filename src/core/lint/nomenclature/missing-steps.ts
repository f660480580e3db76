import { listNumberedSteps } from '../../markdown/step-lines';
import { readTask, type ParsedTask } from '../../markdown/task-workflow';
import type { Project } from '../../project/project';
import { type Diagnostic, createWarning } from '../../base/diagnostic';
import { getFileHeaderRange } from './file-metadata';

/** Reports a task in which no steps can be detected. */
export function checkMissingSteps(project: Project, file: string): Diagnostic[] {
  const task = readTask(project, file);
  if (hasSteps(task)) return [];
  const { text } = task.outline;
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const separator = text === '' || /\n\r?\n$/.test(text.slice(-3)) ? '' : text.endsWith('\n') ? '\n' : '\n\n';
  const section = `${separator}## Step-by-Step Execution\n\n### Step 1: Name the first step\n`.replaceAll(
    '\n',
    newline,
  );
  const fix = {
    title: 'Add a "Step-by-Step Execution" section',
    edits: [{ start: text.length, end: text.length, text: section }],
  };
  const message = 'This task has no steps that can be recognised. List them under "## Step-by-Step Execution".';
  return [createWarning(getFileHeaderRange(project, file), 'missing-steps', message, [fix])];
}

function hasSteps(task: ParsedTask): boolean {
  const { outline } = task;
  // A malformed fence may hide the steps.
  if (task.series.length > 0 || outline.fences.some(({ isMalformed }) => isMalformed)) return true;
  // A single command or script counts as a step, although it is not a list.
  const hasContent = ({ end, sectionEnd }: { end: number; sectionEnd: number }): boolean =>
    /[^-=\s]/.test(outline.text.slice(end, sectionEnd));
  return (
    task.listSections('steps').some(hasContent) ||
    task.workflow !== undefined ||
    task.listSections('procedure').some((section) => section.level > 1 && hasContent(section)) ||
    task.listSections('other').some((section) => listNumberedSteps(outline, section).length > 1)
  );
}
