import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { getCacheDirectory } from '../../support/cache';
import { runCommandQuietly } from '../../support/editor/programs';

type PinnedPackages = Record<string, { name: string; version: string }>;

/** Keyed by the name of the cache directory that they are installed in. */
const PINNED_PACKAGES: Record<string, PinnedPackages> = {
  agents: {
    claude: { name: '@anthropic-ai/claude-code', version: '2.1.359' },
    codex: { name: '@openai/codex', version: '0.182.0' },
  },
  'acp-agents': {
    gemini: { name: '@google/gemini-cli', version: '0.72.0' },
    opencode: { name: 'opencode-ai', version: '1.19.6' },
    copilot: { name: '@github/copilot', version: '1.0.102' },
  },
};

const getBinDirectory = (directory: string): string => path.join(directory, 'node_modules', '.bin');

/** The `bin` directories of the pinned CLIs. */
export const AGENT_BIN_DIRECTORIES = Object.keys(PINNED_PACKAGES).map((name) =>
  getBinDirectory(getCacheDirectory(name)),
);

/** Returns the path of the pinned `claude` or `codex` executable. */
export const getPinnedProgramPath = (name: string): string =>
  path.join(getBinDirectory(getCacheDirectory('agents')), name);

/** Installs any pinned CLIs that are missing. They are too large to be devDependencies. */
export async function installAgents(): Promise<void> {
  await Promise.all(
    Object.entries(PINNED_PACKAGES).map(([name, pins]) => installPinnedPackages(getCacheDirectory(name), pins)),
  );
}

async function installPinnedPackages(directory: string, pins: PinnedPackages): Promise<void> {
  if (listBrokenPrograms(directory, pins).length === 0) return;

  const dependencies = Object.fromEntries(Object.values(pins).map(({ name, version }) => [name, version]));
  const specs = Object.entries(dependencies).map((spec) => spec.join('@'));
  console.error(`Installing ${specs.join(' and ')} into ${directory}`);
  fs.rmSync(directory, { recursive: true, force: true });
  fs.mkdirSync(directory);
  // Claude Code and OpenCode install their binary with an install script.
  const allowScripts = Object.fromEntries(specs.map((spec) => [spec, true]));
  fs.writeFileSync(path.join(directory, 'package.json'), JSON.stringify({ private: true, dependencies, allowScripts }));
  await runCommandQuietly(['npm', 'install', '--prefix', directory, '--include=optional', '--no-audit', '--no-fund']);
  const brokenPrograms = listBrokenPrograms(directory, pins);
  if (brokenPrograms.length > 0)
    throw new Error(`npm installed ${brokenPrograms.join(' and ')}, but "--version" fails in ${directory}.`);
}

/** Runs each program with `--version`, because an interrupted install can leave a package without its binary. */
function listBrokenPrograms(directory: string, pins: PinnedPackages): string[] {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'batuta-'));
  const options = { env: { PATH: process.env.PATH, HOME: home }, encoding: 'utf8' } as const;
  try {
    return Object.entries(pins).flatMap(([program, { version }]) => {
      const { stdout } = spawnSync(path.join(getBinDirectory(directory), program), ['--version'], options);
      return stdout?.split(/\.?\s/).includes(version) ? [] : [program];
    });
  } finally {
    fs.rmSync(home, { recursive: true, force: true });
  }
}
