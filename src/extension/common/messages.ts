import * as vscode from 'vscode';
import { isOperationError, type OperationError } from '../../core/base/errors/operation-error';
import { formatDiagnostic, isError } from '../../core/base/diagnostic';
import { formatEditorError, isFixedByInit } from '../../protocol/error-advice';
import { revealLocation } from './reveal';

const PROGRESS_DELAY_MS = 200;

let channel: vscode.LogOutputChannel | undefined;

export function getOutputChannel(): vscode.LogOutputChannel {
  return (channel ??= vscode.window.createOutputChannel('Batuta', { log: true }));
}

export type NotificationActions = Record<string, () => unknown>;

/** Breaks the link syntax in `text`, which may come from an agent. VS Code renders "[text](command:…)" as a link. */
export function escapeLinks(text: string): string {
  return text.replaceAll('](', ']\u200b(');
}

/** Escapes "$(name)" in `text`, which VS Code renders as an icon in a label. */
export function escapeIcons(text: string): string {
  return text.replaceAll('$(', '\\$(');
}

/** Shows a notification without waiting for it, and runs the action that is picked. */
export function showNotification(
  level: 'info' | 'warning' | 'error',
  message: string,
  actions: NotificationActions = {},
): void {
  const { showInformationMessage, showWarningMessage, showErrorMessage } = vscode.window;
  const showMessage = { info: showInformationMessage, warning: showWarningMessage, error: showErrorMessage }[level];
  void showMessage(escapeLinks(message), ...Object.keys(actions)).then(
    (selectedTitle) => selectedTitle && actions[selectedTitle]?.(),
  );
}

/**
 * Runs `operation`, and shows any error but a cancellation in a notification. `root` is the project in which its
 * findings are located.
 */
export async function runWithErrorReporting(root: string | undefined, operation: () => unknown): Promise<void> {
  try {
    await operation();
  } catch (error) {
    if (isCancellation(error)) return;
    if (isOperationError(error)) return showOperationError(root, error);
    getOutputChannel().error(error as Error);
    showNotification('error', (error as Error).message, {
      [vscode.l10n.t('Show Log')]: () => getOutputChannel().show(),
    });
  }
}

function showOperationError(root: string | undefined, error: OperationError): void {
  const { findings } = error;
  const message = formatEditorError(error, vscode.l10n.t);
  const firstError = findings.find(isError);
  if (!firstError || root === undefined) return showNotification('error', message, getInitActions(error));
  for (const finding of findings) getOutputChannel().warn(formatDiagnostic(finding));
  showNotification(
    'error',
    `${message} ${firstError.file}:${firstError.line}:${firstError.column}: ${firstError.message}`,
    {
      ...getInitActions(error),
      [vscode.l10n.t('Go to Error')]: () => revealLocation(root, firstError),
      ...(findings.length > 1 && { [vscode.l10n.t('Show All')]: () => getOutputChannel().show() }),
    },
  );
}

function getInitActions(error: OperationError): NotificationActions {
  const runInit = (): unknown => vscode.commands.executeCommand('batuta.init');
  return isFixedByInit(error) ? { [vscode.l10n.t('Initialize Project')]: runInit } : {};
}

/**
 * Shows progress only if `promise` takes longer than `PROGRESS_DELAY_MS`. A shorter indicator flickers, and delays the
 * result.
 */
export function withProgressIfSlow<T>(options: vscode.ProgressOptions, promise: Promise<T>): Promise<T> {
  const timer = setTimeout(
    () => void vscode.window.withProgress(options, () => Promise.allSettled([promise])),
    PROGRESS_DELAY_MS,
  );
  return promise.finally(() => clearTimeout(timer));
}

/** Compares the error's name, because its class is lost when it passes through a worker thread. */
export function isCancellation(error: unknown): boolean {
  return error instanceof Error && error.name === new vscode.CancellationError().name;
}

/** Returns `answer`. If the prompt was dismissed, throws a `CancellationError`, which ends the command silently. */
export function throwIfDismissed<T>(answer: T | undefined): T {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}

/**
 * Throws unless the workspace is trusted. Every command that starts a process must call it, since hidden commands can
 * still be executed.
 */
export function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  showNotification('warning', vscode.l10n.t('Batuta starts no process in a workspace that you have not trusted.'), {
    [vscode.l10n.t('Manage Workspace Trust')]: () => vscode.commands.executeCommand('workbench.trust.manage'),
  });
  throw new vscode.CancellationError();
}
