import { CODE_SERVER_VERSION, type EditorBackend } from './backend';
import { createCodeServerBackend } from './code-server';
import { createDesktopBackend } from './desktop';

/** The timeout of a mocha hook that calls `ensureEditor`. The first run downloads hundreds of megabytes. */
export const EDITOR_INSTALL_TIMEOUT_MS = 10 * 60_000;

const SETUP_INSTRUCTIONS = `Provide one of these:
- A display (on a Linux server: xvfb-run npm test) and a network that can download VS Code.
- code-server ${CODE_SERVER_VERSION} and Chromium, on PATH or named by CODE_SERVER and CHROMIUM.
- micromamba, mamba or conda, and apt-get as root or through sudo: the tests then install both.`;

let backendPromise: Promise<EditorBackend> | undefined;

/** Finds or installs an editor, once per process. Rejects with setup instructions if no backend is available. */
export function ensureEditor(): Promise<EditorBackend> {
  return (backendPromise ??= findAvailableBackend());
}

async function findAvailableBackend(): Promise<EditorBackend> {
  // CODE_SERVER selects code-server on a machine that supports both backends.
  const candidates = process.env.CODE_SERVER
    ? { 'code-server': createCodeServerBackend }
    : { 'Desktop VS Code': createDesktopBackend, 'code-server': createCodeServerBackend };

  const errorMessages: string[] = [];
  for (const [name, createBackend] of Object.entries(candidates)) {
    try {
      const backend = await createBackend();
      console.error(`Editor tests use ${backend.name}`);
      return backend;
    } catch (error) {
      errorMessages.push(`${name}: ${error instanceof Error ? error.message : String(error)}`);
    }
  }
  throw new Error(
    ['The editor tests need a real VS Code, and found no way to get one.', ...errorMessages, SETUP_INSTRUCTIONS].join(
      '\n',
    ),
  );
}
