import { errors, type Locator, type Page } from 'playwright-core';
import { waitUntil } from '../wait-until';

/** The time to wait for a row before the list is reopened or filtered. */
const VISIBILITY_TIMEOUT_MS = 3000;

/** Runs a command by its full title, such as "View: Toggle Terminal". */
export function runPaletteCommand(page: Page, title: string): Promise<void> {
  return selectInQuickOpen(page, `>${title}`, title);
}

/** Types `query` into Quick Open and chooses the row with this label. */
export async function selectInQuickOpen(page: Page, query: string, label: string): Promise<void> {
  const row = locateRow(page, label);
  // An open list does not refresh when an extension registers late, so reopen it until the row shows.
  await waitUntil(`"${label}" in the palette`, async () => {
    await page.keyboard.press('F1');
    if (await waitForVisibility(locateInputBox(page))) {
      await locateInputBox(page).fill(query);
      if (await waitForVisibility(row)) return true;
    }
    await page.keyboard.press('Escape');
    return false;
  });
  await row.click();
}

/** Clicks the row with `label` (excluding any icon) in the quick pick that is open or about to open. */
export async function selectQuickPickItem(page: Page, label: string): Promise<void> {
  const row = locateRow(page, label);
  // A long list renders only the visible rows, so filter it.
  if (!(await waitForVisibility(row))) await locateInputBox(page).fill(label);
  await row.click();
}

function locateInputBox(page: Page): Locator {
  return page.locator('.quick-input-box input');
}

function locateRow(page: Page, label: string): Locator {
  return page.locator('.quick-input-list .monaco-list-row .label-name').getByText(label, { exact: true }).first();
}

/** Returns whether `locator` becomes visible within `VISIBILITY_TIMEOUT_MS`. */
async function waitForVisibility(locator: Locator): Promise<boolean> {
  try {
    await locator.waitFor({ timeout: VISIBILITY_TIMEOUT_MS });
    return true;
  } catch (error) {
    if (error instanceof errors.TimeoutError) return false;
    throw error;
  }
}
