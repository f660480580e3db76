import * as vscode from 'vscode';
import { CARD_STATUSES } from '../../../core/project/card-enums';
import type { Project } from '../../../core/project/project';
import type { BoardRequest } from '../../../protocol/board';
import {
  runWithErrorReporting,
  throwIfDismissed,
  escapeLinks,
  showNotification,
  requireTrust,
} from '../../common/messages';
import { promptForText, pickBoard } from '../../common/pickers';
import { showReadOnly } from '../../common/read-only-documents';
import type { CommandHandler } from '../../common/services';
import type { CardPrompter } from '../../workers/card-requests';
import { parseTargetCardIds, pickCard, pickCards, pickStatus } from './card-pickers';
import { executeBoardRequest } from './card-requests';

const { t } = vscode.l10n;
/** A native dialog does not scroll. */
const MAX_DIALOG_LINE_COUNT = 24;

/** Creates a command that builds a request with `buildRequest`, executes it, and shows the result. */
function createCardCommand(
  buildRequest: (project: Project, targetCardIds?: string[]) => Promise<BoardRequest>,
): CommandHandler {
  return async (services, target) => {
    const project = await pickBoard(services, target);
    const showCard = (card: string | undefined): Promise<void> => services.boards.showTab(project, card);
    await runWithErrorReporting(project.root, async () => {
      const request = await buildRequest(project, parseTargetCardIds(target));
      const prompter = createDialogPrompter(() => showCard('cards' in request ? request.cards[0] : request.card));
      const {
        cards,
        message = '',
        warnings = [],
      } = await executeBoardRequest(services.engine, project, request, prompter);
      showNotification(warnings.length > 0 ? 'warning' : 'info', [message, ...warnings].join(' '), {
        [t('Show on Board')]: () => showCard(cards[0]?.id),
      });
    });
  };
}

function createStartCommand(manual: boolean): CommandHandler {
  return createCardCommand(async (project, targetCardIds) => {
    requireTrust();
    const cards = targetCardIds ?? (await pickCards(project, 'start', t('No card is waiting to be started.')));
    return { type: 'start', cards, manual };
  });
}

export const CARD_COMMANDS: Record<string, CommandHandler> = {
  createCard: createCardCommand(async () => {
    const title = throwIfDismissed(await promptForText(t('Create Card'), t('One deliverable')));
    const promptForField = async (prompt: string): Promise<string> =>
      throwIfDismissed(await vscode.window.showInputBox({ title, prompt, ignoreFocusOut: true }));
    const criteria = [await promptForField(t('What must be true when it is done? You can leave this for later.'))];
    const scope = await promptForField(t('Which files or folders may it change? Separate them with commas.'));
    // A comma inside a glob's braces, as in "*.{ts,tsx}", is not a separator.
    return { type: 'save', draft: { title, criteria, inScope: scope.split(/,(?![^{]*\})/) } };
  }),

  startCards: createStartCommand(false),
  startCardsByHand: createStartCommand(true),

  acceptCards: createCardCommand(async (project, targetCardIds) => {
    requireTrust();
    return {
      type: 'accept',
      cards: targetCardIds ?? (await pickCards(project, 'accept', t('No card is ready to accept.'))),
    };
  }),

  moveCard: createCardCommand(async (project) => {
    requireTrust();
    const { id, targets } = await pickCard(project, 'move', t('No card can be moved.'));
    return { type: 'move', card: id, to: await pickStatus(targets, t('Move the card to')) };
  }),

  noteCard: createCardCommand(async (project) => {
    const { id, title } = await pickCard(project, 'note', t('The board has no cards.'));
    return { type: 'note', card: id, text: throwIfDismissed(await promptForText(t('Note on {0}', id), title)) };
  }),

  resolveCard: createCardCommand(async (project) => {
    const { id, status } = await pickCard(project, 'resolve', t('No card needs resolving.'));
    const to = await pickStatus(
      [...new Set([status, ...CARD_STATUSES])],
      t('Resolve as (first: the last state agreed)'),
    );
    return { type: 'resolve', card: id, to };
  }),

  dispatchCard: createCardCommand(async (project) => {
    requireTrust();
    return { type: 'dispatch', card: (await pickCard(project, 'dispatch', t('No card is waiting for an agent.'))).id };
  }),
};

/**
 * Any extension or agent can execute a command, so every confirmation uses a modal dialog, which only the user can
 * click.
 */
function createDialogPrompter(showBoard: () => Promise<void>): CardPrompter {
  const confirmInModal: CardPrompter['confirmAfterReview'] = async (action, question, details, patch) => {
    const isLong = details.length > MAX_DIALOG_LINE_COUNT;
    if (isLong || patch)
      await showReadOnly(`${action}.${patch ? 'diff' : 'txt'}`, [question, '', ...details, '', patch ?? ''].join('\n'));
    // Adds a blank line before each line that starts with a card id.
    const detailText = details.join('\n').replace(/\n(?=T\d+-)/g, '\n\n');
    const detail = isLong
      ? t('The details are in the editor behind this dialog.')
      : `${detailText}${patch ? `\n\n${t('The diff is in the editor behind this dialog.')}` : ''}`;
    // The first button is the default, which an accidental Enter presses.
    const showBoardLabel = t('Show on Board');
    const selectedLabel = await vscode.window.showInformationMessage(
      escapeLinks(question),
      { modal: true, detail },
      showBoardLabel,
      action,
    );
    if (selectedLabel === showBoardLabel) await showBoard();
    if (selectedLabel !== action) throw new vscode.CancellationError();
    return true;
  };
  return {
    confirmRequested: confirmInModal,
    confirmAfterReview: confirmInModal,
    promptForText: async ({ question, field = '' }) => throwIfDismissed(await promptForText(question, field)),
  };
}
