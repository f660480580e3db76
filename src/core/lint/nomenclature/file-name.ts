import type { Project } from '../../project/project';
import { type Diagnostic, createHint, createWarning } from '../../base/diagnostic';
import { findClosestMatch } from '../../base/suggest';
import type { DocumentKind } from '../../project/documents';
import { getFileStem, getFileHeaderRange } from './file-metadata';

interface NamingViolation {
  createDiagnostic: typeof createWarning;
  message: string;
}

const createWarningViolation = (message: string): NamingViolation => ({ createDiagnostic: createWarning, message });
const createHintViolation = (message: string): NamingViolation => ({ createDiagnostic: createHint, message });

/** Reports a file whose name, extension or directory does not follow the convention for its `kind`. */
export function checkFileName(project: Project, file: string, kind: DocumentKind): Diagnostic[] {
  const stem = getFileStem(file);
  // By convention, a leading "_" or "." marks a template or a partial.
  if (/^[_.]/.test(stem)) return [];
  const violation =
    kind === 'stray'
      ? describeMisplacedFile(project, file, stem)
      : kind === 'task-doc'
        ? checkTaskDocName(project, file, stem)
        : kind === 'workflow-doc'
          ? checkWorkflowDocName(project, file, stem)
          : checkCaseAndExtension(file, stem);
  return violation
    ? [violation.createDiagnostic(getFileHeaderRange(project, file), 'file-name', violation.message)]
    : [];
}

function checkCaseAndExtension(file: string, stem: string): NamingViolation | undefined {
  const extension = /\.md$/i.test(file) ? '.md' : '.yaml';
  const name = toKebabCase(stem);
  if (name !== stem)
    return createWarningViolation(`File names are in kebab-case. Rename this to "${name}${extension}".`);
  return file.endsWith(extension)
    ? undefined
    : createHintViolation(`Rename this to "${name}${extension}", with the usual extension.`);
}

function describeMisplacedFile(project: Project, file: string, stem: string): NamingViolation {
  if (/\.md$/i.test(file))
    return createWarningViolation(
      `Workflows are YAML files. Move this to docs/workflows/${toKebabCase(stem)}.md if it describes one, or to tasks/ if it is a task.`,
    );
  return /^workflow:/m.test(project.readText(file))
    ? createWarningViolation(
        'This is a workflow, and it is not found among the tasks. Move it to the workflows/ folder.',
      )
    : createHintViolation(
        'Tasks are Markdown files, so this is not read as one. Rewrite it as Markdown, or move it out of tasks/.',
      );
}

function checkTaskDocName(project: Project, file: string, stem: string): NamingViolation | undefined {
  const name = toKebabCase(stem).replace(/(?:-task)?-workflow$/, '');
  const task = [stem.replace(/-workflow$/, ''), name, toKebabCase(stem)].find((candidate) =>
    project.findResource('tasks', candidate, file),
  );
  if (task) {
    const expectedStem = `${toKebabCase(task)}-workflow`;
    return stem === expectedStem
      ? undefined
      : createWarningViolation(`A task's doc is named for it. Rename this to "${expectedStem}.md".`);
  }
  if (project.findWorkflows(stem, file).length > 0)
    return createWarningViolation(`"${stem}" is a workflow. Move its doc to docs/workflows/${stem}.md.`);
  const closestMatch = findClosestMatch(
    name,
    project.listResources('tasks').map((entry) => getFileStem(entry.file)),
  );
  return createHintViolation(
    `A doc here is named "<task>-workflow.md", and no task is named "${name}".${closestMatch ? ` Did you mean "${closestMatch}-workflow.md"?` : ''}`,
  );
}

function checkWorkflowDocName(project: Project, file: string, stem: string): NamingViolation | undefined {
  const name = toKebabCase(stem);
  if ([stem, name].some((candidate) => project.findWorkflows(candidate, file).length > 0))
    return checkCaseAndExtension(file, stem);
  const nameWithoutSuffix = name.replace(/-workflow$/, '');
  const workflowName = [nameWithoutSuffix, `${name}-workflow`].find(
    (candidate) => project.findWorkflows(candidate, file).length > 0,
  );
  if (workflowName)
    return createWarningViolation(`A workflow's doc is named for it. Rename this to "${workflowName}.md".`);
  if (project.findResource('tasks', nameWithoutSuffix, file))
    return createWarningViolation(
      `"${nameWithoutSuffix}" is a task. Move its doc to docs/tasks/${nameWithoutSuffix}-workflow.md.`,
    );
  const closestMatch = findClosestMatch(name, project.listWorkflowIds());
  return createHintViolation(
    `A doc here is named for its workflow, and none is named "${name}".${closestMatch ? ` Did you mean "${closestMatch}.md"?` : ''}`,
  );
}

function toKebabCase(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1-$2')
    .toLowerCase()
    .replace(/[-\s_()[\],&+]+/g, '-')
    .replace(/^-|-$/g, '');
}
