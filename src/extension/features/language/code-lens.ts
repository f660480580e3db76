import * as vscode from 'vscode';
import type { ProjectRegistry } from '../../common/project-registry';
import { languageWorker } from '../../common/worker-client';

export function registerCodeLensProvider(projects: ProjectRegistry): vscode.Disposable {
  return vscode.languages.registerCodeLensProvider(
    { scheme: 'file', pattern: '**/{workflows,Workflows,WORKFLOWS}/**/*.{yaml,yml,YAML,YML}' },
    {
      async provideCodeLenses(document) {
        const workflow = projects.findWorkflow(document.uri);
        if (!workflow) return [];
        const start = document.positionAt(Math.max(0, document.getText().search(/^workflow\s*:/m)));
        const createLens = (title: string, command: string): vscode.CodeLens =>
          new vscode.CodeLens(new vscode.Range(start, start), { title, command, arguments: [document.uri] });
        return [
          createLens(vscode.l10n.t('Run'), 'batuta.run'),
          createLens(vscode.l10n.t('Diagram'), 'batuta.showDiagram'),
          ...((await languageWorker.getService(workflow.project).isConvertible(workflow.file))
            ? [createLens(vscode.l10n.t('Convert to Batuta Workflow'), 'batuta.convert')]
            : []),
        ];
      },
    },
  );
}
