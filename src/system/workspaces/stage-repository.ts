import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isInside } from '../fs/paths';
import { getStats, readOrDefault } from '../fs/text';
import type { Git } from '../git/git';
import type { Repository } from '../git/repository';

// The `.git` directory that a stage sees. It borrows the user's objects through `objects/info/alternates` and has copies
// of their refs, config and hooks, so a stage's `git stash`, `git branch` or `git config` changes only the copy. It is
// written anew for each stage, and Batuta reads no result through it.

/** The user's repository, as a stage's repository is copied from it. */
export interface SourceRepository extends Repository {
  git: Git;
  /** With includes resolved, since an `includeIf` on the git directory would not match the copy. */
  config: ConfigEntry[];
}

interface ConfigEntry {
  scope: string;
  key: string;
  /** Undefined for a key with no `=`, which means true. */
  value?: string;
}

/** Settings that describe the layout of the user's checkout, or that point at its storage. */
const OMITTED_KEY =
  /^(include(if)?\.|core\.(worktree|bare|repositoryformatversion|sparsecheckout|fsmonitor|splitindex|ignorestat)|index\.sparse|maintenance\.|lfs\.storage|extensions\.(?!objectformat|partialclone))/;

/** Files of the git directory that a checkout needs. git-crypt and transcrypt keep their keys and scripts there. */
const COPIED_PATHS = ['shallow', 'info/exclude', 'info/attributes', 'hooks', 'git-crypt', 'crypt'];

/** Submodules and LFS files that a stage fetched are stored here, and the working tree may still refer to them. */
const PRESERVED_DIRECTORIES = ['modules', 'lfs'];

const CONFIG_FILES_BY_VARIABLE = { GIT_CONFIG_GLOBAL: 'global', GIT_CONFIG_SYSTEM: 'system' };

export async function readSourceRepository(git: Git, repository: Repository): Promise<SourceRepository> {
  const fields = await git.readFields(['config', '--list', '--show-scope', '-z']);
  const config = fields.flatMap((field, index): ConfigEntry[] => {
    const scope = fields[index - 1] ?? '';
    if (index % 2 === 0 || scope === 'command') return [];
    const [key = '', ...valueLines] = field.split('\n');
    return [{ scope, key, value: valueLines.length > 0 ? valueLines.join('\n') : undefined }];
  });
  return { ...repository, git, config };
}

/** Returns the variables that make `git config --global` and `--system` use the copies of the workspace in `directory`. */
export function getConfigVariables(directory: string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(CONFIG_FILES_BY_VARIABLE).map(([name, scope]) => [name, join(directory, '.git', `config.${scope}`)]),
  );
}

/** Returns the directory of the user's hooks. */
export function getHooksDirectory({ config, top, commonDir }: SourceRepository): string {
  const hooksPath = config.findLast(({ key }) => key === 'core.hookspath')?.value;
  return hooksPath ? resolve(top, hooksPath.replace(/^~(?=\/)/, homedir())) : join(commonDir, 'hooks');
}

/** Whether git would run a hook called `name` in the user's checkout. */
export function hasHook(source: SourceRepository, name: string): boolean {
  const stats = readOrDefault(() => statSync(join(getHooksDirectory(source), name)), undefined);
  const isExecutable = stats !== undefined && (process.platform === 'win32' || (stats.mode & 0o111) !== 0);
  return isExecutable || source.config.some(({ key, value }) => /^hook\..+\.event$/.test(key) && value === name);
}

