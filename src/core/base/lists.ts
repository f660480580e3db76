/** Compares by UTF-16 code unit, so that the order does not depend on the locale. */
export const compareStrings = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const deduplicateStrings = (texts: string[]): string[] => [...new Set(texts)];

export const sortUnique = (texts: string[]): string[] => deduplicateStrings(texts).sort();

export const listNames = (items: { name: string }[]): string[] => items.map(({ name }) => name);

export const computeSum = (numbers: number[]): number => numbers.reduce((total, value) => total + value, 0);

/** Returns undefined if `numbers` is empty, as `computeMedian` does. */
export const computeMean = (numbers: number[]): number | undefined =>
  numbers.length > 0 ? computeSum(numbers) / numbers.length : undefined;

export function computeMedian(numbers: number[]): number | undefined {
  const middle = (numbers.length - 1) / 2;
  return computeMean(numbers.toSorted((a, b) => a - b).slice(Math.floor(middle), Math.ceil(middle) + 1));
}
