import picomatch from 'picomatch/posix';
import { truncateText } from './truncate';

const MAX_WILDCARD_COUNT = 6;

/**
 * Returns an error message if a segment of `glob` has too many wildcards, each of which multiplies the matching time.
 */
export function findGlobError(glob: string): string | undefined {
  const exceedsLimit = glob
    .split(/[/,|\s]/)
    .some((segment) => (segment.match(/\*+/g)?.length ?? 0) > MAX_WILDCARD_COUNT);
  return exceedsLimit
    ? `"${truncateText(glob, 60)}" has more than the limit of ${MAX_WILDCARD_COUNT} wildcards in one name.`
    : undefined;
}

/**
 * Returns a predicate for paths with forward slashes. Each of `globs` also matches literally, as a file or a directory
 * prefix.
 */
export function createGlobMatcher(globs: string[]): (path: string) => boolean {
  // Validation rejects a glob that exceeds the wildcard limit, but a card synced from another clone can still have one.
  const isMatch = picomatch(
    globs.filter((glob) => glob && !findGlobError(glob)),
    { dot: true, nonegate: true },
  );
  return (rawPath) => {
    const path = rawPath.normalize('NFC');
    return globs.some((glob) => glob === '.' || path === glob || path.startsWith(`${glob}/`)) || isMatch(path);
  };
}