/** Replaces `directory/.git` by a repository with no index, whose HEAD is detached at `head`. */
export async function writeStageRepository(source: SourceRepository, directory: string, head: string): Promise<void> {
  const refs = await source.git.readText([
    'for-each-ref',
    '--format=%(objectname) %(refname) %(symref)',
    ...['refs/heads', 'refs/remotes', 'refs/tags'],
  ]);
  const gitDir = join(directory, '.git');
  const writeFile = (path: string, text: string): void => {
    mkdirSync(dirname(join(gitDir, path)), { recursive: true });
    writeFileSync(join(gitDir, path), text);
  };
  clearGitDirectory(gitDir);
  for (const path of ['refs/heads', 'refs/tags', 'objects/pack', 'info'])
    mkdirSync(join(gitDir, path), { recursive: true });
  writeAlternates(source, directory);
  for (const path of COPIED_PATHS) copyGitFiles(join(source.commonDir, path), join(gitDir, path));
  // git-crypt keeps the key of a linked worktree in that worktree's own git directory.
  if (source.gitDir !== source.commonDir) copyGitFiles(join(source.gitDir, 'git-crypt'), join(gitDir, 'git-crypt'));
  // The board and the runs stay shared, for a `batuta` command that a stage calls.
  const storageDirectory = join(source.commonDir, 'batuta');
  if (existsSync(storageDirectory)) symlinkSync(storageDirectory, join(gitDir, 'batuta'), 'junction');

  const packedRefs: string[] = [];
  for (const [objectId, name, target] of refs.split('\n').map((line) => line.split(' '))) {
    if (name && target) writeFile(name, `ref: ${target}\n`);
    else if (name) packedRefs.push(`${objectId ?? ''} ${name}\n`);
  }
  writeFile('packed-refs', packedRefs.join(''));

  const entries = source.config.filter(({ key }) => !OMITTED_KEY.test(key));
  for (const scope of Object.values(CONFIG_FILES_BY_VARIABLE))
    writeFile(`config.${scope}`, formatConfig(entries.filter((entry) => entry.scope === scope)));
  const localEntries = entries.filter(({ scope }) => scope === 'local' || scope === 'worktree');
  const hasExtensions = localEntries.some(({ key }) => key.startsWith('extensions.'));
  const overrides = {
    'core.repositoryformatversion': hasExtensions ? '1' : '0',
    'core.bare': 'false',
    'gc.auto': '0',
    'maintenance.auto': 'false',
    ...redirectHooksPath(source, directory),
  };
  writeFile(
    'config',
    formatConfig([...localEntries, ...Object.entries(overrides).map(([key, value]) => ({ key, value }))]),
  );
  writeFile('HEAD', `${head}\n`);
}

/** Points the repository in `directory` at the user's objects, which may have been moved since it was written. */
export function writeAlternates({ commonDir }: Repository, directory: string): void {
  const infoDirectory = join(directory, '.git', 'objects', 'info');
  mkdirSync(infoDirectory, { recursive: true });
  writeFileSync(join(infoDirectory, 'alternates'), `${join(commonDir, 'objects')}\n`);
}

/** An absolute `core.hooksPath` into the user's checkout would let a hook installer overwrite the user's hooks. */
function redirectHooksPath(source: SourceRepository, directory: string): Record<string, string> {
  const hooksDirectory = getHooksDirectory(source);
  const isAbsolutePath = source.config.some(({ key, value = '' }) => key === 'core.hookspath' && isAbsolute(value));
  if (!isAbsolutePath) return {};
  if (isInside(source.commonDir, hooksDirectory)) {
    const copyDirectory = join(directory, '.git', relative(source.commonDir, hooksDirectory));
    copyGitFiles(hooksDirectory, copyDirectory);
    return { 'core.hookspath': copyDirectory };
  }
  return isInside(source.top, hooksDirectory)
    ? { 'core.hookspath': join(directory, relative(source.top, hooksDirectory)) }
    : {};
}

function clearGitDirectory(gitDir: string): void {
  // A stage may have replaced the directory by a link, even to the user's own.
  const names = getStats(gitDir)?.isDirectory() ? readdirSync(gitDir) : undefined;
  const paths = names?.filter((name) => !PRESERVED_DIRECTORIES.includes(name)).map((name) => join(gitDir, name));
  for (const path of paths ?? [gitDir]) rmSync(path, { recursive: true, force: true, maxRetries: 5 });
}

/** Links are replaced by their content, so that a stage cannot write through one to the user's file. */
function copyGitFiles(source: string, destination: string): void {
  const filter = (path: string): boolean => !path.endsWith('.sample') && existsSync(path);
  if (existsSync(source)) cpSync(source, destination, { recursive: true, dereference: true, filter });
}

function formatConfig(entries: Omit<ConfigEntry, 'scope'>[]): string {
  const quote = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const formatEntry = ({ key, value }: Omit<ConfigEntry, 'scope'>): string => {
    const [, section = '', subsection, name = ''] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(key) ?? [];
    const header = subsection === undefined ? section : `${section} ${quote(subsection)}`;
    return `[${header}]\n\t${name}${value === undefined ? '' : ` = ${quote(value)}`}\n`;
  };
  return entries.map(formatEntry).join('');
}
