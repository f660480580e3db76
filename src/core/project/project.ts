import { type Diagnostic, createError, type LocatedDiagnostic, type SourceRange } from '../base/diagnostic';
import { isRecord } from '../base/fields';
import { createPositionLookup, type TextPosition } from '../base/lines';
import { getBaseName } from '../base/paths';
import { YamlFile } from '../base/yaml';
import type { Result } from '../plan/value';
import { type ProjectConfig, CONFIG_FILE, readConfig } from './config';
import { toNameKey } from '../base/name-key';

/**
 * Directories that contain `workflows/`, `tasks/` and `agents/`, as the agent frameworks AIOS, AIOX and BMAD lay them
 * out. Each `squads/<name>`, each `.bmad-<pack>` and each directory in the config is a resource root too.
 */
export const DEFAULT_RESOURCE_ROOTS = [
  '.aios-core',
  '.aios-core/development',
  '.aiox-core',
  '.aiox-core/development',
  '.bmad-core',
];

const EXTENSION_PATTERNS = { workflows: /\.ya?ml$/i, tasks: /\.md$/i, agents: /\.md$/i };
export type ResourceKind = keyof typeof EXTENSION_PATTERNS;
export const RESOURCE_KINDS = Object.keys(EXTENSION_PATTERNS) as ResourceKind[];

/** File access for `Project`. Paths are relative to the project root, with forward slashes. */
export interface FileProvider {
  /** Returns undefined if `file` does not exist. */
  read(file: string): Result<string> | undefined;
  /** Lists the names in `directory`, or all relative paths below it if `isRecursive`. Empty if it does not exist. */
  list(directory: string, isRecursive: boolean): string[];
}

export interface ResourceEntry {
  /** The path relative to the resource directory, without the extension. */
  name: string;
  file: string;
  resourceRoot: string;
}

/** A copy of the project, such as a worker thread's, that receives its edits and invalidations. */
interface ProjectReplica {
  setUnsavedText(file: string, text?: string): void;
  invalidatePath(path: string): void;
}

type FileParser<T> = (file: string, text: string) => T;

const parseYamlFile: FileParser<YamlFile> = (file, text) => new YamlFile(file, text);
const parseLineIndex: FileParser<(offset: number) => TextPosition> = (_file, text) => createPositionLookup(text);

interface CachedFile {
  content: string;
  readError?: string;
  parseResults?: Map<FileParser<unknown>, unknown>;
}

/** A project's workflows, tasks, agents and config. Files are read lazily, and cached until invalidated. */
export class Project implements ProjectReplica {
  /** Incremented on each change, so that callers can cache data that is derived from several files. */
  revision = 0;
  private readonly replicas: ProjectReplica[] = [];
  private readonly fileCache = new Map<string, CachedFile>();
  private readonly unsavedTexts = new Map<string, string>();
  private readonly resourceIndexes = new Map<
    ResourceKind,
    { resources: ResourceEntry[]; byName: Map<string, ResourceEntry[]> }
  >();
  private cachedResourceRoots?: string[];
  private readonly namesByResourceRoot = new Map<string, string[]>();
  private cachedConfig?: ReturnType<typeof readConfig>;

  constructor(
    readonly root: string,
    private readonly fileProvider: FileProvider,
  ) {}

  /** Overrides the content of `file` with an editor's unsaved `text`. Without `text`, removes the override. */
  setUnsavedText(file: string, text?: string): void {
    if (text === undefined) this.unsavedTexts.delete(file);
    else this.unsavedTexts.set(file, text);
    this.invalidateFile(file);
    for (const replica of this.replicas) replica.setUnsavedText(file, text);
  }

  /**
   * Forwards all later edits and invalidations to `replica`, after clearing its cache and sending it the unsaved texts.
   */
  addReplica(replica: ProjectReplica): void {
    this.replicas.push(replica);
    replica.invalidatePath('');
    for (const [file, text] of this.unsavedTexts) replica.setUnsavedText(file, text);
  }

  /**
   * Returns a copy of the project in which `file` has `text`. The copy reuses the cached content of the other files.
   */
  forkWithText(file: string, text: string): Project {
    const projectCopy = new Project(this.root, this.fileProvider);
    for (const [name, cachedFile] of this.fileCache) projectCopy.fileCache.set(name, cachedFile);
    for (const [name, unsavedText] of this.unsavedTexts) projectCopy.unsavedTexts.set(name, unsavedText);
    for (const [kind, resourceIndex] of this.resourceIndexes) projectCopy.resourceIndexes.set(kind, resourceIndex);
    projectCopy.setUnsavedText(file, text);
    return projectCopy;
  }

  /**
   * Invalidates the cache for a file or directory that was written, created or deleted. An empty `path` invalidates
   * all.
   */
  invalidatePath(path: string): void {
    this.clearListings();
    for (const file of this.fileCache.keys())
      if (!path || file === path || file.startsWith(`${path}/`)) this.invalidateFile(file);
    for (const replica of this.replicas) replica.invalidatePath(path);
  }

