import { downloadAndUnzipVSCode, resolveCliPathFromVSCodeExecutablePath, SilentReporter } from '@vscode/test-electron';
import { _electron as electron } from 'playwright-core';
import { getCacheDirectory } from '../cache';
import { START_TIMEOUT_MS, VSCODE_VERSION, WINDOW_SIZE } from './backend';
import type { EditorBackend, EditorWindow, EditorLaunchOptions } from './backend';
import { runCommandQuietly } from './programs';

const DESKTOP_ARGS = [
  '--no-sandbox',
  '--disable-updates',
  '--skip-welcome',
  '--skip-release-notes',
  // Do not read the user's keychain or login shell environment, which may hold API keys.
  '--use-inmemory-secretstorage',
  '--force-disable-user-env',
];

/** Returns a backend for desktop VS Code, which is downloaded once into the cache. */
export async function createDesktopBackend(): Promise<EditorBackend> {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new Error('There is no display.');
  }
  console.error(`Obtaining desktop VS Code ${VSCODE_VERSION}`);
  const executable = await downloadAndUnzipVSCode({
    version: VSCODE_VERSION,
    cachePath: getCacheDirectory('vscode'),
    reporter: new SilentReporter(),
    // An idle timeout, not a limit on the whole download, so that a blocked network fails quickly.
    timeout: 10_000,
  });
  return { name: `desktop VS Code ${VSCODE_VERSION}`, open: (options) => openWindow(executable, options) };
}

async function openWindow(executablePath: string, options: EditorLaunchOptions): Promise<EditorWindow> {
  const { profile, workspace, packages, workspaceTrust } = options;
  const cli = resolveCliPathFromVSCodeExecutablePath(executablePath);
  for (const vsix of packages) {
    // Under WSL, the CLI would otherwise prompt for confirmation to use the Linux build.
    await runCommandQuietly([cli, ...profile.args, '--install-extension', vsix], {
      ...profile.env,
      DONT_PROMPT_WSL_INSTALL: '1',
    });
  }

  const app = await electron.launch({
    executablePath,
    args: [...profile.args, ...DESKTOP_ARGS, ...(workspaceTrust ? [] : ['--disable-workspace-trust']), workspace],
    env: profile.env,
    timeout: START_TIMEOUT_MS,
  });
  try {
    const page = await app.firstWindow({ timeout: START_TIMEOUT_MS });
    await page.setViewportSize(WINDOW_SIZE);
    return { page, close: () => app.close() };
  } catch (error) {
    await app.close();
    throw error;
  }
}
