import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { RunStore } from '../../app/runs/cancel';
import { showNotification } from './messages';
import { getViewColumn } from './reveal';
import type { RunRef } from './run-monitor';

/**
 * Opens the log file of stage `key` directly, so that the editor can search it, handle its size and reload it as it
 * grows.
 */
export async function openStageLog({ root, id }: RunRef, key: string): Promise<void> {
  const uri = vscode.Uri.file(RunStore.getInstance(root).find(id).getLogPath(key));
  if (!existsSync(uri.fsPath)) return showNotification('info', vscode.l10n.t('{0} has printed nothing.', key));
  await vscode.commands.executeCommand('vscode.open', uri, { viewColumn: getViewColumn(uri), preview: true });
}