  get config(): ProjectConfig {
    return (this.cachedConfig ??= readConfig(this.readYaml(CONFIG_FILE))).config;
  }

  get configDiagnostics(): Diagnostic[] {
    const fileError = this.getReadError(CONFIG_FILE) ?? this.detectMisnamedConfig();
    return fileError ? [fileError] : (this.cachedConfig ??= readConfig(this.readYaml(CONFIG_FILE))).diagnostics;
  }

  get resourceRoots(): string[] {
    const discoverRoots = (): string[] => [
      ...this.listDirectory('.')
        .filter((name) => name.startsWith('.bmad-'))
        .sort(),
      ...this.listDirectory('squads')
        .sort()
        .map((squad) => `squads/${squad}`),
    ];
    return (this.cachedResourceRoots ??= [
      ...new Set([...DEFAULT_RESOURCE_ROOTS, ...this.config.resourceRoots, ...discoverRoots()]),
    ]);
  }

  /** Returns the empty string if `file` is missing or unreadable. */
  readText(file: string): string {
    return this.loadFile(file).content;
  }

  getReadError(file: string): Diagnostic | undefined {
    const { readError } = this.loadFile(file);
    return readError === undefined ? undefined : createError({ file, start: 0, end: 0 }, 'unreadable-file', readError);
  }

  /** Returns the result of `parser` for `file`, cached until the file changes. */
  parseCached<T>(file: string, parser: FileParser<T>): T {
    const cachedFile = this.loadFile(file);
    const parseResults = (cachedFile.parseResults ??= new Map());
    if (!parseResults.has(parser)) parseResults.set(parser, parser(file, cachedFile.content));
    return parseResults.get(parser) as T;
  }

  readYaml(file: string): YamlFile {
    return this.parseCached(file, parseYamlFile);
  }

  getPosition({ file, start }: Pick<SourceRange, 'file' | 'start'>): TextPosition {
    return this.parseCached(file, parseLineIndex)(start);
  }

  locateDiagnostic(diagnostic: Diagnostic): LocatedDiagnostic {
    const { file, end, rule, severity, message } = diagnostic;
    const { line: endLine, column: endColumn } = this.getPosition({ file, start: end });
    return { file, ...this.getPosition(diagnostic), endLine, endColumn, rule, severity, message };
  }

  listResources(kind: ResourceKind): ResourceEntry[] {
    return this.getResourceIndex(kind).resources;
  }

  /** Classifies `file` by its directory and extension. The file need not exist. */
  getResourceKind(file: string): ResourceKind | undefined {
    const kinds = RESOURCE_KINDS.filter((kind) => EXTENSION_PATTERNS[kind].test(file));
    return kinds.find((kind) =>
      this.listResourceDirectories(kind).some((directory) => file.startsWith(`${directory}/`)),
    );
  }

  /**
   * Lists the directories for `kind`, which need not exist. Matches names case-insensitively, so that Linux reads
   * `Tasks/` as macOS and Windows do.
   */
  listResourceDirectories(kind: ResourceKind, resourceRoots = this.resourceRoots): string[] {
    return resourceRoots.flatMap((resourceRoot) => {
      const names = this.namesByResourceRoot.get(resourceRoot) ?? this.listDirectory(resourceRoot).sort();
      this.namesByResourceRoot.set(resourceRoot, names);
      const matchingNames = names.filter((name) => name.toLowerCase() === kind);
      return (matchingNames.length > 0 ? matchingNames : [kind]).map((name) => joinResourcePath(resourceRoot, name));
    });
  }

  listDirectory(directory: string): string[] {
    return this.fileProvider.list(directory, false);
  }

  /**
   * Lists the project-relative paths of all files below `directory`. A trailing slash marks a dangling directory link.
   */
  listFilesRecursively(directory: string): string[] {
    return this.fileProvider
      .list(directory, true)
      .sort()
      .map((path) => `${directory}/${path}`);
  }

  /** Finds the task or agent `name`, preferring the resource root of `referrerFile`. */
  findResource(kind: 'tasks' | 'agents', name: string, referrerFile: string): ResourceEntry | undefined {
    return filterByReferrerRoot(referrerFile, this.getResourceIndex(kind).byName.get(toNameKey(name)) ?? [])[0];
  }

  /** Returns the `workflow.id` of `file`, else its name without the extension. */
  getWorkflowId(file: string): string {
    const { data } = this.readYaml(file);
    const id = isRecord(data) && isRecord(data.workflow) ? data.workflow.id : undefined;
    const hasExplicitId = typeof id === 'string' || typeof id === 'number';
    return hasExplicitId
      ? this.readYaml(file).getScalarText(['workflow', 'id'], id)
      : getBaseName(file).replace(EXTENSION_PATTERNS.workflows, '');
  }

