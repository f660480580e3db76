/**
 * Lower-cases `text` and removes accents and emphasis marks, so that ASCII patterns match English, Portuguese and
 * Spanish.
 */
export function foldText(text: string): string {
  const unaccentedText = /[\u00c0-\u036f]/.test(text) ? text.normalize('NFD').replace(/[\u0300-\u036f]/g, '') : text;
  return unaccentedText.toLowerCase().replace(/[*_]/g, '');
}

/** Returns the folded words of `title`, without emoji, punctuation or parenthesized text. */
export function normalizeTitle(title: string): string {
  return foldText(title.slice(0, 200).replaceAll('_', ' '))
    .replace(/\([^()]*\)|[^a-z0-9(]+|\(/g, ' ')
    .replace(/ {2,}/g, ' ')
    .trim();
}

/** Returns a regex source that matches any of the space-separated `choices`. Within a choice, "_" matches a space. */
export function buildAlternation(...choices: string[]): string {
  return `(?:${choices.join(' ').trim().split(/\s+/).join('|').replaceAll('_', ' ')})`;
}
