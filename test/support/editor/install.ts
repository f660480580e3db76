import fs from 'node:fs';
import path from 'node:path';
import { getCacheDirectory } from '../cache';
import { CODE_SERVER_VERSION } from './backend';
import { findProgramFromEnv, findOnPath, runCommandQuietly, type Command } from './programs';

/** In order of preference. The headless shell has no browser UI, so it uses less CPU. */
const CHROMIUM_NAMES = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];

export async function ensureCodeServer(): Promise<string> {
  const executablePath = findProgramFromEnv('CODE_SERVER') ?? findOnPath('code-server');
  if (executablePath) return executablePath;

  const prefix = getCacheDirectory('code-server');
  if (!isCodeServerInstalled(prefix)) await installCodeServer(prefix);
  return path.join(prefix, 'bin', 'code-server');
}

export async function ensureChromium(): Promise<string> {
  return findProgramFromEnv('CHROMIUM') ?? findOnPath(...CHROMIUM_NAMES) ?? installChromium();
}

/** Conda writes a package's record after its files, so an interrupted install returns false. */
function isCodeServerInstalled(prefix: string): boolean {
  const metadataDirectory = path.join(prefix, 'conda-meta');
  const recordPrefix = `code-server-${CODE_SERVER_VERSION}-`;
  return (
    fs.existsSync(metadataDirectory) && fs.readdirSync(metadataDirectory).some((name) => name.startsWith(recordPrefix))
  );
}

async function installCodeServer(prefix: string): Promise<void> {
  const conda = findOnPath('micromamba', 'mamba', 'conda');
  if (!conda) throw new Error('code-server is missing, and there is no micromamba, mamba or conda to install it.');

  console.error(`Installing code-server ${CODE_SERVER_VERSION} from conda-forge into ${prefix}`);
  fs.rmSync(prefix, { recursive: true, force: true });
  const spec = `code-server=${CODE_SERVER_VERSION}`;
  await runCommandQuietly([conda, 'create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec]);
}

async function installChromium(): Promise<string> {
  if (!findOnPath('apt-get')) throw new Error('Chromium is missing, and there is no apt-get to install it.');

  console.error('Installing Chromium with apt-get');
  await runCommandQuietly(buildAptGetCommand('update'));
  await runCommandQuietly(
    buildAptGetCommand('install', '-y', '--no-install-recommends', 'chromium-headless-shell', 'fonts-liberation'),
  );
  const executablePath = findOnPath(...CHROMIUM_NAMES);
  if (!executablePath) throw new Error('apt-get installed Chromium, but it is not on PATH.');
  return executablePath;
}

/** Returns a non-interactive `apt-get` command, with `sudo` unless the user is root. */
function buildAptGetCommand(...args: string[]): Command {
  const command: Command = ['env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', ...args];
  return process.getuid?.() === 0 ? command : ['sudo', '-n', ...command];
}
