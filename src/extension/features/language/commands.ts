import * as vscode from 'vscode';
import { runWithErrorReporting, showNotification } from '../../common/messages';
import { pickWorkflow } from '../../common/pickers';
import { revealLocation, toProjectUri } from '../../common/reveal';
import type { FeatureServices } from '../../common/services';
import { languageWorker } from '../../common/worker-client';
import { toWorkspaceEdit } from './code-actions';

const { t } = vscode.l10n;

export async function generateDoc(services: FeatureServices, target: unknown): Promise<void> {
  const { project, file } = await pickWorkflow(services, target, t('Choose a workflow to document'));
  await runWithErrorReporting(project.root, async () => {
    // The page is regenerated on disk around its hand-written sections, so unsaved edits are saved first.
    const docsPath = toProjectUri(project.root, 'docs/workflows').path;
    for (const page of vscode.workspace.textDocuments)
      if (page.isDirty && page.uri.path.startsWith(`${docsPath}/`)) await page.save();
    project.invalidatePath('docs/workflows');
    await vscode.window.showTextDocument(
      toProjectUri(project.root, await languageWorker.getService(project).writeWorkflowDoc(file)),
    );
  });
}

export async function fixAll({ projects }: FeatureServices): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  const projectFile = document && projects.syncDocument(document);
  const edits = projectFile
    ? await languageWorker.getService(projectFile.project).getFixAllEdits(projectFile.file)
    : [];
  if (projectFile && edits.length > 0) await vscode.workspace.applyEdit(toWorkspaceEdit(projectFile, { edits }));
  else showNotification('info', t('This file has nothing that Batuta can fix automatically.'));
}

export async function convertWorkflow(services: FeatureServices, target: unknown): Promise<void> {
  const { project, file } = await pickWorkflow(services, target, t('Choose an AIOS or BMAD workflow to convert'));
  await runWithErrorReporting(project.root, async () => {
    const convertedFile = await languageWorker.getService(project).convertWorkflow(file);
    const [findings = []] = await languageWorker.getService(project).lintFiles([convertedFile]);
    const [firstFinding, ...otherFindings] = findings.filter(({ rule }) => rule === 'could-fork');
    await revealLocation(project.root, firstFinding ?? { file: convertedFile, line: 1, column: 1 });
    if (firstFinding)
      showNotification('info', t('Places where a fork would save time: {0}.', 1 + otherFindings.length), {
        [t('Show the First')]: () =>
          revealLocation(project.root, firstFinding).then(() =>
            vscode.commands.executeCommand('editor.action.quickFix'),
          ),
      });
  });
}
