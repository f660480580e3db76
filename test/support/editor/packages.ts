import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { EditorProfile } from './profile';

/** Copies of extension directories, keyed by the joined paths of their packages. */
const cachedDirectories = new Map<string, string>();

/** Installs `packages` into `profile`. `install` takes seconds, so later profiles get a copy of its first result. */
export async function installOnce(
  packages: string[],
  profile: EditorProfile,
  install: (vsix: string) => Promise<void>,
) {
  const cachedDirectory = cachedDirectories.get(packages.join());
  if (cachedDirectory) return fs.cpSync(cachedDirectory, profile.extensionsDirectory, { recursive: true });
  for (const vsix of packages) await install(vsix);
  const temporaryDirectory = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'batuta-extensions-'));
  process.on('exit', temporaryDirectory.remove);
  fs.cpSync(profile.extensionsDirectory, temporaryDirectory.path, { recursive: true });
  cachedDirectories.set(packages.join(), temporaryDirectory.path);
}
