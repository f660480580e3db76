import { isRawJson } from './exact-json';
import { isRecord } from './fields';

/** Serializes `value` with sorted keys, so that equal data always produces the same text. */
export function toCanonicalJson(value: unknown): string {
  const sortKeys = (_key: string, child: unknown): unknown =>
    isRecord(child) && !isRawJson(child)
      ? Object.fromEntries(Object.entries(child).sort(([a], [b]) => (a < b ? -1 : 1)))
      : child;
  return JSON.stringify(value, sortKeys);
}
