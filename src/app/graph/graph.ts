import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { OperationError } from '../../core/base/errors/operation-error';
import { buildRoutingGraph } from '../../core/graph/build';
import {
  getExportPath,
  type ExportFormat,
  EXPORT_FORMAT_NAMES,
  EXPORT_FORMATS,
  isExportCurrent,
  isUnrelatedJson,
} from '../../core/graph/export';
import { createAnyFileMatcher, normalizeGraphPath } from '../../core/graph/glob';
import type { AgentGraph } from '../../core/graph/graph';
import type { ValidationContext } from '../../core/graph/validate';
import { CONFIG_FILE } from '../../core/project/config';
import { type Project, RESOURCE_KINDS } from '../../core/project/project';
import type { LocatedDiagnostic } from '../../core/base/diagnostic';
import { iterateAncestors } from '../../system/fs/paths';
import { writeGeneratedFile } from '../../system/fs/text';
import { listChangedFiles, listUnignoredFiles } from '../../system/git/diff';
import { Git } from '../../system/git/git';
import { findRepository } from '../../system/git/repository';
import { toProjectPath, assertValidConfig } from '../project/open';

const MAX_PATH_LENGTH = 4096;

/** Builds the graph, including personas, tasks and workflows. It may be incomplete: see `listGraphReadErrors`. */
export async function openGraph(project: Project): Promise<AgentGraph> {
  if (RESOURCE_KINDS.every((resourceKind) => project.listResources(resourceKind).length === 0))
    return openRoutingGraph(project);
  // This initializes the workflow compiler, which a project with only manifests does not need.
  const { buildGraph } = await import('../../core/graph/project-resources');
  return requireUsableGraph(buildGraph(project));
}

/** Builds the graph without personas, tasks and workflows. */
export function openRoutingGraph(project: Project): AgentGraph {
  return requireUsableGraph(buildRoutingGraph(project));
}

/** Memoizes `build` per project, until the project's `revision` changes. */
export function memoizeGraphBuilder(build: (project: Project) => AgentGraph): (project: Project) => AgentGraph {
  const cache = new WeakMap<Project, { revision: number; graph: AgentGraph }>();
  return (project) => {
    const { revision } = project;
    const cacheEntry = cache.get(project);
    const graph = cacheEntry?.revision === revision ? cacheEntry.graph : build(project);
    cache.set(project, { revision, graph });
    return graph;
  };
}

/** Returns `graph`. Throws if it is empty, or if the project's config has errors. */
export function requireUsableGraph(graph: AgentGraph): AgentGraph {
  const { project } = graph;
  assertValidConfig(project);
  if (graph.nodes.some(({ kind }) => kind !== 'workflow') || graph.sources.readErrors.length > 0) return graph;
  if (RESOURCE_KINDS.some((resourceKind) => project.listResources(resourceKind).length > 0)) return graph;
  const { agents, skills, specs } = project.config.graph.directories;
  throw new OperationError('graph-empty', {
    directory: project.root,
    agentsDirectory: agents,
    skillsDirectory: skills,
    specsDirectory: specs,
  });
}

/** Returns the errors for the sources that could not be read, and are therefore missing from every query result. */
export function listGraphReadErrors({ project, sources }: AgentGraph): LocatedDiagnostic[] {
  return sources.readErrors.map((readError) => project.locateDiagnostic(readError));
}

export function assertGraphComplete(graph: AgentGraph): void {
  if (graph.sources.readErrors.length > 0)
    throw new OperationError('graph-incomplete', {}, { findings: listGraphReadErrors(graph) });
}

/** Reads `file` from disk with no size limit, because an export can be much larger than any source. */
function readUncachedFile({ root }: Project, file: string): string | undefined {
  const path = join(root, file);
  return existsSync(path) && statSync(path).isFile() ? new TextDecoder().decode(readFileSync(path)) : undefined;
}

function writeExportFile({ root }: Project, file: string, text: string): void {
  try {
    writeGeneratedFile(join(root, file), text);
  } catch (error) {
    throw new OperationError('file-write-failed', { file, reason: (error as Error).message });
  }
}

