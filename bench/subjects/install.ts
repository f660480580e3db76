import fs from 'node:fs';
import path from 'node:path';
import { getCacheDirectory } from '../../test/support/cache';
import { findOnPath, runCommandQuietly } from '../../test/support/editor/programs';
import { createTempDirectory } from '../measure/temp-directory';

const PEERS_DIRECTORY = path.join(__dirname, '../peers');

/**
 * Installs `directory`'s package.json (relative to `bench/peers`) into the cache, and returns its node_modules path.
 */
export async function installPackages(directory: string, cacheName = `bench-${directory}`): Promise<string> {
  const manifest = fs.readFileSync(path.resolve(PEERS_DIRECTORY, directory, 'package.json'), 'utf8');
  const cacheDirectory = getCacheDirectory(cacheName);
  const stampFile = path.join(cacheDirectory, 'installed.json');
  if (!fs.existsSync(stampFile) || fs.readFileSync(stampFile, 'utf8') !== manifest) {
    console.error(`Installing the peers into ${cacheDirectory}. This can take a few minutes.`);
    fs.rmSync(cacheDirectory, { recursive: true, force: true });
    fs.mkdirSync(cacheDirectory);
    fs.writeFileSync(path.join(cacheDirectory, 'package.json'), manifest);
    await runCommandQuietly(['npm', 'install', '--prefix', cacheDirectory, '--no-audit', '--no-fund']);
    fs.writeFileSync(stampFile, manifest);
  }
  return path.join(cacheDirectory, 'node_modules');
}

/** Returns the path of a temporary copy of `bench/peers` that has its dependencies installed. */
export async function installPeers(): Promise<string> {
  // better-sqlite3 is a native addon, built for one ABI.
  const modulesDirectory = await installPackages('.', `bench-peers-abi${process.versions.modules}`);
  const directory = createTempDirectory();
  fs.cpSync(PEERS_DIRECTORY, directory, { recursive: true });
  fs.symlinkSync(modulesDirectory, path.join(directory, 'node_modules'), 'junction');
  return directory;
}

/**
 * Installs `spec` into `prefix`. The error names `variableName`, the environment variable that overrides the binary.
 */
export async function installFromCondaForge(spec: string, prefix: string, variableName: string): Promise<void> {
  const conda = findOnPath('micromamba', 'mamba', 'conda');
  if (!conda)
    throw new Error(`This needs ${spec}. Set ${variableName} to its binary, or install micromamba, mamba or conda.`);
  console.error(`Installing ${spec} from conda-forge into ${prefix}`);
  fs.rmSync(prefix, { recursive: true, force: true });
  await runCommandQuietly([conda, 'create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec]);
}
