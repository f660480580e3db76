/** Letters that Unicode does not decompose into an ASCII letter and an accent. */
const SPELLINGS = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', đ: 'd', ð: 'd', þ: 'th', ł: 'l', ı: 'i', '&': ' and ' };

export function createSlug(text, { separator = '-', maxLength = Infinity } = {}) {
  if (typeof text !== 'string') throw new TypeError(`text must be a string, but is ${typeof text}`);
  if (!(maxLength >= 1)) throw new RangeError(`maxLength must be at least 1, but is ${maxLength}`);

  const [first = '', ...rest] = toWords(text);
  let slug = first.slice(0, maxLength);
  for (const word of rest) {
    const longer = slug + separator + word;
    if (longer.length > maxLength) break;
    slug = longer;
  }
  return slug;
}

export function isSlug(text, options) {
  return text !== '' && createSlug(text, options) === text;
}

export function createSlugger({ separator = '-' } = {}) {
  const taken = new Set();
  return (text) => {
    const base = createSlug(text, { separator }) || 'untitled';
    let slug = base;
    for (let count = 2; taken.has(slug); count++) slug = base + separator + count;
    taken.add(slug);
    return slug;
  };
}

function toWords(text) {
  const plain = text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\p{Mark}'’]/gu, '')
    .replace(/[^a-z0-9]/gu, (character) => SPELLINGS[character] ?? ' ');
  return plain.match(/[a-z0-9]+/g) ?? [];
}
