import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { type CardStatus, CARD_STATUSES } from '../../../core/project/card-enums';
import type { Project } from '../../../core/project/project';
import { getCardStatusLabel } from '../../../protocol/labels';
import { throwIfDismissed, showNotification, escapeIcons } from '../../common/messages';
import { projectWorker } from '../../common/worker-client';
import type { CardChoice, CardCommandName } from '../../workers/board-service';
import { showLargeQuickPick } from './large-quick-pick';

const { t } = vscode.l10n;

const cardsTargetSchema = z.object({ cards: z.array(z.string()).check(z.minLength(1)) });

/** Returns the card ids in a command's `target` argument, if it has any. */
export const parseTargetCardIds = (target: unknown): string[] | undefined =>
  cardsTargetSchema.safeParse(target).data?.cards;

async function pickEligibleCards(
  project: Project,
  commandName: CardCommandName,
  emptyMessage: string,
  canSelectMany: boolean,
): Promise<CardChoice[]> {
  const cards = await projectWorker.getService(project).board.listCardChoices(commandName);
  if (cards.length === 0) {
    showNotification('info', emptyMessage);
    throw new vscode.CancellationError();
  }
  const statusLabels = new Map(CARD_STATUSES.map((state) => [state, getCardStatusLabel(state, t)]));
  const describeCard = ({ id, status, owner }: CardChoice): string =>
    `${id} · ${statusLabels.get(status) ?? status} · ${owner}`;
  return showLargeQuickPick(cards, {
    placeholder: canSelectMany ? t('Choose cards') : t('Choose a card'),
    canSelectMany,
    getSearchText: (card) => `${card.title} ${describeCard(card)}`,
    // A quick pick would draw "$(name)" in a title as an icon.
    toItem: (card) => ({ label: escapeIcons(card.title), description: describeCard(card) }),
  });
}

export async function pickCard(
  project: Project,
  commandName: CardCommandName,
  emptyMessage: string,
): Promise<CardChoice> {
  return throwIfDismissed((await pickEligibleCards(project, commandName, emptyMessage, false))[0]);
}

export async function pickCards(
  project: Project,
  commandName: CardCommandName,
  emptyMessage: string,
): Promise<string[]> {
  const selectedCards = await pickEligibleCards(project, commandName, emptyMessage, true);
  return throwIfDismissed(selectedCards.length > 0 ? selectedCards : undefined).map(({ id }) => id);
}

export async function pickStatus(statuses: readonly CardStatus[], placeholder: string): Promise<CardStatus> {
  const items = statuses.map((state) => ({ label: getCardStatusLabel(state, t), state }));
  return throwIfDismissed(await vscode.window.showQuickPick(items, { placeHolder: placeholder })).state;
}
