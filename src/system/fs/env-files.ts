import { type Dirent, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';

const MAX_ENV_FILE_BYTES = 2 ** 20;
/** Includes templates, such as `.env.example`. */
const ENV_FILE_NAME = /^(\.env([.-].+)?|.+\.env(\.(example|sample|template|dist))?|\.envrc|\.dev\.vars)$/;
const SKIPPED_DIRECTORY =
  /^(node_modules|bower_components|site-packages|__pycache__|Pods|\.(git|hg|svn|cache|gradle|next|nuxt|turbo|tox|yarn|pnpm-store|terraform|\w+_cache))$/;
/** Usually generated, but also plausible as a package's name: its files are listed, and its subdirectories are not. */
const OUTPUT_DIRECTORY = /[\\/](dist|build|out|target|vendor|coverage)$/;
/** A file that marks its directory as a virtual environment or a cache. */
const GENERATED_MARKER = /^(pyvenv\.cfg|CACHEDIR\.TAG)$/;

function readDirectory(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Lists the absolute paths of env files, breadth first, in at most `maxDirectoryCount` directories. Starts no process. */
export function findEnvFiles(root: string, maxDirectoryCount: number): string[] {
  const directories = [root];
  const paths: string[] = [];
  for (const directory of directories) {
    const entries = readDirectory(directory);
    const isLeaf =
      directory !== root &&
      (OUTPUT_DIRECTORY.test(directory) || entries.some(({ name }) => GENERATED_MARKER.test(name)));
    for (const entry of entries) {
      if (!entry.isDirectory()) {
        if (ENV_FILE_NAME.test(entry.name)) paths.push(join(directory, entry.name));
      } else if (!isLeaf && directories.length < maxDirectoryCount && !SKIPPED_DIRECTORY.test(entry.name))
        directories.push(join(directory, entry.name));
    }
  }
  return paths;
}

export interface EnvFile {
  content: Buffer;
  variables: Record<string, string | undefined>;
}

/** Returns undefined unless `path` is a readable regular file. Invalid UTF-8 in one line does not hide the others. */
export function readEnvFile(path: string): EnvFile | undefined {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > MAX_ENV_FILE_BYTES) return undefined;
    const content = readFileSync(path);
    const encoding = content[0] === 0xff && content[1] === 0xfe ? 'utf16le' : 'utf8';
    return { content, variables: parseEnv(content.toString(encoding).replace(/^\uFEFF/, '')) };
  } catch {
    return undefined;
  }
}
