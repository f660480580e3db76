import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { CONFIG_FILE } from '../../core/project/config';
import { type FileProvider, DEFAULT_RESOURCE_ROOTS, Project } from '../../core/project/project';
import { findRepository } from '../git/repository';
import { iterateAncestors, normalizeDriveLetter } from '../fs/paths';
import { readText, readOrDefault } from '../fs/text';
import { listPathsRecursively } from '../fs/walk';

const PROJECT_MARKER_PATHS = [CONFIG_FILE, ...DEFAULT_RESOURCE_ROOTS, '.agents/choreography.yaml'];
/** Matches the `._name` and `.#name` files that macOS and Emacs create beside a file, which have the same extension. */
const SIDECAR_FILE = /(^|\/)\.[_#][^/]*$/;

/** Returns the nearest ancestor of `directory` that has Batuta's files or is a repository root, or else `directory`. */
export function findProjectRoot(directory: string): string {
  const top = findRepository(directory)?.top;
  const isRoot = (candidate: string): boolean =>
    normalizeDriveLetter(candidate) === top ||
    PROJECT_MARKER_PATHS.some((marker) => existsSync(join(candidate, marker)));
  return [...iterateAncestors(directory)].find(isRoot) ?? directory;
}

export function openProject(root: string): Project {
  return new Project(root, createFileProvider(root));
}

/**
 * Returns a loader for a process that has no file watcher. The loader returns the same `Project` until a file or
 * listing that it has read changes.
 */
export function createProjectLoader(root: string): () => Project {
  const fileProvider = createFileProvider(root);
  const freshnessChecks = new Map<string, () => boolean>();
  const trackRead = <T>(key: string, read: () => T): T => {
    const result = read();
    const snapshot = structuredClone(result);
    if (!freshnessChecks.has(key)) freshnessChecks.set(key, () => isDeepStrictEqual(read(), snapshot));
    return result;
  };
  let project: Project | undefined;
  return () => {
    if (project && [...freshnessChecks.values()].every((isFresh) => isFresh())) return project;
    freshnessChecks.clear();
    return (project = new Project(root, {
      read: (file) => trackRead(`read ${file}`, () => fileProvider.read(file)),
      list: (directory, isRecursive) =>
        trackRead(`list ${isRecursive} ${directory}`, () => fileProvider.list(directory, isRecursive)),
    }));
  };
}

function createFileProvider(root: string): FileProvider {
  return {
    read(file) {
      const text = readText(`${root}/${file}`);
      return text && 'error' in text ? { error: `This file ${text.error}.` } : text;
    },
    list(directory, isRecursive) {
      const path = join(root, directory);
      return readOrDefault(() => (isRecursive ? listPathsRecursively(path) : readdirSync(path)), []).filter(
        (entryPath) => !SIDECAR_FILE.test(entryPath),
      );
    },
  };
}
