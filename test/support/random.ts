/** Returns a deterministic mulberry32 generator of numbers in [0, 1). */
export function createUniformSampler(seed: number): () => number {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Returns a deterministic Box-Muller generator of standard normal numbers. */
export function createNormalSampler(seed: number): () => number {
  const uniform = createUniformSampler(seed);
  return () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
}

export function createRandom(seed: number) {
  const [sampleUniform, sampleNormal] = [createUniformSampler(seed), createNormalSampler(~seed)];
  const sampleInteger = (min: number, max: number) => min + Math.floor(sampleUniform() * (max - min + 1));
  return {
    sampleUniform,
    sampleInteger,
    oneOf: <T>(items: T[]) => items[sampleInteger(0, items.length - 1)],
    sampleLogNormal: (sigma: number) => Math.exp(sigma * sampleNormal()),
  };
}
