import path from 'node:path';
import type { Frame, Page } from 'playwright-core';
import { waitUntil } from '../wait-until';
import { START_TIMEOUT_MS, WINDOW_SIZE } from './backend';
import { runPaletteCommand, selectQuickPickItem, selectInQuickOpen } from './quick-input';

/** On a busy machine, VS Code's own frame can wait half a minute for its service worker. */
const WEBVIEW_TIMEOUT_MS = 75_000;

const THEMES = {
  light: { label: 'Light Modern', className: 'vs' },
  dark: { label: 'Dark Modern', className: 'vs-dark' },
  contrast: { label: 'Dark High Contrast', className: 'hc-black' },
  'contrast-light': { label: 'Light High Contrast', className: 'hc-light' },
};

export type Theme = keyof typeof THEMES;

/** User actions in a VS Code window, independent of the backend. */
export class Workbench {
  constructor(readonly page: Page) {}

  /** Resolves once the window is drawn. Extensions may still be activating. */
  async waitUntilReady(): Promise<void> {
    await this.page.locator('.monaco-workbench .part.statusbar').waitFor({ timeout: START_TIMEOUT_MS });
    // Disable animations: without a GPU, one spinner uses most of a CPU core.
    await this.page.addStyleTag({
      content: '.codicon, .codicon::before, .progress-bit { animation: none !important }',
    });
  }

  /** Runs a command by its full title, such as "Batuta: Run Workflow". */
  runPaletteCommand(title: string): Promise<void> {
    return runPaletteCommand(this.page, title);
  }

  /** Chooses a row of the open quick pick by its label. */
  selectQuickPickItem(label: string): Promise<void> {
    return selectQuickPickItem(this.page, label);
  }

  /** Opens a file by its path in the workspace, written with forward slashes. */
  async openFile(file: string): Promise<void> {
    await selectInQuickOpen(this.page, file, path.posix.basename(file));
    const uriSuffix = file.split('/').map(encodeURIComponent).join('/');
    await this.page.locator(`.monaco-editor[data-uri$="/${uriSuffix}"] .view-line`).first().waitFor();
  }

  /** Returns the frame of the webview that shows `selector`. A reload, or hiding its tab, invalidates the frame. */
  waitForWebview(selector: string): Promise<Frame> {
    return waitUntil(
      `a webview that shows ${selector}`,
      async () => {
        for (const frame of this.page.frames()) {
          if (await isWebviewShowing(frame, selector)) return frame;
        }
        return undefined;
      },
      WEBVIEW_TIMEOUT_MS,
    );
  }

  async setTheme(theme: Theme): Promise<void> {
    const { label, className } = THEMES[theme];
    await this.runPaletteCommand('Preferences: Color Theme');
    await this.page.locator('.quick-input-box input[placeholder*="Color Theme"]').fill(label);
    await this.selectQuickPickItem(label);
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
  }

  /** Reloads the window as a user would, which replaces the extension host. */
  async reload(): Promise<void> {
    await Promise.all([
      this.page.waitForEvent('domcontentloaded', { timeout: START_TIMEOUT_MS }),
      this.runPaletteCommand('Developer: Reload Window'),
    ]);
    await this.waitUntilReady();
  }

  /** Returns the activation time that the "Running Extensions" tab reports for `displayName`. Leaves the tab open. */
  async readActivationMs(displayName = 'Batuta'): Promise<number> {
    await this.runPaletteCommand('Developer: Show Running Extensions');
    const activationTime = this.page
      .locator('.runtime-extensions-editor .monaco-list-row', {
        has: this.page.getByText(displayName, { exact: true }),
      })
      .locator('.activation-time', { hasText: /\d+ms/ });
    // The list draws only the rows in view.
    await this.page.setViewportSize({ ...WINDOW_SIZE, height: 3000 });
    try {
      return Number(/(\d+)ms/.exec(await activationTime.innerText())?.[1]);
    } finally {
      await this.page.setViewportSize(WINDOW_SIZE);
    }
  }

  async saveScreenshot(file: string): Promise<void> {
    // Move the pointer off any element that has a tooltip.
    await this.page.mouse.move(0, 0);
    await this.page.screenshot({ path: file, animations: 'disabled' });
  }
}

/** A webview is a host frame around the extension's page; a second, pending page exists while new content loads. */
async function isWebviewShowing(frame: Frame, selector: string): Promise<boolean> {
  if (!frame.parentFrame()?.url().includes('webview')) return false;
  try {
    const element = await frame.frameElement();
    return (await element.getAttribute('id')) === 'active-frame' && (await frame.locator(selector).first().isVisible());
  } catch {
    // The frame was detached during the query.
    return false;
  }
}
