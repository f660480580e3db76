import { CONFIG_FILE, configShapes } from '../project/config';
import type { Project } from '../project/project';
import { isRecord, type FieldSchemas } from '../base/fields';
import { type YamlPath, YamlFile } from '../base/yaml';
import {
  declarationShapes,
  fileShape,
  inferStageForm,
  jumpShape,
  type StageForm,
  stageShapes,
  variantShape,
  workflowShape,
} from '../compiler/schema';

/** Replaces the word at the cursor, so that its path can be found in the parsed data. */
const CURSOR_MARKER = 'batutacursor';
const STAGE_LIST_KEYS = ['stages', 'parallel_tasks', 'workers', 'if_true', 'if_false'];

/** The cursor's position in a YAML file that may be incomplete. */
export interface CursorContext {
  /** The offsets of the word at the cursor. */
  start: number;
  end: number;
  /** The path of the enclosing map. */
  path: YamlPath;
  /** The content of that map. */
  map: Record<string, unknown>;
  /** The schemas of the keys that it allows. */
  shape: FieldSchemas;
  /** The key whose value contains the cursor. Absent if the cursor is in a key. */
  key?: string;
  /** The file with the word replaced by a marker, so that it parses even if the word is incomplete. */
  repairedYaml: YamlFile;
}

export function getCursorContext(project: Project, file: string, offset: number): CursorContext | undefined {
  const text = project.readText(file);
  const lineStart = offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
  const start = offset - (/[\p{L}\p{N}_-]{0,100}$/u.exec(text.slice(lineStart, offset))?.[0].length ?? 0);
  const end = offset + (/^[\p{L}\p{N}_-]*/u.exec(text.slice(offset, offset + 100))?.[0].length ?? 0);
  const lineEnd = end + (/^[^\r\n]*/.exec(text.slice(end))?.[0].length ?? 0);
  const [before, after] = [text.slice(lineStart, start), text.slice(end, lineEnd)];
  const parseWithMarker = (ending: string): YamlFile =>
    new YamlFile(file, text.slice(0, start) + CURSOR_MARKER + after + ending + text.slice(lineEnd));
  // An incomplete line often lacks its colon, or its closing quote and brackets.
  const endings = [/^ *$/.test(before) && !after.trim() ? ':' : '', computeClosingDelimiters(before + after)];
  for (const repairedYaml of [...new Set(endings)].map(parseWithMarker)) {
    const markerPath = findMarkerPath(repairedYaml.data, []);
    if (markerPath) return { start, end, repairedYaml, ...findEnclosingMap(file, repairedYaml.data, markerPath) };
  }
  return undefined;
}

const CLOSING_DELIMITERS: Record<string, string> = { '[': ']', '{': '}', '"': '"', "'": "'" };

function computeClosingDelimiters(line: string): string {
  const pendingClosers: string[] = [];
  for (const char of line) {
    const last = pendingClosers.at(-1);
    const closer = CLOSING_DELIMITERS[char];
    if (char === last) pendingClosers.pop();
    else if (closer && last !== '"' && last !== "'") pendingClosers.push(closer);
  }
  return pendingClosers.reverse().join('');
}

/** Returns the path of `CURSOR_MARKER` in `data`. If the marker is a key, it is the last segment. */
function findMarkerPath(data: unknown, path: YamlPath): YamlPath | undefined {
  if (typeof data === 'string') return data.includes(CURSOR_MARKER) ? path : undefined;
  const entries = Array.isArray(data) ? [...data.entries()] : Object.entries(isRecord(data) ? data : {});
  for (const [segment, value] of entries) {
    const markerPath = segment === CURSOR_MARKER ? [...path, segment] : findMarkerPath(value, [...path, segment]);
    if (markerPath) return markerPath;
  }
  return undefined;
}

function findEnclosingMap(
  file: string,
  data: unknown,
  markerPath: YamlPath,
): Pick<CursorContext, 'path' | 'map' | 'shape' | 'key'> {
  const getValue = (path: YamlPath): unknown =>
    path.reduce<unknown>((parent, segment) => (parent as Record<string, unknown> | undefined)?.[segment], data);
  const getShape = file === CONFIG_FILE ? getConfigShape : getWorkflowShape;
  // A bare word where a map is expected is the start of that map's first key.
  for (let length = markerPath.length; ; length--) {
    const path = markerPath.slice(0, length);
    const value = getValue(path);
    const map = isRecord(value) ? value : {};
    const shape = path.at(-1) === CURSOR_MARKER ? undefined : getShape(path, map);
    const key = markerPath[length];
    if (shape || length === 0)
      return {
        path,
        map,
        shape: shape ?? {},
        key: key === undefined || key === CURSOR_MARKER ? undefined : String(key),
      };
  }
}

function getConfigShape([section, name, ...remainingPath]: YamlPath): FieldSchemas | undefined {
  if (section === undefined) return configShapes.config;
  if (name === undefined)
    return {
      limits: configShapes.limits,
      rules: configShapes.rules,
      board: configShapes.board,
      tests: configShapes.tests,
      graph: configShapes.graph,
    }[section];
  if (section === 'graph') return name === 'gates' && remainingPath.length === 1 ? configShapes.gate : undefined;
  if (section === 'board') return name === 'roles' && remainingPath.length === 1 ? configShapes.role : undefined;
  return remainingPath.length > 0 ? undefined : { runners: configShapes.runner, agents: configShapes.agent }[section];
}

/**
 * Returns the keys allowed in the map at `path`, or undefined if no map with fixed keys belongs there. A stage whose
 * form is not yet known allows the keys of every form.
 */
function getWorkflowShape(path: YamlPath, map: Record<string, unknown>): FieldSchemas | undefined {
  if (path.length <= 1) return path.length === 0 ? fileShape : workflowShape;
  const [last, parent, grandparent] = path.toReversed();
  const isStageItem = (index: unknown, list: unknown): boolean =>
    typeof index === 'number' && STAGE_LIST_KEYS.includes(String(list));
  if ((last === 'fork' || last === 'join') && isStageItem(parent, grandparent)) return stageShapes[last];
  if (isStageItem(last, parent)) {
    const form =
      typeof map.type === 'string' && map.type in stageShapes ? (map.type as StageForm) : inferStageForm(map);
    return form ? stageShapes[form] : (Object.assign({}, ...Object.values(stageShapes)) as FieldSchemas);
  }
  if (typeof last === 'number' && parent === 'variants') return variantShape;
  if (typeof last === 'number' && parent === 'goto') return jumpShape;
  const list = typeof parent === 'number' ? grandparent : parent;
  if (typeof last !== 'string' || (list !== 'inputs' && list !== 'outputs')) return undefined;
  if (list === 'outputs') return declarationShapes.output;
  return path[1] === 'inputs' ? declarationShapes.runInput : declarationShapes.input;
}
