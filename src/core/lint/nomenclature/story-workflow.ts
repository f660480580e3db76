import { type TaskStep, listTaskSteps } from '../../markdown/steps';
import { type StoryMention, listStoryMentions } from '../../markdown/story';
import { readTask } from '../../markdown/task-workflow';
import { foldText } from '../../markdown/text-normalization';
import type { Project } from '../../project/project';
import {
  type Diagnostic,
  type TextEdit,
  type QuickFix,
  createHint,
  isError,
  type SourceRange,
  createWarning,
} from '../../base/diagnostic';
import { findClosestMatch, formatSuggestion } from '../../base/suggest';
import { compileWorkflow } from '../../compiler/compile';
import { type Plan, type Stage, walkWorkDefinitions } from '../../plan/plan';

const RULE = 'story-workflow';

/** The tasks of a workflow that a story mentions. `tasks` maps each task's file to its name in the workflow. */
interface WorkflowTasks {
  mention: StoryMention;
  tasks: Map<string, string>;
  /** The files of the unconditional tasks that the story has not listed so far. */
  unlistedTasks: Set<string>;
}

/** Checks the workflow names, task names and step counts in a story's "Workflow Execution" section. */
export function checkStoryWorkflow(project: Project, file: string): Diagnostic[] {
  if (!/workflow|flu[xj]o/i.test(project.readText(file))) return [];
  const diagnostics: Diagnostic[] = [];
  const workflowsWithTasks = new Set<WorkflowTasks>();
  let currentWorkflow: WorkflowTasks | undefined;
  let referrerFile = file;
  for (const mention of listStoryMentions(project, file)) {
    const { name, range } = mention;
    if (mention.kind === 'workflow') {
      const files = findWorkflowsByName(project, name);
      if (files.length === 0)
        diagnostics.push(
          createUnknownNameWarning(mention, [...project.listWorkflowIds(), ...getWorkflowTitles(project).values()]),
        );
      referrerFile = files[0] ?? file;
      currentWorkflow = files.length === 1 ? collectWorkflowTasks(project, referrerFile, mention) : undefined;
      continue;
    }
    const taskFile = project.findResource('tasks', name, referrerFile)?.file;
    const expectedNames = [...(currentWorkflow?.tasks.values() ?? [])];
    if (!taskFile)
      diagnostics.push(
        createUnknownNameWarning(
          mention,
          findClosestMatch(name, expectedNames)
            ? expectedNames
            : project.listResources('tasks').map((entry) => entry.name),
        ),
      );
    else if (currentWorkflow && !currentWorkflow.tasks.has(taskFile))
      diagnostics.push(
        createWarning(
          range,
          RULE,
          `"${currentWorkflow.mention.name}" does not run the task "${name}".${formatSuggestion(name, expectedNames)}`,
          createSpellingFixes(mention, expectedNames),
        ),
      );
    else diagnostics.push(...checkStepCount(project, mention, taskFile));

    if (!currentWorkflow) continue;
    // A wrong name is already reported and probably stands for a missing task, so omissions are not reported too.
    if (taskFile && currentWorkflow.tasks.has(taskFile)) currentWorkflow.unlistedTasks.delete(taskFile);
    else currentWorkflow.unlistedTasks.clear();
    workflowsWithTasks.add(currentWorkflow);
  }
  for (const { mention, tasks, unlistedTasks } of workflowsWithTasks) {
    const names = [...unlistedTasks].map((task) => `"${tasks.get(task) ?? task}"`).join(', ');
    if (names)
      diagnostics.push(
        createHint(mention.range, RULE, `This workflow also runs ${names}, which the story does not list.`),
      );
  }
  return diagnostics;
}

/** Returns the files of the workflows whose id, file name or `name` field matches `name`. */
function findWorkflowsByName(project: Project, name: string): string[] {
  const files = project.findWorkflows(name);
  if (files.length > 0) return files;
  const titleMatches = [...getWorkflowTitles(project)]
    .filter(([, title]) => foldText(title) === foldText(name))
    .map(([file]) => file);
  return titleMatches.length > 0 ? titleMatches : project.findWorkflows(name.replaceAll(' ', '-'));
}

