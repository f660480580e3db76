import type { Diagnostic, SourceRange } from './diagnostic';
import { ParsedYamlDocument, type YamlPair, type YamlNode } from './yaml-document';

export type YamlPath = readonly (string | number)[];

const isPair = (item: YamlNode | YamlPair): item is YamlPair => 'key' in item;

/** A parsed YAML file that maps each value's path to its source range. */
export class YamlFile implements YamlSource {
  /** Undefined if the file is empty or has a syntax error. */
  readonly data: unknown;
  /** The first syntax error only, since later ones usually follow from it. */
  readonly syntaxError?: Diagnostic;
  private readonly document: ParsedYamlDocument;

  constructor(
    readonly file: string,
    readonly text: string,
  ) {
    this.document = new ParsedYamlDocument(file, text);
    this.data = this.document.data;
    this.syntaxError = this.document.syntaxError;
  }

  /** Returns the range of the key or value at `path`, or that of its nearest existing ancestor. */
  getRange(path: YamlPath, part: 'key' | 'value' = 'value'): SourceRange {
    const { key, value } = this.findDeepestPair(path);
    const [start, end] = (part === 'key' ? (key ?? value) : (value ?? key))?.range ?? [0, 0];
    return { file: this.file, start, end };
  }

  /** Returns the source text of the scalar at `path`, so that `1.10` and `007` keep their digits in a command. */
  getScalarText(path: YamlPath, parsedValue: string | number | boolean): string {
    if (typeof parsedValue === 'string') return parsedValue;
    return this.resolveAlias(this.findDeepestPair(path).value)?.source ?? String(parsedValue);
  }

  private resolveAlias(node?: YamlNode | null): YamlNode | null | undefined {
    return node && (this.document.aliasTargets?.get(node) ?? node);
  }

  /** Returns the pair for `key` in `map`, else in the first map merged with `<<` that has it. */
  private findPair(map: YamlNode | null | undefined, key: string): YamlPair | undefined {
    const items = this.resolveAlias(map)?.items ?? [];
    const findOwnPair = (name: string): YamlPair | undefined =>
      items.find(
        (item): item is YamlPair => isPair(item) && (item.key?.source === name || String(item.key?.value) === name),
      );
    const ownPair = findOwnPair(key);
    const mergedNode = ownPair ? undefined : this.resolveAlias(findOwnPair('<<')?.value);
    if (!mergedNode?.items) return ownPair;
    const sources = mergedNode.items.some(isPair) ? [mergedNode] : (mergedNode.items as YamlNode[]);
    return sources.reduce<YamlPair | undefined>(
      (matchingPair, source) => matchingPair ?? this.findPair(source, key),
      undefined,
    );
  }

  private findDeepestPair(path: YamlPath): Partial<YamlPair> {
    let currentPair: Partial<YamlPair> = { value: this.document.root };
    for (const segment of path) {
      const item =
        typeof segment === 'number'
          ? this.resolveAlias(currentPair.value)?.items?.[segment]
          : this.findPair(currentPair.value, segment);
      if (!item || (typeof segment === 'number' && isPair(item))) break;
      currentPair = isPair(item) ? item : { value: item };
    }
    return currentPair;
  }
}

/**
 * The part of `YamlFile` that readers use. A translated workflow supplies its own `data` with the original's ranges.
 */
export interface YamlSource {
  readonly file: string;
  readonly text: string;
  readonly data: unknown;
  readonly syntaxError?: Diagnostic;
  getRange(path: YamlPath, part?: 'key' | 'value'): SourceRange;
  getScalarText(path: YamlPath, parsedValue: string | number | boolean): string;
}
