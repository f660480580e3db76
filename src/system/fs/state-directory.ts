import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/**
 * Returns Batuta's per-user state directory. It is never the temp directory, which the system could clear while it has
 * unsaved work.
 */
export function getStateDirectory(): string {
  const { BATUTA_HOME, XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  if (BATUTA_HOME) return resolve(BATUTA_HOME);
  const defaultSubdirectory = process.platform === 'darwin' ? 'Library/Application Support' : '.local/state';
  return join(
    (process.platform === 'win32' ? LOCALAPPDATA : XDG_STATE_HOME) || join(homedir(), defaultSubdirectory),
    'batuta',
  );
}

/** On macOS, workspaces are not under "Application Support", because a space in the path breaks native builds. */
export function getWorkspacesDirectory(): string {
  const { BATUTA_HOME, XDG_STATE_HOME } = process.env;
  const isMacDefault = process.platform === 'darwin' && !BATUTA_HOME && !XDG_STATE_HOME;
  return join(isMacDefault ? join(homedir(), '.local', 'state', 'batuta') : getStateDirectory(), 'worktrees');
}