/** Writes the JSON and Mermaid exports, and the LikeC4 model if `includeLikeC4` is set or its file exists. */
export function exportGraph(graph: AgentGraph, includeLikeC4 = false): { written: string[]; unchanged: string[] } {
  assertGraphComplete(graph);
  const result: ReturnType<typeof exportGraph> = { written: [], unchanged: [] };
  const writeFormat = (format: ExportFormat): void => {
    const file = getExportPath(graph, format);
    const savedText = readUncachedFile(graph.project, file);
    if (format === 'likec4' && !includeLikeC4 && savedText === undefined) return;
    if (format === 'json' && isUnrelatedJson(savedText ?? ''))
      throw new OperationError('graph-output-occupied', { file, configFile: CONFIG_FILE });
    const currentText = EXPORT_FORMATS[format].print(graph);
    const isUnchanged = savedText !== undefined && isExportCurrent(format, savedText, currentText);
    if (!isUnchanged) writeExportFile(graph.project, file, currentText);
    result[isUnchanged ? 'unchanged' : 'written'].push(file);
  };
  EXPORT_FORMAT_NAMES.forEach(writeFormat);
  return result;
}

/** Returns the project's files that git does not ignore, or all files outside a git repository. */
export async function listProjectFiles(project: Project): Promise<string[]> {
  if (findRepository(project.root)) return listUnignoredFiles(new Git(project.root));
  return project
    .listFilesRecursively('.')
    .filter((file) => statSync(join(project.root, file), { throwIfNoEntry: false })?.isFile())
    .map(normalizeGraphPath);
}

/** Without `files`, globs are not checked. */
export function createValidationContext(project: Project, files?: string[]): ValidationContext {
  return { readFile: (file) => readUncachedFile(project, file), matchesAnyFile: files && createAnyFileMatcher(files) };
}

/**
 * Resolves `rawPath` to a normalized project-relative path, which need not exist. Throws if it is outside the project.
 */
export function resolveGraphPath({ root }: Project, rawPath: string, baseDirectory = root): string {
  if (!rawPath.trim() || rawPath.length > MAX_PATH_LENGTH)
    throw new OperationError('path-length-invalid', { limit: MAX_PATH_LENGTH });
  const path = resolve(baseDirectory, rawPath.trim().replaceAll('\\', '/'));
  const resolveThroughSymlinks = (): string | undefined => {
    const existingAncestor = [...iterateAncestors(path)].find((directory) => existsSync(directory)) ?? path;
    return toProjectPath(realpathSync(root), join(realpathSync(existingAncestor), relative(existingAncestor, path)));
  };
  const file = toProjectPath(root, path) ?? resolveThroughSymlinks();
  if (file === undefined) throw new OperationError('path-outside-project', { path: rawPath, directory: root });
  return normalizeGraphPath(file);
}

/** Resolves each of `rawPaths` like `resolveGraphPath`, and expands each directory to its files. */
export async function expandGraphPaths(
  project: Project,
  rawPaths: string[],
  baseDirectory?: string,
): Promise<string[]> {
  const paths = rawPaths.map((rawPath) => resolveGraphPath(project, rawPath, baseDirectory));
  const isDirectory = (path: string): boolean =>
    existsSync(join(project.root, path)) && statSync(join(project.root, path)).isDirectory();
  const directories = new Set(paths.filter(isDirectory));
  const files = directories.size > 0 ? (await listProjectFiles(project)).map(normalizeGraphPath) : [];
  const listDirectoryFiles = (directory: string): string[] =>
    files.filter((file) => directory === '' || file.startsWith(`${directory}/`));
  return [...new Set(paths.flatMap((path) => (directories.has(path) ? listDirectoryFiles(path) : path)))];
}

/** Returns the uncommitted paths or, with `base`, every path changed since that branch. */
export async function listChangedGraphPaths({ root }: Project, base?: string): Promise<string[]> {
  if (!findRepository(root)) throw new OperationError('changed-files-require-git', { directory: root });
  return (await listChangedFiles(new Git(root), base)).map(normalizeGraphPath);
}
