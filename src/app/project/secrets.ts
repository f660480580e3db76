import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isEnvFile } from '../../core/project/setup';
import { listSecretVariables, type SecretVariable } from '../../core/base/secret-variables';
import { SecretMasker } from '../../core/base/secrets';
import { type EnvFile, findEnvFiles, readEnvFile } from '../../system/fs/env-files';
import { readOrDefault } from '../../system/fs/text';
import { findRepository, type Repository } from '../../system/git/repository';

const MAX_DIRECTORY_COUNT = 5000;
/** A directory search is reused for this multiple of its own duration, which bounds its share of a process's time. */
const CACHE_DURATION_FACTOR = 50;
const TEMPLATE_PATH = /[.-](example|sample|template|dist)$/;

const searchCache = new Map<string, { paths: string[]; expiresAt: number }>();

function findEnvFilesCached(directory: string): string[] {
  const startTime = performance.now();
  const cachedSearch = searchCache.get(directory);
  if (cachedSearch && startTime < cachedSearch.expiresAt) return cachedSearch.paths;
  const paths = findEnvFiles(directory, MAX_DIRECTORY_COUNT);
  const endTime = performance.now();
  searchCache.set(directory, { paths, expiresAt: endTime + (endTime - startTime) * CACHE_DURATION_FACTOR });
  return paths;
}

/** A linked worktree lacks the ignored files of the main checkout, so both are searched. */
function listCheckouts(root: string, repository: Repository | undefined): string[] {
  if (!repository) return [root];
  const { top, commonDir } = repository;
  return [...new Set([top, basename(commonDir) === '.git' ? dirname(commonDir) : top])];
}

/** Looks for the blob id of `content` in git's index file, because an untrusted workspace may not start git. */
function isInIndex(index: Buffer, content: Buffer): boolean {
  const normalizedContent = Buffer.from(content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
  return [content, normalizedContent].some((bytes) => {
    const blob = Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]);
    return ['sha1', 'sha256'].some((algorithm) => index.includes(hash(algorithm, blob, 'buffer')));
  });
}

function readEnvFiles(paths: string[]): EnvFile[] {
  return [...new Set(paths)].flatMap((path) => readEnvFile(path) ?? []);
}

/** Reads the secrets of this process's environment and of the env files at `paths`, templates excluded. */
function readSecrets(paths: string[]): SecretVariable[] {
  const envFiles = readEnvFiles(paths.filter((path) => !TEMPLATE_PATH.test(path)));
  return [process.env, ...envFiles.map(({ variables }) => variables)].flatMap(listSecretVariables);
}

/** Drops the values that a tracked template publishes. A template with unstaged changes does not count. */
function omitTemplateValues(secrets: SecretVariable[], paths: string[], repository?: Repository): SecretVariable[] {
  if (!repository || secrets.length === 0) return secrets;
  const secretValues = new Set(secrets.map(({ value }) => value));
  const publishedValues = new Set<string>();
  let index: Buffer | undefined;
  for (const { content, variables } of readEnvFiles(paths.filter((path) => TEMPLATE_PATH.test(path)))) {
    const sharedSecrets = listSecretVariables(variables).filter(({ value }) => secretValues.has(value));
    if (sharedSecrets.length === 0) continue;
    index ??= readOrDefault(() => readFileSync(join(repository.commonDir, 'index')), Buffer.alloc(0));
    if (isInIndex(index, content)) for (const { value } of sharedSecrets) publishedValues.add(value);
  }
  return secrets.filter(({ value }) => !publishedValues.has(value));
}

/**
 * Creates a masker for the secrets of this process, of the repository's env files, and of those among `copiedPaths`.
 * File contents are always current. The search for files is cached and bounded, except in `root` itself.
 */
export function createMasker(root: string, copiedPaths: string[] = []): SecretMasker {
  const repository = findRepository(root);
  const paths = [
    ...findEnvFiles(root, 1),
    ...listCheckouts(root, repository).flatMap(findEnvFilesCached),
    ...copiedPaths.filter(isEnvFile).map((path) => join(root, path)),
  ];
  return new SecretMasker(omitTemplateValues(readSecrets(paths), paths, repository));
}

/**
 * Creates a masker from an uncached, unbounded search, for a check before content is merged or pushed.
 * `includeTemplateValues` is for a diff, which may itself be what adds a value to a template.
 */
export function createExhaustiveMasker(root: string, { includeTemplateValues = false } = {}): SecretMasker {
  const repository = findRepository(root);
  const paths = [
    ...findEnvFiles(root, 1),
    ...listCheckouts(root, repository).flatMap((directory) => findEnvFiles(directory, Infinity)),
  ];
  const secrets = readSecrets(paths);
  return new SecretMasker(includeTemplateValues ? secrets : omitTemplateValues(secrets, paths, repository));
}
