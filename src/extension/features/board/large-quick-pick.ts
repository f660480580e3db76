import * as vscode from 'vscode';
import { iterateInTimeSlices } from '../../common/time-slices';

/** VS Code blocks the extension host while it converts a quick pick's items. */
const MAX_ITEM_COUNT = 500;

interface LargeQuickPickOptions<T> {
  placeholder: string;
  canSelectMany: boolean;
  /** Returns the text that the query is matched against, which must be all the text that the item shows. */
  getSearchText: (choice: T) => string;
  toItem: (choice: T) => vscode.QuickPickItem;
}

/**
 * Shows a quick pick that lists at most `MAX_ITEM_COUNT` of the `choices` that match the query. Resolves to an empty
 * list if dismissed.
 */
export async function showLargeQuickPick<T>(
  choices: T[],
  { placeholder, canSelectMany, getSearchText, toItem }: LargeQuickPickOptions<T>,
): Promise<T[]> {
  const searchTexts: string[] = [];
  await iterateInTimeSlices(choices, (choice) => searchTexts.push(getSearchText(choice).toLowerCase()));
  const quickPick = vscode.window.createQuickPick<vscode.QuickPickItem & { choice: T }>();
  let matchingChoices: T[] = [];
  const updateItems = (query: string): void => {
    const words = query.toLowerCase().split(/\s+/);
    const selectedItems = canSelectMany ? quickPick.selectedItems : [];
    const selectedChoices = new Set(selectedItems.map(({ choice }) => choice));
    matchingChoices = choices.filter(
      (choice, i) => !selectedChoices.has(choice) && words.every((word) => searchTexts[i]?.includes(word)),
    );
    // If every choice is listed, VS Code does the filtering.
    if (quickPick.items.length > 0 && choices.length <= MAX_ITEM_COUNT) return;
    quickPick.items = [
      ...selectedItems,
      ...matchingChoices.slice(0, MAX_ITEM_COUNT).map((choice) => ({ ...toItem(choice), choice })),
    ];
    if (canSelectMany) quickPick.selectedItems = selectedItems;
  };
  Object.assign(quickPick, { placeholder, canSelectMany, matchOnDescription: true });
  if (choices.length > MAX_ITEM_COUNT) quickPick.title = vscode.l10n.t('Type to search all {0}', choices.length);
  updateItems('');
  quickPick.onDidChangeValue(updateItems);
  quickPick.show();
  return new Promise<T[]>((resolve) => {
    quickPick.onDidAccept(() => {
      // With no selection, Enter accepts the only match, which may not be rendered yet.
      if (quickPick.selectedItems.length > 0) resolve(quickPick.selectedItems.map(({ choice }) => choice));
      else if (matchingChoices.length === 1) resolve(matchingChoices);
    });
    quickPick.onDidHide(() => resolve([]));
  }).finally(() => quickPick.dispose());
}
