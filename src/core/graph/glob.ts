/** Normalizes a path or a glob: forward slashes, no leading `./`, and Unicode NFC. */
export function normalizeGraphPath(rawPath: string): string {
  return rawPath
    .replaceAll('\\', '/')
    .replace(/^(\.\/+)+/, '')
    .normalize('NFC');
}

export interface GlobMatcher {
  test(path: string): boolean;
}

/**
 * Compiles a glob of a routing rule or an agent's scope. It supports only `*` and `**`, and matches whole paths
 * case-sensitively. Brackets and braces are literal, as in the router script that these files target, so a general glob
 * library would give different results.
 */
export function compileGlob(glob: string): GlobMatcher {
  const parts = normalizeGraphPath(glob)
    .replace(/(\*\*\/)+/g, '**/')
    .replace(/\*{3,}/g, '**')
    .split(/(\*\*\/|\*\*?)/);
  const literals = parts.filter((_part, i) => i % 2 === 0);
  const [head = '', tail = ''] = [literals[0], literals.at(-1)];
  return {
    // All candidate offsets are tracked at once. A regular expression would backtrack exponentially on many wildcards.
    test: (path) =>
      path.startsWith(head) &&
      path.endsWith(tail) &&
      literals.every((literal) => path.includes(literal)) &&
      parts.reduce((starts, part) => computeEndOffsets(part, path, starts), [0]).at(-1) === path.length,
  };
}

/** Returns the offsets in `path` at which `part` can end, given the offsets `starts`. Both lists are ascending. */
function computeEndOffsets(part: string, path: string, starts: number[]): number[] {
  if (!part.startsWith('*'))
    return starts.filter((offset) => path.startsWith(part, offset)).map((offset) => offset + part.length);
  const ends: number[] = [];
  for (let offset = starts[0] ?? Infinity, nextStartIndex = 0; offset <= path.length; offset++) {
    const isStart = starts[nextStartIndex] === offset;
    if (isStart) nextStartIndex++;
    const isAfterSlash = path[offset - 1] === '/';
    if (isStart || part === '**' || (part === '*' ? !isAfterSlash && ends.at(-1) === offset - 1 : isAfterSlash))
      ends.push(offset);
  }
  return ends;
}

/**
 * Returns a predicate for whether a glob matches any of `files`. Only files with the glob's first segment are tested.
 */
export function createAnyFileMatcher(files: string[]): (glob: string) => boolean {
  const getFirstSegment = (path: string): string => path.split('/', 1)[0] ?? '';
  const paths = files.map((file) => file.normalize('NFC'));
  const pathsByFirstSegment = Map.groupBy(paths, getFirstSegment);
  const resultCache = new Map<string, boolean>();
  return (glob) => {
    if (!resultCache.has(glob)) {
      const [firstSegment, matcher] = [getFirstSegment(normalizeGraphPath(glob)), compileGlob(glob)];
      resultCache.set(
        glob,
        (firstSegment.includes('*') ? paths : (pathsByFirstSegment.get(firstSegment) ?? [])).some((path) =>
          matcher.test(path),
        ),
      );
    }
    return resultCache.get(glob) ?? false;
  };
}
