import * as vscode from 'vscode';
import type { RoleExportResult } from '../../../app/project/export-roles';
import { initProject, suggestAllowedCommands } from '../../../app/setup/init';
import { openProject } from '../../../app/project/open';
import type { RunnerChoice } from '../../../app/project/runner-choices';
import type { HostName } from '../../../core/gateway/hosts';
import type { RunnerConfig } from '../../../core/project/config';
import type { Project } from '../../../core/project/project';
import {
  runWithErrorReporting,
  throwIfDismissed,
  showNotification,
  getOutputChannel,
  requireTrust,
} from '../../common/messages';
import { pickProject } from '../../common/pickers';
import { toProjectUri } from '../../common/reveal';
import type { FeatureServices } from '../../common/services';
import { projectWorker } from '../../common/worker-client';

const { t } = vscode.l10n;

/**
 * The editor's equivalent of `batuta init`: prompts for a runner and allowed commands, then writes the starter files.
 */
export async function initializeProject(
  { engine }: FeatureServices,
  project: Project,
  hosts: HostName[] = [],
): Promise<RoleExportResult> {
  const runner = await promptForRunner(await engine.getService(project).listRunnerChoices());
  const allow = runner ? await promptForAllowedCommands(project) : [];
  const outcome = initProject(openProject(project.root), { runner, allow, hosts });
  for (const file of outcome.writtenFiles) project.invalidatePath(file);
  return outcome;
}

export function describeInit({ writtenFiles, preservedFiles }: RoleExportResult): string {
  const summary =
    writtenFiles.length > 0
      ? t('Batuta wrote {0} files.', writtenFiles.length)
      : t('The project has everything already.');
  return preservedFiles.length > 0
    ? `${summary} ${t('Left with your edits: {0}.', preservedFiles.join(', '))}`
    : summary;
}

export async function runInitCommand(services: FeatureServices): Promise<void> {
  const project = await pickProject(services);
  await runWithErrorReporting(project.root, async () => {
    const outcome = await initializeProject(services, project);
    showNotification('info', describeInit(outcome), {
      [t('Create a Card')]: () => vscode.commands.executeCommand('batuta.createCard', { root: project.root }),
    });
    const file = outcome.writtenFiles.find((name) => name.includes('/workflows/'));
    if (file === undefined) return;
    // A preview tab would replace the walkthrough.
    await vscode.window.showTextDocument(toProjectUri(project.root, file), { preview: false });
    services.diagrams.show({ project, file });
  });
}

async function promptForRunner(choices: RunnerChoice[]): Promise<RunnerConfig | undefined> {
  const items: (vscode.QuickPickItem & { runner?: RunnerConfig; example?: string })[] = [
    ...choices.map(({ runner, label, isAvailable }) =>
      runner.type === 'vscode-lm'
        ? {
            runner,
            label: t('VS Code language models'),
            description: isAvailable ? t('available, with no CLI or key') : t('none is available'),
          }
        : { runner, label, description: isAvailable ? t('installed') : t('not installed') },
    ),
    {
      runner: { type: 'acp' },
      example: 'my-agent --acp',
      label: t('Another agent'),
      description: t('speaks the Agent Client Protocol'),
    },
    {
      runner: { type: 'command' },
      example: 'node agent.mjs',
      label: t('Another program'),
      description: t('takes the prompt on stdin'),
    },
    { label: t('None for now'), description: t('workflows of commands need no runner') },
  ];
  const placeholder = t('Select an agent runner');
  const { runner, example } = throwIfDismissed(
    await vscode.window.showQuickPick(items, { placeHolder: placeholder, ignoreFocusOut: true }),
  );
  if (!runner || example === undefined) return runner;
  const validateInput = (text: string): string | undefined => (text.trim() ? undefined : t('Type a command.'));
  const prompt = t('The command that runs an agent');
  return {
    ...runner,
    command: throwIfDismissed(
      await vscode.window.showInputBox({ prompt, placeHolder: example, validateInput, ignoreFocusOut: true }),
    ),
  };
}

async function promptForAllowedCommands(project: Project): Promise<string[]> {
  const items = suggestAllowedCommands(project).map((label) => ({ label, picked: true }));
  if (items.length === 0) return [];
  const placeholder = t('Which commands may agents run without asking?');
  return throwIfDismissed(
    await vscode.window.showQuickPick(items, { placeHolder: placeholder, canPickMany: true, ignoreFocusOut: true }),
  ).map(({ label }) => label);
}

export async function runDiagnostics(services: FeatureServices): Promise<void> {
  requireTrust();
  const project = await pickProject(services);
  const progressOptions = { location: vscode.ProgressLocation.Window, title: t('Running diagnostics') };
  const levels = { ok: 'info', warning: 'warn', error: 'error' } as const;
  const checks = await vscode.window.withProgress(progressOptions, () =>
    Promise.all([services.engine.getService(project).checkPrograms(), projectWorker.getService(project).checkFiles()]),
  );
  for (const { name, status, detail } of checks.flat()) {
    getOutputChannel()[levels[status]](`${name}: ${detail}`);
  }
  getOutputChannel().show();
}
