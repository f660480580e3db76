import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { openProject } from '../../app/project/open';
import type { Project } from '../../core/project/project';
import { getRunStatusLabel } from '../../protocol/labels';
import { throwIfDismissed, escapeLinks, showNotification } from './messages';
import { getProjectLabel, type ProjectFile } from './project-registry';
import type { ListedRun, RunRef } from './run-monitor';
import type { FeatureServices } from './services';
import type { EngineClient } from './worker-client';

const { t } = vscode.l10n;

function cancelWithMessage(message: string, action?: [title: string, command: string]): never {
  showNotification('info', message, action && { [action[0]]: () => vscode.commands.executeCommand(action[1]) });
  throw new vscode.CancellationError();
}

function requireProjects({ projects }: FeatureServices): Project[] {
  const openProjects = projects.listProjects();
  return openProjects.length > 0
    ? openProjects
    : cancelWithMessage(t('Open a folder to use Batuta.'), [t('Open Folder'), 'vscode.openFolder']);
}

export async function pickProject(services: FeatureServices): Promise<Project> {
  const items = requireProjects(services).map((project) => ({
    label: getProjectLabel(project.root),
    description: project.root,
    project,
  }));
  return throwIfDismissed(
    items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { placeHolder: t('Choose a folder') }),
  ).project;
}

/** Returns the workflow that `target` identifies, or else prompts for one, with the active workflow listed first. */
export async function pickWorkflow(
  services: FeatureServices,
  target: unknown,
  placeholder: string,
): Promise<ProjectFile> {
  const targetWorkflow = target instanceof vscode.Uri && services.projects.findWorkflow(target);
  if (targetWorkflow) return targetWorkflow;
  const activeWorkflow =
    services.diagrams.active ?? services.projects.findWorkflow(vscode.window.activeTextEditor?.document.uri);
  const projects = requireProjects(services);
  // Read from disk, because the watcher can take a second to report a new file.
  const items = projects.flatMap((project) =>
    openProject(project.root)
      .listResources('workflows')
      .map(({ file, name }) => ({
        label: name,
        description: projects.length > 1 ? `${getProjectLabel(project.root)}/${file}` : file,
        isActive: project === activeWorkflow?.project && file === activeWorkflow.file,
        project,
        file,
      })),
  );
  if (items.length === 0)
    cancelWithMessage(t('This project has no workflows yet.'), [t('Initialize Project'), 'batuta.init']);
  items.sort((a, b) => Number(b.isActive) - Number(a.isActive));
  return throwIfDismissed(
    await vscode.window.showQuickPick(items, { placeHolder: placeholder, matchOnDescription: true }),
  );
}

export function isRunRef(target: unknown): target is RunRef {
  const { root, id } = (target ?? {}) as Partial<RunRef>;
  return typeof root === 'string' && typeof id === 'string';
}

/**
 * Returns the run that `target` identifies, or else prompts for one that `isEligible`. Shows `emptyMessage` if there is
 * none.
 */
export async function pickRun(
  { monitor }: FeatureServices,
  target: unknown,
  isEligible: (run: ListedRun) => boolean,
  placeholder: string,
  emptyMessage: string,
): Promise<RunRef> {
  if (isRunRef(target)) return target;
  await monitor.refresh();
  const items = monitor.runs
    .filter(isEligible)
    .map((run) => ({ label: run.workflow, description: `${getRunStatusLabel(run.status, t)} · ${run.id}`, run }));
  if (items.length === 0) cancelWithMessage(emptyMessage);
  return throwIfDismissed(
    await vscode.window.showQuickPick(items, { placeHolder: placeholder, matchOnDescription: true }),
  ).run;
}

/** In a fresh clone, creates the board from its git branch. Does nothing in an untrusted workspace. */
export async function initializeBoard(engine: EngineClient, project: Project): Promise<void> {
  if (vscode.workspace.isTrusted) await engine.getService(project).initializeBoard();
}

const projectTargetSchema = z.object({ root: z.string() });

/** Returns the project at `target.root`, or else the user's choice, with its board initialized. */
export async function pickBoard(services: FeatureServices, target: unknown): Promise<Project> {
  const targetRoot = projectTargetSchema.safeParse(target).data?.root;
  const project =
    services.projects.listProjects().find(({ root }) => root === targetRoot) ?? (await pickProject(services));
  await initializeBoard(services.engine, project);
  return project;
}

export async function promptForText(title: string, prompt: string): Promise<string | undefined> {
  return vscode.window.showInputBox({
    title,
    prompt: escapeLinks(prompt),
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? undefined : t('Type something, or press Escape.')),
  });
}
