import type { Project } from '../project/project';
import { type Diagnostic, createError, type SourceRange } from '../base/diagnostic';
import { isRecord } from '../base/fields';
import { computeEditDistance } from '../base/suggest';
import type { YamlPath } from '../base/yaml';

/** The location of a declaration. A YAML path is resolved to a range only on demand, because most are never needed. */
export type ManifestSource = SourceRange | { file: string; path: YamlPath; part?: 'key' };

export interface ManifestName {
  name: string;
  source: ManifestSource;
}

export function resolveSourceRange(project: Project, source: ManifestSource): SourceRange {
  if (!('path' in source)) return source;
  const range = project.readYaml(source.file).getRange(source.path, source.part);
  // The range of a map or a list is limited to its first line.
  const firstLine = /^.*/.exec(project.readText(source.file).slice(range.start, range.end))?.[0] ?? '';
  return { ...range, end: range.start + firstLine.length };
}

const MISSING_ID_MESSAGE =
  'Expected a name, or a map with an "id". Quote a name that has ": " in it, and start each map with "- id:".';

const getChild = (parent: unknown, segment: string | number): unknown =>
  (parent as Record<string, unknown> | null)?.[segment];

export const getFileStartRange = (file: string): SourceRange => ({ file, start: 0, end: 0 });

/**
 * Returns whether `actual` is one edit from `expected` and has the same first letter. This is stricter than a
 * suggestion, because manifests also have keys of other tools: `then` is not a typo for `when`.
 */
export function isTypo(expected: string, actual: string): boolean {
  return actual !== expected && actual[0]?.toLowerCase() === expected[0] && computeEditDistance(actual, expected) <= 1;
}

/** A YAML source file of the graph. Other tools own these files, so unknown keys are ignored. */
export class Manifest {
  /** Undefined if the file is unreadable or is not a YAML map. */
  readonly data?: Record<string, unknown>;

  constructor(
    private readonly project: Project,
    readonly file: string,
    /** Receives the diagnostics for anything that cannot be read. */
    private readonly readErrors: Diagnostic[],
  ) {
    const { data, syntaxError } = project.readYaml(file);
    if (isRecord(data)) this.data = data;
    else {
      const emptyFileError = createError(
        getFileStartRange(file),
        'bad-value',
        'Expected a manifest, written as "key: value" lines.',
      );
      readErrors.push(project.getReadError(file) ?? syntaxError ?? emptyFileError);
    }
  }

  getSource(...path: YamlPath): ManifestSource {
    return { file: this.file, path };
  }

  getValue(...path: YamlPath): unknown {
    return path.reduce(getChild, this.data) ?? undefined;
  }

  /** Returns the scalar at `path` as text. A number or a boolean keeps its source spelling. */
  getText(...path: YamlPath): string | undefined {
    const value = this.getValue(...path);
    if (typeof value === 'string') return value.trim().normalize('NFC') || undefined;
    return typeof value === 'number' || typeof value === 'boolean'
      ? this.project.readYaml(this.file).getScalarText(path, value)
      : undefined;
  }

  /** Returns the path of each list item at `path`. A single value counts as a one-item list. */
  listItemPaths(...path: YamlPath): YamlPath[] {
    const value = this.getValue(...path);
    if (!Array.isArray(value)) return value === undefined ? [] : [path];
    return value.flatMap((item, i) => (item === null ? [] : [[...path, i]]));
  }

  /** Reads the item at `path`, which is a name or a map with an `id`. */
  readName(path: YamlPath): ManifestName | undefined {
    const namePath = isRecord(this.getValue(...path)) ? [...path, 'id'] : path;
    const name = this.getText(...namePath);
    if (name === undefined) this.reportError(path, namePath === path ? 'Expected a name here.' : MISSING_ID_MESSAGE);
    else if (this.containsNextItem(namePath, name))
      this.reportError(namePath, 'The next item is indented too far, so it is read as part of this one. Line them up.');
    else return { name, source: this.getSource(...namePath) };
    return undefined;
  }

  readNames(...path: YamlPath): ManifestName[] {
    return this.listItemPaths(...path).flatMap((item) => this.readName(item) ?? []);
  }

  /** Reports each key at `path` that is a typo for one of `keys`, because its value would be ignored. */
  checkKeySpelling(path: YamlPath, ...keys: string[]): void {
    const map = this.getValue(...path);
    if (!isRecord(map)) return;
    for (const expected of keys.filter((key) => (map[key] ?? undefined) === undefined)) {
      // None of `keys` takes a number, so `score: 5` is not a typo for `scope`.
      const actual = Object.keys(map).find((key) => isTypo(expected, key) && typeof map[key] !== 'number');
      if (actual !== undefined) this.reportError([...path, actual], `Write "${actual}" as "${expected}".`, 'key');
    }
  }

  /** Reports each of `keys` that is present at `path`, where it would be ignored. */
  checkMisplacedKeys(path: YamlPath, keys: string[], advice: string): void {
    for (const key of keys.filter((candidate) => this.getValue(...path, candidate) !== undefined))
      this.reportError([...path, key], `"${key}" is not read here. ${advice}`, 'key');
  }

  /** Returns the map under `key`. Reports a value that is not a map, because its content would be ignored. */
  readSection(key: string): Record<string, unknown> {
    const value = this.getValue(key) ?? {};
    if (!isRecord(value)) this.reportError([key], `"${key}" must be written as "key: value" lines.`);
    return isRecord(value) ? value : {};
  }

  reportError(path: YamlPath, message: string, part?: 'key'): void {
    this.readErrors.push(
      createError(resolveSourceRange(this.project, { file: this.file, path, part }), 'bad-value', message),
    );
  }

  private containsNextItem(path: YamlPath, name: string): boolean {
    // Computing a range requires a second parse, which is unnecessary if `name` is on one line.
    if (!name.includes(' - ') || this.project.readText(this.file).includes(name)) return false;
    const { start, end } = this.project.readYaml(this.file).getRange(path);
    return /^[^"'|>][^]*\n\s*- /.test(this.project.readText(this.file).slice(start, end));
  }
}
