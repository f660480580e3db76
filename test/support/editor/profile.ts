import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { addLanguagePack } from './language-pack';

const SETTINGS = {
  // Stay off the network.
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'extensions.autoUpdate': false,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'workbench.enableExperiments': false,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  'remote.autoForwardPorts': false,
  // Open nothing that a test did not ask for.
  'git.openRepositoryInParentFolders': 'never',
  'security.workspace.trust.startupPrompt': 'never',
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  // Draw everything in the page, where Playwright can reach it.
  'window.dialogStyle': 'custom',
  'window.menuStyle': 'custom',
  'window.titleBarStyle': 'custom',
  'files.simpleDialog.enable': true,
  'terminal.integrated.gpuAcceleration': 'off',
  // Behave the same on both backends, regardless of the desktop's theme and focus.
  'files.autoSave': 'off',
  'window.autoDetectColorScheme': false,
  'workbench.quickOpen.closeOnFocusLost': false,
  'workbench.reduceMotion': 'on',
  // Reduce repaints, which are expensive without a GPU.
  'editor.cursorBlinking': 'solid',
  'editor.minimap.enabled': false,
  // Batuta uses neither the git extension nor the TypeScript servers, and both use much CPU and memory.
  'git.enabled': false,
  'files.associations': { '*.js': 'plaintext', '*.ts': 'plaintext' },
};

/** An allow-list, because no deny-list could name every API key and every agent's variables. */
const INHERITED_VARIABLES = [
  /^(PATH|SHELL|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|TEMP|TMP)$/i,
  /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR)$/,
  /^(PATHEXT|ComSpec|SystemRoot|SystemDrive|windir|ProgramData|ProgramFiles.*|USERNAME)$/i,
];

/** The settings, extensions and state of one editor, in a temporary directory. */
export interface EditorProfile {
  /** Selects this profile on the command line of either back end. */
  args: string[];
  env: Record<string, string>;
  batutaHome: string;
  logsDirectory: string;
  extensionsDirectory: string;
  remove(): void;
}

export function createProfile(
  settings: Record<string, unknown> = {},
  env: Record<string, string> = {},
  locale?: string,
): EditorProfile {
  // A short name: VS Code keeps a socket here, and macOS limits its path to 103 bytes.
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'vscode-'));
  const ensureDirectory = (name: string): string => {
    fs.mkdirSync(path.join(root, name), { recursive: true });
    return path.join(root, name);
  };
  fs.writeFileSync(
    path.join(ensureDirectory('data/User'), 'settings.json'),
    JSON.stringify({ ...SETTINGS, ...settings }),
  );

  if (locale) addLanguagePack(ensureDirectory('data'), locale);

  const batutaHome = env.BATUTA_HOME ?? ensureDirectory('batuta');
  return {
    args: [
      '--user-data-dir',
      ensureDirectory('data'),
      '--extensions-dir',
      ensureDirectory('extensions'),
      '--disable-telemetry',
      ...(locale ? [`--locale=${locale}`] : []),
    ],
    env: {
      // X11 would look for this file in the scratch home.
      XAUTHORITY: path.join(os.homedir(), '.Xauthority'),
      ...getInheritedVariables(),
      HOME: ensureDirectory('home'),
      USERPROFILE: ensureDirectory('home'),
      APPDATA: ensureDirectory('home/AppData/Roaming'),
      LOCALAPPDATA: ensureDirectory('home/AppData/Local'),
      BATUTA_HOME: batutaHome,
      ...env,
    },
    batutaHome,
    logsDirectory: ensureDirectory('data/logs'),
    extensionsDirectory: ensureDirectory('extensions'),
    remove: () => fs.rmSync(root, { recursive: true, force: true, maxRetries: 10 }),
  };
}

function getInheritedVariables(): Record<string, string> {
  const inherited: Record<string, string> = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && INHERITED_VARIABLES.some((pattern) => pattern.test(name))) inherited[name] = value;
  }
  return inherited;
}
