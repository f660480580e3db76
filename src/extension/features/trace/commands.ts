import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { TraceFormatName } from '../../../app/traces/formats';
import type { Project } from '../../../core/project/project';
import type { TraceAddress } from '../../../protocol/trace';
import { throwIfDismissed, showNotification, escapeIcons } from '../../common/messages';
import { isRunRef, pickProject, pickRun } from '../../common/pickers';
import { toProjectUri } from '../../common/reveal';
import type { CommandHandler, FeatureServices } from '../../common/services';
import { projectWorker } from '../../common/worker-client';

const { t } = vscode.l10n;

async function pickTrace(services: FeatureServices, target: unknown): Promise<TraceAddress> {
  const { root, id } = await pickRun(services, target, () => true, t('Choose a run'), t('There are no runs yet.'));
  return { root, run: id };
}

async function pickTranscript(project: Project): Promise<string> {
  const items = projectWorker
    .getService(project)
    .traces.listTranscripts()
    .then((transcripts): (vscode.QuickPickItem & { path?: string })[] => [
      ...transcripts.map(({ path, title = basename(path), changedAt }) => ({
        label: escapeIcons(title),
        description: new Date(changedAt).toLocaleString(vscode.env.language),
        path,
      })),
      { label: t('Browse…'), alwaysShow: true },
    ]);
  const placeholder = t('Choose a Claude Code or Codex transcript of this project');
  const { path } = throwIfDismissed(
    await vscode.window.showQuickPick(items, { placeHolder: placeholder, matchOnDescription: true }),
  );
  if (path !== undefined) return path;
  const selectedUris = await vscode.window.showOpenDialog({ filters: { [t('Transcripts')]: ['jsonl'] } });
  return throwIfDismissed(selectedUris?.[0]).fsPath;
}

async function pickFormat(): Promise<TraceFormatName> {
  const formats: TraceFormatName[] = ['html', 'otlp', 'transitions'];
  return throwIfDismissed(
    await vscode.window.showQuickPick(formats, { placeHolder: t('Choose a format') }),
  ) as TraceFormatName;
}

export const TRACE_COMMANDS: Record<string, CommandHandler> = {
  async showTrace(services, target) {
    await services.traces.show(await pickTrace(services, target));
  },

  async openTranscript(services, target) {
    const project = await pickProject(services);
    const transcript = target instanceof vscode.Uri ? target.fsPath : await pickTranscript(project);
    await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: t('Reading the transcript') },
      () => services.traces.show({ root: project.root, transcript }),
    );
  },

  async exportTrace(services, target) {
    const activeAddress = isRunRef(target) ? undefined : services.traces.active;
    const address = activeAddress ?? (await pickTrace(services, target));
    const format = await pickFormat();
    const { name, bytes } = await projectWorker
      .getService(services.projects.getProject(address.root))
      .traces.exportTrace(address, format);
    const uri = throwIfDismissed(await vscode.window.showSaveDialog({ defaultUri: toProjectUri(address.root, name) }));
    await vscode.workspace.fs.writeFile(uri, bytes);
    showNotification('info', t('The trace is saved in {0}.', uri.fsPath));
  },
};
