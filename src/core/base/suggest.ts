import { distance } from 'fastest-levenshtein';
import { formatEnglish, type Translate } from './translate';

const normalizeWord = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
const sortCharacters = (text: string): string => Array.from(text).sort().join('');

/** Returns the Levenshtein distance, ignoring case and separators. A transposition counts as one edit. */
export function computeEditDistance(word: string, candidate: string): number {
  const [normalizedWord, normalizedCandidate] = [normalizeWord(word), normalizeWord(candidate)];
  const editCount = distance(normalizedWord, normalizedCandidate);
  return editCount === 2 && sortCharacters(normalizedWord) === sortCharacters(normalizedCandidate) ? 1 : editCount;
}

/**
 * Returns the candidate with the smallest edit distance from `word`, or undefined if none is close. One edit is allowed
 * for every three characters, and at least one.
 */
export function findClosestMatch(word: string, candidates: Iterable<string>): string | undefined {
  let closestMatch: string | undefined;
  let minDistance = Math.floor(Math.max(normalizeWord(word).length, 3) / 3) + 1;
  for (const candidate of candidates) {
    const editDistance = computeEditDistance(word, candidate);
    // If every character must be replaced, `word` is not a typo of `candidate`.
    if (editDistance < minDistance && editDistance < Math.max(word.length, candidate.length))
      [closestMatch, minDistance] = [candidate, editDistance];
  }
  return closestMatch;
}

const MAX_LISTED_CHOICES = 20;

/** Returns a sentence to append to an error about `word`: the closest match, else the `candidates`, else nothing. */
export function formatSuggestion(word: string, candidates: Iterable<string>, t: Translate = formatEnglish): string {
  const choices = [...new Set(candidates)];
  const match = findClosestMatch(word, choices);
  if (match !== undefined) return ` ${t('Did you mean "{0}"?', match)}`;
  return choices.length > 0 && choices.length <= MAX_LISTED_CHOICES
    ? ` ${t('Choose from: {0}.', choices.join(', '))}`
    : '';
}
