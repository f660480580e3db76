import * as vscode from 'vscode';
import type { Card } from '../../../core/board/card';
import type { CardStatus } from '../../../core/project/card-enums';

const { t } = vscode.l10n;

/** Lists the Start and Accept commands that apply to `cards`. Each command asks for confirmation in a modal dialog. */
export function listCardActions(root: string, cards: Card[]): vscode.Command[] {
  const createAction = (requiredStatus: CardStatus, command: string, title: string): vscode.Command[] => {
    const ids = cards
      .filter(({ status, integrityError }) => status === requiredStatus && !integrityError)
      .map(({ id }) => id);
    return ids.length > 0 ? [{ command, title, arguments: [{ root, cards: ids }] }] : [];
  };
  return [
    ...createAction('todo', 'batuta.startCards', t('Start')),
    ...createAction('done', 'batuta.acceptCards', t('Accept')),
  ];
}
