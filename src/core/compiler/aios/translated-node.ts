import type { Project } from '../../project/project';
import { type Diagnostic, createWarning } from '../../base/diagnostic';
import type { SymbolReference } from '../../base/reference';
import type { YamlPath, YamlFile, YamlSource } from '../../base/yaml';
import { type AiosStep, reserveUniqueName, type SourceNode } from './steps';

/** A YAML map in Batuta's dialect. */
export type TranslatedNode = Record<string, unknown>;

/** The state shared by one translation: the original file, and the source map back to it. */
export class TranslationContext {
  readonly diagnostics: Diagnostic[] = [];
  readonly references: SymbolReference[] = [];
  /** The YAML path in the original file of each translated node, and of those keys that have their own origin. */
  private readonly origins = new WeakMap<object, { path: YamlPath; keys: Partial<Record<string, YamlPath>> }>();
  private readonly ids: Set<string>;

  constructor(
    readonly project: Project,
    readonly original: YamlFile,
    readonly root: AiosStep,
    readonly getRequiredInputs: (workflow: string) => string[],
  ) {
    this.ids = new Set([...root.walkSteps()].map(({ id }) => id));
  }

  /** Copies `fields` without undefined values, and records the origin of the map and of each of `keys`. */
  createNode(
    sourceNode: SourceNode,
    fields: TranslatedNode,
    keys: Record<string, SourceNode | undefined> = {},
  ): TranslatedNode {
    const node = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
    const paths = Object.fromEntries(Object.entries(keys).map(([key, keyNode]) => [key, keyNode?.path]));
    this.origins.set(node, { path: sourceNode.path, keys: paths });
    return node;
  }

  /** Returns a unique stage id: `stem`, with a numeric suffix if it is already used. */
  reserveId(stem: string): string {
    return reserveUniqueName(this.ids, stem);
  }

  /** Reports an unsupported construct, and returns an approval stage that asks the user whether to continue. */
  createStopStage(step: AiosStep, sourceNode: SourceNode, reason: string, condition?: string): TranslatedNode {
    const range = this.original.getRange(sourceNode.path, 'key');
    this.diagnostics.push(createWarning(range, 'other-dialect', `${reason} The run stops here to ask.`));
    const message = `${reason} (${range.file}:${this.project.getPosition(range).line}) Go on?`;
    return this.createNode(sourceNode, {
      id: this.reserveId(`${step.id || 'start'}-ask`),
      type: 'approval',
      condition,
      message,
    });
  }

  /** Returns `data` as a YAML source whose ranges point into the original file. */
  toYamlSource(data: TranslatedNode): YamlSource {
    const { original, origins } = this;
    const getRange: YamlSource['getRange'] = (path, part) => {
      let [currentNode, originalPath]: [unknown, YamlPath] = [data, []];
      for (const segment of [...path, undefined]) {
        const origin = typeof currentNode === 'object' && currentNode !== null ? origins.get(currentNode) : undefined;
        if (origin) originalPath = origin.keys[segment ?? ''] ?? origin.path;
        currentNode = segment === undefined ? currentNode : (currentNode as TranslatedNode | undefined)?.[segment];
      }
      return original.getRange(originalPath, part);
    };
    return {
      file: original.file,
      text: original.text,
      data,
      getRange,
      getScalarText: (_path, parsed) => String(parsed),
    };
  }
}