  /**
   * Returns the files of the workflows whose id is `name`, else whose file name or path is. Several results mean that
   * `name` is ambiguous.
   */
  findWorkflows(name: string, referrerFile = ''): string[] {
    const key = toNameKey(name);
    const workflows = this.listResources('workflows');
    // Parsing is slow, so first skip each file whose path and text do not contain the id.
    const idMatches = workflows.filter(
      ({ file }) =>
        toNameKey(`${file}\n${this.readText(file)}\n`).includes(key) && toNameKey(this.getWorkflowId(file)) === key,
    );
    const findFileNameMatches = (): ResourceEntry[] =>
      this.getResourceIndex('workflows').byName.get(key.replace(EXTENSION_PATTERNS.workflows, '')) ??
      workflows.filter(({ file }) => toNameKey(file) === key);
    return filterByReferrerRoot(referrerFile, idMatches.length > 0 ? idMatches : findFileNameMatches()).map(
      ({ file }) => file,
    );
  }

  listWorkflowIds(): string[] {
    return this.listResources('workflows').map(({ file }) => this.getWorkflowId(file));
  }

  /** Reports a config file with the wrong extension or case, which would otherwise be silently ignored. */
  private detectMisnamedConfig(): Diagnostic | undefined {
    const names = this.readText(CONFIG_FILE) ? [] : this.listDirectory('.batuta');
    const file = names
      .map((name) => `.batuta/${name}`)
      .find((candidate) => /\/config\.ya?ml$/i.test(candidate) && candidate !== CONFIG_FILE);
    return file
      ? createError({ file, start: 0, end: 0 }, 'unreadable-file', `Rename this file to ${CONFIG_FILE}.`)
      : undefined;
  }

  private invalidateFile(file: string): void {
    this.revision++;
    this.fileCache.delete(file);
    if (file !== CONFIG_FILE) return;
    this.cachedConfig = undefined;
    this.clearListings();
  }

  private clearListings(): void {
    this.revision++;
    this.resourceIndexes.clear();
    this.cachedResourceRoots = undefined;
    this.namesByResourceRoot.clear();
  }

  private loadFile(file: string): CachedFile {
    let cachedFile = this.fileCache.get(file);
    if (!cachedFile) {
      const unsavedText = this.unsavedTexts.get(file);
      const readResult =
        unsavedText === undefined ? (this.fileProvider.read(file) ?? { value: '' }) : { value: unsavedText };
      // A lone CR ends a line in both YAML and Markdown. Replacing it with LF preserves every offset.
      cachedFile =
        'error' in readResult
          ? { content: '', readError: readResult.error }
          : { content: readResult.value.replace(/\r(?!\n)/g, '\n') };
      this.fileCache.set(file, cachedFile);
    }
    return cachedFile;
  }

  /**
   * Lists the resources of `kind`, and indexes them by name. One in a subdirectory is also indexed by its base name,
   * after the exact matches.
   */
  private getResourceIndex(kind: ResourceKind): { resources: ResourceEntry[]; byName: Map<string, ResourceEntry[]> } {
    const cachedIndex = this.resourceIndexes.get(kind);
    if (cachedIndex) return cachedIndex;
    const extension = EXTENSION_PATTERNS[kind];
    const entries = this.resourceRoots.flatMap((resourceRoot) =>
      this.listResourceDirectories(kind, [resourceRoot]).flatMap((directory) => {
        const paths = this.fileProvider.list(directory, true).filter((path) => extension.test(path));
        return paths.sort().map((path): ResourceEntry => ({
          name: path.replace(extension, ''),
          file: `${directory}/${path}`,
          resourceRoot,
        }));
      }),
    );
    const byName = new Map<string, ResourceEntry[]>();
    const addEntry = (name: string, entry: ResourceEntry): unknown =>
      byName.set(name, [...(byName.get(name) ?? []), entry]);
    for (const entry of entries) addEntry(toNameKey(entry.name), entry);
    for (const entry of entries) if (entry.name.includes('/')) addEntry(toNameKey(getBaseName(entry.name)), entry);
    this.resourceIndexes.set(kind, { resources: entries, byName });
    return { resources: entries, byName };
  }
}

export function joinResourcePath(resourceRoot: string, kind: string): string {
  return resourceRoot === '.' ? kind : `${resourceRoot}/${kind}`;
}

/** If `referrerFile` is a workflow, narrows `entries` to those in its resource root, provided that there are any. */
function filterByReferrerRoot(referrerFile: string, entries: ResourceEntry[]): ResourceEntry[] {
  const sameRootEntries = entries.filter(({ resourceRoot }) =>
    referrerFile.toLowerCase().startsWith(`${resourceRoot.toLowerCase()}/workflows/`),
  );
  return sameRootEntries.length > 0 ? sameRootEntries : entries;
}
