import fs from 'node:fs';
import path from 'node:path';

/** Resolves `segments` in the corpus of third-party files and recordings, which is outside the repository. */
export function resolveCorpusPath(...segments: string[]): string {
  const root = process.env.BATUTA_CORPUS;
  if (!root) throw new Error('These tests need the corpus. Set BATUTA_CORPUS to its folder.');
  const absolutePath = path.resolve(root, ...segments);
  if (!fs.existsSync(absolutePath)) throw new Error(`BATUTA_CORPUS is "${root}", but ${absolutePath} does not exist.`);
  return absolutePath;
}
