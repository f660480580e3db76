import { type Document, type ErrorCode, isAlias, isScalar, visit } from 'yaml';
import { type Diagnostic, createError } from './diagnostic';
import { YamlLimitError, parseWithinLimits, resolveAliases } from './yaml-limits';

/** The fields of the `yaml` package's nodes that locating a value needs. */
export interface YamlNode {
  range?: readonly [start: number, end: number, ...number[]] | null;
  /** A scalar's parsed value. `source` is its text. */
  value?: unknown;
  source?: string;
  items?: (YamlNode | YamlPair)[];
}

export interface YamlPair {
  key: YamlNode | null;
  value?: YamlNode | null;
}

const QUOTE_HINT = 'Put the whole value in quotes.';
const HINT_BY_ERROR_CODE: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  BAD_INDENT: 'Line it up with its neighbours, and close any open bracket.',
  DUPLICATE_KEY: 'Remove one of them, or start a new list item with "- ".',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and quote a value that contains ": ".',
  MULTILINE_IMPLICIT_KEY: 'Check for a missing colon, and for a plain space after it.',
  TAG_RESOLVE_FAILED: QUOTE_HINT,
  BAD_SCALAR_START: QUOTE_HINT,
  BAD_DQ_ESCAPE: 'Use single quotes, or double the backslash.',
};

/** Replaces each numeric key with its source text, so that the key `1.10` does not become `1.1`. */
function restoreNumericKeyText(document: Document): void {
  visit(document, {
    Pair(_index, { key }) {
      if (isScalar(key) && typeof key.value === 'number') key.value = key.source;
    },
  });
}

/**
 * Parses YAML with the `yaml` package. Sets `syntaxError` instead of `data` if the text is invalid or exceeds a limit.
 */
export class ParsedYamlDocument {
  readonly data: unknown;
  readonly syntaxError?: Diagnostic;
  /** Absent if the file exceeds a limit. */
  readonly root?: YamlNode | null;
  /** Maps each alias to its anchored node. */
  readonly aliasTargets?: ReadonlyMap<unknown, YamlNode | undefined>;

  constructor(
    private readonly file: string,
    private readonly text: string,
  ) {
    try {
      const [document, secondDocument] = parseWithinLimits(text);
      if (!document) return;
      if (text.includes('*'))
        this.aliasTargets = resolveAliases(document, text.length) as ParsedYamlDocument['aliasTargets'];
      this.root = document.contents;
      this.syntaxError =
        this.findParserError(document) ??
        (secondDocument &&
          this.createSyntaxError(
            secondDocument.range,
            'Source contains multiple documents',
            'Remove the second "---".',
          )) ??
        this.findTagOrAliasError(document);
      if (!this.syntaxError) restoreNumericKeyText(document);
      // `resolveAliases` enforces the limit, because the parser's count misses aliases of empty lists and of long text.
      this.data = this.syntaxError ? undefined : (document.toJS({ maxAliasCount: -1 }) ?? undefined);
    } catch (cause) {
      this.syntaxError =
        cause instanceof YamlLimitError
          ? createError({ file, start: cause.offset, end: cause.offset }, 'limit', cause.message)
          : this.createSyntaxError([0, 0], (cause as Error).message, 'Check its aliases and "<<" keys.');
    }
  }

  private findParserError(document: Document): Diagnostic | undefined {
    const { errors, warnings } = document;
    // `condition: !done` is only a warning to the parser, which then drops the text.
    const parserError = errors[0] ?? warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
    if (!parserError) return undefined;
    const fence = /^\s*```.*/.exec(this.text);
    if (fence)
      return this.createSyntaxError([0, fence[0].length], 'It is inside a Markdown fence', 'Remove the ``` lines.');
    const comment = /^[ \t]*\/[/*].*/m.exec(this.text);
    if (comment && comment.index <= parserError.pos[1] && parserError.pos[0] <= comment.index + comment[0].length)
      return this.createSyntaxError(
        parserError.pos,
        'A comment cannot begin with "/"',
        'Remove it, or begin it with "#".',
      );
    const hint = HINT_BY_ERROR_CODE[parserError.code] ?? 'Check the quotes, brackets and indentation here.';
    const errorRange = /^Missing closing .quote/.test(parserError.message)
      ? this.findOpeningQuoteRange(document, parserError.pos[0])
      : parserError.pos;
    return this.createSyntaxError(errorRange, parserError.message, hint);
  }

  /**
   * Returns the first line of the quoted scalar that extends to `offset`, where the parser reports the missing quote.
   */
  private findOpeningQuoteRange(document: Document, offset: number): [number, number] {
    let start = offset;
    visit(document, {
      Scalar: (_key, { type, range }) => {
        if (type?.startsWith('QUOTE') && range && range[0] < offset && offset <= range[1]) start = range[0];
      },
    });
    return [start, start + (/^.*/.exec(this.text.slice(start))?.[0].length ?? 0)];
  }

  /** Detects a bare `!` tag, an undefined alias or a recursive alias, all of which the parser accepts. */
  private findTagOrAliasError(document: Document): Diagnostic | undefined {
    if (!/! |\*/.test(this.text)) return undefined;
    let diagnostic: Diagnostic | undefined;
    visit(document, {
      Node: (_key, node, ancestors) => {
        const range = node.range ?? [0, 0];
        if (node.tag === '!')
          diagnostic = this.createSyntaxError(range, 'The "!" before this value would be dropped', QUOTE_HINT);
        else if (isAlias(node)) {
          const target = this.aliasTargets?.get(node);
          if (!target) diagnostic = this.createSyntaxError(range, `"*${node.source}" names no anchor`, QUOTE_HINT);
          else if (ancestors.some((ancestor) => ancestor === target))
            diagnostic = this.createSyntaxError(range, 'This alias contains itself', 'Remove it.');
        }
        return diagnostic && visit.BREAK;
      },
    });
    return diagnostic;
  }

  private createSyntaxError([start = 0, end = 0]: readonly number[], message: string, hint: string): Diagnostic {
    const format = /\.json$/i.test(this.file) ? 'JSON' : 'YAML';
    return createError({ file: this.file, start, end }, 'yaml-syntax', `Broken ${format}: ${message}. ${hint}`);
  }
}
