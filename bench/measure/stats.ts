export function computeMedian(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

export function computeSum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function createRange(length: number): number[] {
  return Array.from({ length }, (_, i) => i);
}

/** Returns the nearest-rank percentile of `values`. `fraction` is between 0 and 1. */
export function computePercentile(values: number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(fraction * values.length) - 1]!;
}
