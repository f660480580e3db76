import { type ExactNumber, isExactNumber, parseNumber } from '../base/exact-json';
import { type FieldReader, isRecord } from '../base/fields';
import type { YamlPath, YamlFile } from '../base/yaml';
import type { Value } from './value';

function mapNumbers(data: unknown, path: YamlPath, convert: (number: number, path: YamlPath) => Value): Value {
  if (Array.isArray(data)) return data.map((item, index) => mapNumbers(item, [...path, index], convert));
  if (isRecord(data))
    return Object.fromEntries(
      Object.entries(data).map(([key, item]) => [key, mapNumbers(item, [...path, key], convert)]),
    );
  return typeof data === 'number' ? convert(data, path) : (data as Value);
}

/** Reads the number at `path` again from its source, because the YAML parser rounds it to `double`. */
function readNumber(yaml: Pick<YamlFile, 'getScalarText'>, path: YamlPath, double: number): number | ExactNumber {
  const source = yaml.getScalarText(path, double);
  const number = parseNumber(/^0(x[\da-f]+|o[0-7]+)$/i.test(source) ? BigInt(source).toString() : source);
  return isExactNumber(number) ? number : double;
}

/** Returns `data`, the YAML value at `path`, with exact numbers. Reports `.inf` and `.nan`. */
export function readYamlValue(reader: FieldReader, path: YamlPath, data: unknown): Value {
  return mapNumbers(data, path, (double, numberPath) => {
    const number = readNumber(reader.yaml, numberPath, double);
    if (typeof number === 'number' && !Number.isFinite(number))
      reader.report(
        reader.yaml.getRange(numberPath),
        'bad-value',
        `JSON cannot represent ${number}. Put it in quotes.`,
      );
    return number;
  });
}

/** Returns the data of `yaml`, with the source text in place of each long number that the parser rounded. */
export function quoteRoundedNumbers(yaml: YamlFile): unknown {
  // A double preserves 15 significant digits, so a shorter number is never rounded.
  if (!/[\d.]{16}/.test(yaml.text)) return yaml.data;
  return mapNumbers(yaml.data, [], (double, path) => readNumber(yaml, path, double).valueOf());
}
