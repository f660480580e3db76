import { findCredentials, findUnfinishedCredential, LOOKBEHIND_LENGTH, type SecretMatch } from './credential-formats';
import { isRecord } from './fields';
import { MIN_SECRET_LENGTH, type SecretVariable } from './secret-variables';

const MASK = '***';
const PEM_DELIMITER = /^-----(BEGIN|END) [A-Z0-9 ]+-----$/;

/** Finds and masks the values of `variables`, and every credential of a known format. */
export class SecretMasker {
  /** The variable's name for each spelling of its value. */
  private readonly variableNames = new Map<string, string>();
  /** The spellings, longest first. */
  private readonly secrets: string[];
  private readonly pattern?: RegExp;

  constructor(variables: SecretVariable[] = []) {
    for (const { name, value } of variables) {
      // A key of several lines may be printed a line at a time, or inside JSON or a URL.
      const encodings = [JSON.stringify(value).slice(1, -1), encodeURIComponent(value.replace(/\p{Cs}/gu, ''))];
      for (const spelling of [value, ...value.split(/\r?\n/), ...encodings].map((text) => text.trim()))
        if (spelling.length >= MIN_SECRET_LENGTH && !PEM_DELIMITER.test(spelling))
          this.variableNames.set(spelling, name);
    }
    this.secrets = [...this.variableNames.keys()].sort((a, b) => b.length - a.length);
    // Only a prefix of each is in the pattern, because V8 cannot compile a very long literal.
    const escapedPrefixes = this.secrets.map((secret) =>
      secret
        .slice(0, MIN_SECRET_LENGTH)
        .replace(/[^\w]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`),
    );
    if (escapedPrefixes.length > 0) this.pattern = new RegExp(escapedPrefixes.join('|'), 'g');
  }

  /** Finds the secrets that start at or after `offset`, in order. A variable's value can overlap a format's match. */
  findSecrets(text: string, offset = 0): SecretMatch[] {
    const matches: SecretMatch[] = [];
    const { pattern } = this;
    if (pattern) {
      pattern.lastIndex = offset;
      for (let prefix = pattern.exec(text); prefix; prefix = pattern.exec(text)) {
        const start = prefix.index;
        const secret = this.secrets.find((candidate) => text.startsWith(candidate, start));
        pattern.lastIndex = start + (secret?.length ?? 1);
        if (secret === undefined) continue;
        const description = `the value of ${this.variableNames.get(secret) ?? ''}`;
        matches.push({ start, end: start + secret.length, description, source: 'variable' });
      }
    }
    return matches.concat(findCredentials(text, offset)).sort((a, b) => a.start - b.start);
  }

  maskText(maskText: string): string {
    return replaceMatches(maskText, this.findSecrets(maskText), 0, maskText.length);
  }

  /** Masks every string in the JSON-like `data`. Returns the same object if it contains no secret. */
  maskData<T>(maskData: T): T {
    if (typeof maskData === 'string') return this.maskText(maskData) as T;
    if (!Array.isArray(maskData) && !isRecord(maskData)) return maskData;
    let copy: Record<string, unknown> | undefined;
    for (const [key, value] of Object.entries(maskData)) {
      const masked = this.maskData<unknown>(value);
      if (masked !== value)
        (copy ??= (Array.isArray(maskData) ? [...maskData] : { ...maskData }) as Record<string, unknown>)[key] = masked;
    }
    return (copy ?? maskData) as T;
  }

  /**
   * Returns a function that masks chunked text. It buffers a possible secret prefix until the next chunk, or `isLast`.
   */
  createStreamMasker(): (chunk: string, isLast?: boolean) => string {
    let buffer = '';
    /** The length of the start of `buffer` that is already emitted, and is kept as lookbehind. */
    let emittedLength = 0;
    return (chunk, isLast) => {
      const text = buffer + chunk;
      const matches = this.findSecrets(text, emittedLength);
      const end = isLast ? text.length : Math.max(emittedLength, this.findSafeEnd(text, matches));
      const output = replaceMatches(text, matches, emittedLength, end);
      emittedLength = Math.min(end, LOOKBEHIND_LENGTH);
      buffer = text.slice(end - emittedLength);
      return output;
    };
  }

  /** Returns the last offset at which `text` can be split without splitting a secret, whatever follows it. */
  private findSafeEnd(text: string, matches: SecretMatch[]): number {
    let end = findUnfinishedCredential(text);
    for (let offset = Math.max(0, text.length - (this.secrets[0]?.length ?? 0)); offset < end; offset++) {
      const isUnfinished = (secret: string): boolean =>
        secret[0] === text[offset] && offset + secret.length > text.length && secret.startsWith(text.slice(offset));
      if (this.secrets.some(isUnfinished)) end = offset;
    }
    const ranges = matches.map((match) => match.context ?? match).sort((a, b) => b.start - a.start);
    for (const range of ranges) if (range.start < end && range.end > end) end = range.start;
    return end;
  }
}

/** Returns `text` from `start` to `end`, with one mask for each group of overlapping `matches`. */
function replaceMatches(text: string, matches: SecretMatch[], start: number, end: number): string {
  let output = '';
  let offset = start;
  for (const match of matches) {
    if (match.start >= end) break;
    if (match.start >= offset) output += text.slice(offset, match.start) + MASK;
    offset = Math.max(offset, match.end);
  }
  return output + text.slice(offset, end);
}
