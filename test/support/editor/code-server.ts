import fs from 'node:fs';
import path from 'node:path';
import { chromium, type Browser } from 'playwright-core';
import { getCacheDirectory } from '../cache';
import { START_TIMEOUT_MS, WINDOW_SIZE } from './backend';
import type { EditorBackend, EditorWindow, EditorLaunchOptions } from './backend';
import { ensureChromium, ensureCodeServer } from './install';
import { installOnce } from './packages';
import { runCommandQuietly, type Command } from './programs';
import { startServer } from './server-process';

const SERVER_ARGS = [
  '--bind-addr=127.0.0.1:0',
  '--auth=none',
  '--disable-proxy',
  '--disable-update-check',
  '--disable-getting-started-override',
  '--ignore-last-opened',
];

const CHROMIUM_ARGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-first-run',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

/** Returns a backend that serves VS Code on a free loopback port and opens it in headless Chromium. */
export async function createCodeServerBackend(): Promise<EditorBackend> {
  if (process.platform === 'win32') throw new Error('It does not run on Windows.');
  const codeServer = resolveServerCommand(await ensureCodeServer());
  const browserPath = await ensureChromium();
  return { name: 'code-server in Chromium', open: (options) => openWindow(codeServer, browserPath, options) };
}

/** Bypasses conda-forge's launcher, which splits arguments at spaces and runs whichever `node` is first on PATH. */
function resolveServerCommand(launcher: string): Command {
  const binDirectory = path.dirname(fs.realpathSync(launcher));
  const nodePath = path.join(binDirectory, 'node');
  const entryPath = path.join(binDirectory, '../share/code-server/out/node/entry.js');
  return fs.existsSync(nodePath) && fs.existsSync(entryPath) ? [nodePath, entryPath] : [launcher];
}

async function openWindow(
  codeServer: Command,
  browserPath: string,
  options: EditorLaunchOptions,
): Promise<EditorWindow> {
  const { profile, workspace, packages, workspaceTrust } = options;
  // An empty gallery keeps the editor from asking a marketplace about the installed extensions.
  const env = { EXTENSIONS_GALLERY: '{}', NODE_COMPILE_CACHE: getCacheDirectory('compiled'), ...profile.env };
  await installOnce(packages, profile, (vsix) =>
    runCommandQuietly([...codeServer, ...profile.args, '--install-extension', vsix], env),
  );

  const trustArgs = workspaceTrust ? [] : ['--disable-workspace-trust'];
  const server = await startServer([...codeServer, ...profile.args, ...SERVER_ARGS, ...trustArgs], env);
  let browser: Browser | undefined;
  const close = async (): Promise<void> => {
    try {
      await browser?.close();
    } finally {
      await server.stop();
    }
  };

  try {
    browser = await chromium.launch({ executablePath: browserPath, args: CHROMIUM_ARGS });
    // The workbench takes its display language from the browser, and the tests look for English labels.
    // Compression only costs time on the loopback.
    const extraHTTPHeaders = { 'Accept-Encoding': 'identity' };
    const page = await browser.newPage({ viewport: WINDOW_SIZE, locale: 'en-US', extraHTTPHeaders });
    const kind = workspace.endsWith('.code-workspace') ? 'workspace' : 'folder';
    await page.goto(`${server.url}/?${kind}=${encodeURIComponent(workspace)}`, { timeout: START_TIMEOUT_MS });
    return { page, close };
  } catch (error) {
    await close();
    throw error;
  }
}
