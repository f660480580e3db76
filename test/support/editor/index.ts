import fs from 'node:fs';
import path from 'node:path';
import type { EditorWindow } from './backend';
import { ensureEditor } from './obtain';
import { createProfile } from './profile';
import { Workbench } from './workbench';

export { EDITOR_INSTALL_TIMEOUT_MS, ensureEditor } from './obtain';
const PACKAGED_EXTENSION = path.resolve(__dirname, '../../../batuta.vsix');

export interface EditorOptions {
  /** The directory to open. Tests modify it, so pass a copy. */
  workspace: string;
  /** The packages to install. By default, the one that `npm run package` writes. */
  vsix?: string | string[];
  /** User settings that override the profile's defaults. */
  settings?: Record<string, unknown>;
  /** Environment variables for the extension host, which otherwise inherits only an allow-list. */
  env?: Record<string, string>;
  /** Turns Workspace Trust on, so that the folder opens in Restricted Mode. */
  workspaceTrust?: boolean;
  /** The display language of the extensions, such as `pt-br`. */
  locale?: string;
}

export interface Editor extends Workbench {
  /** The editor's BATUTA_HOME, for a CLI process that should share it. */
  batutaHome: string;
  /** VS Code's logs, the extension host's among them. */
  logsDirectory: string;
  /** Stops the editor and deletes its profile, including `batutaHome` and `logsDirectory`. */
  stop(): Promise<void>;
}

/** Starts a real VS Code with a temporary profile. Startup takes seconds, so share one editor per test file. */
export async function startEditor(options: EditorOptions): Promise<Editor> {
  const workspace = path.resolve(options.workspace);
  if (!fs.existsSync(workspace)) throw new Error(`The workspace ${workspace} does not exist.`);
  const packages = [options.vsix ?? PACKAGED_EXTENSION].flat().map((file) => path.resolve(file));
  const missingPackage = packages.find((file) => !fs.existsSync(file));
  if (missingPackage) throw new Error(`${missingPackage} does not exist. Has \`npm run package\` been run?`);

  const backend = await ensureEditor();
  const profile = createProfile(options.settings, options.env, options.locale);
  process.on('exit', profile.remove);
  let window: EditorWindow | undefined;
  const stop = async (): Promise<void> => {
    const openWindow = window;
    window = undefined;
    await openWindow?.close();
    process.off('exit', profile.remove);
    profile.remove();
  };

  try {
    window = await backend.open({ profile, workspace, packages, workspaceTrust: options.workspaceTrust ?? false });
    const workbench = new Workbench(window.page);
    await workbench.waitUntilReady();
    return Object.assign(workbench, { batutaHome: profile.batutaHome, logsDirectory: profile.logsDirectory, stop });
  } catch (error) {
    await stop();
    throw error;
  }
}
