import type { Page } from 'playwright-core';
import type { EditorProfile } from './profile';

/** Both back ends run this release, so that one set of selectors serves them. */
export const VSCODE_VERSION = '1.114.0';
export const CODE_SERVER_VERSION = '4.114.0';

export const WINDOW_SIZE = { width: 1400, height: 900 };
export const START_TIMEOUT_MS = 60_000;

export interface EditorLaunchOptions {
  profile: EditorProfile;
  workspace: string;
  /** The .vsix files to install before the window opens. */
  packages: string[];
  workspaceTrust: boolean;
}

export interface EditorWindow {
  page: Page;
  close(): Promise<void>;
}

/** Launches a real VS Code that Playwright can control. */
export interface EditorBackend {
  name: string;
  open(options: EditorLaunchOptions): Promise<EditorWindow>;
}
