import {
  type Alias,
  Composer,
  CST,
  type Document,
  isAlias,
  isCollection,
  isNode,
  isPair,
  Lexer,
  type Node,
  Parser,
} from 'yaml';
import { MAX_DATA_DEPTH, MAX_INPUT_SIZE_MIB } from './limits';

const MAX_YAML_TOKEN_COUNT = 750_000;
const MAX_YAML_COLLECTION_COUNT = 100_000;
const MAX_YAML_KEY_COUNT = 10_000;
const MAX_ALIAS_COUNT = 10_000;
const DEPTH_LIMIT_MESSAGE = `Lists and maps nest deeper than the limit of ${MAX_DATA_DEPTH} levels.`;

/** Thrown when a YAML file exceeds a limit at `offset`. */
export class YamlLimitError extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

/**
 * Parses the first two documents of `text`. Throws `YamlLimitError` as soon as a limit is exceeded, because the parser
 * allocates hundreds of bytes per input byte.
 */
export function parseWithinLimits(text: string): (Document.Parsed | undefined)[] {
  if (text.length >= MAX_YAML_TOKEN_COUNT) assertWithinTokenLimit(text);
  const composer = new Composer({ merge: true, logLevel: 'error' });
  reportEachKindOnce(composer);
  const [first, second] = composer.compose(generateTokens(text), true, text.length);
  return [first, second];
}

/** Counts tokens with the lexer alone, because the parser would retain all of them in memory. */
function assertWithinTokenLimit(text: string): void {
  let [tokenCount, offset] = [0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    // These control lexemes are not part of the source text.
    if (lexeme === CST.SCALAR || lexeme === CST.DOCUMENT || lexeme === CST.FLOW_END) continue;
    if (++tokenCount > MAX_YAML_TOKEN_COUNT)
      throw new YamlLimitError(
        offset,
        `This file has more than the limit of ${MAX_YAML_TOKEN_COUNT} YAML tokens. Split it.`,
      );
    offset += lexeme.length;
  }
}

type OnError = (source: unknown, code: string, message: string, isWarning?: boolean) => void;

/**
 * Drops repeated errors of one code, since only the first is shown and each allocates a stack trace. The composer has
 * no option for this.
 */
function reportEachKindOnce(composer: Composer): void {
  const reporter = composer as unknown as { onError: OnError };
  const [report, reportedKinds] = [reporter.onError, new Set<string>()];
  reporter.onError = (source, code, message, isWarning) => {
    const kind = isWarning ? `warning ${code}` : code;
    if (!reportedKinds.has(kind)) report(source, code, message, isWarning);
    reportedKinds.add(kind);
  };
}

function* generateTokens(text: string): Generator<CST.Token> {
  const parser = new Parser();
  let [collectionCount, lastCollectionOffset] = [0, -1];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    const { stack, offset } = parser;
    // The document and a scalar are on the stack too.
    if (stack.length > MAX_DATA_DEPTH + 2) throw new YamlLimitError(offset, DEPTH_LIMIT_MESSAGE);
    const top = stack.at(-1);
    if (top && 'items' in top && top.offset > lastCollectionOffset) {
      lastCollectionOffset = top.offset;
      if (++collectionCount > MAX_YAML_COLLECTION_COUNT)
        throw new YamlLimitError(
          offset,
          `This file has more than the limit of ${MAX_YAML_COLLECTION_COUNT} lists and maps. Split it.`,
        );
    }
    const isMap = top?.type === 'block-map' || (top?.type === 'flow-collection' && top.start.source === '{');
    // The duplicate key check is quadratic. The last item may be incomplete, hence the `+ 1`.
    if (isMap && top.items.length > MAX_YAML_KEY_COUNT + 1)
      throw new YamlLimitError(top.offset, `This map has more than the limit of ${MAX_YAML_KEY_COUNT} keys.`);
  }
  yield* parser.end();
}

/**
 * Maps each alias to its anchored node, in one pass. Throws `YamlLimitError` if the expanded document would exceed a
 * limit.
 */
export function resolveAliases({ contents }: Document.Parsed, sourceLength: number): Map<unknown, unknown> {
  const targets = new Map<Alias, Node | undefined>();
  const anchors = new Map<string, Node>();
  const anchorSizes = new Map<Node | undefined, { length: number; depth: number }>();
  let expandedLength = sourceLength;

  /** Records the target of `alias`, checks the limits, and returns the nesting depth of that target. */
  const expandAlias = (alias: Alias, level: number): number => {
    const offset = alias.range?.[0] ?? 0;
    targets.set(alias, anchors.get(alias.source));
    const { length = 0, depth = 0 } = anchorSizes.get(targets.get(alias)) ?? {};
    expandedLength += length;
    if (targets.size > MAX_ALIAS_COUNT)
      throw new YamlLimitError(offset, `This file has more than the limit of ${MAX_ALIAS_COUNT} aliases.`);
    if (expandedLength > MAX_INPUT_SIZE_MIB * 2 ** 20)
      throw new YamlLimitError(
        offset,
        `With its aliases written out, this file is larger than the limit of ${MAX_INPUT_SIZE_MIB} MiB.`,
      );
    if (level + depth > MAX_DATA_DEPTH) throw new YamlLimitError(offset, DEPTH_LIMIT_MESSAGE);
    return depth;
  };
  const measureDepth = (node: unknown, level: number): number => {
    if (isPair(node)) return Math.max(measureDepth(node.key, level), measureDepth(node.value, level));
    if (!isNode(node)) return 0;
    if (isAlias(node)) return expandAlias(node, level);
    if (node.anchor) anchors.set(node.anchor, node);
    const lengthBeforeNode = expandedLength;
    let depth = 0;
    for (const item of isCollection(node) ? node.items : []) depth = Math.max(depth, 1 + measureDepth(item, level + 1));
    const [start = 0, end = 0] = node.range ?? [];
    if (node.anchor) anchorSizes.set(node, { length: end - start + expandedLength - lengthBeforeNode, depth });
    return depth;
  };
  measureDepth(contents, 0);
  return targets;
}
