import * as vscode from 'vscode';
import { parseInput } from '../../../app/workflows/inputs';
import type { UserPrompter } from '../../../app/project/user-prompts';
import { describeResume, type ResumePreview } from '../../../core/engine/resume';
import type { UserAnswer, PendingRequest } from '../../../core/journal/input-request';
import { describeUnsafeReruns } from '../../../core/journal/describe';
import type { RawInputs } from '../../../core/journal/entry';
import type { RunInput } from '../../../core/plan/plan';
import { stringifyValue } from '../../../core/plan/value';
import type { Project } from '../../../core/project/project';
import { openChanges } from '../../common/diff-editor';
import { throwIfDismissed, escapeLinks, showNotification, getOutputChannel } from '../../common/messages';
import { type EngineClient, projectWorker } from '../../common/worker-client';
import { ConflictPrompter } from './conflict-prompts';

const { t } = vscode.l10n;
const MAX_INPUT_PREVIEW_LENGTH = 600;

/** A button's effect: an answer, or a callback that returns one, or returns undefined to leave the request pending. */
type ButtonAction = UserAnswer | (() => Promise<UserAnswer | undefined>);

/** Creates a prompter that always uses a modal dialog, which no command, extension or agent can click. */
export function createEditorPrompter(
  engine: EngineClient,
  project: Project,
  runId: string,
  workflow: string,
): UserPrompter {
  return {
    async decide(ask) {
      const actionsByLabel = createButtonActions(engine, project, runId, workflow, ask);
      const selectedLabel = await vscode.window.showInformationMessage(
        escapeLinks(ask.message),
        { modal: true, detail: formatRequestDetail(workflow, ask) },
        ...Object.keys(actionsByLabel),
      );
      const action = selectedLabel === undefined ? undefined : actionsByLabel[selectedLabel];
      return typeof action === 'function' ? action() : action;
    },
  };
}

function formatRequestDetail(workflow: string, ask: PendingRequest): string {
  const inputs = Object.entries(ask.kind === 'approval' ? ask.inputs : {}).map(([name, value]) => {
    const text = stringifyValue(value);
    return `${name}: ${text.length > MAX_INPUT_PREVIEW_LENGTH ? `${text.slice(0, MAX_INPUT_PREVIEW_LENGTH)}…` : text}`;
  });
  return [`${workflow} · ${ask.key}`, ...inputs].join('\n\n');
}

function createButtonActions(
  engine: EngineClient,
  project: Project,
  id: string,
  workflow: string,
  ask: PendingRequest,
): Record<string, ButtonAction> {
  const { root } = project;
  const abortAction: Record<string, ButtonAction> = { [t('Abort')]: { choice: 'no' } };
  const reopenPrompt = (): unknown => vscode.commands.executeCommand('batuta.answer', { root, id, key: ask.key });
  switch (ask.kind) {
    case 'approval': {
      const showChanges = async (): Promise<undefined> => {
        await openChanges(
          t('{0}: to approve', ask.key),
          await projectWorker.getService(project).runs.getChanges(id, ask.commit),
        );
        showNotification('info', t('When you have read the changes, answer {0}.', ask.key), {
          [t('Answer…')]: reopenPrompt,
        });
      };
      const showDiagram = async (): Promise<undefined> => {
        await vscode.commands.executeCommand('batuta.showDiagram', { root, id });
      };
      return {
        // The first button is the default, which an accidental Enter presses.
        ...(ask.commit ? { [t('Show Changes')]: showChanges } : { [t('Show Diagram')]: showDiagram }),
        [t('Approve')]: { choice: 'yes' },
        [t('Reject')]: { choice: 'no' },
      };
    }
    case 'question':
      return {
        async [t('Answer…')]() {
          const text = await vscode.window.showInputBox({
            title: ask.key,
            prompt: escapeLinks(ask.message),
            ignoreFocusOut: true,
          });
          return text ? { choice: 'yes', text } : undefined;
        },
        ...abortAction,
      };
    case 'conflict': {
      const prompter = new ConflictPrompter(engine, project, id, workflow, ask);
      return {
        [t('Open Merge Editor')]: () => prompter.openFile(),
        [t('Continue')]: () => prompter.completeMerge(true),
        [t('Resolve with Agent')]: { choice: 'agent' },
        ...abortAction,
      };
    }
    case 'condition':
      return { [t('Yes')]: { choice: 'yes' }, [t('No')]: { choice: 'no' } };
    case 'permission':
      // The first button is the default, which an accidental Enter presses.
      return { [t('Deny')]: { choice: 'no' }, [t('Allow Once')]: { choice: 'yes' } };
    case 'model':
    case 'quota':
      return { [t('Try Again')]: { choice: 'yes' }, ...abortAction };
    case 'budget':
      return { [t('Renew Budget')]: { choice: 'yes' }, ...abortAction };
  }
}

export async function promptForInputs(root: string, missingInputs: RunInput[]): Promise<RawInputs> {
  const rawInputs: RawInputs = {};
  for (const input of missingInputs) {
    const { name, type, description } = input;
    const options = { title: t('Run input: {0}', name), ignoreFocusOut: true };
    const validateInput = (text: string): string | undefined => {
      const parsed = parseInput(root, input, text);
      return 'error' in parsed ? `${name} ${parsed.error}.` : undefined;
    };
    rawInputs[name] = throwIfDismissed(
      type === 'boolean'
        ? await vscode.window.showQuickPick(['true', 'false'], { ...options, placeHolder: description })
        : await vscode.window.showInputBox({ ...options, prompt: description, placeHolder: type, validateInput }),
    );
  }
  return rawInputs;
}

/** Asks the user to confirm the permissions that `changes` add since the run started. */
export async function confirmPermissions(changes: string[]): Promise<boolean> {
  for (const change of changes) getOutputChannel().warn(change);
  const question = t(
    'The config or the workflow permits more than before, and an agent of this run may have edited it. Resume with these permissions?',
  );
  const options = { modal: true, detail: changes.join('\n') };
  return Boolean(throwIfDismissed(await vscode.window.showWarningMessage(question, options, t('Allow and Resume'))));
}

/** Prompts only if stages that had finished, or that may be partly done, would run again. */
export async function confirmResume(preview: ResumePreview): Promise<boolean> {
  const lines = describeResume(preview);
  for (const line of lines) getOutputChannel().info(line);
  const { unsafeRerunKeys, reruns } = preview;
  if (unsafeRerunKeys.length === 0 && reruns.every(({ why }) => ['failed', 'cancelled', 'interrupted'].includes(why)))
    return true;
  const question =
    unsafeRerunKeys.length > 0
      ? t('{0} Run it again?', describeUnsafeReruns(unsafeRerunKeys, t))
      : t('Some finished stages will run again. Resume?');
  return Boolean(
    throwIfDismissed(
      await vscode.window.showWarningMessage(question, { modal: true, detail: lines.join('\n') }, t('Resume')),
    ),
  );
}
