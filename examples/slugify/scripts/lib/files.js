import fs from 'node:fs';
import path from 'node:path';
import { inWorkflow, readInput } from './stage.js';

const SKIPPED = new Set(['.git', '.batuta', 'node_modules']);

/** Every file under `directory`, sorted, with forward slashes on every system. */
export function listFiles(directory = '.') {
  return fs
    .readdirSync(directory, { withFileTypes: true })
    .filter((entry) => !SKIPPED.has(entry.name))
    .flatMap((entry) => {
      const file = path.posix.join(directory, entry.name);
      if (entry.isDirectory()) return listFiles(file);
      return entry.isFile() ? [file] : [];
    })
    .sort();
}

export function listFilesToCheck() {
  return inWorkflow ? JSON.parse(readInput('files')) : listFiles();
}
