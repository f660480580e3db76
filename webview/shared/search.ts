const normalizeText = (text: string): string => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();

/**
 * Returns a predicate for texts that contain every word of `query`, ignoring case and accents, or `undefined` if
 * `query` is empty.
 */
export function createSearchMatcher(query: string): ((texts: (string | undefined)[]) => boolean) | undefined {
  const words = normalizeText(query).split(/\s+/).filter(Boolean);
  if (words.length === 0) return undefined;
  return (texts) => {
    const searchedText = normalizeText(texts.join(' '));
    return words.every((word) => searchedText.includes(word));
  };
}
