import * as fc from 'fast-check';

const SYNTAX_FRAGMENTS = [
  ...'\n\r\t :-#"\'`*&!|>[]{},\0é😀',
  '\r\n',
  '```',
  '---\n',
  '<<: ',
  '&a ',
  '*a',
  '<!--',
  '1. ',
  '## ',
];

/** Returns an arbitrary that applies one to four deletions, duplications or insertions to one of `samples`. */
export function generateMutatedText(...samples: string[]) {
  const mutationArbitrary = fc.tuple(fc.nat(), fc.nat(30), fc.constantFrom('cut', 'repeat', ...SYNTAX_FRAGMENTS));
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(mutationArbitrary, { minLength: 1, maxLength: 4 }))
    .map(([sample, mutations]) =>
      mutations.reduce((text, [position, length, mutation]) => {
        const offset = position % (text.length + 1);
        if (mutation === 'cut') return text.slice(0, offset) + text.slice(offset + length);
        return (
          text.slice(0, offset) +
          (mutation === 'repeat' ? text.slice(offset, offset + length) : mutation) +
          text.slice(offset)
        );
      }, sample),
    );
}

const EDGE_CASE_VALUES = [
  null,
  true,
  0,
  -1,
  1.5,
  1e21,
  '',
  ' ',
  '../x',
  '__proto__',
  'constructor',
  'é',
  [],
  [null],
  [[]],
  {},
  { a: 1 },
];

const listProperties = (value): [object, string][] =>
  Object.keys(value && typeof value === 'object' ? value : {}).flatMap((key) => [
    [value, key],
    ...listProperties(value[key]),
  ]);

/** Returns an arbitrary that deletes, copies, wraps or replaces one to three values in one of `samples`. */
export function generateMutatedData<T>(...samples: T[]) {
  const mutationArbitrary = fc.tuple(
    fc.nat(),
    fc.nat(),
    fc.constantFrom<unknown>('drop', 'drop', 'copy', 'copy', 'wrap', ...EDGE_CASE_VALUES),
  );
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(mutationArbitrary, { minLength: 1, maxLength: 3 }))
    .map(([sample, mutations]) => {
      const data = structuredClone(sample);
      for (const [position, sourcePosition, mutation] of mutations) {
        const properties = listProperties(data);
        if (properties.length === 0) break;
        const [[target, key], [source, sourceKey]] = [
          properties[position % properties.length],
          properties[sourcePosition % properties.length],
        ];
        if (mutation === 'drop') Reflect.deleteProperty(target, key);
        else
          target[key] = structuredClone(
            mutation === 'copy' ? source[sourceKey] : mutation === 'wrap' ? [target[key]] : mutation,
          );
      }
      return JSON.parse(JSON.stringify(data)) as T;
    });
}
