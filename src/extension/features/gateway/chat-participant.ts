import * as vscode from 'vscode';
import { type Card, getCardNumber } from '../../../core/board/card';
import { isOperationError } from '../../../core/base/errors/operation-error';
import { escapeMarkdownLine, escapeMarkdownText } from '../../../core/gateway/escape-markdown';
import { formatDiagnostic } from '../../../core/base/diagnostic';
import { getCardStatusLabel } from '../../../protocol/labels';
import { formatEditorError } from '../../../protocol/error-advice';
import { isCancellation, requireTrust } from '../../common/messages';
import { pickBoard } from '../../common/pickers';
import { listCardActions } from './card-actions';
import { createEditorModel } from './editor-model';
import { formatBulletList, type GatewayServices, formatHelp, SLASH_COMMANDS } from './slash-commands';

const { t } = vscode.l10n;

function describeCard({
  id,
  title,
  status,
  owner,
  hours,
  needs,
  criteria,
  inScope,
  block,
  integrityError,
}: Card): string {
  const attributes = [
    getCardStatusLabel(status, t),
    owner,
    hours && t('{0} h', hours),
    needs.length > 0 && t('needs {0}', needs.map(getCardNumber).join(', ')),
    integrityError?.message ?? block?.reason,
  ];
  const scope = inScope.length > 0 ? [t('Scope: {0}', inScope.join(', '))] : [];
  const heading = `**${escapeMarkdownLine(id)}** ${escapeMarkdownLine(title)}  \n${escapeMarkdownLine(attributes.filter(Boolean).join(' · '))}`;
  return `${heading}\n\n${formatBulletList([...criteria, ...scope])}`;
}

/** Creates the handler for `@batuta`. Text from a model or a user is escaped, so that it renders literally. */
export function createChatHandler(services: GatewayServices): vscode.ChatRequestHandler {
  const respond = async (
    ...[request, context, stream, token]: Parameters<vscode.ChatRequestHandler>
  ): Promise<void> => {
    const requestText = request.prompt.trim();
    const slashCommand = SLASH_COMMANDS[request.command ?? ''] ?? (requestText ? undefined : formatHelp);
    if (slashCommand) return stream.markdown(await slashCommand(services, requestText));

    requireTrust();
    const project = await pickBoard(services, undefined);
    const model = createEditorModel(request.model, token);
    const outcome = await services.engine
      .getService(project)
      .triageRequest(requestText, model, await formatChatContext(request, context));
    const { labels, answer, cards, warnings } = outcome;
    const parts = [
      labels && `**${escapeMarkdownLine(labels)}**`,
      answer && escapeMarkdownText(answer),
      ...cards.map(describeCard),
      ...warnings.map(escapeMarkdownLine),
    ];
    stream.markdown(parts.filter(Boolean).join('\n\n'));
    for (const action of listCardActions(project.root, cards)) stream.button(action);
    // There are no `labels` if the request named a card, and so was not classified.
    if (!labels) await services.boards.showTab(project, cards[0]?.id);
  };

  return async (request, context, stream, token) => {
    try {
      await respond(request, context, stream, token);
    } catch (error) {
      if (isCancellation(error)) return stream.markdown(t('Nothing was done.'));
      if (!isOperationError(error)) throw error;
      stream.markdown(
        escapeMarkdownText([formatEditorError(error, t), ...error.findings.map(formatDiagnostic)].join('\n')),
      );
    }
  };
}

const MAX_HISTORY_TURN_COUNT = 6;

/** Formats the context of a chat request: the previous turns, and the attached files and selections. */
async function formatChatContext({ references }: vscode.ChatRequest, { history }: vscode.ChatContext): Promise<string> {
  const attachments = await Promise.all(references.map(({ value }) => formatAttachment(value)));
  return [...history.slice(-MAX_HISTORY_TURN_COUNT).map(formatTurn), ...attachments].filter(Boolean).join('\n\n');
}

function formatTurn(turn: vscode.ChatRequestTurn | vscode.ChatResponseTurn): string {
  if ('prompt' in turn) return `The user said: ${turn.prompt}`;
  const texts = turn.response.map((part) => (part instanceof vscode.ChatResponseMarkdownPart ? part.value.value : ''));
  return `You said: ${texts.join('')}`;
}

async function formatAttachment(value: unknown): Promise<string> {
  const { uri, range } = value instanceof vscode.Location ? value : { uri: value, range: undefined };
  if (!(uri instanceof vscode.Uri)) return '';
  // A directory or an image has no text, so only its name is included.
  const text = await vscode.workspace.openTextDocument(uri).then(
    (document) => document.getText(range),
    () => '',
  );
  return `Attached: ${vscode.workspace.asRelativePath(uri)}\n${text}`;
}
