import { delimiter, join } from 'node:path';
import * as vscode from 'vscode';
import { installCliCommand } from '../../../app/project/runner-choices';

/** Puts `batuta` on the PATH of this window's terminals and agents. */
export function installTerminalCommand({
  globalStorageUri,
  environmentVariableCollection: variables,
}: vscode.ExtensionContext): void {
  const directory = join(globalStorageUri.fsPath, 'bin');
  installCliCommand(directory);
  variables.description = vscode.l10n.t('Adds the batuta command.');
  variables.prepend('PATH', directory + delimiter);
}