function getWorkflowTitles(project: Project): Map<string, string> {
  const titles = new Map<string, string>();
  for (const { file } of project.listResources('workflows')) {
    const { workflow } = (project.readYaml(file).data ?? {}) as { workflow?: { name?: unknown } | null };
    if (typeof workflow?.name === 'string') titles.set(file, workflow.name);
  }
  return titles;
}

/**
 * Returns undefined if the tasks cannot be determined, because the workflow has errors or an organizer selects them.
 */
function collectWorkflowTasks(project: Project, file: string, mention: StoryMention): WorkflowTasks | undefined {
  const { plan, diagnostics } = compileWorkflow(project, file);
  if (!plan || diagnostics.some(isError)) return undefined;
  const workflowTasks: WorkflowTasks = { mention, tasks: new Map(), unlistedTasks: new Set() };
  const requiredStages = getUnconditionalStages(plan);
  for (const { stage, work } of walkWorkDefinitions(plan)) {
    if ('workerCatalog' in stage && stage.workerCatalog) return undefined;
    const name = work.action.kind === 'agent' ? work.action.task : undefined;
    const taskFile = name && project.findResource('tasks', name, stage.range.file)?.file;
    if (!taskFile) continue;
    workflowTasks.tasks.set(taskFile, name);
    if (requiredStages.has(stage)) workflowTasks.unlistedTasks.add(taskFile);
  }
  return workflowTasks;
}

function getUnconditionalStages({ body }: Plan): Set<Stage> {
  return new Set(body.filter(({ condition, fork }) => !condition && !fork?.condition));
}

function createUnknownNameWarning(mention: StoryMention, names: string[]): Diagnostic {
  const { kind, name, range } = mention;
  return createWarning(
    range,
    RULE,
    `No ${kind} is named "${name}".${formatSuggestion(name, names)}`,
    createSpellingFixes(mention, names),
  );
}

function createSpellingFixes({ name, range: { start, end } }: StoryMention, names: string[]): QuickFix[] | undefined {
  const text = findClosestMatch(name, names);
  return text ? [{ title: `Change to "${text}"`, edits: [{ start, end, text }] }] : undefined;
}

function checkStepCount(project: Project, { name, steps: statedSteps }: StoryMention, taskFile: string): Diagnostic[] {
  if (!statedSteps) return [];
  const { outline, workflow } = readTask(project, taskFile);
  // A malformed fence may hide steps, so the detected count is unreliable.
  const steps = outline.fences.some(({ isMalformed }) => isMalformed) ? [] : listTaskSteps(project, taskFile);
  if (steps.length === 0 || listValidStepCounts(steps).includes(statedSteps.count)) return [];
  const count = steps.length;
  // Headings and bullets without numbers may be choices, not steps.
  const safe = workflow?.form !== 'headings' && workflow?.form !== 'bullets';
  const fix = { title: `Change to ${count}`, edits: [createStepCountEdit(project, statedSteps.range, count)], safe };
  return [
    createWarning(
      statedSteps.range,
      RULE,
      `"${name}" has ${count} ${count === 1 ? 'step' : 'steps'}, not ${statedSteps.count}.`,
      [fix],
    ),
  ];
}

/**
 * Lists the accepted counts: all steps, the distinct positive integer step numbers, and the sub-steps of all phases.
 */
function listValidStepCounts(steps: TaskStep[]): number[] {
  const integerNumbers = new Set(steps.map(({ number }) => parseInt(number ?? '', 10)).filter((number) => number > 0));
  const subSteps = steps.every(({ children }) => children.length > 0)
    ? steps.flatMap(({ children }) => children)
    : steps;
  return [steps.length, integerNumbers.size > 1 ? integerNumbers.size : steps.length, subSteps.length];
}

function createStepCountEdit(project: Project, { file, start, end }: SourceRange, count: number): TextEdit {
  const [nounText = '', noun = ''] = /^( +[a-z]+?)s?\b/i.exec(project.readText(file).slice(end, end + 40)) ?? [];
  const pluralSuffix = count === 1 ? '' : noun === noun.toUpperCase() ? 'S' : 's';
  return { start, end: end + nounText.length, text: `${count}${noun}${pluralSuffix}` };
}
